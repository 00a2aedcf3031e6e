"""Which local files may be read at all."""

from pathlib import Path

from harness.files import Uri
from harness.pair import MakePair


def unprotected(report: dict) -> set[str]:
    return {finding["name"] for finding in report["unprotected"]["objects"]}


def test_a_local_path_outside_the_roots_is_never_read(make_pair: MakePair, tmp_path: Path) -> None:
    pair = make_pair(stores=("file", "file"))
    east = pair.east
    private = f"file:{tmp_path}/private"
    east.create_table("good", {"f": b"1,a\n"})
    east.create_table("outside", {"f": b"not for copying"}, location=private)
    east.create_table("parts", partitioned_by=["p"])
    east.add_partition("parts", "1", location=private)
    linked = east.create_table("linked", {"f": b"2,b\n"})
    Path("/", Uri.parse(linked).path, "link").symlink_to(tmp_path / "private" / "f")

    report = pair.run("sync", expect=3).report

    assert unprotected(report) == {"outside", "parts", "linked"}
    assert b"not for copying" not in pair.west.files.contents(pair.west.root).values()
    pair.assert_equal(ignore=unprotected(report))
