"""Materialized views arrive with their rows, and are right after a failover and a rebuild."""

from pathlib import Path

import pytest

from harness.lab import pairings
from harness.pair import MakePair
from harness.transactions import Insert
from locks.holders import Holders
from locks.views import with_servers, with_view


@pytest.mark.parametrize(
    ("east", "west"),
    [
        ("east3", "west3"),
        ("east4", "west4"),
        pytest.param("east3", "west4", marks=pytest.mark.slow),
        pytest.param("east4", "west3", marks=pytest.mark.slow),
    ],
)
def test_a_stale_view_with_deleted_rows_is_right_after_a_failover(make_pair: MakePair, east: str, west: str) -> None:
    pair = with_view(make_pair(east, west))
    pair.policy.spec["materializedViews"] = {"rebuild": "AfterFailover"}
    pair.east.sql("delete from ledger where id = 1")
    Insert(pair.east, "ledger", (3, "c")).commit()

    pair.run("sync")

    copy = pair.west.table("kept")
    assert (copy.rewriteEnabled, copy.creationMetadata.validTxnList) == (False, None)
    assert pair.west.rows("kept") == [(1, "a"), (2, "b")]
    pair.assert_settled()

    report = pair.run("failover", "--promote", "west", "--quiet-period", "0s").report

    assert (report["phase"], report["rebuilds"]) == ("Completed", {"rebuilt": 1})
    assert pair.west.rows("kept") == [(2, "b"), (3, "c")]
    assert pair.west.table("kept").rewriteEnabled

    pair.run("sync")
    assert pair.east.table("kept").creationMetadata.validTxnList is None
    assert pair.east.rows("kept") == [(2, "b"), (3, "c")]


@pytest.mark.parametrize("sites", pairings(quick="4 to 4"))
def test_a_view_follows_its_source_being_replaced_and_dropped(make_pair: MakePair, sites: tuple[str, str]) -> None:
    pair = make_pair(*sites)
    pair.west.database += "_copy"
    with_view(pair).run("sync")
    assert pair.west.table("kept").creationMetadata.tablesUsed == {f"{pair.west.database}.ledger"}

    # An aborted id at the standby makes the next cycle create the table again.
    Insert(pair.west, "ledger", (9, "z")).abort()
    pair.run("sync")
    assert pair.west.rows("kept") == [(1, "a"), (2, "b")]

    for name in ("kept", "ledger"):
        pair.east.drop_table(name)
    pair.run("sync")
    assert pair.west.table_names() == []


def test_rebuild_takes_the_lock_and_a_failure_does_not_undo_a_failover(make_pair: MakePair, tmp_path: Path) -> None:
    pair = with_view(make_pair("east3", "west3"))
    Insert(pair.east, "ledger", (3, "c")).commit()
    with Holders(pair, tmp_path) as holders:
        holder, _ = holders.hold(key=f"{pair.east.database}.kept")
        assert f"pid {holder.pid}" in pair.run("rebuild", expect=4).report["message"]
    for name in ("missing", "ledger", "kept` rebuild; --"):
        assert name in pair.run("rebuild", name, expect=2).report["message"]

    assert pair.run("rebuild", "KEPT").report["rebuilds"] == {"rebuilt": 1}
    assert pair.east.rows("kept") == [(1, "a"), (2, "b"), (3, "c")]

    pair.policy.spec["tables"] = {"exclude": "ledger"}
    assert "ledger" in pair.run("sync", expect=3).findings()["kept"]
    del pair.policy.spec["tables"]
    pair.run("sync")

    pair.policy.spec["materializedViews"] = {"rebuild": "AfterFailover"}
    closed = pair.proxy_metastore(pair.west)
    with_servers(pair).policy.site_spec(pair.west)["hiveServer2"]["uri"] = f"thrift://{closed.address}"
    closed.close()
    pair.proxy_metastore(pair.west)
    report = pair.run("failover", "--promote", "west", "--quiet-period", "0s", expect=3).report
    assert (report["phase"], report["primary"], report["reason"]) == ("Completed", "west", "RebuildFailed")
