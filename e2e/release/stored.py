"""Saves all that two sites hold, metastores and buckets, and starts sites that hold it again."""

import base64
import gzip
import json
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from harness.lab import SERVERS, SITE_SCRIPT, Lab, Server
from harness.pair import Pair
from harness.site import Site

# The fixtures' locations have these names as buckets, and their metastores' ids, so no shared site will do.
SITES = {"formereast": (3, 19400), "formerwest": (4, 19410)}
FIXTURES = Path(__file__).with_name("fixtures")


@contextmanager
def running(lab: Lab, fixture: Path | None = None) -> Iterator[list[Server]]:
    """Without a `fixture` they are empty."""
    SERVERS.update({name: (version, port, ()) for name, (version, port) in SITES.items()})
    try:
        with ThreadPoolExecutor() as pool:
            yield list(pool.map(lambda name: _start(Server(lab, name), fixture), SITES))
    finally:
        for name in SITES:
            lab.script("down", name)


def pair_of(servers: list[Server], database: str) -> Pair:
    east, west = servers
    pair = Pair(Site("east", east, database, f"s3a://{east.name}"), Site("west", west, database, f"s3a://{west.name}"))
    # The trash grows older with every day that the fixture is kept.
    pair.policy.spec["deletes"] = {"trashRetention": "876000h"}
    return pair


def save(server: Server, fixture: Path) -> None:
    dump = [f"{os.environ['LAB_DIR']}/hive/env/bin/pg_dump", "-h", "127.0.0.1", "-p", str(server.postgres_port)]
    rows = subprocess.check_output([*dump, "-U", "hive", "--data-only", "postgres"], text=True)
    objects = {}
    for page in server.s3.get_paginator("list_objects_v2").paginate(Bucket=server.name):
        for key in (item["Key"] for item in page["Contents"]):
            found = server.s3.get_object(Bucket=server.name, Key=key)
            body = base64.b64encode(found["Body"].read()).decode()
            objects[key] = {"Body": body} | {name: found[name] for name in ("ContentType", "Metadata", "ETag")}
    fixture.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"metastore": rows.splitlines(), "objects": objects}, indent=1)
    (fixture / f"{server.name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def _start(server: Server, fixture: Path | None) -> Server:
    up = [str(SITE_SCRIPT), "up", server.name, str(server.version), str(server.s3_port)]
    if fixture is None:
        subprocess.run(up, check=True)
        return server
    saved = json.loads(gzip.decompress((fixture / f"{server.name}.json.gz").read_bytes()))
    with NamedTemporaryFile("w") as rows:
        print(*saved["metastore"], sep="\n", file=rows, flush=True)
        subprocess.run(up, env=os.environ | {"LAB_METASTORE_ROWS": rows.name}, check=True)
    for key, fields in saved["objects"].items():
        version, body = fields.pop("ETag"), base64.b64decode(fields.pop("Body"))
        assert server.s3.put_object(Bucket=server.name, Key=key, Body=body, **fields)["ETag"] == version
    return server


def versions(pair: Pair) -> dict[str, str]:
    """Of each data file at both sites."""
    sites = (pair.east, pair.west)
    directories = [(it, f"{root}/{it.database}.db") for it in sites for root in (it.warehouse, it.external_warehouse)]
    return {f"{root}/{name}": it for site, root in directories for name, it in site.files.versions(root).items()}
