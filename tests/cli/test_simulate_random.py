"""Random kernels must compute what a model in Python does, and race where it says that they do."""

import os
import sys

from support import ROOT, CliTest

FOLDER = ROOT / "tests/random_kernels"
sys.path.append(str(FOLDER))

from random_kernel import RandomKernel  # noqa: E402

SEEDS = int(os.environ.get("SMEMPLAN_RANDOM_KERNELS", "30"))


class RandomKernels(CliTest):
    def test_sound_ones_pass_with_the_right_results(self):
        program = sys.executable, FOLDER / "launch_random.py", "0", str(SEEDS)
        done = self.smemplan("simulate", "--strict", "-t", "H100", "-o", "report", "--", *program)
        self.assertEqual(done.stdout.splitlines(), [f"seed {i}: agrees" for i in range(SEEDS)])

    def test_racy_ones_race_on_the_lines_that_the_model_names(self):
        """The judge forgets an access that a later one covers, so it may name fewer pairs."""
        racy = 0
        for seed in range(2 * SEEDS):
            with self.subTest(seed=seed):
                kernel = RandomKernel(seed, is_racy=True)
                races = kernel.model().races
                threads = "x".join(map(str, kernel.shape))
                flags = "--threads", threads, "--strict"
                report = self.answer(
                    "simulate", self.write(kernel.ptx, "k.ptx"), *flags, status=int(bool(races))
                )
                (launch,) = report["launches"]
                found = {}
                for finding in launch["findings"]:
                    lines = [access["line"] for access in finding["accesses"]]
                    found[min(lines), max(lines)] = finding["code"]
                self.assertLessEqual(found.keys(), races.keys())
                self.assertEqual(bool(found), bool(races))
                self.assertLessEqual(set(found.values()), {"race", "warp-race"})
                if any(races.values()):
                    self.assertEqual(launch["verdict"], "fail")
                racy += bool(races)
        self.assertGreater(racy, SEEDS // 2)
