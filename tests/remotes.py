"""Git repositories of made-up rounds, and a loopback server for them that can misbehave."""

import os
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEEPALIVE = b"0005\x01"


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(
        ["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(made, *, rewrite=False):
    """Commits the round's files; with `rewrite`, in place of the last commit."""
    git(made.path, "init", "--quiet", "--initial-branch=main")
    git(made.path, "config", "uploadpack.allowFilter", "true")
    git(made.path, "add", "--all")
    git(made.path, "commit", "--quiet", "--message=Results", *(["--amend"] if rewrite else []))
    return git(made.path, "rev-parse", "HEAD")


class GitServer(ThreadingHTTPServer):
    """`fault` is given each request's path, and returns None, an HTTP status or "hang".

    `before_pack` has what is sent ahead of each pack: pairs of a pause in seconds, and bytes.
    """

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault = lambda path: None
        self.before_pack = []
        self.requests = []
        self.bytes_sent = 0
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault(self.path)
        if fault == "hang":
            self.server.closing.wait()
        elif fault:
            self.send_error(fault)
        else:
            self.relay(body)

    do_GET = do_POST = answer  # noqa: N815

    def relay(self, body):
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200").split()[0]))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.server.bytes_sent += len(content)
        opening, heading, pack = content.partition(b"packfile\n")
        self.wfile.write(opening + heading)
        for pause_s, packet in self.server.before_pack if pack else []:
            time.sleep(pause_s)
            self.wfile.write(packet)
        self.wfile.write(pack)

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
