"""A follower in a pod, and a copy that several pods share."""

from collections import Counter

import pytest

from cluster.kube import Namespace, kill, ready
from harness.pair import Pair
from harness.wait import eventually


def test_a_follower_reports_its_lag_outlives_a_kill_and_turns_round(namespace: Namespace, pair: Pair) -> None:
    east, west = pair.east, pair.west
    east.create_table("t", partitioned_by=["p"])
    pair.policy.spec |= {"schedule": "continuous", "scanInterval": "5s"}
    policy = namespace.start(pair.policy)
    first = policy.wait_until_ready()
    assert first["following"].keys() >= {"eventId", "eventLagSeconds"}

    east.add_partition("t", "1", files={"f": b"1,a\n"})
    policy.wait(lambda status: status["following"]["filesCopied"] == 1)
    policy.wait(lambda status: status["completeAsOf"] > first["completeAsOf"])
    pair.assert_equal()

    kill(policy.running_pod())
    east.add_partition("t", "2", files={"f": b"2,b\n"})
    policy.wait_for("WorkerLost")
    policy.sync("after the kill")
    pair.assert_equal()

    request = namespace.request("over", pair.policy, promote="west", quietPeriod="0s")
    request.wait(lambda status: status["phase"] == "Completed")
    west.add_partition("t", "3", files={"f": b"3,c\n"})
    policy.wait(lambda status: status["primary"] == "west" and ready(status)["status"] == "True")
    eventually(lambda: len(east.partitions("t")) == 3)
    pair.swapped().assert_equal()

    policy.patch(suspend=True)
    eventually(lambda: all(pod["status"]["phase"] != "Running" for pod in policy.children("pods")))


@pytest.mark.slow
def test_pods_share_a_copy_and_only_a_lost_ones_files_are_read_again(namespace: Namespace, pair: Pair) -> None:
    east = pair.east
    east.create_table("t", {f"f{number:03}": f"{number},a\n".encode() for number in range(768)})
    pair.policy.spec["files"] = {"workers": 3}
    store = pair.proxy_s3(east)
    gate = store.hold(lambda request: request.uri.endswith("/f300"))
    policy = namespace.start(pair.policy)

    def copiers(phase: str) -> list[dict]:
        pods = policy.children("pods")
        return [pod for pod in pods if "-copy-" in pod["metadata"]["name"] and pod["status"]["phase"] == phase]

    eventually(lambda: gate.reached.is_set() and len(copiers("Succeeded")) == 2)
    assert pair.west.table_names() == []
    (stuck,) = copiers("Running")
    kill(stuck)
    gate.open()

    assert policy.wait_until_ready()["lastLoad"]["filesCopied"] == 768
    pair.assert_equal()
    reads = Counter(request.uri[-4:] for request in store.requests if request.method == "GET" and "/t/f" in request.uri)
    assert len(copiers("Succeeded")) == 3
    assert [name for name, count in reads.items() if count > 1] == ["f300"]
