"""FailoverRequests, run by pods. The protocol's own cases are in e2e/failover."""

import json

from cluster.failovers import hook, hook_logs, is_fenced
from cluster.install import Operator
from cluster.kube import Json, Namespace, condition, ready
from harness.compare import snapshot
from harness.pair import Pair
from harness.site import Site
from harness.transactions import create_transactional
from harness.wait import eventually


def failover_readiness(status: Json) -> str:
    return str(condition(status, "FailoverReady")["reason"])


def test_there_and_back_keeps_every_row(operator: Operator, namespace: Namespace, pair: Pair) -> None:
    tables = ("orders", "ledger")
    rows = []

    def write_at(site: Site) -> None:
        assert [site.rows(table) for table in tables] == [rows, rows]
        rows.append((len(rows), site.name))
        site.sql(*(f"insert into {table} values {rows[-1]}" for table in tables))

    pair.east.create_table("orders")
    create_transactional(pair.east, "ledger", full=True)
    write_at(pair.east)
    there = namespace.request("there", pair.policy, promote="west", hooks={"promoted": hook("env")})
    assert there.wait_for("PolicyNotFound")["phase"] == "Pending"
    policy = namespace.start(pair.policy)
    done = there.wait_for("Succeeded")
    assert (done["phase"], done["primary"], done["epoch"], ready(done)["status"]) == ("Completed", "west", 2, "True")
    assert json.loads(pair.west.files.read(done["metadataLocation"]))["failoverEventId"] == done["failoverEventId"]
    assert operator.metrics(there) == {
        f"requeen_failover_phase Completed {policy.name}": 1,
        "requeen_failover_ready": 1,
        "requeen_failover_awaiting_approval": 0,
        "requeen_failover_event_id": done["failoverEventId"],
    }
    assert there.events("Succeeded") == ["there made site west the primary"]
    row = namespace.kubectl("get", there.ref, "--no-headers").split()
    assert row[:5] == ["there", policy.name, "west", "Completed", "Succeeded"]
    assert {
        "REQUEEN_REQUEST=there",
        f"REQUEEN_POLICY={policy.name}",
        f"REQUEEN_DATABASE={pair.east.database}",
        "REQUEEN_PROMOTED_SITE=west",
        "REQUEEN_DEMOTED_SITE=east",
    } <= set(hook_logs(there, "promoted").splitlines())

    write_at(pair.west)
    # The policy has no schedule, so only the end of the request can have started this cycle.
    policy.wait(lambda status: status["primary"] == "west" and failover_readiness(status) == "NoBlocker")
    assert namespace.request("back", pair.policy, promote="east").wait_for("Succeeded")["epoch"] == 3
    write_at(pair.east)

    there.patch(abort=True)
    assert there.wait_for("TooLateToAbort")["phase"] == "Completed"
    namespace.kubectl("delete", there.ref)
    policy.annotate("sync-now", "last")
    again = namespace.request("there", pair.policy, promote="west", hooks={"promoted": hook("env")})
    recorded = again.wait_for("Succeeded")
    assert (recorded["failoverEventId"], recorded["primary"], recorded["epoch"]) == (done["failoverEventId"], "east", 3)
    policy.wait(lambda status: status.get("lastHandledSyncNow") == "last")
    assert [site.rows(table) for site in (pair.east, pair.west) for table in tables] == [rows] * 4


def test_a_held_request_keeps_others_out_until_it_is_aborted(namespace: Namespace, pair: Pair) -> None:
    pair.east.create_table("orders", {"a": b"1,honey\n"})
    policy = namespace.start(pair.policy)
    hooks = {"fence": hook("echo stopped"), "unfence": hook("echo started")}
    held = namespace.request("held", pair.policy, promote="west", hold=True, hooks=hooks)
    status = held.wait_for("Held")
    assert (status["phase"], status["failoverReady"]) == ("FailoverReady", True)
    assert hook_logs(held, "fence") == "stopped\n"
    assert is_fenced(pair.east)

    before = [snapshot(pair.east), snapshot(pair.west)]
    policy.annotate("sync-now", "during")
    refused = [
        (namespace.request("second", pair.policy, promote="west"), "FailoverInProgress", "held is in progress"),
        (namespace.request("nowhere", pair.policy, promote="north"), "InvalidSpec", "is not a site"),
        (namespace.request("same", pair.policy, promote="east"), "InvalidSpec", "is the primary already"),
        (namespace.request("old", pair.policy, promote="west", expectedEpoch=7), "InvalidSpec", "expectedEpoch is 7"),
    ]
    for request, reason, saying in refused:
        status = request.wait_for(reason, saying)
        assert (status["phase"], condition(status, "Stalled")["status"]) == ("Failed", "True")
    skipped = policy.wait(lambda status: status["phase"] == "FailingOver")
    assert (failover_readiness(skipped), skipped.get("lastHandledSyncNow")) == ("FailoverInProgress", None)
    assert [snapshot(pair.east), snapshot(pair.west)] == before

    held.patch(abort=True)
    assert held.wait_for("RolledBack")["phase"] == "RolledBack"
    assert hook_logs(held, "unfence") == "started\n"
    assert not is_fenced(pair.east)
    resumed = policy.wait(lambda status: status.get("lastHandledSyncNow") == "during")
    assert (resumed["primary"], resumed["epoch"], failover_readiness(resumed)) == ("east", 1, "NoBlocker")
    assert [len(request.children("jobs")) for request, _, _ in refused] == [1] * len(refused)

    namespace.kubectl("delete", "failoverrequest/second")
    again = namespace.request("second", pair.policy, promote="west").wait_for("FailoverFailed", "held was in progress")
    assert (again["primary"], again["epoch"]) == ("east", 1)


def test_a_failed_or_stopped_fence_leaves_the_primary_in_use(namespace: Namespace, pair: Pair) -> None:
    pair.east.create_table("orders", {"a": b"1,honey\n"})
    namespace.start(pair.policy)
    failing = namespace.request("failing", pair.policy, promote="west", hooks={"fence": hook("echo no way; exit 3")})
    status = failing.wait_for("FailoverFailed", "exit code 3 (Error), after: no way")
    assert (status["phase"], status["primary"], status["epoch"]) == ("Failed", "east", 1)
    assert not is_fenced(pair.east)

    endless = hook("trap exit TERM; echo waiting; sleep 1000 & wait")
    stuck = namespace.request("stuck", pair.policy, promote="west", hooks={"fence": endless})
    stuck.wait(lambda status: status["notes"].get("awaitedHook"))
    eventually(lambda: stuck.children("pods"), lambda pods: any(pod["status"]["phase"] == "Running" for pod in pods))
    stuck.patch(abort=True)
    stuck.wait_for("RolledBack")
    assert hook_logs(stuck, "fence") == ""
    assert not is_fenced(pair.east)


def test_a_forced_request_needs_nothing_of_the_old_primary(namespace: Namespace, pair: Pair) -> None:
    directory = pair.east.create_table("orders", {"a": b"1,honey\n"})
    policy = namespace.start(pair.policy)
    loaded = policy.wait_until_ready()
    pair.east.write(directory, {"b": b"2,lost\n"})
    namespace.kubectl("delete", "secret", pair.policy.site_spec(pair.east)["s3"]["credentialsSecretRef"]["name"])
    policy.annotate("sync-now", "in-vain")
    assert failover_readiness(policy.wait_for("ContainerNotCreated")) == "CycleFailed"

    before = snapshot(pair.east)
    consent = {"mode": "Forced", "acceptDataLoss": True, "expectedEpoch": 1}
    done = namespace.request("forced", pair.policy, promote="west", **consent).wait_for("Succeeded")
    assert (done["phase"], done["lost"]["completeAsOf"]) == ("Completed", loaded["completeAsOf"])
    assert pair.west.contents("orders") == {"a": b"1,honey\n"}
    assert snapshot(pair.east) == before
    status = policy.wait(lambda status: status["primary"] == "west")
    assert (status["standby"], status["epoch"], ready(status)["status"]) == ("east", 2, "False")
