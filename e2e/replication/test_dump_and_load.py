"""The two halves of a cycle, run apart."""

import pytest

from harness.pair import MakePair


@pytest.mark.parametrize("change", ["rewritten", "deleted"])
def test_a_file_that_changes_after_the_dump_leaves_a_whole_version(make_pair: MakePair, change: str) -> None:
    pair = make_pair(stores=("file", "file"))
    east, west = pair.east, pair.west
    first = {"a": b"1,v1\n", "b": b"2,v1\n"}
    directory = east.create_table("t", first)
    pair.run("sync")
    east.write(directory, {"a": b"1,v2\n", "b": b"2,v2\n"})
    pair.run("dump")
    east.write(directory, {"c": b"3,v3\n"})
    if change == "rewritten":
        east.write(directory, {"b": b"2,v3\n"})
    else:
        east.files.delete(f"{directory}/b")

    result = pair.run("load", expect=None)

    found = west.files.contents(west.location("t"))
    assert (result.code, found) in [(3, first), (0, east.files.contents(directory))]
    pair.run("sync")
    pair.assert_equal()
