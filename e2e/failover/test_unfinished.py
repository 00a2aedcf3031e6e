"""Hive 4 refuses to alter a database that has no owner, and a promotion completes all the same."""

from hive_metastore import ttypes

from failover.steps import fail_over, force, properties
from harness.pair import MakePair


def test_a_database_with_no_owner_makes_a_round_trip_through_hive_4(make_pair: MakePair) -> None:
    pair = make_pair("east3", "west4")
    database = pair.east.thrift.get_database(pair.east.database)
    database.ownerName = None
    pair.east.thrift.alter_database(pair.east.database, database)
    pair.east.create_table("t", {"a": b"1,a\n"})
    pair.run("sync")
    fail_over(pair, "--dry-run")
    assert (fail_over(pair).report["phase"], properties(pair.west)) == ("Completed", {})
    pair.run("sync")
    fail_over(pair.swapped())
    after = pair.east.thrift.get_database(pair.east.database)
    assert (after.ownerName, after.ownerType) == (None, database.ownerType)


def test_a_standby_that_already_has_a_null_owner_is_promoted(make_pair: MakePair) -> None:
    pair = make_pair("east3", "west4")
    pair.east.create_table("t", {"a": b"1,a\n"})
    pair.run("sync")
    database = pair.west.thrift.get_database(pair.west.database)
    database.ownerName, database.ownerType = None, ttypes.PrincipalType.ROLE
    pair.west.thrift.alter_database(pair.west.database, database)
    assert (force(pair).report["phase"], properties(pair.west)) == ("Completed", {})
