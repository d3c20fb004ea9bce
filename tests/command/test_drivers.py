"""Broken drivers and devices beside a sound one. The broken one is tests/mock_icd."""

import json
import resource
import subprocess
from pathlib import Path

import pytest
from conftest import EXECUTABLE

MOCK = Path(EXECUTABLE).parent / "tests" / "libmock_icd.so"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
PIPELINE = """
    memory: {a: {type: int, init: [1]}}
    kernels: {k: {global: 1, source: "kernel void k(global int* a) { ++*a; }"}}
    steps: [run: k]
    verify: [{buffer: a, equals: 2}]
    """
CL_DEVICE_NAME, CL_DEVICE_LOCAL_MEM_SIZE = 0x102B, 0x1023
FAULTS = {
    "old": "it has 'OpenCL 1.1 mock', and clpipe needs OpenCL 1.2 or later",
    "unavailable": "its driver says that it is not available",
    "no-compiler": "its driver has no compiler",
    str(CL_DEVICE_NAME): "clGetDeviceInfo failed with CL_INVALID_VALUE (-30)",
    str(CL_DEVICE_LOCAL_MEM_SIZE): "clGetDeviceInfo failed with CL_INVALID_VALUE (-30)",
}


def install(clpipe, pocl=True, **libraries):
    """Makes these the only drivers."""
    if pocl and not POCL.exists():
        pytest.skip("PoCL is not installed")
    if pocl:
        libraries["pocl"] = POCL.read_text().strip()
    for name, library in libraries.items():
        clpipe.write(f"vendors/{name}.icd", f"{library}\n".encode())
    clpipe.env["OCL_ICD_VENDORS"] = str(clpipe.path / "vendors")
    clpipe.env.pop("CLPIPE_DEVICE", None)
    clpipe.write("p.yaml", PIPELINE)


def devices(clpipe):
    return json.loads(clpipe("devices", "--json").out)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unusable_device_keeps_its_index_and_is_never_chosen(clpipe, fault):
    install(clpipe, mock=MOCK)
    sound = devices(clpipe)
    gpu = sound["default"]
    assert sound["devices"][gpu]["name"] == "Mock GPU"
    cpu = sound["devices"][1 - gpu]

    clpipe.env["MOCK_ICD_FAULT"] = fault
    now = devices(clpipe)
    assert (now["default"], now["devices"][1 - gpu]["name"]) == (cpu["index"], cpu["name"])
    assert [device.get("problem") for device in now["devices"]] == [FAULTS[fault] if k == gpu else None for k in (0, 1)]
    assert f"(unusable)\n   Mock: {FAULTS[fault]}\n" in clpipe("devices").out
    for words in [(), ("-d", "all"), ("-d", cpu["index"])]:
        assert clpipe.run("p.yaml", *words).case["device"] == cpu["name"]
    for spec in (gpu, "mock"):
        assert clpipe.run("p.yaml", "-d", spec, status=3).case["message"].endswith(f"cannot be used: {FAULTS[fault]}")


def test_the_only_device_is_unusable(clpipe):
    install(clpipe, pocl=False, mock=MOCK)
    for words in [("run", "p.yaml"), ("run", "p.yaml", "-d", "all"), ("run", "p.yaml", "-d", "gpu"), ("devices",)]:
        outcome = clpipe(*words, env={"MOCK_ICD_FAULT": "old"}, status=3)
        assert f"device 'Mock GPU' cannot be used: {FAULTS['old']}" in outcome.text


def test_a_platform_that_cannot_list_its_devices_is_named(clpipe):
    install(clpipe, mock=MOCK)
    clpipe.env["MOCK_ICD_FAULT"] = "no-list"
    assert clpipe.run("p.yaml").case["status"] == "passed"
    assert "platform 'Mock' cannot list its devices: CL_OUT_OF_HOST_MEMORY (-6)" in clpipe("devices").err


@pytest.mark.parametrize(
    ("library", "reason"),
    [
        ("libVendorCL.so", "libVendorCL.so: cannot open shared object file"),
        ("./p.yaml", "./p.yaml: invalid ELF header"),
        ("libm.so.6", "undefined symbol: clGetExtensionFunctionAddress"),
        (f"{MOCK}\r", "libmock_icd.so\\x0d: cannot open shared object file"),
    ],
)
def test_a_driver_that_cannot_be_loaded_is_named(clpipe, library, reason):
    install(clpipe, pocl=False, vendor=library)
    message = clpipe.run("p.yaml", status=3).case["message"]
    assert "vendors/vendor.icd, cannot be loaded: " in message and reason in message

    install(clpipe)
    assert clpipe.run("p.yaml").err == ""
    assert reason in clpipe("devices").err
    assert reason in clpipe.run("p.yaml", "-d", "gpu", status=3).text


@pytest.mark.parametrize("vendors", ["vendors/vendor.icd", "libVendorCL.so.1"])
def test_the_one_driver_that_the_environment_names_cannot_be_loaded(clpipe, vendors):
    install(clpipe, vendor="libVendorCL.so.1")
    assert "libVendorCL.so.1: cannot open" in clpipe("devices", env={"OCL_ICD_VENDORS": vendors}, status=3).err


@pytest.mark.parametrize(("variable", "below"), [("POCL_CACHE_DIR", ""), ("XDG_CACHE_HOME", "/pocl/kcache")])
def test_a_pocl_cache_that_cannot_be_made_is_named(clpipe, variable, below):
    install(clpipe)
    clpipe.env.pop("POCL_CACHE_DIR", None)
    folder = clpipe.path / "p.yaml" / "cache"
    message = clpipe.run("p.yaml", env={variable: str(folder)}, status=3).case["message"]
    assert f"PoCL cannot write to its cache folder '{folder}{below}': Not a directory" in message


@pytest.mark.parametrize("is_built", [False, True])
def test_a_pocl_cache_with_no_room_is_named(clpipe, tmp_path, is_built):
    install(clpipe)
    if is_built:
        # The program then comes from clpipe's cache, and PoCL first needs room at the launch.
        clpipe.run("p.yaml")
    done = subprocess.run(
        [clpipe.executable, "run", "p.yaml"],
        cwd=clpipe.path,
        env={**clpipe.env, "POCL_CACHE_DIR": str(tmp_path / "pocl")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 12, 1 << 12)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 3
    assert f"PoCL cannot write to its cache folder '{tmp_path}/pocl': File too large" in done.stdout + done.stderr
    assert not list((tmp_path / "pocl").glob("clpipe-*"))
