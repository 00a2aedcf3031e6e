"""Column statistics, owners, comments and properties."""

from typing import Any

from hive_metastore.ttypes import PrincipalType

from harness import objects
from harness.pair import Pair
from harness.site import Site


def described(site: Site) -> tuple[Any, ...]:
    database = site.thrift.get_database(site.database)
    properties = {key: value for key, value in database.parameters.items() if key != "repl.target.for"}
    return database.ownerName, database.ownerType, database.description, properties


def test_column_statistics_are_set_changed_and_removed(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    east.create_table("flat", {"f": b"1,a\n"})
    east.create_table("parts", partitioned_by=["p"])
    east.add_partitions("parts", ["1", "a:b"])
    for table, partition in [("flat", None), ("parts", "p=1"), ("parts", "p=a%3Ab")]:
        objects.set_statistics(east, table, 10, partition)
    pair.run("sync")
    pair.assert_equal()
    assert objects.statistics(west, "parts").keys() == {("p=1", "id"), ("p=a%3Ab", "id")}

    # Only the figures change, and no definition.
    objects.set_statistics(east, "flat", 20)
    objects.set_statistics(east, "parts", 30, "p=a%3Ab")
    east.thrift.delete_partition_column_statistics(east.database, "parts", "p=1", "id", "hive")
    pair.run("sync")

    pair.assert_equal()
    assert objects.statistics(west, "flat")["", "id"]["highValue"] == 20
    assert objects.statistics(west, "parts").keys() == {("p=a%3Ab", "id")}
    pair.assert_settled()


def test_statistics_that_hive_computed_arrive_for_each_type(any_pair: Pair) -> None:
    pair = any_pair
    columns = {"i": "1", "s": "'a'", "d": "1.5D", "b": "true", "m": "9.99BD", "y": "date '2026-01-02'"}
    pair.east.sql(
        "create external table typed (i int, s string, d double, b boolean, m decimal(9,2), y date)",
        f"insert into typed select {', '.join(columns.values())}",
        "analyze table typed compute statistics for columns",
    )

    pair.run("sync")

    pair.assert_equal()
    assert {column for _, column in objects.statistics(pair.west, "typed")} == columns.keys()
    pair.assert_settled()


def test_owners_comments_and_properties_are_set_changed_and_removed(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    east.create_table("orders", partitioned_by=["p"], parameters={"comment": "żółć 日本", "goes": "soon"})
    east.add_partitions("orders", "1")

    def describe(owner: str, kind: int, properties: dict[str, str]) -> None:
        database = east.thrift.get_database(east.database)
        database.ownerName, database.ownerType, database.parameters = owner, kind, properties
        database.description = f"kept by {owner}"
        east.thrift.alter_database(east.database, database)
        with east.altering("orders") as table:
            table.owner, table.ownerType = owner, kind
            table.sd.cols[0].comment = f"ask {owner}"
        with east.altering("orders", "1") as partition:
            partition.parameters = properties

    describe("alice", PrincipalType.USER, {"team": "sales", "goes": "soon"})
    pair.run("sync")
    pair.assert_equal()
    assert described(west) == described(east)

    describe("analysts", PrincipalType.ROLE, {"team": "finance"})
    with east.altering("orders") as table:
        del table.parameters["goes"]
    pair.run("sync")

    pair.assert_equal()
    assert described(west) == ("analysts", PrincipalType.ROLE, "kept by analysts", {"team": "finance"})
    assert (west.table("orders").owner, west.table("orders").ownerType) == ("analysts", PrincipalType.ROLE)
    assert "repl.target.for" in west.thrift.get_database(west.database).parameters
    pair.assert_settled()
