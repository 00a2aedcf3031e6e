"""This binary carries on from all that an earlier release stored, and copies no good file again."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import pytest

from failover.steps import assert_roles, dump_files, fail_over, record
from harness.lab import Lab, Server
from harness.pair import Pair
from harness.site import Site
from release.stored import FIXTURES, pair_of, running, versions

ITEMS = {"a": b"1,honey\n", "b": b"2,wax\n"}


@pytest.fixture(scope="module", params=sorted(path.name for path in FIXTURES.iterdir()))
def servers(lab: Lab, request: pytest.FixtureRequest) -> Iterator[list[Server]]:
    with running(lab, FIXTURES / request.param) as started:
        yield started


@contextmanager
def carrying_on(servers: list[Server], database: str, *, copies: set[str]) -> Iterator[Pair]:
    """Checks that just the files in `copies` are read, and that no file which stays is written again."""
    with closing(pair_of(servers, database)) as pair:
        before, proxies = versions(pair), [pair.proxy_s3(pair.east), pair.proxy_s3(pair.west)]
        yield pair
        assert {uri.partition(".db/")[2] for proxy in proxies for uri in proxy.files_read()} == copies
        after = versions(pair)
        assert [uri for uri in before.keys() & after.keys() if before[uri] != after[uri]] == []
        for site in (pair.east, pair.west):
            assert site.kept("quarantine") == set()


def test_its_dump_is_loaded(servers: list[Server]) -> None:
    with carrying_on(servers, "to_load", copies={"items/c", "orders/day=wed/a"}) as pair:
        assert len(dump_files(pair.west, "_finished_dump")) == len(dump_files(pair.west, "_finished_load")) + 1
        assert pair.west.contents("items") == ITEMS
        pair.run("load")
        pair.assert_equal()
        assert pair.west.contents("items") == {"a": b"1,honey\n", "c": b"6,queen\n"}
        assert b"2,wax\n" in pair.west.kept("trash")
        pair.assert_settled()
    pair_of(servers, "to_load").run("verify", "--checksum")


def test_its_dump_is_superseded_by_later_writes(servers: list[Server]) -> None:
    east = pair_of(servers, "to_supersede").east
    east.write(east.location("items"), {"c": b"6,rewritten\n", "d": b"8,gloves\n"})
    east.drop_partition("orders", "mon")
    with carrying_on(servers, "to_supersede", copies={"items/c", "items/d", "orders/day=wed/a"}) as pair:
        pair.run("sync")
        pair.assert_equal()
        assert sorted(pair.west.partitions("orders")) == [("tue",), ("wed",)]


def test_a_table_is_restored_from_its_trash(servers: list[Server]) -> None:
    pair = pair_of(servers, "to_abort")
    [entry] = pair.run("trash list").report["trash"]
    rescue = Site("west", pair.west.server, "rescue", pair.west.root)
    pair.run("trash restore", entry["id"], "dropped", "--into", rescue.database)
    assert list(rescue.partitions("dropped")) == [("sun",)]
    assert rescue.contents("dropped", "sun") == {"a": b"5,jars\n"}


def test_its_held_failover_is_completed(servers: list[Server]) -> None:
    with carrying_on(servers, "to_complete", copies={"items/new"}) as pair:
        assert "claim" in record(pair.west)
        assert fail_over(pair, "--name", "to-west").report["phase"] == "Completed"
        back = pair.swapped()
        back.east.write(back.east.location("items"), {"new": b"9,west\n"})
        back.run("sync")
        assert_roles(back, 2)
        back.assert_equal()
        assert back.west.contents("items") == ITEMS | {"new": b"9,west\n"}


def test_its_held_failover_is_aborted(servers: list[Server]) -> None:
    with carrying_on(servers, "to_abort", copies={"items/new"}) as pair:
        assert "claim" in record(pair.west)
        fail_over(pair, "--name", "to-west", "--abort")
        assert_roles(pair, 1)
        pair.east.write(pair.east.location("items"), {"new": b"9,east\n"})
        pair.run("sync")
        pair.assert_equal()
        assert pair.west.contents("items") == ITEMS | {"new": b"9,east\n"}
