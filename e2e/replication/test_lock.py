"""Only one load at a time changes a standby."""

import signal

import pytest

from harness.command import Run
from harness.pair import MakePair, Pair
from harness.proxy import Gate


def hold_the_copy(pair: Pair) -> Gate:
    """The next sync waits in its load, at the only file."""
    directory = pair.east.create_table("t", {"f": b"1,a\n"})
    return pair.proxy_s3(pair.east).hold(lambda request: request.uri == f"{directory}/f")


def test_a_second_load_is_turned_away(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    gate = hold_the_copy(pair)

    with Run("sync", pair.policy) as first:
        first.wait_until(gate.reached)
        [lock] = pair.run("status").report["locks"]
        assert (lock["key"], lock["site"], lock["state"]) == (pair.west.database, "west", "ACQUIRED")
        assert str(first.process.pid) in lock["owner"]
        for command in ("sync", "load"):
            report = pair.run(command, expect=4).report
            assert report["reason"] == "LockHeld"
            assert lock["owner"] in report["message"]
        gate.open()
        first.wait()

    pair.assert_equal()
    assert "locks" not in pair.run("status").report


@pytest.mark.parametrize("store", ["s3", "file"])
def test_first_syncs_that_start_together_agree(make_pair: MakePair, store: str) -> None:
    pair = make_pair(stores=(store, store))
    pair.east.create_table("t", partitioned_by=["p"])
    pair.east.add_partitions("t", "123")

    with Run("sync", pair.policy) as a, Run("sync", pair.policy) as b, Run("sync", pair.policy) as c:
        results = [run.wait(None) for run in (a, b, c)]

    assert {result.code for result in results} in ({0}, {0, 4}), results
    pair.assert_equal()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_releases_the_lock(pair: Pair, stop: signal.Signals) -> None:
    gate = hold_the_copy(pair)

    with Run("sync", pair.policy) as run:
        run.wait_until(gate.reached)
        run.process.send_signal(stop)
        assert run.wait(1).report["reason"] == "Interrupted"

    status = pair.run("status").report
    assert "locks" not in status
    assert "completeAsOf" not in status
    gate.open()
    pair.run("sync")
    pair.assert_equal()
