"""Hooks and fences, as the tests of FailoverRequests see them."""

from cluster.kube import Applied, Json
from harness.site import Site

BUSYBOX = "localhost/busybox:lab"


def hook(script: str) -> Json:
    return {"image": BUSYBOX, "command": ["sh", "-c", script]}


def hook_logs(request: Applied, name: str) -> str:
    return request.namespace.kubectl("logs", "--tail=-1", "-l", f"{request.selector},requeen.dev/hook={name}")


def is_fenced(site: Site) -> bool:
    return "repl.failover.enabled" in site.thrift.get_database(site.database).parameters
