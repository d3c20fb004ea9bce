"""`--mutate` fails a case whose checks do not notice one of its kernels."""

import pytest
from batches import leftovers, statuses

BUMPS = """
    params: {slack: 2}
    memory: {a: {type: float, shape: 8, init: 0}}
    kernels:
      bump: {global: 8, source: "kernel void bump(global float* a, float by) { a[get_global_id(0)] += by; }"}
    steps:
      - {run: bump, args: [a, 100]}
      - {run: bump, args: [a, 1], name: small}
      - {run: bump, args: [a, 5], when: slack < 0}
      - print: a is ${a[0]}
      - {save: a, to: a.csv}
    verify: [{buffer: a, equals: 101, tolerance: {abs: slack}}]
    sweep: {slack: [0.1, 2, 200]}
    """


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_step_that_no_check_notices_fails_its_case(clpipe, jobs):
    outcome = clpipe.run_text(BUMPS, "--mutate", "-j", jobs, status=1)
    assert statuses(outcome.cases) == ["passed", "failed", "failed"]
    assert [[message["line"] for message in case["messages"]] for case in outcome.cases] == [[], [7], [6, 7]]
    assert outcome.cases[1]["message"] == "no check notices the step 'small' at p.yaml:7"
    assert outcome.cases[1]["rerun"].endswith(" --mutate")
    assert [(case["output"], case["counts"]["launches"]) for case in outcome.cases] == [("a is 101\n", 2)] * 3
    assert outcome.out.count("a is") == 3
    assert outcome.out.count("passed   ") == 1
    assert set((clpipe.path / "a.csv").read_text().split()) <= {"101", "101.0"}
    assert leftovers(clpipe) == []


def test_fail_fast_does_not_pass_a_case_whose_mutants_never_ran(clpipe):
    pipeline = BUMPS.replace("[0.1, 2, 200]", "[2, 0.1]")
    assert statuses(clpipe.run_text(pipeline, "--mutate", "--fail-fast", status=1).cases)[0] == "failed"


@pytest.mark.parametrize("without_setup", ["a[1L << 44] = 1;", "while (a[0] != 1) a[1] = 2;"], ids=["crash", "hang"])
def test_a_mutant_that_crashes_or_hangs_has_been_noticed(clpipe, without_setup):
    pipeline = f"""
        memory: {{a: {{type: int, shape: 2, init: 0}}}}
        kernels:
          setup: {{global: 1, source: "kernel void setup(global int* a) {{ a[0] = 1; }}"}}
          use:
            global: 1
            source: "kernel void use(volatile global int* a) {{ if (a[0] != 1) {without_setup} a[1] = 7; }}"
        steps: [run: setup, run: use]
        verify: [assert: "a[1] == 7"]
        """
    assert clpipe.run_text(pipeline, "--mutate", "-d", "cpu").case["status"] == "passed"


def test_a_mutant_reads_what_it_saved_and_not_what_its_case_did(clpipe):
    pipeline = """
        memory: {a: {type: int, shape: 2, init: 0}, b: {type: int, shape: 2}}
        kernels: {bump: {global: 2, source: "kernel void bump(global int* a) { a[get_global_id(0)] += 1; }"}}
        steps: [run: bump, {save: a, to: a.npy}, {fill: b, with: {file: a.npy}}]
        verify: [{buffer: b, equals: 1}]
        """
    clpipe.run_text(pipeline, "--mutate")


def test_a_case_that_cannot_be_repeated_does_not_pass_for_that_reason(clpipe):
    clpipe.write("state.txt", "0\n")
    pipeline = """
        memory: {a: {type: int, init: {file: state.txt}}, idle: {type: int, shape: 1, init: 0}}
        kernels: {bump: {global: 1, source: "kernel void bump(global int* a) { a[0] += 1; }"}}
        steps: [run: bump, {run: bump, args: [idle]}, {save: a, to: state.txt}]
        verify: [{buffer: a, equals: 1}]
        """
    assert "does not pass when it is run again" in clpipe.run_text(pipeline, "--mutate", status=1).case["message"]


def test_it_does_not_go_with_update_or_bench(clpipe):
    clpipe.write("p.yaml", BUMPS)
    assert "--mutate" in clpipe("run", "p.yaml", "--mutate", "--update", status=2).err
    assert "--mutate" in clpipe("bench", "p.yaml", "--mutate", status=2).err
