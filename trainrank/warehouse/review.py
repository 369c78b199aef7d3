"""Tells the operator what a build found that may need attention."""

from trainrank.errors import UserError
from trainrank.models.regression.observations import with_terms
from trainrank.models.regression.terms import parse_terms
from trainrank.progress import say, warn
from trainrank.text import counted
from trainrank.warehouse.build import Build

# The kinds of warning that tell of rows which a publication lacks.
_SAID_ALOUD = ("model_failed", "implausible_runs", "two_versions")
_MOST_SAID = 20


def review(build: Build) -> None:
    """Raises if there is nothing to publish."""

    def count(table: str, column: str = "*") -> int:
        return int(build.store.table(table).count(column).fetchall()[0][0])

    usable = map(count, ("results", "gpu_health", "inference_results", "load_tests"))
    if not (any(usable) or count("inhouse_runs", "implausible")):
        refused = build.frame("quarantine")[:3].itertuples()
        reasons = "".join(f" {row.file}: {row.reason}." for row in refused)
        raise UserError(f"No result could be scored, so there is nothing to publish.{reasons}")
    say(f"Scored {counted(count('results'), 'result')}; {count('quarantine'):,} in quarantine.")
    for unknown in build.frame("unknown_names").itertuples():
        warn(f'The {unknown.kind} "{unknown.name}" is not in the catalog; ranked as named.')
    if len(warnings := build.frame("warnings")):
        warn(f'{counted(len(warnings), "warning")}; see trainrank query "from warnings".')
    for row in warnings[warnings.kind.isin(_SAID_ALOUD)][:_MOST_SAID].itertuples():
        warn(f"{row.workload}: {row.warning}")
    corrected = build.store.table("results").select("correction").distinct().df()
    for pattern in build.catalog.unused_corrections(corrected):
        warn(f'The correction for "{pattern}" applies to no result.')
    if hot := count("gpu_health", "nullif(is_hot_spot, false)"):
        warn(f"{counted(hot, 'hot spot')} in the telemetry; see trainrank health.")
    if (own := parse_terms(build.settings.regression_terms)).terms:
        rows = with_terms(build.frame("observations"), build.frame("comparable_results"), [own])
        for name in (name for name in own.columns if rows[name].isna().all()):
            warn(f'The setting regression_terms names "{name}", which no result or run has.')
