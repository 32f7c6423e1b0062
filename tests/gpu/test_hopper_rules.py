"""Holds the simulator's tensor copies and matrix descriptors to a Hopper GPU."""

import json
import subprocess
import sys

from gpu_support import BINARY, ROOT, GpuTest

PROBES = [sys.executable, ROOT / "tests/cli/hopper_probes.py"]


class HopperRules(GpuTest):
    def setUp(self):
        super().setUp()
        self.require_hopper()

    def test_the_gpu_gives_what_the_simulator_is_held_to(self):
        lines = subprocess.check_output(PROBES, text=True, timeout=200).splitlines()
        seen = {name: crc for line in lines for name, crc in json.loads(line).items()}
        self.assertEqual(seen, json.loads((ROOT / "tests/data/hopper_probes.json").read_text()))

    def test_a_wgmma_waits_for_a_late_warp(self):
        source, program = ROOT / "tests/gpu/late_warp.cu", self.dir / "late_warp"
        code = "-gencode=arch=compute_90a,code=sm_90a"
        subprocess.run([self.tool("nvcc"), code, source, "-o", program], check=True)
        printed = subprocess.check_output([program], text=True, timeout=20)
        self.assertEqual(printed, "16 16 16 16\n" + "32 32 32 32\n" * 4)

    def test_simulate_and_trace_see_the_same_addresses(self):
        for command, *flags in ["trace"], ["simulate", "-t", "H100"]:
            flags += ["--save", command, "--", *PROBES, "--only", "load 128 over"]
            self.smemplan(command, *flags, status=(0, 1))
        same = [BINARY.with_name("same-addresses"), "trace", "simulate"]
        done = subprocess.run(same, cwd=self.dir, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
