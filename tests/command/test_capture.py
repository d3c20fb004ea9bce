"""`clpipe capture`. It replays what it writes, so exit status 0 means that the pipeline gave the program's results."""

import re
import sys

import numpy as np
import pytest
from capturing import CRASH, HANG, capture, edit_kernel, replay, write_program


def test_loops_fold_with_swaps_formulas_and_tables(clpipe):
    got = capture(
        clpipe,
        """
        kernel, a, b, c = mixer(), ints(), ints(), ints(4)
        for k in range(100):
            mix(kernel, a, b, 5 + 3 * k, 0.1 * k)
            a, b = b, a
        for k in range(150):
            mix(kernel, a, c, k * k * k % 101)
            read(c)
        print(read(a).sum())
        """,
    )
    first = got.pipeline["steps"][0]
    assert (first["loop"], first["steps"][1]) == (100, {"swap": ["src", "dst"]})
    assert first["steps"][0]["args"] == {"src": "src", "dst": "dst", "salt": "salt_values[k]", "real": "k / 10.0"}
    assert got.source.count("\n") < 45
    assert re.fullmatch(r"-?\d+\n", got.out)
    assert sorted(each.name for each in (clpipe.path / "got").iterdir()) == ["data", "kernels", "pipeline.yaml"]
    assert replay(clpipe, "--strict").case["counts"]["launches"] == 250


def test_folding_keeps_the_launches_of_random_traces(clpipe):
    got = capture(
        clpipe,
        """
        import random
        kernel, memory, count = mixer(), [ints(4) for _ in range(4)], 0

        def make(rng, depth):
            if depth < 3 and rng.random() < 0.45:
                body = [make(rng, depth + 1) for _ in range(rng.randint(1, 3))]
                return ("loop", rng.choice([1, 2, 3, 4, 6, 9]), body, rng.sample(range(4), rng.choice([1, 1, 2, 3])))
            return ("run", rng.sample(range(4), 2), [rng.choice([0, 0, 1, -2]) for _ in range(3)], rng.randint(0, 2))

        def run(rng, step, passes):
            global count
            if step[0] == "run":
                # A rare stray value must end a loop, and never vanish into it.
                salt = step[3] + sum(map(int.__mul__, step[2], passes)) + (rng.random() < 0.003)
                mix(kernel, *(memory[k] for k in step[1]), salt, salt / 4)
                count += 1
                return
            for k in range(step[1]):
                for inner in step[2]:
                    run(rng, inner, [*passes, k])
                for name, moved in zip(step[3], [memory[j] for j in step[3][1:] + step[3][:1]]):
                    memory[name] = moved

        for seed in range(60):
            rng = random.Random(seed)
            run(rng, make(rng, 0), [])
        for each in memory:
            read(each)
        print(count)
        """,
    )
    launches = int(got.out)
    assert replay(clpipe).case["counts"]["launches"] == launches
    assert got.source.count("run:") < launches / 2
    assert "swap:" in got.source and "      - loop:" in got.source


def test_transfers_of_every_kind(clpipe):
    got = capture(
        clpipe,
        """
        kernel, a, b = mixer(), ints(256), buffer(np.ones(256, "i4"), flags.HOST_NO_ACCESS)
        mix(kernel, b, a)
        cl.enqueue_fill_buffer(queue, a, np.int32(-3), 16, 32)
        cl.enqueue_fill_buffer(queue, a, np.array([1, 2], "i4"), 64, 32)
        grid = dict(region=(16, 3), buffer_pitches=(64,), host_origin=(0, 0))
        cl.enqueue_copy(queue, a, np.arange(12, dtype="i4"), buffer_origin=(8, 2), **grid)
        cl.enqueue_copy(queue, a, np.arange(12, dtype="i4"), buffer_origin=(0, 9), **{**grid, "buffer_pitches": (40,)})
        mix(kernel, a[:512], b[512:])
        pitches = dict(src_pitches=(64,), dst_pitches=(64,))
        cl.enqueue_copy(queue, a, b, src_origin=(4, 8), dst_origin=(0, 1), region=(8, 4), **pitches)
        cl.enqueue_copy(queue, a, b, src_offset=600, dst_offset=800, byte_count=80)
        mapped, _ = cl.enqueue_map_buffer(queue, a, cl.map_flags.READ | cl.map_flags.WRITE, 0, (40,), "i4")
        mapped[::2] += 5
        mapped.base.release(queue)
        own = np.zeros(256, "i4")
        shared = cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=own)
        mix(kernel, a, shared).wait()
        own[3] = 99
        mix(kernel, shared, a)
        cl.enqueue_copy(queue, np.empty(12, "i4"), a, buffer_origin=(8, 2), **grid)
        read(a)
        """,
    )
    assert '"dst[2:5, 2:6]"' in got.source and '{fill: "dst[4:12]", with: -3}' in got.source
    assert got.err.count("warning") == 0


def test_queues_threads_and_user_events_are_recorded_as_they_ran(clpipe):
    capture(
        clpipe,
        """
        kernel, a, b = mixer(), ints(), ints()
        loose = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        gate, late, seen = cl.UserEvent(context), np.zeros(64, "i4"), np.zeros(64, "i4")
        # These are enqueued first and run last, with data that does not exist yet.
        sent = cl.enqueue_copy(loose, a, late, is_blocking=False, wait_for=[gate])
        done = mix(kernel, a, b, 1, on=loose, wait_for=[sent])
        reader = threading.Thread(target=lambda: cl.enqueue_copy(loose, seen, b, wait_for=[done]))
        reader.start()
        mix(kernel, a, b, 2)
        late[:] = read(b)
        last = mix(kernel, b, a, 3)
        last.set_callback(cl.command_execution_status.COMPLETE, lambda _: gate.set_status(0))
        queue.flush()
        reader.join()
        assert (seen == 38 * late + 1).all()
        """,
    )


def test_images_structs_headers_and_linked_programs(clpipe):
    clpipe.write("private/deep/rule.h", '#include "../gain.h"\ntypedef struct { float2 at; int add; } Rule;')
    clpipe.write("private/gain.h", "#define GAIN 2")
    got = capture(
        clpipe,
        """
        import shutil
        folder = os.path.abspath("private")
        os.chdir("private")
        parts = [cl.Program(context, text).compile(["-I", ".", f"-DOWN={k}"]) for k, text in enumerate([
            '#include "deep/rule.h"\\nfloat4 scale(float4 x, Rule r) { return GAIN * x + r.add + OWN; }',
            f'''#define RULE "{folder}/deep/rule.h"
            #include RULE
            #include "{folder}/gain.h"
            float4 scale(float4 x, Rule r);
            __kernel void peek(read_only image2d_t picture, sampler_t how, Rule rule, __global float4* out,
                               __local int* tile, __global int* unused, read_only image2d_array_t stack) {{
              *out = scale(read_imagef(picture, how, rule.at), rule) + OWN + read_imagef(stack, (int4)(1, 0, 1, 0));
            }}'''])]
        peek = cl.link_program(context, parts).peek
        shutil.rmtree(folder)
        form = cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.UNORM_INT8)
        picture = cl.Image(context, flags.COPY_HOST_PTR, form, shape=(8, 4), hostbuf=np.arange(128, dtype="u1"))
        cl.enqueue_copy(queue, picture, np.full(16, 200, "u1"), origin=(1, 1), region=(2, 2))
        how = cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)
        rule = np.array([((1.4, 0.3), 4, 0)], [("at", "f4", 2), ("add", "i4"), ("gap", "i4")])
        form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
        stack = cl.Image(context, flags.COPY_HOST_PTR, form, (2, 2, 3), hostbuf=np.zeros(12, "f4"), is_array=True)
        out = empty(16)
        for _ in range(2):
            peek(queue, (1,), None, picture, how, rule[0], out, cl.LocalMemory(32), None, stack)
            cl.enqueue_copy(queue, stack, out, offset=0, origin=(0, 0, 1), region=(2, 2, 1))
        read(out)
        """,
    )
    assert got.pipeline["types"] == {"Rule": {"struct": {"at": "float2", "add": "int"}}}
    assert got.pipeline["kernels"]["peek"]["args"]["rule"] == {"fields": {"at": [1.4, 0.3], "add": 4}}
    assert got.pipeline["memory"]["picture"]["image"] == "normalized" and got.pipeline["memory"]["stack"]["layers"]
    assert '{copy: {reinterpret: out}, to: "stack[4:8]"}' in got.source
    for file in (clpipe.path / "got").rglob("*.*"):
        assert b"private" not in file.read_bytes()


def test_checks_leave_out_what_was_never_written_and_loosen_what_varies(clpipe):
    got = capture(
        clpipe,
        """
        # The processor's clock stands in for the order of atomics, which need not vary on a few cores.
        (some,) = kernels('''__kernel void some(__global int* head, __global float* even, __global long* wild,
                __global double* atomic_sum, __global float* steady, __global int* turns, __global int* none,
                __global int* restrict again) {
          const int k = get_global_id(0);
          head[k] = k + 1;
          even[2 * k] = k + 0.5f;
          const long now = *wild = __builtin_readcyclecounter();
          *atomic_sum = 1 + (now & 0xffffff) * 1e-15;
          *steady = 0.5f;
          for (int j = 0; k == 0 && j < 64; ++j) turns[j] = (j + now % 61) % 64;
        }''')
        memory = [empty(size) for size in (256, 256, 8, 8, 4, 256, 256)]
        some(queue, (32,), (1,), *memory, memory[-1])
        for each in memory:
            read(each)
        """,
        *("--tolerance", "1e-3"),
    )
    head, _, noisy, steady, turns = got.pipeline["verify"]
    assert turns["order"] == "any"
    assert head["buffer"] == "head[0:32]" and "tolerance" not in head
    assert all(f"'{name}' is not checked where nothing wrote it" in got.err for name in ("head", "even", "none"))
    assert not np.load(clpipe.path / "got/data/even_expected-1.npy")[1::2].any()
    assert 0 < float(noisy["tolerance"]["abs"]) <= 1e-6 and steady["tolerance"] == {"rel": "tolerance"}
    assert "'wild' is not checked where it differs" in got.err and "'atomic_sum' is checked with a" in got.err
    assert got.pipeline["kernels"]["some"]["overlap"] == "allow"
    edit_kernel(clpipe, "0.5f", "0.5001f")
    replay(clpipe, "--strict")
    checks = replay(clpipe, "-p", "tolerance=1e-6", status=1).case["checks"]
    assert [check["status"] for check in checks] == ["passed", "failed", "passed", "failed", "passed"]


def test_a_selection_has_its_memory_from_just_before_and_after(clpipe):
    got = capture(
        clpipe,
        """
        kernel, a, b = mixer(), ints(2), ints(2)
        try:
            cl.Program(context, context.devices, [kernel.program.binaries[0] + bytes(8)])
            sys.exit("a binary that this process did not build was taken")
        except cl.Error:
            pass
        for k in range(9):
            mix(kernel, a, b, k)
            print(*read(b))
        """,
        *("--kernel", "mix_in", "--launches", "4:5", "--refuse-binaries"),
    )
    seen = [[int(word) for word in line.split()] for line in got.out.splitlines()]
    assert got.pipeline["memory"]["dst"]["init"] == seen[2]
    assert [step["args"]["salt"] for step in got.pipeline["steps"]] == [3, 4]
    assert got.pipeline["verify"] == [{"buffer": "dst", "equals": seen[4]}]


def test_child_processes_that_read_nothing_get_checks_of_final_contents(clpipe):
    python, program = write_program(clpipe, "mix(mixer(), ints(2), ints(2), int(sys.argv[1]))")
    got = clpipe("capture", "-o", "got", "--", "sh", "-c", '"$0" $1 1 && "$0" $1 2', python, program)
    text = (clpipe.path / "got/pipeline.yaml").read_text()
    assert "2 launches" in got.err
    assert re.findall(r"buffer: (\w+), equals: (.*)}", text) == [("dst", "[1, 39]"), ("dst", "[2, 40]")]


def test_drivers_that_only_the_environment_names_reach_the_program_in_order(clpipe):
    listing = 'cd "$OCL_ICD_VENDORS" && cat $(ls -U)'
    named = [f"lib{letter}.so" for letter in "dacbe"]
    clpipe.env["OCL_ICD_FILENAMES"] = ":".join(named)
    got = clpipe("capture", "-o", "got", "--", "sh", "-c", listing, status=4)
    assert got.out.split()[:5] == named
    assert len(got.out.split()) > 5


FATAL = """
    import time
    own = np.zeros(4, "i4")
    kernel, a, b = mixer(), ints(4), cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=own)
    for salt in (0, 0, {}, 2, 3):
        mix(kernel, a, b, salt)
    while own[0] != HANG:
        time.sleep(0.01)
    os.kill(os.getppid(), 15)
    queue.finish()
"""


@pytest.mark.parametrize(("salt", "message"), [(CRASH, "was ended by SIG(SEGV|BUS)"), (HANG, "was interrupted")])
def test_a_pipeline_ends_with_the_launch_that_crashed_or_hung(clpipe, salt, message):
    got = capture(clpipe, FATAL.format(salt), status=3)
    assert re.search(f"the program {message}", got.err)
    assert [step["args"]["salt"] for step in got.pipeline["steps"]] == [0, 0, salt]


def test_what_cannot_be_replayed_is_named_and_the_rest_still_replays(clpipe):
    got = capture(
        clpipe,
        """
        kernel, a, b = mixer(), ints(), ints()
        mix(kernel, a, b, 1)
        shared = cl.csvm_empty(context, 64, "i4")
        kernel(queue, (64,), (1,), cl.SVM(shared), b, np.int32(2), np.float32(0))
        mix(kernel, b, a, 3)
        read(a)
        binary = kernel.program.binaries[0]
        mix(cl.Program(context, context.devices, [binary]).build().mix_in, a, b, 4)
        mix(cl.Program(context, context.devices, [binary + bytes(8)]).build().mix_in, a, b, 5)
        for k in range(1000):
            mix(kernel, a, b, k)
        print("ran on")
        """,
        *("--limit", "20K"),
        status=3,
    )
    assert "launches of 'mix_in', which use shared virtual memory (clSetKernelArgSVMPointer)" in got.err
    assert "came only as a binary (clCreateProgramWithBinary)" in got.err
    assert re.findall(r"salt: (\w+)", got.source) == ["1", "3", "4", "k"]
    assert "limit of 20" in got.err and "--launches" in got.err and got.out == "ran on\n"
    assert "its replay passed" in got.err and "clSetKernelArgSVMPointer" in got.source


def test_a_replay_that_differs_is_status_1(clpipe):
    got = capture(
        clpipe,
        """
        kernel, own = mixer(), np.zeros(1, "i4")
        a = cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=own)
        done = mix(kernel, ints(1), a)
        while done.command_execution_status != cl.command_execution_status.COMPLETE:
            queue.flush()
        # No call that the recorder could notice comes between this and the read.
        own[0] = 1
        read(a)
        """,
        status=1,
    )
    assert "the replay differs" in got.err and "expected 1, got 0" in got.err


LISTS_PLATFORMS = "import ctypes as c; c.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, c.create_string_buffer(4))"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-o", "got", "--", "true"], 4, "layer was never loaded"),
        (["-o", "got", "--", "false"], 3, "exited with status 1"),
        (["-o", "got", "--timeout", "0.1", "--", "sh", "-c", "sleep 100; true"], 3, "timed out after 0.1 s"),
        (["-o", "got", "--", "./absent"], 2, "cannot run './absent'"),
        (["-o", ".", "--", "true"], 2, "not an empty folder"),
        (["--", "true"], 2, "name the folder"),
        (["-o", "got", "--launches", "0:3", "--", "true"], 2, "from 1"),
        (["-o", "got", "--launches", "5:3", "--", "true"], 2, "ends before it starts"),
        (["-o", "got", "--limit", "3 pints", "--", "true"], 2, "such as 500K"),
        (["-o", "got", "--", sys.executable, "-c", LISTS_PLATFORMS], 4, "launched no kernel"),
    ],
)
def test_nothing_is_written_without_a_launch(clpipe, words, status, message):
    clpipe.write("mine.txt", "keep")
    assert message in clpipe("capture", *words, status=status).err
    assert [each.name for each in clpipe.path.iterdir()] == ["mine.txt"]
