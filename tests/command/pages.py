"""Finds the examples in the README and the docs.

A fenced block whose first line is a comment that names a file, such as `# blur.yaml` or `// blur.cl`, is that file.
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


def yaml_blocks() -> list[Block]:
    pages = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    return [block for page in pages for block in blocks_of(page) if block.name.endswith(".yaml")]
