"""Times planned failovers of a caught-up database, from `kubectl apply` to Completed."""

import secrets
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.node import require_node
from cluster.install import Operator
from cluster.kube import Applied, Namespace, condition
from harness.lab import Lab
from harness.pair import Pair
from harness.site import Site

PARTITIONS = 1000
ROUNDS = ("west", "east", "west", "east")


def time_failover(pair: Pair, policy: Applied, name: str, site: str) -> None:
    policy.wait(
        lambda status: (
            status.get("standby") == site
            and status["phase"] == "Synced"
            and condition(status, "FailoverReady")["status"] == "True"
        )
    )
    applied, began = time.time(), time.monotonic()
    request = policy.namespace.request(name, pair.policy, promote=site)
    policy.namespace.kubectl("wait", "--for=jsonpath={.status.completionTime}", request.ref, "--timeout=170s")
    seconds = time.monotonic() - began
    status = request.get()["status"]
    if status["phase"] != "Completed":
        raise SystemExit(f"{name} ended as {status['phase']}: {condition(status, 'Ready')['message']}")

    print(f"\nTo {site}: {seconds:.1f} s from apply to Completed. Its steps, to the second:")
    for step in status["steps"]:
        start, end = (datetime.fromisoformat(step[key]).timestamp() for key in ("startTime", "completionTime"))
        print(f"  {step['name']:<8} {end - start:3.0f} s, from {max(start - int(applied), 0):3.0f} s", flush=True)


def main() -> None:
    require_node()
    with ExitStack() as stack:
        lab = Lab()
        stack.callback(lab.close)
        database, servers = f"bench_{secrets.token_hex(4)}", lab.servers("east3", "west4")
        sites = zip(("east", "west"), servers, strict=True)
        pair = Pair(*(Site(name, server, database, f"s3a://{server.name}") for name, server in sites))
        print(f"Writing {PARTITIONS} partitions of one file each. East is Hive 3, and west Hive 4.", flush=True)
        pair.east.create_database()
        pair.east.create_table("orders", partitioned_by=["day"])
        pair.east.add_partitions("orders", map(str, range(PARTITIONS)))

        stack.callback(Operator.deploy(Path(stack.enter_context(TemporaryDirectory()))).uninstall)
        namespace = Namespace.create(database.replace("_", "-"))
        stack.callback(namespace.delete)
        policy = namespace.start(pair.policy)
        for number, site in enumerate(ROUNDS):
            time_failover(pair, policy, f"round-{number}", site)
        pair.assert_equal()
