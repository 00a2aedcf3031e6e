"""`lock run`, `lock list` and `lock release`."""

import signal
from pathlib import Path

import pytest

from harness.pair import Pair
from harness.proxy import Verdict
from harness.wait import eventually
from locks.holders import Holders, is_running

one_store = pytest.mark.parametrize("holders", ["file"], indirect=True)


@one_store
@pytest.mark.parametrize(("script", "code"), [("echo out", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_exit_code_is_passed_on_and_the_lock_is_freed(holders: Holders, script: str, code: int) -> None:
    assert holders.run(script) == (code, "out\n" if code == 0 else "")
    assert holders.listed() == []


def test_a_held_lock_names_its_holder_and_spares_other_views(holders: Holders) -> None:
    first, _ = holders.hold()

    [lock] = holders.listed()
    assert (lock["key"], lock["site"], lock["state"]) == (holders.key, "east", "ACQUIRED")
    for flags in ([], ["--wait=300ms"]):
        code, printed = holders.run("touch ran", *flags, key=holders.key.upper())
        assert (code, f"pid {first.pid}" in printed) == (4, True)
    assert not (holders.directory / "ran").exists()
    assert holders.run("true", key=f"{holders.key}2") == holders.run("true", "--site", "west") == (0, "")
    assert [lock["key"] for lock in holders.pair.run("sync").report["locks"]] == [holders.key]


@one_store
def test_a_signal_reaches_the_command_and_its_children(holders: Holders) -> None:
    process, sleeper = holders.hold()

    process.send_signal(signal.SIGTERM)

    assert holders.finish(process)[0] == 143
    assert not is_running(sleeper)
    assert holders.listed() == []


@one_store
def test_clean_up_counts_only_the_locks_that_have_expired(holders: Holders) -> None:
    holders.hold(key="db.alive")
    holders.pair.policy.spec["lockTimeout"] = "2s"
    for key in ("db.a", "db.b"):
        holders.hold(key=key)[0].send_signal(signal.SIGSTOP)
    eventually(holders.listed, lambda locks: [lock["state"] for lock in locks].count("EXPIRED") == 2)

    assert holders.pair.run("lock release", "--expired").report["released"] == 2
    assert [lock["key"] for lock in holders.listed()] == ["db.alive"]


@one_store
def test_releasing_a_live_holders_lock_stops_its_command(holders: Holders) -> None:
    holders.pair.policy.spec["lockTimeout"] = "4s"
    process, sleeper = holders.hold()

    assert holders.pair.run("lock release", holders.key).report["released"] == 1

    assert (holders.finish(process)[0], is_running(sleeper), holders.listed()) == (1, False, [])
    assert holders.pair.run("lock release", holders.key).report["released"] == 0


@one_store
def test_odd_names_stay_names_and_bad_ones_are_refused(holders: Holders) -> None:
    key = "db.../../x/%2F`'ż" + "y" * 300
    holders.hold(key=key)

    assert [lock["key"] for lock in holders.listed()] == [key.lower()]
    assert len(list(Path(holders.pair.east.state_dir.removeprefix("file:")).glob("locks/*"))) == 1
    code, printed = holders.run("true", key="no_dot")
    assert (code, "DATABASE.VIEW" in printed) == (2, True)


def test_a_damaged_lock_is_named_and_not_taken(pair: Pair, tmp_path: Path) -> None:
    with Holders(pair, tmp_path) as holders:
        holders.run("true")
        [name] = pair.east.files.names(f"{pair.east.state_dir}/locks")
        pair.east.files.write(f"{pair.east.state_dir}/locks/{name}", b"{")

        code, printed = holders.run("touch ran")

    assert (code, "damaged" in printed, name in printed, (tmp_path / "ran").exists()) == (1, True, True, False)
    assert any(name in check["detail"] for check in pair.run("lock list").report["checks"])


def test_a_store_that_ignores_conditions_gives_no_lock(pair: Pair, tmp_path: Path) -> None:
    accepted = b'HTTP/1.1 200 OK\r\nETag: "0"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
    store = pair.proxy_s3(pair.east)
    store.rule = lambda put: accepted if put.method == "PUT" and store.requests.count(put) > 1 else Verdict.FORWARD

    with Holders(pair, tmp_path) as holders:
        code, printed = holders.run("touch ran")

    assert (code, "conditional writes" in printed, (tmp_path / "ran").exists()) == (1, True, False)
