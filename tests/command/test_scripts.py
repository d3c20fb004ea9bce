"""The scripts, against stand-ins for apt and CMake that only note how they were called."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

STAND_INS = {
    "dpkg-query": 'shift 3; for p; do case " $MISSING " in *" $p "*) ;; *) echo "installed $p";; esac; done',
    "apt-get": 'echo "apt-get $*" >> "$LOG"; exit ${APT_STATUS:-0}',
    "sudo": 'echo sudo >> "$LOG"; exec "$@"',
    "ctest": 'echo "ctest $*" >> "$LOG"',
    "cmake": """
        echo "cmake $*" >> "$LOG"
        if [ "$1" = --build ]; then echo "ninja: no work to do."; exit ${BUILD_STATUS:-0}; fi
        mkdir -p "$2/build" && cd "$2/build" && touch build.ninja
        for word; do case $word in -D*) echo "${word#-D}" | sed s/=/:BOOL=/;; esac; done > CMakeCache.txt
        printf '#!/bin/sh\\necho "$PWD"; printf "%%s\\\\n" "$@"; exit 4\\n' > clpipe && chmod +x clpipe
    """,
}


@pytest.fixture
def script(clpipe, tmp_path):
    shutil.copytree(ROOT / "scripts", clpipe.path / "scripts")
    for name, body in STAND_INS.items():
        clpipe.write(f"bin/{name}", f"#!/bin/sh\n{body}\n".encode()).chmod(0o755)
    log = tmp_path / "log"

    def call(name, *words, **env):
        log.write_text("")
        env = {**os.environ, "PATH": f"{clpipe.path}/bin:{os.environ['PATH']}", "LOG": str(log), **env}
        command = [f"{clpipe.path.name}/scripts/{name}", *words]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        return done, log.read_text()

    return call


def test_run_keeps_the_callers_folder_arguments_and_status(script, tmp_path):
    done, calls = script("run", "my file.yaml", "-p", "n=*")
    assert done.stdout.splitlines() == [str(tmp_path), "run", "my file.yaml", "-p", "n=*"]
    assert done.returncode == 4
    assert "-DBUILD_TESTING=OFF" in calls and "--target clpipe_product" in calls


def test_run_is_silent_when_up_to_date_and_leaves_the_tests_configured(script):
    for first in [("run", "p.yaml"), ("test",)]:
        script(*first)
        done, calls = script("run", "p.yaml")
        assert done.stderr == ""
        assert [line.split()[:2] for line in calls.splitlines()] == [["cmake", "--build"]]


@pytest.mark.parametrize("name, wanted", [("run", "g++ libpng-dev"), ("test", "g++ libpng-dev catch2")])
def test_only_missing_packages_are_installed_and_named(script, name, wanted):
    done, calls = script(name, "word", MISSING="catch2 libpng-dev g++")
    assert f": {wanted}\n" in done.stderr
    assert f"--no-install-recommends {wanted}\n" in calls
    assert ("sudo" in calls.splitlines()) == (os.geteuid() != 0)


@pytest.mark.parametrize("fault", [{"MISSING": "cmake", "APT_STATUS": "100"}, {"BUILD_STATUS": "1"}])
def test_an_old_executable_is_not_run_after_a_failure(script, fault):
    script("run", "p.yaml")
    done, _ = script("run", "p.yaml", **fault)
    assert (done.returncode, done.stdout) == (3, "")


def test_test_turns_the_tests_on_and_passes_options_to_ctest(script):
    script("run", "p.yaml")
    _, calls = script("test", "--werror", "-R", "unit")
    assert "-DBUILD_TESTING=ON -DCLPIPE_WERROR=ON" in calls
    assert calls.endswith("-R unit\n")


@pytest.mark.parametrize(
    "file, header, complaint",
    [
        ("lib/opencl/a.cpp", '"base/a.hpp"', None),
        ("lib/opencl/a.cpp", "<CL/opencl.hpp>", None),
        ("lib/base/a.cpp", "<memory>", None),
        ("lib/base/a.cpp", '"memory/a.hpp"', "lib/memory comes after lib/base"),
        ("lib/base/a.cpp", '"../memory/a.hpp"', "without '..'"),
        ("lib/memory/a.hpp", "<CL/cl.h>", "only lib/opencl"),
        ("runner/a.cpp", "<yaml-cpp/yaml.h>", "only lib/yaml"),
        ("lib/include/clpipe/a.hpp", '"base/a.hpp"', "a public header"),
        ("lib/stray/a.cpp", "<string>", "not among the layers"),
    ],
)
def test_the_layer_check(clpipe, file, header, complaint):
    clpipe.write("lib/CMakeLists.txt", "set(layers base memory\n  opencl)")
    clpipe.write(file, f"#include {header}\n")
    command = [sys.executable, ROOT / "scripts" / "check_layers.py", clpipe.path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if complaint else 0), done.stderr
    assert (complaint or "") in done.stdout


def test_the_layer_check_finds_two_types_of_one_name(clpipe):
    clpipe.write("lib/CMakeLists.txt", "set(layers base memory)")
    clpipe.write("lib/base/a.hpp", "struct Node {\n};\nclass Edge;\n")
    clpipe.write("lib/memory/a.hpp", "class Edge {\n};\nclass Node final : Edge {\n};\n")
    command = [sys.executable, ROOT / "scripts" / "check_layers.py", clpipe.path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "lib/memory/a.hpp:3: error: Node is also defined in lib/base/a.hpp\n")
