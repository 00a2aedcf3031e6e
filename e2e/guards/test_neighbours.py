"""No file goes that a table of another policy reaches."""

from collections.abc import Iterator

import pytest

from harness.command import Run
from harness.pair import Pair
from harness.proxy import Verdict, s3_error
from harness.site import Site

ROW = {"f": b"1,a\n"}
ONE_OR_TWO_DIRECTORIES = pytest.mark.parametrize("marts", ["", "-marts"], ids=["one", "two"], indirect=True)


@pytest.fixture
def staging(pair: Pair) -> Pair:
    pair.east.create_table("t", ROW)
    pair.run("sync")
    return pair


@pytest.fixture
def marts(staging: Pair, request: pytest.FixtureRequest) -> Iterator[Pair]:
    """Its parameter is a suffix for its `replicationDir`."""
    east = staging.east.neighbour()
    marts = Pair(east, Site("west", staging.west.server, east.database, staging.west.root))
    for site in marts.policy.spec["sites"]:
        site["replicationDir"] += getattr(request, "param", "")
    yield marts
    marts.close()


@ONE_OR_TWO_DIRECTORIES
def test_a_table_that_is_renamed_into_another_policy_keeps_its_files(staging: Pair, marts: Pair) -> None:
    staging.east.rename_table("t", "t", into=marts.east)
    marts.east.write(marts.east.location("t"), {"g": b"2,b\n"})
    marts.run("sync")

    report = staging.run("sync").report

    assert staging.west.table_names() == []
    assert marts.west.contents("t") == {**ROW, "g": b"2,b\n"}
    assert report["lastLoad"]["filesRemoved"] == 0
    staging.assert_settled()


@ONE_OR_TWO_DIRECTORIES
def test_a_partition_of_another_policy_keeps_its_part_of_a_dropped_table(staging: Pair, marts: Pair) -> None:
    inner = f"{staging.east.location('t')}/inner"
    staging.east.write(inner, {"g": b"2,b\n"})
    staging.run("sync")
    staging.east.drop_table("t")
    staging.run("dump")
    marts.east.create_table("days", partitioned_by=["p"])
    marts.east.add_partition("days", "1", location=inner)
    marts.run("sync")

    staging.run("load")

    assert marts.west.contents("days", "1") == {"g": b"2,b\n"}
    assert b"1,a\n" in staging.west.kept("trash")


def test_a_policy_that_counts_on_files_which_another_is_removing_does_not_report_success(
    staging: Pair, marts: Pair
) -> None:
    staging.east.rename_table("t", "t", into=marts.east)
    gate = staging.proxy_s3(staging.west).hold(lambda request: request.writes and request.uri.endswith("/t/f"))

    with Run("sync", staging.policy) as removing:
        removing.wait_until(gate.reached)
        assert "another policy" in marts.run("sync", expect=3).findings()["t"]
        gate.open()
        removing.wait()
    marts.run("sync")

    assert marts.west.contents("t") == ROW


def test_a_first_copy_takes_the_files_that_another_policy_wrote_after_its_dump(staging: Pair, marts: Pair) -> None:
    directory = staging.east.create_table("shared", ROW)
    marts.east.create_table("shared", location=directory)
    marts.run("dump")
    staging.run("sync")

    marts.run("load")

    assert marts.west.contents("shared") == ROW


@pytest.mark.parametrize("marts", ["-marts"], indirect=True)
def test_a_database_that_cannot_be_read_keeps_what_the_primary_still_has(staging: Pair, marts: Pair) -> None:
    deleted = staging.east.create_table("deleted", {"f": b"3,c\n"})
    staging.run("sync")
    staging.east.rename_table("t", "t", into=marts.east)
    marts.run("sync")
    staging.east.drop_table("deleted")
    staging.east.files.delete(f"{deleted}/f")
    name = marts.west.database.encode()
    # The metastore refuses a name that begins with the mark of a catalog and names none.
    staging.proxy_metastore(staging.west).on_request = lambda call: (
        call.replace(name, b"@" + name[1:]) if b"get_all_tables" in call else call
    )

    result = staging.run("sync")

    assert staging.west.table_names() == []
    assert marts.west.contents("t") == ROW
    assert b"3,c\n" in staging.west.kept("trash")
    assert result.report["lastLoad"]["filesRemoved"] == 1
    assert "stay where they are" in result.stderr


def answer_for_record(pair: Pair, neighbour: Pair, reply: bytes) -> None:
    record = f"{neighbour.west.replication_dir}/{neighbour.west.database}/record.json"
    pair.proxy_s3(pair.west).rule = lambda request: reply if request.uri == record else Verdict.FORWARD


def test_a_policy_does_not_count_on_the_files_of_one_whose_record_is_out_of_reach(staging: Pair, marts: Pair) -> None:
    staging.east.rename_table("t", "t", into=marts.east)
    answer_for_record(marts, staging, s3_error(501, "NotImplemented"))

    assert f"{staging.west.database} cannot be read" in marts.run("sync", expect=3).findings()["t"]
    assert marts.west.table_names() == []


def test_a_record_that_the_user_may_not_read_stops_no_policy(staging: Pair, marts: Pair) -> None:
    staging.east.rename_table("t", "t", into=marts.east)
    answer_for_record(marts, staging, s3_error(403, "AccessDenied"))

    marts.run("sync")

    assert marts.west.contents("t") == ROW
