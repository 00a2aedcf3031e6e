"""Tables that are directories, through a Glue that keeps to AWS's limits."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pytest
from hive_metastore import ttypes

from catalogs.front import Answer
from catalogs.glue_front import error
from catalogs.sites import pair_of
from failover.steps import fail_over
from harness.lab import Lab
from harness.pair import Pair
from harness.serving import Call

Serve = Callable[[], Answer]


@pytest.fixture
def glues(lab: Lab) -> Iterator[Pair]:
    with pair_of(lab, "glue", "glue", "db-{}") as pair:
        yield pair


def writes(pair: Pair) -> int:
    return sum(count for name, count in pair.west.front.calls.items() if "Get" not in name)


@pytest.mark.parametrize("count", [130, pytest.param(2500, marks=pytest.mark.slow)])
def test_a_hive_database_moves_to_glue_and_comes_back_as_it_was(lab: Lab, count: int) -> None:
    with pair_of(lab, "hive", "glue") as pair:
        east, west, comment = pair.east, pair.west, "first line\n" + "x" * 245
        east.create_table("t", partitioned_by=["day"])
        with east.altering("t") as table:
            table.sd.cols[0].comment = comment
        east.add_partitions("t", map(str, range(count)))
        east.create_table("counted", {"f": b"1,a\n"})
        counts = ttypes.ColumnStatisticsData(longStats=ttypes.LongColumnStatsData(1, 9, 0, 4))
        subject = ttypes.ColumnStatisticsDesc(True, east.database, "counted")
        east.thrift.update_table_column_statistics(
            ttypes.ColumnStatistics(subject, [ttypes.ColumnStatisticsObj("id", "int", counts)], engine="hive")
        )
        key = ttypes.SQLPrimaryKey(
            east.database, "counted", "id", 1, f"key_{east.database}", False, False, False, "hive"
        )
        east.thrift.add_primary_key(ttypes.AddPrimaryKeyRequest([key]))
        east.thrift.create_function(ttypes.Function("f", east.database, "org.example.F", "hive", 1, 0, 1, []))

        warnings = " ".join(pair.run("plan").report["warnings"])
        assert "of t: a column's comment is cut" in warnings
        assert "of counted: constraints are left out" in warnings
        pair.run("sync")
        assert west.table("t")["StorageDescriptor"]["Columns"][0]["Comment"] == comment.replace("\n", " ")[:255]
        assert (len(west.partitions("t")), west.contents("t")) == (count, east.contents("t"))
        copied = west.glue.get_column_statistics_for_table(
            DatabaseName=west.database, TableName="counted", ColumnNames=["id"]
        )
        assert copied["ColumnStatisticsList"][0]["StatisticsData"]["LongColumnStatisticsData"]["MaximumValue"] == 9
        assert west.glue.get_user_defined_function(DatabaseName=west.database, FunctionName="f")
        before = writes(pair)
        pair.run("sync")
        assert writes(pair) == before

        fail_over(pair)
        west.add_partitions("t", ["new"])
        west.create(west.define("crawled", Description="Only Glue has this"))
        west.write(west.location("crawled"), {"f": b"7,g\n"})
        pair.run("sync")
        fail_over(pair.swapped())
        pair.run("sync")

        assert (len(east.partitions("t")), east.contents("t", "new")) == (count + 1, {"part-0": b"0,new\n"})
        assert [it.cols[0].comment for it in (east.table("t").sd, east.partitions("t")["0",].sd)] == [comment] * 2
        assert east.thrift.get_primary_keys(ttypes.PrimaryKeysRequest(east.database, "counted", "hive")).primaryKeys
        assert east.thrift.get_database(east.database).ownerName == "hive"
        assert (east.table("crawled").tableType, east.rows("crawled")) == ("EXTERNAL_TABLE", [(7, "g")])
        assert (west.table("crawled")["Description"], west.front.archived) == ("Only Glue has this", 0)


def test_glues_own_fields_and_2500_partitions_arrive_through_throttling_and_failed_items(glues: Pair) -> None:
    east, west, turns = glues.east, glues.west, itertools.count()
    definition = east.define("t", "day", Description="Orders")
    definition["StorageDescriptor"]["Columns"][0]["Parameters"] = {"iceberg.field.id": "1"}
    definition["StorageDescriptor"]["AdditionalLocations"] = [
        more := f"{east.external_warehouse}/{east.database}.db/more"
    ]
    east.create(definition)
    east.create(east.define("link", TargetTable={"DatabaseName": "other", "Name": "t"}))
    east.write(more, {"f": b"1,a\n"})
    east.add_partitions("t", map(str, range(2500)), files_each=0)

    def unsteady(front: Any) -> Callable[[str, Call, Serve], Answer]:
        def rule(name: str, call: Call, serve: Serve) -> Answer:
            turn, given = next(turns), call.json
            member = {"BatchCreatePartition": "PartitionInputList", "BatchGetPartition": "PartitionsToGet"}.get(name)
            if turn % 7 == 0:
                return error("Throttling", "Rate exceeded")
            if not member or turn % 3 or len(given[member]) < 2:
                return serve()
            left = given[member].pop()
            answer = front.forward(replace(call, body=json.dumps(given).encode()))
            failure = {"PartitionValues": left["Values"], "ErrorDetail": {"ErrorCode": "InternalServiceException"}}
            return Answer(200, answer.json | ({"UnprocessedKeys": [left]} if "Get" in name else {"Errors": [failure]}))

        return rule

    for site in (east, west):
        site.front.page_size, site.front.rule = 1, unsteady(site.front)
    assert "a link to a table elsewhere" in glues.run("sync", expect=3).findings()["link"]
    for site in (east, west):
        site.front.rule = lambda _name, _call, serve: serve()

    copy = west.table("t")
    assert (copy["Description"], copy["StorageDescriptor"]["Columns"]) == (
        "Orders",
        definition["StorageDescriptor"]["Columns"],
    )
    assert [west.files.contents(it) for it in copy["StorageDescriptor"]["AdditionalLocations"]] == [{"f": b"1,a\n"}]
    assert west.partitions("t").keys() == east.partitions("t").keys()


def test_an_item_that_fails_inside_a_successful_batch_is_named(glues: Pair) -> None:
    glues.east.create(glues.east.define("t", "day"))
    glues.east.add_partitions("t", ["1"])
    failure = {"PartitionValues": ["1"], "ErrorDetail": {"ErrorCode": "ResourceNumberLimitExceededException"}}
    glues.west.front.rule = lambda name, _, serve: (
        Answer(200, {"Errors": [failure]}) if name == "BatchCreatePartition" else serve()
    )
    assert "ResourceNumberLimitExceeded" in glues.run("sync", expect=3).findings()["t"]


def test_a_lost_grant_that_looks_like_an_empty_database_drops_nothing(glues: Pair) -> None:
    glues.east.create(glues.east.define("t"))
    glues.run("sync")
    glues.east.front.hidden.add("t")
    assert "hides it" in glues.run("sync", expect=3).findings()["t"]
    assert glues.west.table_names() == ["t"]


def test_a_write_at_the_standby_just_before_an_update_is_not_overwritten(glues: Pair) -> None:
    east, west = glues.east, glues.west
    east.create(east.define("t"))
    glues.run("sync")
    east.glue.update_table(DatabaseName=east.database, TableInput=east.define("t", Description="ours"))

    def intrude(name: str, _: Call, serve: Serve) -> Answer:
        if name == "UpdateTable":
            west.front.rule = lambda _name, _call, serve: serve()
            west.glue.update_table(DatabaseName=west.database, TableInput=west.define("t", Description="theirs"))
        return serve()

    west.front.rule = intrude
    glues.run("sync", expect=None)
    waiting = glues.run("sync", expect=5)
    assert west.table("t")["Description"] == "theirs"
    glues.approve(waiting)
    assert west.table("t")["Description"] == "ours"


def test_refusals_name_the_site_the_field_and_the_remedy(glues: Pair) -> None:
    glues.west.front.rule = lambda name, _, serve: error("AccessDenied") if name == "GetDatabase" else serve()
    assert "site west: Glue call GetDatabase" in (told := glues.run("sync", expect=1).stdout)
    assert "glue.credentialsSecretRef glue:GetDatabase" in told
    glues.policy.site_spec(glues.east)["glue"]["region"] = "eu-north-1"
    checks = {
        check["site"]: check for check in glues.run("plan", expect=1).report["checks"] if check["result"] == "Failed"
    }
    assert checks["east"]["remedy"].startswith("check glue.credentialsSecretRef, glue.region")
    assert "AWS4-HMAC" not in str(checks)
    glues.policy.site_spec(glues.east)["icebergRest"] = {"uri": "http://unused"}
    assert "site east has more than one catalog" in glues.run("plan", expect=2).stderr
    for field in ("glue", "icebergRest"):
        del glues.policy.site_spec(glues.east)[field]
    assert "spec.sites[0]: site east has no catalog" in glues.run("plan", expect=2).stderr
