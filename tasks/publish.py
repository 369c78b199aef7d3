"""From tables to `latest`: draft, gate, switch."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from trainrank.errors import UserError
from trainrank.files import hash_file, write_json
from trainrank.home import Home
from trainrank.journal import timestamp
from trainrank.settings import Settings
from trainrank.sources.runs.storage import HeldEntries
from trainrank.tasks.progress import say, warn
from trainrank.urls import without_credentials
from trainrank.warehouse import publications
from trainrank.warehouse.manifest import describe_inputs
from trainrank.warehouse.publications import MANIFEST, REPORT, Publication
from trainrank.warehouse.store import Held

if TYPE_CHECKING:
    import pandas as pd


@task(name="list the inputs", task_run_name="list the inputs", cache_policy=NO_CACHE)
def list_inputs(
    home: Home,
    settings: Settings,
    held: Held,
    entries: HeldEntries,
    again: list[str],
    problems: list[str],
) -> dict[str, Any]:
    source = without_credentials(settings.mlperf_source)
    for name in again:
        if name not in held:
            raise UserError(f"Round {name} was not read from {source}, and is not bundled.")
    if not held and not entries:
        raise UserError(f"No round was read from {source}, and the bundled figures are left out.")
    return describe_inputs(home, settings, held, entries, problems)


@task(name="write the draft", task_run_name="write the draft", cache_policy=NO_CACHE)
def write_draft(
    home: Home, inputs: dict[str, Any], tables: "dict[str, pd.DataFrame]"
) -> tuple[Publication, dict[str, Any]]:
    """The draft, and its manifest so far."""
    from trainrank.warehouse.export import export_tables

    now = datetime.now(UTC)
    draft = publications.new_draft(home, now, inputs["fingerprint"])
    files = export_tables(draft.folder, tables)
    return draft, {"id": draft.folder.name, "created_at": timestamp(now), **inputs, "files": files}


@task(name="judge the draft", task_run_name="judge the draft", cache_policy=NO_CACHE)
def judge_draft(
    draft: Publication, manifest: dict[str, Any], previous: Publication | None, *, accept: bool
) -> None:
    """Completes the manifest with the checks' outcomes and with what changed."""
    from trainrank.warehouse.audits import audit_draft
    from trainrank.warehouse.gate import judge

    audit = audit_draft(draft, previous)
    checks = judge(audit.tables, accept_changes=accept)
    write_json(draft.folder / MANIFEST, {**manifest, "checks": checks, "changes": audit.changes})
    passed = sum(check["outcome"] == "passed" for check in checks)
    say(f"Passed {passed} of {len(checks)} expectations.")
    for check in checks:
        if check["outcome"] == "accepted":
            warn(f"Accepted: {check['name']}: {check['detail']}.")


@task(name="publish", task_run_name="publish {draft.folder.name}", cache_policy=NO_CACHE)
def publish(
    home: Home, settings: Settings, draft: Publication, previous: Publication | None
) -> Publication:
    from trainrank.report.page import render_report
    from trainrank.warehouse.gate import refuse_if_failed

    refuse_if_failed(draft.manifest["checks"])
    report = draft.folder / REPORT
    report.write_text(render_report(draft, previous), encoding="utf-8")
    files = draft.manifest["files"] | {REPORT: {"rows": None, "sha256": hash_file(report)}}
    write_json(draft.folder / MANIFEST, draft.manifest | {"files": files})
    publication = publications.promote(home, draft)
    publications.prune(home, settings.keep_publications)
    return publication
