"""Each example passes, fails once its kernel is broken, and draws no complaint from Oclgrind."""

import json
import shutil
import subprocess

import pytest
import yaml
from conftest import ROOT

# For each example: a kernel file, a piece of it, a plausible slip, and options that pin a sweep to one case.
SLIPS = {
    "add_scalar": ("add_scalar.cl", "+= amount", "= amount", ["width=4"]),
    "bfs": ("bfs.cl", "int edge = 0", "int edge = 1", []),
    "bfs_rodinia": ("bfs_frontier.cl", "edge = spans[vertex].x;", "edge = spans[vertex].x + 1;", []),
    "bitonic_sort": ("bitonic_sort.cl", "ascending ? larger : smaller", "larger", []),
    "blur": ("blur.cl", "(sum + 8) / 16", "sum / 16", []),
    "conjugate_gradient": ("conjugate_gradient.cl", "p[i] - left - right", "p[i] + left + right", []),
    "copy_text": ("copy_bytes.cl", "to[i] =", "if (i > 0) to[i] =", []),
    "heat": ("heat.cl", "rate * (", "rate * 1.01f * (", ["Real=float", "steps=8"]),
    "increment": ("increment.cl", "i < SIZE", "i < SIZE - 1", []),
    "lattice_boltzmann": ("lattice_boltzmann.cl", "/ tau", "* tau", []),
    "matmul": ("matmul.cl", "start < n;", "start + TILE <= n;", ["TILE=16"]),
    "multigrid": ("multigrid.cl", "sum / 16", "sum / 4", ["levels=4"]),
    "nbody": ("nbody.cl", "size_t other = 0", "size_t other = 1", []),
    "radix_sort": ("radix_sort.cl", "next_order[to] = order[k]", "next_order[to] = k", []),
    "reduction": ("tree_sum.h", "active > 0", "active > 1", []),
    "scan": ("scan.cl", "block > 0", "block > 1", []),
    "softmax": ("softmax.cl", "largest = fmax(largest, x[start + k])", "largest = 0", ["columns=100"]),
    "two_streams": ("ring.cl", "+ distance", "- distance", []),
    "vector_add": ("vector_add.cl", "i < n", "i + 1 < n", ["n=1000", "group=16"]),
}
# Oclgrind interprets each work-item, so it gets smaller sizes.
SMALL = {
    "add_scalar": ["floats=1024"],
    "bfs": ["n=200"],
    "bitonic_sort": ["log_n=6"],
    "conjugate_gradient": ["n=16"],
    "lattice_boltzmann": ["width=2", "steps=10"],
    "matmul": ["n=12", "TILE=8"],
    "multigrid": ["levels=3"],
    "nbody": ["steps=10"],
    "radix_sort": ["n=200"],
    "reduction": ["n=300"],
    "scan": ["n=300"],
    "two_streams": ["n=64"],
}
EXAMPLES = sorted(path.stem for path in (ROOT / "pipelines").glob("*.yaml"))


def params(settings):
    return [word for setting in settings for word in ("-p", setting)]


@pytest.fixture
def examples(clpipe):
    for folder in ("pipelines", "kernels"):
        shutil.copytree(ROOT / folder, clpipe.path / folder, ignore=shutil.ignore_patterns("out"))
    return clpipe


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_is_short_plain_yaml(name):
    text = (ROOT / "pipelines" / f"{name}.yaml").read_text()
    assert len(text.splitlines()) < (60 if name == "multigrid" else 40)
    assert yaml.safe_load(text)["description"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_passes_until_its_kernel_is_broken(examples, name):
    pipeline = f"pipelines/{name}.yaml"
    listing = json.loads(examples("devices", "--json").out)
    needed = yaml.safe_load((examples.path / pipeline).read_text()).get("requires", [])
    if "cl_khr_fp64" in needed and "cl_khr_fp64" not in listing["devices"][listing["default"]]["extensions"]:
        pytest.skip("the device has no doubles")
    assert "passed" in {case["status"] for case in examples.run(pipeline, "--strict", "--mutate").cases}

    file, right, wrong, pins = SLIPS[name]
    kernel = examples.path / "kernels" / file
    assert kernel.read_text().count(right) == 1
    kernel.write_text(kernel.read_text().replace(right, wrong))
    case = examples.run(pipeline, *params(pins), status=1).cases[0]
    assert "failed" in {check["status"] for check in case["checks"]} or "did not converge" in case["message"]


def test_text_crosses_at_most_once_each_way(examples):
    counts = examples.run("pipelines/copy_text.yaml").case["counts"]
    assert counts["bytes_to_device"] == counts["bytes_to_host"]
    # A CPU device shares the host's memory, so nothing moves at all.
    assert counts["bytes_to_host"] in (0, len("Hello from the device!"))


def test_two_streams_never_wait(examples):
    assert examples.run("pipelines/two_streams.yaml").case["counts"]["cross_stream_waits"] == 0


def test_blur_takes_its_own_output_from_elsewhere(examples):
    examples.run("pipelines/blur.yaml", "-p", "output=once.png")
    examples.run("pipelines/blur.yaml", "-p", "input=once.png", "-p", "output=twice.png")
    assert (examples.path / "once.png").read_bytes() != (examples.path / "twice.png").read_bytes()
    assert not (examples.path / "pipelines" / "out").exists()


def under_oclgrind(project, name):
    """What Oclgrind says of an example, and the example's exit status."""
    command = ["oclgrind", "--data-races", "--check-api", project.executable, "run", "-q", f"pipelines/{name}.yaml"]
    command += params(SMALL.get(name, []))
    done = subprocess.run(
        command, cwd=project.path, env=project.env, capture_output=True, text=True, timeout=300, check=False
    )
    return done.stderr + done.stdout, done.returncode


needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")


@needs_oclgrind
@pytest.mark.parametrize("name", EXAMPLES)
def test_example_is_clean_under_oclgrind(examples, name):
    said, status = under_oclgrind(examples, name)
    assert status == 0, said
    assert not any(word in said for word in ("data race", "Invalid", "divergence", "Oclgrind -", "OCLGRIND")), said


@needs_oclgrind
def test_oclgrind_sees_a_missing_barrier(examples):
    kernel = examples.path / "kernels" / "matmul.cl"
    kernel.write_text(kernel.read_text().replace("barrier(CLK_LOCAL_MEM_FENCE);\n  }", "}"))
    assert "data race" in under_oclgrind(examples, "matmul")[0]
