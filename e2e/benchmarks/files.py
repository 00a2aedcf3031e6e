"""Many small files and a few large ones, against rclone with its best flags."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import cost
from benchmarks.measure import measure, sync
from benchmarks.servers import new_pair
from harness.lab import Server
from harness.policy import Policy
from harness.site import Site

RCLONE = Path(os.environ.get("LAB_DIR", "")) / "rclone"
TUNED = ["--fast-list", "--checksum", "--s3-no-head", "--s3-no-check-bucket"]
SMALL = [*TUNED, "--transfers=64", "--checkers=64", "--s3-no-head-object", "--use-server-modtime"]
SMALL += ["--s3-use-unsigned-payload=true"]


def rclone(*arguments: str) -> cost.Cost:
    with TemporaryDirectory() as directory:
        return cost.run([str(RCLONE / "bin" / "rclone"), "--config=", *arguments], directory)


def remote(server: Server, uri: str, address: str | None = None) -> str:
    address = address or f"{server.host}:{server.s3_port}"
    settings = {"type": "s3", "provider": "Minio", "endpoint": f"http://{address}"}
    settings |= {"access_key_id": server.access_key, "secret_access_key": server.secret_key}
    os.environ.update({f"RCLONE_CONFIG_{server.name}_{key}".upper(): value for key, value in settings.items()})
    return f"{server.name}:{uri.removeprefix('s3a://')}"


def compare(servers: tuple[Server, Server], count: int, size: int, rounds: int, *, show: bool) -> None:
    east, flags = new_pair(servers).east, SMALL if count > 100 else TUNED
    directory = east.create_table("t")
    with TemporaryDirectory() as scratch:
        for number in range(count):
            Path(scratch, str(number // 10)).mkdir(exist_ok=True)
            Path(scratch, str(number // 10), str(number)).write_bytes(os.urandom(size))
        rclone("copy", scratch, remote(east.server, directory), *flags)
    work = f"{count} files of {size >> 10} KiB" if size < 1 << 20 else f"{count} files of {size >> 20} MiB"
    for number in range(rounds):
        root = f"s3a://{servers[1].name}/{east.database}-{number}"
        west = Site("west", servers[1], f"{east.database}_{number}", root)
        policy = Policy(east, west)
        policy.site_spec(east)["replicationDir"] += f"-{number}"
        source, copy = remote(east.server, directory), remote(west.server, f"{root}/rclone")
        tools: list[tuple[str, Callable[[], cost.Cost]]] = [
            ("rclone", partial(rclone, "sync", source, copy, *flags)),
            ("Requeen", partial(sync, policy)),
        ]
        for name in (work, "The same, unchanged")[: 2 if count > 100 else 1]:
            for tool, run in tools[:: -1 if number % 2 else 1]:
                figures = measure(servers, run)
                if show:
                    figures.show(name, tool)
        # Small files by their MD5; the large ones' parts have none in common, so by their bytes.
        for target in (copy, remote(west.server, west.location("t"))):
            rclone("check", source, target, "--fast-list", *([] if count > 100 else ["--download"]))


def install_rclone() -> None:
    if not RCLONE.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", RCLONE, "-c", "conda-forge", "rclone"], check=True)


def main(servers: tuple[Server, Server], rounds: int, _peers: bool) -> None:
    install_rclone()
    compare(servers, 500, 16 << 10, 1, show=False)
    compare(servers, 10_000, 16 << 10, rounds, show=True)
    compare(servers, 8, 128 << 20, 2 * rounds, show=True)
