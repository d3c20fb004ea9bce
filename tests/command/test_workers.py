"""Crashes, hangs, kills and interruptions cost what they must, and no more."""

import contextlib
import json
import os
import random
import resource
import select
import signal
import time
import xml.etree.ElementTree as ET

import pytest
from batches import (
    counting,
    eventually,
    is_alive,
    leftovers,
    read_cases,
    read_until,
    stalling,
    started,
    statuses,
    workers_of,
)

RISKY = """
    params: {mode: 0}
    memory: {out: {type: int, shape: 1}}
    kernels:
      risky:
        global: 1
        source: |
          __kernel void risky(volatile __global int* out, int mode) {
            if (mode == 1) out[1L << 44] = 1;
            while (mode == 3) out[0] = 2;
            printf("kernel %d\\n", mode);
            out[0] = 1;
          }
    steps:
      - print: before ${mode}
      - run: risky
      - print: after ${mode}
    verify: [{buffer: out, equals: 1}]
    timeout: 2 if mode == 3 else 200
    sweep: {mode: range(5)}
    """


def crash(worker):
    """A driver's own handler may take the first signal."""
    with contextlib.suppress(ProcessLookupError):
        eventually(lambda: os.kill(worker, signal.SIGABRT) or not is_alive(worker))


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_crash_and_a_hang_cost_a_case_each_and_name_the_step(clpipe, jobs):
    clpipe.write("p.yaml", RISKY)
    clpipe.run("p.yaml", "-d", "cpu", "-p", "mode=0")
    outcome = clpipe.run("p.yaml", "-d", "cpu", "-j", jobs, status=3)
    assert statuses(outcome.cases) == ["passed", "error", "passed", "error", "passed"]
    for case, cause in [(outcome.cases[1], "crashed with SIGSEGV"), (outcome.cases[3], "timed out after 2 s")]:
        assert cause in case["message"]
        assert "run risky" in case["message"]
        assert case["output"] == f"before {case['params']['mode']}\n"
    for mode in (0, 2, 4):
        assert outcome.cases[mode]["output"] == f"before {mode}\nkernel {mode}\nafter {mode}\n"
        assert f"kernel {mode}\nafter {mode}\npassed   p[mode={mode}]" in outcome.out
    assert json.loads((clpipe.path / "report.json").read_text())["errors"] == []


def test_the_shorter_time_limit_holds(clpipe):
    clpipe.write("p.yaml", stalling(3, "n == 1") + "timeout: 500\n")
    cases = clpipe.run("p.yaml", "--timeout", "0.8", status=3).cases
    assert statuses(cases) == ["passed", "error", "passed"]
    assert "timed out after 0.8 s" in cases[1]["message"]
    assert f"of {10**15}" in cases[1]["message"]


def test_time_spent_waiting_for_a_reader_does_not_count(clpipe):
    clpipe.write("p.yaml", f"steps: [{{loop: 500, steps: [print: {'x' * 1000}]}}]\n")
    with started(clpipe, "p.yaml", "--timeout", 2) as process:
        read_until(process, "x")
        time.sleep(2.5)
        assert "1 passed" in process.stdout.read()


@pytest.mark.parametrize("jobs", [1, 4])
def test_much_output_stays_in_order_and_with_its_case(clpipe, jobs):
    steps = "steps: [{loop: n % 7 * 20, as: t, steps: [print: '${n} ${t} " + "x" * 300 + "']}]\n"
    outcome = clpipe.run_text(steps + counting(150), "-j", jobs)
    expected = ["".join(f"{n} {t} {'x' * 300}\n" for t in range(n % 7 * 20)) for n in range(150)]
    assert [case["output"] for case in outcome.cases] == expected
    assert "".join(line for line in outcome.out.splitlines(True) if line.endswith("x\n")) == "".join(expected)


@pytest.mark.parametrize(
    ("number", "whole_group"), [(signal.SIGINT, True), (signal.SIGTERM, False), (signal.SIGTERM, True)]
)
def test_an_interruption_keeps_what_finished(clpipe, number, whole_group):
    clpipe.write("p.yaml", stalling(5, "n == 2"))
    with started(clpipe, "p.yaml", start_new_session=True) as process:
        read_until(process, "began 2")
        (worker,) = workers_of(process)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        assert process.stdout.read().splitlines()[-1].startswith("2 passed, 3 not_run in")
        assert process.wait() == 3
    assert statuses(read_cases(clpipe)) == ["passed"] * 2 + ["not_run"] * 3
    assert not is_alive(worker)
    clpipe("report", "r.json", status=3)


def test_no_worker_outlives_a_parent_that_is_killed(clpipe):
    clpipe.write("p.yaml", stalling(3, "true"))
    with started(clpipe, "p.yaml", "-j", 3) as process:
        read_until(process, "began 0")
        workers = workers_of(process)
    assert len(workers) == 3
    eventually(lambda: not any(map(is_alive, workers)))
    assert os.listdir(clpipe.path) == ["p.yaml"]


def test_a_worker_that_dies_before_its_first_case_costs_none(clpipe):
    clpipe.write("p.yaml", counting(3) + "  where: sum(sin(k + n) for k in range(10 ** 7)) < 100\n")
    with started(clpipe, "p.yaml") as process:
        os.kill(eventually(lambda: workers_of(process))[0], signal.SIGKILL)
        assert process.wait() == 0
    assert statuses(read_cases(clpipe)) == ["passed"] * 3


def test_a_run_whose_first_worker_cannot_start_writes_its_reports(clpipe):
    clpipe.write("p.yaml", counting(2))
    few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (6, 6))}
    with started(clpipe, "p.yaml", **few_files) as process:
        assert process.wait() == 3
    assert [case["message"].split(":")[0] for case in read_cases(clpipe)] == ["cannot start a worker"] * 2


def test_a_case_that_times_out_keeps_what_it_recorded(clpipe):
    first = "\n          - record: {early: n + 0.5, late: 1}\n          - record: {late: 2}"
    case = clpipe.run_text(stalling(2, "n == 1", first), "--timeout", 1, status=3).cases[1]
    assert (case["status"], case["records"]) == ("error", {"early": 1.5, "late": 2})


SLOW = "sum(k % 7 for k in range(10 ** 13))"


@pytest.mark.parametrize(
    "lines",
    [
        f"params: {{n: 1}}\nsweep: {{n: [1, 2], where: '{SLOW} > n'}}",
        f"params: {{n: 1}}\nsweep: {{n: [1, '{SLOW}']}}",
        f"params: {{n: 1, m: '{SLOW}'}}\nsweep: {{n: range(m)}}",
        f"params: {{n: 1, m: '{SLOW} + n'}}\nsweep: {{n: [1, 2], where: m > 0}}",
        f"params: {{n: '{SLOW}'}}\nmemory: {{a: {{init: {{file: 'in${{n}}.npy'}}}}}}",
    ],
    ids=["where", "axis", "range", "where on a param", "path"],
)
def test_the_time_limit_covers_what_the_parent_evaluates(clpipe, lines):
    case = clpipe.run_text(lines + "\nverify: [assert: n > 0]\n", "--timeout", 0.5, status=3).case
    assert "timed out after 0.5 s" in case["message"]


def test_a_crash_that_a_fresh_worker_does_not_repeat_fails_the_run_and_not_the_case(clpipe):
    clpipe.write("stall.txt", "1\n")
    pipeline = stalling(3, "n == 1 and a[0] == 1").replace("shape: 4, init: 7", "init: {file: stall.txt}")
    clpipe.write("p.yaml", pipeline)
    with started(clpipe, "p.yaml", "--junit", "r.xml") as process:
        read_until(process, "began 1")
        clpipe.write("stall.txt", "0\n")
        (worker,) = workers_of(process)
        crash(worker)
        assert "a worker crashed during 'p[n=1]'" in process.stdout.read()
        assert process.wait() == 3
    assert [(case["status"], case["output"]) for case in read_cases(clpipe)] == [
        ("passed", f"began {n}\n") for n in range(3)
    ]
    assert 'errors="1"' in (clpipe.path / "r.xml").read_text()


def test_a_new_worker_runs_what_was_loaded_or_nothing(clpipe):
    clpipe.write("shared.yaml", "params: {m: 1}\n")
    clpipe.write("a.yaml", stalling(2, "n == 0"))
    clpipe.write("b.yaml", "include: [shared.yaml]\nverify: [assert: m > 0]\n")
    with started(clpipe, "a.yaml", "b.yaml") as process:
        read_until(process, "began 0")
        clpipe.write("a.yaml", counting(2, "false"))
        clpipe.write("shared.yaml", "params: {m: 2}\n")
        os.kill(workers_of(process)[0], signal.SIGKILL)
        assert process.wait() == 3
    cases = read_cases(clpipe)
    assert statuses(cases) == ["error", "passed", "error"]
    assert "killed by SIGKILL" in cases[0]["message"]
    assert "changed during the run" in cases[2]["message"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_workers_killed_at_random_lose_and_falsify_nothing(clpipe, jobs):
    size = 200_000
    steps = f"memory: {{a: {{type: uchar, shape: {size}, init: n}}}}\n"
    steps += "steps: [{loop: 8, steps: [{save: a, to: 'out/${n}.bin'}]}]\n"
    clpipe.write("p.yaml", steps + counting(200, "n % 10 != 9"))
    chance = random.Random(jobs)
    kills = 0
    with started(clpipe, "p.yaml", "-j", jobs) as process:
        for line in process.stdout:
            if line.startswith("failed") and kills < 8 and (workers := workers_of(process)):
                time.sleep(chance.uniform(0, 0.004))
                with contextlib.suppress(ProcessLookupError):
                    os.kill(chance.choice(workers), signal.SIGKILL)
                    kills += 1
    cases = read_cases(clpipe)
    assert [case["params"]["n"] for case in cases] == list(range(200))
    assert 0 < statuses(cases).count("error") <= kills
    for n, case in enumerate(cases):
        saved = clpipe.path / f"out/{n}.bin"
        if case["status"] == "error":
            assert "SIGKILL" in case["message"]
        else:
            assert case["status"] == ("failed" if n % 10 == 9 else "passed")
        if case["status"] != "error" or saved.exists():
            assert saved.read_bytes() == bytes([n]) * size
    assert leftovers(clpipe) == []


def test_each_of_many_tiny_cases_gets_its_own_values_and_status(clpipe):
    outcome = clpipe.run_text(
        """
        params: {k: 0}
        memory: {a: {type: int, shape: 1 + k % 7, init: k + i}}
        kernels:
          bump: {global: len(a), source: "kernel void bump(global int* a, int k) { a[get_global_id(0)] += k; }"}
        steps: [run: bump]
        verify: [{buffer: a, equals: 2 * k + i + (k % 97 == 50) + 0 / (k - 300)}]
        requires: [k != 200]
        sweep: {k: range(500)}
        """,
        status=2,
    )
    special = {200: "skipped", 300: "error"}
    assert statuses(outcome.cases) == [special.get(k, "failed" if k % 97 == 50 else "passed") for k in range(500)]
    assert [case["params"]["k"] for case in outcome.cases] == list(range(500))
    assert outcome.cases[147]["checks"][0]["first"][0]["actual"] == 294


def test_a_case_reads_the_file_as_the_case_before_it_left_it(clpipe):
    clpipe.write("state0.bin", bytes(4))
    clpipe.write(
        "p.yaml",
        """
        params: {k: 0}
        memory: {a: {type: int, shape: 1, init: {file: "state${k}.bin"}}}
        kernels:
          bump: {global: 1, source: "kernel void bump(global int* a) { a[0] += 1; }"}
        steps: [run: bump, {save: a, to: "state${k + 1}.bin"}, run: bump]
        verify: [{buffer: a, equals: k + 2}]
        sweep: {k: range(200)}
        """,
    )
    assert set(statuses(clpipe.run("p.yaml").cases)) == {"passed"}


def test_a_crash_between_cases_fails_the_run(clpipe):
    clpipe.write("p.yaml", stalling(2, "n == 1"))
    with started(clpipe, "p.yaml", "-j", 2) as process:
        read_until(process, "began 1")
        for worker in workers_of(process):
            crash(worker)
        assert process.wait(60) == 3
    result = json.loads((clpipe.path / "r.json").read_text())
    assert statuses(result["cases"]) == ["passed", "error"]
    assert [error["text"] for error in result["errors"]] == ["a worker crashed with SIGABRT between two cases"]


def test_a_run_goes_on_with_the_workers_that_it_can_start(clpipe):
    clpipe.write("p.yaml", counting(40))
    few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    with started(clpipe, "p.yaml", "-j", 20, **few_files) as process:
        said = process.stdout.read()
        assert process.wait() == 0, said
    assert said.count("cannot start a worker") == 1
    assert statuses(read_cases(clpipe)) == ["passed"] * 40


def test_a_run_that_can_start_no_worker_keeps_what_finished(clpipe):
    clpipe.write("p.yaml", stalling(3, "n == 1"))
    with started(clpipe, "p.yaml") as process:
        read_until(process, "began 1")
        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (8, 8))
        os.kill(workers_of(process)[0], signal.SIGKILL)
        assert process.wait() == 3
    cases = read_cases(clpipe)
    assert statuses(cases) == ["passed", "error", "not_run"]
    assert "cannot start a worker" in cases[2]["message"]


def test_an_interruption_is_an_error_in_junit(clpipe):
    clpipe.write("p.yaml", stalling(2, "n == 1"))
    with started(clpipe, "p.yaml", "--junit", "r.xml") as process:
        read_until(process, "began 1")
        process.terminate()
        assert process.wait() == 3
    suites = ET.parse(clpipe.path / "r.xml").getroot()
    assert [error.get("message") for error in suites.iter("error")] == ["the run was interrupted"]


def test_an_interruption_does_not_wait_for_a_slow_sweep(clpipe):
    clpipe.write("p.yaml", counting(10**5) + "  where: sum(sin(k + n) for k in range(10 ** 7)) > 0\n")
    with started(clpipe, "p.yaml") as process:
        eventually(lambda: workers_of(process))
        time.sleep(1)
        process.terminate()
        assert process.wait(60) == 3
    assert json.loads((clpipe.path / "r.json").read_text())["interrupted"]


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        ("steps: [{loop: 10 ** 15, steps: [print: a line]}]", []),
        (counting(20000), ["--list"]),
        (counting(3000), ["-q", "--csv", "-"]),
    ],
    ids=["output", "list", "report"],
)
def test_an_interruption_does_not_wait_for_a_reader(clpipe, pipeline, words):
    clpipe.write("p.yaml", pipeline)
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe, started(clpipe, "p.yaml", *words, stdout=pipe) as process:
        eventually(lambda: not select.select([], [pipe], [], 0)[1])
        process.terminate()
        assert process.wait(60) == 3
    assert words or statuses(read_cases(clpipe)) == ["not_run"]
