"""No file goes that a table of another policy reaches."""

from collections.abc import Iterator

import pytest

from harness.pair import Pair
from harness.proxy import Verdict, s3_error
from harness.site import Site

ROW = {"f": b"1,a\n"}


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
