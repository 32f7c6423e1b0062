"""--binary: a layout judged with the figures of a real build."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import ROOT, CliTest

LAYOUT = {
    "params": {"N": 8},
    "block": 256,
    "buffers": [{"name": "a", "type": "char", "count": "N * 1KB"}],
}
CODES = ["compute_80,code=[sm_80,compute_80]", "compute_90a,code=sm_90a"]


@unittest.skipUnless(shutil.which("nvcc"), "needs nvcc")
class Binary(CliTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.binary, cls.log = Path(folder.name, "k.fatbin"), Path(folder.name, "build.log")
        command = ["nvcc", "-Xptxas=-v", "-fatbin", ROOT / "tests/data/ptxas_kernels.cu"]
        command += ["-o", cls.binary, *(f"-gencode=arch={code}" for code in CODES)]
        cls.log.write_bytes(subprocess.run(command, capture_output=True, check=True).stderr)

    def test_every_command_answers_as_with_the_log(self):
        def without_spills(value):
            if isinstance(value, list):
                return list(map(without_spills, value))
            if isinstance(value, dict):
                return {k: without_spills(v) for k, v in value.items() if "spill" not in k}
            return value

        file = self.write(LAYOUT)
        commands = [["plan", file], ["check", file], ["occupancy", "--threads", 256]]
        for command in [*commands, ["fit", file, "--vary", "N=1..300"]]:
            for kernel in ("tiled<8192>", "hungry", "named_barriers", "plain"):
                flags = [*command, "--kernel", kernel, "-t", "RTX4090,H100"]
                self.assertEqual(
                    without_spills(self.answer(*flags, "--binary", self.binary)),
                    without_spills(self.answer(*flags, "--ptxas", self.log)),
                )

    def test_the_static_bytes_have_no_reserve(self):
        flags = ["--binary", self.binary, "--kernel", "tiled<8192>"]
        plans = self.answer("plan", self.write(LAYOUT), *flags)["targets"]
        found = [(plan["target"], plan["static_bytes"]) for plan in plans]
        self.assertEqual(found, [("sm_80", 32768), ("sm_90a", 32768)])

    def test_what_is_missing_is_named(self):
        launch = ["occupancy", "--threads", 32, "--binary"]
        source = ROOT / "tests/data/ptxas_kernels.cu"
        command = [
            "nvcc",
            "-fatbin",
            "-gencode=arch=compute_80,code=compute_80",
            "-o",
            "k.ptx",
            source,
        ]
        subprocess.run(command, cwd=self.dir, check=True)
        for flags, words in [
            (["k.ptx", "--kernel", "plain", "-t", "RTX5090"], "would compile the PTX"),
            ([self.binary, "--kernel", "plain", "-t", "T4"], "but not for sm_75;"),
            ([self.binary], "choose one with --kernel"),
            ([shutil.which("sh")], "has no CUDA kernel"),
            (["absent.so"], "cannot read 'absent.so'"),
        ]:
            self.assertIn(words, self.refused(*launch, *flags))

    def test_the_binary_is_never_the_output(self):
        shutil.copy(self.binary, self.dir / "k")
        flags = ["--threads", 32, "--binary", "k", "--kernel", "plain", "-o", "k", "--force"]
        self.assertIn("overwrite the input", self.refused("occupancy", *flags))
