"""The real CUDA runtime prints for our programs what the stand-in must."""

import subprocess

from gpu_support import ROOT, GpuTest

TOUR = ROOT / "tests/programs/tour.cu"
RULES = ROOT / "tests/programs/rules.cu"


class Tour(GpuTest):
    def test_what_it_prints(self):
        self.require_hopper()
        program = self.dir / "tour"
        subprocess.run([self.tool("nvcc"), "-arch=sm_90", TOUR, "-o", program], check=True)
        printed = (
            subprocess.check_output([program, *words], text=True, timeout=60)
            for words in ([], ["refusals"])
        )
        self.assertEqual("".join(printed), TOUR.with_suffix(".txt").read_text())

    def test_the_edges_of_the_rules(self):
        self.require_hopper()
        program, nvcc = self.dir / "rules", self.tool("nvcc")
        subprocess.run([nvcc, "-arch=sm_90", RULES, "-lcuda", "-o", program], check=True)
        printed = subprocess.check_output([program], text=True, timeout=60)
        self.assertEqual(printed, RULES.with_suffix(".txt").read_text())
