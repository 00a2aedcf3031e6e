"""The cluster is lost, and is made again from what is in Git."""

import os
from pathlib import Path

import pytest
import yaml

from cluster.install import REPOSITORY, TAG, Operator
from cluster.kube import ROOT, Applied, Namespace, manifest, ready, run
from harness.compare import snapshot
from harness.pair import Pair


@pytest.mark.alone
def test_the_direction_stands_nothing_is_recopied_and_no_old_request_fires(
    operator: Operator, namespace: Namespace, pair: Pair, tmp_path: Path
) -> None:
    pair.east.create_table("orders", {"a": b"1,honey\n"})
    proxies = [pair.proxy_s3(pair.east), pair.proxy_s3(pair.west)]
    history = {"there": "west", "back": "east", "again": "west"}
    requests = [manifest("FailoverRequest", it, policy=pair.policy.name, promote=site) for it, site in history.items()]
    requests.append(manifest("FailoverRequest", "refused", policy=pair.policy.name, promote="east", expectedEpoch=1))
    for name in ("there", "back"):
        pair.run("sync")
        pair.run("failover", "--name", name, "--promote", history[name], "--quiet-period=0s")
    namespace.apply(*pair.policy.secrets(), pair.policy.resource(), requests[2])
    policy = Applied(namespace, pair.policy.name)
    policy.wait(lambda status: status.get("epoch") == 4 and ready(status)["status"] == "True")
    pair.west.write(pair.west.location("orders"), {"b": b"2,wax\n"})
    policy.sync("before")

    run(ROOT / "e2e/lab/cluster", "rebuild")
    try:
        assert not run("kubectl", "get", "crds")
        before = [snapshot(pair.east), snapshot(pair.west)]
        for proxy in proxies:
            proxy.requests.clear()
        base = os.path.relpath(ROOT / "config/default", tmp_path)
        overlay = {"resources": [base], "images": [{"name": "localhost/requeen", "newName": REPOSITORY, "newTag": TAG}]}
        (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
        run("kubectl", "apply", "-k", tmp_path)
        run("kubectl", "wait", "--for=condition=Established", "crds", "--all")
        Namespace.create(namespace.name)
        # In the worst order.
        documents = [*reversed(requests), pair.policy.resource(), *pair.policy.secrets()]
        for document in documents:
            namespace.apply(document)

        for name in history:
            status = Applied(namespace, name, "failoverrequest").wait_for("Succeeded")
            assert (status["primary"], status["epoch"]) == ("west", 4)
        Applied(namespace, "refused", "failoverrequest").wait_for("InvalidSpec", "expectedEpoch is 1")
        status = policy.wait_until_ready()
        assert (status["primary"], status["epoch"]) == ("west", 4)
        assert [snapshot(pair.east), snapshot(pair.west)] == before
        assert [proxy.files_read() for proxy in proxies] == [set(), set()]

        # `diff` fails if the cluster has drifted from the manifests.
        run("kubectl", "diff", "-k", tmp_path)
        namespace.kubectl("diff", "-f", "-", stdin=yaml.safe_dump_all(documents))
        pair.west.write(pair.west.location("orders"), {"c": b"3,jars\n"})
        policy.sync("after")
        assert pair.east.contents("orders").keys() == {"a", "b", "c"}
    finally:
        operator.install("--take-ownership", "--create-namespace")
