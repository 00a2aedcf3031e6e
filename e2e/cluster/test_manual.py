"""The manual's examples for a cluster, most of which use the plugin."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from cluster.kube import Applied, Namespace, run
from harness.pair import Pair
from harness.proxy import Verdict, forward
from harness.wait import eventually
from manual.examples import PAGES, Reader, blocks

PLUGIN = "docs/reference/kubectl.md"


@pytest.fixture
def reader(namespace: Namespace, pair: Pair, tmp_path: Path) -> Reader:
    reader = Reader(tmp_path, pair)
    (tmp_path / "kubeconfig").write_text(run("kubectl", "config", "view", "--flatten"))
    reader.environment["KUBECONFIG"] = str(tmp_path / "kubeconfig")
    reader.shell(f"kubectl config set-context --current --namespace={namespace.name}")
    return reader


def test_every_whole_resource_is_accepted(namespace: Namespace) -> None:
    found = [it for page in PAGES for block in blocks(page.read_text(), "yaml") for it in yaml.safe_load_all(block)]
    ours = [document for document in found if "requeen.dev" in document.get("apiVersion", "")]
    assert len(ours) >= 2
    for document in ours:
        namespace.apply(document, dry_run=True)


def test_a_policy_is_watched_and_steered(reader: Reader, namespace: Namespace, pair: Pair) -> None:
    orders = pair.east.create_table("orders", {"a": b"1,honey\n"})
    pair.east.create_table("old")
    reader.follow("README.md", "Protect your databases", "kubectl")
    pair.assert_equal()
    policy = Applied(namespace, "sales")
    policy.patch(schedule=None, deletes={"maxTables": 0})
    policy.wait_until_ready()
    assert "Ready to fail over:" in reader.follow(PLUGIN, "Status", "kubectl")
    assert "no such" in reader.shell("kubectl requeen status sales -n default", expect=2)
    assert reader.shell("kubectl __complete requeen sync sa 2>debug").splitlines() == ["sales", ":4"]
    assert "suspend" in reader.shell("kubectl __complete requeen su")
    assert "--promote" in reader.shell("kubectl __complete requeen failover sales --pro")

    with (reader.directory / "log").open("w") as log:
        command = ["kubectl", "requeen", "logs", "sales", "-f"]
        follower = subprocess.Popen(command, env=reader.environment, stdout=log)
    try:
        pair.east.write(orders, {"b": b"2,wax\n"})
        reader.follow(PLUGIN, "Sync", "kubectl")
        pair.assert_equal()
        newest = max(policy.children("pods"), key=lambda pod: pod["metadata"]["creationTimestamp"])["metadata"]["name"]
        eventually(lambda: f"[{newest}] " in (reader.directory / "log").read_text())
    finally:
        follower.kill()
        follower.wait()
    assert "step started" in reader.follow(PLUGIN, "Logs", "kubectl requeen logs sales  ")

    pair.east.drop_table("old")
    assert "kubectl requeen approve" in reader.shell("kubectl requeen sync sales", expect=5)
    assert "nothing was changed" in reader.shell("kubectl requeen approve sales", "n\n", expect=1)
    assert "another step waits" in reader.shell("kubectl requeen approve sales --token other", expect=2)
    assert "old" in pair.west.table_names()
    reader.follow(PLUGIN, "Approve", "kubectl", answer="y\n")
    eventually(lambda: "old" not in pair.west.table_names())

    reader.follow(PLUGIN, "Suspend and resume", "kubectl requeen suspend")
    policy.wait_for("Suspended")
    assert "is suspended" in reader.shell("kubectl requeen sync sales", expect=2)
    reader.follow(PLUGIN, "Suspend and resume", "kubectl requeen resume")
    policy.wait_until_ready()


def test_a_sync_of_a_continuous_policy_ends_when_its_cycle_fails(
    reader: Reader, namespace: Namespace, pair: Pair
) -> None:
    pair.policy.spec["schedule"] = "continuous"
    proxy = pair.proxy_metastore(pair.east)
    proxy.rule = lambda _: Verdict.HANG_UP
    command = f"kubectl requeen sync {namespace.start(pair.policy).name} -o json 2>news"
    assert json.loads(reader.shell(command, expect=1))["reason"] == "SiteUnavailable"
    proxy.rule = forward
    assert json.loads(reader.shell(command))["outcome"] == "Done"


def test_failovers_are_shown_asked_for_and_followed(reader: Reader, namespace: Namespace, pair: Pair) -> None:
    orders = pair.east.create_table("orders", {"a": b"1,honey\n"})
    reader.follow("README.md", "Protect your databases", "kubectl")
    policy = Applied(namespace, "sales")
    assert "NOT stop the applications" in reader.shell("kubectl requeen failover sales --promote west", "n\n", expect=1)
    assert "--yes" in reader.shell("kubectl requeen failover sales --promote west", expect=1)
    reader.follow("docs/gitops.md", "A failover is a pull request", "kubectl requeen failover")
    (proposed,) = reader.directory.glob("*to-west*.yaml")
    assert yaml.safe_load(proposed.read_text())["spec"] == {"policy": "sales", "promote": "west", "expectedEpoch": 1}
    assert namespace.items("failoverrequests") == []

    assert "FailoverReady" in reader.follow(PLUGIN, "Failover", ".* --hold", answer="y\n")
    assert "RolledBack" in reader.follow(PLUGIN, "Failover", ".* --abort", answer="y\n")
    drill = reader.follow("docs/failover.md", "Runbook", "kubectl").split("failoverrequest.requeen.dev/")[1].split()[0]
    assert "the primary is east" in reader.shell(f"kubectl requeen failover sales --name {drill} --no-wait", expect=1)
    pair.east.write(orders, {"b": b"2,wax\n"})
    assert "Completed" in reader.follow("README.md", "Fail over", "kubectl", answer="y\n")
    assert pair.west.contents("orders").keys() == {"a", "b"}

    policy.wait(lambda status: status["epoch"] == 2 and status.get("completeAsOf"))
    forced = "kubectl requeen failover sales --promote east --forced --accept-data-loss --yes -o json 2>preview"
    assert json.loads(reader.shell(forced))["epoch"] == 3
    assert "WILL NOT BE AT east" in (reader.directory / "preview").read_text()
