"""A report goes where it is sent, and replaces nothing that the run needs."""

import json
import subprocess

import pytest
from batches import counting, leftovers

NAMING = """
    params: {n: 1}
    memory: {a: {type: int, init: {file: in.csv}}}
    kernels: {k: {file: "k${K}.cl", constants: {K: 7}, global: 1}}
    steps:
      - print: began
      - loop: 1
        steps: [run: k, {save: a, to: "out/${n}.csv"}]
    verify: [{buffer: a, equals: {file: golden.csv}}]
    sweep: {n: [1, 2]}
    """


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("in.csv", "data file 'in.csv'"),
        ("link.csv", "data file 'in.csv'"),
        ("k7.cl", "kernel 'k7.cl'"),
        ("golden.csv", "golden file 'golden.csv'"),
        ("out/../out/2.csv", "saved file 'out/2.csv'"),
    ],
)
def test_a_report_spares_the_files_that_a_case_names(clpipe, path, role):
    kept = {"in.csv": "5\n", "golden.csv": "5\n", "k7.cl": "kernel void k(global int* a) {}"}
    for name, text in {**kept, "p.yaml": NAMING}.items():
        clpipe.write(name, text)
    (clpipe.path / "link.csv").symlink_to("in.csv")
    outcome = clpipe("run", "p.yaml", "--csv", path, status=2)
    assert f"--csv would replace the {role}" in outcome.err
    assert "began" not in outcome.out
    assert {name: (clpipe.path / name).read_text() for name in kept} == kept
    clpipe("run", "p.yaml", "--csv", "out/all.csv")


def test_a_path_that_cannot_be_told_in_advance_hides_no_other(clpipe):
    clpipe.write("in.csv", "5\n")
    pipeline = """
        params: {size: len(a), n: 2}
        memory: {a: {type: int, init: {file: in.csv}}}
        steps: [{save: a, to: "${size}.csv"}, {save: a, to: "${n}.csv"}]
        """
    assert "would replace the saved file '2.csv'" in clpipe.run_text(pipeline, "--csv", "2.csv", status=2).err


@pytest.mark.parametrize(
    ("path", "role"),
    [("in_10.csv", "data file"), ("row_1.csv", "data file"), ("v.h", "kernel"), ("more.json", "pipeline")],
)
def test_a_report_spares_inputs_whose_names_take_work(clpipe, path, role):
    kept = {"in_10.csv": "5\n", "row_0.csv": "5\n", "row_1.csv": "5\n", "v.h": "// v\n"}
    kept["more.json"] = '{"params": {"m": 1}}'
    for name, text in kept.items():
        clpipe.write(name, text)
    pipeline = """
        include: more.json
        params: {n: sum(k for k in range(5))}
        memory: {a: {type: int, init: {file: "in_${n}.csv"}}}
        kernels: {k: {global: 1, source: "#include \\"v.h\\"\\nkernel void k(global int* a) {}"}}
        steps: [run: k, {loop: 2, as: t, steps: [{fill: a, with: {file: "row_${t}.csv"}}]}]
        """
    assert f"would replace the {role} '{path}'" in clpipe.run_text(pipeline, "--csv", path, status=2).err
    assert {name: (clpipe.path / name).read_text() for name in kept} == kept
    clpipe.run("p.yaml", "--csv", "row_all.csv")


def test_report_spares_the_results_that_it_reads(clpipe):
    clpipe.run_text(counting(1))
    assert "would replace the result" in clpipe("report", "report.json", "--junit", "report.json", status=2).err
    clpipe("report", "report.json")
    assert "it is a folder" in clpipe("report", ".", status=2).err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--json", "new/"], 3, "cannot write 'new/'"),
        (["--json", "new/" + "x" * 300], 3, "too long"),
        (["--json", "new", "--csv", "new/r.csv"], 3, "cannot write 'new'"),
        (["--json", "r", "--csv", "link"], 2, "--json and --csv both name"),
        (["--json", "-q"], 2, "--json takes the name"),
    ],
)
def test_a_path_that_would_lose_a_report_is_refused_before_the_run(clpipe, words, status, message):
    clpipe.write("p.yaml", counting(1))
    (clpipe.path / "link").symlink_to("r")
    outcome = clpipe("run", "p.yaml", *words, status=status)
    assert message in outcome.err
    assert (outcome.out, leftovers(clpipe)) == ("", [])


def test_a_link_to_a_file_that_is_yet_to_be_made_stays_a_link(clpipe):
    clpipe.write("p.yaml", counting(1))
    link = clpipe.path / "latest.json"
    link.symlink_to("runs/1.json")
    clpipe("run", "p.yaml", "--json", link)
    assert link.is_symlink()
    assert json.loads((clpipe.path / "runs/1.json").read_text())["version"] == 1


def test_a_report_on_standard_error_keeps_the_log_that_it_goes_to(clpipe):
    clpipe.write("p.yaml", counting(1))
    log = clpipe.write("log", "earlier\n")
    with log.open("a") as stream:
        command = [clpipe.executable, "run", "p.yaml", "--csv", "/dev/stderr"]
        subprocess.run(command, cwd=clpipe.path, env=clpipe.env, stderr=stream, check=True)
    assert log.read_text().startswith("earlier\n")
    assert "p[n=0]" in log.read_text()


def test_ranks_that_share_a_report_are_told(clpipe):
    clpipe.write("p.yaml", counting(2))
    ranks = {"PMI_RANK": "0", "PMI_SIZE": "2"}
    assert "each rank writes 'r.xml'" in clpipe("run", "p.yaml", "--shard", "auto", "--junit", "r.xml", env=ranks).err
    assert clpipe("run", "p.yaml", "--shard", "auto", "--junit", "{shard}.xml", env=ranks).err == ""


def test_a_verdict_that_nothing_keeps_is_remarked_on(clpipe):
    clpipe.write("p.yaml", counting(1, "n < 0"))
    assert "--exit-zero hides exit status 1" in clpipe("run", "p.yaml", "--exit-zero").err
    assert clpipe("run", "p.yaml", "--exit-zero", "--json", "r.json").err == ""


def test_a_result_with_no_cases_is_named_in_a_merge(clpipe):
    clpipe.write("p.yaml", counting(1))
    clpipe("run", "p.yaml", "--json", "some.json")
    clpipe("run", "p.yaml", "--json", "none.json", "-k", "other", status=4)
    assert "'none.json' holds no cases" in clpipe("report", "some.json", "none.json").err
