"""Bad input changes nothing, and a request runs once, from flags or from a manifest."""

import time
from typing import Any

import pytest

from failover.steps import FORCED, assert_roles, fail_over, record, role, unchanged
from harness.compare import snapshot
from harness.pair import MakePair, Pair
from harness.proxy import Request, Verdict, forward
from harness.wait import until


def give_request(pair: Pair, **spec: Any) -> None:
    spec = {"policy": pair.policy.name, "promote": "west", "quietPeriod": "0s", **spec}
    kind = {"apiVersion": "requeen.dev/v1alpha1", "kind": "FailoverRequest"}
    pair.policy.documents = [{**kind, "metadata": {"name": "to-west"}, "spec": spec}]


def refusal(pair: Pair, *flags: str, expect: int = 2) -> str:
    with unchanged(pair.east, pair.west):
        return str(pair.run("failover", *flags, expect=expect).report["message"])


@pytest.fixture(scope="module")
def idle(make_shared_pair: MakePair) -> Pair:
    pair = make_shared_pair()
    pair.east.create_table("t", {"a": b"1,a\n"})
    pair.run("sync")
    return pair


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("", "name the site to promote"),
        ("--promote west --policy other", "other"),
        ("--promote north", "use east or west"),
        ("--promote east", "the primary already"),
        ("--promote east --dry-run", "the primary already"),
        ("--promote east --forced --accept-data-loss", "the primary already"),
        ("--promote west --expected-epoch 2", "is at epoch 1"),
        ("--promote west --forced", "--accept-data-loss"),
        ("--promote west --abort", "no failover to site west is in progress"),
        ("--promote west --quiet-period soon", "quietPeriod"),
        ("--promote west --name a/b", "is not a name"),
    ],
)
def test_bad_flags_are_refused_with_a_reason(idle: Pair, flags: str, told: str) -> None:
    idle.policy.documents = []
    assert told in refusal(idle, *flags.split())


@pytest.mark.parametrize(
    ("spec", "flags", "told"),
    [
        ({"policy": "other"}, "", "other"),
        ({"promote": "north"}, "", "use east or west"),
        ({"hlod": True}, "", "did you mean hold"),
        ({"mode": "Forced", "expectedEpoch": 1}, "", "acceptDataLoss"),
        ({"mode": "Forced", "acceptDataLoss": True}, "", "expectedEpoch"),
        ({"hooks": {"fence": {"image": "fence"}}}, "", "--skip-hooks"),
        ({}, "--promote east", "promotes west"),
        ({}, "--promote west", "leave out --promote"),
        ({}, "--forced --accept-data-loss", "is planned"),
        ({}, "--name other", "no FailoverRequest named other"),
    ],
)
def test_a_bad_manifest_is_refused_with_a_reason(idle: Pair, spec: dict[str, Any], flags: str, told: str) -> None:
    give_request(idle, **spec)
    assert told in refusal(idle, *flags.split())


def test_a_request_before_the_first_cycle_is_pending_and_runs_after_it(make_pair: MakePair) -> None:
    pair = make_pair()
    give_request(pair)
    for step in ("dump", "load"):
        report = pair.run("failover", expect=1).report
        assert (report["reason"], report["phase"]) == ("NotReady", "Pending")
        assert not pair.west.exists()
        pair.run(step)
    pair.run("failover")
    assert role(pair.west) == ("Primary", 2)


def test_a_second_request_is_refused_during_the_first_and_never_runs(pair: Pair) -> None:
    fail_over(pair, "--hold", "--name", "first")
    second = ["--promote", "west", "--name", "second"]
    for flag in ("--dry-run", "--abort"):
        assert "first is in progress" in refusal(pair, *second, flag, expect=1)
    before = [snapshot(pair.east), snapshot(pair.west), record(pair.east)]
    assert "first is in progress" in pair.run("failover", *second, expect=1).report["message"]
    assert [snapshot(pair.east), snapshot(pair.west), record(pair.east)] == before
    assert "other mode" in refusal(pair, "--promote", "west", "--name", "first", *FORCED)

    pair.run("failover", "--promote", "west", "--abort")
    assert "first was in progress" in refusal(pair, *second, expect=1)
    assert (role(pair.east), role(pair.west)) == (("Primary", 1), ("Standby", 1))


def in_the_next_second(request: Request) -> Verdict:
    """So that a time which is noted after a site's record was written differs from the copy in that record."""
    if request.writes and request.uri.endswith("/record.json"):
        second = int(time.time())
        until(lambda: int(time.time()) > second)
    return Verdict.FORWARD


def test_a_manifest_is_held_and_completed_and_then_only_shows_its_outcome(pair: Pair) -> None:
    give_request(pair, hold=True, hooks={"fence": {"image": "fence"}})
    assert pair.run("failover", "--skip-hooks").report["phase"] == "FailoverReady"
    give_request(pair, expectedEpoch=1)
    old_primary = pair.proxy_s3(pair.east)
    old_primary.rule = in_the_next_second
    outcome = pair.run("failover").report
    old_primary.rule = forward
    assert (outcome["request"], outcome["phase"]) == ("to-west", "Completed")
    assert "cannot be aborted" in refusal(pair, "--abort")

    pair.policy.documents = []
    assert "cannot be aborted" in refusal(pair, "--promote", "west", "--abort")
    pair.run("sync")
    assert "choose another" in refusal(pair, "--promote", "east", "--name", "to-west")
    fail_over(pair.swapped())
    give_request(pair, expectedEpoch=1)
    with unchanged(pair.east, pair.west):
        again = pair.run("failover").report
    for key in ("request", "phase", "failoverEventId", "metadataLocation", "steps"):
        assert again[key] == outcome[key]
    assert "east is the primary now" in again["message"]
    assert_roles(pair, 3)


def test_an_aborted_request_does_not_run_again(pair: Pair) -> None:
    give_request(pair, abort=True)
    pair.run("failover")
    give_request(pair)
    assert "was rolled back" in refusal(pair, expect=1)
    assert_roles(pair, 1)
