"""Runs the manual's examples as they are written, on manifests that have the lab's addresses."""

import os
import re
import subprocess
from pathlib import Path

import yaml

from harness.command import TIMEOUT_SECONDS, binary
from harness.pair import Pair

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(text: str, language: str) -> list[str]:
    found = re.findall(rf"^( *)```{language}\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    return [re.sub(rf"^{indent}", "", block, flags=re.MULTILINE) for indent, block in found]


def section(page: str, heading: str) -> str:
    """Up to the next heading. The empty one is the page's opening."""
    _, *parts = re.split(r"^#+ (.*)\n", (ROOT / page).read_text(), flags=re.MULTILINE)
    return str(parts[parts.index(heading) + 1 if heading else 1])


def localised(text: str, pair: Pair, database: str = "sales") -> str:
    """Only the addresses and the database's name are replaced."""
    text = text.replace(f"database: {database}\n", f"database: {pair.east.database}\n")
    # The tests share the sites' directories, so each group needs a name of its own.
    text = text.replace(
        '{include: "sales|stock|marts_.*"', f"{{group: {pair.policy.name}, include: {pair.east.database}"
    )
    for site in (pair.east, pair.west):
        server = site.server
        for theirs, ours in {
            f"hms.{site.name}:9083": f"{server.host}:{server.metastore_port}",
            f"s3.{site.name}:9000": f"{server.host}:{server.s3_port}",
            f"{site.name}-s3": f"{server.name}-s3",
            f"s3a://{site.name}/": f"{site.root}/",
            f"file:/mnt/{site.name}/": f"{site.root}/",
        }.items():
            text = text.replace(theirs, ours)
    return text


class Reader:
    """Someone who has saved the README's policy and its Secrets, and has the binary under its three names."""

    def __init__(self, directory: Path, pair: Pair) -> None:
        self.directory = directory
        for name in ("bin", "manifests"):
            (directory / name).mkdir()
        for name in ("requeen", "kubectl-requeen", "kubectl_complete-requeen"):
            (directory / "bin" / name).symlink_to(binary())
        (directory / "config").symlink_to(ROOT / "config")
        policy = blocks(section("README.md", "Protect your databases"), "yaml")[0]
        for place in (directory, directory / "manifests"):
            (place / "policy.yaml").write_text(localised(policy, pair))
            (place / "secrets.yaml").write_text(yaml.safe_dump_all(pair.policy.secrets()))
        self.environment = {**os.environ, "PATH": f"{directory / 'bin'}:{os.environ['PATH']}"}

    def shell(self, script: str, answer: str = "", expect: int = 0) -> str:
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.directory,
            env=self.environment,
            input=answer,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert done.returncode == expect, f"{script}\n{done.stdout}"
        return done.stdout

    def follow(self, page: str, heading: str, beginning: str, expect: int = 0, answer: str = "", **words: str) -> str:
        """Runs the section's commands that match `beginning`, with `words` put in for its capitals."""
        script = "".join(blocks(section(page, heading), "sh")).replace("\\\n", "")
        commands = re.findall(r"^(.*<<EOF\n(?:.*\n)*?EOF|.+)$", script, re.MULTILINE)
        chosen = [command for command in commands if re.match(beginning, command)]
        assert chosen, f"{page}: {heading} has no {beginning}"
        for word, value in words.items():
            chosen = [command.replace(word, value) for command in chosen]
        return "".join(self.shell(command, answer, expect) for command in chosen)
