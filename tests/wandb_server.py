"""A stand-in for W&B's server on loopback, written from the queries that its client sends."""

import json
import operator
import re
import threading
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made_up_" + "0" * 32
PROJECT = "vision-team/llama"
_TESTS = {"$gte": operator.ge, "$lt": operator.lt}


@dataclass
class Run:
    """A run as the server holds it. Times are text, such as 2025-03-01T10:00:00Z."""

    name: str
    ended_at: str = "2025-03-01T11:00:00Z"
    created_at: str = "2025-03-01T10:00:01Z"
    state: str = "finished"
    config: dict = field(default_factory=dict)
    # A dict for each step. The summary is their last values, and then `summary`.
    history: list = field(default_factory=list)
    summary: dict = field(default_factory=dict)
    system: list = field(default_factory=list)
    # The content of wandb-metadata.json, if it was uploaded.
    metadata: dict | None = None

    def node(self, is_whole):
        node = {
            "id": f"id-{self.name}",
            "name": self.name,
            "projectId": "1",
            "state": self.state,
            "createdAt": self.created_at,
            "heartbeatAt": self.ended_at,
            "historyLineCount": len(self.history),
            "user": {"name": "Alice A.", "username": "alice"},
        }
        last = {name: value for step in self.history for name, value in step.items()}
        whole = {
            "config": json.dumps({name: {"value": v} for name, v in self.config.items()}),
            "summaryMetrics": json.dumps(last | self.summary),
            "systemMetrics": "{}",
        }
        return node | whole if is_whole else node


class Server(ThreadingHTTPServer):
    """Serves `runs`, and notes each request as (operation or path, variables, text)."""

    def __init__(self, runs):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.requests = list(runs), []
        self.page_size = 200
        # Given an operation and its variables, an HTTP status with which to fail, or None.
        self.fault = lambda operation, variables: None

    @property
    def variables(self):
        return {"WANDB_BASE_URL": self.url, "WANDB_API_KEY": KEY}

    def run(self, name):
        return next(run for run in self.runs if run.name == name)

    def answer(self, operation, variables, text):
        if operation == "Viewer":
            return {"viewer": {"id": "1", "entity": "alice", "username": "alice"}}
        if "project" not in variables:
            return {}
        if f"{variables['entity']}/{variables['project']}" != PROJECT:
            return {"project": None}
        if operation == "Runs":
            return {"project": self._page(variables, "...RunFragment" in text)}
        return {"project": {"run": self._about(self.run(variables["name"]), operation, variables)}}

    def _page(self, variables, is_whole):
        assert variables["order"] == "-heartbeat_at"
        runs = sorted(self.runs, key=lambda run: run.ended_at, reverse=True)
        for condition in json.loads(variables["filters"]).get("$and", []):
            [(sign, time)] = condition["heartbeatAt"].items()
            runs = [run for run in runs if _TESTS[sign](run.ended_at, time)]
        start = int(variables["cursor"] or 0)
        end = start + min(variables["perPage"], self.page_size)
        page = enumerate(runs[start:end], start + 1)
        edges = [{"node": run.node(is_whole), "cursor": str(n)} for n, run in page]
        info = {"endCursor": str(end), "hasNextPage": end < len(runs)}
        return {"runCount": len(runs), "runs": {"edges": edges, "pageInfo": info}}

    def _about(self, run, operation, variables):
        if operation == "RunSampledHistory":
            keys = json.loads(variables["specs"][0])["keys"]
            steps = ({"_step": n} | step for n, step in enumerate(run.history))
            rows = [{key: step[key] for key in keys} for step in steps if step.keys() >= {*keys}]
            return {"sampledHistory": [rows]}
        if operation == "RunFullHistory":
            return {"events": list(map(json.dumps, run.system))}
        if operation == "RunFiles":
            size = len(json.dumps(run.metadata)) if run.metadata else 0
            url = f"{self.url}/files/{run.name}"
            file = {"name": "wandb-metadata.json", "url": url, "sizeBytes": size}
            return {"files": {"edges": [{"node": file}], "pageInfo": {"hasNextPage": False}}}
        return run.node(is_whole=True)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self._reply("download", {"name": name}, "", lambda: self.server.run(name).metadata)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body) if self.path == "/graphql" else {"query": ""}
        text, variables = request["query"], request.get("variables") or {}
        operation = (re.findall(r"(?:query|mutation) (\w+)", text) or [self.path])[0]
        self._reply(
            operation,
            variables,
            text,
            lambda: {"data": self.server.answer(operation, variables, text)},
        )

    def _reply(self, operation, variables, text, answer):
        self.server.requests.append((operation, variables, text))
        is_known = (
            self.headers["Authorization"] == "Basic " + b64encode(f"api:{KEY}".encode()).decode()
        )
        status = self.server.fault(operation, variables) if is_known else 401
        body = json.dumps({"errors": [{"message": f"no, {KEY}"}]} if status else answer()).encode()
        self.send_response(status or 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def wandb_server(runs=()):
    """A running Server. At its end, fails if it was sent a mutation or a usage report."""
    with Server(runs) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
    assert [r for r in server.requests if "mutation" in r[2] or r[0].startswith("/")] == []
