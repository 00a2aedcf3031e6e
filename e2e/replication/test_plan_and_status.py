"""The two commands that only look."""

from harness.pair import MakePair, Pair
from harness.proxy import Verdict, s3_error


def findings(report: dict, result: str) -> list[dict]:
    return [check for check in report["checks"] if check["result"] == result]


def test_plan_warns_of_a_primary_without_a_listener(make_pair: MakePair) -> None:
    def listener(east: str) -> dict:
        checks = make_pair(east, "west3").run("plan").report["checks"]
        return next(check for check in checks if (check["site"], check["check"]) == ("east", "listener"))

    assert listener("east3")["result"] == "Ok"
    missing = listener("nolog3")
    assert missing["result"] == "Warning"
    assert "DbNotificationListener" in missing["remedy"]


def test_plan_gives_a_remedy_for_each_fault_at_once(pair: Pair) -> None:
    pair.proxy_metastore(pair.east).close()
    pair.proxy_s3(pair.west).rule = lambda request: s3_error(403, "AccessDenied") if request.writes else Verdict.FORWARD

    failed = findings(pair.run("plan", expect=1).report, "Failed")

    assert {check["site"] for check in failed} == {"east", "west"}
    assert all(check["remedy"] for check in failed)
    assert pair.run("plan", expect=1, output="table").stdout.count("Remedy: ") >= len(failed)


def test_a_store_that_ignores_conditions_is_refused(pair: Pair) -> None:
    pair.east.create_table("t", {"f": b"1,a\n"})
    accepted = b'HTTP/1.1 200 OK\r\nETag: "0"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
    store = pair.proxy_s3(pair.west)
    # The real store would refuse a second write to the probe.
    store.rule = lambda put: accepted if put.method == "PUT" and store.requests.count(put) > 1 else Verdict.FORWARD

    [failed] = findings(pair.run("plan", expect=1).report, "Failed")

    assert (failed["site"], failed["check"]) == ("west", "conditional writes")
    assert "conditional" in pair.run("sync", expect=1).report["message"]
    assert not pair.west.exists()


def test_status_answers_while_one_site_does(pair: Pair) -> None:
    pair.east.create_table("t", {"f": b"1,a\n"})
    synced = pair.run("sync").report
    pair.proxy_s3(pair.east).close()
    pair.proxy_metastore(pair.east).close()

    report = pair.run("status").report

    assert (report["primary"], report["standby"], report["epoch"]) == ("east", "west", 1)
    assert {check["site"] for check in report["checks"] if check["result"] != "Ok"} == {"east"}
    assert report["completeAsOf"] == synced["completeAsOf"]

    pair.proxy_s3(pair.west).close()
    assert pair.run("status", expect=1).report["reason"] == "SiteUnavailable"
