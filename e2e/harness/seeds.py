"""The seeds of a random test."""

import os


def seeds(variable: str, default: str) -> range:
    """The variable holds a number, or a range such as `100-399`."""
    first, _, last = os.environ.get(variable, default).partition("-")
    return range(int(first), int(last or first) + 1)
