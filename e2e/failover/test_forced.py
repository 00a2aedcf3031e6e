"""A forced failover needs only the standby, and leaves each table at a whole version."""

import itertools
from collections.abc import Callable

import pytest

from failover.steps import FENCE, FORCED, assert_roles, fail_over, force, lost, properties, record, role, unchanged
from harness.command import Run
from harness.compare import snapshot
from harness.kills import killed_at
from harness.pair import MakePair, Pair
from harness.proxy import Request, Verdict
from harness.site import Site
from harness.transactions import Insert, create_transactional


def versions(site: Site) -> dict[str, object]:
    """For each table, its partitions and the contents of its files."""
    return {name: (sorted(site.partitions(name)), sorted(site.contents(name).values())) for name in site.table_names()}


def change_everything(pair: Pair) -> tuple[dict[str, object], dict[str, object]]:
    """Gives the version that the standby has, and the one that the primary has."""
    east = pair.east
    swapped = east.create_table("swapped", {"a": b"1,old\n", "b": b"2,old\n"})
    grown = east.create_table("grown", {"a": b"1,old\n"})
    east.create_table("parts", partitioned_by=["p"])
    east.add_partitions("parts", "1")
    create_transactional(east, "journal", full=False)
    Insert(east, "journal", (1, "old")).commit()
    pair.run("sync")
    old = versions(east)
    east.files.delete(f"{swapped}/b")
    east.write(swapped, {"a": b"1,new\n", "c": b"3,new\n"})
    east.write(grown, {"b": b"2,new\n", "c": b"3,new\n"})
    east.add_partitions("parts", "23")
    east.create_table("fresh", {"a": b"1,new\n", "b": b"2,new\n"})
    for number in (2, 3):
        Insert(east, "journal", (number, "new")).commit()
    return old, versions(east)


def test_it_never_calls_the_primary_and_reports_the_recovery_point(pair: Pair) -> None:
    point = pair.run("status").report["completeAsOf"]
    pair.east.write(pair.east.location("t"), {"b": b"2,b\n"})
    with unchanged(pair.east, pair.west):
        assert force(pair, "--dry-run").report["lost"]["completeAsOf"] == point
    with unchanged(pair.east):
        status = force(pair).report
    assert (status["phase"], status["lost"]["completeAsOf"]) == ("Completed", point)
    assert (role(pair.west), properties(pair.west)) == (("Primary", 2), {})
    assert pair.west.contents("t") == {"a": b"1,a\n"}


MOMENTS: dict[str, tuple[Callable[[Request], bool], int, bool]] = {
    "in the copy": (lambda request: request.method == "PUT" and ".db/" in request.uri, 6, False),
    "in the commit": (lambda request: request.method.startswith("add_partitions"), 1, True),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_killed_load_is_undone_or_finished(make_pair: MakePair, moment: str) -> None:
    pair = make_pair()
    old, new = change_everything(pair)
    counts, nth, finishes = MOMENTS[moment]
    proxies = [pair.proxy_s3(pair.west), pair.proxy_metastore(pair.west)]
    assert killed_at("sync", pair, proxies, counts, nth, Verdict.HANG_UP)
    force(pair)
    assert versions(pair.west) == (new if finishes else old)
    pair.assert_no_leftovers()
    Insert(pair.west, "journal", (9, "west")).commit()
    assert [row[0] for row in pair.west.rows("journal")] == ([1, 2, 3, 9] if finishes else [1, 9])

    back = pair.swapped()
    if finishes:
        back.run("sync")
    else:
        back.approve(back.run("sync", expect=5))
    back.assert_equal()


def force_after_refused_write_ids(pair: Pair, compacted: dict[str, bytes]) -> None:
    """The standby gets the files of writes 2 and 3, and not their ids. A base makes the load swap its partition."""
    east = pair.east
    create_transactional(east, "journal", full=False, partitioned_by=["p"])
    east.add_partitions("journal", "ab", files_each=0)
    Insert(east, "journal", (1, "old"), "a").commit()
    pair.run("sync")
    Insert(east, "journal", (2, "new"), "b").commit()
    Insert(east, "journal", (3, "new"), "a").commit()
    east.write(east.location("journal", "a"), compacted)
    metastore = pair.proxy_metastore(pair.west)
    metastore.on_request = lambda call: call.replace(b"journal", b"nothing") if b"allocate_table" in call else call
    assert list(pair.run("sync", expect=3).findings()) == ["journal"]
    metastore.on_request = bytes
    force(pair, expect=3)


def test_rows_that_arrived_but_were_never_shown_survive_a_failback(make_pair: MakePair) -> None:
    pair = make_pair("east3", "west3")
    force_after_refused_write_ids(pair, {"base_0000001/000000_0": b"1,old\n"})
    assert pair.west.rows("journal") == [(1, "old", "a")]
    assert list(pair.west.contents("journal").values()) == [b"1,old\n"]
    back = pair.swapped()
    back.approve(back.sync_needing_approval())
    assert {b"2,new\n", b"3,new\n"} <= pair.east.kept("quarantine")


def test_a_base_that_arrived_without_its_write_id_hides_no_later_write(make_pair: MakePair) -> None:
    pair = make_pair("east3", "west3")
    force_after_refused_write_ids(pair, {"base_0000003/000000_0": b"1,old\n3,new\n"})
    Insert(pair.west, "journal", (4, "later"), "a").commit()
    rows = [(1, "old", "a"), (2, "new", "b"), (3, "new", "a"), (4, "later", "a")]
    assert pair.west.rows("journal") == rows
    back = pair.swapped()
    back.approve(back.sync_needing_approval())
    assert pair.east.rows("journal") == rows


@pytest.mark.slow
def test_a_load_killed_at_any_write_leaves_each_table_at_a_whole_version(make_pair: MakePair) -> None:
    for nth in itertools.count(1):
        pair = make_pair()
        old, new = change_everything(pair)
        proxies = [pair.proxy_s3(pair.west), pair.proxy_metastore(pair.west)]
        if not killed_at("sync", pair, proxies, lambda request: request.writes, nth, Verdict.FORWARD):
            break
        force(pair)
        assert versions(pair.west) in (old, new), f"killed at write {nth}"
        pair.close()
    assert nth > 20


@pytest.mark.parametrize("moment", ["in the copy", pytest.param("in the commit", marks=pytest.mark.slow)])
def test_a_loader_that_is_still_alive_writes_nothing_after_the_promotion(pair: Pair, moment: str) -> None:
    pair.policy.spec["lockTimeout"] = "4s"
    pair.east.create_table("fresh", {"f": b"2,b\n"})
    if moment == "in the copy":
        gate, tables = pair.proxy_s3(pair.east).hold(lambda r: r.method == "GET" and "/fresh/f" in r.uri), ["t"]
    else:
        metastore, tables = pair.proxy_metastore(pair.west), ["fresh", "t"]
        gate = metastore.hold(lambda request: request.method.startswith("create_table"))
    with Run("sync", pair.policy) as loader:
        loader.wait_until(gate.reached)
        gate.matches = lambda _: False
        force(pair)
        promoted = snapshot(pair.west), pair.west.data_files(), record(pair.west)
        gate.open()
        assert loader.wait(None).code != 0
    assert (snapshot(pair.west), pair.west.data_files(), record(pair.west)) == promoted
    assert pair.west.table_names() == tables


def test_it_takes_the_place_of_a_planned_request_whose_primary_died(pair: Pair) -> None:
    fail_over(pair, "--hold", "--name", "planned")
    force(pair)
    assert role(pair.west) == ("Primary", 2)
    assert fail_over(pair, "--name", "planned", expect=1).report["phase"] == "RolledBack"
    pair.run("sync")
    assert_roles(pair.swapped(), 2)


def test_it_frees_a_primary_that_was_fenced_when_the_standby_died(pair: Pair) -> None:
    fail_over(pair, "--hold")
    assert properties(pair.east) == FENCE
    with lost(pair, pair.west):
        fail_over(pair.swapped(), *FORCED)
    assert (role(pair.east), properties(pair.east)) == (("Primary", 3), {})

    directory, store = pair.east.location("t"), pair.proxy_s3(pair.east)
    pair.east.write(directory, {"b": b"2,b\n"})
    pair.run("sync")
    assert_roles(pair, 3)
    assert store.files_read() == {f"{directory}/b"}
    pair.assert_equal()


def test_a_freed_primary_wins_over_a_standby_that_had_committed_unseen(pair: Pair) -> None:
    fail_over(pair, "--hold")
    force(pair)
    pair.west.write(pair.west.location("t"), {"west": b"2,west\n"})
    with lost(pair, pair.west):
        fail_over(pair.swapped(), *FORCED)
    pair.approve(pair.sync_needing_approval())
    assert_roles(pair, 3)
    pair.assert_equal()
    assert b"2,west\n" in pair.west.kept("quarantine")
