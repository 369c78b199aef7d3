"""The tasks that write the tables as a draft, check it as a whole, and make it `latest`."""

from datetime import UTC, datetime
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from trainrank.answers.open_home import OpenHome
from trainrank.answers.report_contents import report_contents
from trainrank.files import hash_file
from trainrank.home import Home
from trainrank.journal import timestamp
from trainrank.progress import say, warn
from trainrank.report.page import render_report
from trainrank.report.vega import vega_script
from trainrank.schemas.expectations.gate import judge, refuse_if_failed
from trainrank.warehouse import publications
from trainrank.warehouse.audits import audit_draft
from trainrank.warehouse.build import Build
from trainrank.warehouse.export import Files, write_arrow_files, write_database
from trainrank.warehouse.publications import REPORT, Publication
from trainrank.warehouse.review import review


@task(name="write the draft", task_run_name="write the draft", cache_policy=NO_CACHE)
def write_draft(home: Home, inputs: dict[str, Any], build: Build) -> Publication:
    review(build)
    now = datetime.now(UTC)
    draft = publications.new_draft(home, now, inputs["fingerprint"])
    contents = {"files": write_arrow_files(draft.folder, build), "lineage": build.lineage()}
    return draft.amended(id=draft.folder.name, created_at=timestamp(now), **inputs, **contents)


@task(name="write the database", task_run_name="write the database", cache_policy=NO_CACHE)
def add_database(draft: Publication, build: Build) -> Files:
    return write_database(draft.folder, build.schemas.values())


@task(name="judge the draft", task_run_name="judge the draft", cache_policy=NO_CACHE)
def judge_draft(draft: Publication, previous: Publication | None, *, accept: bool) -> Publication:
    """Completes the manifest with the checks' outcomes and with what changed."""
    audit = audit_draft(draft, previous, draft.manifest["inputs"]["withdrawn_rounds"])
    checks = judge(audit.tables, accept_changes=accept)
    passed = sum(check["outcome"] == "passed" for check in checks)
    say(f"Passed {passed} of {len(checks)} expectations.")
    for check in checks:
        if check["outcome"] == "accepted":
            warn(f"Accepted: {check['name']}: {check['detail']}.")
    return draft.amended(checks=checks, changes=audit.changes)


@task(name="bundle the charts", task_run_name="bundle the chart library", cache_policy=NO_CACHE)
def bundle_vega(previous: Publication | None) -> str:
    return vega_script(previous.folder / REPORT if previous else None)


@task(name="publish", task_run_name="publish {draft.folder.name}", cache_policy=NO_CACHE)
def publish(home: Home, draft: Publication, vega: str) -> Publication:
    refuse_if_failed(draft.manifest["checks"])
    report = draft.folder / REPORT
    contents = report_contents(OpenHome(home, draft))
    report.write_text(render_report(contents, vega), encoding="utf-8")
    files = draft.manifest["files"] | {REPORT: {"rows": None, "sha256": hash_file(report)}}
    return publications.promote(home, draft.amended(files=files))
