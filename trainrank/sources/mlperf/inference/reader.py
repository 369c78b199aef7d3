"""Reads the folder of an MLPerf Inference round into raw rows, one for each datacenter result."""

import re
from functools import cache, partial

from trainrank.decoding import decode
from trainrank.errors import BadFileError
from trainrank.files import MAX_DOCUMENT_BYTES
from trainrank.parsing.folder import Folder
from trainrank.rows import Values
from trainrank.sources.mlperf.documents import common_fields, is_datacenter, read_object
from trainrank.sources.mlperf.events import MAX_LOG_BYTES
from trainrank.sources.mlperf.inference.logs import mean_power_w, read_summary
from trainrank.sources.mlperf.inference.tables import read_table
from trainrank.sources.mlperf.round_folder import DETAIL_LOG, POWER_LOG, RUN_FOLDER, SUMMARY_LOG

_RESULT = re.compile(
    r"(?P<division>[^/]+)/(?P<submitter>[^/]+)/results/(?P<system>[^/]+)"
    r"/(?P<model>[^/]+)/(?P<scenario>[^/]+)"
)


def read_results(folder: Folder) -> list[Values]:
    """Logs come first. A summary table adds the results without one, and what a log cannot say."""
    listed: dict[str, Values] = {}
    for path in [path for path in folder.files if "/" not in path]:
        with folder.rejecting(path):
            listed = {
                place.lower(): row for place, row in read_table(folder, path).items()
            } | listed
    logged = _logged_results(folder)
    rows = [row | _only_in_table(row, listed.get(place, {})) for place, row in logged.items()]
    rows += [row for place, row in listed.items() if place not in logged]
    if not (rows or folder.rejections):
        folder.reject("", f"no datacenter result has a {SUMMARY_LOG} or a row in a summary table")
    return [row | names for row in rows if (names := _names(folder, row))]


def _logged_results(folder: Folder) -> dict[str, Values]:
    document = cache(partial(_document, folder))
    system_fields = cache(lambda file: common_fields(document(file)))
    results = {}
    for path in (path for path in folder.files if path.endswith(f"/{SUMMARY_LOG}")):
        place = path.removesuffix(f"/{RUN_FOLDER}/{SUMMARY_LOG}")
        division, submitter, _, system, model, _ = place.split("/")
        system_file = f"{division}/{submitter}/systems/{system}.json"
        with folder.rejecting(path):
            if not (fields := document(system_file)):
                raise BadFileError(f"no usable system file {system_file}")
            if is_datacenter(str(fields.get("system_type", "datacenter"))):
                # In the open division, a submitter may run a model of its own on a benchmark.
                mapping = document(f"{division}/{submitter}/model_mapping.json", keep_keys=True)
                results[place.lower()] = {
                    **{"path": place, "file": path, "read_from": "log"},
                    "benchmark": mapping.get(model),
                    **system_fields(system_file),
                    **read_summary(decode(folder.read(path, MAX_DOCUMENT_BYTES))),
                    "system_power_w": _power_w(folder, path.removesuffix(SUMMARY_LOG)),
                }
    return results


def _document(folder: Folder, path: str, *, keep_keys: bool = False) -> dict[str, object]:
    if path in folder.files:
        with folder.rejecting(path):
            return read_object(folder.read(path, MAX_DOCUMENT_BYTES), keep_keys=keep_keys)
    return {}


def _power_w(folder: Folder, run: str) -> float | None:
    if run + POWER_LOG in folder.files:
        with folder.rejecting(run + POWER_LOG):
            if run + DETAIL_LOG not in folder.files:
                raise BadFileError(f"there is no {DETAIL_LOG} to say when the run began")
            logs = (folder.read(run + name, MAX_LOG_BYTES) for name in (POWER_LOG, DETAIL_LOG))
            return mean_power_w(*map(decode, logs))
    return None


def _only_in_table(logged: Values, listed: Values) -> Values:
    return {name: logged[name] or listed.get(name) for name in ("benchmark", "system_power_w")}


def _names(folder: Folder, row: Values) -> Values:
    """What a result's folder says of it. MultiStream is left out: it is a scenario of the edge."""
    if not (match := _RESULT.fullmatch(str(row["path"]))):
        line = row.get("line")
        reason = f'"{row["path"]}" is not the folder of a result'
        folder.reject(str(row["file"]), reason, line if isinstance(line, int) else None)
        return {}
    lowered = {name: match[name].lower() for name in ("division", "scenario")}
    return {} if lowered["scenario"] == "multistream" else match.groupdict() | lowered
