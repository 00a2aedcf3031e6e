"""Work that is half done, at the primary or by a load, costs the standby none of its rows."""

import pytest

from harness.command import Run
from harness.kills import killed_at
from harness.pair import MakePair, Pair
from harness.proxy import Request, Verdict, forward, s3_error
from harness.transactions import Insert, create_transactional


@pytest.fixture
def local_pair(make_pair: MakePair) -> Pair:
    return make_pair("east4", "west4", ("file", "file"))


def test_many_small_tables_emptied_at_once_wait_for_approval(local_pair: Pair) -> None:
    pair, east = local_pair, local_pair.east
    files = {f"part-{n}": f"{n},a\n".encode() for n in range(10)}
    directories = [east.create_table(f"t{n}", files) for n in range(7)]
    pair.run("sync")
    for directory in directories[:6]:
        east.files.clear(directory)

    waiting = pair.sync_needing_approval()
    assert "60 of the database's 70 files" in waiting.report["approval"]["reason"]

    pair.approve(waiting)
    pair.assert_equal()


def test_a_token_survives_appends_to_the_table_but_not_another_loss(local_pair: Pair) -> None:
    pair, east = local_pair, local_pair.east
    pair.policy.spec["deletes"] = {"maxFiles": 1}
    directory = east.create_table("t", dict.fromkeys("abcdef", b"1,a\n"))
    pair.run("sync")
    for name in "abcd":
        east.files.delete(f"{directory}/{name}")
    for_four = pair.sync_needing_approval()

    # The table has as many files as before, so only their names tell the two losses apart.
    east.files.delete(f"{directory}/e")
    east.write(directory, {"g": b"2,b\n"})
    for_five = pair.approve(for_four, expect=5)

    east.write(directory, {"h": b"3,c\n"})
    pair.approve(for_five)
    pair.assert_equal()


def test_a_partition_renamed_between_the_reading_of_partitions_and_the_listing_loses_no_rows(pair: Pair) -> None:
    east, west = pair.east, pair.west
    # Hive moves the directory only in a managed table.
    east.create_table("t", partitioned_by=["p"], managed=True)
    east.add_partition("t", "old", files={"f": b"1,a\n"})
    pair.run("sync")
    gate = pair.proxy_s3(east).hold(lambda request: "prefix=managed/" in request.query)

    # A `sync` would hide the loss, by going on to another cycle.
    with Run("dump", pair.policy) as run:
        run.wait_until(gate.reached)
        renamed = east.partitions("t")["old",]
        renamed.values = ["new"]
        east.thrift.rename_partition(east.database, "t", ["old"], renamed)
        assert east.files.names(east.location("t")) == ["p=new/f"]
        gate.open()
        run.wait()
    loaded = pair.run("load", expect=None)

    assert west.contents("t", "old") == {"f": b"1,a\n"}
    assert "renamed" in loaded.findings()["t"]
    pair.run("sync")
    pair.assert_equal()


def test_a_file_that_always_gives_a_server_error_holds_only_its_table(pair: Pair) -> None:
    east = pair.east
    bad, good = (east.create_table(name, {"old": b"1,a\n"}) for name in ("bad", "good"))
    pair.run("sync")
    for directory in (bad, good):
        east.write(directory, {"new": b"2,b\n"})
    store = pair.proxy_s3(east)
    store.rule = lambda request: s3_error(500, "InternalError") if request.uri == f"{bad}/new" else Verdict.FORWARD

    found = pair.run("sync", expect=3).findings()

    assert list(found) == ["bad"]
    assert "InternalError" in found["bad"]
    assert pair.west.contents("bad") == {"old": b"1,a\n"}
    pair.assert_equal(ignore=["bad"])
    store.rule = forward
    pair.run("sync")
    pair.assert_equal()


def test_a_replacement_that_the_standby_refuses_leaves_the_last_good_table(make_pair: MakePair) -> None:
    pair = make_pair("east4", "west4")
    east, west = pair.east, pair.west
    directory = east.create_table("t", {"f": b"1,a\n"})
    pair.run("sync")
    east.drop_table("t")
    east.files.clear(directory)
    # The standby's metastore takes no transactional table outside its own warehouse.
    pair.policy.site_spec(west)["warehouse"] = f"{west.root}/elsewhere"
    create_transactional(east, "t", full=False)

    assert "Illegal location" in pair.run("sync", expect=3).findings()["t"]

    assert west.table_names() == ["t"]
    assert west.table("t").tableType == "EXTERNAL_TABLE"
    assert west.contents("t") == {"f": b"1,a\n"}


def test_a_dropped_table_whose_files_a_table_out_of_scope_uses_is_held(local_pair: Pair) -> None:
    pair, east, west = local_pair, local_pair.east, local_pair.west
    pair.policy.spec["tables"] = {"exclude": "report"}
    east.create_table("t", {"f": b"1,a\n"})
    pair.run("sync")
    west.create_table("report", location=west.location("t"))
    east.drop_table("t")

    assert "report uses its files" in pair.run("sync", expect=3).findings()["t"]
    assert west.table_names() == ["report", "t"]
    assert west.contents("report") == {"f": b"1,a\n"}

    west.drop_table("report")
    pair.run("sync")
    assert west.table_names() == []
    assert b"1,a\n" in west.kept("trash")


def test_a_hive_4_load_killed_between_allocating_and_committing_a_write_id_is_finished(pair: Pair) -> None:
    east, west = pair.east, pair.west
    create_transactional(east, "t", full=False)
    Insert(east, "t", (1, "a")).commit()
    pair.run("sync")
    Insert(east, "t", (2, "b")).commit()
    metastore = pair.proxy_metastore(west)

    def commits(request: Request) -> bool:
        return request.method == "commit_txn"

    assert killed_at("sync", pair, [metastore], commits, 1, Verdict.HANG_UP)
    assert "allocate_table_write_ids" in [request.method for request in metastore.requests]
    assert west.rows("t") == [(1, "a")]
    # The next load must not count on stopping at the same write id.
    Insert(east, "t", (3, "c")).commit()

    pair.run("sync")

    assert west.rows("t") == [(1, "a"), (2, "b"), (3, "c")]
    pair.assert_settled()
