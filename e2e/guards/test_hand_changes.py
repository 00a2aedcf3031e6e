"""What someone wrote at the standby is never overwritten unasked, and never lost."""

from harness.command import Result
from harness.pair import Pair
from harness.transactions import Insert, create_transactional


def repair(pair: Pair, table: str) -> Result:
    waiting = pair.sync_needing_approval()
    assert table in waiting.report["approval"]["reason"]
    result = pair.approve(waiting)
    pair.assert_equal()
    return result


def test_a_write_to_a_transactional_table_goes_to_quarantine_and_frees_its_id(pair: Pair) -> None:
    create_transactional(pair.east, "ledger", full=False)
    Insert(pair.east, "ledger", (1, "a")).commit()
    pair.run("sync")
    Insert(pair.west, "ledger", (2, "theirs")).commit()
    Insert(pair.west, "ledger", (3, "aborted")).abort()

    repair(pair, "ledger")
    assert b"2,theirs\n" in pair.west.kept("quarantine")

    for row in [(2, "b"), (3, "c")]:
        Insert(pair.east, "ledger", row).commit()
    pair.run("sync")
    assert pair.west.rows("ledger") == [(1, "a"), (2, "b"), (3, "c")]
