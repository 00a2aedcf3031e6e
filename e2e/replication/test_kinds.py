"""A table is copied as a directory of files only if nothing says that it is more. Ordinary tables raise no alarm."""

import json

from harness.pair import Pair
from harness.site import Site

ROW = {"f": b"1,a\n"}
SPARK = {"spark.sql.sources.provider": "json"}


def set_input_format(site: Site, table: str, *values: str, to: str) -> None:
    with site.altering(table, *values) as part:
        part.sd.inputFormat = to


def test_ordinary_tables_raise_no_alarm(pair: Pair) -> None:
    east = pair.east
    home = f"{east.external_warehouse}/{east.database}.db"
    schema = json.dumps({"fields": [{"name": "id", "metadata": {"comment": f"{home}/old"}}]})
    notes = {"comment": f"{home}/old", "history": f"Moved from {home}/old", "upstream": "s3://vendor/feed"}
    litter = {"_SUCCESS": b"", "_metadata": b"x", "metadata/books.json": b"{}", "_impala_insert_staging/x/f": b"x"}
    east.create_table("noted", ROW | litter, parameters=SPARK | notes | {"spark.sql.sources.schema": schema})
    with east.altering("noted") as table:
        table.sd.cols[0].comment = f"{home}/old"
        table.sd.serdeInfo.parameters |= {"path": table.sd.location, "paths": "id,name", "dateFormat": "yyyy/MM/dd"}
    east.create_table("brackets", ROW, location=f"{home}/t[2024]")
    east.create_table("empty_brackets", location=f"{home}/u[2024]")
    east.create_table("escaped", partitioned_by=["p", "q"])
    east.add_partition("escaped", "[a]*{b,c},", "s3a://x/y", files=ROW)
    east.create_table("kafka", parameters={"flink.connector": "kafka", "flink.topic": "orders"})
    east.create_table("absent")
    east.server.s3.delete_object(Bucket=east.server.name, Key=f"external/{east.database}.db/absent/")
    for name, known in [("rc", "org.apache.hadoop.hive.ql.io.RCFileInputFormat"), ("own", "com.example.Lines")]:
        east.create_table(name, ROW)
        set_input_format(east, name, to=known)
    pair.policy.spec["trust"] = {"inputFormats": r"com\.example\.Lines"}

    pair.run("sync")

    pair.run("verify")
    assert pair.west.table_names() == east.table_names()
    assert [pair.west.contents(name) for name in ("noted", "brackets", "own")] == [ROW | litter, ROW, ROW]
