"""Continuous mode in a pod for 20 minutes under writes, while its pod, a metastore and S3 are each killed."""

import random
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.node import require_node
from benchmarks.servers import new_pair
from cluster.install import Operator
from cluster.kube import Applied, Namespace, kill, ready, resident_mib
from harness.lab import Server
from harness.site import Site

MINUTES = 20
KEPT_PARTITIONS = 300


def write(east: Site, number: int, chance: random.Random) -> None:
    """The rolling window stops growing, so that memory can be seen to stay level."""
    east.add_partition("t", str(number), files={"f": b"%d,a\n" % number})
    if number >= KEPT_PARTITIONS:
        directory = east.location("t", str(number - KEPT_PARTITIONS))
        east.drop_partition("t", str(number - KEPT_PARTITIONS))
        east.files.clear(directory)
    if chance.random() < 0.1:
        east.write(east.location("t", str(number - chance.randrange(min(number + 1, 50)))), {"silent": b"0,s\n"})
    east.write(east.location("busy", "hot"), {"f": b"%d,h\n" % number} if number % 4 == 0 else {})
    logs, nightly = east.location("logs"), east.location("nightly")
    east.write(logs, {f"part-{number}": b"%d,l\n" % number})
    if number % 60 == 59:
        parts = {name: rows for name, rows in east.contents("logs").items() if name.startswith("part-")}
        east.write(logs, {f"compacted-{number}": b"".join(parts.values())})
        for name in parts:
            east.files.delete(f"{logs}/{name}")
    if number % 300 == 0:
        east.files.clear(nightly)
        east.write(nightly, {f"{number}-{file}": b"0,n\n" for file in range(20 if number % 600 else 200)})
    if chance.random() < 0.02:
        east.create_table(f"aside{number}", {"f": b"%d,b\n" % number})
        east.drop_table("swapped")
        east.rename_table(f"aside{number}", "swapped")


def disturb(minute: int, policy: Applied, east: Site, west: Site) -> str:
    if minute == 4:
        kill(policy.running_pod())
        return "the pod was killed"
    if minute not in (8, 12):
        return ""
    site, service = (east, "metastore") if minute == 8 else (west, "s3")
    site.stop(service)
    site.start(service)
    return f"{site.name}'s {service} was killed"


def main(servers: tuple[Server, Server], _rounds: int, _peers: bool) -> None:
    require_node()
    pair, chance, number = new_pair(servers), random.Random(1), 0
    east, west = pair.east, pair.west
    east.create_table("t", partitioned_by=["p"])
    east.create_table("swapped", {"f": b"0,b\n"})
    east.create_table("logs")
    east.create_table("nightly")
    east.create_table("busy", partitioned_by=["p"])
    east.add_partitions("busy", ["cold", "hot"])
    pair.policy.spec |= {"schedule": "continuous", "scanInterval": "30s", "deletes": {"allow": "nightly"}}
    with ExitStack() as stack:
        stack.callback(Operator.deploy(Path(stack.enter_context(TemporaryDirectory()))).uninstall)
        namespace = Namespace.create("soak")
        stack.callback(namespace.delete)
        policy = namespace.start(pair.policy)
        policy.wait_until_ready()
        began = time.monotonic()
        for minute in range(1, MINUTES + 1):
            while time.monotonic() < began + 60 * minute:
                write(east, number, chance)
                number += 1
                time.sleep(0.5)
            status = policy.get()["status"]
            lag, memory = status.get("following", {}).get("eventLagSeconds"), resident_mib(policy.running_pod())
            news = disturb(minute, policy, east, west)
            reason, since = ready(status)["reason"], ready(status)["lastTransitionTime"]
            state = f"{reason:<12} since {since}  lag {lag} s  {memory:.1f} MiB"
            print(f"{minute:2} min  {number:5} writes  {state}  {news}", flush=True)
        last = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        policy.wait(lambda status: status["completeAsOf"] > last and ready(status)["status"] == "True")
        pair.assert_equal()
        print("The sites are equal.", flush=True)
