"""Write ids belong to a table, not to its name."""

import pytest

from harness.pair import Pair
from harness.transactions import Insert, create_transactional

A, B, C = (1, "a"), (2, "b"), (3, "c")


def test_a_renamed_table_keeps_its_rows_and_takes_new_ones_without_being_copied_again(pair: Pair) -> None:
    east, west = pair.east, pair.west
    pair.run("sync")
    east.sql("alter table ledger rename to book", "alter table journal rename to ledger")
    store = pair.proxy_s3(east)

    pair.run("sync")

    assert west.table_names() == ["book", "ledger"]
    assert store.files_read() == set()
    for table, row in [("book", B), ("ledger", C)]:
        Insert(east, table, row).commit()
    pair.run("sync")
    assert (west.rows("book"), west.rows("ledger")) == ([A, B], [A, C])
    pair.assert_no_leftovers()


def test_a_table_made_again_under_its_name_shows_only_its_new_rows(pair: Pair) -> None:
    east, west = pair.east, pair.west
    Insert(east, "ledger", B).commit()
    pair.run("sync")
    # The ledger ends at a lower write id than before. The journal has the same file name, size and write id.
    for table in ("ledger", "journal"):
        east.drop_table(table)
        create_transactional(east, table, full=table == "ledger")
        Insert(east, table, C).commit()

    pair.run("sync")
    assert (west.rows("ledger"), west.rows("journal")) == ([C], [C])

    Insert(east, "ledger", (4, "d")).commit()
    pair.run("sync")
    assert west.rows("ledger") == [C, (4, "d")]


@pytest.mark.slow
def test_a_delete_by_hand_at_the_standby_is_undone_once_approved(pair: Pair) -> None:
    pair.run("sync")
    pair.west.sql("delete from ledger where id = 1")
    assert pair.west.rows("ledger") == []

    assert "ledger" in pair.run("verify", expect=3).findings("differences")
    pair.approve(pair.sync_needing_approval())

    assert pair.west.rows("ledger") == [A]


@pytest.mark.slow
def test_a_table_that_becomes_transactional_keeps_its_original_rows(pair: Pair) -> None:
    east, west = pair.east, pair.west
    east.create_table("converted", {"000000_0": b"1,a\n"}, location=f"{east.warehouse}/{east.database}.db/converted")
    pair.run("sync")
    with east.altering("converted") as table:
        table.tableType = "MANAGED_TABLE"
        del table.parameters["EXTERNAL"]
    east.sql(
        "alter table converted set tblproperties ('transactional'='true', 'transactional_properties'='insert_only')"
    )
    Insert(east, "converted", B).commit()

    pair.run("sync")

    assert west.rows("converted") == east.rows("converted") == [A, B]


@pytest.mark.slow
def test_bucketed_tables_added_columns_and_create_as_select_read_the_same(pair: Pair) -> None:
    east, west = pair.east, pair.west
    full = "stored as orc tblproperties ('transactional'='true')"
    east.sql(
        f"create table derived {full} as select * from ledger",
        f"create table bucketed (id int, name string) clustered by (id) into 3 buckets {full}",
        "insert into bucketed values (1, 'a'), (2, 'b'), (3, 'c')",
    )
    pair.run("sync")
    east.sql("alter table bucketed add columns (note string)", "update bucketed set note = 'new' where id > 1")

    pair.run("sync")

    assert west.rows("derived") == [A]
    assert west.rows("bucketed") == [(*A, None), (*B, "new"), (*C, "new")]
    assert west.sql("select count(*) from bucketed") == [(3,)]
