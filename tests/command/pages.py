"""Finds the examples in the README and the docs.

A fenced block whose first line is a comment that names a file, such as `# blur.yaml` or `// blur.cl`, is that file.
A `console` block is a session: its `$` lines are run, and must print the lines below them. Output that cannot be
repeated, such as a GPU's timings, goes in a `text` block.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from conftest import ROOT

FENCE = re.compile(r"^( *)```\w*\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
TITLE = re.compile(r"(?:#|//) ([\w./-]+\.\w+)( \(fails\))?\n")


@dataclass
class Block:
    page: Path
    name: str
    text: str
    fails: bool

    def __str__(self) -> str:
        return f"{self.page.name}:{self.name}"


def blocks_of(page: Path) -> list[Block]:
    blocks = []
    for indent, indented in FENCE.findall(page.read_text(encoding="utf-8")):
        text = re.sub(f"(?m)^{indent}", "", indented)
        if title := TITLE.match(text):
            blocks.append(Block(page, title[1], text, bool(title[2])))
    return blocks


def manual_pages() -> list[Path]:
    return sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])


def yaml_blocks() -> list[Block]:
    return [block for page in manual_pages() for block in blocks_of(page) if block.name.endswith(".yaml")]


def commands_of(page: Path) -> list[tuple[str, str]]:
    """Each command of the page's sessions, with what it is shown to print."""
    sessions = re.findall(r"^```console\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    commands = [command for session in sessions for command in re.split(r"(?m)^\$ ", session)[1:]]
    return [(command.partition("\n")[0], command.partition("\n")[2]) for command in commands]


def steady(output: str) -> str:
    """Without what differs between runs: the device's name, times, and the padding around them."""
    output = re.sub(r"(?m)^device .*$", "device", output)
    return re.sub(r"(?<=\S) +", " ", re.sub(r"\b[\d.]+ (ns|µs|ms|s)\b", "TIME", output))


def shows(shown: str, printed: str) -> bool:
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    lines = [
        "(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in steady(shown).splitlines()
    ]
    return re.fullmatch("".join(lines), steady(printed)) is not None
