"""A reader at the standby never sees a row that is uncommitted, aborted or half copied."""

from collections import Counter

import pytest

from harness.pair import Pair
from harness.transactions import Insert, use_write_ids

A, B, C = (1, "a"), (2, "b"), (3, "c")
TABLES = ("ledger", "journal")


def test_an_open_writer_holds_back_later_commits_and_the_table_says_so(pair: Pair) -> None:
    east, west = pair.east, pair.west
    with Insert(east, "ledger", B) as commits, Insert(east, "journal", B) as aborts:
        for table in TABLES:
            Insert(east, table, C).commit()
        east.create_table("plain", {"f": b"1,a\n"})

        # The second cycle has nothing to copy, and must still say so.
        for _ in range(2):
            held = pair.run("sync", expect=3).findings()
            assert held.keys() == set(TABLES)
            assert all("open" in reason for reason in held.values()), held
        assert pair.run("status", expect=None).findings().keys() == set(TABLES)
        assert [west.rows(table) for table in (*TABLES, "plain")] == [[A], [A], [A]]

        commits.commit()
        aborts.abort()

    assert pair.run("sync").findings() == {}
    assert west.rows("ledger") == [A, B, C]
    assert west.rows("journal") == [A, C]


def test_a_quiet_cycle_writes_nothing_and_no_cycle_locks_the_primary_or_leaves_a_transaction(pair: Pair) -> None:
    primary, standby = pair.proxy_metastore(pair.east), pair.proxy_metastore(pair.west)

    pair.run("sync")

    pair.assert_settled()
    assert {"lock", "allocate_table_write_ids"}.isdisjoint(request.method for request in primary.requests)
    # The servers' own lists would have other tests' transactions too.
    for proxy in (primary, standby):
        calls = Counter(request.method for request in proxy.requests)
        assert calls["open_txns"] <= calls["commit_txn"]
    assert [pair.west.rows(table) for table in TABLES] == [[A], [A]]


@pytest.mark.slow
def test_the_standby_catches_up_over_more_write_ids_than_one_call_allocates(pair: Pair) -> None:
    pair.run("sync")
    use_write_ids(pair.east, "journal", 1100)
    Insert(pair.east, "journal", B).commit()

    pair.run("sync")

    assert pair.west.rows("journal") == [A, B]
