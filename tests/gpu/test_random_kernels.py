"""A GPU and the simulator give the same results for random kernels: those of their model."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from gpu_support import BINARY, ROOT, GpuTest

LAUNCH = ROOT / "tests/random_kernels/launch_random.py"
FIRST, BATCHES, SEEDS = 100, 4, 50


class RandomKernels(GpuTest):
    def run_batch(self, before, first):
        """A line that ends at its seed is that of a kernel which never came back."""
        done = subprocess.run(
            [
                "timeout",
                "-k1",
                "60",
                *before,
                sys.executable,
                LAUNCH,
                str(first),
                str(first + SEEDS),
            ],
            env=os.environ
            | {
                "PYTHONPATH": str(ROOT / "tests/cli"),
                "CUDA_CACHE_DISABLE": "1",
            },
            capture_output=True,
            text=True,
            check=False,
        )
        lines = [line for line in done.stdout.splitlines() if line.startswith("seed ")]
        return lines + [f"status {done.returncode}: {done.stderr[-500:]}"] * bool(done.returncode)

    def test_both_agree_with_the_model(self):
        if int(self.arch.removeprefix("sm_")) < 80:
            self.skipTest("this needs sm_80 or later")
        firsts = range(FIRST, FIRST + BATCHES * SEEDS, SEEDS)
        simulator = [BINARY, "simulate", "-t", self.arch, "--"]
        for name, before in ("the simulator", simulator), ("the GPU", []):
            with self.subTest(name), ThreadPoolExecutor(BATCHES) as pool:
                batches = pool.map(self.run_batch, [before] * BATCHES, firsts)
                lines = [line for batch in batches for line in batch]
                wrong = [line for line in lines if not line.endswith(": agrees")]
                self.assertFalse(wrong, f"`{LAUNCH.name} SEED` prints a kernel")
                self.assertEqual(len(lines), BATCHES * SEEDS)
