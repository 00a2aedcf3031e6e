"""Continuous mode: how long a new partition takes to show in the standby's metastore."""

import statistics
import time
from concurrent.futures import Future, ThreadPoolExecutor

from benchmarks.metadata import FILE
from benchmarks.servers import new_pair
from continuous.following import following
from harness.lab import Server

RATES, SECONDS, WRITERS = (20, 60), 30, 4


def run(servers: tuple[Server, Server], rate: int) -> str:
    pair = new_pair(servers)
    east, west = pair.east, pair.west
    east.create_table("t", partitioned_by=["p"])
    added: dict[str, float] = {}
    seen: dict[str, float] = {}

    def write(first: int, began: float) -> None:
        for number in range(first, rate * SECONDS, WRITERS):
            time.sleep(max(0, began + number / rate - time.monotonic()))
            east.add_partition("t", str(number), files={"f": FILE})
            added[f"p={number}"] = time.monotonic()

    # So that scans of everything fall within that time.
    with following(pair, "20s") as follower, ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, first, time.monotonic()) for first in range(WRITERS)]
        while len(seen) < rate * SECONDS and follower.process.poll() is None:
            names, now = west.thrift.get_partition_names(west.database, "t", -1), time.monotonic()
            seen |= {name: now for name in names if name not in seen}
            time.sleep(0.1)
            for writer in filter(Future.done, writers):
                writer.result()
        follower.stop()
    pair.assert_equal()
    lags = [seen[name] - added[name] for name in added]
    taken = len(added) / (max(added.values()) - min(added.values()))
    return (
        f"{taken:.1f} new partitions a second: median lag {statistics.median(lags):.2f} s, "
        f"99% within {statistics.quantiles(lags, n=100)[98]:.2f} s, longest {max(lags):.2f} s"
    )


def main(servers: tuple[Server, Server], rounds: int, _peers: bool) -> None:
    print(f"Warming up. {run(servers, RATES[0])}", flush=True)
    for rate in RATES * rounds:
        print(run(servers, rate), flush=True)
