"""What a real metastore's events name arrives at once."""

from continuous.following import following
from harness import objects
from harness.pair import Pair


def test_each_kind_of_event_is_followed_and_a_quiet_cycle_then_finds_nothing(pair: Pair) -> None:
    east, west = pair.east, pair.west
    east.create_table("t", partitioned_by=["day", "kind"], managed=False)
    east.add_partition("t", "1", "a", files={"f": b"1,a\n"})
    east.create_table("old", {"f": b"1,old\n"})

    with following(pair) as follower:
        first = follower.reports()[-1]
        east.add_partition("t", "2", "a/b=c %41é", files={"f": b"2,b\n"})
        east.add_partition("t", "3", "x", files={"f": b"3,c\n"}, location=f"{east.root}/far/{east.database}")
        east.create_table("new", {"f": b"1,new\n"})
        follower.until_equal(pair)

        east.files.clear(east.location("t", "1", "a"))
        east.write(east.location("t", "1", "a"), {"g": b"1,z\n"})
        with east.altering("t", "1", "a") as partition:
            partition.parameters["rewritten"] = "yes"
        east.rename_table("old", "renamed")
        east.drop_partition("t", "3", "x")
        follower.until_equal(pair)

        # As a job does that builds a table aside, and swaps it in.
        east.create_table("aside", {"f": b"2,aside\n"})
        east.drop_table("new")
        east.rename_table("aside", "new")
        objects.create_view(east, "v", "new")
        follower.until_equal(pair)

        assert west.contents("new") == {"f": b"2,aside\n"}
        last = follower.report(lambda report: report["following"]["eventId"] > first["following"]["eventId"])
        assert last["completeAsOf"] == first["completeAsOf"]
        follower.stop()
    assert pair.run("plan").report["plan"]["filesCopied"] == 0
