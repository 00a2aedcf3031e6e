"""The primary's users go on with their DDL during the first copy, and the standby catches up."""

import pytest

from harness.command import Run
from harness.pair import MakePair


@pytest.mark.parametrize("primary", ["east3", pytest.param("east4", marks=pytest.mark.slow)])
def test_ddl_during_the_first_copy_is_caught_up(make_pair: MakePair, primary: str) -> None:
    pair = make_pair(primary)
    east = pair.east
    pair.policy.spec["tables"] = {"exclude": "out_.*"}
    for name in ("untouched", "renamed", "dropped", "remade", "leaves", "out_enters"):
        east.create_table(name, {"f": name.encode()}, managed=True)
    east.create_table("parts", partitioned_by=["p"], managed=True)
    east.add_partitions("parts", "12")
    gate = pair.proxy_metastore(east).hold(lambda request: request.method.startswith("get_table_objects"))

    with Run("sync", pair.policy) as run:
        run.wait_until(gate.reached)
        for old, new in [("renamed", "new_name"), ("leaves", "out_left"), ("out_enters", "entered")]:
            east.rename_table(old, new)
        east.drop_table("dropped")
        east.drop_table("remade")
        east.create_table("remade", {"g": b"the second"}, managed=True)
        east.drop_partition("parts", "1")
        east.add_partitions("parts", "3")
        gate.open()
        first = run.wait(None)

    assert first.code in (0, 3), first
    assert pair.west.contents("untouched") == {"f": b"untouched"}
    # A table whose directory moved away under the cycle must not be published as an empty one.
    for name in set(pair.west.table_names()) - {"parts"}:
        assert pair.west.contents(name), name

    pair.run("sync")
    assert pair.west.table_names() == ["entered", "new_name", "parts", "remade", "untouched"]
    pair.assert_equal(ignore=["out_left"])
    pair.assert_no_leftovers()
