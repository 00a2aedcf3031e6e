"""The chart, the generated files and a release's files, with no cluster."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from cluster.kube import ROOT, CommandFailed, Json, run
from harness.command import binary

CHART = ROOT / "charts/requeen"
OPTIONS = ["serviceMonitor", "prometheusRule", "dashboard", "networkPolicy", "podDisruptionBudget"]


def render(values: Json, chart: Path = CHART) -> dict[str, Json]:
    text = run("helm", "template", "requeen", chart, "--kube-version=1.33", "--values=-", stdin=json.dumps(values))
    return {document["kind"]: document for document in yaml.safe_load_all(text) if document}


def test_the_generated_files_are_current(tmp_path: Path) -> None:
    run(ROOT / "scripts/generate", binary(), sys.executable, tmp_path)
    files = [file.relative_to(tmp_path) for file in tmp_path.rglob("*") if file.is_file()]
    assert len(files) == 6
    assert [file for file in files if (ROOT / file).read_text() != (tmp_path / file).read_text()] == [], "make generate"


def test_the_optional_objects_hold_the_shipped_rules_and_dashboard() -> None:
    run("helm", "lint", "--strict", CHART, *(f"--set={option}.enabled=true" for option in OPTIONS))
    values: Json = {option: {"enabled": True} for option in OPTIONS}
    values["prometheusRule"] |= {"runbookUrl": "https://wiki.example.com/a", "labels": {"release": "kps"}}
    found = render(values | {"podLabels": {"app.kubernetes.io/name": "other", "team": "data"}})
    assert len(found.keys() - render({}).keys()) == len(OPTIONS)
    rules = (ROOT / "config/monitoring/alerts.yaml").read_text().replace("docs/alerts.md", "https://wiki.example.com/a")
    assert found["PrometheusRule"]["spec"] == yaml.safe_load(rules)
    assert found["PrometheusRule"]["metadata"]["labels"]["release"] == "kps"
    assert found["ConfigMap"]["data"]["requeen.json"] == (ROOT / "config/monitoring/dashboard.json").read_text()
    selector = found["ServiceMonitor"]["spec"]["selector"]["matchLabels"].items()
    assert selector <= found["Service"]["metadata"]["labels"].items()
    assert selector <= found["Deployment"]["spec"]["template"]["metadata"]["labels"].items()


def test_an_operator_for_chosen_namespaces_is_watched_apart_from_others() -> None:
    rules = json.dumps(render({"prometheusRule": {"enabled": True}, "namespaces": ["sales"]}))
    assert "absent(requeen_operator_leader{namespace=" in rules


@pytest.mark.parametrize("values", [{"replica": 2}, {"namespaces": "data"}, {"namespaces": ["a,b"]}])
def test_a_wrong_value_is_refused_by_name(values: Json) -> None:
    with pytest.raises(CommandFailed, match=next(iter(values))):
        render(values)


def test_every_value_is_documented_and_the_gitops_examples_use_real_ones() -> None:
    page = (ROOT / "docs/install.md").read_text()
    assert [key for key in yaml.safe_load((CHART / "values.yaml").read_text()) if f"`{key}" not in page] == []
    argo, _ = yaml.safe_load_all((ROOT / "config/gitops/argocd/applications.yaml").read_text())
    _, flux = yaml.safe_load_all((ROOT / "config/gitops/flux/operator.yaml").read_text())
    for values in (argo["spec"]["source"]["helm"]["valuesObject"], flux["spec"]["values"]):
        assert render(values)["Deployment"]["spec"]["replicas"] == 2


def test_a_release_names_its_image_and_refuses_another_version(tmp_path: Path) -> None:
    version, repository = run(binary(), "--version").split()[1], "registry.example.com/team/requeen"
    run(ROOT / "scripts/release", version, repository, "https://git.example.com/docs", tmp_path)
    chart = json.dumps(render({"prometheusRule": {"enabled": True}}, tmp_path / f"requeen-{version}.tgz"))
    assert "https://git.example.com/docs/alerts.md#" in chart
    for text in (chart, (tmp_path / "install.yaml").read_text()):
        assert re.findall(r"[\w./]+/requeen:[\w.]+", text) == [f"{repository}:{version}"] * 2
    with pytest.raises(CommandFailed, match=r"Cargo\.toml lacks"):
        run(ROOT / "scripts/release", "99.0.0", repository, "https://git.example.com", tmp_path)
