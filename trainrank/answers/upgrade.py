"""Which step up from the present accelerator pays: its gain, its evidence and its worth."""

from dataclasses import dataclass, replace
from math import log1p

from trainrank.answers import upgrade_notes
from trainrank.answers.answer import TypedAnswer
from trainrank.answers.model import ModelName
from trainrank.answers.model_training import ModelTraining
from trainrank.answers.options import Amount, Several, parts, whole
from trainrank.answers.reader import Reader, question
from trainrank.answers.recipe import Recipe, Whole
from trainrank.answers.subject import find_subject
from trainrank.answers.upgrade_layouts import Layouts
from trainrank.answers.upgrade_market import Market, saved_prices
from trainrank.answers.upgrade_prices import Prices, priced, stated_prices
from trainrank.answers.upgrade_rows import Candidate, Upgrade
from trainrank.answers.upgrade_steps import Machines, find_steps, worth_listing
from trainrank.answers.workloads import find_workload, workload_warnings
from trainrank.errors import UserError
from trainrank.models.upgrades.gains import OWN_RUNS
from trainrank.models.upgrades.steps import Machine
from trainrank.parsing import amounts, pcie
from trainrank.rows import field_names

# The first format of publications that has the table upgrades.
_FORMAT = 5
_MOST_ACCELERATORS = 10**6
_OF_A_MODEL = ("layout", "fits_memory", "layout_gain", "layout_gain_low", "layout_gain_high")


@dataclass(frozen=True, kw_only=True, repr=False)
class Upgrades(TypedAnswer[Upgrade]):
    """The answer of `upgrade`: the best step for the money first, or without prices the surest."""

    present: Machine


@question
def upgrade(
    data: Reader,
    workload: str | None = None,
    *,
    from_: str,
    to: Several = None,
    memory: Amount | None = None,
    pcie_generation: Whole = None,
    price: Prices = None,
    provider: Several = None,
    region: Several = None,
    term: Several = None,
    model: ModelName | None = None,
    count: Whole = None,
    task: str | None = None,
    sequence_length: Whole = None,
    precision: str | None = None,
    global_batch_size: Whole = None,
    tuned: bool = False,
) -> Upgrades:
    """Lists the steps up from an accelerator, with what each gains and is worth."""
    recipe = Recipe.of(locals())
    _refuse_if_unanswerable(data, workload, model, recipe, count)
    name = None if workload is None else find_workload(data, workload).workload
    machines = Machines(data, name)
    data.warnings.extend(machines.unread_columns)
    present = machines.present(str(from_), _gigabytes(memory), _generation(pcie_generation))
    stated = stated_prices(price, machines, present)
    wanted = {machines.name_of(typed) for typed in parts(to)}
    named = (wanted | stated.of_accelerators.keys()) - {present.accelerator}
    found = _require_steps(find_steps(machines, present), named, present)
    layouts = None if model is None else _layouts(machines, present, model, recipe, count)
    saved = saved_prices(data, provider, region, term)
    market = Market(saved, machines, layouts.count if layouts else None)
    found = priced(found, present, stated, market)
    found = worth_listing(machines, found, named)
    found = [one for one in found if not wanted or one.row.to_accelerator in wanted]
    if layouts:
        found = [layouts.added_to(one, as_gain=name is None) for one in found]
    found = _ordered([replace(one, row=one.row.valued()) for one in found])
    rows = [one.row for one in found]
    subject = name or (
        f"{layouts.training.name} with {layouts.count:,} accelerators" if layouts else ""
    )
    words = [name] if name else ["--model", str(model), *recipe.options]
    is_own = name and any(row.evidence == OWN_RUNS for row in rows)
    return Upgrades(
        summary=upgrade_notes.summary(subject, present.accelerator, rows),
        records=rows,
        columns=[n for n in field_names(Upgrade) if layouts or n not in _OF_A_MODEL],
        doubts=list(upgrade_notes.doubts(found, layouts)),
        findings=list(upgrade_notes.findings(found, name)),
        diagnostics=list(upgrade_notes.diagnostics(found, name, layouts)),
        next_steps=list(upgrade_notes.next_steps(words, present.accelerator, rows)),
        warnings=workload_warnings(data, name) if name and is_own else (),
        notices=data.notices if any(row.evidence not in (None, OWN_RUNS) for row in rows) else (),
        present=present,
    )


def _refuse_if_unanswerable(
    data: Reader, workload: str | None, model: ModelName | None, recipe: Recipe, count: Whole
) -> None:
    if data.publication.manifest.get("format", 1) < _FORMAT:
        raise UserError(
            "This publication is from before upgrades were estimated. Run: trainrank run"
        )
    if workload is None and model is None:
        raise UserError("Name a workload that trainrank rank lists, or a --model such as 8B.")
    if model is None and (count is not None or not recipe.is_empty):
        raise UserError("--count and the options of the task need a --model.")


def _gigabytes(typed: Amount | None) -> float | None:
    bare = str(typed).lower().removesuffix("gb").removesuffix("g")
    return None if typed is None else amounts.amount("--memory", bare)


def _generation(typed: Whole) -> int | None:
    generation = pcie.generation_in(str(typed))
    if typed is not None and generation is None:
        raise UserError(f'--pcie-generation is "{typed}"; expected a generation, such as 4.')
    return generation


def _require_steps(found: list[Candidate], named: set[str], present: Machine) -> list[Candidate]:
    for name in sorted(named - {one.row.to_accelerator for one in found}):
        raise UserError(
            f"{name} is no step up from {present.accelerator}: it has less of something, or no more"
            " of anything. trainrank predict compares any two accelerators."
        )
    return found


def _layouts(
    machines: Machines, present: Machine, model: ModelName, recipe: Recipe, count: Whole
) -> Layouts:
    training = find_subject(machines.data, None, model, recipe, None, None)
    assert isinstance(training, ModelTraining)
    if ((number := whole("--count", count)) or 0) > _MOST_ACCELERATORS:
        raise UserError(f"--count is {number:,}; expected at most {_MOST_ACCELERATORS:,}.")
    return Layouts.on(training, (machines.in_catalog(present) or present).accelerator, number)


def _ordered(found: list[Candidate]) -> list[Candidate]:
    """Priced steps from the best buy on, then the others by their gain, and unknown gains last.

    Firm evidence goes first, or the widest guess would often win by luck.
    """
    known = [one for one in found if one.row.gains]
    with_price = [one for one in known if one.row.step_price is not None]
    others = [one for one in known if one.row.step_price is None]
    others.sort(key=lambda one: (one.row.evidence != OWN_RUNS, one.row.gain))
    first = sorted(with_price, key=lambda one: _standing(one.row))
    first = first or sorted(others, key=lambda one: _doubt(one.row))[:1]
    unknown = [one for one in found if not one.row.gains]
    return [*first, *(one for one in others if one not in first), *unknown]


def _standing(row: Upgrade) -> tuple[bool, int, float, float]:
    gain = row.gain or 0
    return gain <= 0, row.weaknesses, -row.merit(gain), -gain


def _doubt(row: Upgrade) -> tuple[bool, int, bool, float]:
    """Least for a team's own step that surely gains, and has the narrowest interval."""
    _, low, high = row.gains or (0, 0, 0)
    width = round(log1p(high) - log1p(max(low, -0.999)), 6)
    return row.evidence != OWN_RUNS, row.weaknesses, low <= 0, width
