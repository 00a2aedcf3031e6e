"""Requeen never harms the primary, nor what other people put at the standby."""

import pytest

from harness.compare import snapshot
from harness.pair import MakePair, Pair


def test_the_primary_is_written_only_in_its_replication_dir(pair: Pair) -> None:
    east = pair.east
    store, metastore = pair.proxy_s3(east), pair.proxy_metastore(east)
    east.create_table("dropped", {"f": b"1,a\n"}, managed=True)
    east.create_table("t", partitioned_by=["p"])
    east.add_partitions("t", "12")
    pair.run("sync")
    east.drop_table("dropped")
    east.drop_partition("t", "1")
    before = snapshot(east)

    for command in ("plan", "dump", "load", "sync", "verify --checksum", "status"):
        pair.run(command)

    assert snapshot(east) == before
    written = {request.uri for request in store.requests if request.writes}
    assert f"{east.state_dir}/record.json" in written
    assert {uri for uri in written if not uri.startswith(f"{east.state_dir}/")} == set()
    assert [request.method for request in metastore.requests if request.writes] == []


@pytest.mark.parametrize("consent", ["flag", "annotation"])
def test_a_change_by_hand_at_the_standby_waits_for_approval(pair: Pair, consent: str) -> None:
    west = pair.west
    directory = pair.east.create_table("t", {"f": b"1,a\n"})
    pair.run("sync")
    west.write(west.location("t"), {"f": b"1,Z\n", "theirs": b"by hand"})
    pair.east.write(directory, {"f": b"1,b\n"})
    before = snapshot(west)

    token = pair.run("sync", expect=5).report["approval"]["token"]
    assert token in pair.run("sync", "--approve", "wrong", expect=5, output="table").stdout
    assert snapshot(west) == before

    if consent == "flag":
        pair.run("sync", "--approve", token)
    else:
        pair.policy.annotations["requeen.dev/approve"] = token
        pair.run("sync")
    pair.assert_equal()
    assert set(west.files.contents(f"{west.state_dir}/quarantine").values()) >= {b"1,Z\n", b"by hand"}


def test_what_is_merely_missing_at_the_standby_is_repaired(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    east, west = pair.east, pair.west
    east.create_table("lost", {"f": b"1,a\n"})
    east.create_table("t", partitioned_by=["p"])
    east.add_partitions("t", "123")
    pair.run("sync")
    west.files.delete(f"{west.location('t', '1')}/part-0")
    west.drop_partition("t", "2")
    west.drop_table("lost")

    pair.run("sync")

    pair.assert_equal()
