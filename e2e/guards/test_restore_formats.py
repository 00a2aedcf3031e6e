"""`trash restore` gives a table that its engine reads, or refuses before it writes anything."""

from hive_metastore import ttypes

from engines import delta
from guards.test_restore import entries, rescue, restore
from harness.pair import MakePair, Pair
from harness.transactions import Insert


def assert_refused(pair: Pair, table: str, words: str) -> None:
    into = rescue(pair)
    refusal = pair.run("trash restore", entries(pair)[-1]["id"], table, "--into", into.database, expect=2)
    assert words in refusal.report["message"]
    assert not into.exists()


def test_a_delta_table_comes_back_only_with_a_whole_version(pair: Pair) -> None:
    east = pair.east
    directories = {name: delta.create(east, name, 1, 2) for name in ("vacuumed", "cleaned", "dropped")}
    pair.run("sync")
    delta.write(east, "vacuumed", 3, mode="overwrite")
    delta.load(east, "vacuumed").vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
    delta.load(east, "cleaned").create_checkpoint()
    east.files.delete(f"{directories['cleaned']}/_delta_log/{0:020}.json")
    east.drop_table("dropped")
    pair.run("sync")

    assert_refused(pair, "vacuumed", "its log is empty")
    assert_refused(pair, "cleaned", "version 0 lacks 1 file")
    assert delta.ids(restore(pair, "dropped"), "dropped") == [1, 2]


def test_a_materialized_view_comes_back_as_a_table_that_answers_no_other_query(make_pair: MakePair) -> None:
    pair = make_pair("east3", "west3")
    east = pair.east
    east.create_table("t")
    parameters = {"transactional": "true", "transactional_properties": "insert_only"}
    view = east.define_table("totals", f"{east.warehouse}/{east.database}.db/totals", [], parameters)
    view.tableType, view.rewriteEnabled = "MATERIALIZED_VIEW", True
    view.viewOriginalText = view.viewExpandedText = f"select * from {east.database}.t"
    view.creationMetadata = ttypes.CreationMetadata("hive", east.database, "totals", {f"{east.database}.t"})
    east.thrift.create_table(view)
    Insert(east, "totals", (1, "a")).commit()
    pair.run("sync")
    east.drop_table("totals")
    pair.run("sync")

    into = restore(pair)

    assert (into.table("totals").tableType, into.table("totals").rewriteEnabled) == ("MANAGED_TABLE", False)
    assert list(into.contents("totals").values()) == [b"1,a\n"]
