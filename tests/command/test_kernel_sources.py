"""What a kernel's source can hide from its pipeline: tests of params, unknown headers and opaque types."""

import json

import pytest
import yaml

PIPELINE = """
params: {FAST: 1}
memory: {a: {type: int, shape: 1}}
kernels: {put: {file: k.cl, global: 1}}
steps: [run: put]
verify: [{buffer: a, equals: 1}]
"""
PUT = "__kernel void put(__global int* a) { a[0] = 1; }\n"
TESTED = "#if FAST\n#endif\n" + PUT
WARNING = "warning: this tests 'FAST', which is undefined here: it is a param, and kernels do not see those"


@pytest.mark.parametrize(
    ("source", "place"),
    [
        (TESTED, "k.cl:1:5"),
        ("#if 0\n#elif defined(FAST)\n#endif\n" + PUT, "k.cl:2:15"),
        ('#include "fast.h"\n' + PUT, "fast.h:1:8"),
        ("#if FAST > 0\n#endif\n" + PUT.replace("* a", "* a, int FAST"), "k.cl:1:5"),
    ],
)
def test_a_param_that_the_preprocessor_tests_draws_a_warning(clpipe, source, place):
    clpipe.write("fast.h", "#ifdef FAST\n#endif\n")
    clpipe.write("k.cl", source)
    for outcome in [clpipe.run_text(PIPELINE, "--strict", status=1), clpipe("check", "p.yaml")]:
        assert f"{place}: {WARNING}" in outcome.text
        assert "declare 'FAST' under 'constants'" in outcome.text


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (TESTED, "params", "constants"),
        (TESTED, "FAST: 1", "FAST: 0"),
        (TESTED, "global: 1", 'global: 1, options: "-DFAST=${FAST}"'),
        (TESTED, "global: 1", "global: 1, defines: {FAST: false}"),
        ("#ifndef FAST\n#define FAST 0\n#endif\n" + TESTED, "", ""),
        ("#ifndef FAST\n" + PUT.replace("* a", "* a, int FAST") + "#endif\n", "", ""),
    ],
)
def test_a_sound_test_of_a_params_name_is_quiet(clpipe, source, old, new):
    clpipe.write("k.cl", source)
    clpipe.run_text(PIPELINE.replace(old, new), "--strict")
    assert "warning" not in clpipe("check", "p.yaml").text


def test_a_header_that_only_the_driver_finds_is_read_on_every_run(clpipe, tmp_path):
    clpipe.write("k.cl", "#include <value.h>\n" + PUT.replace("= 1", "= VALUE"))
    clpipe.write("p.yaml", PIPELINE)
    devices = json.loads(clpipe("devices", "--json").out)["devices"]
    if any(device["platform"] != "Portable Computing Language" for device in devices):
        pytest.skip("the header's folder is given through a variable of PoCL's")
    for value, status in [(1, 0), (2, 1)]:
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        clpipe.run("p.yaml", status=status, env={"POCL_EXTRA_BUILD_FLAGS": f"-I{tmp_path}"})


@pytest.mark.parametrize(("kind", "status"), [("int", 0), ("uint", 0), ("Opaque", 0), ("float", 2)])
def test_a_pointer_to_atomics_takes_their_scalar_or_a_struct_of_its_size(clpipe, kind, status):
    clpipe.write("k.cl", "__kernel void put(__global atomic_int* a) {}\n")
    outcome = clpipe.run_text(
        f"""
        types: {{Opaque: {{struct: {{opaque: "uchar[4]"}}}}}}
        memory: {{a: {{type: {kind}, shape: 1, init: 0}}}}
        kernels: {{put: {{file: k.cl, global: 1, options: -cl-std=CL3.0}}}}
        steps: [run: put]
        """,
        status=status,
    )
    assert ("points to atomic_int (int), but 'a' holds float" in outcome.text) == (status == 2)


def with_source(source, declarations=""):
    return f"{declarations}\nkernels:\n  k:\n    global: 1\n    source: {source}\nsteps: [run: k]\n"


@pytest.mark.parametrize("typedef", ["typedef double Real;", "typedef struct { int a; int b; } Real;"])
def test_a_type_that_collides_with_a_typedef_is_named(clpipe, typedef):
    said = clpipe.run_text(with_source(f"'{typedef} kernel void k() {{}}'", "types: {Real: float}"), status=2).err
    assert "the source has its own typedef of 'Real', which the pipeline sets to float" in said
    assert "between #ifndef Real and #endif" in said


@pytest.mark.parametrize(
    ("name", "cause"), [('"Lib/COMMON.h"', "letter case matters"), ("<lib\\common.h>", "not by a backslash")]
)
def test_an_include_that_windows_would_find_is_named(clpipe, name, cause):
    clpipe.write("lib/common.h", "")
    said = clpipe.run_text(with_source(json.dumps(f"#include {name}\nkernel void k() {{}}")), status=2).err
    assert "did you mean 'lib/common.h'?" in said
    assert cause in said


@pytest.mark.parametrize("width", [40, 1000])
def test_an_error_in_a_quoted_source_names_its_line(clpipe, width):
    source = 'kernel void k() {\n\tprintf("é\\n");  // a, b\n  int a = 1;\n  a = nothing + a;\n  a = 2;\n}\n'
    text = with_source(yaml.dump(source, default_style='"', width=width).strip().replace("\n", "\n      "))
    outcome = clpipe.run_text(text, status=2)
    assert "this is line 4 of the source: a = nothing + a;" in outcome.err
    message = outcome.case["messages"][0]
    assert text.lstrip("\n").splitlines()[message["line"] - 1][message["column"] - 1 :].startswith("nothing")
