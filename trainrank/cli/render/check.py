"""Draws how files and connected sources were read."""

from collections.abc import Iterator, Sequence

from trainrank.answers.check import (
    Checked,
    CheckedJob,
    CheckedLoadTest,
    CheckedPace,
    CheckedPrice,
    CheckedPurchase,
    CheckedSpeed,
    CheckedTable,
    CheckedWorkload,
)
from trainrank.answers.connect import Connections
from trainrank.cli.render.health import gpu_cells, load_cells
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import as_text, configuration, counted, figure, if_known, joined, money

_MOST_FILES = 20
_TEXT = {"Workload", "Hardware", "Outcome", "Compared by", "Accelerators", "Run", "Model", "GPU"}
_TEXT |= {"Provider", "Region", "Accelerator", "Field", "Value", "Read from", "Unit", "Log"}
_TEXT |= {"Term", "Job", "State", "Hosts", "Host", "File"}


def draw_checked(answer: Checked) -> list[Part]:
    is_brief = len(answer.brief_prices) < len(answer.prices)
    logs = [table for table in answer.tables if table.gpus]
    gpus = [({"Log": gpu.file * bool(logs[1:])}, gpu) for log in logs for gpu in log.gpus]
    fields = (pair for machine in answer.machines for pair in machine.items())
    titled = {
        "Runs": list(map(_speed_cells, answer.speeds)),
        "Logged GPUs": [log | gpu_cells(gpu) for log, gpu in gpus],
        "Load tests": list(map(_load_test_cells, answer.load_tests)),
        "Each provider's lowest price for each accelerator; --format csv lists all"
        if is_brief
        else "Prices to rent": list(map(_price_cells, answer.brief_prices)),
        "Prices to buy": list(map(_purchase_cells, answer.purchases)),
        "Jobs": list(map(_job_cells, answer.jobs)),
        "The machine": [{"Field": name, "Value": value} for name, value in fields],
        "Hosts": [
            {"Host": row.host, "Accelerator": row.accelerator or "", "File": row.file}
            for row in answer.hosts
        ],
        "The steady speed of timed runs": list(map(_pace_cells, answer.paces)),
        "Each GPU's energy and use of its time": [log | load_cells(gpu) for log, gpu in gpus],
        "How results will be compared": list(map(_workload_cells, answer.workloads)),
    }
    tables = [(title, rows) for title, rows in titled.items() if rows]
    more = len(answer.tables[_MOST_FILES:])
    return [
        # The summary says what the first one holds.
        *(Table(rows, _TEXT, t * (n > 0 or is_brief)) for n, (t, rows) in enumerate(tables)),
        *(Table(list(_field_rows(t)), _TEXT, t.heading) for t in answer.tables[:_MOST_FILES]),
        f"And {counted(more, 'more table')}." * bool(more),
    ]


def draw_connections(answer: Connections) -> list[Part]:
    rows = [
        {"Kind": row.kind, "Name": row.name, "Where": row.where}
        | {"Last pulled": f"{row.pulled_at:%Y-%m-%d}" if row.pulled_at else "never"}
        for row in answer.records
    ]
    return [Table(rows, text={"Kind", "Name", "Where", "Last pulled"})]


def _field_rows(table: CheckedTable) -> Iterator[Cells]:
    # A log has dozens of fields under their own names, and a row for each would say nothing.
    own = [name for name, source, unit in table.fields if name == source and not unit]
    for name, source, unit in table.fields:
        if name not in own:
            yield {"Field": name, "Read from": source, "Unit": unit}
    rest = {"(as named)": own, "(unused, but stored)": table.kept_as_other}
    for label, names in (rest | {"(not stored)": table.not_stored}).items():
        if names:
            yield {"Field": label, "Read from": _named(names), "Unit": ""}


def _named(names: Sequence[str], most: int = 50) -> str:
    return joined(*names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _speed_cells(row: CheckedSpeed) -> Cells:
    ends = "–".join(dict.fromkeys(map(figure, (row.lowest, row.highest))))
    return {
        "Workload": row.workload,
        "Hardware": configuration(row.accelerator_count, row.accelerator)
        if row.accelerator_count is not None
        else row.accelerator or "unknown",
        "Runs": f"{row.run_count:,}",
        "Speed or time": ends and f"{ends} {row.unit}",
        "Outcome": row.outcome if row.outcome != "success" else "",
    }


def _job_cells(row: CheckedJob) -> Cells:
    count = row.accelerator_count
    return {
        "Job": row.job_id,
        "State": row.state,
        "Hardware": configuration(count, row.accelerator or "GPU") if count else "no GPU",
        "Hosts": counted(row.node_count, "node") if row.node_count else "",
        "Minutes": figure(row.minutes),
    }


def _pace_cells(row: CheckedPace) -> Cells:
    ends = (row.step_time_low_s, row.step_time_high_s)
    return {
        "Run": row.run_id,
        "Step (s)": figure(row.step_time_s),
        "95% interval": "–".join(map(figure, ends)) if all(ends) else "",
        "Steps": as_text(row.timed_steps),
        "Tokens/s": figure(row.tokens_per_second),
        "Start-up (s)": if_known(row.startup_s, ",.0f"),
        "Saving (s)": if_known(row.checkpoint_s, ",.0f"),
        "Stalls (s)": if_known(row.stall_s, ",.0f"),
    }


def _load_test_cells(row: CheckedLoadTest) -> Cells:
    return {
        "Model": f"{row.base_model or row.stated_model}, {row.precision}",
        "Hardware": configuration(row.accelerator_count, row.accelerator),
        "Tokens in, out": f"{row.input_tokens:,.0f}, {row.output_tokens:,.0f}",
        "Output tokens/s": figure(row.throughput),
        "First token (ms)": figure(row.ttft_ms),
        "Per token (ms)": figure(row.tpot_ms),
    }


def _price_cells(row: CheckedPrice) -> Cells:
    return {
        "Provider": row.provider,
        "Region": row.region or "",
        "Hardware": configuration(row.accelerators_per_instance, row.accelerator),
        "Term": (row.term or "").replace("_", " "),
        "Per instance-hour": money(row.price_per_instance_hour, row.currency),
        "Per accelerator-hour": money(row.price_per_accelerator_hour, row.currency),
    }


def _purchase_cells(row: CheckedPurchase) -> Cells:
    return {
        "Accelerator": row.accelerator,
        "Count": as_text(row.accelerator_count),
        "Purchase price": money(row.purchase_price, row.currency),
        "Per accelerator": money(row.price_per_accelerator, row.currency),
    }


def _workload_cells(row: CheckedWorkload) -> Cells:
    return {
        "Workload": row.workload,
        "Compared by": row.measure.replace("_", " "),
        "Results": str(row.result_count),
        "Runs": str(row.run_count),
        "Accelerators": joined(*row.accelerators),
    }
