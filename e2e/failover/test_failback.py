"""The old primary returns after a forced failover, with writes that were never replicated."""

import pytest

from failover.steps import force
from harness.lab import pairings
from harness.pair import MakePair
from harness.transactions import Insert, create_transactional


@pytest.mark.parametrize("sites", pairings(quick="3 to 4"))
def test_write_ids_that_both_sites_used_show_the_new_primarys_rows(make_pair: MakePair, sites: tuple[str, str]) -> None:
    pair = make_pair(*sites)
    east, west, tables = pair.east, pair.west, ("aborted", "committed", "ahead", "open")
    for table in tables:
        create_transactional(east, table, full=table != "ahead")
        Insert(east, table, (1, "both")).commit()
    pair.run("sync")
    Insert(east, "aborted", (2, "east")).abort()
    Insert(east, "committed", (2, "east")).commit()
    for number in (2, 3, 4):
        Insert(east, "ahead", (number, "east")).commit()
    force(pair)
    for table in tables:
        Insert(west, table, (2, "west")).commit()

    back = pair.swapped()
    with Insert(east, "open", (2, "east")):
        back.run("sync", expect=5)
    back.approve(back.sync_needing_approval())
    assert {table: east.rows(table) for table in tables} == {table: [(1, "both"), (2, "west")] for table in tables}
    assert {b"2,east\n", b"3,east\n", b"4,east\n"} <= east.kept("quarantine")
    back.assert_settled()
