"""Large files over a long link, each of whose connections is slow, against rclone with its best flags."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.delay import delayed
from benchmarks.files import TUNED, install_rclone, rclone, remote
from benchmarks.measure import measure, sync
from benchmarks.servers import new_pair
from harness.lab import Server

FILES, MIB, ROUND_TRIP, BYTES_PER_SECOND = 8, 64, 0.05, 2e6
WIDE = ["--transfers=8", "--multi-thread-cutoff=8M", "--multi-thread-streams=4", "--s3-chunk-size=8M"]
WIDE += ["--s3-upload-cutoff=8M", "--s3-upload-concurrency=4"]


def run(servers: tuple[Server, Server]) -> None:
    pair = new_pair(servers)
    east, west = pair.east, pair.west
    directory, copy = east.create_table("t"), f"{west.root}/rclone/{west.database}"
    with TemporaryDirectory() as scratch:
        for number in range(FILES):
            Path(scratch, str(number)).write_bytes(os.urandom(MIB << 20))
        rclone("copy", scratch, remote(east.server, directory), *TUNED)
    far = [delayed(server.host, server.s3_port, ROUND_TRIP, BYTES_PER_SECOND) for server in servers]
    for site, address in zip((east, west), far, strict=True):
        pair.policy.site_spec(site)["s3"]["endpoint"] = f"http://{address}"
    ends = remote(east.server, directory, far[0]), remote(west.server, copy, far[1])
    work = f"{FILES} files of {MIB} MiB, 2 MB/s each"
    measure(servers, partial(rclone, "sync", *ends, *TUNED, *WIDE)).show(work, "rclone")
    measure(servers, partial(sync, pair.policy)).show(work, "Requeen")
    for target in (copy, west.location("t")):
        rclone("check", remote(east.server, directory), remote(west.server, target), "--download")


def main(servers: tuple[Server, Server], rounds: int, _peers: bool) -> None:
    install_rclone()
    for _ in range(rounds):
        run(servers)
