"""What policies cost while nothing is due."""

import json
import re
from copy import deepcopy

import pytest

from cluster.install import Operator
from cluster.kube import Applied, Json, Namespace, resident_mib, run
from harness.pair import MakePair, Pair
from harness.wait import eventually

POLICIES = 200
# The chart requests this much for the operator.
REQUESTED_MIB = 64


def requests(verbs: str) -> int:
    """As the API server counts them, for our resources and Jobs."""
    lines = re.findall(r"^apiserver_request_total\{(.*)\} (\S+)$", run("kubectl", "get", "--raw", "/metrics"), re.M)
    ours = re.compile(rf'group="(requeen\.dev|batch)".*verb="({verbs})"')
    return sum(int(float(count)) for labels, count in lines if ours.search(labels))


def assert_idle(operator: Operator, namespace: Namespace) -> None:
    """Through a restart, after which each policy is reconciled, and five renewals of the lease."""
    operator.stop()
    writes, reads, events = requests("POST|PUT|PATCH|APPLY|DELETE"), requests("GET"), namespace.items("events")
    operator.start()
    eventually(lambda: requests("GET") >= reads + POLICIES)
    renewals: set[str] = set()
    eventually(lambda: renewals.add(operator.lease()["renewTime"]) or len(renewals) > 5)
    assert operator.metrics(Applied(namespace, "idle-7"))["requeen_policy_ready"] == 1
    print(f"{resident_mib(operator.leader()):.1f} MiB")
    assert resident_mib(operator.leader()) < REQUESTED_MIB
    assert requests("POST|PUT|PATCH|APPLY|DELETE") == writes
    assert namespace.items("events") == events


def forget(namespace: Namespace) -> None:
    namespace.kubectl("delete", "--raw", f"/apis/requeen.dev/v1alpha1/namespaces/{namespace.name}/replicationpolicies")


def named(resource: Json, number: int) -> Json:
    return deepcopy(resource) | {"metadata": {"name": f"idle-{number}"}}


@pytest.mark.slow
@pytest.mark.alone
def test_policies_with_the_status_of_a_real_one(operator: Operator, namespace: Namespace, pair: Pair) -> None:
    pair.policy.spec["schedule"] = "0 0 29 2 *"
    policy = namespace.start(pair.policy)
    status = policy.wait_until_ready()
    eventually(lambda: all(job["status"].get("succeeded") for job in policy.children("jobs")))
    operator.stop()
    try:
        copies = "\n".join(json.dumps(named(pair.policy.resource(), number)) for number in range(POLICIES))
        namespace.kubectl("create", "-f", "-", stdin=copies)
        done = "\n".join(json.dumps(copy | {"status": status}) for copy in namespace.items("replicationpolicies"))
        namespace.kubectl("replace", "--subresource=status", "-f", "-", stdin=done)
        assert_idle(operator, namespace)
    finally:
        forget(namespace)
        operator.start()


@pytest.mark.slow
@pytest.mark.alone
def test_policies_that_have_each_run(operator: Operator, namespace: Namespace, make_pair: MakePair) -> None:
    try:
        for first in range(0, POLICIES, 10):
            for number in range(first, first + 10):
                policy = make_pair().policy
                policy.spec["schedule"], policy.name = "0 0 29 2 *", f"idle-{number}"
                namespace.start(policy)
            for number in range(first, first + 10):
                Applied(namespace, f"idle-{number}").wait_until_ready()
        eventually(lambda: all(job["status"].get("succeeded") for job in namespace.items("jobs")))
        print(f"{resident_mib(operator.leader()):.1f} MiB after all their cycles")
        assert resident_mib(operator.leader()) < REQUESTED_MIB
        assert_idle(operator, namespace)
    finally:
        forget(namespace)
