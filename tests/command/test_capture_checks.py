"""However a program comes by a kernel's result, the captured pipeline checks it, or says that it does not."""

import pytest
from capturing import capture, edit_kernel, replay, write_program

OTHER_READ = """
(other,) = kernels("__kernel void other(__global int* c) { c[get_global_id(0)] += 5; }")
c = ints()
other(queue, (64,), None, c)
read(c)
"""
IN_OWN_MEMORY = """
own = np.zeros(64, "i4")
b = cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=own)
mix(mixer(), ints(), b)
queue.finish()
"""
WRITE_MAP = """
b = ints()
mix(mixer(), ints(), b)
cl.enqueue_map_buffer(queue, b, cl.map_flags.WRITE, 0, 64, "i4")
"""
INPUT_READ = """
a, b = ints(), ints()
mix(mixer(), a, b)
read(a{})
"""
CAST_AWAY = """
(cast,) = kernels("__kernel void cast(__global const int* src) { *(__global int*)src = 7u * src[1]; }")
a = ints()
cast(queue, (1,), None, a)
read(a)
"""
CLOSED_DESCRIPTORS = """
import glob
kernel, a, b = mixer(), ints(), ints()
mix(kernel, a, b)
queue.finish()
mine = os.open("mine.txt", os.O_WRONLY | os.O_CREAT)
for link in glob.glob("/proc/self/fd/*"):
    if ".recording" in os.path.realpath(link):
        os.dup2(mine, int(os.path.basename(link)))
read(b)
assert os.path.getsize("mine.txt") == 0
"""


@pytest.mark.parametrize(
    "body",
    [
        OTHER_READ + IN_OWN_MEMORY,
        IN_OWN_MEMORY + OTHER_READ,
        OTHER_READ + IN_OWN_MEMORY + "b.release()",
        OTHER_READ + WRITE_MAP,
        INPUT_READ.format(""),
        CAST_AWAY,
        CLOSED_DESCRIPTORS,
    ],
    ids=["own memory", "own memory first", "own memory released", "write map", "input", "const", "descriptors"],
)
def test_a_broken_kernel_fails_the_replay(clpipe, body):
    capture(clpipe, body)
    edit_kernel(clpipe, "7u * src", "8u * src")
    replay(clpipe, status=1)


def test_a_check_of_an_input_alone_is_no_success(clpipe):
    got = capture(clpipe, INPUT_READ.format(".get_sub_region(0, 8)"), status=1)
    assert "none of the program's results could be checked" in got.err


def test_steady_values_beside_a_wild_one_are_checked_and_a_race_is_not(clpipe):
    got = capture(
        clpipe,
        """
        (some,) = kernels('''__kernel void some(__global long* timed, __global long* raced) {
          const int k = get_global_id(0);
          const long now = __builtin_readcyclecounter();
          timed[k] = k == 0 ? now : k + 100;
          raced[k] = now % 1009 % 2;
        }''')
        memory = [empty(2048), empty(2048)]
        some(queue, (256,), (1,), *memory)
        for each in memory:
            read(each)
        """,
    )
    assert [check["buffer"] for check in got.pipeline["verify"]] == ["timed[1:256]"]
    assert "'timed' is not checked where it differs" in got.err and "'raced' has a check left out whole" in got.err
    edit_kernel(clpipe, "100", "101")
    replay(clpipe, status=1)


def test_a_rounding_error_that_depends_on_unwritten_memory_is_not_checked(clpipe):
    got = capture(
        clpipe,
        """
        (part,) = kernels('''__kernel void part(__global const float* x, __global float* y) {
          y[0] = x[0] - floor(x[0]);
          y[1] = 2;
        }''')
        y = empty(8)
        part(queue, (1,), None, empty(4), y)
        read(y)
        """,
    )
    assert got.pipeline["verify"] == [{"buffer": "y[1:2]", "equals": 2}]


def test_a_process_with_no_check_and_one_that_is_left_running_are_named(clpipe):
    body = "b = ints()\nmix(mixer(), ints(), b)\nread(b) if sys.argv[1:] else (queue.finish(), os._exit(0))"
    script = '"$0" $1 read && "$0" $1 && { sleep 5 >/dev/null 2>&1 & }'
    got = clpipe("capture", "-o", "got", "--", "sh", "-c", script, *write_program(clpipe, body))
    assert "no result of process-2 is checked" in got.err and "process-1" not in got.err
    assert "has left processes running" in got.err


def test_a_header_that_a_condition_chooses_is_copied_and_no_folder_is_named(clpipe):
    clpipe.write("private/one.h", "#define GAIN 1")
    clpipe.write("private/two.h", "#define GAIN 2")
    got = capture(
        clpipe,
        """
        folder = os.path.abspath("private")
        options = "-I private -DLOG=/usr/private/new.log"
        (gain,) = kernels(f'''
        #ifdef ONE
        #define HEADER "one.h"
        #include "{folder}/absent.h"
        #else
        #define HEADER "two.h"
        #endif
        #include HEADER
        __kernel void gain(__global int* a) {{ a[get_global_id(0)] *= GAIN; }}''', options)
        a = ints()
        gain(queue, (64,), None, a)
        read(a)
        """,
    )
    assert "warning" not in got.err
    for file in (clpipe.path / "got").rglob("*.*"):
        assert b"private" not in file.read_bytes()
