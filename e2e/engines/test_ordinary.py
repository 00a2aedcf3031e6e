"""Tables that are more than a directory are read at the standby, restored, written there, and brought back."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import pytest

from engines.buckets import LONGER, with_bucket
from engines.ordinary import Writer
from engines.spark import Spark, spark
from failover.steps import fail_over
from harness.pair import MakePair, Pair
from harness.site import Site

Write = Callable[[Writer], list[str]]
USUAL: list[Write] = [Writer.sink, Writer.patterns, Writer.symlinks, Writer.delta, Writer.iceberg]


def assert_rows(engine: Spark, database: str, names: list[str], count: int) -> None:
    tables = [name.replace("DB", database) for name in names]
    engine.sql("clear cache", *(f"refresh table {table}" for table in tables if not table.startswith("ice.")))
    found = {table: engine.sql(f"select id from {table}") for table in tables}
    assert found == {table: [(number,) for number in range(1, count + 1)] for table in tables}


def assert_own_manifest(site: Site) -> None:
    if "athena" in site.table_names():
        (file, *_) = site.contents("athena")["manifest"].decode().split()
        assert file.startswith(site.root)
        assert site.files.read(file).startswith(b"PAR1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("writes", "east"),
    [
        pytest.param([*USUAL, Writer.hudi], "doomed3", id="all, with the primary stopped"),
        pytest.param([Writer.hudi], "east3", id="hudi"),
    ],
)
def test_a_round_trip(make_pair: MakePair, tmp_path: Path, writes: list[Write], east: str) -> None:
    pair: Pair = with_bucket(make_pair(east, "west3"), LONGER)
    database, source = pair.east.database, tmp_path / "source"
    source.mkdir()
    with spark(pair.east, tmp_path / "east") as at_east, spark(pair.west, tmp_path / "west") as at_west:
        names = [name for write in writes for name in write(Writer(at_east, pair.east, source, is_first=True))]
        pair.run("sync")
        pair.assert_settled()
        pair.run("verify", "--checksum")

        services = ("metastore", "s3") if east == "doomed3" else ()
        for service in services:
            pair.east.stop(service)
        assert_rows(at_west, database, names, 2)
        assert_own_manifest(pair.west)
        pair.run("restore", "--as-of", datetime.now(UTC).isoformat(), "--into", f"{database}_old")
        assert_rows(at_west, f"{database}_old", names, 2)
        for service in reversed(services):
            pair.east.start(service)

        fail_over(pair)
        for write in writes:
            write(Writer(at_west, pair.west, source, is_first=False))
        assert_rows(at_west, database, names, 3)
        pair.swapped().run("sync")
        fail_over(pair.swapped())
        assert_rows(at_east, database, names, 3)
        assert_own_manifest(pair.east)
