"""Checks that cannot fail draw a warning, and their sound twins do not."""

import pytest

HEAD = """
types: {T: int, Pair: {struct: {id: int, links: "int[3]"}}}
memory:
  a: {type: float, shape: 8, init: i}
  half_done: {type: float, shape: 8}
  untouched: {type: float, shape: 8}
  mask: {type: float, shape: 8, init: 0}
  n: {type: int, shape: [2, 4], init: 1}
  counts: {type: int, shape: 8}
  flag: {type: float, init: [1]}
  flags: {type: int, shape: 1}
kernels:
  k:
    global: 4
    source: |
      kernel void k(global float* a, global float* half_done, global int* n, global int* counts) {
        const int id = get_global_id(0);
        half_done[id] = a[id];
        a[id] = 3 - a[id];
        n[id] += 1;
        counts[id] = id;
      }
"""


def pipeline(verify, steps="", top=""):
    return f"{HEAD}{top}\nsteps: [run: k, {steps}]\nverify: [{verify}]\n"


STALE = "params: {err: max(abs(a)), twice: 2 * err, mass: sum(a), first: max(initial(a)), size: len(a)}"
ACROSS = "\nsweep: {seed: [1, 2]}\nacross: {axis: seed, verify: [assert: %s]}"
MASKING = "{fill: mask, with: 1 if half_done > 100 else 0}"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (pipeline("assert: err < 8", top=STALE), "'err' was evaluated before the first step"),
        (pipeline("assert: twice < 16", top=STALE), "'twice' was evaluated before the first step"),
        (pipeline("assert: e < 8", "set: {e: err}", STALE), "'err' was evaluated before"),
        (pipeline('assert: "err < 8 and n[0] == 2"', top=STALE), "'err' was evaluated before"),
        (pipeline('assert: "a[0] == 3"', "{loop: 3, until: err < 8, steps: [print: x]}", STALE), "'err' was"),
        (pipeline("{buffer: mask, equals: 7}", "{fill: mask, with: err}", STALE), "'err' was evaluated before"),
        (
            pipeline("assert: max(untouched) < 8", "{fill: mask, with: err}, {copy: mask, to: untouched}", STALE),
            "'err' was evaluated before",
        ),
        (pipeline("assert: TOP < 8", top="constants: {TOP: max(a)}"), "'TOP' was evaluated before"),
        (pipeline("assert: not any(isinf(half_done))"), "rests on unwritten memory"),
        (pipeline('assert: "isnan(untouched[0])"'), "'untouched' has no 'init'"),
        (pipeline("assert: isnan(x)", 'set: {x: "untouched[0]"}'), "'untouched' has no 'init'"),
        (pipeline("assert: all(isnan(mask))", "{copy: untouched, to: mask}"), "'untouched' has no 'init'"),
        (pipeline("assert: ok", 'set: {bad: "isinf(half_done[7])", ok: not bad}'), "meets an unwritten real"),
        (pipeline("assert: 'argsort(half_done)[7] == 7'"), "meets an unwritten real"),
        (pipeline("{buffer: mask, equals: 0}", MASKING), "meets an unwritten real"),
        (pipeline("assert: sum(mask) == 0", MASKING), "meets an unwritten real"),
        (pipeline("{buffer: a, equals: 0}", MASKING + ", {swap: [a, mask]}"), "meets an unwritten real"),
        (pipeline("{buffer: mask, equals: 1 if half_done > 100 else 0}"), "meets an unwritten real"),
        (pipeline("assert: true", '{loop: 2, until: "not isinf(half_done[7])", steps: [print: x]}'), "'until' holds"),
        (pipeline("assert: true", '{loop: 2, until: "flags[0] != 1", steps: [print: x]}'), "'flags' looks unwritten"),
        (pipeline("assert: true", '{loop: 2, while: "flags[0] == 1", steps: [print: x]}'), "'flags' looks unwritten"),
        (pipeline("{buffer: n, equals: sorted(n), order: any}"), "with themselves"),
        (pipeline("assert: true", top=STALE + ACROSS % "err < 8"), "'err' was evaluated before"),
        (pipeline("{buffer: n, equals: n}"), "with themselves"),
        (pipeline('{buffer: "n[1:3]", equals: "n[i]"}'), "with themselves"),
        (pipeline('{buffer: n, equals: "n[i0][i1]"}'), "with themselves"),
        (pipeline('assert: "all(n[1:] >= (n[1:]))"'), "with themselves"),
        (pipeline("assert: max(abs(n - n)) == 0"), "with themselves"),
        (pipeline("assert: max(abs(a - 7))"), "is a real and no condition"),
        (pipeline("assert: sum(n) > 0 and e", "set: {e: max(a)}"), "is a real and no condition"),
        (pipeline("assert: false", top="params: {m: 1}\nxfail: m == 2"), "reads as a condition"),
        (pipeline("assert: false", top="xfail: device.is_gpu"), "reads as a condition"),
        (pipeline("assert: false", top='xfail: device.name == "x"'), """{when: 'device.name == "x"', reason"""),
        (pipeline("assert: true", "{run: k, global: 0}"), "never has any work-items"),
    ],
    ids=lambda value: None if "\n" not in value else "",
)
def test_a_check_that_cannot_fail_warns(clpipe, text, warning):
    assert warning in clpipe.run_text(text).err
    clpipe.run("p.yaml", "--strict", status=1)


@pytest.mark.parametrize(
    "text",
    [
        pipeline("assert: mass > 0, assert: sum(a) == mass", top=STALE),
        pipeline("assert: total == mass", "set: {total: sum(a)}", STALE),
        pipeline("assert: sum(mask) == sum(a) / mass * 0", "{fill: mask, with: 0 * a / err}", STALE),
        pipeline("assert: sum(mask) == before + 8", "{fill: mask, with: 1}", "params: {before: sum(mask)}"),
        pipeline("assert: true", "record: {total: sum(a) + 0 * seed}", STALE + ACROSS % "all(total == mass)"),
        pipeline("assert: first == 7 and size == 8", top=STALE),
        pipeline("assert: one == 1", top='params: {one: "flag[0]"}'),
        pipeline('assert: "all(isnan(half_done[4:]))"'),
        pipeline('assert: "not any(isinf(half_done[:4]))"'),
        pipeline('assert: "all(unwritten(untouched)) and count(unwritten(half_done)) == 4"'),
        pipeline('assert: "all(unwritten(counts[4:])) and not any(unwritten(counts[:4]) or unwritten(n[0, :]))"'),
        pipeline('{buffer: "mask[:4]", equals: 0}, assert: "sum(mask[:4]) == 0"', MASKING),
        pipeline("{buffer: mask, equals: 2}", MASKING + ", {fill: mask, with: 2}"),
        pipeline('{buffer: "half_done[:4]", equals: 3 - i}', "{copy: untouched, to: half_done}, run: k"),
        pipeline("assert: all(isnan(untouched))", "{fill: untouched, with: 0, when: false}"),
        pipeline("{buffer: a, equals: a}, assert: all(a == a)"),
        pipeline('{buffer: "n[0, :]", equals: "n[0]"}, {buffer: "n[1, :]", equals: initial(n)}'),
        pipeline('assert: "flag[0]", assert: count(a > 0), assert: not min(abs(a))'),
        pipeline("assert: false", top="xfail: rounding"),
        pipeline("assert: false", top="xfail: 1234"),
        pipeline("assert: true", "{run: k, global: 0, when: false}, {loop: 0, steps: [{run: k, global: 0}]}"),
    ],
    ids=lambda _: "",
)
def test_a_sound_check_stays_green(clpipe, text):
    clpipe.run_text(text, "--strict")


def test_a_param_is_stale_only_if_its_own_member_of_a_family_is_written(clpipe):
    text = """
    params: {before: "sum(u[%d])"}
    memory: {u: {family: 2, type: int, shape: 4, init: 1}}
    steps: [{fill: "u[1]", with: 2}]
    verify: [assert: before == 4]
    """
    clpipe.run_text(text % 0, "--strict")
    assert "'before' was evaluated before" in clpipe.run_text(text % 1).err


def test_unwritten_fails_on_written_memory_and_refuses_computed_integers(clpipe):
    clpipe.run_text(pipeline("assert: all(unwritten(half_done))"), status=1)
    clpipe.run_text(pipeline("assert: all(unwritten(counts))"), status=1)
    assert "takes a real or an element" in clpipe.run_text(pipeline("assert: any(unwritten(n + 1))"), status=2).err


def test_a_formula_on_the_device_leaves_unwritten_reals_to_the_host(clpipe):
    clpipe.write("p.yaml", pipeline("{buffer: a, equals: 0}", "{fill: a, with: 1 if half_done > 100 else 0}"))
    assert "meets an unwritten real" in clpipe.run("p.yaml", env={"CLPIPE_OFFLOAD_FROM": "1"}).err


def test_empty_launches_warn_only_in_a_run_of_every_case(clpipe):
    swept = "params: {items: 0, m: 0}\nsweep: {items: [0, 4], m: [1, 2]}"
    text = pipeline("assert: m > 0", "{run: k, global: items}", swept)
    clpipe.run_text(text, "--strict")
    for narrowing in (["-p", "items=0"], ["--sweep", "items=0"], ["-k", "items=0"], ["--shard", "1/4"]):
        clpipe.run("p.yaml", "--strict", *narrowing)
    assert "never has any work-items" in clpipe.run_text(text.replace("[0, 4]", "[0]"), "--strict", "-j2", status=1).err


def test_xfail_applies_where_its_condition_holds(clpipe):
    text = "params: {n: 0}\nxfail: {when: n >= 2, reason: too many}\nverify: [assert: n % 2 == 1]\nsweep: {n: range(4)}"
    cases = clpipe.run_text(text, status=1).cases
    assert [case["status"] for case in cases] == ["failed", "passed", "xfailed", "failed"]
    assert cases[2]["message"] == "too many"


def test_a_failure_points_to_a_hex_constant_that_c_makes_unsigned(clpipe):
    text = """
        constants: {BIG: 0x80000000, SMALL: 0x7fffffff}
        memory: {a: {type: uint, init: [2]}}
        kernels:
          k: {global: 1, source: "kernel void k(global uint* a) { *a = *a * BIG >> 1 & SMALL | *a * BIG >> 2; }"}
        steps: [run: k]
        verify: [{buffer: a, equals: 0}]
        """
    outcome = clpipe.run_text(text, status=1)
    assert "uint(0x80000000)" in outcome.out and "SMALL" not in outcome.out
    clpipe.run("p.yaml", "-p", "BIG=uint(0x80000000)", "--strict")


def test_lane_counts_along_an_array_of_scalars(clpipe):
    text = """
        types: {P: {struct: {id: int, links: "int[3]", corners: "int2[2]"}}}
        memory: {p: {type: P, shape: 1, init: 5 + lane}}
        verify: [{buffer: p, equals: [5, 5, 6, 7, 5, 6, 5, 6]}]
        """
    clpipe.run_text(text, "--strict")


@pytest.mark.parametrize("declares", ["memory: {a: {type: int, shape: 4}}", "kernels: {k: {file: k.cl}}"])
def test_a_folder_run_takes_a_file_whose_steps_have_another_name(clpipe, declares):
    clpipe.write("t/good.yaml", "verify: [assert: true]")
    clpipe.write("t/shared.yaml", f"{declares}\nx-note: fine")
    clpipe.write("t/other.yaml", "memory: {limit: 4Gi, swap: {size: 1}}\nkernels: [linux]\nimage: debian")
    assert len(clpipe.run("t").cases) == 1
    clpipe.write("t/typo.yaml", f"{declares}\ntests: [assert: false]")
    assert "typo.yaml" in clpipe.run("t", status=2).err


ZERO_AT_FIRST = "params: {err: max(z)}\nmemory: {z: {type: float, shape: 4, init: 0}}\n"
UNWRITTEN = "memory: {z: {type: %s, shape: 4}}\n"
ACROSS = "params: {n: 1}\nsweep: {n: [1, 2]}\nacross: {axis: n, verify: [assert: 'e[0] == e[1]']}\n"


@pytest.mark.parametrize(
    ("pipeline", "warning"),
    [
        (
            ZERO_AT_FIRST + "steps: [set: {bad: 0}, {fill: z, with: 5}, {set: {bad: 1}, when: err > 1}]\n"
            "verify: [assert: bad == 0]",
            "'err' was evaluated before the first step",
        ),
        (
            UNWRITTEN % "float" + "steps: [set: {bad: 0}, {set: {bad: 1}, when: any(isinf(z))}]\n"
            "verify: [assert: bad == 0]",
            "'when' is false, but rests on unwritten memory",
        ),
        (UNWRITTEN % "float" + ACROSS + "steps: [record: {e: sum(z > 1)}]", "'across' will check this, but rests on"),
        (UNWRITTEN % "int" + ACROSS + "steps: [record: {e: 'z[0]'}]", "all that it reads of 'z' looks unwritten"),
        ("memory: {n: {type: int, init: [1, 2]}}\nverify: [{buffer: n, equals: 'n[:]'}]", "with themselves"),
        (
            "memory: {a: {type: int, init: [1]}}\nsteps: [{append: {t: 'a[0]'}, to: gold.csv}]\n"
            "verify: [{buffer: a, equals: {file: gold.csv}}]",
            "the table that 'append' has just written",
        ),
    ],
)
def test_a_check_that_is_empty_by_way_of_when_across_or_append_draws_a_warning(clpipe, pipeline, warning):
    assert warning in clpipe.run_text(pipeline).text
    clpipe.run("p.yaml", "--strict", status=1)


def test_isfinite_guards_against_overruns_as_isnan_does(clpipe):
    steps = "steps: [{fill: 'z[:2]', with: 1}]\nverify: [assert: 'all(isfinite(z[:2])) and not any(isfinite(z[2:]))']"
    assert clpipe.run_text(UNWRITTEN % "float" + steps, "--strict").case["messages"] == []


def test_a_formula_over_a_buffer_has_that_buffers_length_in_any_order(clpipe):
    memory = "memory: {k: {type: int, init: [3, 1, 2, 0]}, s: {type: int, init: [6, 2, 0, 4]}}\n"
    check = "verify: [{buffer: 's[:%d]', equals: '%s', order: any}]"
    clpipe.run_text(memory + check % (4, "2 * k"))
    assert "2 missing" in clpipe.run_text(memory + check % (2, "2 * k"), status=1).text
    clpipe.run_text(memory + check % (2, "2 * k[i] + 0 * sum(k)"))


def test_a_functions_parameter_cannot_be_called(clpipe):
    pipeline = "functions: {'f(x)': x, 'g(f, x)': f(x)}\nverify: [assert: 'g(2, 1) == 1']"
    assert "'f' is a parameter of 'g', so it cannot be called" in clpipe.run_text(pipeline, status=2).text
