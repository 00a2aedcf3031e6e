"""A site that may have been rebuilt stops the cycles until someone approves, so it can never empty the other."""

import shutil

import pytest

from failover.steps import FORCED, fail_over
from harness.compare import snapshot
from harness.lab import Lab
from harness.pair import MakePair, Pair
from harness.site import Site


@pytest.fixture
def pair(make_pair: MakePair) -> Pair:
    pair = make_pair(stores=("file", "file"))
    pair.east.create_table("t", {"f": b"1,a\n"})
    pair.east.create_table("parts", partitioned_by=["p"])
    pair.east.add_partitions("parts", "12")
    pair.run("sync")
    return pair


def wipe(site: Site) -> None:
    site.drop_database()
    site.files.clear(site.root)


def lose_record(site: Site) -> None:
    """On local files the record is a directory of generations."""
    shutil.rmtree(f"{site.state_dir.removeprefix('file:')}/record.json")


def on_another_metastore(pair: Pair, site: Site, lab: Lab, name: str) -> Site:
    (server,) = lab.servers(name)
    pair.policy.site_spec(site)["metastore"]["uris"] = [f"thrift://{server.host}:{server.metastore_port}"]
    return Site(site.name, server, site.database, site.root)


def test_a_primary_that_was_rebuilt_empty_does_not_empty_the_standby(pair: Pair) -> None:
    wipe(pair.east)
    pair.east.create_database()

    for _ in range(2):
        assert "east" in pair.sync_needing_approval().report["approval"]["reason"]

    assert pair.west.contents("t") == {"f": b"1,a\n"}


def test_a_primary_with_a_new_metastore_does_not_empty_the_standby(pair: Pair, lab: Lab) -> None:
    # Hive 4 creates no database whose directory exists.
    shutil.rmtree(pair.east.warehouse.removeprefix("file:"))
    on_another_metastore(pair, pair.east, lab, "east4").create_database()

    assert "east" in pair.sync_needing_approval().report["approval"]["reason"]


def test_a_standby_that_was_rebuilt_empty_is_filled_again_once_approved(pair: Pair) -> None:
    wipe(pair.west)
    before = snapshot(pair.east)

    waiting = pair.sync_needing_approval()
    assert "west" in waiting.report["approval"]["reason"]

    pair.approve(waiting)
    pair.assert_equal()
    assert snapshot(pair.east) == before


def test_a_standby_with_a_new_metastore_gets_its_definitions_again_once_approved(pair: Pair, lab: Lab) -> None:
    pair.west = on_another_metastore(pair, pair.west, lab, "west3")

    report = pair.approve(pair.sync_needing_approval()).report

    pair.assert_equal()
    assert report["lastLoad"]["filesCopied"] == 0


def test_a_standby_with_a_new_metastore_has_no_recovery_point_until_it_is_filled(pair: Pair, lab: Lab) -> None:
    pair.west = on_another_metastore(pair, pair.west, lab, "west3")
    pair.run("dump", "--approve", pair.sync_needing_approval().token)

    assert "completeAsOf" not in pair.run("status").report
    assert fail_over(pair, *FORCED, expect=1).report["reason"] == "NotReady"

    pair.run("sync")
    fail_over(pair, *FORCED)
    assert pair.west.table_names() == ["parts", "t"]


@pytest.mark.parametrize("name", ["east", "west"])
def test_a_site_that_lost_only_its_record_goes_on_without_copying_again(pair: Pair, name: str) -> None:
    site = pair.east if name == "east" else pair.west
    lose_record(site)
    pair.east.write(pair.east.location("t"), {"g": b"2,b\n"})

    report = pair.approve(pair.sync_needing_approval()).report

    pair.assert_equal()
    assert (report["primary"], report["lastLoad"]["filesCopied"]) == ("east", 1)


def test_a_standby_that_lost_its_replication_dir_keeps_its_files(pair: Pair) -> None:
    west = pair.west
    west.files.clear(west.state_dir)
    before = west.files.versions(west.external_warehouse)
    pair.policy.spec["adopt"] = True

    pair.approve(pair.sync_needing_approval())

    pair.assert_equal()
    assert west.files.versions(west.external_warehouse) == before
