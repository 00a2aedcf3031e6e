"""A transactional table keeps its rows while Hive 4's compactor has its transaction open."""

from hive_metastore import ttypes

from harness.pair import MakePair
from harness.transactions import Insert, create_transactional


def test_directories_that_do_not_cover_the_write_ids_hold_the_table(make_pair: MakePair) -> None:
    pair = make_pair("east4", "west4")
    east, west = pair.east, pair.west
    create_transactional(east, "t", full=False)
    for row in [(1, "a"), (2, "b")]:
        Insert(east, "t", row).commit()
    pair.run("sync")
    compactor = int(east.thrift.open_txns(ttypes.OpenTxnRequest(1, "hive", "lab")).txn_ids[0])
    try:
        east.files.clear(east.location("t"))
        east.write(f"{east.location('t')}/base_0000002_v{compactor:07}", {"000000_0": b"1,a\n2,b\n"})
        assert "compaction" in pair.run("sync", expect=3).findings()["t"]
        assert sorted(west.contents("t").values()) == [b"1,a\n", b"2,b\n"]
    finally:
        east.thrift.commit_txn(ttypes.CommitTxnRequest(compactor))

    pair.run("sync")
    assert list(west.contents("t").values()) == [b"1,a\n2,b\n"]
