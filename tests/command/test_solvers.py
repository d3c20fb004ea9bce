"""Functions, families, `while`, `append` and formats in text."""

import itertools
import subprocess
import time

import pytest

FAMILY = """
params: {levels: 3}
memory:
  u: {family: levels, as: level, type: int, shape: 8 >> level, init: level + 1}
  n: {type: int, init: [2]}
"""


def test_functions_take_values_and_memory(clpipe):
    clpipe.write("shared.yaml", "functions: {twice(x): 2 * x, next(x): x + 100}")
    clpipe.run_text(
        """
        include: shared.yaml
        params: {k: 10, given: 0, swept: 0}
        functions:
          next(x): x + 1
          plus_k(x): x + k
          triangle(n): sum(k * n for k in range(n))
          inner(a): a[1:-1]
          gap(x): x - x
          noise(): uniform(0, 1)
          trunc(x): 7
          a(i): i * i
        memory:
          a: {type: int, shape: 4, init: a(i)}
          same: {type: float, shape: 9, init: "gap(uniform(0, 1))"}
          other: {type: float, shape: 9, init: noise() - noise()}
        steps: [{fill: inner(a), with: -a}]
        verify:
          - assert: twice(1 + 2) == 6 and next(1) == 2 and trunc(0.5) == 7 and given == 8 and swept == 2
          - assert: sum(plus_k(k) for k in range(3)) == 33
          - assert: sum(triangle(k) for k in range(4)) == 11
          - {buffer: a, equals: [0, -1, -4, 9]}
          - assert: sum(inner(a)) == -5 and all(same == 0) and all(other != 0)
        sweep: {swept: "range(twice(1), 4)", where: twice(swept) < 5}
        """,
        "--strict",
        "-p",
        "given=twice(4)",
    )


def test_a_functions_reduction_does_not_take_the_index_of_its_callers(clpipe):
    head = "functions: {total(x): sum(w * x), twice(): 2 * i}\nmemory: {w: {type: int, init: [1, 1, 1]}}\n"
    clpipe.run_text(head + "verify: [assert: total(i) == 3 and sum(w * twice()) == 6]")
    assert "'i' is ambiguous" in clpipe.run_text(head + "verify: [assert: sum(w * total(i)) > 0]", status=2).err


def test_a_failure_names_the_call(clpipe):
    assert "half_of(3) is 1.5" in clpipe.run_text(
        "functions: {half_of(x): x / 2.0}\nverify: [assert: half_of(3) == 1]", status=1
    ).text


def test_functions_cannot_expand_without_bound(clpipe):
    lines = "".join(f"  f{k + 1}(x): f{k}(f{k}(x))\n" for k in range(40))
    clpipe.write("p.yaml", f"functions:\n  f0(x): x * x\n{lines}verify: [assert: f40(1) == 1]")
    assert clpipe("check", "p.yaml", status=2).err.count("past the limit") == 1


def test_members_stand_wherever_buffers_do(clpipe):
    outcome = clpipe.run_text(
        """
        params: {levels: 3}
        memory:
          u:
            family: levels
            as: level
            type: float
            shape: len(u[level - 1]) / 2 if level > 0 else 8
            init: u[level - 1][2 * i] + 0.5 if level > 0 else i
          v: {family: len(u), as: level, type: float, shape: "len(u[level])"}
          none: {family: 0, type: int, shape: 1}
        kernels:
          add:
            source: "__kernel void add(__global float* a) { a[get_global_id(0)] += 1; }"
            global: len(u[l]) / 4
            args: ["u[l]"]
        steps:
          - set: {total: 0}
          - loop: levels
            as: top
            streams:
              one:
                - {copy: "u[top]", to: "v[top]"}
                - swap: ["u[top]", "v[top]"]
              two:
                - loop: range(top, levels)
                  as: l
                  steps:
                    - run: add
                    - {set: {total: "total + u[l + 1][1]"}, when: l + 1 < levels}
                    - verify: [{assert: "l == 0 or len(u[l - 1]) == 2 * len(u[l])", name: "level ${l}"}]
          - loop: levels
            as: l
            while: len(u[l]) > 2
            steps: [print: "${u[l]}"]
          - {loop: 0, as: l, steps: [{fill: "none[l]", with: 1}]}
        verify:
          - {buffer: "u[1]", equals: [2.5, 2.5, 4.5, 6.5]}
          - assert: total == 12.5 and initial(u[2])[1] == 5
        """,
        "--strict",
        "--mutate",
    )
    assert outcome.case["output"] == "[1, 2, 2, 3, 4, 5, 6, 7]\n[2.5, 2.5, 4.5, 6.5]\n"
    assert [check["name"] for check in outcome.case["checks"]][0] == "level 2"
    assert len(outcome.case["checks"]) == 3
    assert (outcome.case["counts"]["launches"], outcome.case["counts"]["empty_launches"]) == (3, 3)
    assert "u[2]: float[2]" in clpipe("plan", "p.yaml").out


def test_a_check_of_members_fails_in_its_pass(clpipe):
    steps = "steps: [{loop: levels, as: l, steps: [verify: [{buffer: 'u[l]', equals: 1}]]}]"
    (check,) = clpipe.run_text(FAMILY + steps, status=1).case["checks"]
    assert (check["pass"], check["first"][0]["element"]) == ("l = 1", "u[1][0]")


def test_while(clpipe):
    loops = {
        "{loop: 0, while: x < 0, steps: [set: {x: 9}]}": ("passed", 0),
        "{loop: 0, while: x == 0, steps: [set: {x: 9}]}": ("failed", None),
        "{loop: 3, as: k, while: k < 3, steps: [set: {x: x + k}]}": ("passed", 3),
        "{loop: [5, 6], as: k, while: x < 11, steps: [set: {x: x + k}]}": ("passed", 11),
        "{loop: 9, while: x < 5, until: x == 2, steps: [set: {x: x + 1}]}": ("passed", 2),
        "{loop: 2, while: x < 3, steps: [set: {x: x + 1}]}": ("failed", None),
        "{loop: 2, while: nan > x, steps: [set: {x: 1}]}": ("failed", None),
    }
    documents = [f"steps: [set: {{x: 0}}, {loop}, record: {{x: x}}]\n" for loop in loops]
    outcome = clpipe.run_text("---\n".join(documents), status=1)
    assert [(case["status"], case["records"].get("x")) for case in outcome.cases] == list(loops.values())
    assert "'while' still holds after 2 passes" in outcome.text
    assert "x is 2" in outcome.text
    assert "'while' compares a NaN" in outcome.text


SERIES = """
params: {rows: 3, name: {text: out/t.csv}}
steps:
  - loop: rows
    as: t
    steps: [{append: {t: t, "half, of t": t / 2.0, odd: t % 2 == 1}, to: "${name}"}]
"""


def test_each_case_starts_its_table_afresh(clpipe):
    table = clpipe.path / "out" / "t.csv"
    (sample,) = clpipe.run_text(SERIES, "-p", "rows=2000").case["tables"]
    assert (sample["rows"], sample["values"][::3]) == (2000, [*range(0, 2000, 4), 1999])
    clpipe.run_text(SERIES)
    assert table.read_text() == 't,"half, of t",odd\n0,0.0,0\n1,0.5,1\n2,1.0,0\n'
    clpipe.run_text(SERIES, "-p", "rows=0")
    assert table.read_text() == 't,"half, of t",odd\n'
    assert "write different bytes" in clpipe.run_text(SERIES, "--sweep", "rows=2,3", status=2).text


def test_a_case_never_reads_the_rows_of_an_earlier_run(clpipe):
    text = """
    params: {n: 2}
    memory: {a: {type: int, shape: 2}}
    steps: [{loop: n, as: t, steps: [{append: {t: t}, to: t.csv}]}, {fill: a, with: {file: t.csv}}]
    verify: [{buffer: a, equals: i}]
    """
    clpipe.run_text(text)
    assert "t.csv" in clpipe.run("p.yaml", "-p", "n=0", status=2).err


def test_many_tables_grow_side_by_side(clpipe):
    inner = "{loop: 70, as: k, steps: [{append: {t: t, k: k}, to: 't${k:02}.tsv'}]}"
    clpipe.run_text(f"steps: [{{loop: 2, as: t, steps: [{inner}]}}]")
    assert (clpipe.path / "t03.tsv").read_text() == "t\tk\n0\t3\n1\t3\n"


def test_rows_can_be_read_during_a_run_and_outlive_it(clpipe):
    clpipe.write("p.yaml", "steps: [{append: {t: 7}, to: t.csv}, {loop: 10 ** 12, steps: [set: {x: 1}]}]")
    table = clpipe.path / "t.csv"
    with subprocess.Popen([clpipe.executable, "run", "p.yaml"], cwd=clpipe.path, env=clpipe.env) as run:
        while run.poll() is None and not (table.exists() and table.read_text() == "t\n7\n"):
            time.sleep(0.02)
        assert run.poll() is None
        run.kill()
    assert table.read_text() == "t\n7\n"


def test_formats_are_pythons(clpipe):
    any_number = ["06", "+", " 9", "<7", "*^9", "=+8", "012,", "_", ".3e", "10.2f", "#.0f", "G", ".1%", "z.1f", "é>12"]
    pairs = [
        *itertools.product([0, -42, 1234567, 2.0, -0.04, 1234.5678, 1e-7], any_number),
        *itertools.product([255, -70000], ["d", "#x", "#010_b", "X", "o", ",d"]),
        *itertools.product([100.0, 12.0, 0.000012345, 99.96, 12345.0], [".3"]),
        *itertools.product(["héllo"], ["8", ">8", "-^8", ".2", "s"]),
    ]
    line = "|".join(f"${{{value!r}:{spec}}}" for value, spec in pairs)
    memory = "memory: {a: {type: int, init: [1, 2]}}\n"
    outcome = clpipe.run_text(f'{memory}steps: [print: "{line}|${{a[1:]:02}}|${{a[0] > 0 ? 1 : 2:03}}"]')
    assert outcome.case["output"].rstrip("\n").split("|") == [*(format(*pair) for pair in pairs), "[02]", "001"]


@pytest.mark.parametrize(
    "steps, message",
    [
        ("{append: {a: 1}, to: t.csv}, {append: {b: 1}, to: t.csv}", "has the columns a, but this row has b"),
        ("{append: {a: 1}, to: t.csv}, {save: n, to: t.csv}", "'save' and 'append' both write"),
        ("{append: {a: 1}, to: p.yaml}", "would replace the pipeline itself"),
        ("{set: {x: 0.5}}, {print: '${x:d}'}", "this format is for whole numbers, but the value is 0.5"),
    ],
)
def test_mistakes_of_a_run(clpipe, steps, message):
    assert message in clpipe.run_text(f"{FAMILY}steps: [{steps}]", status=2).case["message"]
