"""`verify` never fails a right plan: not a random one, and not on a GPU that is shared."""

import collections
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from gpu_support import ROOT, GpuTest
from verify_support import every_probe, not_passed, random_layout, random_patterns


class Soak(GpuTest):
    def setUp(self):
        super().setUp()
        self.require_hopper()

    def assert_none_fails(self, title, layouts, results):
        tally = collections.Counter()
        for layout, probes in zip(layouts, results, strict=True):
            failed = [probe for probe in probes.values() if probe["status"] == "fail"]
            self.assertEqual(failed, [], layout)
            tally.update(probe["status"] for probe in probes.values())
        print(f"{title}: {len(layouts)} layouts, probes {dict(tally)}")

    def test_a_thousand_random_layouts(self):
        """Compiling takes most of the time, so several processes do it, and share the GPU."""
        layouts = [random_layout(seed) for seed in range(1000)]
        shares = [layouts[start : start + 100] for start in range(0, len(layouts), 100)]
        with ThreadPoolExecutor(min(len(shares), os.cpu_count())) as pool:
            results = [probes for share in pool.map(self.verify_many, shares) for probes in share]
        self.assert_none_fails("random", layouts, results)
        again = [one for one, probes in zip(layouts, results, strict=True) if not_passed(probes)]
        for layout, probes in zip(again, self.verify_many(again) if again else [], strict=True):
            self.assertEqual(not_passed(probes), {}, layout)

    def test_beside_a_busy_process(self):
        program = self.dir / "busy"
        source = ROOT / "tests/gpu/busy.cu"
        subprocess.run([self.tool("nvcc"), f"-arch={self.arch}", source, "-o", program], check=True)
        layouts = [every_probe()] * 5 + [random_patterns(seed, 120) for seed in range(5)]
        layouts += [random_layout(seed) for seed in range(1000, 1030)]
        with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as busy:
            try:
                self.assertEqual(busy.stdout.readline(), "busy\n")
                results = self.verify_many(layouts)
                self.assertIsNone(busy.poll())
            finally:
                busy.kill()
        self.assert_none_fails("beside a busy process", layouts, results)


if __name__ == "__main__":
    unittest.main()
