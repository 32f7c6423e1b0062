"""The kernels of tests/habits pass as they stand, and their planted faults are found."""

import re

from project_support import needs, run
from support import ROOT, CliTest

KERNEL = re.compile(
    r"^// (?P<perhaps>perhaps )?(?P<codes>[a-z,-]+)(?P<flags> --.*)?\n"
    r"(?:KERNEL\((?:\S+ )?|extern \"C\" __global__ void )(?P<name>\w+)",
    re.MULTILINE,
)


@needs("nvcc")
class Habits(CliTest):
    def check(self, file, *nvcc_flags):
        source = ROOT / "tests/habits" / file
        text = source.read_text()
        marked = {i for i, line in enumerate(text.splitlines(), 1) if line.endswith("// HERE")}
        kernels = list(KERNEL.finditer(text))
        self.assertEqual(len(kernels), text.count("\nKERNEL(") + text.count("__global__"))
        for fault in 0, 1:
            run("nvcc", "-ptx", *nvcc_flags, f"-DFAULT={fault}", source, "-o", self.dir / "k.ptx")
            for kernel in kernels:
                with self.subTest(kernel["name"], fault=fault):
                    self.check_kernel(kernel, fault, marked)

    def check_kernel(self, kernel, fault, marked):
        flags = (kernel["flags"] or "").split()
        flags += [] if "--threads" in flags else ["--threads", "256"]
        report = self.answer("simulate", "k.ptx", "--kernel", kernel["name"], *flags, status=fault)
        (launch,) = report["launches"]
        if not fault:
            self.assertEqual(launch["findings"], [])
            return
        self.assertEqual(report["verdict"], "inconclusive" if kernel["perhaps"] else "fail")
        found = [f for f in launch["findings"] if f["code"] in kernel["codes"].split(",")]
        self.assertTrue({access["line"] for f in found for access in f["accesses"]} & marked, found)

    def test_algorithms(self):
        self.check("algorithms.cu", "-arch=sm_80", "-lineinfo")

    def test_barriers(self):
        self.check("barriers.cu", "-arch=sm_80", "-lineinfo")

    def test_indices(self):
        self.check("indices.cu", "-arch=sm_80", "-lineinfo")

    def test_algorithms_in_a_debug_build(self):
        self.check("algorithms.cu", "-arch=sm_80", "-G")

    def test_indices_in_a_debug_build(self):
        self.check("indices.cu", "-arch=sm_80", "-G")

    def test_the_toolkits_libraries(self):
        self.check("toolkit.cu", "-arch=sm_80", "-lineinfo")

    def test_hopper(self):
        self.check("hopper.cu", "-arch=sm_90a", "-lineinfo")
