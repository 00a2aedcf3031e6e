import shutil

import pytest
import yaml

from cluster.kube import ROOT, run

MONITORING = ROOT / "config/monitoring"


def test_promtool_passes_the_rules() -> None:
    if not shutil.which("promtool"):
        pytest.skip("needs promtool, which the lab takes from Debian")
    assert "SUCCESS" in run("promtool", "test", "rules", MONITORING / "alerts_test.yaml")


def test_each_alert_has_a_runbook_and_is_seen_both_firing_and_silent() -> None:
    (group,) = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    tests = yaml.safe_load((MONITORING / "alerts_test.yaml").read_text())["tests"]
    seen = {(check["alertname"], bool(check["exp_alerts"])) for test in tests for check in test["alert_rule_test"]}
    assert seen == {(rule["alert"], fires) for rule in group["rules"] for fires in (True, False)}
    for rule in group["rules"]:
        page, anchor = rule["annotations"]["runbook_url"].split("#")
        assert f"\n## {anchor}\n" in (ROOT / page).read_text().lower()
