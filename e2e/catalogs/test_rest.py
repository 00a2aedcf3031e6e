"""What is particular to a REST catalog: commits that meet others or lose their replies, views, nesting and logins."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from catalogs import rest_front
from catalogs.evolving import append, state
from catalogs.front import Answer
from catalogs.sites import pair_of
from continuous.following import following
from engines import iceberg
from failover.steps import FORCED, fail_over
from harness.lab import Lab
from harness.pair import Pair
from harness.serving import Call, HangUpError
from harness.wait import eventually

Serve = Callable[[], Answer]
COMMIT = "POST tables/NAME"


@pytest.fixture
def rests(lab: Lab) -> Iterator[Pair]:
    with pair_of(lab, "rest oauth2", "rest bearer") as pair:
        iceberg.create(pair.east, "t", 1)
        pair.run("sync")
        yield pair


def once(pair: Pair, act: Callable[[Serve], Answer]) -> None:
    """Acts at the standby's next commit."""
    turns = iter([True])
    pair.west.front.rule = lambda name, _, serve: act(serve) if name == COMMIT and next(turns, False) else serve()


def ask(site: Any, method: str, path: str, body: Any = None) -> Any:
    target, headers = f"/v1/namespaces/{site.database}/{path}", {"content-type": "application/json"}
    answer = site.front.forward(Call(method, target, headers, json.dumps(body).encode() if body else b""))
    assert answer.status == 200, answer
    return answer.json


@pytest.mark.parametrize("has_landed", [True, False])
def test_a_commit_whose_reply_is_lost_is_repeated_only_if_it_did_not_land(rests: Pair, has_landed: bool) -> None:
    def lose(serve: Serve) -> Answer:
        if has_landed:
            serve()
        raise HangUpError

    append(rests.east, 2)
    once(rests, lose)
    rests.run("sync")
    assert state(rests.west) == state(rests.east)
    assert rests.west.front.calls[COMMIT] == (1 if has_landed else 2)


def test_a_write_at_the_standby_just_before_a_commit_is_kept_until_someone_approves(rests: Pair) -> None:
    def intrude(serve: Serve) -> Answer:
        append(rests.west, 99)
        return serve()

    append(rests.east, 2)
    once(rests, intrude)
    rests.run("sync", expect=None)
    waiting = rests.run("sync", expect=5)
    assert iceberg.ids(rests.west, "t") == [1, 99]
    rests.approve(waiting)
    assert state(rests.west) == state(rests.east)


def test_a_load_that_dies_between_two_commits_is_finished_by_a_forced_failover(rests: Pair) -> None:
    for number in (2, 3):
        append(rests.east, number)
    calls = rests.west.front.calls
    rests.west.front.rule = lambda _name, _, serve: Answer(401, None) if calls[COMMIT] > 1 else serve()
    rests.run("sync", expect=1)
    assert iceberg.ids(rests.west, "t") == [1, 2]
    rests.west.front.rule = lambda _name, _, serve: serve()
    fail_over(rests, *FORCED)
    assert state(rests.west) == state(rests.east)


def test_a_follower_renews_its_token_and_polls_with_no_bodies(rests: Pair) -> None:
    statuses = []

    def note(_name: str, _: Call, serve: Serve) -> Answer:
        statuses.append((answer := serve()).status)
        return answer

    rests.east.front.rule = note
    with following(rests, "1s") as follower:
        rests.east.front.tokens.clear()
        append(rests.east, 2)
        rests.east.iceberg.rename_table((rests.east.database, "t"), (rests.east.database, "u"))
        eventually(
            lambda: (
                rests.west.iceberg.table_exists((rests.west.database, "u")) and iceberg.ids(rests.west, "u") == [1, 2]
            )
        )
        follower.stop()
    assert {304, 401} <= set(statuses)


@pytest.mark.parametrize("registers", [True, False])
def test_nested_namespaces_and_their_views_are_one_estate(lab: Lab, registers: bool) -> None:
    with pair_of(lab, "rest", "rest", "db_{}.inner") as pair:
        east, west = pair.east, pair.west
        east.front.page_size, west.front.registers = 2, registers
        del pair.policy.spec["database"]
        pair.policy.name, pair.policy.spec["databases"] = east.database[3:13], {"include": east.database}
        for name in "abc":
            east.iceberg.create_table(f"{east.database}.{name}", iceberg.SCHEMA).append(iceberg.batch(1))

        def version(sql: str) -> dict[str, Any]:
            query = {
                "representations": [{"type": "sql", "dialect": "spark", "sql": sql}],
                "default-namespace": east.database.split("."),
            }
            return {"version-id": 1, "schema-id": 0, "timestamp-ms": int(time.time() * 1000), "summary": {}} | query

        def query(site: Any) -> str:
            view = ask(site, "GET", "views/v")["metadata"]
            assert view["location"].startswith(site.root)
            return next(it for it in view["versions"] if it["version-id"] == view["current-version-id"])[
                "representations"
            ][0]["sql"]

        schema = {
            "type": "struct",
            "schema-id": 0,
            "fields": [{"id": 1, "name": "id", "type": "int", "required": False}],
        }
        ask(
            east,
            "POST",
            "views",
            {"name": "v", "schema": schema, "view-version": version("select id from a"), "properties": {}},
        )
        pair.run("sync")
        assert query(west) == "select id from a"
        updates = [
            {"action": "add-view-version", "view-version": version("select id from b")},
            {"action": "set-current-view-version", "view-version-id": -1},
        ]
        ask(east, "POST", "views/v", {"updates": updates})
        fail_over(pair)
        assert query(west) == "select id from b"
        assert [west.iceberg.load_table(f"{west.database}.{name}").scan().count() for name in "abc"] == [1] * 3
        pair.run("sync")
        pair.run("verify")


def test_a_proxy_that_has_lost_its_route_drops_nothing(rests: Pair) -> None:
    rests.east.front.rule = lambda name, _, serve: Answer(404, None) if name == "GET tables/NAME" else serve()
    assert "check icebergRest.uri" in rests.run("sync", expect=1).stdout
    assert iceberg.ids(rests.west, "t") == [1]


def test_refusals_name_the_site_the_field_and_the_remedy_and_never_the_secret(rests: Pair) -> None:
    def remedies() -> dict[str, str]:
        result = rests.run("plan", expect=1)
        assert "s3cret" not in result.stdout + result.stderr
        return {check["site"]: check["remedy"] for check in result.report["checks"] if check["result"] == "Failed"}

    rests.east.secret = rests.west.secret = "another-s3cret"
    assert remedies() == {
        "east": "check credentialsSecretRef, tokenUri and scope in icebergRest.auth.oauth2",
        "west": "check icebergRest.auth.bearerTokenSecretRef",
    }
    rests.east.secret = rests.west.secret = rest_front.SECRET
    rests.policy.site_spec(rests.east)["icebergRest"]["warehouse"] = "unknown"
    forbidden = rest_front.error(403, "ForbiddenException", f"{rest_front.SECRET} may not read it")
    rests.west.front.rule = lambda name, _, serve: forbidden if name == "GET namespaces/NAME" else serve()
    assert remedies() == {
        "east": "check icebergRest.uri and icebergRest.warehouse",
        "west": "check icebergRest.auth.bearerTokenSecretRef, and grant that identity this right",
    }


def test_a_table_bucket_is_not_asked_to_drop_a_table_whose_files_it_would_delete(lab: Lab) -> None:
    with pair_of(lab, "seaweed", "rest") as pair:
        pair.east.locations, pair.west.locations = {"lake": "s3://lake"}, {"lake": f"{pair.west.root}/lake"}
        pair.east.iceberg.create_table((pair.east.database, "t"), iceberg.SCHEMA).append(iceberg.batch(1))
        pair.run("sync")
        fail_over(pair)
        pair.west.iceberg.drop_table((pair.west.database, "t"))
        assert "may delete a table's files" in pair.run("sync", expect=3).findings()["t"]
        assert iceberg.ids(pair.east, "t") == [1]
