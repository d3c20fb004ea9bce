"""Runs the pipelines that the README and the docs show."""

import json
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from pages import blocks_of, yaml_blocks

RUNNABLE = [block for block in yaml_blocks() if re.search(r"^(steps|streams|verify):", block.text, re.MULTILINE)]


@pytest.mark.parametrize("block", RUNNABLE, ids=str)
def test_example_does_what_its_page_says(clpipe, block):
    for folder in ("pipelines", "kernels"):
        shutil.copytree(ROOT / folder, clpipe.path / folder)
    # A page may show a file twice as it grows: the version in force is the last one up to this block.
    blocks = blocks_of(block.page)
    for other in [*reversed(blocks), *blocks[: blocks.index(block) + 1]]:
        clpipe.write(other.name, other.text.encode())
    words = [clpipe.executable, "run", block.name]
    done = subprocess.run(words, cwd=clpipe.path, env=clpipe.env, capture_output=True, text=True, check=False)
    assert done.returncode in ((1, 2) if block.fails else (0,)), done.stdout + done.stderr


def keys_in(schema):
    if isinstance(schema, list):
        return {key for each in schema for key in keys_in(each)}
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", ())) | keys_in(list(schema.values()))


def test_format_page_has_an_example_of_every_key(clpipe):
    examples = "".join(block.text for block in blocks_of(ROOT / "docs" / "format.md"))
    shown = set(re.findall(r"(\w+):\s", examples))
    assert keys_in(json.loads(clpipe("schema").out)) - shown == set()
