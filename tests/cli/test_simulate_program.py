"""`simulate -- PROGRAM`. The programs are Python, on the driver's API, so no toolkit is needed."""

import json
import os
import resource
import signal
import subprocess
import sys
import textwrap

from support import BINARY, CliTest

# `rotate` passes out[t] + n to the next thread through shared memory, with a barrier if it is
# synced. `stage` stores at *count + more in a shared array of 32. `copy` sets to[block] =
# from[block] after some idle trips. `speak` prints, counts, and may trap.
PTX = """
.version 8.0
.target sm_80
.address_size 64
.extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);
.global .align 1 .b8 text[4] = {104, 105, 10, 0};
.global .align 4 .u32 counter = 5;
.entry rotate(.param .u64 out, .param .u32 n, .param .u32 synced) {
    .reg .b32 %t, %a, %v, %n; .reg .b64 %o; .reg .pred %p;
    .shared .align 4 .b32 tile[64];
    mov.u32 %t, %tid.x; ld.param.u64 %o, [out]; mad.wide.u32 %o, %t, 4, %o;
    ld.global.u32 %v, [%o]; ld.param.u32 %n, [n]; add.u32 %v, %v, %n;
    mov.u32 %a, tile; mad.lo.u32 %a, %t, 4, %a; st.shared.u32 [%a], %v;
    ld.param.u32 %n, [synced]; setp.ne.u32 %p, %n, 0; @%p bar.sync 0;
    add.u32 %t, %t, 63; and.b32 %t, %t, 63; mov.u32 %a, tile; mad.lo.u32 %a, %t, 4, %a;
    ld.shared.u32 %v, [%a]; st.global.u32 [%o], %v;
}
.entry stage(.param .u64 count, .param .u32 more) {
    .reg .b32 %n, %a; .reg .b64 %c;
    .shared .align 4 .b32 words[32];
    ld.param.u64 %c, [count]; ld.global.u32 %n, [%c]; ld.param.u32 %a, [more]; add.u32 %n, %n, %a;
    mov.u32 %a, words; mad.lo.u32 %a, %n, 4, %a; st.shared.u32 [%a], %n;
}
.entry copy(.param .u64 to, .param .u64 from, .param .u32 trips) {
    .reg .b32 %b, %v; .reg .b64 %to, %from; .reg .pred %p;
    ld.param.u32 %v, [trips];
again:
    sub.s32 %v, %v, 1; setp.gt.s32 %p, %v, 0; @%p bra again;
    mov.u32 %b, %ctaid.x; ld.param.u64 %to, [to]; ld.param.u64 %from, [from];
    mad.wide.u32 %to, %b, 4, %to; mad.wide.u32 %from, %b, 4, %from;
    ld.global.u32 %v, [%from]; st.global.u32 [%to], %v;
}
.entry speak(.param .u32 traps) {
    .reg .b32 %v; .reg .b64 %f; .reg .pred %p;
    { .param .b64 format; .param .b64 values; .param .b32 status;
      cvta.global.u64 %f, text; st.param.b64 [format], %f; st.param.b64 [values], 0;
      call (status), vprintf, (format, values); }
    red.global.add.u32 [counter], 1;
    ld.param.u32 %v, [traps]; setp.ne.u32 %p, %v, 0; @%p trap;
}
"""

PRELUDE = """
import ctypes, os, signal, struct, sys, threading, time
from cuda_driver import *
def words(*values): return write(allocate(4 * len(values)), struct.pack(f"{len(values)}i", *values))
def word(address): return struct.unpack("i", read(address, 4))[0]
def begin():
    global kernel
    start()
    kernel = load(open("k.ptx").read())
def rotate(synced=1, out=None):
    out = out or words(*range(64))
    launch(kernel("rotate"), out, 100, synced, threads=64)
    return out
def error_of(function, *args, **options):
    try: function(*args, **options)
    except CudaError as error: return str(error)
"""


class ProgramTest(CliTest):
    def command(self, script):
        self.write(PTX, "k.ptx")
        self.write(PRELUDE + textwrap.dedent(script), "p.py")
        return "--", sys.executable, "p.py"

    def simulate(self, script, *flags, verdict="pass"):
        """The report, with what the program printed, and all findings."""
        command, status = self.command(script), int(verdict != "pass")
        done = self.smemplan(
            "simulate", "-f", "json", "-o", "r.json", *flags, *command, status=status
        )
        report = json.loads((self.dir / "r.json").read_text())
        self.assertEqual(report["verdict"], verdict)
        found = [finding for launch in report["launches"] for finding in launch["findings"]]
        return report | {
            "printed": done.stdout,
            "found": found,
            "codes": [f["code"] for f in found],
        }


class Launches(ProgramTest):
    def test_real_values_go_in_and_come_back(self):
        report = self.simulate("begin(); print(word(rotate()))")
        self.assertEqual((report["printed"], report["notes"]), ("163\n", []))
        self.assertEqual(report["launches"][0]["made_up"], [])

    def test_a_race_fails(self):
        self.assertEqual(self.simulate("begin(); rotate(0)", verdict="fail")["codes"], ["race"])

    def test_repeats_run_but_only_so_many_are_judged(self):
        script = "begin(); out = rotate(); rotate(1, out); rotate(1, out); print(word(out))"
        report = self.simulate(script, "--launches", 2)
        self.assertEqual([launch["launch"] for launch in report["launches"]], [0, 1])
        self.assertIn("--launches judges more", report["notes"][0])
        self.assertEqual(report["printed"], "361\n")

    def test_an_overrun_in_a_repeat_still_fails(self):
        script = "begin()\nfor n in 1, 31, 32, 33: launch(kernel('stage'), words(n), 0, threads=1)"
        self.assertEqual(self.simulate(script, verdict="fail")["codes"], ["out-of-bounds"])

    def test_other_kernels_run_for_the_one_that_is_chosen(self):
        script = """
            begin(); n = words(0); rotate(0)
            launch(kernel("copy"), n, words(32), 0); launch(kernel("stage"), n, 0)
        """
        report = self.simulate(script, "--kernel", "stage", verdict="fail")
        self.assertEqual(report["codes"], ["out-of-bounds"])
        said = self.refused("simulate", "--kernel", "gemm", *self.command(script))
        self.assertIn("no kernel that matches 'gemm', only rotate, copy, stage", said)

    def test_the_output_does_not_depend_on_the_threads(self):
        script = """
            begin(); a, b, c = words(*range(64)), words(*range(64)), words(7)
            for i in range(1, 20):
                launch(kernel("copy"), b, a if i % 3 else c, 5000 * (i % 4), threads=i)
                launch(kernel("rotate"), a if i % 2 else b, i, 1, threads=64, dynamic=i)
            print(read(a, 256).hex(), read(b, 256).hex())
        """
        self.assertEqual(self.simulate(script, "-j", 1), self.simulate(script, "-j", 4))

    def test_printing_variables_and_traps(self):
        script = """
            start(); module = made("cuModuleLoad", b"k.ptx")
            speak = made("cuModuleGetFunction", module, b"speak")
            launch(speak, 0, threads=2); call("cuCtxSynchronize")
            print(word(made("cuModuleGetGlobal_v2", None, module, b"counter")), flush=True)
            launch(speak, 1, threads=1)
            print(error_of(call, "cuCtxSynchronize"), error_of(allocate, 4))
        """
        done = self.smemplan("simulate", "-o", "r.txt", *self.command(script), status=(0, 1))
        self.assertEqual(
            done.stdout, "hi\nhi\n7\nhi\nCUDA_ERROR_LAUNCH_FAILED CUDA_ERROR_LAUNCH_FAILED\n"
        )

    def test_a_trap_never_passes_though_its_launch_is_not_judged(self):
        script = """
            begin()
            for traps in 0, 1: launch(kernel("speak"), traps, threads=1)
            error_of(call, "cuCtxSynchronize")
        """
        self.assertIn("'speak' trapped", self.simulate(script, verdict="inconclusive")["unseen"][0])

    def test_only_the_report_goes_to_a_pipe_for_json(self):
        done = self.smemplan(
            "simulate", "-f", "json", *self.command("begin(); print(word(rotate()))")
        )
        self.assertEqual((json.loads(done.stdout)["verdict"], done.stderr), ("pass", "163\n"))


class MadeUpValues(ProgramTest):
    FIRST_BLOCK = (
        "begin(); to, source = words(1, 40), words(1, 40)\n"
        "launch(kernel('copy'), to, source, 0, blocks=2)\n"
    )

    def test_the_programs_checks_stop_counting(self):
        report = self.simulate(self.FIRST_BLOCK + "word(to); sys.exit(3)", "--blocks", 1)
        self.assertIn("its exit status (3) does not count", report["notes"][0])

    def test_what_a_launch_only_reads_stays_real(self):
        script = self.FIRST_BLOCK + "launch(kernel('stage'), {}, 31)"
        self.simulate(script.format("source"), "--blocks", 1, verdict="fail")
        self.simulate(script.format("to"), "--blocks", 1, verdict="inconclusive")

    def test_they_may_come_back_as_arguments(self):
        script = self.FIRST_BLOCK + "launch(kernel('stage'), words(31), word(to))"
        self.simulate(script, verdict="fail")
        report = self.simulate(script, "--blocks", 1, verdict="inconclusive")
        self.assertEqual([f["severity"] for f in report["found"]], ["warning"])

    def test_memory_that_nobody_filled(self):
        self.simulate("begin(); rotate(); word(allocate(4)); sys.exit(3)", verdict="inconclusive")
        self.simulate("begin(); word(rotate(1, allocate(256))); sys.exit(3)")

    def test_repeats_share_a_budget(self):
        script = """
            begin(); a = words(0)
            for i in range(9): launch(kernel("copy"), a, words(i), 100000)
            word(a)
        """
        notes = " ".join(self.simulate(script, "--budget", 1)["notes"])
        self.assertIn("not run: 5;", notes)
        self.assertIn("its own checks mean nothing", notes)


class Limits(ProgramTest):
    def test_a_refused_launch_is_an_error_and_a_finding(self):
        for shape, code in [
            ("dynamic=49152", "no-opt-in"),
            ("dynamic=200000", "too-large"),
            ("threads=1025", "too-many-threads"),
            ("blocks=0", "bad-grid"),
        ]:
            script = f"begin(); print(error_of(launch, kernel('stage'), words(0), 0, {shape}))"
            report = self.simulate(script, "-t", "A100", verdict="fail")
            self.assertEqual(
                (report["printed"], report["codes"]), ("CUDA_ERROR_INVALID_VALUE\n", [code])
            )

    def test_a_program_that_ends_at_a_refused_opt_in(self):
        script = """
            begin(); k = kernel("stage"); call("cuFuncSetAttribute", k, 8, 120000)
            launch(k, words(0), 0, dynamic=120000)
        """
        self.simulate(script, "-t", "A100")
        self.assertEqual(
            self.simulate(script, "-t", "RTX4090", verdict="fail")["codes"], ["too-large"]
        )

    def test_occupancy_is_the_models(self):
        script = """
            begin(); rotate(); blocks = ctypes.c_int()
            call("cuOccupancyMaxActiveBlocksPerMultiprocessor", ctypes.byref(blocks),
                 kernel("stage"), 96, ctypes.c_size_t(20000))
            print(blocks.value)
        """
        for target in "A100", "RTX4090":
            model = self.answer(
                "occupancy", "-t", target, "--threads", 96, "--static", 128, "--dynamic", 20000
            )
            wanted = model["targets"][0]["occupancy"]["calculator_blocks_per_sm"]
            self.assertEqual(self.simulate(script, "-t", target)["printed"], f"{wanted}\n")

    def test_a_cooperative_grid_may_fill_an_architecture(self):
        script = """
            begin(); count, zero = words(0), ctypes.c_int()
            sms = made("cuDeviceGetAttribute", 16, 0).value
            arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (count, zero)))
            call("cuLaunchCooperativeKernel", kernel("stage"), 32 * sms + {}, 1, 1, 1, 1, 1, 0,
                 None, arguments)
        """
        self.simulate(script.format(0), "-t", "sm_80")
        report = self.simulate(script.format(1), "-t", "sm_80", verdict="fail")
        self.assertEqual(report["codes"], ["grid-not-resident"])

    def test_a_call_that_we_lack_is_named(self):
        report = self.simulate(
            "begin(); rotate(); print(error_of(call, 'cuArrayCreate_v2'))", verdict="inconclusive"
        )
        self.assertEqual(report["printed"], "CUDA_ERROR_NOT_SUPPORTED\n")
        self.assertIn("cuArrayCreate_v2", report["unseen"][0])

    def test_code_that_cannot_be_run(self):
        for image, words in [
            ("'.version 8.0 oops'", "line 1 of its PTX"),
            ("'\\x7fELF\\2\\1' + 64 * 'x'", "only as machine code"),
        ]:
            script = f"start(); launch(load({image})('k'))"
            self.assertIn(words, self.refused("simulate", *self.command(script)))

    def test_flags_and_programs_that_will_not_do(self):
        self.assertIn("launched no kernel", self.refused("simulate", "--", "true"))
        self.assertIn("cannot run './none'", self.refused("simulate", "--", "./none"))
        self.assertIn("a kernel alone", self.refused("simulate", "--threads", 32, "--", "true"))


class LostLaunches(ProgramTest):
    """A program that heeds no error must not pass on the launches that were left."""

    START = """
        begin(); rotate(); count, zero = words(0), ctypes.c_int()
        arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (count, zero)))
        stream, other = made("cuStreamCreate", 0), made("cuStreamCreate", 0)
        def stage(stream, arguments=arguments, bytes=0, name="cuLaunchKernel"):
            error_of(call, name, kernel("stage"), 1, 1, 1, 1, 1, 1, bytes, stream, arguments, None)
        def capture(*steps):
            call("cuStreamBeginCapture_v2", stream, 0)
            for step in steps: error_of(step)
            error_of(call, "cuStreamEndCapture", stream, ctypes.byref(ctypes.c_void_p()))
        def fork():
            event = made("cuEventCreate", 0)
            call("cuEventRecord", event, stream); call("cuStreamWaitEvent", other, event, 0)
        """

    def test_each_is_named_with_its_error(self):
        for line, error in [
            ("call('cuStreamDestroy_v2', stream); stage(stream)", "InvalidResourceHandle"),
            ("stage(stream, None)", "InvalidValue"),
            ("call('cuCtxSetCurrent', None); stage(None)", "DeviceUninitialized"),
            ("capture(lambda: stage(None))", "StreamCaptureImplicit"),
            ("capture(lambda: stage(stream), lambda: allocate(4))", "StreamCaptureUnsupported"),
            ("capture(fork, lambda: stage(other))", "StreamCaptureUnjoined"),
        ]:
            with self.subTest(line):
                (unseen,) = self.simulate(self.START + line, verdict="inconclusive")["unseen"]
                self.assertIn(f"'stage', which CUDA refuses with cudaError{error}:", unseen)

    def test_those_whose_kernel_is_never_looked_up(self):
        for lines, error in [
            ("error_of(launch, None)", "InvalidDeviceFunction"),
            (
                "k = kernel('stage'); late = ctypes.CFUNCTYPE(None)(lambda: error_of(launch, k)); "
                "call('cuLaunchHostFunc', stream, late, None)",
                "NotPermitted",
            ),
            (
                "k = kernel('stage'); "
                "os.wait() if os.fork() else os._exit(not error_of(launch, k))",
                "InitializationError",
            ),
        ]:
            with self.subTest(error):
                (unseen,) = self.simulate(self.START + lines, verdict="inconclusive")["unseen"]
                self.assertIn(f"a kernel, which CUDA refuses with cudaError{error}:", unseen)

    def test_only_those_of_the_chosen_kernel_count(self):
        self.simulate(self.START + "stage(stream, None)", "--kernel", "rotate")

    def test_a_captured_one_is_refused_though_its_graph_never_runs(self):
        script = self.START + "capture(lambda: stage(stream, bytes=60000))"
        self.assertEqual(self.simulate(script, verdict="fail")["codes"], ["no-opt-in"])

    def test_a_threads_own_stream_is_free_during_a_capture(self):
        script = self.START + "capture(lambda: stage(None, name='cuLaunchKernel_ptsz'))"
        self.assertEqual(len(self.simulate(script)["launches"]), 2)


class Fates(ProgramTest):
    def test_a_program_that_ends_badly_never_passes_and_loses_no_fault(self):
        for end, words in [
            ("os.kill(os.getpid(), signal.SIGKILL)", "Killed"),
            ("os._exit(3)", "status 3"),
        ]:
            report = self.simulate(f"begin(); rotate(); {end}", verdict="inconclusive")
            self.assertIn(words, report["unseen"][0])
            self.simulate(f"begin(); rotate(0); {end}", verdict="fail")

    def test_each_process_has_a_device(self):
        script = """
            for synced in 1, 0:
                if not os.fork(): begin(); rotate(synced); os._exit(0)
                os.wait()
            begin(); out = rotate()
            if not os.fork(): print(error_of(rotate), flush=True); os._exit(0)
            os.wait(); print(word(out))
        """
        report = self.simulate(script, verdict="fail")
        self.assertEqual(
            [launch["verdict"] for launch in report["launches"]], ["pass", "fail", "pass"]
        )
        self.assertEqual(report["printed"], "CUDA_ERROR_NOT_INITIALIZED\n163\n")

    def test_more_processes_than_open_files(self):
        script = """
            for _ in range(60):
                if not os.fork(): start(); os._exit(0)
                os.wait()
            begin(); rotate()
        """
        self.smemplan(
            "simulate",
            *self.command(script),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)),
        )

    def test_a_process_that_is_left_behind(self):
        script = """
            ready, tell = os.pipe()
            if not os.fork():
                begin(); rotate(); os.close(tell)
                while not error_of(allocate, 4): time.sleep(0.01)
                os._exit(0)
            os.close(tell); os.read(ready, 1)
        """
        self.assertIn(
            "still using the device", self.simulate(script, verdict="inconclusive")["unseen"][0]
        )

    def test_threads(self):
        script = """
            begin(); seen = []
            def work(): start(); seen.extend(word(rotate()) for _ in range(20))
            threads = [threading.Thread(target=work) for _ in range(6)]
            for t in threads: t.start()
            for t in threads: t.join()
            print(len(seen), set(seen))
        """
        self.assertEqual(self.simulate(script)["printed"], "120 {163}\n")

    def test_an_interruption_gives_no_verdict_and_leaves_no_file(self):
        script = """
            begin(); a = words(0); launch(kernel("copy"), a, a, 2**31 - 1, threads=1024)
            print("under way", flush=True); word(a); time.sleep(100)
        """
        (self.dir / "tmp").mkdir()
        command = [BINARY, "simulate", "--budget", "1000000", "-o", "r.txt", *self.command(script)]
        env, pipe = os.environ | {"TMPDIR": str(self.dir / "tmp")}, subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.dir, env=env, stdout=pipe, stderr=pipe, text=True
        ) as run:
            self.assertEqual(run.stdout.readline(), "under way\n")
            run.send_signal(signal.SIGTERM)
            self.assertIn("interrupted", run.communicate(timeout=100)[1])
        self.assertEqual(run.returncode, 2)
        self.assertEqual(
            sorted(path.name for path in self.dir.rglob("*")), ["k.ptx", "p.py", "tmp"]
        )
