"""Schemas that lie in a file, and schema changes that a metastore refuses as an alter."""

import json

import pytest
from hive_metastore.ttypes import InvalidOperationException

from harness import objects
from harness.compare import mapped
from harness.pair import Pair
from harness.transactions import Insert, create_transactional


def avro_schema(*fields: str) -> bytes:
    typed = [{"name": name, "type": "int", "default": 0} for name in fields]
    return json.dumps({"type": "record", "name": "event", "fields": typed}).encode()


def test_a_column_changes_type_without_losing_partitions_or_copying_files_again(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    # Dropping this table with its data would delete the files.
    east.create_table("t", partitioned_by=["p"], parameters={"external.table.purge": "true"})
    east.add_partition("t", "in", files={"f": b"1,x\n"})
    east.add_partition("t", "out", files={"f": b"2,y\n"}, location=f"{east.root}/landing/{east.database}")
    objects.add_not_null(east, "t", f"{east.database}_nn")
    objects.set_statistics(east, "t", 10, "p=in")
    pair.run("sync")
    with pytest.raises(InvalidOperationException, match="incompatible"), west.altering("t") as table:
        table.sd.cols[1].type = "struct<a:string>"
    store = pair.proxy_s3(east)

    # Then the struct gains a field, which only some metastores refuse.
    for struct in ("struct<a:string>", "struct<a:string,b:int>"):
        east.change_columns("t", id="int", name=struct)
        for value in ("in", "out"):
            with east.altering("t", value) as partition:
                partition.sd.cols[1].type = struct
        pair.run("sync")
        pair.assert_equal()

    assert west.sql("select id, name.a, name.b from t") == [(1, "x", None), (2, "y", None)]
    assert store.files_read() == set()
    pair.assert_settled()


def test_columns_are_dropped_reordered_and_retyped_in_every_kind_of_table(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    east.create_table("owned", {"f": b"1,2\n"}, managed=True)
    east.create_table("swapped", {"f": b"1,2\n"})
    east.create_table("shorter", {"f": b"1,2\n"})
    create_transactional(east, "journal", full=False)
    Insert(east, "journal", (1, "2")).commit()
    pair.run("sync")

    for table in ("owned", "journal"):
        east.change_columns(table, id="int", name="int")
    east.change_columns("swapped", name="string", id="int")
    east.change_columns("shorter", name="string")
    Insert(east, "journal", (3, "4")).commit()
    pair.run("sync")

    assert [west.rows(table) for table in ("owned", "swapped", "shorter")] == [[(1, 2)], [("1", 2)], [("1",)]]
    assert west.rows("journal") == [(1, 2), (3, 4)]
    pair.assert_settled()


def test_an_avro_schema_file_is_copied_once_and_read_from_the_standby(any_pair: Pair) -> None:
    pair, east, west = any_pair, any_pair.east, any_pair.west
    url = f"{east.root}/schemas/{east.database}/event.avsc"
    east.files.write(url, avro_schema("id"))
    east.sql(
        "create external table events partitioned by (p string) stored as avro"
        f" tblproperties ('avro.schema.url'='{url}')",
        "insert into events partition (p='1') values (7)",
    )
    east.add_partition("events", "2")
    for value in "12":
        with east.altering("events", value) as partition:
            partition.sd.serdeInfo.parameters["avro.schema.url"] = url
    store = pair.proxy_s3(east)

    pair.run("sync")

    pair.assert_equal()
    assert west.table("events").parameters["avro.schema.url"] == mapped(url, east, west)
    assert len([request for request in store.requests if (request.method, request.uri) == ("GET", url)]) == 1
    assert west.rows("events") == [(7, "1")]

    east.files.write(url, avro_schema("id", "added"))
    pair.run("sync")
    assert west.rows("events") == [(7, 0, "1")]
    pair.assert_settled()
