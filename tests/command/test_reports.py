"""The console and the report files."""

import contextlib
import csv
import json
import os
import pty
import re
import resource
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest
from batches import counting, leftovers, read_cases, stalling, started, statuses

MIXED = """
    name: good
    steps: [print: hello]
    verify: [assert: true]
    ---
    name: bad
    memory: {a: {type: int, init: [1, 2]}}
    verify: [{buffer: a, equals: 1}]
    ---
    name: broken
    verify: [assert: zebra]
    ---
    name: absent
    requires: [device.compute_units < 0]
    verify: [assert: true]
    ---
    name: known
    xfail: not yet
    verify: [assert: false]
    ---
    name: idle
    steps: [print: nothing]
    """
HOSTILE = '=1+1, <b> & "q" ]]> \x1b[2J \x01 \uffff é'


def test_junit_has_each_status(clpipe):
    clpipe.run_text(MIXED, "--junit", "out/r.xml", status=2)
    root = ET.parse(clpipe.path / "out/r.xml").getroot()
    for node in (root, root.find("testsuite")):
        assert [node.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["6", "1", "1", "2"]
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert cases["good"].findtext("system-out") == "hello\n"
    assert re.search(r"p.yaml:7: check.*rerun: clpipe run p.yaml --case bad", cases["bad"].findtext("failure"), re.S)
    assert "zebra" in cases["broken"].find("error").get("message")
    assert [cases[name].find("skipped").get("type") for name in ("absent", "known")] == ["skipped", "xfailed"]


def test_csv_has_a_column_for_each_axis_and_record(clpipe):
    clpipe.write("a.yaml", "params: {status: 0}\nsteps: [record: {x: status / 2.0}]\nsweep: {status: [-3]}\n")
    clpipe.write("b.yaml", "steps: [record: {n: 2 * n}]\n" + counting(2))
    clpipe.run(".", "--csv", "r.csv")
    with open(clpipe.path / "r.csv", newline="") as file:
        rows = [[row[key] for key in ("status", "param.status", "x", "n", "record.n")] for row in csv.DictReader(file)]
    assert rows == [["passed", "-3", "-1.5", "", ""], ["passed", "", "", "0", "0"], ["passed", "", "", "1", "2"]]


def test_users_text_stays_text(clpipe):
    text = json.dumps(HOSTILE)
    pipeline = f"name: {text}\nsteps: [print: {text}]\nverify: [{{assert: false, name: {text}}}]\n"
    outcome = clpipe.run_text(pipeline, "--junit", "r.xml", "--csv", "r.csv", status=1)
    assert (outcome.case["id"], outcome.case["output"]) == (HOSTILE, HOSTILE + "\n")
    assert not re.search("[\x00-\x09\x0b-\x1f]", outcome.text)
    assert ET.parse(clpipe.path / "r.xml").find(".//testcase").get("name").startswith('=1+1, <b> & "q" ]]> \\x1b')
    with open(clpipe.path / "r.csv", newline="", encoding="utf-8") as file:
        assert next(csv.DictReader(file))["id"].startswith("'=1+1, <b>")


def test_report_gives_what_the_run_gave(clpipe):
    formats = ["json", "junit", "csv"]
    clpipe.write("p.yaml", MIXED)
    run = clpipe("run", "p.yaml", *(f"--{each}=1.{each}" for each in formats), status=2)
    again = clpipe("report", "1.json", *(f"--{each}=2.{each}" for each in formats), status=2)
    assert (again.out, again.err) == (run.out, run.err)
    for each in formats:
        assert (clpipe.path / f"1.{each}").read_text() == (clpipe.path / f"2.{each}").read_text()
    assert re.match(r"2 passed \(1 unchecked\), 1 failed, 1 error, 1 skipped, 1 xfailed in", run.out.splitlines()[-1])
    clpipe("report", "1.json", "--exit-zero")


def test_quiet_verbose_and_color(clpipe):
    clpipe.write("p.yaml", MIXED)
    quiet = clpipe("run", "p.yaml", "-q", status=2).out
    assert "bad" in quiet
    assert "good" not in quiet
    assert "hello" not in quiet
    verbose = clpipe("run", "p.yaml", "-v", "--color", "always", status=2)
    assert "started worker" in verbose.err
    assert "0 kernels launched" in verbose.out
    assert "\x1b[32mpassed" in verbose.out


def test_a_large_run_shows_only_what_is_new(clpipe):
    outcome = clpipe.run_text(counting(1000, "n != 7 if n < 500 else zebra"), status=2)
    assert outcome.text.count("error:") == 1
    assert len(outcome.text.splitlines()) < 20


def test_a_report_on_standard_output_has_it_alone(clpipe):
    clpipe.write("p.yaml", counting(2))
    outcome = clpipe("run", "p.yaml", "--json", "-")
    assert statuses(json.loads(outcome.out)["cases"]) == ["passed"] * 2
    assert "2 passed" in outcome.err


def test_github_annotations_mark_the_line_and_prints_cannot_forge_them(clpipe):
    clpipe.write("sub/p.yaml", "steps: [print: ' ::error::forged ##[error]']\n" + counting(3, "n == 0"))
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(clpipe.path)}
    lines = clpipe("run", clpipe.path / "sub", env=actions, status=1).out.splitlines()
    (command,) = [line for line in lines if line.strip().startswith("::") or "##[" in line]
    assert command.startswith("::error file=sub/p.yaml,line=4,title=p[n=1]::")
    assert lines[-1].startswith("1 passed, 2 failed")
    assert "::error file" not in clpipe("run", "sub", status=1).text


@pytest.mark.parametrize("path", ["p.yaml/r.json", "."])
def test_an_unwritable_report_is_found_before_the_run(clpipe, path):
    clpipe.write("p.yaml", stalling(1, "false"))
    outcome = clpipe("run", "p.yaml", "--json", path, "--exit-zero", status=3)
    assert f"cannot write '{path}'" in outcome.err
    assert outcome.out == ""


def run_on_a_small_disk(clpipe, *words):
    return subprocess.run(
        [clpipe.executable, "run", "p.yaml", *words],
        cwd=clpipe.path,
        env=clpipe.env,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )


@pytest.mark.parametrize("writer", ["json", "junit", "csv", "html", "trace"])
def test_a_full_disk_leaves_a_report_as_it_was(clpipe, writer):
    copying = "memory: {a: {type: int, init: [1]}, b: {type: int, shape: 1}}\nsteps: [{copy: a, to: b}]\n"
    clpipe.write("p.yaml", copying + counting(100))
    kept = clpipe.write("kept", "earlier")
    done = run_on_a_small_disk(clpipe, f"--{writer}", "kept", "--exit-zero")
    assert done.returncode == 3
    assert "cannot write 'kept'" in done.stderr
    assert done.stdout.splitlines()[-1].startswith("100 passed, 1 error outside the cases")
    assert (kept.read_text(), leftovers(clpipe)) == ("earlier", [])


@pytest.mark.parametrize("name", ["kept.npy", "kept.csv", "kept.png", "kept.bin"])
@pytest.mark.parametrize("use", ["steps: [{save: a, to: %s}]", "verify: [{buffer: a, equals: {file: %s}}]"])
def test_a_full_disk_leaves_a_data_file_as_it_was(clpipe, name, use):
    clpipe.write("p.yaml", "memory: {a: {type: uchar, shape: [99, 99], init: 'randint(0, 256)'}}\n" + use % name)
    kept = clpipe.write(name, "earlier")
    done = run_on_a_small_disk(clpipe, "--update")
    assert done.returncode == 3
    assert re.search(f"cannot write '.*{name}'", done.stderr)
    assert (kept.read_text(), leftovers(clpipe)) == ("earlier", [])


def test_lost_console_output_breaks_the_run_and_keeps_the_report(clpipe):
    clpipe.write("p.yaml", counting(1))
    with open("/dev/full", "w") as full, started(clpipe, "p.yaml", stdout=full, stderr=subprocess.PIPE) as process:
        assert "cannot write to standard output" in process.stderr.read()
        assert process.wait() == 3
    assert statuses(read_cases(clpipe)) == ["passed"]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_shows_progress_and_ends_with_the_summary(clpipe, no_color):
    clpipe.write("p.yaml", stalling(3, "n == 1"))
    screen, side = pty.openpty()
    env = {**clpipe.env, "TERM": "xterm", "NO_COLOR": no_color}
    shown = b""
    with started(clpipe, "p.yaml", "--timeout", 60, stdout=side, stderr=side, env=env) as process:
        os.close(side)
        while not re.search(rb"\[1/3\] pass \d+/10{15}, about .* left", shown):
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert (b"\x1b[32mpassed" in shown) == (no_color == "")
    lines = [line.rpartition("\r\x1b[K")[2] for line in shown.decode().split("\r\n")]
    assert not any("[1/3]" in line for line in lines)
    assert "1 passed, 2 not_run" in lines[-2]


def test_a_log_has_no_progress(clpipe):
    outcome = clpipe.run_text(stalling(1, "true"), "--timeout", 0.6, status=3)
    assert "[0/1]" not in outcome.text
