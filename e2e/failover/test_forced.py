"""A forced failover needs only the standby."""

import pytest

from failover.steps import force, properties, record, role, unchanged
from harness.command import Run
from harness.compare import snapshot
from harness.pair import Pair


def test_it_never_calls_the_primary_and_reports_the_recovery_point(pair: Pair) -> None:
    point = pair.run("status").report["completeAsOf"]
    pair.east.write(pair.east.location("t"), {"b": b"2,b\n"})
    with unchanged(pair.east, pair.west):
        assert force(pair, "--dry-run").report["lost"]["completeAsOf"] == point
    with unchanged(pair.east):
        status = force(pair).report
    assert (status["phase"], status["lost"]["completeAsOf"]) == ("Completed", point)
    assert (role(pair.west), properties(pair.west)) == (("Primary", 2), {})
    assert pair.west.contents("t") == {"a": b"1,a\n"}


@pytest.mark.slow
def test_a_loader_that_is_still_alive_writes_nothing_after_the_promotion(pair: Pair) -> None:
    """Its call to create a table reaches the metastore late."""
    pair.policy.spec["lockTimeout"] = "4s"
    pair.east.create_table("fresh", {"f": b"2,b\n"})
    gate = pair.proxy_metastore(pair.west).hold(lambda request: request.method.startswith("create_table"))
    with Run("sync", pair.policy) as loader:
        loader.wait_until(gate.reached)
        gate.matches = lambda _: False
        force(pair)
        promoted = snapshot(pair.west), pair.west.data_files(), record(pair.west)
        gate.open()
        assert loader.wait(None).code != 0
    assert (snapshot(pair.west), pair.west.data_files(), record(pair.west)) == promoted
    assert pair.west.table_names() == ["fresh", "t"]
