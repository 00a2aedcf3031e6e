"""What a quiet cycle asks where a log cannot help: Hive 4 with no listener, and Iceberg and Delta tables."""

from collections import Counter
from urllib.parse import unquote

from benchmarks.measure import sync
from benchmarks.servers import new_pair
from benchmarks.tables import with_tables
from engines import delta, iceberg
from harness.lab import Server

TABLES = 200


def without_log(servers: tuple[Server, Server]) -> None:
    east, west = servers[0].lab.servers("east4", "west4")
    pair = with_tables((east, west), TABLES)
    for _ in range(2):
        sync(pair.policy)
    proxies = {"primary": pair.proxy_metastore(pair.east), "standby": pair.proxy_metastore(pair.west)}
    sync(pair.policy)
    pair.assert_equal()
    for role, proxy in proxies.items():
        calls = Counter(request.method for request in proxy.requests)
        most = ", ".join(f"{count} {method}" for method, count in calls.most_common(3))
        print(f"  {TABLES} quiet tables on Hive 4: {calls.total()} calls at the {role}, of which {most}", flush=True)


def pointers(servers: tuple[Server, Server]) -> None:
    pair = new_pair(servers)
    iceberg.create(pair.east, "ice", 1, 2, 3)
    delta.create(pair.east, "lake", 1)
    sync(pair.policy)
    store = pair.proxy_s3(pair.east)
    sync(pair.policy)
    assert (iceberg.ids(pair.west, "ice"), delta.ids(pair.west, "lake")) == ([1, 2, 3], [1])
    listings = [unquote(request.query) for request in store.requests if "list-type" in request.query]
    listings = [query for query in listings if "prefix=external/" in query]
    of_log = sum("/_delta_log/" in query for query in listings)
    print(f"  Quiet Iceberg and Delta: {of_log} listings of the log, {len(listings) - of_log} of data", flush=True)


def main(servers: tuple[Server, Server], _rounds: int, _peers: bool) -> None:
    pointers(servers)
    without_log(servers)
