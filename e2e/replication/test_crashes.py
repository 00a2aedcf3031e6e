"""`kill -9` at any moment, again and again, needs no manual step, even in the middle of a write to a local file."""

import random
from collections.abc import Callable

import pytest

from harness.kills import killed_at
from harness.pair import MakePair, Pair
from harness.proxy import Request, Verdict


def assert_no_partition_is_visible_before_its_files(pair: Pair) -> None:
    if "parts" in pair.west.table_names():
        for values, partition in pair.west.partitions("parts").items():
            assert pair.west.files.names(partition.sd.location) == ["part-0", "part-1"], values


@pytest.mark.parametrize(
    ("seed", "west", "west_store"), [pytest.param(2, "west3", "s3", marks=pytest.mark.slow), (3, "west4", "file")]
)
def test_kills_at_any_moment_end_in_an_equal_standby(
    make_pair: MakePair, seed: int, west: str, west_store: str
) -> None:
    pair = make_pair("east3", west, ("s3", west_store))
    east = pair.east
    chance = random.Random(seed)
    proxies = [pair.proxy_s3(east), pair.proxy_metastore(pair.west)]
    proxies += [pair.proxy_s3(pair.west)] if west_store == "s3" else []

    def counts(request: Request) -> bool:
        # Writes to local files pass no proxy, so there any request marks a moment.
        return request.writes or west_store == "file"

    def kill_until_done(after_each: Callable[[], None]) -> None:
        for kills in range(200):
            # The reach grows, so that a run gets through in the end.
            nth = chance.randint(1 + kills // 2, 3 + kills)
            if not killed_at("sync", pair, proxies, counts, nth, chance.choice([Verdict.FORWARD, Verdict.HANG_UP])):
                assert kills >= 5
                return
            after_each()
        pytest.fail("no sync got through")

    plain = east.create_table("plain", {name: name.encode() for name in "abc"})
    east.create_table("owned", {"f": b"1,a\n"}, managed=True)
    east.create_table("parts", partitioned_by=["p"])
    east.add_partitions("parts", "123", files_each=2)
    kill_until_done(lambda: assert_no_partition_is_visible_before_its_files(pair))
    pair.assert_equal()

    east.write(plain, {"a": b"A", "d": b"d"})
    east.files.delete(f"{plain}/b")
    east.drop_table("owned")
    dropped = east.location("parts", "1")
    east.drop_partition("parts", "1")
    east.files.clear(dropped)
    east.add_partitions("parts", "45", files_each=2)
    table = east.table("parts")
    table.parameters["comment"] = "altered"
    east.alter_table(table)
    kill_until_done(lambda: assert_no_partition_is_visible_before_its_files(pair))
    pair.assert_equal()
    trash = pair.west.files.contents(f"{pair.west.state_dir}/trash").values()
    assert set(trash) >= {b"a", b"b", b"1,a\n", b"0,1\n"}
    assert "locks" not in pair.run("status").report
