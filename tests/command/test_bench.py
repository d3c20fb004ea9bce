"""clpipe bench. The baselines hold made-up times, so nothing here depends on how fast the machine is."""

import json
import shlex

import pytest

BUMP = """
params: {by: 1}
memory:
  a: {type: int, shape: 64, init: i}
kernels:
  bump:
    source: "__kernel void bump(__global int* a, int by) { a[get_global_id(0)] += by; }"
    global: 64
"""
CHECKED = BUMP + "steps: [run: bump]\nverify: [{buffer: a, equals: i + by}]\n"


def bench(clpipe, pipeline, *words, status=0):
    clpipe.write("p.yaml", pipeline)
    outcome = clpipe("bench", "p.yaml", "--budget", "0.02", "--json", "out.json", *words, status=status)
    outcome.cases = json.loads((clpipe.path / "out.json").read_text())["cases"]
    return outcome


def write_baseline(clpipe, cases, median, **changes):
    whole = {"median": median, "spread": 0, "least": median, "samples": 100}
    changed = [{**case, "bench": {"whole": whole}, **changes} for case in cases]
    clpipe.write("base.json", json.dumps({"version": 1, "cases": changed}))


def test_only_right_cases_are_ranked_and_memory_is_restored(clpipe):
    pipeline = BUMP + "steps: [run: bump]\nverify: [assert: 'a[0] == by and by != 2']\nsweep: {by: [1, 2, 3]}\n"
    done = bench(clpipe, pipeline, status=1)
    assert [(case["status"], "bench" in case) for case in done.cases] == [
        ("passed", True),
        ("failed", False),
        ("passed", True),
    ]
    best = min(done.cases[::2], key=lambda case: case["bench"]["whole"]["median"])
    assert f"fastest: {best['id']} in " in done.out
    assert f"\n  -p by={best['params']['by']}\n" in done.out
    assert best["bench"]["whole"]["samples"] >= 3
    assert best["counts"]["launches"] == 1
    assert "rerun: clpipe bench p.yaml" in done.out
    assert f"fastest: {best['id']} in " in clpipe("report", "out.json", status=1).out


def test_an_xfailed_case_is_not_timed_and_an_unchecked_one_is_marked(clpipe):
    xfailed = BUMP + "xfail: known\nsteps: [run: bump]\nverify: [{buffer: a, equals: 0}]\n"
    done = bench(clpipe, xfailed + "---" + BUMP + "steps: [run: bump]\n")
    assert [(case["status"], "bench" in case) for case in done.cases] == [("xfailed", False), ("passed", True)]
    assert "1.00x  unchecked\n" in done.out


def test_untimed_launches_are_left_out_of_a_kernels_figures(clpipe):
    steps = "steps:\n  - {loop: 5, timed: false, steps: [run: bump]}\n  - {loop: 2, steps: [run: bump]}\n"
    done = bench(clpipe, BUMP + steps + "verify: [{buffer: a, equals: i + 7}]\n")
    (kernel,) = done.case["bench"]["kernels"]
    assert (kernel["name"], kernel["launches"], kernel["bytes"]) == ("bump", 2, 2 * 2 * 64 * 4)
    assert "2 launches, 1 KiB" in done.out


def test_repetitions_neither_print_nor_save(clpipe):
    count = clpipe.write("count.bin", bytes(4))
    done = bench(
        clpipe,
        r"""
        memory:
          a: {type: int, init: {file: count.bin}}
        kernels:
          talk:
            source: '__kernel void talk(__global int* a) { a[0] += 1; printf("from the kernel\n"); }'
            global: 1
        steps:
          - run: talk
          - print: from a step
          - {save: a, to: count.bin}
        """,
    )
    assert done.case["output"] == "from the kernel\nfrom a step\n"
    assert count.read_bytes() == b"\1\0\0\0"


@pytest.mark.parametrize("place", ["  - verify:", "verify:"])
def test_a_case_that_fails_when_repeated_is_not_timed(clpipe, place):
    clpipe.write("state.txt", "0\n")
    pipeline = "memory: {a: {type: int, shape: 1, init: 0}}\nsteps:\n  - {fill: a, with: {file: state.txt}}\n"
    pipeline += "  - {fill: a, with: a + 1}\n  - {save: a, to: state.txt}\n"
    done = bench(clpipe, f"{pipeline}{place} [{{buffer: a, equals: 1}}]\n", status=1)
    assert done.case["message"] == "it passed once, but not when repeated: 1 of 1 checks failed"
    assert "bench" not in done.case


def test_program_scope_variables_start_afresh(clpipe):
    done = bench(
        clpipe,
        """
        memory: {a: {type: int, shape: 1}}
        kernels:
          count:
            source: "__global int calls = 0; __kernel void count(__global int* a) { a[0] = ++calls; }"
            options: -cl-std=CL2.0
            global: 1
        steps: [run: count]
        verify: [{buffer: a, equals: 1}]
        """,
    )
    assert done.case["bench"]["whole"]["samples"] >= 3


def test_the_winners_flags_choose_it_in_a_shell(clpipe):
    pipeline = CHECKED + "constants: {K: 1}\ndefines: {NOTE: x}\nsweep: {K: [0.1f], NOTE: [\"a 'b' $c\"]}\n"
    done = bench(clpipe, pipeline, "-p", "by=2 * 3", "-q", "-j", "2")
    flags = shlex.split(done.case["bench"]["flags"])
    assert sorted(flags[1::2]) == ["K=0.1f", "NOTE=a 'b' $c", "by=2 * 3"]
    assert done.case["bench"]["flags"] in done.out
    assert clpipe.run("p.yaml", *flags).case["params"] == done.case["params"]


def test_a_baseline_fails_only_a_slowdown(clpipe):
    # Even the fastest repetition of this loop is far above the clock's grain.
    pipeline = "steps: [{loop: 2000, as: t, steps: [set: {x: t}]}]\nverify: [assert: x == 1999]\n"
    cases = bench(clpipe, pipeline).cases
    gate = ["--baseline", "base.json", "--max-regression", "10%"]
    write_baseline(clpipe, cases, 1e-9)
    slower = bench(clpipe, pipeline, *gate, status=1)
    assert "failed   p: slower than the baseline" in slower.out
    assert slower.case["bench"]["baseline"]["median"] == 1e-9
    bench(clpipe, pipeline, "--baseline", "base.json")
    write_baseline(clpipe, cases, 1000)
    assert "-100.0% from the baseline's 1000 s" in bench(clpipe, pipeline, *gate).out


def test_a_doubtful_baseline_is_said_to_be_so(clpipe):
    cases = bench(clpipe, CHECKED).cases
    for changes, warning in [
        ({"id": "other"}, "no baseline in 'base.json'"),
        ({"device": "Abacus"}, "the device differs: the baseline ran on 'Abacus'"),
        ({"params": {"by": 4}}, "the baseline ran with by=4, and this with the file's values"),
    ]:
        write_baseline(clpipe, cases, 1000, **changes)
        done = bench(clpipe, CHECKED, "--baseline", "base.json")
        assert warning in done.err
        assert "1 case: p" in done.err
        assert warning in done.case["messages"][0]["text"]
    bench(clpipe, CHECKED, "--baseline", "base.json", "--strict", status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--max-regression 10%", "needs --baseline"),
        ("--baseline base.json --max-regression 0.1", "takes a percentage"),
        ("--baseline absent.json", "absent.json"),
        ("--baseline untimed.json", "holds no timings"),
        ("--baseline base.json --json base.json", "would replace the baseline"),
        ("--budget 0", "above 0"),
        ("--update", "clpipe run --update"),
    ],
)
def test_wrong_options_are_refused(clpipe, words, message):
    clpipe.write("p.yaml", CHECKED)
    write_baseline(clpipe, [{"id": "p", "status": "passed"}], 1)
    clpipe.write("untimed.json", '{"version": 1, "cases": [{"id": "p", "status": "passed"}]}')
    assert message in clpipe("bench", "p.yaml", *words.split(), status=2).err
