"""clpipe tune. Aims are recorded values, or times that differ a thousandfold, so no test depends on the machine."""

import json
import shlex
import subprocess

import pytest

BOWL = """
params: {x: 0, y: 0, z: 0}
steps: [record: {cost: (x - 13) ** 2 + (y - 4) ** 2 + abs(z - 21)}]
verify: [assert: x >= 0]
sweep: {x: range(30), y: range(30), z: range(30)}
"""
PUT = """
constants: {W: 1}
memory: {a: {type: int, shape: 2 ** 16}}
kernels:
  put:
    global: 2 ** 16
    local: 2 ** 16 if W == 2 else 16
    source: |
      __kernel void put(volatile __global int* a) {
      #if W == 3
        not C
      #endif
        if (W == 4) a[1L << 44] = 1;
        while (W == 5) a[0] = 2;
        a[get_global_id(0)] = W != 1;
      }
steps: [run: put]
verify: [{buffer: a, equals: 1}]
"""
LOOP = """
params: {passes: 1, copy: 0}
memory: {a: {type: int, shape: 64, init: 0}}
kernels:
  bump:
    source: "__kernel void bump(__global int* a) { a[get_global_id(0)] += 1; }"
    global: 64
    flops: 64
    bytes: 100 + copy
steps: [{loop: passes, steps: [run: bump]}]
verify: [{buffer: a, equals: passes}]
"""


def tune(clpipe, pipeline, words="", status=0):
    clpipe.write("p.yaml", pipeline)
    report = clpipe.path / "out.json"
    report.unlink(missing_ok=True)
    done = clpipe("tune", "p.yaml", "--json", report, *shlex.split(words), status=status)
    result = json.loads(report.read_text()) if report.exists() else {"cases": [], "searches": []}
    done.cases, done.searches = result["cases"], result["searches"]
    done.ids = [case["id"] for case in done.cases]
    done.winners = [search["leaders"][0]["id"] for search in done.searches if search["leaders"]]
    return done


def test_the_search_finds_one_case_in_27000_and_follows_its_seed(clpipe):
    done = tune(clpipe, BOWL, "--minimize cost --tries 70 --csv out.csv")
    assert len(set(done.ids)) == 70
    assert done.winners == ["p[x=13,y=4,z=21]"]
    assert "best: p[x=13,y=4,z=21], cost = 0\n  -p x=13 -p y=4 -p z=21\n" in done.out
    assert "best so far, at try 1: " in done.out
    assert all(case["aim"] == case["records"]["cost"] and "bench" not in case for case in done.cases)
    assert ",aim," in (clpipe.path / "out.csv").read_text()
    assert "best: p[x=13,y=4,z=21]" in clpipe("report", "out.json").out
    assert tune(clpipe, BOWL, "--maximize=-cost --tries 25").ids == done.ids[:25]
    assert tune(clpipe, BOWL, "--minimize cost --tries 5 --seed 1").ids != done.ids[:5]


def test_several_jobs_search_alike_whichever_finishes_first(clpipe):
    uneven = BOWL.replace("steps: [", "steps: [{loop: (x + y) % 3 * 20000, steps: [set: {t: 1}]}, ")
    words = "--minimize cost --tries 25 -j 3"
    assert tune(clpipe, uneven, words).ids == tune(clpipe, BOWL, words).ids


def test_a_huge_space_with_a_tight_where_is_searched_without_a_list(clpipe):
    pipeline = BOWL.replace("range(30)", "range(10000)").replace("z: range(10000)", "z: range(10000), where: x == y")
    done = tune(clpipe, pipeline, "--minimize cost --tries 10")
    assert len(set(done.ids)) == 10
    assert all(case["params"]["x"] == case["params"]["y"] for case in done.cases)


def test_only_a_right_variant_wins_and_one_that_does_not_fit_is_skipped(clpipe):
    pipeline = PUT + "timeout: 1 if W == 5 else 200\nsweep: {W: range(1, 7)}\n"
    done = tune(clpipe, pipeline, "--minimize W", status=2)
    assert [case["status"] for case in done.cases] == ["failed", "skipped", "error", "error", "error", "passed"]
    assert done.winners == ["p[W=6]"]
    assert done.searches[0]["is_exhaustive"]
    assert "does not fit the device: the local size 65536" in done.cases[1]["message"]
    assert "timed out after 1 s" in done.cases[4]["message"]
    assert done.cases[0]["rerun"] == "clpipe run p.yaml --case 'p[W=1]'"
    assert "no winner" in tune(clpipe, pipeline, "-p W=2 --best best.yaml", status=4).out
    assert not (clpipe.path / "best.yaml").exists()
    assert clpipe.run("p.yaml", "-p", "W=2", status=2).case["status"] == "error"
    assert len(tune(clpipe, pipeline, "--minimize W --fail-fast", status=1).cases) == 1


def test_a_variant_that_hangs_costs_one_try_even_with_no_timeout(clpipe):
    # This waits ten seconds for a worker that is blocked on a pipe.
    subprocess.run(["mkfifo", clpipe.path / "out2.txt"], check=True)
    pipeline = """
        params: {x: 1}
        memory: {a: {type: int, shape: 1, init: 0}}
        steps: [{save: a, to: "out${x}.txt"}]
        verify: [{buffer: a, equals: 0}]
        sweep: {x: [1, 2, 3]}
        """
    done = tune(clpipe, pipeline, "--maximize x", status=3)
    assert [case["status"] for case in done.cases] == ["passed", "error", "passed"]
    assert "tune sets this limit" in done.err


@pytest.mark.parametrize("jobs", [1, 2])
def test_time_is_the_default_aim_and_a_slow_variant_gets_few_repetitions(clpipe, jobs):
    done = tune(clpipe, LOOP + "sweep: {passes: [1, 2000]}", f"--budget 0.02 -j {jobs}")
    fast, slow = (case["bench"] for case in done.cases)
    assert done.winners == ["p[passes=1]"]
    assert done.cases[0]["aim"] == fast["whole"]["median"]
    assert fast["whole"]["samples"] >= 9
    assert slow["whole"]["samples"] <= 3
    assert [(kernel["flops"], kernel["bytes"]) for kernel in fast["kernels"]] == [(64, 100)]
    assert "GFLOP/s" in done.out
    assert "its lead is larger than the noise" in done.out


def test_leaders_that_noise_cannot_tell_apart_are_named(clpipe):
    done = tune(clpipe, LOOP + "sweep: {copy: [0, 1]}", "--budget 0.01 --minimize 'min(time, 0) + 1'")
    assert [leader["is_tied"] for leader in done.searches[0]["leaders"]] == [False, True]
    assert "noise cannot tell it apart from p[copy=1]" in done.out


def test_a_leader_that_goes_wrong_when_timed_again_does_not_win(clpipe):
    # The case x=2 spoils the file that x=1 reads, once x=1 has been tried.
    clpipe.write("in1.txt", "0\n")
    clpipe.write("in2.txt", "0\n")
    pipeline = """
        params: {x: 1}
        memory:
          a: {type: int, init: {file: "in${x}.txt"}}
          b: {type: int, shape: 1, init: 7}
        steps: [{save: b, to: in1.txt, when: x == 2}]
        verify: [{buffer: a, equals: 0}]
        sweep: {x: [1, 2]}
        """
    done = tune(clpipe, pipeline, "--budget 0.01 --minimize '100 * x + time'", status=1)
    assert done.winners == ["p[x=2]"]
    assert done.cases[0]["message"].startswith("it passed in the search, but not when it was timed again")


def test_a_variant_with_no_check_is_loud_and_loses_to_a_checked_one(clpipe):
    pipeline = "params: {x: 1}\nsteps: [record: {cost: x}]\nsweep: {x: [1, 2]}\n"
    done = tune(clpipe, pipeline, "--minimize cost -q")
    assert "warning: NOTHING CHECKS THE RESULTS" in done.err
    assert "best: p[x=1], cost = 1, UNCHECKED" in done.out
    assert tune(clpipe, pipeline, "--minimize cost --strict", status=1).winners == []
    assert tune(clpipe, pipeline + "verify: [{assert: x > 0, when: x == 2}]", "--minimize cost").winners == ["p[x=2]"]


def test_a_case_for_which_the_aim_has_no_value_is_an_error(clpipe):
    pipeline = """
        params: {x: 1}
        steps: [{record: {cost: nan if x == 1 else x}, when: x != 2}]
        verify: [assert: x > 0]
        sweep: {x: [1, 2, 3]}
        """
    done = tune(clpipe, pipeline, "--minimize cost", status=2)
    assert [case["message"] for case in done.cases] == [
        "the aim is NaN for this case",
        "the aim needs 'cost', which this case did not record",
        "",
    ]
    assert done.winners == ["p[x=3]"]


SIZES = """
params: {n: 1, note: {text: none}}
constants: {TILE: 1, GAIN: 1.0f}
types: {T: int}
steps: [record: {score: -abs(5 * TILE - n) - GAIN + len(a), size: sizeof(T)}]
memory: {a: {type: T, shape: 1}}
verify: [assert: TILE > 0]
sweep: {n: [10, 40, 70], TILE: [1, 2, 4, 8], GAIN: [0.5f, 2.0f], T: [char, int], where: n < 70}
"""


@pytest.mark.parametrize("name", ["best.yaml", "best.json"])
def test_each_size_has_a_winner_that_other_commands_can_run(clpipe, name):
    done = tune(clpipe, SIZES, f"--per n --maximize 'score - size' --best {name} -p 'note=a: \"b\" #'")
    winners = ["p[n=10,TILE=2,GAIN=0.5,T=char]", "p[n=40,TILE=8,GAIN=0.5,T=char]"]
    assert done.winners == winners
    assert "the sweep has no case with n=70" in done.err
    again = clpipe.run("p.yaml", "--cases-from", name).cases
    assert [(case["id"], case["params"]["note"]) for case in again] == [(each, 'a: "b" #') for each in winners]
    assert clpipe.run("p.yaml", "--cases-from", name, "-p", "n=40").case["id"] == winners[1]
    assert "checked 2 cases" in clpipe("check", "p.yaml", "--cases-from", name).out
    assert winners[0] in clpipe("plan", "p.yaml", "--cases-from", name).out


def test_the_header_defines_each_winners_values(clpipe):
    def macros(words):
        tune(clpipe, SIZES, f"--maximize 'score - size' --best best.h {words}")
        return [line for line in (clpipe.path / "best.h").read_text().splitlines() if line.startswith("#")]

    assert macros("-p n=40") == ["#define n 40", "#define TILE 8", "#define GAIN 0.5f", "#define T char"]
    assert macros("--per n")[1::4] == ["#define n_10_TILE 2", "#define n_40_TILE 8"]


def test_the_header_has_the_macros_that_the_kernels_got(clpipe):
    pipeline = """
        params: {n: 4}
        types: {Real: float, T: int}
        constants: {WIDE: 0, PART: 0}
        defines: {SLOW: true, FAST: false, TWICE: 0}
        verify: [assert: n > 0]
        sweep: {T: [float32], WIDE: [long(1)], PART: [Real(0.25)], SLOW: [false], FAST: [true], TWICE: ["${n * 2}"]}
        """
    tune(clpipe, pipeline, "--minimize n --best best.h")
    assert (clpipe.path / "best.h").read_text().splitlines()[3:] == [
        "#define T float",
        "#define WIDE 1L",
        "#define PART 0.25f",
        "#undef SLOW",
        "#define FAST 1",
        "#define TWICE 8",
    ]


def test_a_journal_knows_a_module_that_only_python_finds(clpipe):
    clpipe.env["PYTHONPATH"] = str(clpipe.path / "far")
    clpipe.write("far/ref.py", "def f(): return [1]")
    pipeline = (
        "params: {x: 1}\nmemory: {a: {init: {python: 'ref:f'}}}\nverify: [assert: 'a[0] == 1']\nsweep: {x: [1, 2]}"
    )
    for _ in range(2):
        tune(clpipe, pipeline, "--minimize x --journal j")
    clpipe.write("far/ref.py", "def f(): return [2]")
    assert "'far/ref.py' has changed" in tune(clpipe, pipeline, "--minimize x --journal j", status=2).err


def test_an_aim_may_call_functions_and_a_macro_keeps_its_parameters(clpipe):
    pipeline = """
        params: {x: 1}
        functions: {gap(v): abs(v - 2)}
        defines: {TWICE(v): v + v}
        verify: [assert: x > 0]
        sweep: {x: [1, 2, 3], TWICE: [2 * (v)]}
        across: {axis: x, verify: [assert: all(x > 0)]}
        """
    done = tune(clpipe, pipeline, "--minimize 'gap(x)' --best best.h")
    assert (clpipe.path / "best.h").read_text().endswith("#define x 2\n#define TWICE(v) 2 * (v)\n")
    assert "leaves out the 'across' checks" in done.err


def test_a_search_with_no_winner_is_not_a_success(clpipe):
    done = tune(clpipe, SIZES + "requires: n < 20\n", "--per n --maximize score", status=3)
    assert "no winner for n=40" in done.out


def test_a_list_of_maps_is_one_space(clpipe):
    maps = "sweep: [{x: range(20), y: 1}, {x: range(20), y: range(2, 9), z: [20, 21]}]"
    done = tune(clpipe, BOWL[: BOWL.index("sweep")] + maps, "--minimize cost --tries 50")
    assert done.winners == ["p[x=13,y=4,z=21]"]


def test_a_time_budget_ends_the_search(clpipe):
    assert len(tune(clpipe, BOWL, "--minimize cost --time 1e-9").cases) == 1
    assert len(tune(clpipe, BOWL, "--minimize cost --time 1000 --tries 3").cases) == 3


def test_more_time_goes_to_each_search_of_a_journal(clpipe):
    words = "--minimize cost --sweep y=1,2 --per y --journal j"
    tune(clpipe, BOWL, words + " --tries 1")
    first, second = map(json.loads, (clpipe.path / "j").read_text().splitlines())
    clpipe.write("j", json.dumps({**first, "seconds": 1000}) + "\n" + json.dumps({**second, "seconds": 2000}) + "\n")
    assert len(tune(clpipe, BOWL, words + " --tries 3 --time 2000").cases) == 2
    cases = tune(clpipe, BOWL, words + " --tries 3 --time 3000").cases
    assert [case["params"]["y"] for case in cases] == [1, 1, 1, 2, 2, 2]


def test_a_journal_goes_on_as_the_search_would_have(clpipe):
    whole = tune(clpipe, BOWL, "--minimize cost --tries 30").ids
    tune(clpipe, BOWL, "--minimize cost --tries 18 --journal j")
    journal = clpipe.path / "j"
    journal.write_bytes(journal.read_bytes()[:-40])
    done = tune(clpipe, BOWL, "--minimize cost --tries 30 --journal j")
    assert "going on from the 17 cases in 'j'" in done.err
    assert done.ids == whole
    assert [json.loads(line)["point"] for line in journal.read_text().splitlines()] == whole


READER = """
params: {x: 1, y: 1}
memory: {a: {type: int, init: {file: "in${x}.txt"}}}
kernels: {keep: {file: k.cl, global: 1}}
steps: [run: keep, record: {cost: "a[0] * y"}]
verify: [{buffer: a, equals: {python: "ref:same", args: [a]}}]
sweep: {x: [1, 2]}
"""


def test_a_journal_is_refused_if_anything_that_it_rests_on_has_changed(clpipe):
    files = {
        "in1.txt": "1\n",
        "in2.txt": "2\n",
        "ref.py": "def same(a): return a\n",
        "k.h": "\n",
        "k.cl": '#include "k.h"\n__kernel void keep(__global int* a) {}\n',
    }
    for name, text in files.items():
        clpipe.write(name, text.encode())
    words = "--minimize cost --journal j"
    tune(clpipe, READER, words)
    written = (clpipe.path / "j").read_text()
    for name, text in files.items():
        clpipe.write(name, (text + "\n").encode())
        assert f"'{name}' has changed" in tune(clpipe, READER, words, status=2).err
        clpipe.write(name, text.encode())
    assert "'p.yaml' has changed" in tune(clpipe, READER + "# edited", words, status=2).err
    assert "-p or --sweep has changed" in tune(clpipe, READER, words + " -p y=2", status=2).err
    assert "the aim has changed" in tune(clpipe, READER, "--maximize cost --journal j", status=2).err
    assert tune(clpipe, READER, words).winners == ["p[x=1]"]
    assert (clpipe.path / "j").read_text() == written
    clpipe.write("j", written.replace('its driver":"', 'its driver":"another '))
    assert "the device or its driver has changed" in tune(clpipe, READER, words, status=2).err


@pytest.mark.parametrize(
    "words, message",
    [
        ("--minimize cots", "did you mean 'cost'?"),
        ("--minimize 'cost +'", "--minimize:1:"),
        ("--minimize cost --maximize x", "not both"),
        ("--minimize a[0]", "an aim cannot read memory"),
        ("--minimize time", "the pipeline has a 'time' of its own"),
        ("--per xx", "no axis of a sweep; did you mean 'x'?"),
        ("--tries 0", "--tries takes a whole number"),
        ("--update", "cannot --update"),
        ("--best best.txt", "ends in .yaml"),
        ("--best p.yaml", "would replace the pipeline"),
        ("--journal p.yaml", "would replace the pipeline"),
        ("--journal notes.txt", "is not a journal"),
        ("--journal a.json --best a.json", "both name"),
    ],
)
def test_a_mistake_in_the_options_runs_nothing_and_loses_nothing(clpipe, words, message):
    pipeline = BOWL.replace("record: {", "record: {time: 1, ") + "memory: {a: {type: int, shape: 1, init: 0}}\n"
    clpipe.write("notes.txt", "mine")
    done = tune(clpipe, pipeline, words, status=2)
    assert message in done.err
    assert "passed" not in done.out
    assert (clpipe.path / "notes.txt").read_text() == "mine"
    assert (clpipe.path / "p.yaml").read_text() == pipeline.lstrip()


COSTED = """
params: {x: 1, n: 1}
steps: [record: {cost: abs(x - n)}]
verify: [assert: x != 0]
sweep: {n: [-1, 2 ** 1], x: [-1, 2]}
"""


def test_winners_keep_their_per_values_apart(clpipe):
    clpipe.write("p.yaml", COSTED)
    for best in ("b.h", "b.yaml"):
        clpipe("tune", "p.yaml", "--minimize", "cost", "--per", "n", "--best", best)
    assert "#define n_m1_x (-1)\n" in (clpipe.path / "b.h").read_text()
    assert clpipe.run("p.yaml", "--cases-from", "b.yaml", "-p", "n=2").case["params"]["x"] == 2


def test_a_result_with_across_cases_chooses_their_members(clpipe):
    clpipe.run_text(COSTED + "across: {axis: x, verify: [assert: min(cost) == 0]}\n")
    (clpipe.path / "report.json").rename(clpipe.path / "all.json")
    assert sum("*" not in case["id"] for case in clpipe.run("p.yaml", "--cases-from", "all.json").cases) == 4


def test_a_journal_is_refused_after_a_change_to_a_references_helper_or_the_timeout(clpipe):
    clpipe.write("p.yaml", COSTED + "memory: {a: {type: int, init: {python: 'package:f'}}}\n")
    clpipe.write("package/__init__.py", "from helper import f\n")
    clpipe.write("helper.py", "def f(): return [1]\n")
    command = "tune", "p.yaml", "--minimize", "cost", "--journal", "j"
    clpipe(*command)
    assert "--timeout has changed" in clpipe(*command, "--timeout", "30", status=2).text
    clpipe.write("helper.py", "def f(): return [2]\n")
    assert "'helper.py' has changed" in clpipe(*command, status=2).text
