"""A cluster that runs an earlier release, in the middle of its work, is upgraded as the changelog says."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cluster.failovers import hook, is_fenced
from cluster.install import REPOSITORY, TAG, Operator, helm_install, import_image
from cluster.kube import ROOT, Applied, Namespace, ended, ready, run
from forklift.lifting import without_receipts
from forklift.redis.values import numbered
from harness.pair import MakePair, Pair
from harness.redis import Store
from harness.transactions import Insert, create_transactional
from harness.wait import eventually
from manual.examples import blocks, section
from release.stored import FIXTURES, versions

pytestmark = [pytest.mark.slow, pytest.mark.alone]


@pytest.fixture(params=sorted(path.name for path in FIXTURES.iterdir()))
def old(operator: Operator, request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Namespace]:
    """A namespace in a cluster that has only ever known that release."""
    release = Path(os.environ["LAB_DIR"], "releases", request.param)
    import_image(release / "bin/requeen", f"{REPOSITORY}:{request.param}", tmp_path)
    run(ROOT / "e2e/lab/cluster", "rebuild")
    try:
        chart = release / "charts/requeen"
        helm_install("requeen", chart, "requeen", "--create-namespace", f"--set-string=image.tag={request.param}")
        namespace = Namespace.create("upgraded")
        yield namespace
        namespace.delete()
    finally:
        operator.install("--create-namespace")


@pytest.fixture
def tally() -> Iterator[Store]:
    """Hooks count their runs here, since only the last few Jobs are kept."""
    with Store() as store:
        yield store


def upgrade(operator: Operator) -> None:
    command = blocks(section("CHANGELOG.md", "Before you upgrade"), "sh")[0].replace("NEW_TAG", TAG)
    run("env", "-C", ROOT, "sh", "-ec", command)
    eventually(lambda: operator.leader()["spec"]["containers"][0]["image"] == f"{REPOSITORY}:{TAG}")


def fill(pair: Pair) -> None:
    pair.east.create_table("items", {"a": b"1,honey\n"})
    pair.east.create_table("orders", partitioned_by=["day"])
    pair.east.add_partitions("orders", ["mon", "tue"])
    create_transactional(pair.east, "ledger", full=True)
    Insert(pair.east, "ledger", (1, "paid")).commit()


def follower_image(policy: Applied) -> str:
    return str(policy.running_pod()["spec"]["containers"][0]["image"])


def test_nothing_is_copied_or_run_again_and_the_held_failover_finishes(
    operator: Operator, old: Namespace, make_pair: MakePair, tally: Store
) -> None:
    pairs = following, failing_over = make_pair(), make_pair()
    proxies = [pair.proxy_s3(site) for pair in pairs for site in (pair.east, pair.west)]
    for pair in pairs:
        fill(pair)
    following.policy.spec |= {"schedule": "continuous", "scanInterval": "5s"}
    continuous, fenced = old.start(following.policy), old.start(failing_over.policy)
    at = urlsplit(tally.url)
    hooks = {name: hook(f"echo INCR {name} | nc -w 5 {at.hostname} {at.port}") for name in ("fence", "promoted")}
    request = old.request("over", failing_over.policy, promote="west", hold=True, quietPeriod="0s", hooks=hooks)

    with Store() as source, Store() as destination:
        source.fill(numbered(20))
        job = old.lift("copy", source.url, destination.url, verify="Repair")
        lifted = ended(job)
        assert lifted["phase"] == "Completed"
        destination.fill({b"key:0": b"newer"})
        destination.call("DEL", "key:1")
        live = destination.strings()
        request.wait_for("Held")
        continuous.wait_until_ready()
        files = [versions(pair) for pair in pairs]
        for proxy in proxies:
            proxy.requests.clear()

        upgrade(operator)

        after = job.wait(lambda status: "receipt" in status)
        assert (ready(after), after["completionTime"]) == (ready(lifted), lifted["completionTime"])
        assert without_receipts(destination.strings()) == live

    eventually(lambda: follower_image(continuous) == f"{REPOSITORY}:{TAG}")
    assert ready(continuous.sync("upgraded"))["status"] == "True"
    assert (ready(request.get()["status"])["reason"], is_fenced(failing_over.east)) == ("Held", True)
    request.patch(hold=False)
    assert request.wait_for("Succeeded")["epoch"] == 2
    fenced.wait(lambda status: status["primary"] == "west" and ready(status)["status"] == "True")
    assert tally.strings() == {b"fence": b"1", b"promoted": b"1"}
    assert [proxy.files_read() for proxy in proxies] == [set()] * len(proxies)
    assert [versions(pair) for pair in pairs] == files

    for pair, policy in [(following, continuous), (failing_over.swapped(), fenced)]:
        pair.east.add_partitions("orders", ["wed"])
        policy.sync("afterwards")
        pair.assert_equal()
        assert len(pair.west.partitions("orders")) == 3
        assert pair.west.kept("quarantine") == set()
