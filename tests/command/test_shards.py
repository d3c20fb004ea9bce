"""Dealing a run out, and merging it again."""

import json
import subprocess

import pytest
from batches import counting, ids, read_cases, statuses


def array(task, first, last, step, count):
    values = {"ID": task, "MIN": first, "MAX": last, "STEP": step, "COUNT": count}
    return {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in values.items()}


OPEN_MPI = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}
MPICH = {"PMI_RANK": "2", "PMI_SIZE": "3"}
SCRIPT = {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}
STEP = {**SCRIPT, "SLURM_PROCID": "3", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({**OPEN_MPI, **MPICH, **STEP}, (2, 2)),
        ({**MPICH, **STEP}, (3, 3)),
        (STEP, (4, 4)),
        ({**SCRIPT, **array(30, 10, 50, 10, 5)}, (3, 5)),
        (array(7, 7, 7, 1, 1), (1, 1)),
        ({**STEP, **array(1, 0, 2, 1, 3)}, (8, 12)),
        ({}, "found no rank"),
        (SCRIPT, "found no rank"),
        ({**STEP, "SLURM_STEP_ID": "4294967290"}, "found no rank"),
        (array(1, 1, 7, 1, 3), "irregular"),
        (array(2, 1, 5, 2, 3), "irregular"),
        ({"PMI_RANK": "0"}, "needs PMI_SIZE"),
        ({"PMI_RANK": "3", "PMI_SIZE": "3"}, "PMI_RANK is 3"),
        ({"PMI_RANK": "x", "PMI_SIZE": "3"}, "whole number"),
    ],
)
def test_auto_reads_the_environment(clpipe, env, expected):
    clpipe.write("p.yaml", counting(12))
    clpipe.env = {key: value for key, value in clpipe.env.items() if not key.startswith(("SLURM_", "PMI_", "OMPI_"))}
    if isinstance(expected, str):
        assert expected in clpipe("run", "p.yaml", "--shard", "auto", env=env, status=2).err
    else:
        index, count = expected
        listed = clpipe("run", "p.yaml", "--shard", "auto", "--list", env=env).out.split()
        assert listed == [f"p[n={n}]" for n in range(index - 1, 12, count)]


def test_mpirun_runs_every_case_once_and_a_failure_ends_no_rank(clpipe):
    clpipe.write("p.yaml", counting(20, "n != 4"))
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "3"]
    words = ["run", "p.yaml", "--shard", "auto", "--exit-zero", "--json", "part-{shard}.json"]
    subprocess.run([*mpirun, clpipe.executable, *words], cwd=clpipe.path, env=clpipe.env, check=True, timeout=200)
    clpipe("report", "part-3.json", "part-1.json", "part-2.json", "--json", "r.json", status=1)
    assert ids(read_cases(clpipe)) == [f"p[n={n}]" for n in range(20)]
    assert statuses(read_cases(clpipe)) == ["failed" if n == 4 else "passed" for n in range(20)]


def test_ranks_on_one_node_take_its_devices_in_turn(clpipe):
    clpipe.write("p.yaml", counting(1))
    for rank in range(3):
        env = {"POCL_DEVICES": "basic basic", "OMPI_COMM_WORLD_LOCAL_RANK": str(rank)}
        devices = json.loads(clpipe("devices", "--json", env=env).out)["devices"]
        twin = [device for device in devices if device["platform"].startswith("Portable")][rank % 2]
        log = clpipe("run", "p.yaml", "-d", twin["name"], "-v", env=env).err
        assert f"using device {twin['index']}:" in log


def test_a_shard_with_no_case_passes_and_a_broken_file_is_in_one(clpipe):
    clpipe.write("p.yaml", counting(1))
    for shard, status in [(1, 0), (2, 2), (3, 0)]:
        clpipe("run", "p.yaml", "gone.yaml", "--shard", f"{shard}/3", "--json", "{shard}.json", status=status)
    clpipe("report", "1.json", "2.json", "3.json", "--json", "r.json", status=2)
    assert statuses(read_cases(clpipe)) == ["passed", "error"]


def test_report_refuses_what_is_not_one_whole_run(clpipe):
    clpipe.write("p.yaml", counting(4))
    for name, words in {"1": "--shard 1/2", "2": "--shard 2/2", "of3": "--shard 2/3", "whole": ""}.items():
        clpipe("run", "p.yaml", *words.split(), "--json", name)
    clpipe("run", "p.yaml", "--shard", "2/2", "--sweep", "n=5,6,7,8", "--json", "swept")
    clpipe.write("p.yaml", counting(4, "true or n > 0"))
    clpipe("run", "p.yaml", "--shard", "2/2", "--json", "edited")
    cut = json.loads((clpipe.path / "2").read_text())
    clpipe.write("cut", json.dumps({**cut, "cases": cut["cases"][1:]}))
    for names, message in [
        ("1", "a shard is missing: 2/2"),
        ("1 2 1", "shard 1/2 is given twice"),
        ("1 of3", "from another run"),
        ("1 swept", "from another run"),
        ("1 edited", "from another run"),
        ("whole 1 2", "'1' is a shard, and 'whole' is a whole run"),
        ("1 cut", "does not hold the cases of shard 2/2"),
        ("whole whole", "is given twice"),
        ("1 p.yaml", "cannot read 'p.yaml' as a result"),
        ("1 gone", "No such file"),
    ]:
        assert message in clpipe("report", *names.split(), "--json", "r.json", status=2).err
        assert not (clpipe.path / "r.json").exists()


@pytest.mark.parametrize("changed", ["k.cl", "by.h", "in.txt", "more_1.txt", "golden.txt"])
def test_shards_that_read_different_files_do_not_merge(clpipe, changed):
    clpipe.write("k.cl", '#include "by.h"\nkernel void k(global int* a) { a[0] += BY; }\n')
    for name, text in {"by.h": "#define BY 1", "in.txt": 1, "more_0.txt": 1, "more_1.txt": 1, "golden.txt": 2}.items():
        clpipe.write(name, f"{text}\n")
    pipeline = """
        params: {n: 0}
        memory: {a: {type: int, init: {file: in.txt}}}
        kernels: {k: {file: k.cl, global: 1}}
        steps:
          - {loop: 2, as: t, steps: [{fill: a, with: {file: "more_${t}.txt"}}]}
          - {save: a, to: scratch.txt}
          - {fill: a, with: {file: scratch.txt}}
          - run: k
        verify: [{buffer: a, equals: {file: golden.txt}}, assert: n >= 0]
        sweep: {n: [0, 1]}
        """
    clpipe.write("p.yaml", pipeline)
    for shard in (1, 2):
        clpipe.write("scratch.txt", f"{shard}\n")
        clpipe("run", "p.yaml", "--shard", f"{shard}/2", "--json", "r{shard}.json")
    clpipe("report", "r1.json", "r2.json")
    clpipe.write(changed, (clpipe.path / changed).read_text() + "\n")
    clpipe("run", "p.yaml", "--shard", "2/2", "--json", "r2.json")
    assert f"different versions of '{changed}'" in clpipe("report", "r1.json", "r2.json", status=2).err


def test_an_array_of_one_task_is_remarked_on(clpipe):
    clpipe.write("p.yaml", counting(2))
    assert "give --shard K/N" in clpipe("run", "p.yaml", "--shard", "auto", env=array(7, 7, 7, 1, 1)).err
    assert clpipe("run", "p.yaml", "--shard", "auto", env=array(7, 7, 8, 1, 2)).err == ""


def test_whole_runs_follow_each_other(clpipe):
    for folder in "ab":
        clpipe.write(f"{folder}/p.yaml", counting(1))
        clpipe("run", folder, "--json", f"{folder}.json")
    clpipe("report", "a.json", "b.json", "--json", "r.json")
    assert ids(read_cases(clpipe)) == ["p[n=0]", "b/p.yaml:p[n=0]"]
