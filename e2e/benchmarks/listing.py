"""A known table of a million files, in a store that takes 100 ms for a page and keeps up with any number of them.

MinIO would use both cores for that, so the primary's store is a stand-in that makes up its files.
"""

import asyncio
import bisect
import os
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl, unquote, urlsplit

from benchmarks.measure import measure, sync
from benchmarks.servers import new_pair
from harness.files import local_path
from harness.lab import Server
from harness.ports import free_port

FILES, PAGE, PAGE_SECONDS = 1_000_000, 1000, 0.1
ROW, ETAG = b"1,a\n", "0123456789abcdef0123456789abcdef"
DETAILS = (
    f"<LastModified>2026-01-01T00:00:00.000Z</LastModified><ETag>&quot;{ETAG}&quot;</ETag>"
    f"<Size>{len(ROW)}</Size><StorageClass>STANDARD</StorageClass>"
)


class Bucket:
    """It answers listings and reads, and notes when each page was asked for."""

    def __init__(self, host: str, directory: str) -> None:
        self.keys = [f"{directory}/{number // 100:05}/part-{number:07}" for number in range(FILES)]
        self.pages: list[float] = []
        loop, port = asyncio.new_event_loop(), free_port()
        self.address = f"{host}:{port}"
        loop.run_until_complete(asyncio.start_server(self._serve, host, port, backlog=512))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
                status, body = await self._answer(target)
                head = f'HTTP/1.1 {status}\r\nETag: "{ETAG}"\r\nContent-Length: {len(body)}\r\n\r\n'
                writer.write(head.encode() + (b"" if method == "HEAD" else body))
        writer.close()

    async def _answer(self, target: str) -> tuple[str, bytes]:
        if "list-type=2" not in target:
            return ("200 OK", ROW) if "/part-" in unquote(target) else ("404 Not Found", b"")
        self.pages.append(time.monotonic())
        await asyncio.sleep(PAGE_SECONDS)
        query = dict(parse_qsl(urlsplit(target).query))
        prefix = query.get("prefix", "")
        first = bisect.bisect_right(self.keys, query.get("continuation-token") or query.get("start-after", prefix))
        keys = [key for key in self.keys[first : first + PAGE + 1] if key.startswith(prefix)]
        more = f"<NextContinuationToken>{keys[PAGE - 1]}</NextContinuationToken>" if len(keys) > PAGE else ""
        contents = "".join(f"<Contents><Key>{key}</Key>{DETAILS}</Contents>" for key in keys[:PAGE])
        page = f"<IsTruncated>{'true' if more else 'false'}</IsTruncated>{more}{contents}"
        return "200 OK", f"<ListBucketResult>{page}</ListBucketResult>".encode()


def main(servers: tuple[Server, Server], rounds: int, _peers: bool) -> None:
    with TemporaryDirectory(dir="/dev/shm") as scratch:
        pair = new_pair(servers, Path(scratch))
        east, west, store = pair.east, pair.west, servers[0]
        key = f"large/{east.database}"
        east.locations["large"], west.locations["large"] = f"s3a://{store.name}/{key}", f"{west.root}/large"
        east.create_table("t", location=f"{east.locations['large']}/t")
        bucket = Bucket(store.host, f"{key}/t")
        pair.policy.site_spec(east)["s3"]["endpoint"] = f"http://{bucket.address}"
        sync(pair.policy)
        assert sum(len(names) for _, _, names in os.walk(str(local_path(west.location("t"))))) == FILES
        for _ in range(rounds):
            bucket.pages.clear()
            measure(servers, partial(sync, pair.policy)).show(f"{FILES} known files", "Requeen")
            half = len(bucket.pages) // 2
            first, second = (
                times[-1] - times[0] + PAGE_SECONDS for times in (bucket.pages[:half], bucket.pages[half:])
            )
            print(f"  Its two listings, of {half} pages each, took {first:.1f} s and {second:.1f} s", flush=True)
