"""The README and the runbook, with no cluster."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import yaml

from harness.pair import Pair
from harness.redis import Store
from history.night import beside
from manual.examples import Reader, blocks, section

RUNBOOK, HISTORY = "docs/failover.md", "docs/history.md"


def primary(reader: Reader) -> str:
    return str(json.loads(reader.shell("requeen status -f manifests -o json"))["primary"])


def test_the_readme(pair: Pair, tmp_path: Path) -> None:
    pair.east.create_table("orders", {"a": b"1,honey\n"})
    reader = Reader(tmp_path, pair)
    reader.follow("README.md", "Protect your databases", "requeen")
    pair.assert_equal()
    reader.follow("README.md", "Fail over", "requeen")
    assert primary(reader) == "west"
    assert "--promote" in reader.shell("requeen completions bash | tee script && bash script")

    with Store() as old, Store() as new:
        old.fill({b"key": b"value"})
        (job,) = blocks(section("README.md", "Move a key-value store"), "yaml")
        (tmp_path / "job.yaml").write_text(
            job.replace("redis://old:6379", old.url).replace("redis://new:6379", new.url)
        )
        reader.follow("README.md", "Move a key-value store", "requeen")
        assert new.strings() == {b"key": b"value"}


def test_the_tutorial(pair: Pair, tmp_path: Path) -> None:
    east, west, page = pair.east, pair.west, "docs/tutorial.md"
    east.create_table("orders", {"a": b"1,honey\n"})
    east.create_table("stock", {"a": b"2,wax\n" * 100, "b": b"3,jars\n"})
    reader, policy = Reader(tmp_path, pair), tmp_path / "policy.yaml"
    words = {f"hms.{site.name}:9083": f"{site.server.host}:{site.server.metastore_port}" for site in (east, west)}
    words |= {"--databases sales": f"--databases {east.database}", "--name sales": f"--name {pair.policy.name}"}
    assert "exists" in reader.follow(page, "Write a policy", "requeen", 2, "", **words)
    policy.unlink()
    assert "requeen plan -f secrets.yaml -f policy.yaml" in reader.follow(
        page, "Write a policy", "requeen", 0, "", **words
    )
    written = yaml.safe_load(policy.read_text())
    for spec, site in zip(written["spec"]["sites"], (east, west), strict=True):
        assert spec["warehouse"] == site.warehouse
        spec["s3"] = pair.policy.site_spec(site)["s3"]
    policy.write_text(yaml.safe_dump(written))

    reader.follow(page, "Make the first copy", "requeen")
    pair.assert_equal()
    before = datetime.now(UTC).isoformat()
    east.drop_table("orders")
    reader.follow(page, "Get a table back", "requeen")
    assert west.table_names() == ["stock"]
    words = {"TIME": before, "sales.orders": f"{east.database}.orders", "sales_rescue": (rescue := f"r{east.database}")}
    reader.follow(page, "Restore it", "requeen", 0, "", **words)
    assert beside(west, rescue).contents("orders") == {"a": b"1,honey\n"}
    reader.follow(page, "Prove it", "requeen")


def test_init_reads_hadoops_files_and_finds_a_table_elsewhere(pair: Pair, tmp_path: Path) -> None:
    reader = Reader(tmp_path, pair)
    pair.east.create_table("orders", location=f"{pair.east.root}/landing/{pair.east.database}/orders")
    for site in (pair.east, pair.west):
        server = site.server
        (tmp_path / site.name).mkdir()
        for file, settings in {
            "hive-site.xml": {"hive.metastore.uris": f"thrift://{server.host}:{server.metastore_port}"},
            "core-site.xml": {
                "fs.s3a.endpoint": f"http://{server.host}:{server.s3_port}",
                "fs.s3a.secret.key": server.secret_key,
            },
        }.items():
            rows = [f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items()]
            (tmp_path / site.name / file).write_text(f"<configuration>{''.join(rows)}</configuration>")
    names = f"--primary {pair.east.server.name}=east --standby {pair.west.server.name}=west"
    reader.shell(f"requeen init {names} --databases {pair.east.database} --name {pair.policy.name} --file new.yaml")
    text = (tmp_path / "new.yaml").read_text()
    assert pair.east.server.secret_key not in text
    assert f"/landing/{pair.east.database}/orders" in text
    reader.shell("requeen plan -f secrets.yaml -f new.yaml")


def test_the_guides_to_history_and_drills(pair: Pair, tmp_path: Path) -> None:
    orders, reader = pair.east.create_table("orders", {"a": b"1,honey\n"}), Reader(tmp_path, pair)
    reader.shell("requeen sync -f manifests")
    drill = re.findall(r"drill-\w+", reader.follow("docs/drills.md", "Run one", "requeen.*objective"))[0]
    reader.follow("docs/drills.md", "Hand over the report", "requeen", NAME=drill)
    assert "Passed" in (tmp_path / "report.html").read_text()

    pair.east.write(orders, {"a": b"9,junk\n"})
    pinned, rescue = json.loads(reader.shell("requeen sync -f manifests -o json"))["pinned"], f"r{pair.east.database}"
    reader.follow(HISTORY, "Find the point", "requeen")
    words = {"TIME": pinned, "orders": f"{pair.east.database}.orders", "sales_rescue": rescue}
    reader.follow(HISTORY, "Restore some tables", "requeen", 0, "", **words)
    reader.follow(HISTORY, "Pins", "requeen", PINNED=pinned)
    reader.follow(HISTORY, "Promote an earlier point", "requeen", TIME=pinned)
    assert beside(pair.east, rescue).contents("orders") == pair.west.contents("orders") == {"a": b"1,honey\n"}


def test_the_runbook(pair: Pair, tmp_path: Path) -> None:
    orders = pair.east.create_table("orders", {"a": b"1,honey\n"})
    reader = Reader(tmp_path, pair)
    reader.follow("docs/reference/command-line.md", "", "requeen")
    reader.follow(RUNBOOK, "Runbook", "requeen")
    hold = "requeen failover -f manifests/ --promote west --hold --quiet-period 0s"
    reader.shell(hold)
    assert "RolledBack" in reader.follow(RUNBOOK, "Abort", "requeen")
    assert primary(reader) == "east"

    pair.east.write(orders, {"late": b"2,wax\n"})
    reader.follow(RUNBOOK, "Forced", "requeen")
    assert (primary(reader), pair.west.contents("orders").keys()) == ("west", {"a"})
    token = json.loads(reader.shell("requeen sync -f manifests/ -o json", expect=5))["approval"]["token"]
    reader.follow(RUNBOOK, "Failback", "requeen sync", TOKEN=token)
    entry = reader.follow(RUNBOOK, "Failback", "requeen trash list").splitlines()[1].split()[0]
    rescue = f"{pair.east.database}_rescue"
    reader.follow(RUNBOOK, "Failback", "requeen trash restore", ENTRY=entry, sales_rescue=rescue)
    assert pair.east.files.contents(pair.east.server.metastore.table(rescue, "orders").sd.location) == {
        "late": b"2,wax\n"
    }

    reader.shell("requeen failover -f manifests/ --promote east --quiet-period 0s && requeen sync -f manifests/")
    reader.follow(RUNBOOK, "Planned", "requeen")
    assert primary(reader) == "west"
