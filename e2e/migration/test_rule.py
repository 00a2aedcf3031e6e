"""A managed table outside the warehouse, whose directory is not Hive's, becomes external at the standby."""

import pytest

from harness.compare import assert_equal_tables, snapshot
from harness.pair import MakePair, Pair
from migration.legacy import ALICE, HIVE, assert_converted, chown, legacy_directory, legacy_pair, legacy_table


@pytest.fixture(scope="module", params=["west4", pytest.param("west3", marks=pytest.mark.slow)])
def migrated(request: pytest.FixtureRequest, root: None, make_shared_pair: MakePair) -> Pair:
    pair = legacy_pair(make_shared_pair, request.param)
    east = pair.east
    legacy_table(pair, "outside_alice", ALICE)
    legacy_table(pair, "outside_hive", HIVE)
    growing = legacy_table(pair, "growing", ALICE)
    legacy_table(pair, "parts", ALICE, partitioned_by=["p"])
    chown(east.add_partition("parts", "1", files={"f": b"1,a\n"}), ALICE)
    chown(east.create_table("inside_alice", {"f": b"1,a\n"}, managed=True), ALICE)
    east.create_table("external_alice", location=legacy_directory(pair, "external_alice", ALICE))
    pair.run("sync")

    east.write(growing, {"no event": b"2,b\n"})
    chown(east.add_partition("parts", "2", files={"f": b"2,b\n"}), ALICE)
    pair.run("sync")
    return pair


def test_a_table_outside_the_warehouse_with_another_owner_becomes_external_at_its_own_path(migrated: Pair) -> None:
    assert_converted(migrated, "outside_alice")
    assert migrated.west.rows("outside_alice") == [(1, "outside_alice")]


def test_a_table_outside_the_warehouse_that_the_migration_owner_owns_stays_managed(migrated: Pair) -> None:
    assert migrated.west.table("outside_hive").tableType == "MANAGED_TABLE"
    assert migrated.west.rows("outside_hive") == [(1, "outside_hive")]


def test_a_table_inside_the_warehouse_stays_managed_whoever_owns_it(migrated: Pair) -> None:
    assert migrated.west.table("inside_alice").tableType == "MANAGED_TABLE"
    assert_equal_tables(migrated.east, migrated.west, "inside_alice")


def test_an_external_table_is_copied_as_it_is(migrated: Pair) -> None:
    assert_equal_tables(migrated.east, migrated.west, "external_alice")


def test_files_that_no_event_names_reach_a_converted_table(migrated: Pair) -> None:
    assert migrated.west.rows("growing") == [(1, "growing"), (2, "b")]


def test_a_new_partition_with_the_tables_owner_reaches_a_converted_table(migrated: Pair) -> None:
    assert_converted(migrated, "parts")
    assert migrated.west.rows("parts") == [(1, "a", "1"), (2, "b", "2")]


def test_a_conversion_is_no_difference_and_is_not_made_again(migrated: Pair) -> None:
    before = snapshot(migrated.west)
    migrated.run("verify", "--checksum")
    migrated.run("sync")
    assert snapshot(migrated.west) == before


@pytest.mark.usefixtures("root")
def test_the_load_decides_from_the_owner_that_the_dump_recorded(make_pair: MakePair) -> None:
    pair = legacy_pair(make_pair)
    directory = legacy_table(pair, "t", ALICE)
    pair.run("dump")

    chown(directory, HIVE)
    pair.run("load")

    assert_converted(pair, "t")


@pytest.mark.usefixtures("root")
@pytest.mark.parametrize(("migration", "kind"), [({}, "EXTERNAL_TABLE"), (None, "MANAGED_TABLE")], ids=["on", "off"])
def test_the_rule_applies_only_when_asked_for_and_its_owner_defaults_to_hive(
    make_pair: MakePair, migration: dict[str, str] | None, kind: str
) -> None:
    pair = legacy_pair(make_pair, "west3")
    legacy_table(pair, "t", HIVE)
    pair.policy.spec["migration"] = migration

    pair.run("sync")

    assert pair.west.table("t").tableType == kind
