"""Which parallel layout is fastest, and what each choice in it is worth."""

from dataclasses import dataclass, replace

from trainrank.answers import layouts_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.filters import Filters
from trainrank.answers.options import Several
from trainrank.answers.reader import Reader, question
from trainrank.answers.workloads import find_workload
from trainrank.errors import UserError
from trainrank.models.ranking.ties import is_tied
from trainrank.rows import grouped
from trainrank.text import as_text, configuration, joined

# The choices that make a layout, in words, by their fields.
_CHOICES = {
    "tensor_parallel": "tensor parallel",
    "pipeline_parallel": "pipeline parallel",
    "context_parallel": "context parallel",
    "expert_parallel": "expert parallel",
    "data_parallel": "data parallel",
    "sharding": "sharding",
    "micro_batch_size": "micro-batch",
    "activation_checkpointing": "activation checkpointing",
    "global_batch_size": "global batch",
}


@dataclass(frozen=True)
class Layout:
    """A way to split a job over accelerators, ranked within its group."""

    group_id: str
    source: str
    workload: str
    accelerator: str
    accelerator_count: int
    setup: str | None
    layout_id: str
    result_id: str | None
    round: str | None
    submitter: str | None
    run_count: int | None
    tensor_parallel: int | None
    pipeline_parallel: int | None
    context_parallel: int | None
    expert_parallel: int | None
    sharding: str | None
    micro_batch_size: int | None
    activation_checkpointing: bool | None
    global_batch_size: int | None
    data_parallel: int | None
    outcome: str
    failed_count: int | None
    rank: int | None
    relative_speed: float | None
    relative_error: float | None
    minutes: float | None
    samples_per_second: float | None
    tokens_per_second: float | None
    mfu: float | None
    job_energy_kj: float | None
    temp_spread_c: float | None
    is_tied_with_best: bool = False

    @property
    def choices_in_words(self) -> dict[str, str]:
        """Each choice as text, under its name in whole words."""
        values = {words: getattr(self, name) for name, words in _CHOICES.items()}
        return {
            words: ("on" if value else "off") if isinstance(value, bool) else as_text(value)
            for words, value in values.items()
        }


@dataclass(frozen=True)
class LayoutGroup:
    """The layouts that a team tried on one workload, hardware and setup, the fastest first."""

    layouts: list[Layout]

    @property
    def title(self) -> str:
        best = self.layouts[0]
        hardware = configuration(best.accelerator_count, best.accelerator)
        return joined(f"{best.workload} on {hardware}", best.setup)

    @property
    def ran(self) -> list[Layout]:
        return [row for row in self.layouts if row.outcome == "success"]

    @property
    def failed(self) -> list[Layout]:
        return [row for row in self.layouts if row.outcome != "success"]

    @property
    def varying(self) -> list[str]:
        """The choices that tell its layouts apart, or else all that are stated.

        The data degree follows from the others, and the global batch counts only if none varies.
        """
        every = [row.choices_in_words for row in self.layouts]
        names = [name for name in every[0] if len({choices[name] for choices in every}) > 1]
        chosen = [name for name in names if name not in ("data parallel", "global batch")]
        return chosen or names or [name for name, value in every[0].items() if value]


@dataclass(frozen=True)
class LayoutEffect:
    """The change in speed between layouts that differ in one choice alone."""

    choice: str
    level: str
    base_level: str
    effect: float | None
    effect_low: float | None
    effect_high: float | None
    matches: int
    layout_count: int
    out_of_memory_count: int

    @property
    def change_in_words(self) -> str:
        return f"{_CHOICES.get(self.choice, self.choice)} from {self.base_level} to {self.level}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Layouts(TypedAnswer[Layout]):
    """The answer of `layouts`: a row per layout.

    `group` is the team's largest, with its `effects`. The lists have the best of each other group.
    """

    group: LayoutGroup | None
    effects: list[LayoutEffect]
    own_best: list[Layout]
    public_best: list[Layout]


@question
def layouts(
    data: Reader,
    workload: str | None = None,
    *,
    accelerator: Several = None,
    count: Several = None,
    setup: Several = None,
    source: Several = None,
) -> Layouts:
    """Ranks the parallel layouts that were tried, failed ones too."""
    # A workload whose every run failed has layouts, but no result by which to be found.
    every = data.rows(Layout, "layouts", workload=workload)
    if workload and not every:
        every = data.rows(Layout, "layouts", workload=find_workload(data, workload).workload)
    filters = Filters(accelerator=accelerator, count=count, source=source, setup=setup)
    if not (rows := filters.apply(every) if every else []):
        raise UserError(
            f"No layout is known{f' with {filters}' if every else ' here'}. Add runs that state"
            " tensor_parallel, pipeline_parallel, sharding or micro_batch_size, failed ones too."
        )
    groups = [with_ties(group) for group in grouped(rows, lambda row: row.group_id).values()]
    own = [group for group in groups if group[0].source == "inhouse"]
    public = [group[0] for group in groups if group[0].source == "mlperf"]
    main = LayoutGroup(own.pop(0)) if own and (len(own[0]) > 1 or len(own) == 1) else None
    effects = data.rows(LayoutEffect, "layout_effects", group_id=main and main.layouts[0].group_id)
    own_best = [group[0] for group in own]
    return Layouts(
        summary=layouts_notes.summary(main, own_best, public),
        records=[row for group in groups for row in group],
        findings=list(layouts_notes.findings(main, effects, own_best, public)),
        diagnostics=[layouts_notes.EFFECTS] * bool(effects),
        notices=data.notices if public else (),
        next_steps=layouts_notes.next_steps(main, own_best or public, has_workload=bool(workload)),
        group=main,
        effects=effects,
        own_best=own_best,
        public_best=public,
    )


def with_ties(group: list[Layout]) -> list[Layout]:
    best, *others = group

    def is_level(row: Layout) -> bool:
        if not row.relative_speed or row.relative_error is None or best.relative_error is None:
            return False
        return is_tied(1 / row.relative_speed, row.relative_error, best.relative_error)

    return [best, *(replace(row, is_tied_with_best=is_level(row)) for row in others)]
