"""Of two replicas, one acts."""

import json

import pytest

from cluster.install import Operator, scrape
from cluster.kube import Namespace, kill
from harness.pair import Pair
from harness.wait import eventually


@pytest.mark.alone
def test_a_frozen_leader_is_replaced_and_a_stopped_one_hands_over(
    operator: Operator, namespace: Namespace, pair: Pair
) -> None:
    pair.east.create_table("orders", {"a": b"1,honey\n"})
    operator.start(replicas=2)
    try:
        policy = namespace.start(pair.policy)
        policy.wait_until_ready()
        first, before = operator.leader(), operator.metrics(policy)
        (second,) = (
            pod for pod in operator.namespace.items("pods") if pod["metadata"]["uid"] != first["metadata"]["uid"]
        )
        assert before["requeen_policy_copied_files_total"] == 1
        assert operator.metrics(policy, second) == {}

        kill(first, "SIGSTOP")
        eventually(lambda: operator.lease()["holderIdentity"] == second["metadata"]["name"])
        eventually(lambda: operator.metrics(policy), lambda now: now == before)
        policy.annotate("sync-now", "one")
        kill(first, "SIGCONT")
        # Its first answer, before it can have read the lease.
        assert operator.metrics(policy, first) == {}
        assert "requeen_operator_leader" in scrape(first)
        policy.wait(lambda status: status.get("lastHandledSyncNow") == "one")
        assert operator.metrics(policy)["requeen_policy_steps_total Succeeded dump"] == 2

        kill(second, "SIGTERM")
        log = eventually(
            lambda: operator.namespace.kubectl("logs", second["metadata"]["name"], "--previous=false"),
            lambda log: "gave up the lease" in log or "leading" not in log,
        )
        if "gave up the lease" not in log:
            log = operator.namespace.kubectl("logs", second["metadata"]["name"], "--previous")
        assert json.loads(log.splitlines()[-1])["message"] == "gave up the lease"
        assert all(json.loads(line)["level"] for line in log.splitlines())
    finally:
        operator.start()
