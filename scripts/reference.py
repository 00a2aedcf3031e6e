"""Turns the CRDs on standard input into the API reference."""

import sys
from collections.abc import Iterator
from typing import Any

import yaml

Schema = dict[str, Any]

HEAD = """# API reference

`requeen.dev/v1alpha1`. Every kind is namespaced. `make generate` writes this page from the CRDs, and
`kubectl explain` shows the same text. A field in bold is required wherever its parent is given.
"""
# The operator's own notes, and Kubernetes' conditions.
OPAQUE = {"status.notes", "status.cycle", "status.conditions"}

PAGES = {"RestoreRequest": "../history", "FailoverDrill": "../drills"}


def type_of(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"] if value is not None)
    if schema.get("x-kubernetes-int-or-string"):
        return "integer or string"
    if schema.get("type") == "array":
        return f"list of {type_of(schema['items'])}"
    if schema.get("additionalProperties"):
        return "map"
    return "time" if schema.get("format") == "date-time" else str(schema.get("type", "any"))


def rows(path: str, schema: Schema) -> Iterator[str]:
    if "items" in schema:
        path, schema = f"{path}[]", schema["items"]
    for name, field in schema.get("properties", {}).items():
        # Kubernetes' own types have no descriptions here.
        if "description" in field:
            full = f"{path}.{name}"
            shown = f"**`{full}`**" if name in schema.get("required", []) else f"`{full}`"
            meaning = " ".join(field["description"].split()).replace("|", r"\|")
            yield f"| {shown} | {type_of(field)} | {meaning} |"
            if full not in OPAQUE:
                yield from rows(full, field)


def main() -> None:
    print(HEAD, end="")
    for definition in yaml.safe_load_all(sys.stdin):
        kind, (version,) = (
            definition["spec"]["names"]["kind"],
            definition["spec"]["versions"],
        )
        schema = version["schema"]["openAPIV3Schema"]
        print(f"\n## {kind}\n\n{schema['description']} See [its page]({PAGES.get(kind, kind.lower())}.md).")
        for part in ("spec", "status"):
            print(f"\n### {kind} {part}\n\n| Field | Type | Meaning |\n|---|---|---|")
            print(*rows(part, schema["properties"][part]), sep="\n")


if __name__ == "__main__":
    main()
