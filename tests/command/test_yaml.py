"""A pipeline means the same however it is laid out or saved, and one past a limit is refused in little memory."""

import json
import re
import resource
import subprocess
from pathlib import Path

import pytest
import yaml

TEXTS = [
    "plain words that go on for long enough to be folded over several lines by any writer of YAML, twice over",
    "a: b # c, [d] {e} ? 'f' \"g\" \\h",
    "- item: “水” é\n  key: value\n{brace\n\n# last",
    "null",
    "! * & % @ |",
]
PIPELINE = {
    "params": {"n": 6, "on": True},
    "memory": {
        "a": {"type": "int", "shape": [2, "max(1, n / 2)"], "init": [[1, 2, 3], [4, 5, -6]]},
        "b": {"type": "float", "shape": "n", "init": "a[i] > 0 ? 0.5 : 1e-3"},
    },
    "steps": [
        *({"print": f"<{text}>"} for text in TEXTS),
        {"loop": "range(1, 3)", "as": "y", "streams": {"no": [{"fill": "a[:, y]", "with": "y", "when": "!(y < 2)"}]}},
    ],
    "verify": [{"buffer": "a", "equals": [[1, 2, 2], [4, 5, 2]]}, {"assert": "b[5] < b[0] and on"}],
}
BLOCK = yaml.safe_dump(PIPELINE, allow_unicode=True)
LAYOUTS = {
    "block": BLOCK,
    "narrow": yaml.safe_dump(PIPELINE, width=20, indent=4, explicit_start=True, explicit_end=True, version=(1, 2)),
    "mixed": yaml.safe_dump(PIPELINE, default_flow_style=None, width=30),
    "flow": yaml.safe_dump(PIPELINE, default_flow_style=True, width=30),
    "json": json.dumps(PIPELINE, separators=(",", ":"), ensure_ascii=False),
    "json with tabs": json.dumps(PIPELINE, indent="\t"),
    "windows": "\ufeff" + BLOCK.replace("\n", "\r\n"),
    "indented": "".join("  " + line for line in BLOCK.splitlines(keepends=True)).rstrip(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(clpipe, layout):
    clpipe.write("p.yaml", LAYOUTS[layout].encode())
    outcome = clpipe.run("p.yaml")
    assert [check["status"] for check in outcome.case["checks"]] == ["passed", "passed"]
    assert [found.split() for found in re.findall("<(.*?)>", outcome.out, re.DOTALL)] == [t.split() for t in TEXTS]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_other_encodings_get_advice(clpipe, encoding):
    clpipe.write("p.yaml", "steps: [print: café]".encode(encoding))
    assert "save the file as UTF-8" in clpipe("check", "p.yaml", status=2).err


def aliases(leaf, levels):
    lines = [f"x-{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 10)}]" for k in range(1, levels + 1)]
    return "\n".join([f"x-0: &a0 {leaf}", *lines, f"verify: [{{buffer: a, equals: *a{levels}}}]"])


def nested(levels):
    return "verify: [assert: true]\nx-deep: " + "[" * (levels - 1) + "]" * (levels - 1)


def streams(count):
    return "streams:\n" + "".join(f"  s{k}: [print: hello]\n" for k in range(count))


def documents(count):
    return "verify: [assert: true]\n---\n" * count


SWEPT = "params: {n: 1, m: 1}\nverify: [assert: n + m >= 0]\nsweep: "
PAST = {
    "file size": (lambda: "#" * (16 << 20) + "\n", "16 MiB"),
    "nodes": (lambda: "- [" + "1," * 8_000_000 + "1]", "2 million"),
    "nodes through aliases": (lambda: aliases("1", 30), "2 million"),
    "text through aliases": (lambda: aliases("x" * 100_000, 5), "32 MiB"),
    "documents": (lambda: documents(10_001), "10,000 documents"),
    "nesting": (lambda: nested(101), "100 levels"),
    "open brackets": (lambda: "[" * 10_000_000, "100 levels"),
    "open parentheses": (lambda: "[" + "(," * 8_000_000 + "]", "2 million"),
    "dashes": (lambda: "- " * 1_000_000, "100 levels"),
    "nesting through aliases": (
        lambda: "x-0: &a0 1\n" + "".join(f"x-{k + 1}: &a{k + 1} [*a{k}]\n" for k in range(200)),
        "100 levels",
    ),
    "expression": (lambda: "verify: [assert: " + "-(" * 100_000 + "1" + ")" * 100_000 + "]", "1,?000"),
    "streams": (lambda: streams(65), "64 streams"),
    "cases before where": (lambda: SWEPT + "{n: range(10 ** 12), where: n < 3}", "keeps too few cases"),
    "a lone comma": (lambda: ",", "p.yaml:1:1"),
}


def cap_resources(executable):
    # AddressSanitizer reserves terabytes of addresses, so such a build runs with no cap on them.
    is_sanitized = b"__asan_init" in Path(executable).read_bytes()

    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
        if not is_sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))

    return apply


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit(clpipe, limit):
    make, message = PAST[limit]
    clpipe.write("p.yaml", make().encode())
    done = subprocess.run(
        [clpipe.executable, "check", "p.yaml"],
        cwd=clpipe.path,
        capture_output=True,
        text=True,
        preexec_fn=cap_resources(clpipe.executable),
        check=False,
    )
    assert done.returncode == 2, done.stderr
    assert re.search(message, done.stderr)
    assert done.stderr.count("error:") == 1
    assert len(done.stderr) < 1000


@pytest.mark.parametrize("text", [nested(100), streams(64), documents(10_000)], ids=["nesting", "streams", "documents"])
def test_at_a_limit(clpipe, text):
    clpipe.write("p.yaml", text)
    assert clpipe("check", "p.yaml").err == ""


def test_includes_nest_to_their_limit_and_a_diamond_is_read_once(clpipe):
    for k in range(1, 33):
        clpipe.write(f"{k}.yaml", f"include: [{k + 1}.yaml, ./{k + 1}.yaml]")
    clpipe.write("33.yaml", "params: {n: 1}")
    clpipe.write("deep.yaml", "include: 2.yaml\nverify: [assert: n == 1]")
    clpipe.write("deeper.yaml", "include: 1.yaml\nverify: [assert: n == 1]")
    clpipe("check", "deep.yaml")
    assert "limit of 32" in clpipe("check", "deeper.yaml", status=2).err
