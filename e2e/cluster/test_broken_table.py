"""One bad table never stops the others, and an operator can see which it is."""

import pytest

from cluster.install import Operator
from cluster.kube import Namespace, ready
from harness.pair import Pair
from harness.proxy import Verdict, forward, s3_error
from harness.wait import eventually


@pytest.mark.slow
def test_one_broken_table_among_many_leaves_the_others_current_and_is_named_in_status_an_event_and_a_metric(
    operator: Operator, namespace: Namespace, pair: Pair
) -> None:
    east, west = pair.east, pair.west
    broken, metric = "t10", "requeen_policy_unprotected_object_info t10"
    directories = {f"t{n:02}": east.create_table(f"t{n:02}", {"old": b"1,a\n"}) for n in range(20)}
    store = pair.proxy_s3(east)
    policy = namespace.start(pair.policy)
    policy.wait_until_ready()

    for directory in directories.values():
        east.write(directory, {"new": b"2,b\n"})
    unreadable = f"{directories[broken]}/new"
    store.rule = lambda request: s3_error(403, "AccessDenied") if request.uri == unreadable else Verdict.FORWARD
    policy.annotate("sync-now", "one")

    status = policy.wait_for("Unprotected", broken)
    pair.assert_equal(ignore=[broken])
    assert west.contents(broken) == {"old": b"1,a\n"}
    assert (ready(status)["status"], status["phase"]) == ("False", "Degraded")
    assert [finding["name"] for finding in status["unprotected"]["objects"]] == [broken]
    assert broken in policy.events("Unprotected")[0]
    assert operator.metrics(policy).items() >= {("requeen_policy_unprotected_objects", 1), (metric, 1)}

    # Common alert rules fire on a failed Job.
    jobs = eventually(
        lambda: policy.children("jobs"), lambda jobs: all(job["status"].get("conditions") for job in jobs)
    )
    assert [job["status"].get("failed") for job in jobs] == [None] * len(jobs)

    store.rule = forward
    policy.annotate("sync-now", "two")
    assert "unprotected" not in policy.wait_until_ready()
    pair.assert_equal()
    assert metric not in operator.metrics(policy)
