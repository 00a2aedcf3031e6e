"""What cannot be copied rightly is named, never copied wrongly and never left out in silence."""

from harness.pair import Pair
from harness.proxy import Verdict, forward, s3_error


def test_an_unreadable_file_holds_back_only_its_table(pair: Pair) -> None:
    directory = pair.east.create_table("bad", {"a": b"1,a\n", "b": b"2,b\n"})
    pair.east.create_table("good", {"f": b"1,a\n"})
    store = pair.proxy_s3(pair.east)
    store.rule = lambda request: s3_error(403, "AccessDenied") if request.uri == f"{directory}/b" else Verdict.FORWARD

    report = pair.run("sync", expect=3).report

    assert [finding["name"] for finding in report["unprotected"]["objects"]] == ["bad"]
    assert pair.west.table_names() == ["good"]
    store.rule = forward
    pair.run("sync")
    pair.assert_equal()
