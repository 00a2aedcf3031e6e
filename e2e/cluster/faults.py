"""Lets a fault strike at a chosen request, and ends it again."""

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress

from cluster.install import Operator
from cluster.kube import CommandFailed, Namespace, kill
from harness.proxy import Proxy, Request, Verdict, forward
from harness.site import Site
from harness.wait import TIMEOUT_SECONDS, eventually

Fault = AbstractContextManager[object]
Rule = Callable[[Request], Verdict | bytes]


@contextmanager
def striking(fault: Fault, proxies: Sequence[Proxy], chance: random.Random, among: int) -> Iterator[None]:
    """The fault begins while one of the next `among` requests is held back, and lasts for some seconds."""
    nth, seconds, seen = chance.randint(1, among), chance.uniform(2, 12), itertools.count(1)
    reached, struck = threading.Event(), threading.Event()

    def rule(request: Request) -> Verdict | bytes:
        number = next(seen)
        if number == nth:
            print(f"At request {nth}, {request}, for {seconds:.1f} s")
            reached.set()
        if number >= nth:
            struck.wait()
        return Verdict.FORWARD

    def strike() -> None:
        try:
            assert reached.wait(TIMEOUT_SECONDS), f"only {next(seen) - 1} requests came, not {nth}"
            for proxy in proxies:
                proxy.rule = forward
            with fault:
                struck.set()
                time.sleep(seconds)
        finally:
            struck.set()

    for proxy in proxies:
        proxy.rule = rule
    with ThreadPoolExecutor(1) as pool:
        striker = pool.submit(strike)
        yield
        striker.result()


@contextmanager
def leader_killed(operator: Operator) -> Iterator[None]:
    """As with a lost node, it neither resigns nor comes back."""
    leader = operator.leader()
    kill(leader)
    operator.namespace.kubectl("delete", "pod", leader["metadata"]["name"], "--force", "--grace-period=0")
    yield


@contextmanager
def workers_killed(namespace: Namespace) -> Iterator[None]:
    def killed() -> int:
        count = 0
        for pod in namespace.items("pods", "--field-selector=status.phase=Running"):
            # The pod of the step before may not be shown as ended yet.
            with suppress(CommandFailed):
                kill(pod)
                count += 1
        return count

    eventually(killed)
    yield


@contextmanager
def server_killed(site: Site, service: str) -> Iterator[None]:
    site.stop(service)
    try:
        yield
    finally:
        site.start(service)


@contextmanager
def answering(proxy: Proxy, rule: Rule) -> Iterator[None]:
    proxy.rule = rule
    yield
    proxy.rule = forward


def slowly(_: Request) -> Verdict:
    time.sleep(3)
    return Verdict.FORWARD
