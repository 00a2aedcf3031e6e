"""`requeen trash list` shows what loads removed, and `restore` brings it back in a database of its own."""

from typing import Any

import pytest

from harness.compare import snapshot
from harness.pair import MakePair, Pair
from harness.site import Site
from harness.transactions import Insert, create_transactional


def entries(pair: Pair, *flags: str) -> list[dict[str, Any]]:
    return list(pair.run("trash list", *flags).report["trash"])


def rescue(pair: Pair) -> Site:
    """A database at the standby's site that does not exist yet."""
    west = pair.west
    return Site(west.name, west.server, f"{west.database}_rescue", west.root)


def restore(pair: Pair, *tables: str) -> Site:
    """Restores from the only entry, and checks that the standby and the entry stay as they were."""
    [entry] = entries(pair)
    before, into = snapshot(pair.west), rescue(pair)
    pair.run("trash restore", entry["id"], *tables, "--into", into.database)
    assert snapshot(pair.west) == before
    assert entries(pair) == [entry]
    return into


def test_a_dropped_partitioned_table_comes_back_with_its_rows(pair: Pair) -> None:
    east = pair.east
    directory = east.create_table("orders", partitioned_by=["p"])
    east.add_partition("orders", "a/b:é", files={"f": b"1,a\n"})
    east.add_partition("orders", "away", files={"f": b"2,b\n"}, location=f"{directory}_away")
    east.add_partition("orders", "empty")
    east.write(f"{directory}/p=unregistered", {"f": b"3,c\n"})
    east.create_table("other", {"f": b"4,d\n"})
    pair.run("sync")
    assert entries(pair) == []
    east.drop_table("orders")
    east.drop_table("other")
    pair.run("sync")

    [entry] = entries(pair)
    assert (entry["tables"], entry["files"], entry["bytes"], entry["quarantine"]) == (["orders", "other"], 4, 16, False)
    assert entry["id"] in pair.run("trash list", output="table").stdout
    assert entries(pair, "--site", "east") == []
    into = restore(pair, "ORDERS")
    assert into.table_names() == ["orders"]
    assert set(into.partitions("orders")) == {("a/b:é",), ("away",), ("empty",)}
    assert into.rows("orders") == [(1, "a", "a/b:é"), (2, "b", "away")]


@pytest.mark.parametrize(("hive", "store"), [(4, "file"), pytest.param(3, "s3", marks=pytest.mark.slow)])
def test_dropped_transactional_tables_come_back_with_their_committed_rows(
    make_pair: MakePair, hive: int, store: str
) -> None:
    pair = make_pair(f"east{hive}", f"west{hive}", stores=("s3", store))
    east = pair.east
    create_transactional(east, "ledger", full=True)
    Insert(east, "ledger", (1, "a")).commit()
    Insert(east, "ledger", (2, "aborted")).abort()
    Insert(east, "ledger", (3, "c")).commit()
    create_transactional(east, "journal", full=False, partitioned_by=["p"])
    east.add_partition("journal", "x")
    Insert(east, "journal", (4, "d"), "x").commit()
    pair.run("sync")
    east.drop_table("ledger")
    east.drop_table("journal")
    pair.run("sync")

    into = restore(pair)
    assert "no_auto_compaction" not in into.table("ledger").parameters
    Insert(into, "ledger", (5, "e")).commit()
    assert into.rows("ledger") == [(1, "a"), (3, "c"), (5, "e")]
    assert into.rows("journal") == [(4, "d", "x")]
