"""Ways in which a run could be green, or a golden file be written, by accident."""

COUNTING = """
params: {first: 0}
memory:
  counts: {type: int, shape: 4}
  state: {type: int, init: {file: state.txt}}
kernels:
  count:
    source: "kernel void count(global int* counts) { counts[get_global_id(0)] += 1; }"
    global: 4
steps:
  - {fill: counts, with: 0, when: first == 0}
  - run: count
  - {fill: state, with: state + 1}
  - {save: state, to: state.txt}
verify: [{buffer: counts, equals: {file: counts.npy}}]
"""

PUT = """
memory: {out: {type: int, shape: 1}}
steps: [run: put]
verify: [{buffer: out, equals: 2}]
"""


def test_a_sweep_with_no_case_is_skipped_with_its_warnings(clpipe):
    clpipe.write("fine.yaml", "verify: [assert: true]")
    clpipe.write("none.yaml", "params: {n: 1}\nverify: [assert: n < 0]\nsweep: {n: [1, 2], where: cl_khr_fp46}")
    outcome = clpipe.run("none.yaml", "fine.yaml")
    assert [case["status"] for case in outcome.cases] == ["skipped", "passed"]
    assert "Khronos lists no extension" in outcome.text
    clpipe.run("none.yaml", "fine.yaml", "--strict", status=1)
    clpipe.run("none.yaml", status=4)


def test_update_refuses_what_is_computed_from_integer_poison_and_saves_once(clpipe):
    clpipe.write("state.txt", "0\n")
    unsaved = COUNTING.replace("  - {save: state, to: state.txt}\n", "")
    outcome = clpipe.run_text(unsaved, "--update", "-p", "first=1", status=1)
    assert "is computed from, elements that look unwritten" in outcome.case["message"]
    assert not (clpipe.path / "counts.npy").exists()
    clpipe.run_text(COUNTING, "--update")
    assert (clpipe.path / "state.txt").read_text().strip() == "1"
    clpipe.run("p.yaml")


def test_update_writes_nothing_if_a_later_pass_is_refused(clpipe):
    clpipe.run_text(
        """
        memory: {a: {type: float, shape: 1}}
        steps:
          - loop: [1, nan]
            as: value
            steps: [{fill: a, with: value}, verify: [{buffer: a, equals: {file: a.npy}}]]
        """,
        "--update",
        status=1,
    )
    assert sorted(file.name for file in clpipe.path.iterdir()) == ["p.yaml", "report.json"]


def test_shards_with_other_params_do_not_merge(clpipe):
    clpipe.write("p.yaml", "params: {n: 1, m: 1}\nverify: [assert: n * m > 0]\nsweep: {n: [1, 2]}")
    for shard in (1, 2):
        clpipe("run", "p.yaml", "-p", f"m={shard}", "--shard", f"{shard}/2", "--json", f"{shard}.json")
    assert "shard" in clpipe("report", "1.json", "2.json", status=2).err


def test_a_comment_in_a_define_ends_with_its_line(clpipe):
    clpipe.run_text(
        PUT
        + r"""
defines: {BODY: "out[0] = 1; // first\nout[0] = 2;"}
kernels: {put: {source: "kernel void put(global int* out) { BODY }", global: 1}}
"""
    )


def test_an_axis_that_never_reaches_the_kernel_is_noticed(clpipe):
    clpipe.write("k.cl", '#include "h.h"\nkernel void put(global int* out) {\n#if N\nout[0] = 2;\n#endif\n}')
    clpipe.write("h.h", "#undef N\n")
    swept = PUT + "constants: {N: 1}\nsweep: {N: [1, 2]}\n"
    outcome = clpipe.run_text(swept + "kernels: {put: {file: k.cl, global: 1}}", status=2)
    assert "the source undefines 'N'" in outcome.text
    clpipe.write("h.h", "\n")
    overridden = swept + "kernels: {put: {file: k.cl, global: 1, constants: {N: 1}}}"
    outcome = clpipe.run_text(overridden, "--strict", status=1)
    assert "nothing uses 'N'" in outcome.text


def test_bench_ranks_a_define_that_a_range_sweeps(clpipe):
    clpipe.write("p.yaml", 'defines: {U: 1}\nverify: [assert: true]\nsweep: {U: "range(1, 3)"}')
    assert "-p U=" in clpipe("bench", "p.yaml", "--budget", "0.01").out


def test_a_check_that_passes_on_integer_poison_draws_a_warning(clpipe):
    memory = "memory: {a: {type: int, shape: 4}, b: {type: int, shape: 4, init: 0}}\n"
    bodies = [
        'verify: [assert: "all(a[:-1] <= a[1:])"]',
        "steps: [{copy: a, to: b}]\nverify: [{buffer: b, equals: a}]",
        'steps: [{fill: "a[1]", with: 7}]\nverify: [assert: "a[1] == 7"]',
    ]
    cases = clpipe.run_text("\n---\n".join(memory + body for body in bodies), "--strict", status=1).cases
    assert [case["message"] for case in cases] == [
        "a warning, with --strict: this check passes, but all that it reads of 'a' looks unwritten",
        "a warning, with --strict: this check passes, but all that it reads of 'b' looks unwritten",
        "",
    ]


def test_a_define_of_capital_true_draws_a_warning(clpipe):
    assert "did you mean 'true'?" in clpipe.run_text("defines: {FAST: True}\nverify: [assert: true]").text


def test_save_spares_the_pipeline(clpipe):
    pipeline = "memory: {a: {type: int, init: [1]}}\nsteps: [{save: a, to: p.yaml}]\n"
    clpipe.run_text(pipeline, status=2)
    assert (clpipe.path / "p.yaml").read_text() == pipeline


def test_a_filter_that_matches_nothing_is_no_pass_in_a_shard(clpipe):
    clpipe.run_text("verify: [assert: true]", "-k", "typo", "--shard", "1/2", status=4)
    clpipe.run("p.yaml", "--shard", "2/2")


def test_a_whole_real_stays_a_real_in_code(clpipe):
    outcome = clpipe.run_text("""
        params: {x: 2.0}
        defines: {A: "${x}", N: "${int(x)}"}
        memory: {a: {type: float, shape: 3}}
        kernels:
          k:
            source: "kernel void k(global float* a) { a[0] = 1 / A; a[1] = 1 / B; a[2] = 5 % N; }"
            options: -DB=${x}f
            global: 1
        steps: [run: k, print: "${x}"]
        verify: [{buffer: a, equals: [0.5, 0.5, 1]}]
    """)
    assert outcome.case["output"] == "2\n"


def test_a_parameter_named_like_an_extension_needs_an_argument(clpipe):
    pipeline = """
        memory: {a: {type: int, shape: 1}}
        kernels: {k: {source: "kernel void k(global int* a, int cl_count) { *a = cl_count; }", global: 1}}
        steps: [run: k]
        verify: [{buffer: a, equals: 0}]
        """
    assert "parameter 'cl_count' has no argument" in clpipe.run_text(pipeline, status=2).err
    clpipe.run_text(pipeline + "params: {cl_count: 0}", "--strict")


def test_a_check_that_passes_on_the_poison_of_a_field_draws_a_warning(clpipe):
    pipeline = """
        types: {S: {struct: {x: float, n: int}}}
        memory: {s: {type: S, shape: 2}}
        verify: [{buffer: s, equals: {fields: {n: "s[0].n"}}}]
        """
    assert "all that it reads of 's' looks unwritten" in clpipe.run_text(pipeline).err
