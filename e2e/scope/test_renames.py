"""Hive's events and table ids tell a rename from a drop and a create."""

import pytest

from harness.pair import MakePair

# Each table starts with a file that holds its first name. Names that begin with `in_` are in scope.
FIRST_NAMES = ["in_left", "in_right", "in_live", "out_fresh", "in_emigrant"]
SWAP = [("in_left", "out_swap"), ("in_right", "in_left"), ("out_swap", "in_right")]
PUBLISH = [("in_live", "out_archived"), ("out_fresh", "in_live")]


# Any test may leave a gap in the log of east3, so west3 stands for a Hive 3 whose log is whole.
@pytest.mark.parametrize(
    ("primary", "standby"),
    [
        pytest.param("west3", "west4", id="events"),
        pytest.param("east4", "west3", id="ids"),
        pytest.param("west3", "east3", id="events to 3", marks=pytest.mark.slow),
        pytest.param("east4", "west4", id="ids to 4", marks=pytest.mark.slow),
    ],
)
def test_only_tables_that_enter_scope_cross_between_the_sites(make_pair: MakePair, primary: str, standby: str) -> None:
    pair = make_pair(primary, standby)
    east, west, other = pair.east, pair.west, pair.east.neighbour()
    pair.policy.spec["tables"] = {"include": "in_.*"}
    # Hive moves a managed table's directory when it renames it, and leaves an external one's.
    for name in FIRST_NAMES:
        east.create_table(name, {"f": name.encode()}, managed=name != "out_fresh")
    other.create_table("in_immigrant", {"f": b"in_immigrant"}, managed=True)
    east.create_table("in_parts", partitioned_by=["p"], managed=True)
    east.add_partitions("in_parts", ["a:b"])
    pair.run("sync")

    for old, new in [*SWAP, *PUBLISH, ("in_parts", "in_partitions")]:
        east.rename_table(old, new)
    east.rename_table("in_emigrant", "in_emigrant", into=other)
    other.rename_table("in_immigrant", "in_immigrant", into=east)
    store = pair.proxy_s3(east)
    pair.run("sync")

    assert store.files_read() == {f"{east.location(name)}/f" for name in ("in_live", "in_immigrant")}
    assert west.table_names() == ["in_immigrant", "in_left", "in_live", "in_partitions", "in_right"]
    pair.assert_equal(ignore=["out_archived"])
    pair.assert_no_leftovers()
    assert west.kept("trash") >= {b"in_live", b"in_emigrant"}
