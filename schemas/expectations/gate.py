"""The quality gate: runs the suites on a draft publication's audit tables, and refuses failures."""

from collections.abc import Iterator

import great_expectations as gx
import pandas as pd
from great_expectations.core import ExpectationValidationResult
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from trainrank.errors import GateError
from trainrank.schemas.expectations.suites import Suite, suites
from trainrank.text import printable

_EXAMPLES = 5

# A check has a name, its expectation's type, a detail, and one of these outcomes:
# passed, accepted, failed (and could be accepted) or broken (and cannot be).
Check = dict[str, str]


def judge(tables: dict[str, pd.DataFrame], *, accept_changes: bool) -> list[Check]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("audits").add_dataframe_asset("audit")
    whole = asset.add_batch_definition_whole_dataframe("all")
    return [
        check
        for suite in suites()
        for check in _judge_suite(whole, suite, tables[suite.audit], accept_changes)
    ]


def refuse_if_failed(checks: list[Check]) -> None:
    failed = [check for check in checks if check["outcome"] in {"failed", "broken"}]
    if not failed:
        return
    lines = [f"  {check['name']} ({check['expectation']}): {check['detail']}" for check in failed]
    advice = (
        "This is a fault in trainrank, and cannot be accepted."
        if any(check["outcome"] == "broken" for check in failed)
        else "If this is deliberate, publish it with: trainrank run --accept-changes"
    )
    raise GateError("\n".join(["Not published; latest is unchanged. Failed:", *lines, advice]))


def _judge_suite(
    whole: BatchDefinition[None], suite: Suite, rows: pd.DataFrame, accept_changes: bool
) -> Iterator[Check]:
    batch = whole.get_batch({"dataframe": rows})
    for name, expectation in suite.expectations.items():
        result = batch.validate(expectation, result_format="SUMMARY")
        if result.success:
            outcome, detail = "passed", f"{len(rows):,} rows"
        elif crash := _crash(result):
            outcome, detail = "broken", f"could not be evaluated: {crash}"
        else:
            acceptable = "accepted" if accept_changes else "failed"
            outcome = acceptable if suite.can_be_accepted else "broken"
            detail = _examples(result, rows)
        yield {
            "name": name,
            "expectation": expectation.expectation_type,
            "outcome": outcome,
            "detail": detail,
        }


def _crash(result: ExpectationValidationResult) -> str | None:
    """The message of an error inside Great Expectations, which it reports as a plain failure."""
    info = result.exception_info or {}
    reports = [info] if "raised_exception" in info else info.values()
    return next((r["exception_message"] for r in reports if r["raised_exception"]), None)


def _examples(result: ExpectationValidationResult, rows: pd.DataFrame) -> str:
    subjects = rows.subject[result.result["partial_unexpected_index_list"][:_EXAMPLES]]
    more = result.result["unexpected_count"] - len(subjects)
    return printable("; ".join(subjects)) + (f"; and {more:,} more" if more else "")
