"""Stops a benchmark that runs the operator when the lab has no Kubernetes node."""

import os


def require_node() -> None:
    if "LAB_INSIDE" not in os.environ:
        raise SystemExit("this benchmark needs the lab's Kubernetes node: the message above says why none started")
