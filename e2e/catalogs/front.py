"""An HTTP server that stands before a catalog, judges each request, and passes on those that it allows."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.ports import lab_host
from harness.serving import Call, HttpServer, Reply

SIGNED = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request, ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)


def is_signed(call: Call, key: str, secret: str, region: str, service: str) -> bool:
    """botocore signs the request again, so a mistake of ours cannot be made on both sides."""
    found = SIGNED.fullmatch(call.headers.get("authorization", ""))
    if not found or found.group(1, 2, 3) != (key, region, service):
        return False
    signed = {name: call.headers.get(name, "") for name in found[4].split(";") if name != "host"}
    path, _, query = call.target.partition("?")
    parameters = dict(parse_qsl(query, keep_blank_values=True))
    request = AWSRequest(call.method, f"http://{call.headers['host']}{path}", signed, call.body, parameters)
    request.context["timestamp"] = call.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(key, secret), service, region)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    return bool(signer.signature(text, request) == found[5])


@dataclass
class Answer:
    status: int
    json: Any
    etag: str | None = None


class Front:
    """`rule` is given each call's name and a function that serves it, so it can act before or after, or answer."""

    def __init__(self, port: int) -> None:
        self.calls = Counter[str]()
        self.rule: Callable[[str, Call, Callable[[], Answer]], Answer] = lambda _name, _call, serve: serve()
        self._port = port
        self._server = HttpServer(self._answer)
        self.url = self._server.url

    def close(self) -> None:
        self._server.close()

    def _answer(self, call: Call) -> Reply:
        self.calls[self.name(call)] += 1
        answer = self.rule(self.name(call), call, lambda: self.serve(call))
        body = b"" if answer.json is None else json.dumps(answer.json).encode()
        return Reply(answer.status, {"etag": answer.etag} if answer.etag else {}, body)

    def name(self, call: Call) -> str:
        raise NotImplementedError

    def serve(self, call: Call) -> Answer:
        raise NotImplementedError

    def forward(self, call: Call) -> Answer:
        connection = HTTPConnection(lab_host(), self._port, timeout=120)
        try:
            headers = {name: value for name, value in call.headers.items() if name not in ("content-length", "host")}
            connection.request(call.method, call.target, call.body or None, headers)
            reply = connection.getresponse()
            body = reply.read()
            return Answer(reply.status, json.loads(body) if body else None, reply.getheader("etag"))
        finally:
            connection.close()
