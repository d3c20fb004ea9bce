"""The command line, and which cases a run takes."""

import json
import os
import re
import subprocess

import pytest
from batches import NO_DRIVER, counting, ids, statuses

PASSES = "verify: [assert: true]\n"
WARNS = (
    "params: {n: 1}\nmemory: {a: {type: float, shape: 1, init: 1 / 3}}\nverify: [assert: n > 0]\nsweep: {n: [1, 2]}\n"
)


def test_version_and_help(clpipe):
    assert re.fullmatch(r"clpipe \d+\.\d+\.\d+\n", clpipe("--version").out)
    commands = re.findall(r"^  ([a-z]+)  ", clpipe("--help").out, re.M)
    assert {"run", "check", "devices", "report", "schema"} <= set(commands)
    for command in commands:
        assert f"clpipe {command}" in clpipe(command, "--help").out.partition("Examples:")[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "a command is required"),
        ("rnu p.yaml", "unknown command 'rnu'; did you mean 'run'?"),
        ("p.yaml", "unknown command 'p.yaml'; did you mean `clpipe run p.yaml`?"),
        ("run", "PATH is required"),
        ("run p.yaml --stirct", "unknown option '--stirct'; did you mean '--strict'?"),
        ("schema p.yaml", "unexpected argument 'p.yaml'"),
        ("run p.yaml -j 0", "--jobs takes a whole number"),
        ("run p.yaml --timeout 1s", "--timeout takes a number above 0, not '1s'"),
        ("run p.yaml --timeout nan", "--timeout takes"),
        ("run p.yaml --color pink", "auto, always or never"),
        ("run p.yaml -p n", "NAME=VALUE"),
        ("run p.yaml -p sede=1", "'sede', which no pipeline declares; did you mean 'seed'?"),
        ("check p.yaml --sweep m=1,2", "--sweep names 'm'"),
        ("run p.yaml -p n=1 --sweep n=1,2", "both -p and --sweep"),
        ("run p.yaml --shard 0/2", "K from 1 to N"),
        ("run p.yaml --shard 3/2", "K from 1 to N"),
        ("run p.yaml --shard 1", "K from 1 to N"),
        ("run p.yaml --shard 1/2 --update", "must see every case"),
        ("run p.yaml --json r --csv ./r", "both name"),
        ("run --json p.yaml other.yaml", "the report to write, not 'p.yaml'"),
        ("run p.yaml --json --strict", "the report to write, not '--strict'"),
        ("run p.yaml --json link", "would replace the pipeline"),
        ("run p.yaml --case p[n=0] --case p[n=9]", "no case has the id 'p[n=9]'"),
    ],
)
def test_a_wrong_command_line_runs_nothing(clpipe, words, message):
    (clpipe.path / "link").symlink_to(clpipe.write("p.yaml", counting(2)))
    outcome = clpipe(*words.split(), status=2)
    assert message in outcome.err
    assert outcome.out == ""


def test_a_folder_gives_its_pipelines_once_each_in_order(clpipe):
    for name in ["b.yml", "a.yaml", "deep/er/c.yaml", ".hidden/d.yaml", "e.txt"]:
        clpipe.write(name, PASSES)
    clpipe.write("shared.yaml", "params: {n: 1}\n")
    (clpipe.path / "deep/loop").symlink_to(clpipe.path)
    cases = clpipe.run(".", "./a.yaml", "deep").cases
    assert [case["file"] for case in cases] == ["a.yaml", "b.yml", "deep/er/c.yaml"]


def test_a_path_may_be_named_like_a_command(clpipe):
    for name in ["check/a.yaml", "report/b.yaml", "-c.yaml"]:
        clpipe.write(name, PASSES)
    assert clpipe("run", "--list", "check", "report").out == "a\nb\n"
    assert clpipe("run", "--list", "--", "-c.yaml").out == "-c\n"


def test_what_is_broken_is_an_error_case_and_stops_nothing(clpipe):
    clpipe.write("a.yaml", "steps: [\n")
    clpipe.write("b.yaml", f"{PASSES}---\nverfy: []\nsteps: [print: x]\n---\n{PASSES}")
    clpipe.write("c.yaml", counting("1 / 0"))
    outcome = clpipe.run("missing.yaml", ".", status=2)
    assert ids(outcome.cases) == ["missing", "a", "b#1", "b#2", "b#3", "c"]
    assert statuses(outcome.cases) == ["error", "error", "passed", "error", "passed", "error"]
    assert "b.yaml:3:1: error" in outcome.err
    assert re.fullmatch(r"2 passed, 4 errors in [\d.]+ s", outcome.out.splitlines()[-1])
    assert statuses(clpipe.run("b.yaml", "--case", "b#3").cases) == ["passed"]


def test_ids_are_unique(clpipe):
    for name in ["x/p.yaml", "y/p.yaml", "q.yaml"]:
        clpipe.write(name, counting(1))
    clpipe.write("r.yaml", f"name: r\n{counting(1)}---\nname: r[n=0]\n{PASSES}")
    found = ids(clpipe.run(".").cases)
    assert found == ["q[n=0]", "r[n=0]", "r#2[n=0]", "x/p.yaml:p[n=0]", "y/p.yaml:p[n=0]"]
    assert clpipe("run", ".", "--list").out.splitlines() == found
    assert [clpipe.run(".", "--case", each).case["id"] for each in found[2:4]] == found[2:4]


def test_filters(clpipe):
    clpipe.write("p.yaml", counting(12))
    assert ids(clpipe.run("-k", "n=1", "p.yaml").cases) == ["p[n=1]", "p[n=10]", "p[n=11]"]
    assert ids(clpipe.run("p.yaml", "-k", "=3", "--filter", "=2").cases) == ["p[n=2]", "p[n=3]"]
    assert ids(clpipe.run("p.yaml", "--case", "p[n=1]").cases) == ["p[n=1]"]
    assert ids(clpipe.run("--sweep", "n=7,5", "p.yaml").cases) == ["p[n=7]", "p[n=5]"]
    assert ids(clpipe.run("p.yaml", "-p", "n=1", "--param", "n=2").cases) == ["p[n=2]"]


def test_nothing_to_run_says_why(clpipe):
    assert "no *.yaml" in clpipe.run(".", status=4).err
    clpipe.write("p.yaml", counting(2))
    assert "no case has 'zebra'" in clpipe.run("p.yaml", "-k", "zebra", status=4).err
    assert "did you mean 'p[n=0]'" in clpipe.run("p.yaml", "--case", "p[m=0]", status=4).err


def test_list_needs_a_driver_only_for_an_axis_that_asks_about_the_device(clpipe):
    clpipe.write("p.yaml", counting(2))
    outcome = clpipe.run("p.yaml", "--list", env=NO_DRIVER)
    assert outcome.text == "p[n=0]\np[n=1]\n"
    assert [(case["params"], case["status"]) for case in outcome.cases] == [({"n": n}, "not_run") for n in (0, 1)]
    clpipe.write("p.yaml", counting("min(device.compute_units, 1)"))
    assert "pocl" in clpipe("run", "p.yaml", "--list", env=NO_DRIVER, status=3).err
    assert clpipe("run", "p.yaml", "--list").out == "p[n=0]\n"


def test_no_device_is_an_error_of_each_case_said_once(clpipe):
    clpipe.write("p.yaml", counting(3))
    outcome = clpipe.run("p.yaml", env=NO_DRIVER, status=3)
    assert statuses(outcome.cases) == ["error"] * 3
    assert outcome.text.count(outcome.cases[0]["message"]) == 1
    assert "zebra" in clpipe.run("p.yaml", env={"CLPIPE_DEVICE": "zebra"}, status=3).err
    clpipe.run("p.yaml", "-d", "cpu", env={"CLPIPE_DEVICE": "zebra"})


def test_every_device_runs_every_case(clpipe):
    clpipe.write("p.yaml", counting(2, "n == 0"))
    twins = {"POCL_DEVICES": "basic basic"}
    devices = json.loads(clpipe("devices", "--json", env=twins).out)["devices"]
    assert f"1: {devices[1]['name']}" in clpipe("devices", env=twins).out
    cases = clpipe.run("p.yaml", "-d", "all", env=twins, status=1).cases
    assert statuses(cases) == ["passed", "failed"] * len(devices)
    assert len({(case["id"], case["device"]) for case in cases}) == len(cases)
    assert cases[3]["rerun"].endswith("--device 1")


def test_fail_fast_runs_nothing_after_the_failure(clpipe):
    saving = "memory: {a: {type: int, init: [1]}}\nsteps: [{save: a, to: 'out/${n}.bin'}]\n"
    outcome = clpipe.run_text(saving + counting(50, "n != 1"), "--fail-fast", status=1)
    assert statuses(outcome.cases) == ["passed", "failed"] + ["not_run"] * 48
    assert sorted(os.listdir(clpipe.path / "out")) == ["0.bin", "1.bin"]
    clpipe.write("a.yaml", PASSES)
    assert statuses(clpipe.run("a.yaml", "b.yaml", "p.yaml", "--fail-fast", status=2).cases)[:3] == [
        "passed",
        "error",
        "not_run",
    ]


@pytest.mark.parametrize("pipeline", [WARNS, "params: {n: 1}\nverify: [assert: true]\nsweep: {n: [1, 2]}\n"])
def test_a_warning_reaches_each_case_and_the_console_once(clpipe, pipeline):
    outcome = clpipe.run_text(pipeline)
    assert [[message["severity"] for message in case["messages"]] for case in outcome.cases] == [["warning"]] * 2
    assert outcome.err.count("warning:") == 1
    assert statuses(clpipe.run("p.yaml", "--strict", status=1).cases) == ["failed"] * 2
    assert "1 warning" in clpipe("check", "p.yaml").out
    clpipe("check", "p.yaml", "--strict", status=1)


@pytest.mark.parametrize("name", ["plain", "-it's $HOME `x` \\ *", "bell\a and\nline"])
def test_the_rerun_command_runs_that_case_alone(clpipe, name):
    pipeline = f"name: {json.dumps(name)}\nparams: {{n: 0, m: 0}}\nverify: [assert: n + m != 5]\nsweep: {{n: [1]}}\n"
    clpipe.write("-a b/p.yaml", pipeline)
    clpipe.write("other.yaml", f"name: {json.dumps(name)}\nparams: {{k: 0}}\n{PASSES}")
    outcome = clpipe.run(".", "--sweep", "n=range(1, 4)", "-p", "m=1 + 2", "-p", "k=1", "--strict", status=1)
    (command,) = re.findall(r"rerun: (.*)", outcome.out)
    script = f'clpipe() {{ "$0" "$@" --json -; }}; {command}'
    again = subprocess.run(
        ["bash", "-c", script, clpipe.executable], cwd=clpipe.path, env=clpipe.env, capture_output=True, check=False
    )
    assert [(case["params"], case["status"]) for case in json.loads(again.stdout)["cases"]] == [
        ({"n": 2, "m": 3}, "failed")
    ]


def test_check_shows_a_mistake_of_some_cases_once_with_the_first(clpipe):
    clpipe.write("p.yaml", "memory: {a: {type: uchar, init: [n]}}\n" + counting(300))
    outcome = clpipe("check", "p.yaml", "--all-cases", env=NO_DRIVER, status=2)
    assert outcome.err.count("error:") == 1
    assert "in the case p[n=256], and 43 others" in outcome.err
    assert outcome.out == "checked 300 cases in 1 file: 1 error\n"
    assert clpipe("check", "p.yaml", "-p", "n=3", "-q", env=NO_DRIVER).text == ""


def test_a_filter_narrows_the_named_cases(clpipe):
    outcome = clpipe.run_text(counting(3), "--case", "p[n=0]", "--case", "p[n=1]", "-k", "=1")
    assert ids(outcome.cases) == ["p[n=1]"]
    assert "no case that --case names has" in clpipe.run("p.yaml", "--case", "p[n=0]", "-k", "=1", status=4).err


def test_listing_a_shard_of_nothing_is_no_success(clpipe):
    clpipe.write("p.yaml", counting(1))
    clpipe("run", "p.yaml", "--list", "--shard", "2/2")
    clpipe("run", "p.yaml", "--list", "--shard", "2/2", "-k", "other", status=4)
