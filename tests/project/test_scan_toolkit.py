"""`scan` on what nvcc really writes, held to cuobjdump and to the compiler's own log."""

import re

from project_support import needs, run
from scan_support import ScanTest, pick
from support import ROOT

SOURCE = ROOT / "tests/data/scan_kernels.cu"
CODES = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in ("80", "90a")]
FIGURES = "mangled", "arch", "registers", "stack_bytes", "static_bytes"
NAMES = {"plain", "bounded", "with_stack", "n::tile<float, 1000>", "n::tile<char, 33>"}
HOPPER_ONLY = """#include <cstdio>
#if __CUDA_ARCH__ >= 900
#define OR_ELSE(fallback) *p = 1
#else
#define OR_ELSE(fallback) fallback
#endif
__global__ void returns(int *p) { OR_ELSE(); }
__global__ void traps(int *p) { OR_ELSE(__trap()); }
__global__ void complains(int *p) { OR_ELSE(printf("needs Hopper")); }
__global__ void echoes(int n) { printf("%d", n); }
"""


@needs("nvcc", "cuobjdump")
class RealBuilds(ScanTest):
    def nvcc(self, *args):
        return run("nvcc", *CODES, *args, cwd=self.dir).stderr

    def figures(self, name, *more):
        return sorted(pick(self.answer("scan", name)["kernels"], *FIGURES, *more))

    def dumped(self, name):
        """cuobjdump's figures, less the reserve that it counts from sm_90 on."""
        text = run("cuobjdump", "-res-usage", name, cwd=self.dir).stdout
        found = []
        for image in text.split("arch = ")[1:]:
            arch = image.split()[0]
            pattern = r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)"
            for symbol, registers, stack, shared in re.findall(pattern, image):
                reserve = 1024 if arch == "sm_90a" and int(shared) else 0
                found.append((symbol, arch, int(registers), int(stack), int(shared) - reserve))
        self.assertEqual(len(found), 12, text)
        return sorted(found)

    def test_an_object_its_log_and_its_libraries(self):
        flags = "-Xptxas=-v", "-Xfatbin=-compress-all", "-Xcompiler=-fPIC"
        self.write(self.nvcc("-c", *flags, SOURCE, "-o", "k.o"), "build.log")
        self.nvcc("-shared", "-cudart=none", "k.o", "-o", "libk.so")
        run("ar", "rc", "libk.a", "k.o", cwd=self.dir)
        for name in "k.o", "libk.so", "libk.a":
            self.assertEqual(self.figures(name), self.dumped("k.o"), name)
        self.assertEqual(self.figures("k.o", "barriers"), self.figures("build.log", "barriers"))
        bounds = dict(pick(self.answer("scan", "k.o")["kernels"], "name", "max_threads"))
        self.assertEqual(bounds, dict.fromkeys(bounds) | {"bounded": 384})
        self.assertLess(NAMES, set(bounds))

    def test_linked_figures_replace_those_of_relocatable_code(self):
        self.nvcc("-dc", "-Xcompiler=-fPIC", SOURCE, "-o", "k.o")
        keep = "-Xnvlink=--kernels-used=*"
        self.nvcc("-dlink", keep, "-Xcompiler=-fPIC", "k.o", "-o", "linked.o")
        self.nvcc("-shared", "-nodlink", "-cudart=none", "k.o", "linked.o", "-o", "libk.so")
        self.assertEqual({row[-1] for row in self.figures("k.o", "provisional")}, {True})
        self.assertEqual(self.figures("libk.so"), self.dumped("linked.o"))

    def test_stubs_ptx_and_the_driver(self):
        self.write(HOPPER_ONLY, "k.cu")
        self.nvcc("-fatbin", "-gencode=arch=compute_80,code=compute_80", "k.cu", "-o", "k.fatbin")
        found = self.answer("scan", "k.fatbin", "-t", "A100,H100,sm_120", "--threads", 32)
        self.assertEqual(pick(found["coverage"], "stubs"), [3, 0, 3])
        for build in found["kernels"]:
            is_stub = build["name"] != "echoes" and build["arch"] == "sm_80"
            self.assertEqual(build["stub"], is_stub, build)
        release = re.search(r"release (\d+\.\d+)", run("nvcc", "--version").stdout)[1]
        self.assertEqual(found["libraries"][0]["cuda"], release)
