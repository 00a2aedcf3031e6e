"""Times one run of a tool, and prints it as a row."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import cost
from benchmarks.servers import metastore_calls, storage_requests
from harness.command import binary
from harness.lab import Server
from harness.policy import Policy

HEADER = (
    f"{'Work':<34}{'Tool':<18}{'Wall s':>8}{'CPU s':>8}{'Peak MiB':>10}{'Metastore':>11}{'Storage':>9}{'All CPU s':>11}"
)


@dataclass
class Figures:
    seconds: float
    cost: cost.Cost | None
    metastore: int
    storage: int
    machine_cpu_seconds: float

    def show(self, work: str, tool: str) -> None:
        own = f"{self.cost.cpu_seconds:8.2f}{self.cost.peak_mib:10.0f}" if self.cost else f"{'':18}"
        servers = f"{self.metastore:11}{self.storage:9}{self.machine_cpu_seconds:11.1f}"
        print(f"{work:<34}{tool:<18}{self.seconds:8.2f}{own}{servers}", flush=True)


def machine_cpu_seconds() -> float:
    user, nice, system, _idle, _waiting, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


def measure(servers: Sequence[Server], tool: Callable[[], cost.Cost | None]) -> Figures:
    def counts() -> tuple[int, int]:
        return sum(map(metastore_calls, servers)), sum(map(storage_requests, servers))

    before, cpu, began = counts(), machine_cpu_seconds(), time.monotonic()
    used = tool()
    seconds, cpu, after = time.monotonic() - began, machine_cpu_seconds() - cpu, counts()
    return Figures(seconds, used, after[0] - before[0], after[1] - before[1], cpu)


def sync(policy: Policy) -> cost.Cost:
    with TemporaryDirectory() as directory:
        Path(directory, "policy.yaml").write_text(policy.manifest())
        return cost.run([binary(), "sync", "-f", "policy.yaml"], directory)
