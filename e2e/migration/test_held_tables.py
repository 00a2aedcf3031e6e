"""A change that would break the rule holds its table at the last good version, says why, and stops no other table."""

import pytest

from harness.compare import snapshot
from harness.pair import MakePair, Pair
from migration.legacy import ALICE, BOB, HIVE, assert_converted, chown, legacy_pair, legacy_table

pytestmark = pytest.mark.usefixtures("root")


@pytest.fixture
def pair(make_pair: MakePair) -> Pair:
    pair = legacy_pair(make_pair)
    pair.east.create_table("bystander")
    return pair


def assert_held(pair: Pair, *words: str) -> None:
    """A cycle leaves the table `t` alone though it has a new file, and names it with these words."""
    east, west = pair.east, pair.west
    for name in ("t", "bystander"):
        values = next(iter(east.partitions(name)), ())
        east.write(east.location(name, *values), {"later": b"9,later\n"})
    before = snapshot(west)

    # The second cycle sees no new change, and must still hold the table.
    for _ in range(2):
        held = pair.run("sync", expect=3).findings()
        assert list(held) == ["t"]
        assert all(word in held["t"] for word in words), held

    after = snapshot(west)
    assert west.contents("bystander") == {"later": b"9,later\n"}
    for state in (before, after):
        del state["bystander"], state[west.location("bystander")]
    assert after == before


def test_a_table_whose_directory_changes_owner_is_held_and_can_be_copied_afresh(pair: Pair) -> None:
    directory = legacy_table(pair, "t", HIVE)
    pair.run("sync")

    chown(directory, ALICE)
    assert_held(pair, "owner", HIVE, ALICE, "exclude")

    pair.policy.spec["tables"] = {"exclude": "t"}
    pair.run("sync")
    del pair.policy.spec["tables"]
    pair.run("sync")
    assert_converted(pair, "t")


def test_a_new_partition_with_another_owner_holds_its_table_until_it_gets_the_tables(pair: Pair) -> None:
    legacy_table(pair, "t", ALICE, partitioned_by=["p"])
    chown(pair.east.add_partition("t", "1", files={"f": b"1,a\n"}), ALICE)
    pair.run("sync")

    directory = pair.east.add_partition("t", "2", files={"f": b"2,b\n"})
    chown(directory, BOB)
    assert_held(pair, "p=2", BOB, ALICE)

    chown(directory, ALICE)
    pair.run("sync")
    assert_converted(pair, "t")


def test_a_changed_migration_owner_holds_the_tables_whose_type_it_would_change(pair: Pair) -> None:
    legacy_table(pair, "t", ALICE)
    legacy_table(pair, "external_either_way", BOB)
    pair.run("sync")

    pair.policy.spec["migration"]["owner"] = ALICE
    assert_held(pair, "migration.owner", "back")

    pair.policy.spec["migration"]["owner"] = HIVE
    pair.run("sync")
    assert_converted(pair, "t")
