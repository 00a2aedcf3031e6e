"""A TCP proxy that adds a round trip's time, as a distant site would, and can limit the rate of each connection."""

import asyncio
import math
import threading
from contextlib import suppress
from functools import cache

from harness.policy import Policy
from harness.ports import free_port

ROUND_TRIP = 0.04


def move_away(policy: Policy) -> None:
    """Puts both sites' metastores and stores 40 ms from Requeen."""
    for site in policy.sites:
        spec, server = policy.site_spec(site), site.server
        spec["s3"]["endpoint"] = f"http://{delayed(server.host, server.s3_port, ROUND_TRIP)}"
        spec["metastore"]["uris"] = [f"thrift://{delayed(server.host, server.metastore_port, ROUND_TRIP)}"]


@cache
def delayed(host: str, port: int, round_trip: float, bytes_per_second: float = math.inf) -> str:
    """Gives the proxy's address. It lasts as long as this process."""
    loop, own = asyncio.new_event_loop(), free_port()

    async def relay(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        free = 0.0
        with suppress(OSError):
            while chunk := await source.read(1 << 18):
                free = max(free, loop.time()) + len(chunk) / bytes_per_second
                loop.call_at(free + round_trip / 2, target.write, chunk)
                # It reads a little ahead, so that waking late costs the connection nothing.
                await asyncio.sleep(free - loop.time() - round_trip)
        await asyncio.sleep(2 * round_trip)
        target.close()

    async def serve(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        # The handshake is a round trip too.
        await asyncio.sleep(round_trip)
        from_server, to_server = await asyncio.open_connection(host, port)
        await asyncio.gather(relay(from_client, to_server), relay(from_server, to_client))

    loop.run_until_complete(asyncio.start_server(serve, host, own, backlog=512))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"{host}:{own}"
