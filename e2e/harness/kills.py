"""Kills a command at a chosen request."""

import itertools
import signal
from collections.abc import Callable, Collection, Sequence

from harness.command import Run
from harness.pair import Pair
from harness.proxy import Proxy, Request, Verdict, forward


def killed_at(
    command: str,
    pair: Pair,
    proxies: Sequence[Proxy],
    counts: Callable[[Request], bool],
    nth: int,
    last: Verdict,
    allowed: Collection[int] = (0,),
) -> bool:
    """Kills a command at the nth request that counts, which gets the verdict `last`. False if it ended first."""
    seen = itertools.count(1)
    runs: list[Run] = []

    def rule(request: Request) -> Verdict:
        if counts(request) and next(seen) == nth:
            runs[0].process.kill()
            return last
        return Verdict.FORWARD

    for proxy in proxies:
        proxy.rule = rule
    with Run(command, pair.policy) as run:
        runs.append(run)
        result = run.wait(None)
    for proxy in proxies:
        proxy.rule = forward
    assert result.code in (*allowed, -signal.SIGKILL), result
    return result.code == -signal.SIGKILL
