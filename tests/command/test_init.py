"""`clpipe init` drafts pipelines that run as they are."""

import subprocess

import pytest
from conftest import ROOT

# ring.cl has only helpers, for advect.cl.
KERNEL_FILES = [
    [ROOT / "kernels/ring.cl", file] if file.name == "advect.cl" else [file]
    for file in sorted((ROOT / "kernels").glob("*.cl"))
    if file.name != "ring.cl"
]

EVERY_FORM = """
    #include "scale.h"
    typedef float real;
    typedef struct { float3 pos; int id, links[2]; } Body;
    struct Odd { union { int whole; float part; } either; };
    kernel void mix_up(global const real* restrict in, __global unsigned int* seed, constant uchar4* n,
                       local real* spare, global Body* bodies, Body wind, global struct Odd* odd, global void* any,
                       const unsigned int count, char step, float2 by) {
      const size_t i = get_global_id(0);
      spare[get_local_id(0)] = in[i] * SCALE;
      if (i < count) seed[i] += n[i].x + step + LABEL[0];
      bodies[i].pos += wind.pos * by.x * spare[get_local_id(0)];
    }
    kernel void paint(read_only image2d_t src, write_only image2d_t dst, sampler_t how, global Real* flat) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imageui(dst, at, read_imageui(src, how, at));
      flat[at.y * get_global_size(0) + at.x] = 1;
    }
    kernel void layered(read_only image2d_array_t stack, read_only image1d_buffer_t line) {}
"""


@pytest.mark.parametrize("files", KERNEL_FILES, ids=lambda files: files[-1].name)
def test_every_example_kernel_gets_a_pipeline_that_runs(clpipe, files):
    assert clpipe.run_text(clpipe("init", *files).out).case["counts"]["launches"] >= 1


def test_every_form_of_parameter_runs_and_becomes_a_regression_test(clpipe):
    clpipe.write("src/k [1].cl", EVERY_FORM)
    clpipe.write("in c/scale.h", "#define SCALE 2\n")
    words = ["src/k [1].cl", "-Iin c", "-DReal=double", "-D", 'LABEL="${a}, b"']
    clpipe("init", *words, "--golden", "-o", "tests/p.yaml")
    text = (clpipe.path / "tests/p.yaml").read_text()
    assert 'Body: {struct: {pos: float3, id: int, links: "int[2]"}}' in text
    assert "mix_up_in: {type: float, shape: n," in text
    assert "paint_flat: {type: double, shape: [16 * side, side]," in text
    assert "image: raw, layers: true" in text

    clpipe.run("tests/p.yaml", "--update")
    assert clpipe.run("tests/p.yaml", "--strict").case["counts"]["launches"] == 3
    clpipe.write("in c/scale.h", "#define SCALE 3\n")
    checks = clpipe.run("tests/p.yaml", status=1).case["checks"]
    assert [check["name"] for check in checks if check["status"] == "failed"] == ["mix_up_bodies"]
    assert "exists" in clpipe("init", *words, "-o", "tests/p.yaml", status=2).err


def test_the_draft_is_unchecked_until_its_check_is_filled_in(clpipe):
    body = "y[get_global_id(0)] = 2 * x[get_global_id(0)];"
    clpipe.write("k.cl", f"kernel void twice(global const T* x, global T* y) {{ {body} }}")
    drafted = clpipe("init", "k.cl")
    assert "the source does not define T, so it is taken to be float" in drafted.err
    assert clpipe.run_text(drafted.out).case["unchecked"]
    filled = drafted.out.replace("# verify:\n# ", "verify:\n")
    assert not clpipe.run_text(filled.replace("FORMULA", "2 * x")).case.get("unchecked")
    clpipe.run_text(filled.replace("FORMULA", "3 * x"), status=1)

    with clpipe.write("elsewhere/p.yaml", "").open("w") as file:
        subprocess.run([clpipe.executable, "init", "k.cl"], cwd=clpipe.path, env=clpipe.env, stdout=file, check=True)
    clpipe.run("elsewhere/p.yaml")


@pytest.mark.parametrize(
    ("source", "words", "says"),
    [
        ("kernel void k(global flaot* a) {}", [], "k.cl:1:22: error: unknown type name 'flaot'"),
        ("kernel void k(global Body* a) { a->mass = 1; }", [], "with -D NAME=TEXT"),
        ("int helper() { return 1; }", [], "'k.cl' has no kernel"),
        ("", ["-D", "F(x)=x"], "-D takes NAME or NAME=TEXT"),
        ("", ["absent.cl"], "cannot read 'absent.cl'"),
    ],
)
def test_a_mistake_prints_no_pipeline(clpipe, source, words, says):
    clpipe.write("k.cl", source)
    outcome = clpipe("init", "k.cl", *words, status=2)
    assert says in outcome.err
    assert "generated" not in outcome.err
    assert outcome.out == ""
