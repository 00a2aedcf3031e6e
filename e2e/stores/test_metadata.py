"""A copy on S3 is as readable as its original: it has the same user metadata and content headers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from failover.steps import FORCED, fail_over
from harness.files import Uri
from harness.pair import MakePair, Pair
from harness.site import Site
from stores.earlier import forget_revisions
from stores.servers import LARGE

ENCRYPTED = {
    "Metadata": {"x-amz-key-v2": "d3JhcHBlZA==", "x-amz-iv": "aXY=", "x-amz-matdesc": '{"kms_cmk_id":  "a"}'},
    "ContentType": "text/csv",
    "ContentLanguage": "de",
    "ContentDisposition": "attachment",
    "CacheControl": "no-store",
}
PACKED = {"Metadata": {"job": "7"}, "ContentType": "text/csv", "ContentEncoding": "gzip"}


def address(uri: str) -> dict[str, str]:
    return {"Bucket": Uri.parse(uri).bucket, "Key": Uri.parse(uri).path}


def put(site: Site, uri: str, content: bytes, headers: dict[str, Any]) -> None:
    site.files.s3.put_object(**address(uri), Body=content, **headers)


def relabel(site: Site, uri: str, headers: dict[str, Any]) -> None:
    """Keeps the bytes and the ETag."""
    site.files.s3.copy_object(**address(uri), CopySource=address(uri), MetadataDirective="REPLACE", **headers)


def has(site: Site, uri: str, headers: dict[str, Any]) -> bool:
    found = site.files.s3.head_object(**address(uri))
    found["Metadata"] = {name.lower(): value for name, value in found["Metadata"].items()}
    return {name: found.get(name) for name in headers} == headers


def test_metadata_travels_with_the_first_copy_and_through_staging_the_trash_and_a_restore(pair: Pair) -> None:
    east, west = pair.east, pair.west
    table = east.create_table("t")
    put(east, f"{table}/small", b"1,a\n", ENCRYPTED)
    put(east, f"{table}/large", LARGE, ENCRYPTED)
    store = pair.proxy_s3(east)
    pair.run("sync")
    copy = west.location("t")
    assert has(west, f"{copy}/small", ENCRYPTED)
    assert has(west, f"{copy}/large", ENCRYPTED)
    pair.run("sync")
    # The parts of a large file are read all at once, so none of them can bring its metadata.
    methods = sorted(request.method for request in store.requests if request.uri.startswith(f"{table}/"))
    assert methods == ["GET", "GET", "GET", "HEAD"]

    put(east, f"{table}/small", b"2,b\n", PACKED)
    east.files.delete(f"{table}/large")
    pair.run("sync")
    assert has(west, f"{copy}/small", PACKED)
    [entry] = pair.run("trash list").report["trash"]
    rescue = Site(west.name, west.server, f"{west.database}_rescue", west.root)
    pair.run("trash restore", entry["id"], "--into", rescue.database)
    assert has(west, f"{rescue.location('t')}/small", ENCRYPTED)
    assert has(west, f"{rescue.location('t')}/large", ENCRYPTED)


def test_a_key_that_is_wrapped_anew_follows_though_no_byte_changes(make_pair: MakePair) -> None:
    pair = make_pair("east3", "east3")
    east, server = pair.east, pair.east.server
    with suppress(server.s3.exceptions.BucketAlreadyOwnedByYou):
        server.s3.create_bucket(Bucket="beside")
    pair.west = west = Site("west", server, f"dr_{east.database}", "s3a://beside")
    file = f"{east.create_table('t')}/f"
    put(east, file, b"1,a\n", ENCRYPTED)
    pair.run("sync")
    assert has(west, f"{west.location('t')}/f", ENCRYPTED), "the store copied it by itself"

    rotated = {"Metadata": {"x-amz-key-v2": "bmV3", "x-amz-iv": "aXY="}}
    relabel(east, file, rotated)
    assert "metadata" in pair.run("verify", expect=3).findings("differences")["t"]
    pair.run("sync")
    assert has(west, f"{west.location('t')}/f", rotated)


def test_a_store_that_cannot_hold_what_a_reader_needs_leaves_the_table_unprotected(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    for name, headers in [("encrypted", ENCRYPTED), ("packed", PACKED), ("plain", {"Metadata": {"job": "7"}})]:
        put(pair.east, f"{pair.east.create_table(name)}/f", b"1,a\n", headers)
    findings = pair.run("sync", expect=3).findings()
    assert sorted(findings) == ["encrypted", "packed"]
    assert "client-side encryption" in findings["encrypted"]
    assert pair.west.table_names() == ["plain"]


def test_staging_on_a_file_system_loses_no_metadata(make_pair: MakePair, tmp_path: Path) -> None:
    pair = make_pair()
    pair.west.replication_dir = f"file:{tmp_path}/requeen"
    file, labelled = f"{pair.east.create_table('t', {'f': b'1,a'})}/f", {"Metadata": {"job": "7"}}
    pair.run("sync")
    put(pair.east, file, b"2,b\n", labelled)
    pair.run("sync")
    assert has(pair.west, f"{pair.west.location('t')}/f", labelled)


def copied_without_metadata(pair: Pair) -> str:
    """Gives the standby's directory."""
    put(pair.east, f"{pair.east.create_table('t', {'good': b'1,a'})}/bare", b"2,b\n", ENCRYPTED)
    pair.run("sync")
    copy = pair.west.location("t")
    relabel(pair.west, f"{copy}/bare", {})
    forget_revisions(pair.west)
    return copy


def test_copies_from_before_metadata_travelled_are_checked_once_and_mended_in_place(pair: Pair) -> None:
    copy = copied_without_metadata(pair)
    good, store = pair.west.files.versions(copy)["good"], pair.proxy_s3(pair.east)
    pair.run("sync")
    assert has(pair.west, f"{copy}/bare", ENCRYPTED)
    assert (store.files_read(), pair.west.files.versions(copy)["good"]) == (set(), good)

    store.requests.clear()
    pair.assert_settled()
    assert [request for request in store.requests if request.uri.startswith(f"{pair.east.location('t')}/")] == []


def test_a_copy_without_its_key_does_not_take_the_key_from_the_old_primary(pair: Pair) -> None:
    copied_without_metadata(pair)
    fail_over(pair, *FORCED)
    pair.run("sync")
    assert has(pair.east, f"{pair.east.location('t')}/bare", ENCRYPTED)


def test_a_key_that_only_marks_a_directory_is_no_file(pair: Pair) -> None:
    east, west = pair.east, pair.west
    table = east.create_table("t", partitioned_by=["p"])
    east.add_partition("t", "x", files={"part-0": b"1,a\n", "sub/part-1": b"2,b\n", "empty": b""})
    east.write(table, {"p=x_$folder$": b""})
    # MinIO would hide what is below these two, so they are made up, and read from a key that is as empty.
    east.write(table, {"p=w": b"", "p=x/sua": b""})
    store = pair.proxy_s3(east)
    store.on_reply = lambda reply: reply.replace(b"p%3Dw<", b"p%3Dx<").replace(b"/sua<", b"/sub<")
    pair.run("sync")
    assert west.contents("t") == {"p=x/part-0": b"1,a\n", "p=x/sub/part-1": b"2,b\n", "p=x/empty": b""}
    pair.assert_settled()


def test_the_copy_of_a_marker_makes_way_for_its_directory(make_pair: MakePair) -> None:
    pair = make_pair(stores=("s3", "file"))
    table = pair.east.create_table("t", {"sub": b""})
    pair.run("sync")
    pair.east.files.delete(f"{table}/sub")
    pair.east.write(table, {"sub/p=1/f": b"1,a\n", "p=2/f": b"2,b\n"})
    pair.west.write(pair.west.location("t"), {"p=2": b""})
    pair.run("sync")
    pair.assert_equal()
