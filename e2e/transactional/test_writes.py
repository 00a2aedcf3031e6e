"""After each kind of write, SELECT through the standby's HiveServer2 gives what the primary's does."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import pytest
from impala.error import Error as QueryError

from harness.command import Result
from harness.lab import Lab
from harness.pair import MakePair, Pair
from harness.site import Site
from harness.transactions import Insert, compact
from harness.wait import eventually

Rows = dict[str, list[tuple[Any, ...]] | str]

FULL = "stored as orc tblproperties ('transactional'='true')"
INSERT_ONLY = (
    "row format delimited fields terminated by ',' stored as textfile"
    " tblproperties ('transactional'='true', 'transactional_properties'='insert_only')"
)
TABLES = {"flat": FULL, "parts": f"partitioned by (p string) {FULL}", "appended": INSERT_ONLY}


def sql(*statements: str) -> Callable[[Site], object]:
    return lambda site: site.sql(*statements)


def abort_then_commit(site: Site) -> None:
    for table, value in [("flat", None), ("parts", "x"), ("appended", None)]:
        Insert(site, table, (0, "aborted"), value).abort()
        Insert(site, table, (5, "e"), value).commit()


def compact_major(site: Site) -> None:
    # The lab's Hive 3 cannot compact an insert-only table.
    compact(site, "major", "flat", *(["appended"] if site.server.version >= 4 else []))


@dataclass(frozen=True)
class Step:
    write: Callable[[Site], object]
    expected: dict[str, str]
    """The tables that it changes, each with its `name` column afterwards, in the order of `id`."""

    def gave(self, found: Rows) -> bool:
        names = {table: "".join(row[1] for row in rows) for table, rows in found.items() if isinstance(rows, list)}
        return names == self.expected


# One statement feeds several tables where it can, because each is a job.
STEPS = {
    "create": Step(
        sql(*(f"create table {name} (id int, name string) {rest}" for name, rest in TABLES.items())),
        {"flat": "", "parts": "", "appended": ""},
    ),
    "insert": Step(
        sql(
            "from (select stack(3, 1, 'a', 'x', 2, 'b', 'x', 3, 'c', 'y:z') as (id, name, p)) s"
            " insert into flat select id, name"
            " insert into parts partition (p) select id, name, p"
            " insert into appended select id, name"
        ),
        {"flat": "abc", "parts": "abc", "appended": "abc"},
    ),
    "update": Step(sql("update parts set name = upper(name) where id > 1"), {"parts": "aBC"}),
    "delete": Step(sql("delete from flat where id = 1"), {"flat": "bc"}),
    "merge": Step(
        sql(
            "merge into flat using parts s on flat.id = s.id"
            " when matched and s.id = 2 then update set name = s.name"
            " when matched then delete"
            " when not matched then insert values (s.id, s.name)"
        ),
        {"flat": "aB"},
    ),
    "minor compaction": Step(lambda site: compact(site, "minor", "flat"), {"flat": "aB"}),
    "abort": Step(abort_then_commit, {"flat": "aBe", "parts": "aBCe", "appended": "abce"}),
    "major compaction": Step(compact_major, {"flat": "aBe", "appended": "abce"}),
    "delete after compaction": Step(sql("delete from flat where id = 2"), {"flat": "ae"}),
    "overwrite": Step(
        sql(
            "from (select 6 id, 'f' name) s"
            " insert overwrite table parts partition (p='x') select id, name"
            " insert overwrite table appended select id, name"
        ),
        {"parts": "Cf", "appended": "f"},
    ),
    "truncate": Step(
        sql("truncate table flat", "truncate table parts partition (p='x')", "truncate table appended"),
        {"flat": "", "parts": "C", "appended": ""},
    ),
    "insert after truncate": Step(
        lambda site: [Insert(site, table, (7, "g")).commit() for table in ("flat", "appended")],
        {"flat": "g", "appended": "g"},
    ),
    "drop partition": Step(sql("alter table parts drop partition (p='y:z')"), {"parts": ""}),
}


@dataclass
class Seen:
    cycle: Result
    primary: Rows
    standby: Rows


@dataclass
class History:
    pairs: dict[str, Pair]
    seen: dict[tuple[str, str], Seen]
    """By step and standby."""


def select(site: Site, step: Step) -> Rows:
    """A query that fails gives its error, so that it fails only its own step's test."""
    found: Rows = {}
    for table in step.expected:
        try:
            found[table] = site.rows(table)
        except QueryError as error:
            found[table] = str(error)
    return found


@pytest.fixture(scope="module", params=["east3", "east4"])
def history(request: pytest.FixtureRequest, make_shared_pair: MakePair, lab: Lab) -> History:
    """Two policies follow one primary, so that each statement serves two pairings."""
    first = make_shared_pair(request.param, "west3")
    east, twin = first.east, copy(first.east)
    twin.replication_dir += "-twin"
    second = Pair(twin, Site("west", *lab.servers("west4"), east.database, "s3a://west4"))
    history = History({"west3": first, "west4": second}, {})
    for name, step in STEPS.items():
        step.write(east)
        # Hive's cleaner can delete files under a SELECT, which then fails or misses rows.
        primary = eventually(partial(select, east, step), step.gave)
        for west, pair in history.pairs.items():
            cycle = pair.run("sync", expect=None)
            history.seen[name, west] = Seen(cycle, primary, select(pair.west, step))
    return history


@pytest.mark.parametrize("west", ["west3", "west4"])
@pytest.mark.parametrize("step", STEPS)
def test_the_standby_gives_the_primarys_rows_after(history: History, step: str, west: str) -> None:
    seen = history.seen[step, west]

    assert seen.cycle.code == 0, seen.cycle
    assert seen.standby == seen.primary


@pytest.mark.parametrize("west", ["west3", "west4"])
def test_the_sites_end_equal_and_verify_agrees(history: History, west: str) -> None:
    # The primary's own services may have altered a table since the last step's cycle.
    history.pairs[west].run("sync")
    history.pairs[west].assert_equal()
    history.pairs[west].run("verify", "--checksum")


@pytest.mark.parametrize("west", ["west3", "west4"])
def test_the_standby_neither_compacts_nor_trusts_the_primarys_row_counts(history: History, west: str) -> None:
    for table in TABLES:
        parameters = history.pairs[west].west.table(table).parameters
        assert parameters["no_auto_compaction"] == "true"
        assert "BASIC_STATS" not in parameters.get("COLUMN_STATS_ACCURATE", "")
        assert "no_auto_compaction" not in history.pairs[west].east.table(table).parameters
