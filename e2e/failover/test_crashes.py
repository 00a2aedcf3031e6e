"""`kill -9` after each write to a site record. Running the command again finishes the work."""

import itertools
from collections.abc import Iterator

import pytest

from failover.steps import FORCED, assert_roles, dump_files, fail_over, lost, promote, properties, role, writes_record
from harness.kills import killed_at
from harness.pair import Pair
from harness.proxy import Proxy, Verdict

# Together the parts try every write.
PARTS = 4
EACH_PART = pytest.mark.parametrize(
    "part", [pytest.param(n, marks=pytest.mark.slow if n else ()) for n in range(PARTS)]
)


def moments(part: int) -> Iterator[int]:
    return itertools.count(1 + part, PARTS)


def crash(command: str, pair: Pair, stores: list[Proxy], nth: int) -> bool:
    """False if the command makes fewer writes. Either way it has then been run to its end."""
    killed = killed_at(command, pair, stores, writes_record, nth, Verdict.FORWARD)
    pair.run(command)
    return killed


@EACH_PART
def test_a_planned_failover_is_finished_with_every_write(pair: Pair, part: int) -> None:
    stores, files = [pair.proxy_s3(pair.east), pair.proxy_s3(pair.west)], pair.east.contents("t")
    for epoch, nth in enumerate(moments(part), start=2):
        files[f"f{nth}"] = b"2,b\n"
        pair.east.write(pair.east.location("t"), {f"f{nth}": b"2,b\n"})
        killed = crash(f"{promote(pair.west)} --name at-{nth}", pair, stores, nth)
        pair = pair.swapped()
        assert_roles(pair, epoch)
        assert pair.east.contents("t") == files
        if not killed:
            break
        pair.run("sync")
    assert nth > 20


def test_an_abort_is_finished(pair: Pair) -> None:
    stores = [pair.proxy_s3(pair.east), pair.proxy_s3(pair.west)]
    for nth in itertools.count(1):
        fail_over(pair, "--hold", "--name", f"at-{nth}")
        killed = crash(f"{promote(pair.west)} --name at-{nth} --abort", pair, stores, nth)
        assert_roles(pair, 1)
        assert dump_files(pair.west, "_failover_ready") == []
        if not killed:
            break
    assert nth > 2
    pair.assert_settled()


@pytest.mark.slow
def test_a_killed_failover_can_be_aborted_until_it_has_committed(pair: Pair) -> None:
    stores = [pair.proxy_s3(pair.east), pair.proxy_s3(pair.west)]
    for nth in itertools.count(1):
        command = f"{promote(pair.west)} --name at-{nth}"
        assert killed_at(command, pair, stores, writes_record, nth, Verdict.FORWARD)
        if pair.run(command, "--abort", expect=None).code == 2:
            break
        assert_roles(pair, 1)
        assert dump_files(pair.west, "_failover_ready") == []
        pair.run("sync")
    pair.run("sync")
    assert_roles(pair.swapped(), 2)


@EACH_PART
def test_a_forced_failover_is_finished_and_undoes_half_a_copy(pair: Pair, part: int) -> None:
    stores, files = {site: pair.proxy_s3(site) for site in (pair.east, pair.west)}, pair.east.contents("t")
    for epoch, nth in enumerate(moments(part), start=2):
        directory, store = pair.east.location("t"), [stores[pair.west]]
        pair.east.write(directory, {"b": b"2,b\n", "c": b"3,c\n"})
        assert killed_at("sync", pair, store, lambda r: r.method == "PUT" and "/t/" in r.uri, 2, Verdict.HANG_UP)
        with lost(pair, pair.east):
            killed = crash(f"{promote(pair.west)} --name at-{nth} {' '.join(FORCED)}", pair, store, nth)
        assert (role(pair.west), properties(pair.west)) == (("Primary", epoch), {})
        assert pair.west.contents("t") == files
        if not killed:
            break
        pair = pair.swapped()
        pair.approve(pair.run("sync", expect=5))
    assert nth > 8
