"""A database's life, through every pairing of Hive versions and stores."""

import pytest
from hive_metastore.ttypes import FieldSchema

from harness.pair import MakePair
from harness.site import Site

ODD_VALUES = ["12:30", "a/b", "100%", "%3A", "k=v", "a+b", "two words", "żółć 日本", "#1", "a?b"]

PAIRINGS = [
    pytest.param("east3", "west3", "s3", "s3", marks=pytest.mark.slow),
    pytest.param("east4", "west4", "s3", "s3", marks=pytest.mark.slow),
    ("east3", "west4", "s3", "s3"),
    pytest.param("east4", "west3", "s3", "s3", marks=pytest.mark.slow),
    ("nolog3", "west3", "file", "file"),
    pytest.param("east4", "west4", "file", "file", marks=pytest.mark.slow),
    pytest.param("east3", "west4", "file", "s3", marks=pytest.mark.slow),
    ("east4", "west3", "s3", "file"),
]


def fill(site: Site) -> None:
    site.create_table("plain", {"grows": b"1,a\n", "goes": b"2,b\n", "same size": b"3,c\n", "empty": b""})
    site.create_table("owned", {"f": b"4,d\n"}, managed=True)
    site.create_table("doomed", {"f": b"5,e\n"})
    site.create_table("no_files")
    site.create_table("parts", partitioned_by=["p", "q"])
    for number, value in enumerate(ODD_VALUES):
        site.add_partition("parts", value, "old", files={"f": f"{number},x\n".encode()})


def change_definitions(site: Site) -> None:
    for number, value in enumerate(ODD_VALUES):
        site.add_partition("parts", "new", value, files={"f": f"{number},y,z\n".encode()})
    for value in ODD_VALUES[1:]:
        site.drop_partition("parts", value, "old")
    table = site.table("parts")
    table.sd.cols.append(FieldSchema("added", "string", "a comment"))
    site.alter_table(table)
    site.drop_table("doomed")


def change_files_with_no_event(site: Site) -> None:
    plain = site.location("plain")
    site.write(plain, {"grows": b"1,a\n6,f\n", "same size": b"3,C\n", "new": b"7,g\n"})
    site.files.delete(f"{plain}/goes")
    site.write(site.location("owned"), {"f": b"4,D\n"})
    site.write(site.location("parts", "12:30", "old"), {"f": b"0,X\n"})


@pytest.mark.parametrize(("east", "west", "east_store", "west_store"), PAIRINGS)
def test_the_standby_follows_every_kind_of_change(
    make_pair: MakePair, east: str, west: str, east_store: str, west_store: str
) -> None:
    pair = make_pair(east, west, (east_store, west_store))
    fill(pair.east)

    first = pair.run("sync").report
    pair.assert_equal()
    assert (first["primary"], first["standby"], first["epoch"]) == ("east", "west", 1)
    assert ("lastEventId" in first) == (east == "east3")
    assert pair.west.thrift.get_database(pair.west.database).parameters["repl.target.for"] == "true"
    pair.assert_settled()

    doomed = pair.west.location("doomed")
    change_definitions(pair.east)
    pair.run("sync")
    pair.assert_equal()
    assert pair.west.files.names(doomed) == []

    change_files_with_no_event(pair.east)
    last = pair.run("sync").report
    pair.assert_equal()
    assert last["lastLoad"]["filesCopied"] == 5
    pair.assert_settled()
    pair.run("verify", "--checksum")

    assert pair.west.rows("plain") == [(1, "a"), (3, "C"), (6, "f"), (7, "g")]
    assert pair.west.rows("owned") == [(4, "D")]
    added = {(number, "y", None, "new", value) for number, value in enumerate(ODD_VALUES)}
    assert set(pair.west.rows("parts")) == {(0, "X", None, "12:30", "old"), *added}


@pytest.mark.parametrize(("east", "west"), [("east3", "west4"), ("east4", "west3")])
def test_what_hiveserver2_wrote_reads_the_same_at_the_standby(make_pair: MakePair, east: str, west: str) -> None:
    pair = make_pair(east, west)
    pair.east.sql(
        "create external table orders (id int, price decimal(9,2)) partitioned by (day string) stored as orc",
        "insert into orders partition (day='2026-01-01 10:00') values (1, 9.99), (2, 0.5)",
    )
    pair.run("sync")
    pair.assert_equal()
    assert len(pair.west.rows("orders")) == 2

    pair.east.sql(
        "alter table orders add columns (note string) cascade",
        "insert overwrite table orders partition (day='2026-01-01 10:00') values (3, 1.25, 'new')",
    )
    pair.run("sync")
    pair.assert_equal()
    assert pair.west.rows("orders") == pair.east.rows("orders")
    pair.assert_settled()


@pytest.mark.slow
def test_more_partitions_than_one_batch_travel_in_few_calls(make_pair: MakePair) -> None:
    pair = make_pair("east4", "west4", ("file", "file"))
    pair.east.create_table("t", partitioned_by=["p"])
    pair.east.add_partitions("t", map(str, range(700)))
    proxies = [pair.proxy_metastore(site) for site in (pair.east, pair.west)]

    pair.run("sync")

    pair.assert_equal()
    assert all(len(proxy.requests) < 100 for proxy in proxies)
