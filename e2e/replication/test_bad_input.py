"""A bad manifest is refused by name, before any site is called."""

from typing import Any

import pytest

from harness.pair import Pair

# Field, value, and what the message must name beside the field's last part.
CASES: list[tuple[str, Any, str]] = [
    ("shedule", "* * * * *", "did you mean schedule?"),
    ("sites.1.s3.endpiont", "http://127.0.0.1:1", "spec.sites[1].s3.endpiont"),
    ("schedule", "61 * * * *", "61"),
    ("schedule", "0 0 31 2 *", "spec.schedule"),
    ("timeZone", "Mars/Olympus", "Mars/Olympus"),
    ("sites.1.s3.credentialsSecretRef", {"name": "absent"}, "absent"),
]


@pytest.mark.parametrize(("field", "value", "named"), CASES, ids=[f"{field}={value}" for field, value, _ in CASES])
def test_a_bad_field_is_refused_by_name(pair: Pair, field: str, value: Any, named: str) -> None:
    proxies = [proxy(site) for site in (pair.east, pair.west) for proxy in (pair.proxy_s3, pair.proxy_metastore)]
    *parents, last = field.split(".")
    target: Any = pair.policy.spec
    for part in parents:
        target = target[int(part) if part.isdigit() else part]
    target[last] = value

    report = pair.run("sync", expect=2).report

    assert report["reason"] == "InvalidSpec"
    assert last in report["message"]
    assert named in report["message"]
    assert [request for proxy in proxies for request in proxy.requests] == []
