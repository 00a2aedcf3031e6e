"""No row is missed when a writer merges files between two pages of a real store's listing."""

from concurrent.futures import ThreadPoolExecutor

from failover.steps import before
from harness.pair import MakePair


def test_a_compaction_between_two_pages_costs_no_row(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    east = pair.east
    parts = {f"part-{n}": f"{n},a\n".encode() for n in range(20)}
    directory = east.create_table("t", parts)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: east.files.write(f"{directory}/filler-{n}", b""), range(1000)))
    pair.run("sync")

    def rows() -> set[bytes]:
        return {row for content in pair.west.contents("t").values() for row in content.splitlines(keepends=True)}

    def compact() -> None:
        east.write(directory, {"compacted": b"".join(parts.values())})
        for name in parts:
            east.files.delete(f"{directory}/{name}")
        east.write(directory, {"part-new": b"0,new\n"})

    # A scan lists the primary twice, and the second listing is the one that it copies.
    turns = iter([lambda: None, compact])
    pair.proxy_s3(east).rule = before(lambda r: "continuation-token=" in r.query, lambda: next(turns)(), times=2)
    pair.run("dump", expect=None)
    assert next(turns, None) is None
    pair.run("load", expect=None)

    assert rows() >= set(parts.values())
    pair.run("sync")
    assert rows() == {*parts.values(), b"0,new\n"}
