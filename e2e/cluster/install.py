"""Installs the operator from a packaged chart, and reads its metrics."""

import re
from pathlib import Path
from urllib.request import urlopen

from cluster.kube import ROOT, Applied, Json, Namespace, run
from harness.command import binary
from harness.wait import eventually

REPOSITORY, TAG = "localhost/requeen-test", "1"
IMAGE = f"{REPOSITORY}:{TAG}"


def helm_install(release: str, chart: Path, namespace: str, *flags: str) -> None:
    image = f"--set=image.repository={REPOSITORY},image.tag={TAG}"
    run("helm", "upgrade", "--install", release, chart, f"--namespace={namespace}", image, "--wait", *flags)


class Operator:
    def __init__(self, scratch: Path) -> None:
        run(ROOT / "scripts/image", binary(), IMAGE, scratch / "image.tar")
        run(ROOT / "e2e/lab/cluster", "import", scratch / "image.tar")
        (scratch / "image.tar").unlink()
        run("helm", "package", ROOT / "charts/requeen", "--destination", scratch)
        (self.chart,) = scratch.glob("*.tgz")
        self.namespace = Namespace("requeen")
        self.install()

    def install(self, *flags: str, chart: Path | None = None) -> None:
        helm_install("requeen", chart or self.chart, "requeen", "--force-conflicts", *flags)
        self.leader()

    def uninstall(self) -> None:
        print(self.namespace.kubectl("logs", "deployment/requeen", "--tail=100"))
        run("helm", "uninstall", "requeen", "--namespace=requeen")
        self.namespace.delete()

    def stop(self) -> None:
        self.namespace.kubectl("scale", "deployment/requeen", "--replicas=0")
        eventually(lambda: not self.namespace.items("pods"))

    def start(self, replicas: int = 1) -> None:
        self.namespace.kubectl("scale", "deployment/requeen", f"--replicas={replicas}")
        self.namespace.kubectl("rollout", "status", "deployment/requeen")
        eventually(lambda: len(self.namespace.items("pods")) == replicas)
        self.leader()

    def set_worker_image(self, image: str) -> None:
        self.namespace.kubectl("set", "env", "deployment/requeen", f"REQUEEN_WORKER_IMAGE={image}")
        self.start()

    def lease(self) -> Json:
        spec: Json = eventually(lambda: self.namespace.items("leases"))[0]["spec"]
        return spec

    def leader(self) -> Json:
        def holders() -> list[Json]:
            holder = self.lease().get("holderIdentity")
            pods = [pod for pod in self.namespace.items("pods") if "deletionTimestamp" not in pod["metadata"]]
            return [pod for pod in pods if pod["metadata"]["name"] == holder and pod["status"].get("podIP")]

        return eventually(holders)[0]

    def metrics(self, resource: Applied, pod: Json | None = None) -> dict[str, float]:
        """The resource's series, each as its name followed by the values of its other labels."""
        series = {}
        for name, labels, value in re.findall(r"^(requeen_\w+)\{(.*)\} (\S+)$", scrape(pod or self.leader()), re.M):
            others = dict(re.findall(r'(\w+)="([^"]*)"', labels))
            if (others.pop("namespace", None), others.pop("name", None)) == (resource.namespace.name, resource.name):
                series[" ".join([name, *others.values()])] = float(value)
        return series


def scrape(pod: Json) -> str:
    (port,) = (port["containerPort"] for port in pod["spec"]["containers"][0]["ports"] if port["name"] == "metrics")
    with urlopen(f"http://{pod['status']['podIP']}:{port}/metrics", timeout=30) as response:
        return str(response.read().decode())
