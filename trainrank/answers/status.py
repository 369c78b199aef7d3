"""How the last run ended, how fresh the latest publication is, and what has become slow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from trainrank.answers.answer import NextStep, TypedAnswer, next_step
from trainrank.answers.changes import changes_of
from trainrank.answers.open_home import OpenHome
from trainrank.answers.quality import Round, UnknownName
from trainrank.answers.reader import Reader, reading
from trainrank.answers.slowdowns import Slowdown, read_current
from trainrank.errors import DamageError
from trainrank.journal import LastRun, last_run
from trainrank.text import counted, listed
from trainrank.warehouse.publications import latest_publication

_MOST_TOLD = 3
_MOST_LINES_OF_FAILURE = 3


@dataclass(frozen=True)
class HomeState:
    """The state of a home. The fields from `publication` on are None while nothing is published."""

    last_run: str | None
    last_run_at: str | None
    message: str | None
    source_problems: list[str]
    running_since: str | None
    served_at: str | None
    publication: str | None = None
    published_at: str | None = None
    age_hours: float | None = None
    changes: str | None = None
    results: int | None = None
    inhouse_runs: int | None = None
    quarantined: int | None = None
    warnings: int | None = None
    unknown_names: list[UnknownName] | None = None
    rounds: list[Round] | None = None
    is_held: bool = False
    damage: str | None = None
    slowdowns: list[Slowdown] | None = None
    inference_rounds: list[Round] | None = None

    @property
    def slowdowns_in_brief(self) -> list[str]:
        """A sentence on each of the first few, and one on how many more there are."""
        current = self.slowdowns or []
        lines = [row.summary for row in current[:_MOST_TOLD]]
        if more := len(current[_MOST_TOLD:]):
            lines.append(f'{counted(more, "more slowdown")}; see trainrank query "from slowdowns"')
        return lines


@dataclass(frozen=True)
class _HostFinding:
    status: str


class Status(TypedAnswer[HomeState]):
    """The answer of `status`: one row with the state of the home."""

    @property
    def has_failed(self) -> bool:
        return self.records[0].last_run == "failed" or self.records[0].damage is not None


def status(opened: OpenHome) -> Status:
    """Tells the state of the home as it is now, whenever it was opened."""
    home, run = opened.home, last_run(opened.home)
    latest = latest_publication(home) or (opened.publication if run == LastRun() else None)
    state = HomeState(
        run.state,
        run.finished_at,
        run.message,
        run.source_problems,
        run.running_since,
        home.served_at(),
        is_held=home.hold.exists(),
        damage=latest.damage() if latest else None,
    )
    fault_count = 0
    try:
        if latest:
            with reading(latest) as data:
                state = _with_publication(state, data)
                fault_count = len(data.table(_HostFinding, "host_findings", status="warn"))
    except DamageError as error:
        state = replace(state, damage=error.cause)
    lines = [line.strip() for line in (state.message or "").splitlines() if line.strip()]
    # A success is told by what it changed, unless it has more to say or changed nothing.
    is_plain = state.message == f"Published {state.publication}: {state.changes}."
    told = 0 if is_plain else _MOST_LINES_OF_FAILURE
    outcome, slowdowns = [" ".join(lines[:told])] * bool(lines[:told]), state.slowdowns_in_brief
    urgent = [*outcome * (state.last_run == "failed"), *filter(None, [state.damage])]
    faults = f"Your hosts have {counted(fault_count, 'fault')}; trainrank report lists them."
    hosts = [faults] * bool(fault_count)
    findings = [*urgent, *slowdowns[:1], *run.source_problems, *hosts, *outcome, *slowdowns[1:]]
    return Status(
        summary=f"{_last_run(state)} {_latest(state)}".strip(),
        records=[state],
        findings=list(dict.fromkeys(findings)),
        diagnostics=lines[told:],
        next_steps=list(_next_steps(state))[:2],
    )


def _last_run(state: HomeState) -> str:
    if not state.last_run:
        return "No run of the pipeline has finished here."
    when = state.last_run_at and datetime.fromisoformat(state.last_run_at)
    at = f" at {when:%Y-%m-%d %H:%M} UTC" if when else ""
    problems = counted(len(state.source_problems), "problem")
    but = f", with {problems} in reading its sources" * bool(state.source_problems)
    return f"The last run {state.last_run}{at}{but}."


def _latest(state: HomeState) -> str:
    facts = {
        "is damaged": state.damage,
        f"is {_age(state.age_hours or 0)} old": state.age_hours is not None,
        f"has {counted(state.results or 0, 'result')}": state.results,
        "is held by a rollback, so that no run replaces it": state.is_held,
    }
    told = listed([fact for fact, holds in facts.items() if holds])
    slow = f"; it shows {counted(len(state.slowdowns or ()), 'slowdown')} in your runs"
    return f"The latest publication {told}{slow * bool(state.slowdowns)}." if told else ""


def _age(hours: float) -> str:
    if hours < 1:
        return "under an hour"
    return counted(round(hours), "hour") if hours < 48 else counted(round(hours / 24), "day")


def _next_steps(state: HomeState) -> Iterator[NextStep]:
    if state.is_held:
        yield next_step("To let runs replace it again", "rollback", "--release")
    if state.damage:
        yield next_step("To rebuild the publication", "run")
    elif state.last_run == "failed":
        yield next_step("To try again, once the cause is mended", "run")
    elif state.publication is None:
        yield next_step("To make the first publication", "run")
    if state.slowdowns:
        yield next_step("To list every slowdown", "query", "from slowdowns")
    if state.publication and not state.damage:
        yield next_step("To see which workloads it ranks", "rank")


def _with_publication(state: HomeState, data: Reader) -> HomeState:
    publication = data.publication
    manifest = publication.manifest
    age = datetime.now(UTC) - datetime.fromisoformat(manifest["created_at"])
    return replace(
        state,
        publication=manifest["id"],
        published_at=manifest["created_at"],
        age_hours=round(age.total_seconds() / 3600, 1),
        changes=changes_of(publication).in_brief,
        results=publication.row_count("results"),
        inhouse_runs=publication.row_count("inhouse_runs"),
        quarantined=publication.row_count("quarantine"),
        warnings=publication.row_count("warnings"),
        unknown_names=data.table(UnknownName, "unknown_names"),
        rounds=data.rows(Round, "rounds"),
        slowdowns=read_current(data),
        inference_rounds=data.rows(Round, "ordered_inference_rounds"),
    )
