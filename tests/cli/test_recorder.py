"""The recorder inside a pretended program, and what becomes of the program."""

import ctypes.util
import os
import signal
import subprocess
import unittest

from recorder_support import ENVIRONMENT, PROGRAM, RecorderTest
from support import BINARY, CliTest

A, B = "_ZN1n1aILi1EEEvv", "_Z1bv"
LOAD = PROGRAM, "load", "none"


def launch(kernel, blocks=1, dynamic_bytes=128):
    return "launch", kernel, blocks, dynamic_bytes


def summary(launches):
    return [(x["kernel"], x["ordinal"], x["dynamic_bytes"]) for x in launches]


class Launches(RecorderTest):
    def test_the_first_launches_of_each_kernel_that_matches(self):
        program = *LOAD, *launch(A), *launch(B), *launch(A, 1, 256), *launch(A, 1, 512)
        self.assertEqual(summary(self.record(*program)), [(A, 0, 128), (B, 0, 128)])
        for name in "a", "n::a<1>", "n::*", A:
            found = self.record(*program, flags=["--kernel", name, "--launches", 2])
            self.assertEqual(summary(found), [(A, 0, 128), (A, 1, 256)])
        said = self.trace("--kernel", "c", "--", *program, status=2).stderr
        self.assertIn("no kernel that matches 'c', only n::a<1>, b", said)

    def test_an_inherited_setting_does_not_count(self):
        self.assertTrue(self.record(*LOAD, *launch(A), env={"SMEMPLAN_RECORDER_KERNEL": "c"}))

    def test_each_block_has_its_own_log(self):
        (found,) = self.record(*LOAD, *launch(A, 5), flags=["--blocks", 3])
        self.assertEqual((found["device"], found["threads"]), ("Fake GPU", 32))
        logs = [(c["first_block"], [e["kind"] for e in c["events"]]) for c in found["clusters"]]
        self.assertEqual(logs, [(block, ["store", "exit"]) for block in range(3)])
        (found,) = self.record(*LOAD, *launch(A, 2), flags=["--blocks", 3])
        self.assertEqual([c["cut"] for c in found["clusters"]], [0, 0])

    def test_a_full_log_is_cut(self):
        flags = ["--blocks", 5000]
        (found,) = self.record(*LOAD, *launch(A, 5000), flags=flags)
        self.assertFalse(any(c["cut"] for c in found["clusters"]))
        small = {"FAKE_GPU_BYTES": str(1 << 20)}
        (found,) = self.record(*LOAD, *launch(A, 5000), flags=flags, env=small)
        self.assertTrue(all(c["cut"] for c in found["clusters"]))
        self.assertEqual(self.report["verdict"], "inconclusive")

    def test_code_is_patched_only_while_it_must_be(self):
        self.record(*LOAD, *launch(A), "patched?", "capture", *launch(A), "instantiate", "patched?")
        self.assertEqual(self.said, "not patched\n" * 2)

    def test_graphs(self):
        captured = *LOAD, *launch(A), "capture", *launch(A), *launch(B), "instantiate"
        found = self.record(*captured, "upload", 1, B, "graph", 3, A, B, B, "graph", 2, A, B)
        self.assertEqual(summary(found), [(A, 0, 128), (B, 0, 128)])
        built = *LOAD, "instantiate", "graph", 2, A, A, "graph", 1, A, *launch(A), *launch(A)
        cubin = self.compile('extern "C" __global__ void ' + A + "() {}", 90)
        found = self.record(*built[:2], cubin, *built[3:], flags=["--launches", 3])
        self.assertEqual([(x["ordinal"], x["unseen"]) for x in found], [(n, {}) for n in range(3)])

    def test_processes_and_contexts(self):
        once = " ".join(map(str, [*LOAD, *launch(A), "reset", *LOAD[1:], *launch(B)]))
        found = self.record("sh", "-c", f"{once} & {once} && wait")
        self.assertEqual(sorted(summary(found)), sorted([(A, 0, 128), (B, 0, 128)] * 2))

    def test_a_traced_build_need_not_opt_in(self):
        layout = self.write({"buffers": [{"name": "a", "type": "int", "count": 1}]})
        for verb in "launch", "launch-ex":
            program = *LOAD, verb, A, 1, 60000
            self.assertIn("failed with status 1", self.trace("--", *program, status=2).stderr)
            self.assertIn(
                "--trace", self.trace("--layout", layout, "--", *program, status=2).stderr
            )

    def test_a_launch_that_was_not_recorded_is_inconclusive(self):
        reasons = {
            "sanitizerAddPatches": "could not patch it (SANITIZER_ERROR_FAKE)",
            "sanitizerPatchModule": "could not patch it (SANITIZER_ERROR_FAKE)",
            "sanitizerMemcpyDeviceToHost": "failed on the GPU",
            "fake_launch": "its process ended before it did",
        }
        cases = [({"FAKE_FAILS": name}, reason) for name, reason in reasons.items()]
        for env, reason in [*cases, ({"FAKE_GPU_BYTES": "1000"}, "no room for its log")]:
            (found,) = self.record(*LOAD, *launch(A), env=env, status=1)
            self.assertIn(reason, found["unseen"]["launch"])
            self.assertEqual(self.report["verdict"], "inconclusive")

    def test_a_lost_part_spoils_the_run(self):
        command = " ".join(map(str, [*LOAD, *launch(A)]))
        limited = f"{command}; trap '' XFSZ; ulimit -f 0; {command}; ulimit -f"
        self.assertIn("was lost", self.trace("--", "sh", "-c", limited, status=2).stderr)


class Program(RecorderTest):
    RUN = " ".join(map(str, [*LOAD, *launch(A)]))

    def fails(self, *command):
        flags = "--save", "saved", "-o", "report"
        said = self.trace(*flags, "--", *command, status=2, env={"TMPDIR": str(self.dir)}).stderr
        self.assertEqual(list(self.dir.iterdir()), [])
        return said

    def test_a_failure_gives_no_verdict_and_no_files(self):
        self.assertIn("failed with status 7", self.fails("sh", "-c", f"{self.RUN}; exit 7"))
        self.assertIn("by a signal (Killed)", self.fails("sh", "-c", f"{self.RUN}; kill -9 $$"))
        self.assertIn("cannot run './none': No such file", self.fails("./none"))
        self.assertIn("'true' launched no kernel", self.fails("true"))

    def test_it_keeps_its_streams(self):
        self.record("sh", "-c", f"cat; {self.RUN}", input="typed")
        self.assertEqual(self.said, "typed")

    def test_an_interrupt_gives_no_verdict_even_if_the_program_ends_well(self):
        script = f"trap 'exit 0' INT TERM; {self.RUN}; echo ready; while :; do sleep 0.01; done"
        for send, number in (os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT):
            with subprocess.Popen(
                [BINARY, "trace", "--save", "saved", "--", "sh", "-c", script],
                cwd=self.dir,
                env=os.environ | ENVIRONMENT | {"TMPDIR": str(self.dir)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                self.assertEqual(process.stdout.readline(), b"ready\n")
                self.assertEqual(list(self.dir.iterdir()), [])
                send(process.pid, number)
                out, said = process.communicate(timeout=60)
            self.assertEqual((process.returncode, out), (2, b""))
            self.assertIn(b"interrupted", said)
            self.assertEqual(list(self.dir.iterdir()), [])


class Installation(RecorderTest):
    def unavailable(self, **env):
        return self.trace("--", *LOAD, *launch(A), env=env, status=3).stderr

    def test_what_is_missing_is_named(self):
        self.assertIn("finds no GPU", self.unavailable(FAKE_FAILS="cuInit"))
        self.assertIn("SANITIZER_ERROR_FAKE", self.unavailable(FAKE_FAILS="sanitizerSubscribe"))
        self.assertIn("does not exist", self.unavailable(SMEMPLAN_SANITIZER_API="none"))
        text = self.write("no library", "text.so")
        self.assertIn("did not start", self.unavailable(SMEMPLAN_SANITIZER_API=text))

    def test_the_library_is_found_in_an_environment_unless_it_is_too_old(self):
        folder = "my [env]/lib/python3.12/site-packages/nvidia/cu13"
        self.write("no library", f"{folder}/lib/libsanitizer-public.so")
        env = {"VIRTUAL_ENV": str(self.dir / "my [env]"), "SMEMPLAN_SANITIZER_API": ""}
        self.assertIn(f"{folder}/lib/libsanitizer-public.so' did not", self.unavailable(**env))
        self.write("BARRIER_RELEASE = 29", f"{folder}/include/sanitizer_patching.h")
        said = self.unavailable(SMEMPLAN_SANITIZER_API=f"{folder}/lib")
        self.assertRegex(said, "older than 12.9.*pip install")

    def test_every_allocation_may_fail(self):
        def run(allocation):
            return subprocess.run(
                [BINARY.with_name("smemplan-faulty"), "trace", "--", *map(str, program)],
                cwd=self.dir,
                env=os.environ | ENVIRONMENT | {"FAIL_ALLOCATION": str(allocation)},
                capture_output=True,
                text=True,
                check=False,
            )

        cubin = self.compile("__global__ void b() {}", 90, "-lineinfo")
        program = PROGRAM, "load", cubin, *launch(B)
        count = int(run(-1).stderr.split()[-4])
        for allocation in range(0, count, -(-count // 30)):
            done = run(allocation)
            self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
            self.assertRegex(done.stderr, r"out of memory\n\d+ allocations, 0 live\n$")


class NoGpu(CliTest):
    @unittest.skipIf(ctypes.util.find_library("cuda"), "there is a driver here")
    def test_the_program_is_not_run(self):
        said = self.smemplan("trace", "--", "touch", "ran", status=3).stderr
        self.assertRegex(said, "(no NVIDIA driver|without CUDA).*--load")
        self.assertEqual(list(self.dir.iterdir()), [])
