"""A pair whose primary has a materialized view."""

from harness.pair import Pair
from harness.transactions import Insert, create_transactional

TRANSACTIONAL = "stored as orc tblproperties ('transactional'='true')"


def with_servers(pair: Pair) -> Pair:
    for site in (pair.east, pair.west):
        uri = f"thrift://{site.server.host}:{site.server.hiveserver2_port}"
        pair.policy.site_spec(site)["hiveServer2"] = {"uri": uri}
    return pair


def with_view(pair: Pair) -> Pair:
    create_transactional(pair.east, "ledger", full=True)
    for row in [(1, "a"), (2, "b")]:
        Insert(pair.east, "ledger", row).commit()
    pair.east.sql(f"create materialized view kept {TRANSACTIONAL} as select id, name from ledger where id > 0")
    return with_servers(pair)
