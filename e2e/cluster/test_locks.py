"""The rebuild lock and materialized views, in pods. The lock's own cases are in e2e/locks."""

import json
from pathlib import Path

import pytest
import yaml

from cluster.install import IMAGE, Operator
from cluster.kube import ROOT, Namespace
from harness.pair import MakePair, Pair
from harness.transactions import Insert
from locks.holders import Holders
from locks.views import with_view


def test_the_sample_cronjob_holds_the_lock_while_its_command_runs(namespace: Namespace, pair: Pair) -> None:
    cronjob = yaml.safe_load((ROOT / "config/samples/cronjob-locked-rebuild.yaml").read_text())
    (container,) = cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    container.update(image=IMAGE, args=["requeen", "lock", "list", "-f", "/etc/requeen", "-o", "json"])
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sales-manifests"}}
    namespace.apply(cronjob, {**secret, "stringData": {"policy.yaml": pair.policy.manifest()}})

    namespace.kubectl("create", "job", "once", "--from=cronjob/rebuild-daily")
    namespace.kubectl("wait", "--for=condition=Complete", "job/once", "--timeout=100s")

    (lock,) = json.loads(namespace.kubectl("logs", "job/once"))["locks"]
    assert (lock["key"], lock["state"], lock["owner"][:5]) == ("sales.daily", "ACQUIRED", "once-")
    assert "locks" not in pair.run("lock list").report


@pytest.mark.slow
def test_locks_show_in_status_and_views_are_rebuilt_after_a_failover(
    operator: Operator, namespace: Namespace, make_pair: MakePair, tmp_path: Path
) -> None:
    pair = with_view(make_pair("east3", "west3"))
    Insert(pair.east, "ledger", (3, "c")).commit()
    pair.policy.spec["materializedViews"] = {"rebuild": "AfterFailover"}
    pair.policy.site_spec(pair.west)["hiveServer2"]["credentialsSecretRef"] = {"name": "sql"}
    namespace.kubectl("create", "secret", "generic", "sql", "--from-literal=username=hive", "--from-literal=password=x")

    with Holders(pair, tmp_path) as holders:
        holder, _ = holders.hold()
        assert holders.run("true")[0] == 4
        policy = namespace.start(pair.policy)
        (lock,) = policy.wait_until_ready()["locks"]
        assert (lock["key"], lock["state"], lock["owner"].split()[-1]) == (holders.key, "ACQUIRED", str(holder.pid))
        assert {
            "requeen_policy_locks ACQUIRED": 1,
            "requeen_policy_oldest_lock_age_seconds": lock["ageSeconds"],
            "requeen_policy_lock_contentions_total": 1,
            "requeen_policy_lock_expiries_total": 0,
        }.items() <= operator.metrics(policy).items()

    done = namespace.request("over", pair.policy, promote="west", quietPeriod="0s").wait_for("Succeeded")

    assert done["rebuilds"] == {"rebuilt": 1}
    assert pair.west.rows("kept") == [(1, "a"), (2, "b"), (3, "c")]
