"""Fails each allocation of each command in turn."""

import os
import re
import shutil
import subprocess

from support import BINARY, ROOT, SANITIZED, CliTest

SEEDS = ROOT / "tests/fuzz/seeds"
# Under ASan every small object is an allocation of its own, so there only a sample is failed.
MOST_FAILURES = 25 if SANITIZED else None


class OutOfMemory(CliTest):
    def run_failing(self, args, allocation):
        return subprocess.run(
            [BINARY.with_name("smemplan-faulty"), *args, "-o", "out", "--force"],
            cwd=self.dir,
            env=os.environ | {"FAIL_ALLOCATION": str(allocation)},
            capture_output=True,
            text=True,
            check=False,
        )

    def fail_each(self, *args, status=0):
        whole = self.run_failing(args, -1)
        self.assertEqual(whole.returncode, status, whole.stderr)
        count = int(re.search(r"(\d+) allocations, 0 live\n$", whole.stderr)[1])
        self.write("old", "out")
        before = sorted(self.dir.iterdir())
        for allocation in range(0, count, -(-count // (MOST_FAILURES or count))):
            done = self.run_failing(args, allocation)
            self.assertEqual(done.returncode, 2, (allocation, done.stderr))
            self.assertRegex(done.stderr, r"error: out of memory\n\d+ allocations, 0 live\n$")
            self.assertEqual((self.dir / "out").read_text(), "old")
        self.assertEqual(sorted(self.dir.iterdir()), before)

    def test_plan(self):
        for form in ("text", "json", "svg"):
            self.fail_each(ROOT / "examples/attention.smem.json", "-f", form)
        self.fail_each(SEEDS / "layout/every_key.json", status=1)
        self.fail_each(SEEDS / "layout/both_memories.json", status=1)

    def test_bad_input(self):
        self.fail_each(self.write({"buffers": [{"name": "a", "type": "flaot"}]}), status=2)

    def test_fit(self):
        self.fail_each("fit", ROOT / "examples/reuse.smem.json", "--vary", "STAGES=2..3")

    def test_header_and_check(self):
        shutil.copy(ROOT / "examples/reuse.smem.json", self.dir)
        self.smemplan("header", "reuse.smem.json", "-o", "reuse.h")
        self.fail_each("header", "reuse.smem.json")
        self.fail_each("check", ".", "--header", "reuse.h", "-f", "sarif")

    def test_occupancy_and_device(self):
        saved, log = SEEDS / "device/h100.json", SEEDS / "ptxas/two_kernels.log"
        flags = ["--threads", "64", "--sweep", "shared", "--ptxas", log, "--kernel", "gemm"]
        self.fail_each("occupancy", "-t", saved, *flags)
        log = SEEDS / "ptxas/other_tools.log"
        self.fail_each("occupancy", "--threads", "64", "--ptxas", log, "--kernel", "tiled")
        self.fail_each("device", "--list")
        self.fail_each("explain")

    def test_pack(self):
        self.fail_each("pack", SEEDS / "csv/aligned.csv")

    def test_verify(self):
        if not os.environ.get("CUDA_HOME"):
            self.skipTest("built without CUDA")
        self.fail_each("verify", ROOT / "examples/reuse.smem.json")
