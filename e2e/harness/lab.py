"""Starts the lab's servers on first use, and stops only those that it started."""

import fcntl
import os
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import boto3
import pytest
from botocore.config import Config
from impala.dbapi import connect

from harness.metastore import Metastore

SITE_SCRIPT = Path(__file__).parents[1] / "lab" / "site"

COMPACTOR = (
    "hive.compactor.worker.threads=1",
    "hive.compactor.initiator.on=true",
    "hive.compactor.cleaner.on=true",
    "hive.compactor.cleaner.run.interval=2s",
    "metastore.compactor.cleaner.retention.time.seconds=0",
    "hive.compactor.delayed.cleanup.enabled=false",
)

# Name: Hive version, first port, settings. The lab's Hive 4 has no listener to turn off.
SERVERS: dict[str, tuple[int, int, tuple[str, ...]]] = {
    "east3": (3, 19000, COMPACTOR),
    "west3": (3, 19010, COMPACTOR),
    "east4": (4, 19020, COMPACTOR),
    "west4": (4, 19030, COMPACTOR),
    "nolog3": (3, 19040, ("hive.metastore.transactional.event.listeners=",)),
    "doomed3": (3, 19050, ()),
    "frail3": (3, 19060, ()),
    "old2": (2, 19220, ()),
}
# No test stops these.
SHARED = ("east3", "west3", "east4", "west4")
# How many HiveServer2s a Hive 3 site can have. Each further one is 1,000 ports lower.
SLOTS = 16


def pairings(*, quick: str) -> list[Any]:
    """Primary and standby in each pairing of versions, as parameters. All but `quick` are marked slow."""
    every = {f"{east} to {west}": (f"east{east}", f"west{west}") for east in "34" for west in "34"}
    slow = pytest.mark.slow
    return [pytest.param(sites, id=name, marks=() if name == quick else slow) for name, sites in every.items()]


class Server:
    """One site of the lab: a bucket of the same name, a metastore and, once queried, a HiveServer2."""

    def __init__(self, lab: "Lab", name: str) -> None:
        self.lab = lab
        self.name = name
        self.host = lab.host
        self.version, self.s3_port, self.settings = SERVERS[name]
        self.metastore_port = self.s3_port + 1
        self.postgres_port = self.s3_port + 3
        self.access_key = f"{name}-key"
        self.secret_key = f"{name}-secret"
        self._session_in_use = threading.Lock()

    @cached_property
    def metastore(self) -> Metastore:
        return Metastore(self.host, self.metastore_port)

    @cached_property
    def s3(self) -> Any:
        return boto3.client(
            "s3",
            endpoint_url=f"http://{self.host}:{self.s3_port}",
            region_name="us-east-1",
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            config=Config(proxies={}),
        )

    @cached_property
    def hiveserver2_port(self) -> int:
        """Starts the server. Hive 3's jobs spoil each other in one JVM, so there each process has its own."""
        name, first_port = self.name, self.s3_port
        if self.version == 3 and (slot := self.lab.claim_slot(f"{self.name}-hiveserver2")):
            name, first_port = f"{self.name}-{slot}", self.s3_port - 1000 * slot
            if not (self.lab.directory / name).exists():
                self.lab.script("twin", name, self.name, str(first_port), *self.settings)
        with self.lab.exclusive(name):
            self.lab.script("start", name, "hiveserver2")
        return first_port + 2

    @cached_property
    def _session(self) -> Any:
        return self.new_session()

    def new_session(self) -> Any:
        return connect(self.host, self.hiveserver2_port, auth_mechanism="PLAIN", user="hive", password="-").cursor()

    def sql(self, *statements: str) -> list[tuple[Any, ...]]:
        """Run HiveQL in a session that stays open, and return the last statement's rows."""
        with self._session_in_use:
            for statement in statements:
                self._session.execute(statement)
            return list(self._session.fetchall()) if self._session.has_result_set else []

    def expire_events(self, database: str) -> None:
        """Does to one database's events what the log's cleaner does to old ones."""
        self.lab.script("psql", self.name, f"""delete from "NOTIFICATION_LOG" where "DB_NAME" = '{database}'""")

    def retire(self, database: str) -> None:
        """Moves the databases whose names contain this one to the catalog `retired`, with no event and no drop.

        Hive 3 reads every database for each query, and so does a cycle that removes files. Both would grow slower
        with each test.
        """
        self.lab.script(
            "psql",
            self.name,
            f"""insert into "CTLGS" ("CTLG_ID", "NAME", "LOCATION_URI") values (1000, 'retired', 'file:/retired')
                on conflict do nothing;
                update "DBS" set "CTLG_NAME" = 'retired' where strpos("NAME", '{database}') > 0""",
        )


class Lab:
    def __init__(self) -> None:
        if "LAB_DIR" not in os.environ:
            raise RuntimeError("set LAB_DIR to the directory that `e2e/lab/site install` filled")
        self.host = os.environ.get("LAB_HOST", "127.0.0.1")
        self.directory = Path(os.environ.get("LAB_SITES") or Path(os.environ["LAB_DIR"]) / "sites")
        self._servers: dict[str, Server] = {}
        self._started: list[str] = []
        self._slots: dict[str, tuple[int, IO[str]]] = {}

    def servers(self, *names: str) -> list[Server]:
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._ensure, set(names) - set(self._servers)))
        return [self._servers[name] for name in names]

    def close(self) -> None:
        for name in self._started:
            self.script("down", name)
        for _, lock in self._slots.values():
            lock.close()

    def script(self, *arguments: str) -> None:
        subprocess.run([SITE_SCRIPT, *arguments], check=True)

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """Keeps two test runs from starting one server at once."""
        with self.lock_file(name) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def claim_slot(self, name: str) -> int:
        """The lowest number that no other process has, of this test run or another. It is held until `close`."""
        if name in self._slots:
            return self._slots[name][0]
        for slot in range(SLOTS):
            lock = self.lock_file(f"{name}-{slot}")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                continue
            self._slots[name] = slot, lock
            return slot
        raise RuntimeError(f"more than {SLOTS} processes use {name}")

    def lock_file(self, name: str) -> IO[str]:
        self.directory.mkdir(parents=True, exist_ok=True)
        return (self.directory / f"{name}.lock").open("w")

    def _ensure(self, name: str) -> None:
        server = Server(self, name)
        with self.exclusive(name):
            if subprocess.run([SITE_SCRIPT, "running", name], check=False).returncode != 0:
                self._started.append(name)
                self.script("up", name, str(server.version), str(server.s3_port), *server.settings)
        self._servers[name] = server
