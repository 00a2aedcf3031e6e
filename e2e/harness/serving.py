"""The HTTP server of a front: something that stands before a real server and judges each request."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness.ports import lab_host


@dataclass
class Call:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def json(self) -> Any:
        return json.loads(self.body or "{}")


@dataclass
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


class HangUpError(Exception):
    """Raised to close the connection with no reply."""


class HttpServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer: Callable[[Call], Reply]) -> None:
        super().__init__((lab_host(), 0), _Handler)
        self.answer = answer
        self.url = f"http://{lab_host()}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: HttpServer

    def _answer(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        self.close_connection = True
        with suppress(HangUpError, ConnectionError):
            reply = self.server.answer(call)
            if self.command != "HEAD":
                reply.headers["content-length"] = str(len(reply.body))
            self.send_response_only(reply.status)
            for name in reply.headers.keys() - {"transfer-encoding", "connection"}:
                self.send_header(name, reply.headers[name])
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body)
            self.close_connection = False

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _answer
