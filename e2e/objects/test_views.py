"""Views answer at the standby from the standby's tables, whatever its database is called."""

from harness import objects
from harness.compare import assert_equal_tables
from harness.pair import Pair


def test_views_are_created_altered_renamed_and_dropped(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    east.create_table("orders", {"f": b"1,a\n2,b\n"})
    east.sql(
        "create view late (n comment 'the id', label) comment 'żółć' as select id, name from orders where id > 1",
        # Its name sorts before that of the view it reads.
        "create view a_label as select label from late",
    )
    for name in ("old_name", "doomed", "becomes_table"):
        objects.create_view(east, name, "orders")
    east.create_table("becomes_view", {"f": b"9,z\n"})
    pair.run("sync")
    pair.assert_equal()
    assert west.rows("a_label") == [("b",)]

    east.sql("alter view late as select name as label, id as n from orders where id < 2")
    east.rename_table("old_name", "new_name")
    for name in ("doomed", "becomes_table", "becomes_view"):
        east.drop_table(name)
    east.create_table("becomes_table", {"f": b"3,c\n"})
    objects.create_view(east, "becomes_view", "becomes_table")
    pair.run("sync")

    pair.assert_equal()
    assert west.rows("a_label") == [("a",)]
    assert west.rows("becomes_view") == [(3, "c")]
    pair.assert_no_leftovers()
    pair.assert_settled()


def test_under_another_database_name_views_and_foreign_keys_name_that_database(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    west.database = f"dr_{east.database}"
    east.sql(
        "create external table customers (id int, primary key (id) disable)",
        "create external table orders (id int, name string, foreign key (id) references customers (id) disable)"
        " row format delimited fields terminated by ','",
        f"create view labelled as select id, '{east.database}.orders' as source from {east.database}.orders",
        "create view nested as select * from labelled",
    )
    east.write(east.location("orders"), {"f": b"1,a\n"})

    pair.run("sync")

    assert not west.server.metastore.has_database(east.database)
    assert west.rows("nested") == [(1, f"{east.database}.orders")], "a string is not a name"
    for name in ("customers", "orders"):
        assert_equal_tables(east, west, name)
    pair.run("verify")
    pair.assert_settled()


def test_a_view_with_an_alias_like_the_database_is_right_or_reported(pair: Pair) -> None:
    east, west = pair.east, pair.west
    west.database = f"dr_{east.database}"
    east.create_table("orders", {"f": b"1,a\n"})
    east.sql(f"create view aliased as select {east.database}.name from orders {east.database}")

    result = pair.run("sync", expect=None)

    if "aliased" in west.table_names():
        assert (result.code, west.rows("aliased")) == (0, [("a",)])
    else:
        assert (result.code, list(result.findings())) == (3, ["aliased"])
    assert west.rows("orders") == [(1, "a")]
