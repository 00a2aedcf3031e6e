"""Drives the node with kubectl, as a user would."""

import json
import os
import ssl
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import yaml

from harness.policy import Policy
from harness.wait import TIMEOUT_SECONDS, eventually

ROOT = Path(__file__).parents[2]
# Each kind's plural, and the label that has its name on what it owns.
KINDS = {
    "replicationpolicy": ("replicationpolicies", "requeen.dev/policy"),
    "failoverrequest": ("failoverrequests", "requeen.dev/failover"),
    "restorerequest": ("restorerequests", "requeen.dev/restore"),
    "failoverdrill": ("failoverdrills", "requeen.dev/drill"),
    "forkliftjob": ("forkliftjobs", "requeen.dev/forklift"),
}

Json = dict[str, Any]


class CommandFailed(Exception):
    pass


def run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)
    if done.returncode != 0:
        raise CommandFailed(done.stderr)
    return done.stdout


def manifest(kind: str, name: str, /, **spec: Any) -> Json:
    return {"apiVersion": "requeen.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


class Namespace:
    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    def create(cls, name: str) -> "Namespace":
        """It enforces the restricted Pod Security level, unless told another."""
        run("kubectl", "create", "namespace", name)
        namespace = cls(name)
        namespace.enforce("restricted")
        return namespace

    def enforce(self, level: str) -> None:
        self.kubectl("label", "--overwrite", "namespace", self.name, f"pod-security.kubernetes.io/enforce={level}")

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return run("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def apply(self, *documents: Json, dry_run: bool = False) -> None:
        flags = ["--dry-run=server"] if dry_run else []
        self.kubectl("apply", "-f", "-", *flags, stdin="\n".join(map(json.dumps, documents)))

    def items(self, kind: str, *flags: str) -> list[Json]:
        items: list[Json] = json.loads(self.kubectl("get", kind, "-o", "json", *flags))["items"]
        return items

    def start(self, policy: Policy) -> "Applied":
        self.apply(*policy.secrets(), policy.resource())
        return Applied(self, policy.name)

    def request(self, name: str, policy: Policy, /, **spec: Any) -> "Applied":
        self.apply(manifest("FailoverRequest", name, policy=policy.name, **spec))
        return Applied(self, name, "failoverrequest")

    def lift(self, name: str, old: str, new: str, /, **spec: Any) -> "Applied":
        self.apply(manifest("ForkLiftJob", name, **{"source": {"url": old}, "destinations": [{"url": new}], **spec}))
        return Applied(self, name, "forkliftjob")

    def delete(self) -> None:
        self.kubectl("delete", ",".join(reversed(KINDS)), "--all")
        self.kubectl("delete", "namespace", self.name, "--wait=false")


class Applied:
    """One of our resources in the cluster."""

    def __init__(self, namespace: Namespace, name: str, kind: str = "replicationpolicy") -> None:
        self.namespace = namespace
        self.name = name
        self.ref = f"{kind}/{name}"
        plural, label = KINDS[kind]
        self.selector = f"{label}={name}"
        self._path = f"/apis/requeen.dev/v1alpha1/namespaces/{namespace.name}/{plural}/{name}"

    def get(self) -> Json:
        """Not through kubectl, whose starts would take much of a core for as long as a test waits."""
        server, context = _api_server()
        with urlopen(server + self._path, context=context, timeout=TIMEOUT_SECONDS) as reply:
            resource: Json = json.load(reply)
        return resource

    def wait(self, holds: Callable[[Json], object]) -> Json:
        """Returns the first status of the current generation for which `holds` is true."""

        def current(resource: Json) -> object:
            status = resource.get("status", {})
            return status.get("observedGeneration") == resource["metadata"]["generation"] and holds(status)

        status: Json = eventually(self.get, current)["status"]
        return status

    def wait_for(self, reason: str, saying: str = "") -> Json:
        return self.wait(lambda status: ready(status)["reason"] == reason and saying in ready(status)["message"])

    def wait_until_ready(self) -> Json:
        return self.wait(lambda status: ready(status)["status"] == "True" and status["phase"] == "Synced")

    def annotate(self, key: str, value: str) -> None:
        self.namespace.kubectl("annotate", "--overwrite", self.ref, f"requeen.dev/{key}={value}")

    def sync(self, value: str) -> Json:
        self.annotate("sync-now", value)
        return self.wait(lambda status: status.get("lastHandledSyncNow") == value)

    def patch(self, **spec: Any) -> None:
        self.namespace.kubectl("patch", self.ref, "--type=merge", "-p", json.dumps({"spec": spec}))

    def children(self, kind: str) -> list[Json]:
        return self.namespace.items(kind, "-l", self.selector)

    def events(self, reason: str) -> list[str]:
        """Waits for the first, because an Event follows the status that it is about."""
        selector = f"--field-selector=involvedObject.name={self.name},reason={reason}"
        return [event["message"] for event in eventually(lambda: self.namespace.items("events", selector))]

    def running_pod(self) -> Json:
        def running() -> list[Json]:
            return [pod for pod in self.children("pods") if pod["status"]["phase"] == "Running"]

        return eventually(running, lambda pods: len(pods) == 1)[0]


def condition(status: Json, kind: str) -> Json:
    found: Json = next(condition for condition in status["conditions"] if condition["type"] == kind)
    return found


def ready(status: Json) -> Json:
    return condition(status, "Ready")


def ended(job: Applied) -> Json:
    """The last status of a fork-lift."""
    return job.wait(lambda status: status["phase"] in ("Completed", "Differs", "Failed"))


def kill(pod: Json, signal: str = "SIGKILL") -> None:
    """By default kill -9 of the pod's process, as when a node runs out of memory."""
    _tasks("kill", "--signal", signal, _container(pod))


def resident_mib(pod: Json) -> float:
    """It leaves out the pages of the program's file, which a debug build makes several times as large."""
    (pid,) = (line.split()[1] for line in _tasks("list").splitlines() if line.startswith(_container(pod)))
    resident, of_files = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


@cache
def _api_server() -> tuple[str, ssl.SSLContext]:
    config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    context = ssl.create_default_context(cafile=cluster["certificate-authority"])
    context.load_cert_chain(user["client-certificate"], user["client-key"])
    return cluster["server"], context


def _container(pod: Json) -> str:
    return str(pod["status"]["containerStatuses"][0]["containerID"]).removeprefix("containerd://")


def _tasks(*arguments: str) -> str:
    return run("ctr", "--namespace", "k8s.io", "tasks", *arguments)
