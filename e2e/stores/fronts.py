"""Fronts that stand before MinIO, and enforce what the documents of AWS, Ceph and GCS say and MinIO does not."""

import itertools
import json
import threading
import time
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from typing import Self

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.policy import Policy
from harness.serving import Call, HttpServer, Reply
from harness.site import Site

# These belong to one hop, or to its signature.
OWN_HEADERS = {"authorization", "host", "x-amz-date", "x-amz-content-sha256", "accept-encoding", "connection"}
# With this, the client asks no one for a token.
SERVICE_ACCOUNT = json.dumps({"private_key": "", "private_key_id": "", "client_email": "", "disable_oauth": True})


class Front:
    """By itself it only signs each request anew. `refused` counts its own errors by their code."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.refused: Counter[str] = Counter()
        self._lock = threading.RLock()
        self._server = HttpServer(self.answer)
        self.url = self._server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def use(self, policy: Policy) -> None:
        policy.site_spec(self.site)["s3"]["endpoint"] = self.url

    def refuse(self, status: int, code: str) -> Reply:
        with self._lock:
            self.refused[code] += 1
        return Reply(status, {"x-amz-request-id": "1"}, f"<Error><Code>{code}</Code></Error>".encode())

    def answer(self, call: Call) -> Reply:
        """It judges a write's conditions itself, since MinIO drops the connection on which it refuses one."""
        if "transfer-encoding" in call.headers:
            return self.refuse(501, "NotImplemented")
        if call.method in ("GET", "HEAD") or not call.headers.keys() & {"if-match", "if-none-match"}:
            return self._forward(call)
        with self._lock:
            present = self._forward(Call("HEAD", call.path, {}, b"")).headers.get("etag")
            call.headers.pop("if-none-match", None)
            if call.headers.pop("if-match", None) != present:
                return self.refuse(412, "PreconditionFailed")
            return self._forward(call)

    def _forward(self, call: Call) -> Reply:
        server = self.site.server
        headers = {name: value for name, value in call.headers.items() if name not in OWN_HEADERS}
        request = AWSRequest(call.method, f"http://{server.host}:{server.s3_port}{call.target}", headers, call.body)
        S3SigV4Auth(Credentials(server.access_key, server.secret_key), "s3", "us-east-1").add_auth(request)
        with closing(HTTPConnection(server.host, server.s3_port, timeout=60)) as connection:
            connection.request(call.method, call.target, call.body, dict(request.headers))
            reply = connection.getresponse()
            return Reply(reply.status, {name.lower(): value for name, value in reply.getheaders()}, reply.read())


class Aws(Front):
    """A Requester Pays bucket with Object Lock and a busy KMS key. It serves `capacity` requests at a time."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.capacity = 1000
        self.latency = 0.0
        self.crowds: list[int] = []
        """For each request, how many were under way when it came."""
        self._running = 0
        self._writes = itertools.count(1)

    def use(self, policy: Policy) -> None:
        super().use(policy)
        policy.site_spec(self.site)["s3"]["requesterPays"] = True

    def answer(self, call: Call) -> Reply:
        with self._lock:
            self._running += 1
            self.crowds.append(crowd := self._running)
        try:
            time.sleep(self.latency)
            return self.refuse(503, "SlowDown") if crowd > self.capacity else self._serve(call)
        finally:
            with self._lock:
                self._running -= 1

    def _serve(self, call: Call) -> Reply:
        if call.headers.get("x-amz-request-payer") != "requester":
            return self.refuse(403, "AccessDenied")
        if call.method == "PUT" and "x-amz-copy-source" not in call.headers:
            if not any(name.startswith(("content-md5", "x-amz-checksum-")) for name in call.headers):
                return self.refuse(400, "InvalidRequest")
            if next(self._writes) in (3, 9):
                return self.refuse(400, "KMS.ThrottlingException")
        return super().answer(call)


class Ceph(Front):
    """It compares the `If-Match` of a write, quotes and all, with a bare ETag."""

    def answer(self, call: Call) -> Reply:
        if call.method == "PUT" and (tag := call.headers.get("if-match")):
            if tag.startswith('"'):
                return self.refuse(412, "PreconditionFailed")
            call.headers["if-match"] = f'"{tag}"'
        return super().answer(call)


class Gcs(Front):
    """The XML API: generations, one write a second to an object, and no long copies. It serves `replicationDir`."""

    LONGEST_COPY = 4

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._generations: dict[str, str] = {}
        self._written: dict[str, float] = {}
        self._count = itertools.count(1)

    def use(self, policy: Policy) -> None:
        name, spec = f"{self.site.name}-gcs", policy.site_spec(self.site)
        spec["replicationDir"] = spec["replicationDir"].replace("s3a:", "gs:")
        spec["gcs"] = {"endpoint": self.url, "credentialsSecretRef": {"name": name}}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
        policy.documents.append({**secret, "stringData": {"service-account.json": SERVICE_ACCOUNT}})

    def answer(self, call: Call) -> Reply:
        if not call.headers.get("authorization", "").startswith("Bearer"):
            return self.refuse(401, "AuthenticationRequired")
        if any(name.startswith("x-amz-") for name in call.headers):
            return self.refuse(400, "InvalidArgument")
        call.headers = {name.replace("x-goog-", "x-amz-"): value for name, value in call.headers.items()}
        with self._lock:
            reply = self._write(call) if call.method == "PUT" and "?" not in call.target else super().answer(call)
            if call.method == "DELETE" and "?" not in call.target:
                self._generations.pop(call.path, None)
            reply.headers = {name.replace("x-amz-", "x-goog-"): value for name, value in reply.headers.items()}
            reply.headers["x-goog-generation"] = self._generations.get(call.path, "1")
        return reply

    def _write(self, call: Call) -> Reply:
        if source := call.headers.get("x-amz-copy-source"):
            found = super().answer(Call("HEAD", source, {}, b""))
            if found.status == 200 and int(found.headers["content-length"]) > self.LONGEST_COPY:
                return self.refuse(413, "EntityTooLarge")
        # Only a read heeds these.
        call.headers.pop("if-match", None)
        call.headers.pop("if-none-match", None)
        wanted = call.headers.pop("x-amz-if-generation-match", None)
        if wanted == "0":
            call.headers["if-none-match"] = "*"
        elif wanted not in (None, self._generations.get(call.path)):
            return self.refuse(412, "PreconditionFailed")
        if time.monotonic() < self._written.get(call.path, 0) + 1:
            return self.refuse(429, "SlowDown")
        began, reply = time.monotonic(), super().answer(call)
        if reply.status == 200:
            self._generations[call.path], self._written[call.path] = str(1000 + next(self._count)), began
        return reply


FRONTS: dict[str, type[Front]] = {"AWS": Aws, "Ceph": Ceph, "GCS": Gcs}
