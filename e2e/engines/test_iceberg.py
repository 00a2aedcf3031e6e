"""Iceberg tables that pyiceberg writes. Spark's, with position deletes, are in test_spark.py."""

import json

import pytest

from engines import iceberg
from engines.buckets import LONGER, SHORTER, with_bucket
from failover.steps import fail_over, force
from harness.command import Run
from harness.kills import killed_at
from harness.pair import MakePair, Pair
from harness.proxy import Verdict
from harness.site import Site


def assert_same_history(pair: Pair, name: str = "t") -> None:
    assert iceberg.history(pair.west, name) == iceberg.history(pair.east, name)
    assert len(iceberg.audit(pair.west, name)) == len(iceberg.audit(pair.east, name))


def expire_all_but_the_last(site: Site) -> None:
    """pyiceberg deletes no files, so this does what Iceberg's own cleaner would."""
    table, before = iceberg.load(site, "t"), iceberg.audit(site, "t")
    table.maintenance.expire_snapshots().by_ids([each.snapshot_id for each in table.snapshots()[:-1]]).commit()
    for file in before - iceberg.audit(site, "t"):
        site.files.delete(file)


@pytest.mark.parametrize(("version", "bucket", "west"), [("1", SHORTER, "west3"), ("2", LONGER, "west4")])
def test_every_snapshot_reads_the_same_and_orphans_stay_behind(
    make_pair: MakePair, version: str, bucket: str, west: str
) -> None:
    pair = with_bucket(make_pair("east3", west), bucket)
    table = iceberg.create(pair.east, "t", 1, 2, **{"format-version": version})
    table.delete("id = 1")
    iceberg.create(pair.east, "empty")
    pair.east.write(f"{table.location()}/data", {"uncommitted.parquet": b"half"})

    pair.run("sync")

    assert iceberg.ids(pair.west, "t") == [2]
    assert_same_history(pair)
    assert iceberg.ids(pair.west, "empty") == []
    assert not [file for file in pair.west.data_files() if "uncommitted" in file]
    pair.assert_settled()
    pair.run("verify", "--checksum")


def test_a_later_cycle_reads_only_what_is_new_and_follows_compaction_and_expiry(pair: Pair) -> None:
    east, west = pair.east, pair.west
    table = iceberg.create(east, "t", 1, 2, 3)
    pair.run("sync")
    store, before = pair.proxy_s3(east), iceberg.audit(east, "t")
    pair.run("sync")
    assert store.files_read() == set()

    table.append(iceberg.batch(4))
    pair.run("sync")
    assert store.files_read() == iceberg.audit(east, "t") - before
    assert_same_history(pair)

    # The first files are still live after the snapshots that added them have gone.
    expire_all_but_the_last(east)
    pair.run("sync")
    assert list(iceberg.history(west, "t").values()) == [[1, 2, 3, 4]]

    iceberg.load(east, "t").overwrite(iceberg.batch(1, 2, 3, 4))
    expire_all_but_the_last(east)
    pair.run("sync")
    assert_same_history(pair)
    assert len([file for file in west.data_files() if file.endswith(".parquet")]) == 1


def test_the_standby_is_at_a_whole_snapshot_after_a_kill_at_any_write(pair: Pair) -> None:
    table = iceberg.create(pair.east, "t", 1)
    pair.run("sync")
    table.overwrite(iceberg.batch(2))
    expire_all_but_the_last(pair.east)
    proxies = [pair.proxy_s3(pair.west), pair.proxy_metastore(pair.west)]

    seen, nth = set(), 1
    while killed_at("sync", pair, proxies, lambda request: request.writes, nth, Verdict.FORWARD):
        iceberg.audit(pair.west, "t")
        seen.add(tuple(iceberg.ids(pair.west, "t")))
        nth += 1

    assert seen | {(2,)} == {(1,), (2,)}
    assert_same_history(pair)


@pytest.mark.parametrize("suffix", [".parquet", "-m0.avro"])
def test_a_file_that_the_primary_has_lost_holds_the_table_and_stays_at_the_standby(pair: Pair, suffix: str) -> None:
    table = iceberg.create(pair.east, "t", 1)
    pair.run("sync")
    (lost,) = (file for file in iceberg.audit(pair.east, "t") if file.endswith(suffix))
    table.append(iceberg.batch(2))
    pair.east.files.delete(lost)

    assert f"{lost}, which is missing" in pair.run("sync", expect=3).findings()["t"]
    assert iceberg.ids(pair.west, "t") == [1]


def test_an_expiry_during_the_scan_is_followed(pair: Pair) -> None:
    table = iceberg.create(pair.east, "t", 1)
    gate = pair.proxy_s3(pair.east).hold(lambda request: "list-type" in request.query and "/t/" in request.query)

    with Run("sync", pair.policy) as run:
        run.wait_until(gate.reached)
        table.overwrite(iceberg.batch(2))
        expire_all_but_the_last(pair.east)
        gate.open()
        run.wait()

    assert iceberg.ids(pair.west, "t") == [2]


def test_a_manifest_that_the_standby_loses_or_changes_is_written_again(pair: Pair) -> None:
    iceberg.create(pair.east, "t", 1, 2)
    pair.run("sync")
    first, second = (file for file in iceberg.audit(pair.west, "t") if file.endswith("-m0.avro"))

    pair.west.files.delete(first)
    assert list(pair.run("verify", expect=3).findings("differences")) == ["t"]
    pair.run("sync")
    assert_same_history(pair)

    pair.west.files.write(second, b"theirs")
    pair.approve(pair.sync_needing_approval())
    assert_same_history(pair)


def test_files_outside_the_directory_arrive_and_new_ones_would_be_written_at_the_standby(pair: Pair) -> None:
    shared = f"lake/{pair.east.database}"
    for name in "tu":
        iceberg.create(pair.east, name, 1, write_data_path=f"{pair.east.root}/{shared}")
    pair.policy.spec["tables"] = {"exclude": "u"}

    pair.run("sync")

    assert_same_history(pair)
    moved = f"{pair.west.external_warehouse}/{shared}"
    assert len(pair.west.files.names(moved)) == 1
    assert iceberg.load(pair.west, "t").properties["write.data.path"] == moved
    pair.run("verify")


def test_the_promoted_table_is_written_to_and_fails_back_without_copying_its_data_again(make_pair: MakePair) -> None:
    pair = with_bucket(make_pair(), LONGER)
    east, west, back = pair.east, pair.west, pair.swapped()
    table = iceberg.create(east, "t", 1)
    east.write(f"{table.location()}/data", {"orphan.parquet": b"half"})
    pair.run("sync")
    fail_over(pair)
    old = {file for file in iceberg.audit(west, "t") if file.endswith(".parquet")}
    iceberg.load(west, "t").append(iceberg.batch(2))
    store = pair.proxy_s3(west)

    back.run("sync")

    assert store.files_read().isdisjoint(old)
    assert_same_history(back)
    fail_over(back)
    iceberg.load(east, "t").append(iceberg.batch(3))
    pair.run("sync")
    assert iceberg.ids(west, "t") == [1, 2, 3]
    assert_same_history(pair)


def test_a_table_outside_the_roots_is_written_in_its_old_place_after_a_failback(pair: Pair) -> None:
    east, back, lake = pair.east, pair.swapped(), f"{pair.east.root}/lake/{pair.east.database}"
    iceberg.create(east, "t", 1, location=f"{lake}/t", write_data_path=f"{lake}/data")
    pair.run("sync")
    fail_over(pair)
    back.run("sync")
    fail_over(back)

    table = iceberg.load(east, "t")
    assert (table.location(), table.properties["write.data.path"]) == (f"{lake}/t", f"{lake}/data")
    table.append(iceberg.batch(2))
    pair.run("sync")
    assert iceberg.ids(pair.west, "t") == [1, 2]


def test_the_old_primary_keeps_the_original_of_an_imported_file(pair: Pair) -> None:
    east, west, back = pair.east, pair.west, pair.swapped()
    source = east.create_table("source", {"other": b"not imported"})
    pair.policy.spec["tables"] = {"exclude": "source"}
    iceberg.create(east, "t")
    iceberg.import_file(east, "t", f"{source}/f.parquet", 1)
    originals = east.contents("source")
    pair.run("sync")
    fail_over(pair)
    back.run("sync")

    iceberg.load(west, "t").overwrite(iceberg.batch(1))
    expire_all_but_the_last(west)
    back.run("sync")

    assert east.contents("source") == originals
    assert_same_history(back)
    back.assert_settled()


def test_a_dropped_table_takes_only_its_own_files_from_a_shared_directory(pair: Pair) -> None:
    east, shared = pair.east, f"{pair.east.root}/lake/{pair.east.database}"
    for name in "tu":
        iceberg.create(east, name, 1, write_data_path=shared)
    pair.policy.spec["tables"] = {"exclude": "u"}
    pair.run("sync")
    fail_over(pair)

    pair.west.drop_table("t")
    pair.swapped().run("sync")

    assert (east.table_names(), iceberg.ids(east, "u"), len(east.files.names(shared))) == (["u"], [1], 1)


def test_a_forced_failover_in_the_middle_of_a_copy_leaves_the_last_snapshot(pair: Pair) -> None:
    table = iceberg.create(pair.east, "t", 1)
    pair.run("sync")
    table.append(iceberg.batch(2))
    gate = pair.proxy_s3(pair.east).hold(lambda request: request.uri.endswith(".parquet"))
    with Run("sync", pair.policy) as run:
        run.wait_until(gate.reached)
    gate.open()

    force(pair)

    iceberg.audit(pair.west, "t")
    iceberg.load(pair.west, "t").append(iceberg.batch(3))
    assert iceberg.ids(pair.west, "t") == [1, 3]


def test_what_is_not_understood_is_named_and_a_dropped_table_is_not_restored_wrongly(pair: Pair) -> None:
    changes = {"newer": {"format-version": 4}, "secret": {"encryption-keys": [{"key-id": "k"}]}}
    for name, change in changes.items():
        pointer = iceberg.create(pair.east, name, 1).metadata_location
        pair.east.files.write(pointer, json.dumps(json.loads(pair.east.files.read(pointer)) | change).encode())
    iceberg.create(pair.east, "t", 1)

    reasons = pair.run("sync", expect=3).findings()

    assert "format 4" in reasons["newer"]
    assert "encrypted" in reasons["secret"]
    assert pair.west.table_names() == ["t"]
    pair.east.drop_table("t")
    pair.run("sync", expect=3)
    assert pair.west.data_files() == set()
    (entry,) = {name.split("/")[0] for name in pair.west.files.names(f"{pair.west.state_dir}/trash")}
    refusal = pair.run("trash restore", entry, "--into", f"{pair.west.database}_x", expect=2)
    assert "t is an Iceberg table" in refusal.stderr
