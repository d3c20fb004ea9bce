"""`--update`, and cases that write to one path."""

import signal

import pytest
from batches import leftovers, read_cases, read_until, stalling, started, statuses

GOLDEN = "verify: [{buffer: a, equals: {file: g.txt}}]\n"


def holding(init, more=""):
    return f"params: {{n: 1}}\nmemory: {{a: {{type: float, shape: 2{init}}}}}\n{more}"


def test_update_writes_what_a_run_then_checks(clpipe):
    pipeline = holding(", init: n + m", "verify: [{buffer: a, equals: {file: 'golden/${n}.npy'}}]\n")
    clpipe.write("p.yaml", pipeline + "constants: {m: 0}\nsweep: {n: [1, 2], seed: [1, 2]}\n")
    outcome = clpipe.run("p.yaml", "--update", "-j", 2)
    assert outcome.out.count("updated  golden/") == 2
    assert sorted(file.name for file in (clpipe.path / "golden").iterdir()) == ["1.npy", "2.npy"]
    clpipe.run("p.yaml")
    clpipe.run("p.yaml", "-p", "m=1", status=1)


@pytest.mark.parametrize(
    ("pipeline", "reason"),
    [
        (holding("", GOLDEN), "unwritten"),
        (holding(", init: nan", GOLDEN), "nan: equal"),
        (holding(", init: 1", GOLDEN + "xfail: known\n"), "xfail"),
        (holding(", init: 1", f"steps:\n  - {GOLDEN}  - print: ${{1 / (n - 1)}}\n"), "zero"),
        (holding(", init: {file: g.txt}", GOLDEN), "is an input"),
        (holding(", init: 1", GOLDEN + "---\n") + holding(", init: {file: ./g.txt}", "steps: [print: x]"), "input"),
        (
            holding(", init: 1", GOLDEN + "---\n")
            + holding("", "steps: [print: '${1 / (n - 1)}', {fill: a, with: {file: g.txt}}]"),
            "input",
        ),
        (holding(", init: 1 / n", GOLDEN + "sweep: {n: [1, 0]}\n"), "'p[n=0]' checks it too"),
        (holding(", init: 1 if n else nan", GOLDEN + "sweep: {n: [1, 0]}\n"), "'p[n=0]' checks it too"),
        (holding(", init: n", GOLDEN + "sweep: {n: [1, 1.0, 2]}\n"), "different bytes to 'g.txt'"),
        (holding(", init: 1", f"steps:\n  - {GOLDEN}  - {{fill: a, with: 2}}\n{GOLDEN}"), "g.txt"),
    ],
)
def test_update_refuses_and_leaves_the_file(clpipe, pipeline, reason):
    kept = clpipe.write("g.txt", "5\n6\n")
    clpipe.write("p.yaml", pipeline)
    with started(clpipe, "p.yaml", "--update") as process:
        said = process.stdout.read()
        assert process.wait() in (1, 2), said
    assert reason in said
    assert "updated  " not in said
    assert (kept.read_text(), leftovers(clpipe)) == ("5\n6\n", [])


def test_a_refused_file_does_not_hold_back_another(clpipe):
    clpipe.write("a.yaml", holding(", init: n", GOLDEN + "sweep: {n: [1, 2]}\n"))
    clpipe.write("b.yaml", holding(", init: n", GOLDEN.replace("g.txt", "h.txt")))
    assert statuses(clpipe.run(".", "--update", status=2).cases) == ["error", "error", "passed"]
    assert [file.name for file in clpipe.path.glob("*.txt")] == ["h.txt"]


def test_a_case_that_times_out_leaves_nothing_staged(clpipe):
    clpipe.write("p.yaml", stalling(1, "true", f"\n          - {GOLDEN.strip()}"))
    clpipe.run("p.yaml", "--update", "--timeout", 0.5, status=3)
    assert sorted(file.name for file in clpipe.path.iterdir()) == ["p.yaml", "report.json"]


def test_an_interrupted_update_writes_nothing(clpipe):
    clpipe.write("p.yaml", stalling(2, "n == 1", f"\n          - {GOLDEN.strip()}"))
    with started(clpipe, "p.yaml", "--update") as process:
        read_until(process, "began 1")
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 3
    assert statuses(read_cases(clpipe)) == ["not_run"] * 2
    assert sorted(file.name for file in clpipe.path.iterdir()) == ["p.yaml", "r.json"]


def test_saves_to_one_path_must_agree_within_a_run_and_across_shards(clpipe):
    clpipe.write("p.yaml", holding(", init: n % 2", "steps: [{save: a, to: out.npy}]\nsweep: {n: [0, 1]}\n"))
    clpipe.run("p.yaml", "--sweep", "n=0,2")
    outcome = clpipe.run("p.yaml", status=2)
    assert statuses(outcome.cases) == ["error"] * 2
    assert outcome.err.count("'p[n=0]' and 'p[n=1]' write different bytes to 'out.npy'") == 1
    for shard in ("1/2", "2/2"):
        clpipe("run", "p.yaml", "--shard", shard, "--json", "{shard}.json")
    assert "different bytes" in clpipe("report", "1.json", "2.json", status=2).err


def test_update_spares_a_kernel(clpipe):
    source = clpipe.write("k.cl", "kernel void k(global float* a) { a[get_global_id(0)] = 1; }")
    kernels = "kernels: {k: {file: k.cl, global: 2}}\nsteps: [run: k]\n"
    outcome = clpipe.run_text(holding("", kernels + GOLDEN.replace("g.txt", "k.cl")), "--update", status=2)
    assert "will not replace 'k.cl'" in outcome.err
    assert source.read_text().startswith("kernel")


def test_a_case_that_goes_wrong_holds_back_only_its_own_files(clpipe):
    pipeline = holding(", init: 1 / n", GOLDEN.replace("g.txt", "'${n}.txt'") + "sweep: {n: [1, 0]}\n")
    clpipe.write("known.yaml", holding(", init: 2", GOLDEN.replace("g.txt", "1.txt") + "xfail: known\n"))
    cases = clpipe.run_text(pipeline, "known.yaml", "--update", status=2).cases
    assert statuses(cases) == ["passed", "error", "error"]
    assert [file.name for file in clpipe.path.glob("*.txt")] == ["1.txt"]
    assert [sorted(file) for file in cases[0]["written"]] == [["change", "digest", "path"]]


@pytest.mark.parametrize(
    ("between", "check", "warns"),
    [
        ("print: x", "buffer: a", True),
        ("{fill: a, with: 1}", "buffer: a", False),
        ("swap: [a, b]", "buffer: a", False),
        ("print: x", "buffer: b", False),
        ("print: x", "buffer: initial(a)", False),
    ],
)
def test_a_check_against_what_was_just_saved_warns(clpipe, between, check, warns):
    pipeline = f"""
        memory: {{a: {{type: int, shape: 2, init: 1}}, b: {{type: int, shape: 2, init: 1}}}}
        steps: [{{save: a, to: g.npy}}, {between}]
        verify: [{{{check}, equals: {{file: ./g.npy}}}}]
    """
    outcome = clpipe.run_text(pipeline, "--strict", status=int(warns))
    assert ("has just been saved to" in outcome.err) == warns


def test_check_misses_no_file_because_another_is_saved(clpipe):
    pipeline = holding(", init: 1", "steps: [{save: a, to: out.txt}]\n" + GOLDEN)
    clpipe.write("p.yaml", pipeline)
    assert "there is no file 'g.txt'" in clpipe("check", "p.yaml", status=2).err
    clpipe.write("p.yaml", pipeline.replace("out.txt", "./g.txt"))
    clpipe("check", "p.yaml")


def test_a_save_that_does_not_run_needs_no_usable_path(clpipe):
    clpipe.write("g.txt", "1\n1\n")
    for when in ("n > 1", "a[0] > 1"):
        steps = f"steps: [{{save: a, to: '${{1 / (n - 1)}}.npy', when: '{when}'}}]\n"
        clpipe.write("p.yaml", holding(", init: 1", steps + GOLDEN))
        clpipe("check", "p.yaml")


def test_a_check_of_another_region_against_what_was_just_saved_is_a_real_one(clpipe):
    pipeline = """
        memory: {a: {type: int, shape: [3, 3], init: i0 + i1}}
        steps: [{save: "a[0, :]", to: row.npy}]
        verify: [{buffer: "a[:, 0]", equals: {file: row.npy}}]
    """
    assert clpipe.run_text(pipeline, "--strict").err == ""


def test_a_case_whose_check_is_turned_off_has_no_say_in_the_file(clpipe):
    checks = "verify: [{buffer: a, equals: {file: g.txt}, when: n == 1}, assert: n == 1]\n"
    outcome = clpipe.run_text(holding(", init: n", checks + "sweep: {n: [1, 2]}\n"), "--update", status=1)
    assert statuses(outcome.cases) == ["passed", "failed"]
    assert (clpipe.path / "g.txt").read_text() == "1.0\n1.0\n"


def test_a_failed_case_says_that_it_was_not_updated(clpipe):
    checks = "verify: [{buffer: a, equals: {file: g.txt}}, assert: n == 5]\n"
    outcome = clpipe.run_text(holding(", init: 1 / n", checks + "sweep: {n: [1, 0]}\n"), "--update", status=2)
    assert outcome.cases[0]["message"].endswith("--update wrote nothing for this case")
    assert not (clpipe.path / "g.txt").exists()


def test_an_update_says_how_far_each_file_moved(clpipe):
    pipeline = holding(", init: n + i", "verify: [{buffer: a, equals: {file: g.txt}}]\n")
    assert "updated  g.txt  (new)" in clpipe.run_text(pipeline, "--update", "-p", "n=1").out
    assert "(unchanged)" in clpipe.run("p.yaml", "--update", "-p", "n=1").out
    moved = clpipe.run("p.yaml", "--update", "-p", "n=1.5").out
    assert "(2 of 2 elements moved, by at most 0.5: a[0] from 1 to 1.5)" in moved
