"""Proxies' rules run in many threads, and use the harness's clients there."""

from concurrent.futures import ThreadPoolExecutor

from harness.pair import Pair

NAMES = ["a", "b", "c", "d"]


def test_each_thread_gets_the_reply_to_its_own_call(pair: Pair) -> None:
    east = pair.east
    for name in NAMES:
        east.create_table(name, {"f": f"1,{name}\n".encode()})

    with ThreadPoolExecutor(len(NAMES)) as pool:
        assert [table.tableName for table in pool.map(east.table, NAMES * 25)] == NAMES * 25
        assert list(pool.map(east.rows, NAMES)) == [[(1, name)] for name in NAMES]
