"""A site that may have been rebuilt stops the cycles until someone approves, so it can never empty the other."""

import shutil

import pytest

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


def lose_record(site: Site) -> None:
    """On local files the record is a directory of generations."""
    shutil.rmtree(f"{site.state_dir.removeprefix('file:')}/record.json")


def on_another_metastore(pair: Pair, site: Site, lab: Lab, name: str) -> Site:
    (server,) = lab.servers(name)
    pair.policy.site_spec(site)["metastore"]["uris"] = [f"thrift://{server.host}:{server.metastore_port}"]
    return Site(site.name, server, site.database, site.root)


def test_a_standby_with_a_new_metastore_gets_its_definitions_again_once_approved(pair: Pair, lab: Lab) -> None:
    pair.west = on_another_metastore(pair, pair.west, lab, "west3")

    report = pair.approve(pair.sync_needing_approval()).report

    pair.assert_equal()
    assert report["lastLoad"]["filesCopied"] == 0


def test_a_site_that_lost_only_its_record_goes_on_without_copying_again(pair: Pair) -> None:
    lose_record(pair.west)
    pair.east.write(pair.east.location("t"), {"g": b"2,b\n"})

    report = pair.approve(pair.sync_needing_approval()).report

    pair.assert_equal()
    assert (report["primary"], report["lastLoad"]["filesCopied"]) == ("east", 1)
