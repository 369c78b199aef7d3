"""Works out how much data to train on: from --tokens or --samples, or else from earlier runs."""

from dataclasses import dataclass

from trainrank.answers.options import Amount
from trainrank.answers.reader import Reader
from trainrank.answers.workloads import Workload
from trainrank.errors import UserError
from trainrank.parsing import amounts
from trainrank.text import abbreviated

BILLION = 1e9


@dataclass(frozen=True)
class Work:
    """How many of the workload's standard jobs to train on, and that in words."""

    jobs: float
    description: str
    is_stated: bool
    unit: str = "tokens"
    # In that unit; None for a job that ends at a target.
    amount: float | None = None

    @property
    def options(self) -> list[str]:
        """The words that ask another command about as much work."""
        return [f"--{self.unit}", abbreviated(self.amount)] if self.amount else []


@dataclass(frozen=True)
class _UsualWork:
    jobs: float | None


def find_work(
    data: Reader, workload: Workload, tokens: Amount | None, samples: Amount | None
) -> Work:
    name, unit, size = workload.workload, workload.unit, workload.job_size
    given = {
        n: str(v) for n, v in (("tokens", tokens), ("samples", samples)) if v not in (None, "")
    }
    for option in given.keys() - {unit}:
        advice = f"Use --{unit}" if size else "Predictions are for that job"
        raise UserError(
            f"--{option} does not apply: {name} is measured in {workload.measure}. {advice}."
        )
    if not size:
        return Work(
            1, "to its quality target" if workload.is_benchmark else "as in your runs", True
        )
    if given:
        amount = amounts.amount(f"--{unit}", given[unit])
        return Work(amount / size, f"on {abbreviated(amount)} {unit}", True, unit, amount)
    jobs = data.rows(_UsualWork, "usual_work", workload=name)[0].jobs
    amount = (jobs or 1) * size
    usual = f"on {abbreviated(amount)} {unit}"
    return Work(jobs or 1, f"{usual}, as in your runs" if jobs else usual, bool(jobs), unit, amount)


def find_tokens(tokens: Amount | None, samples: Amount | None, sequence_length: int) -> Work:
    """How much a model without a workload trains on, in jobs of a billion tokens."""
    if tokens is not None and samples is not None:
        raise UserError("Give --tokens or --samples, not both.")
    amount = BILLION if tokens is None else amounts.amount("--tokens", str(tokens))
    if samples is not None:
        amount = amounts.amount("--samples", str(samples)) * sequence_length
    is_stated = tokens is not None or samples is not None
    return Work(amount / BILLION, f"on {abbreviated(amount)} tokens", is_stated, amount=amount)
