"""The six kinds of constraint keep their names, columns and flags."""

import pytest

from harness import objects
from harness.pair import MakePair, Pair

TRANSACTIONAL = "stored as orc tblproperties ('transactional'='true')"

# The child's name sorts before its parent's. Hive enforces constraints only on managed tables.
TABLES = (
    "create external table parent (a int, b int, constraint {db}_pk primary key (b, a) disable rely)",
    "create table child ("
    " id int constraint {db}_nn not null enable,"
    " name string constraint {db}_df default 'none' enable,"
    " a int constraint {db}_ck check (a > 0) enable,"
    " b int,"
    " constraint {db}_uq unique (id, name) disable,"
    " constraint {db}_fk foreign key (b, a) references parent (b, a) disable rely"
    f") {TRANSACTIONAL}",
)


def create_tables(pair: Pair) -> None:
    # Hive 3 wants a constraint's name to be unique in the whole metastore.
    pair.east.sql(*(statement.format(db=pair.east.database) for statement in TABLES))


def test_all_six_kinds_are_added_changed_and_dropped(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    db = east.database
    create_tables(pair)

    pair.run("sync")
    pair.assert_equal()
    assert objects.constraints(west, "parent").keys() == {"primary"}
    assert objects.constraints(west, "child").keys() == {"foreign", "unique", "not null", "default", "check"}
    pair.assert_settled()

    for kind in ("uq", "nn", "df", "ck"):
        objects.drop_constraint(east, "child", f"{db}_{kind}")
    east.sql(f"alter table child add constraint {db}_uq unique (b) disable rely")
    pair.run("sync")

    pair.assert_equal()
    left = objects.constraints(west, "child")
    assert left.keys() == {"foreign", "unique"}
    assert [column["column_name"] for column in left["unique"]] == ["b"]


def test_a_constraints_name_can_move_to_another_table(any_pair: Pair) -> None:
    pair, name = any_pair, f"{any_pair.east.database}_nn"
    for table in ("a", "b"):
        pair.east.create_table(table, {})
    objects.add_not_null(pair.east, "a", name)
    pair.run("sync")

    for old, new in ("ab", "ba"):
        objects.drop_constraint(pair.east, old, name)
        objects.add_not_null(pair.east, new, name)
        pair.run("sync")
        assert [list(objects.constraints(pair.west, table)) for table in (old, new)] == [[], ["not null"]]


@pytest.mark.parametrize("west", ["west4", pytest.param("west3", marks=pytest.mark.slow)])
def test_a_constraint_that_hive_3_cuts_from_its_column_leaves_the_standby(make_pair: MakePair, west: str) -> None:
    pair = make_pair("east3", west)
    pair.east.create_table("t", {"f": b"1,a\n"})
    objects.add_not_null(pair.east, "t", f"{pair.east.database}_nn")
    pair.run("sync")

    pair.east.change_columns("t", id="int", name="string", note="string")
    pair.run("sync")

    pair.assert_equal()
    assert objects.constraints(pair.west, "t") == {}
    pair.assert_settled()


@pytest.mark.parametrize("west", ["west3", pytest.param("west4", marks=pytest.mark.slow)])
def test_a_foreign_key_survives_its_parent_being_made_again_at_the_standby(make_pair: MakePair, west: str) -> None:
    """Hive 3 as the primary would itself lose the parent's key with the change of columns."""
    pair = make_pair("east4", west)
    create_tables(pair)
    pair.east.sql("alter table parent add columns (note string)")
    pair.run("sync")

    pair.east.change_columns("parent", a="int", b="int", note="array<int>")
    pair.run("sync")

    pair.assert_equal()
    assert "foreign" in objects.constraints(pair.west, "child")


def test_a_foreign_key_arrives_when_its_parent_enters_scope(pair: Pair) -> None:
    create_tables(pair)
    pair.policy.spec["tables"] = {"exclude": "parent"}
    assert pair.run("sync", expect=None).code in (0, 3)
    assert pair.west.table_names() == ["child"]
    assert objects.constraints(pair.west, "child").keys() == {"unique", "not null", "default", "check"}

    del pair.policy.spec["tables"]
    pair.run("sync")

    pair.assert_equal()
    assert "foreign" in objects.constraints(pair.west, "child")
