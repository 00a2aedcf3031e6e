"""Which files are copied, and what becomes of those that are removed."""

import random

import pytest

from harness.files import Uri
from harness.pair import MakePair, Pair
from harness.proxy import Verdict, s3_error

STORES = [("s3", "s3"), ("file", "file")]


@pytest.mark.parametrize("east_store", ["s3", "file"])
def test_a_large_file_is_uploaded_in_parts(make_pair: MakePair, east_store: str) -> None:
    pair = make_pair(stores=(east_store, "s3"))
    content = random.Random(1).randbytes((70 << 20) + 1)
    directory = pair.east.create_table("t", {"large": content})

    pair.run("sync")

    pair.assert_equal()
    _, bucket, path = Uri.parse(pair.west.location("t"))
    assert "-" in pair.west.server.s3.head_object(Bucket=bucket, Key=f"{path}/large")["ETag"], "not multipart"

    pair.east.write(directory, {"large": content[::-1]})
    pair.run("sync")
    pair.assert_equal()


@pytest.mark.parametrize("takes_crc", [True, False], ids=["CRC-32", "MD5"])
def test_a_part_that_is_damaged_on_its_way_is_sent_again(pair: Pair, takes_crc: bool) -> None:
    pair.east.create_table("t", {"large": b"honey" * (2 << 20)})
    store, damaged, sent = pair.proxy_s3(pair.west), [], []
    refusals = [] if takes_crc else [s3_error(501, "NotImplemented")]
    store.rule = lambda request: refusals.pop() if refusals and request.method == "POST" else Verdict.FORWARD

    def damage(chunk: bytes) -> bytes:
        sent.append(b"x-amz-checksum-crc32:" in chunk)
        if damaged or b"honey" not in chunk:
            return chunk
        damaged.append(chunk)
        return chunk.replace(b"honey", b"money", 1)

    store.on_request = damage
    pair.run("sync")

    assert (len(damaged), any(sent)) == (1, takes_crc)
    pair.assert_equal()


@pytest.mark.parametrize("stores", [("s3", "file"), ("file", "s3")], ids="-".join)
def test_file_names_survive_byte_for_byte(make_pair: MakePair, stores: tuple[str, str]) -> None:
    pair = make_pair(stores=stores)
    names = [
        "a b",
        " a ",
        "a+b",
        "a%20b",
        "a%",
        "a#1",
        "a?b",
        "a&b<c>",
        "a\\b",
        "é",
        "e\u0301",
        "_SUCCESS",
        "sub/dir/f",
    ]
    directory = pair.east.create_table("t", {name: name.encode() for name in names})
    pair.run("sync")
    pair.assert_equal()

    for name in names[::2]:
        pair.east.files.delete(f"{directory}/{name}")
    pair.east.write(directory, dict.fromkeys(names[1::2], b"new"))
    pair.run("sync")
    pair.assert_equal()


@pytest.mark.parametrize("stores", STORES, ids="-".join)
def test_an_emptied_partition_stays_and_can_be_queried(make_pair: MakePair, stores: tuple[str, str]) -> None:
    pair = make_pair(stores=stores)
    pair.east.create_table("t", partitioned_by=["p"])
    pair.east.add_partitions("t", ["1", "10"])
    pair.east.add_partition("t", "never filled")
    pair.run("sync")

    pair.east.files.delete(f"{pair.east.location('t', '1')}/part-0")
    pair.run("sync")

    pair.assert_equal()
    assert pair.west.rows("t") == [(0, "10", "10")]


def test_whatever_is_removed_or_overwritten_is_in_the_trash(make_pair: MakePair) -> None:
    pair = make_pair(stores=("file", "file"))
    east, west = pair.east, pair.west
    kept = east.create_table("kept", {"a": b"deleted", "b": b"overwritten", "c": b"untouched"})
    east.create_table("dropped", {"f": b"in a dropped table"}, managed=True)
    east.create_table("parts", partitioned_by=["p"], managed=True)
    east.add_partition("parts", "1", files={"f": b"in a dropped partition"})
    pair.run("sync")

    east.files.delete(f"{kept}/a")
    east.write(kept, {"b": b"OVERWRITTEN"})
    east.drop_table("dropped")
    east.drop_partition("parts", "1")
    pair.run("sync")
    pair.run("sync")

    pair.assert_equal()
    trash = set(west.files.contents(f"{west.state_dir}/trash").values())
    assert trash >= {b"deleted", b"overwritten", b"in a dropped table", b"in a dropped partition"}
    assert b"untouched" not in trash
