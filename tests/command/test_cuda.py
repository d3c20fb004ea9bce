"""The CUDA back end. Most of these need an NVIDIA GPU, and are skipped without one."""

import json
import shutil
import subprocess

import pytest
from conftest import EXECUTABLE, ROOT

LISTING = json.loads(subprocess.run([EXECUTABLE, "devices", "--json"], capture_output=True, check=True).stdout)
needs_cuda = pytest.mark.skipif("cuda_problem" in LISTING, reason=LISTING.get("cuda_problem", ""))

BUMP = """
params: {passes: 3}
memory: {a: {type: uint, shape: 64, init: 0}}
kernels: {bump: {file: %s, global: 64}}
steps: [{loop: passes, as: t, steps: [{run: bump, args: [a, t]}]}]
verify: [{buffer: a, equals: passes * (passes - 1) / 2}]
"""


@pytest.fixture
def project(clpipe):
    clpipe.env.pop("CLPIPE_BACKEND", None)
    clpipe.write("k.cl", "__kernel void bump(__global uint* a, uint t) { a[get_global_id(0)] += t; }")
    clpipe.write("k.cu", "__global__ void bump(uint* a, uint t) { a[blockIdx.x * blockDim.x + threadIdx.x] += t; }")
    return clpipe


def test_a_case_that_needs_cuda_is_skipped_elsewhere_with_the_reason(project):
    for pipeline, words in [(BUMP % "k.cu", []), (BUMP % "k.cl", ["--backend", "cuda"])]:
        case = project.run_text(pipeline, "-d", "cpu", *words, status=4).case
        assert (case["status"], case["backend"]) == ("skipped", "cuda")
        assert case["message"].startswith("the case needs CUDA, and ")
    assert "the case needs CUDA" in project("plan", "p.yaml", "-d", "cpu", "--backend", "cuda", status=4).text


def test_the_command_line_wins_over_the_environment_and_that_over_the_file(project):
    project.write("p.yaml", "backend: cuda" + BUMP % "k.cl")
    assert project.run("p.yaml", "-d", "cpu", status=4).case["backend"] == "cuda"
    assert project.run("p.yaml", "-d", "cpu", env={"CLPIPE_BACKEND": "opencl"}).case["backend"] == "opencl"
    project.run("p.yaml", "-d", "cpu", "--backend", "OpenCL", env={"CLPIPE_BACKEND": "cuda"})
    assert "--backend takes opencl or cuda, not 'hip'" in project.run("p.yaml", "--backend", "hip", status=2).err
    assert "CLPIPE_BACKEND takes" in project.run("p.yaml", env={"CLPIPE_BACKEND": "hip"}, status=2).err


def test_a_cu_file_of_opencl_c_stays_opencl_c(project):
    shutil.copy(project.path / "k.cl", project.path / "old.cu")
    assert project.run_text(BUMP % "old.cu").case["backend"] == "opencl"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("k.cl, shared_bytes: 4", "'shared_bytes' is for CUDA kernels"),
        ("k.cl, symbols: {x: a}", "'symbols' is for CUDA kernels"),
        ("k.cu, symbols: {x: aa}", "unknown name 'aa'"),
        ("k.cu, offset: 1", "a CUDA kernel has no 'offset'"),
    ],
)
def test_check_finds_keys_that_do_not_fit_the_language(project, keys, message):
    project.write("p.yaml", BUMP % keys)
    assert message in project("check", "p.yaml", status=2).err


def test_merges_and_baselines_keep_the_back_ends_apart(project):
    project.write("p.yaml", BUMP % "k.cl")
    project("bench", "p.yaml", "--budget", "0.01", "--json", "opencl.json")
    result = json.loads((project.path / "opencl.json").read_text())
    del result["cases"][0]["backend"]
    project.write("old.json", json.dumps(result))
    result["cases"][0]["backend"] = "cuda"
    project.write("cuda.json", json.dumps(result))

    assert "given twice" in project("report", "opencl.json", "old.json", status=2).err
    rows = project("report", "old.json", "cuda.json", "-q", "--csv", "-").out.splitlines()
    column = rows[0].split(",").index("backend")
    assert [row.split(",")[column] for row in rows[1:]] == ["opencl", "cuda"]
    refused = project("bench", "p.yaml", "--budget", "0.01", "--baseline", "cuda.json", "--strict", status=1)
    assert "no baseline in 'cuda.json' for this back end" in refused.text


def test_devices_says_why_cuda_is_absent(project):
    assert "CUDA is absent: " in project("devices", env={"CUDA_VISIBLE_DEVICES": ""}).out


@needs_cuda
@pytest.mark.parametrize("file", ["k.cl", "k.cu"])
@pytest.mark.parametrize("option", ["--strict", "--sanitize", "--mutate", "--trace=t.json"])
def test_short_and_replayed_loops_give_the_same_result(project, file, option):
    outcome = project.run_text(BUMP % file, "--backend", "cuda", "--sweep", "passes=2,100,5001", option)
    assert [(case["backend"], case["counts"]["launches"]) for case in outcome.cases] == [
        ("cuda", passes) for passes in (2, 100, 5001)
    ]


@needs_cuda
@pytest.mark.parametrize(
    ("name", "kernel", "right", "wrong"),
    [
        ("increment", "increment.cu", "i < SIZE", "i < SIZE - 1"),
        ("two_streams", "two_streams.cu", "i + 1", "i + 2"),
        ("port", "reduction.cu", "lanes > 0", "lanes > 1"),
    ],
)
def test_example_passes_until_its_kernel_is_broken(project, name, kernel, right, wrong):
    for folder in ("pipelines", "kernels"):
        shutil.copytree(ROOT / folder, project.path / folder)
    project.run(f"pipelines/cuda/{name}.yaml", "--strict", "--mutate")
    source = project.path / "kernels" / kernel
    source.write_text(source.read_text().replace(right, wrong))
    project.run(f"pipelines/cuda/{name}.yaml", status=1)


@needs_cuda
def test_symbols_are_set_for_each_launch_and_variables_start_afresh_in_each_case(project):
    project.write(
        "s.cu",
        """
        __constant__ int step[1];
        namespace n { static __device__ int total; }
        template <int Sign> __global__ void add() { n::total += Sign * step[0]; }
        __global__ void get(int* out) { printf("total %d\\n", *out = n::total); }
        """,
    )
    pipeline = """
    params: {passes: 1}
    memory: {s: {type: int, shape: 1}, out: {type: int, shape: 1}}
    kernels:
      add: {file: s.cu, entry: add<2>, global: 1, symbols: {step: s}}
      get: {file: s.cu, global: 1}
    steps: [{loop: passes, as: t, steps: [{fill: s, with: t}, run: add]}, run: get]
    verify: [{buffer: out, equals: passes * (passes - 1)}]
    sweep: {passes: [3, 3000, 4]}
    """
    assert project.run_text(pipeline).cases[2]["output"] == "total 12\n"
    region = pipeline.replace("shape: 1}, out", "shape: 3}, out").replace("step: s", "step: 's[1:2]'")
    assert project.run_text(region).cases[2]["output"] == "total 12\n"
    too_large = project.run_text(pipeline.replace("s: {type: int, shape: 1}", "s: {type: int, shape: 2}"), status=2)
    assert "symbol 'step' has 4 bytes, but is given 8" in too_large.text


@needs_cuda
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("shared_bytes: device.max_shared_bytes + 1", "bytes of shared memory, over the limit"),
        ("local: 64", "over this kernel's limit of 32"),
    ],
)
def test_a_launch_that_does_not_fit_is_refused(project, keys, message):
    project.write("k.cu", "__global__ void __launch_bounds__(32) bump(uint* a, uint t) {}")
    assert message in project.run_text(BUMP % f"k.cu, {keys}", status=2).text


@needs_cuda
def test_only_the_kernel_that_cannot_go_through_cuda_is_skipped(project):
    project.write("k.cl", (project.path / "k.cl").read_text() + '\n__kernel void say() { printf("%v2d", (int2)1); }')
    project.run_text(BUMP % "k.cl", "--backend", "cuda")
    project.write("say.yaml", "kernels: {say: {file: k.cl, global: 1}}\nsteps: [run: say]")
    case = project.run("say.yaml", "--backend", "cuda", status=4).case
    assert case["message"] == "kernel 'say' cannot run on CUDA: it calls printf"


@needs_cuda
def test_sanitize_bench_init_and_probe_take_cuda_kernels(project):
    project.write("p.yaml", (BUMP % "k.cu").replace("global: 64", "global: 65"))
    assert "wrote past the end of 'a'" in project.run("p.yaml", "--sanitize", status=1).text
    project.write("p.yaml", BUMP % "k.cu")
    project("bench", "p.yaml", "--budget", "0.05", "--json", "b.json")
    (kernel,) = json.loads((project.path / "b.json").read_text())["cases"][0]["bench"]["kernels"]
    assert 0 < kernel["time"]["median"] < 0.01

    project.write(
        "tile.cu",
        """
        namespace demo {
        __global__ void flip(const float3* from, float* to, int width, int height) {
          extern __shared__ float tile[];
          const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          float* own = tile + threadIdx.y * blockDim.x + threadIdx.x;
          if (x < width && y < height) to[x * height + y] = *own = from[y * width + x].z;
        }
        }
        """,
    )
    project("init", "tile.cu", "-o", "draft.yaml")
    assert project.run("draft.yaml", "--sanitize").case["backend"] == "cuda"
    assert "2 ok" in project("probe", "k.cu", "tile.cu").out
    project.write("any.cu", "template <class T> __global__ void bump(T* a) { a[threadIdx.x] += 1; }")
    assert "every kernel is a template" in project("init", "any.cu", status=2).err


@needs_cuda
def test_the_toolkits_headers_find_their_own(project):
    source = """
    #include <cooperative_groups.h>
    #include <mma.h>
    #include <cub/block/block_reduce.cuh>
    __global__ void sum(uint* total) {
      const uint rank = cooperative_groups::this_thread_block().thread_rank();
      const uint all = cub::BlockReduce<uint, 64>().Sum(rank);
      if (rank == 0) *total = all;
    }
    """
    project.write("sum.cu", source)
    pipeline = """
    memory: {total: {type: uint, shape: 1}}
    kernels: {sum: {file: sum.cu, global: 64, local: 64}}
    steps: [run: sum]
    verify: [{buffer: total, equals: 2016}]
    """
    project.run_text(pipeline, "--strict")
