"""East to west to east, with every kind of table and writes at each stop."""

import pytest

from failover.steps import assert_roles, fail_over
from harness.lab import pairings
from harness.pair import MakePair, Pair
from harness.site import Site
from harness.transactions import Insert, compact, create_transactional

TABLES = ("plain", "owned", "parts", "ledger", "journal")
PAIRINGS = [*pairings(quick="3 to 4"), pytest.param(("nolog3", "west4"), id="no log", marks=pytest.mark.slow)]


def write(site: Site, stop: int) -> None:
    row = {f"f{stop}": f"{stop},x\n".encode()}
    for table in ("plain", "owned"):
        site.write(site.location(table), row)
    site.add_partition("parts", str(stop), files=row)
    for table in ("ledger", "journal"):
        Insert(site, table, (stop, "x")).commit()
        Insert(site, table, (-stop, "aborted")).abort()


def assert_rows(site: Site, stops: int) -> None:
    assert {table: [row[0] for row in site.rows(table)] for table in TABLES} == {
        table: list(range(1, stops + 1)) for table in TABLES
    }


def services(site: Site) -> tuple[str | None, str | None]:
    """What keeps the compactor off, and what turns partition discovery on."""
    return site.table("ledger").parameters.get("no_auto_compaction"), site.table("parts").parameters[
        "discover.partitions"
    ]


def turn(pair: Pair, epoch: int) -> Pair:
    """Fails over, and checks that the bootstrap in the other direction copies nothing."""
    fail_over(pair)
    back = pair.swapped()
    assert_roles(back, epoch)
    files = {name: back.west.files.versions(back.west.location(name)) for name in ("plain", "owned", "parts")}
    assert back.run("sync").report["lastLoad"]["filesCopied"] == 0
    assert {name: back.west.files.versions(back.west.location(name)) for name in files} == files
    assert (services(back.east), services(back.west)) == ((None, "true"), ("true", "false"))
    assert not [key for name in TABLES for key in back.east.table(name).parameters if "saved.no_auto" in key]
    return back


@pytest.mark.parametrize("sites", PAIRINGS)
def test_every_row_survives_a_failover_and_a_failback(make_pair: MakePair, sites: tuple[str, str]) -> None:
    pair = make_pair(*sites)
    east, west = pair.east, pair.west
    east.create_table("plain")
    east.create_table("owned", managed=True)
    east.create_table("parts", partitioned_by=["p"], parameters={"discover.partitions": "true"})
    for table in ("ledger", "journal"):
        create_transactional(east, table, full=table == "ledger")
    write(east, 1)
    types = {name: east.table(name).tableType for name in TABLES}
    pair.run("sync")
    write(east, 2)

    back = turn(pair, 2)
    write(west, 3)
    assert_rows(west, 3)
    turn(back, 3)
    write(east, 4)
    pair.run("sync")
    assert_rows(east, 4)
    assert_rows(west, 4)
    assert {name: east.table(name).tableType for name in TABLES} == types
    pair.run("verify", "--checksum")
    pair.assert_settled()


@pytest.mark.slow
@pytest.mark.parametrize("sites", PAIRINGS)
def test_hive_updates_and_deletes_rows_that_the_other_site_wrote(make_pair: MakePair, sites: tuple[str, str]) -> None:
    pair = make_pair(*sites)
    create_transactional(pair.east, "ledger", full=True)
    pair.east.sql("insert into ledger values (1, 'a'), (2, 'b')")
    pair.run("sync")
    fail_over(pair)
    pair.west.sql("update ledger set name = 'west' where id = 1", "insert into ledger values (3, 'c'), (4, 'd')")
    pair.run("sync")
    fail_over(pair.swapped())
    pair.east.sql("delete from ledger where id = 3")
    pair.run("sync")
    assert pair.east.rows("ledger") == pair.west.rows("ledger") == [(1, "west"), (2, "b"), (4, "d")]


@pytest.mark.slow
def test_a_mounted_file_system_can_be_promoted_and_demoted(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    pair.east.create_table("t", {"a": b"1,a\n"})
    pair.run("sync")
    fail_over(pair)
    pair.west.write(pair.west.location("t"), {"b": b"2,b\n"})
    pair.run("sync")
    fail_over(pair.swapped())
    pair.run("sync")
    assert pair.east.contents("t") == pair.west.contents("t") == {"a": b"1,a\n", "b": b"2,b\n"}


@pytest.mark.slow
@pytest.mark.parametrize("sites", pairings(quick="3 to 4"))
def test_a_compacted_table_needs_no_approval_in_either_direction(make_pair: MakePair, sites: tuple[str, str]) -> None:
    pair = make_pair(*sites)
    create_transactional(pair.east, "ledger", full=True)
    for number in (1, 2):
        Insert(pair.east, "ledger", (number, "x")).commit()
    pair.run("sync")
    compact(pair.east, "major", "ledger")
    fail_over(pair)
    Insert(pair.west, "ledger", (3, "x")).commit()
    pair.run("sync")
    fail_over(pair.swapped())
    pair.run("sync")
    assert pair.east.rows("ledger") == pair.west.rows("ledger") == [(1, "x"), (2, "x"), (3, "x")]
