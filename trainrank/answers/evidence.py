"""How old a forecast's evidence is, and how much software has typically gained per round."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from trainrank.answers.quality import Round
from trainrank.answers.reader import Reader
from trainrank.clock import utc_now
from trainrank.models.prediction.cells import Cell
from trainrank.models.prediction.software import Appearance, Gain, SoftwareTrend
from trainrank.rounds import round_number
from trainrank.text import change, counted

MOST_ROUNDS_AHEAD = 10
_MONTH = timedelta(days=365.25 / 12)
_MONTHS_PER_ROUND = 6


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """An accelerator's last result on a workload, and the gain that is typical at its age."""

    evidence_round: str | None
    # Up to the newest round of the publication.
    evidence_age_rounds: int | None
    # Up to today.
    evidence_age_months: int | None
    accelerator_age_rounds: int | None
    gain_per_round: float | None
    gain_per_round_low: float | None
    gain_per_round_high: float | None
    gain_pair_count: int


def load_trend(data: Reader) -> SoftwareTrend:
    appearances = data.table(Appearance, "prediction_cells", from_source="mlperf")
    return SoftwareTrend.of(data.table(Gain, "software_gains"), appearances)


def find_evidence(accelerator: str, cells: list[Cell], trend: SoftwareTrend) -> Evidence:
    """What is known of the accelerator, from one workload's cells."""
    own = [cell for cell in cells if cell.accelerator == accelerator]
    last_round = max((cell.round for cell in own if cell.round), key=round_number, default=None)
    last_date = max((cell.measured_at for cell in own if cell.measured_at), default=None)
    typical = trend.next_gain(accelerator)
    return Evidence(
        evidence_round=last_round,
        evidence_age_rounds=trend.rounds_since(last_round),
        evidence_age_months=_months_since(last_date) if last_date else None,
        accelerator_age_rounds=trend.age(accelerator),
        gain_per_round=typical.gain if typical else None,
        gain_per_round_low=typical.gain_low if typical else None,
        gain_per_round_high=typical.gain_high if typical else None,
        gain_pair_count=typical.pair_count if typical else 0,
    )


def describe_evidence(accelerator: str, evidence: Evidence) -> Iterator[str]:
    """The evidence in sentences, for an answer that has no table of it."""
    if (months := evidence.evidence_age_months) is not None:
        in_round = f", in round {evidence.evidence_round}" * bool(evidence.evidence_round)
        yield f"{accelerator} was last measured on this {counted(months, 'month')} ago{in_round}."
    if evidence.gain_per_round is not None:
        yield (
            f"Newer software has typically changed the speed of an accelerator of its age by"
            f" {change(evidence.gain_per_round)} per MLPerf round. These times leave that out;"
            " predict --rounds-ahead applies it."
        )


def missed_rounds(data: Reader, trend: SoftwareTrend) -> Iterator[str]:
    """Says so if the newest round is so old that others have probably been held since."""
    for newest in data.table(Round, "rounds", suite="training", round=trend.newest_round):
        months = _months_since(newest.measured_at) if newest.measured_at else 0
        if trend.gains and (missed := min(months // _MONTHS_PER_ROUND, MOST_ROUNDS_AHEAD)):
            yield (
                f"The newest MLPerf round here, {newest.round}, is {months} months old. For the"
                f" faster software of today, try --rounds-ahead {missed}."
            )


def _months_since(moment: datetime) -> int:
    return max((utc_now() - moment) // _MONTH, 0)
