"""Runs failovers, and reads what they leave at the sites."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from harness.command import Result
from harness.compare import snapshot
from harness.pair import Pair
from harness.proxy import Request, Verdict
from harness.site import Site

FORCED = ("--forced", "--accept-data-loss")
FENCE = {"repl.failover.enabled": "true", "repl.failover.endpoint": "SOURCE"}


def promote(site: Site) -> str:
    return f"failover --promote {site.name} --quiet-period 0s"


def fail_over(pair: Pair, *flags: str, expect: int | None = 0) -> Result:
    """Promotes the pair's `west`."""
    return pair.run(promote(pair.west), *flags, expect=expect)


def record(site: Site) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(site.files.read(f"{site.state_dir}/record.json"))
    return found


def role(site: Site) -> tuple[str, int]:
    found = record(site)
    return found["role"], found["epoch"]


def properties(site: Site) -> dict[str, str]:
    """Those of the database that have to do with replication."""
    parameters = site.thrift.get_database(site.database).parameters
    return {key: value for key, value in parameters.items() if key.startswith("repl.")}


def dump_files(site: Site, name: str) -> list[str]:
    dumps = f"{site.state_dir}/dumps"
    return [f"{dumps}/{path}" for path in site.files.names(dumps) if path.endswith(f"/{name}")]


def assert_roles(pair: Pair, epoch: int) -> None:
    """The pair's `east` is the primary, and no failover has left a trace on it."""
    assert (role(pair.east), role(pair.west)) == (("Primary", epoch), ("Standby", epoch))
    assert properties(pair.east) == {}
    assert not properties(pair.west).keys() & FENCE.keys()
    for site in (pair.east, pair.west):
        assert not record(site).keys() & {"claim", "fenced", "promoting"}


def writes_record(request: Request) -> bool:
    return request.method == "PUT" and request.uri.endswith("/record.json")


def before(matches: Callable[[Request], bool], act: Callable[[], object], times: int = 1) -> Callable[..., Verdict]:
    """A proxy's rule that acts before the first matching requests."""
    turns = iter(range(times))

    def rule(request: Request) -> Verdict:
        if matches(request) and next(turns, None) is not None:
            act()
        return Verdict.FORWARD

    return rule


@contextmanager
def unchanged(*sites: Site) -> Iterator[None]:
    """The block changes no definition, data file or record."""
    earlier = [(snapshot(site), record(site)) for site in sites]
    yield
    assert [(snapshot(site), record(site)) for site in sites] == earlier


@contextmanager
def lost(pair: Pair, site: Site) -> Iterator[None]:
    """In the block the site answers nothing, its Secret is gone, and nothing may call it."""
    spec = pair.policy.site_spec(site)
    addresses = spec["s3"]["endpoint"], spec["metastore"]["uris"]
    proxies = [pair.proxy_s3(site), pair.proxy_metastore(site)]
    for proxy in proxies:
        proxy.rule = lambda _: Verdict.HANG_UP
    pair.policy.without_secret = site
    yield
    assert [proxy.requests for proxy in proxies] == [[], []]
    pair.policy.without_secret = None
    spec["s3"]["endpoint"], spec["metastore"]["uris"] = addresses


def force(pair: Pair, *flags: str, expect: int | None = 0) -> Result:
    """Promotes the pair's `west` while its `east` is lost."""
    with lost(pair, pair.east):
        return fail_over(pair, *FORCED, *flags, expect=expect)
