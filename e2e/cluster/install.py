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
    # With the chart's small request, the busy pods of several tests would starve a debug build.
    values = f"--set=image.repository={REPOSITORY},image.tag={TAG},resources.requests.cpu=100m"
    run("helm", "upgrade", "--install", release, chart, f"--namespace={namespace}", values, "--wait", *flags)


def import_image(program: Path, image: str, scratch: Path) -> None:
    run(ROOT / "scripts/image", program, image, scratch / "image.tar")
    run(ROOT / "e2e/lab/cluster", "import", scratch / "image.tar")
    (scratch / "image.tar").unlink()


class Operator:
    def __init__(self, scratch: Path) -> None:
        """The one that `deploy` has installed from this directory."""
        (self.chart,) = scratch.glob("*.tgz")
        self.namespace = Namespace("requeen")

    @classmethod
    def deploy(cls, scratch: Path) -> "Operator":
        """Replaces any that an earlier run left on the node."""
        import_image(Path(binary()), IMAGE, scratch)
        run("helm", "package", ROOT / "charts/requeen", "--destination", scratch)
        operator = cls(scratch)
        operator.uninstall()
        Namespace.create(operator.namespace.name)
        operator.install()
        return operator

    def install(self, *flags: str, chart: Path | None = None) -> None:
        helm_install("requeen", chart or self.chart, "requeen", "--force-conflicts", *flags)
        self.leader()

    def uninstall(self) -> None:
        run("helm", "uninstall", "requeen", "--namespace=requeen", "--ignore-not-found")
        run("kubectl", "delete", "namespace", self.namespace.name, "--ignore-not-found")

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
