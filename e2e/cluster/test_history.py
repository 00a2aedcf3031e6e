"""Restores and drills, run by pods and by the plugin. Their own cases are in e2e/history."""

import json
from pathlib import Path

from cluster.failovers import hook, hook_logs
from cluster.install import Operator
from cluster.kube import Applied, Namespace, manifest, ready
from harness.pair import Pair
from harness.wait import eventually
from history.night import beside
from history.test_drills import clones
from manual.examples import Reader


def test_an_attack_is_pinned_restored_and_failed_over_from(
    operator: Operator, namespace: Namespace, pair: Pair, tmp_path: Path
) -> None:
    directory, rescue = pair.east.create_table("orders", {"f": b"1,honey\n"}), f"{pair.east.database}_rescue"
    policy, reader = namespace.start(pair.policy), Reader(tmp_path, pair)
    policy.wait_until_ready()
    pair.east.write(directory, {"f": b"9,junk\n"})
    pinned = policy.sync("attack")["pinned"]
    assert operator.metrics(policy)["requeen_policy_pinned"] == 1

    def plugin(verb: str, flags: str, expect: int = 0) -> str:
        return reader.shell(f"kubectl requeen {verb} {policy.name} -n {namespace.name} {flags} 2>news", expect=expect)

    assert [point["pinned"] for point in json.loads(plugin("history", "-o json"))["recoveryPoints"]] == [True, False]
    assert "no table" in plugin("restore", f"--as-of {pinned} unknown --into {rescue}", expect=2)
    namespace.apply(manifest("RestoreRequest", "undo", policy=policy.name, asOf=pinned, into=rescue, site="east"))
    request = Applied(namespace, "undo", "restorerequest")
    assert request.wait_for("Succeeded")["restored"]["databases"] == [rescue]
    assert operator.metrics(request) == {f"requeen_restore_phase Completed {policy.name}": 1}
    assert beside(pair.east, rescue).contents("orders") == {"f": b"1,honey\n"}

    forced = {"mode": "Forced", "acceptDataLoss": True, "expectedEpoch": 1, "asOf": pinned}
    done = namespace.request("back", pair.policy, promote="west", **forced).wait_for("Succeeded")
    assert pair.west.contents("orders") == {"f": b"1,honey\n"}
    assert plugin("report", "back -o html").encode() == pair.west.files.read(done["reportLocation"])


def test_a_drill_runs_its_checks_and_a_failed_one_fails_it(
    operator: Operator, namespace: Namespace, pair: Pair
) -> None:
    pair.east.create_table("orders", {"f": b"1,honey\n"})
    policy = namespace.start(pair.policy)
    policy.wait_until_ready()
    namespace.apply(manifest("FailoverDrill", "weekly", policy=policy.name, schedule="0 3 1 1 *", checks=[hook("env")]))
    drill = Applied(namespace, "weekly", "failoverdrill")
    passed = drill.wait_for("Succeeded")
    assert (passed["phase"], ready(passed)["status"], clones(pair)) == ("Passed", "True", [])
    assert f"REQUEEN_DRILL_DATABASES={pair.west.database}_drill_{passed['id']}" in hook_logs(drill, "check").split()
    assert passed["nextDrillTime"].endswith("-01-01T03:00:00Z")
    assert operator.metrics(drill)[f"requeen_drill_passed {policy.name}"] == 1

    drill.patch(checks=[hook("echo no rows; exit 1")], keepFor="1s")
    failed = drill.wait_for("DrillFailed", "no rows")
    assert b"no rows" in pair.west.files.read(failed["reportLocation"])
    assert operator.metrics(drill)[f"requeen_drill_passed {policy.name}"] == 0
    eventually(lambda: not clones(pair))
