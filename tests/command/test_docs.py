"""Runs the pipelines and the console sessions that the README and the docs show."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from pages import blocks_of, commands_of, manual_pages, shows, yaml_blocks


def is_in_a_session(block):
    return any(command == f"clpipe run {block.name}" for command, _ in commands_of(block.page))


RUNNABLE = [block for block in yaml_blocks() if re.search(r"^(steps|streams|verify):", block.text, re.MULTILINE)]


def lay_out(clpipe, blocks):
    for folder in ("pipelines", "kernels"):
        shutil.copytree(ROOT / folder, clpipe.path / folder)
    for block in blocks:
        clpipe.write(block.name, block.text.encode())


@pytest.mark.parametrize("block", [block for block in RUNNABLE if not is_in_a_session(block)], ids=str)
def test_example_does_what_its_page_says(clpipe, block):
    # A page may show a file twice as it grows: the version in force is the last one up to this block.
    blocks = blocks_of(block.page)
    lay_out(clpipe, [*reversed(blocks), *blocks[: blocks.index(block) + 1]])
    words = [clpipe.executable, "run", block.name]
    done = subprocess.run(words, cwd=clpipe.path, env=clpipe.env, capture_output=True, text=True, check=False)
    assert done.returncode in ((1, 2) if block.fails else (0,)), done.stdout + done.stderr


@pytest.mark.parametrize("page", [page for page in manual_pages() if commands_of(page)], ids=lambda page: page.name)
def test_sessions_print_what_their_page_shows(clpipe, page):
    lay_out(clpipe, blocks_of(page))
    env = {**clpipe.env, "PATH": f"{Path(clpipe.executable).parent}:{clpipe.env['PATH']}"}
    for command, shown in commands_of(page):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, shell=True, cwd=clpipe.path, env=env, text=True, check=False, **pipes)
        assert shows(shown, done.stdout), f"$ {command}\n{done.stdout}"
        assert (done.returncode != 0) == bool(re.search(r"\b(failed|error|crash)\b(?!=)", shown)), command


def test_other_output_than_a_session_shows_is_noticed():
    shown = "device   A\n...\npassed   p  (1 check, 3 ms)  x=...\n"
    assert shows(shown, "device   B\nhello\npassed   p  (1 check, 1.2 s)  x=7\n")
    assert not shows(shown, "device   B\npassed   p  (2 checks, 3 ms)  x=7\n")
    assert not shows(shown, "device   B\npassed   p  (1 check, 3 ms)  x=7\nmore\n")


def test_links_lead_to_pages_and_headings():
    for page in manual_pages():
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"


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
