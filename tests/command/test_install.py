"""Installing, packaging and using clpipe from CMake. These reuse the build folder of the executable under test."""

import json
import os
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from conftest import EXECUTABLE, ROOT
from tools import require

BUILD = Path(EXECUTABLE).parent
PASSES = "memory: {a: {type: int, shape: 4, init: i}}\nverify: [{buffer: a, equals: i}]\n"


def call(*words, status=0, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def cached(name):
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree, moved after installing."""
    top = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", top / "first")
    return (top / "first").rename(top / "moved hére")


def configure(clpipe, commands, *options, languages="NONE"):
    start = f"cmake_minimum_required(VERSION 3.22)\nproject(user {languages})\nenable_testing()\n"
    clpipe.write("CMakeLists.txt", start + "\n".join(commands))
    call("cmake", "-S", clpipe.path, "-B", clpipe.path / "out", *options)


def run_ctest(clpipe, *options, status=0):
    """The status and output of each test, by name."""
    report = clpipe.path / "ctest.xml"
    call("ctest", "--output-junit", report, *options, cwd=clpipe.path / "out", env=clpipe.env, status=status)
    tests = list(ET.parse(report).iter("testcase"))
    statuses = {test.get("name"): test.get("status") for test in tests}
    assert len(statuses) == len(tests)
    return statuses, {test.get("name"): test.findtext("system-out") for test in tests}


def check_tree(clpipe, top):
    clpipe.executable = str(top / "bin" / "clpipe")
    assert clpipe.run(top / "share/clpipe/examples/pipelines/two_streams.yaml").cases[0]["status"] == "passed"
    layers = clpipe("capture", "-o", "got", "--", "sh", "-c", 'echo "$OPENCL_LAYERS"', status=4).out
    assert Path(layers.strip()).is_relative_to(top)
    assert (top / "share/clpipe/clpipe.schema.json").read_text() == clpipe("schema").out
    assert (top / "share/bash-completion/completions/clpipe").read_text() == clpipe("completion", "bash").out
    assert "MIT License" in (top / "share/doc/clpipe/copyright").read_text()


def test_an_installed_tree_runs_its_examples_and_never_names_the_build(clpipe, prefix):
    check_tree(clpipe, prefix)
    assert str(BUILD) not in call("readelf", "--dynamic", prefix / "bin/clpipe", *prefix.rglob("libclpipe.so"))
    assert [file for file in prefix.rglob("*.cmake") if str(ROOT) in file.read_text()] == []


def test_the_debian_package(clpipe):
    require("dpkg-shlibdeps")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", clpipe.path.parent / "deb", cwd=clpipe.path.parent)
    (package,) = clpipe.path.parent.glob("deb/clpipe_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    for wanted in ["libyaml-cpp", "libopencl", "libpng", "libpugixml", "libstdc++", "pocl-opencl-icd | opencl-icd"]:
        assert wanted in depends
    assert "-dev" not in depends
    call("dpkg-deb", "--extract", package, clpipe.path / "root")
    check_tree(clpipe, clpipe.path / "root/usr")
    for file in ["man/man1/clpipe.1.gz", "zsh/vendor-completions/_clpipe"]:
        assert (clpipe.path / "root/usr/share" / file).is_file()


def test_a_program_links_to_the_library_and_to_nothing_else(clpipe, prefix):
    clpipe.write(
        "main.cpp",
        f"""
        #include <clpipe/clpipe.hpp>
        int main() {{
          if (!clpipe::Pipeline::from_text({json.dumps(PASSES)}).run().passed()) return 1;
          try {{
            clpipe::Pipeline::from_text("stepz: []").run();
          }} catch (const clpipe::Error&) {{
            return 0;
          }}
          return 2;
        }}
        """,
    )
    log = build_program(clpipe, prefix)
    assert not re.search(r"yaml-cpp|OpenCL|spdlog|libfmt|pugixml|-Wall|-ffp-contract", log)
    call(clpipe.path / "out/user", env=clpipe.env)


def test_the_manuals_suite_survives_a_crash_with_the_installed_worker(clpipe, prefix):
    page = (ROOT / "docs/library.md").read_text()
    clpipe.write("main.cpp", re.search(r"```cpp\n(#include.*?)```", page, re.DOTALL)[1])
    build_program(clpipe, prefix)
    said = call(clpipe.path / "out/user", env=clpipe.env, cwd=clpipe.path, status=3)
    assert "crashed with SIGSEGV at 'run put'" in said
    assert "2 passed, 1 error" in said
    assert len(list(ET.parse(clpipe.path / "results.xml").iter("error"))) == 1

    worker = (prefix / "bin/clpipe").rename(prefix / "bin/hidden")
    try:
        said = call(clpipe.path / "out/user", env=clpipe.env, cwd=clpipe.path, status=3)
    finally:
        worker.rename(prefix / "bin/clpipe")
    assert f"the library needs its executable, '{prefix}/bin/clpipe'" in said


def build_program(clpipe, prefix):
    commands = [
        "find_package(clpipe 1 REQUIRED)",
        "add_executable(user main.cpp)",
        "target_link_libraries(user PRIVATE clpipe::clpipe)",
    ]
    toolchain = [f"-D{name}={cached(name)}" for name in ("CMAKE_CXX_COMPILER", "CMAKE_CXX_FLAGS")]
    configure(clpipe, commands, f"-DCMAKE_PREFIX_PATH={prefix}", *generator(), *toolchain, languages="CXX")
    return call("cmake", "--build", clpipe.path / "out", "--verbose")


def generator():
    return ["-G", cached("CMAKE_GENERATOR")]


def add_tests(clpipe, prefix, *calls, options=None):
    commands = ["find_package(clpipe REQUIRED)", *(f"clpipe_add_tests({words})" for words in calls)]
    configure(clpipe, commands, f"-DCMAKE_PREFIX_PATH={prefix}", *(options or generator()))


def test_each_case_is_a_test_with_its_own_status_and_follows_edits(clpipe, prefix):
    pipeline = "params: {n: 1}\nrequires: [n != 2]\nverify: [{assert: n != 3}]\nsweep: {n: %s}\n"
    clpipe.write("p.yaml", pipeline % [1, 2, 3])
    add_tests(clpipe, prefix, "p.yaml")
    assert run_ctest(clpipe, status=8)[0] == {"p[n=1]": "run", "p[n=2]": "notrun", "p[n=3]": "fail"}
    clpipe.write("p.yaml", pipeline % [4])
    assert run_ctest(clpipe)[0] == {"p[n=4]": "run"}


def test_ids_may_hold_any_character(clpipe, prefix):
    names = ["a;b", "[open", "shut]==]", "[x,y]", 'say "é" #1', "end\\", "$${x} $<y> @z@ %s", "-k", "OFF"]
    clpipe.write("p.yaml", "---\n".join(f"name: {json.dumps(name)}\n{PASSES}" for name in names))
    add_tests(clpipe, prefix, "p.yaml")
    statuses, outputs = run_ctest(clpipe)
    ids = clpipe("run", "p.yaml", "--list").out.splitlines()
    assert len(ids) == len(names)
    assert statuses == dict.fromkeys(ids, "run")
    assert all(re.search(r"^1 passed", output, re.MULTILINE) for output in outputs.values())


def test_a_wrong_or_missing_file_is_a_failing_test(clpipe, prefix):
    clpipe.write("wrong.yaml", "stepz: []\n")
    add_tests(clpipe, prefix, "FILES wrong.yaml missing.yaml")
    statuses, outputs = run_ctest(clpipe, status=8)
    assert statuses == {"wrong.yaml": "fail", "missing.yaml": "fail"}
    assert "wrong.yaml:1:1: error" in outputs["wrong.yaml"]


def test_options_and_repeated_names_with_several_configurations(clpipe, prefix):
    require("ninja")
    for folder in "ab":
        clpipe.write(f"{folder}/p.yaml", "params: {n: 1}\nverify: [{assert: n == 1}]\n")
    calls = ["a/p.yaml b/p.yaml", "a/p.yaml PREFIX more. ARGS --sweep n=1,2 PROPERTIES LABELS long"]
    add_tests(clpipe, prefix, *calls, options=["-G", "Ninja Multi-Config"])
    assert run_ctest(clpipe, "-C", "Release", "-LE", "long")[0] == {"p": "run", "p (2)": "run"}
    assert run_ctest(clpipe, "-C", "debug", "-L", "long", status=8)[0] == {"more.p[n=1]": "run", "more.p[n=2]": "fail"}


def test_fetch_content_brings_no_tests_flags_or_install_rules(clpipe):
    clpipe.write("main.cpp", "int main() {}")
    commands = [
        "include(CTest)",
        "include(FetchContent)",
        f'FetchContent_Declare(clpipe SOURCE_DIR "{ROOT}")',
        "FetchContent_MakeAvailable(clpipe)",
        "add_executable(user main.cpp)",
        "target_link_libraries(user PRIVATE clpipe::clpipe)",
        "clpipe_add_tests(p.yaml)",
    ]
    compiler = f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}"
    configure(clpipe, commands, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", compiler, *generator(), languages="CXX")
    out = clpipe.path / "out"
    compiled = {entry["file"]: entry["command"] for entry in json.loads((out / "compile_commands.json").read_text())}
    assert not [file for file in compiled if file.startswith(str(ROOT / "tests"))]
    assert not [command for command in compiled.values() if "-Werror" in command]
    own = compiled[str(clpipe.path / "main.cpp")]
    assert str(ROOT / "lib/include") in own
    assert set(re.findall(r" (-[A-Za-z]\w*)", own)) <= {"-I", "-std", "-o", "-c", *os.getenv("CXXFLAGS", "").split()}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (out / "CMakeCache.txt").read_text()
    call("cmake", "--install", out, "--prefix", clpipe.path / "installed")
    assert not (clpipe.path / "installed").exists()
