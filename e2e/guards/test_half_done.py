"""Work that is half done, at the primary or by a load, costs the standby none of its rows."""

from harness.kills import killed_at
from harness.pair import MakePair, Pair
from harness.proxy import Request, Verdict, forward, s3_error
from harness.transactions import Insert, create_transactional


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
