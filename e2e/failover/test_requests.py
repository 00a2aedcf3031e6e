"""Bad input changes nothing, and a request runs once, from flags or from a manifest."""

from typing import Any

import pytest

from failover.steps import FENCE, assert_roles, fail_over, properties, unchanged
from harness.pair import MakePair, Pair
from harness.transactions import Insert, create_transactional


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


def test_a_manifest_is_held_and_completed_and_then_only_shows_its_outcome(pair: Pair) -> None:
    give_request(pair, hold=True, hooks={"fence": {"image": "fence"}})
    assert pair.run("failover", "--skip-hooks").report["phase"] == "FailoverReady"
    give_request(pair, expectedEpoch=1)
    outcome = pair.run("failover").report
    assert (outcome["request"], outcome["phase"]) == ("to-west", "Completed")
    assert_roles(pair.swapped(), 2)
    assert "cannot be aborted" in refusal(pair, "--abort")
    with unchanged(pair.east, pair.west):
        assert pair.run("failover").report["steps"] == outcome["steps"]


def test_flags_name_hold_rehearse_and_abort_a_request(pair: Pair) -> None:
    create_transactional(pair.east, "journal", full=False)
    with Insert(pair.east, "journal", (1, "too slow")) as insert:
        with unchanged(pair.east, pair.west):
            assert fail_over(pair, "--dry-run").report["abortedTransactions"] == [insert.id]
        held = fail_over(pair, "--hold", "--name", "first", "--transaction-grace-period", "1s").report
    assert (held["request"], held["abortedTransactions"], properties(pair.east)) == ("first", [insert.id], FENCE)

    assert fail_over(pair, "--abort").report["phase"] == "RolledBack"
    assert_roles(pair, 1)
