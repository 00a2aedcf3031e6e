"""`adopt` takes over a standby that was filled by other means, and destroys nothing in it."""

from harness.pair import MakePair, Pair

SAME_TIME = {"transient_lastDdlTime": "1"}


def adopting(pair: Pair) -> Pair:
    pair.west.create_database()
    pair.policy.spec["adopt"] = True
    return pair


def test_only_what_is_missing_is_copied(make_pair: MakePair) -> None:
    pair = adopting(make_pair(stores=("s3", "file")))
    east, west = pair.east, pair.west
    for site in (east, west):
        site.create_table("t", {"equal": b"1,a\n"}, parameters=SAME_TIME)
        site.create_table("parts", partitioned_by=["p"], parameters=SAME_TIME)
        site.add_partitions("parts", "12")
    east.write(east.location("t"), {"missing": b"2,b\n"})
    east.add_partitions("parts", "3")
    east.create_table("new", {"f": b"3,c\n"})
    before = {name: west.files.versions(west.location(name)) for name in ("t", "parts")}

    report = pair.run("sync").report

    pair.assert_equal()
    assert report["lastLoad"]["filesCopied"] == 3
    for name, versions in before.items():
        assert west.files.versions(west.location(name)).items() >= versions.items()

    store_proxy = pair.proxy_s3(east)
    pair.run("sync")
    assert store_proxy.files_read() == set()


def test_a_file_of_the_same_size_and_other_content_needs_approval_and_is_kept(make_pair: MakePair) -> None:
    pair = adopting(make_pair(stores=("s3", "file")))
    pair.east.create_table("t", {"f": b"1,east\n"}, parameters=SAME_TIME)
    pair.west.create_table("t", {"f": b"1,west\n"}, parameters=SAME_TIME)

    waiting = pair.run("sync", expect=5)
    assert pair.west.contents("t") == {"f": b"1,west\n"}

    pair.approve(waiting)
    pair.assert_equal()
    assert b"1,west\n" in pair.west.kept("quarantine")
