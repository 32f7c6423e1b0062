"""smemplan_add_header(), in real projects."""

import shutil
import subprocess
import time
import unittest

from header_support import HeaderTest, buffer
from support import BINARY, ROOT

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(use C)
find_package(smemplan 0.1 REQUIRED)
add_library(plans INTERFACE)
smemplan_add_header(plans LAYOUT "my layouts/k.smem.json")
add_executable(use use.c)
target_link_libraries(use PRIVATE plans)
smemplan_add_header(use LAYOUT "my layouts/k.smem.json" OUTPUT sub/wide.h PREFIX wide
                    TARGETS gpu.json DEFINES "N=%s" EFFORT 5 NO_OVERLAP)
"""
PROGRAM = """
#include "k_smem.h"
#include "sub/wide.h"
#include <stdio.h>
int main(void) { printf("%d %d", K_SMEM_BYTES, WIDE_SMEM_BYTES); }
"""
LAYOUT = {
    "params": {"N": 10},
    "phases": ["x", "y"],
    "buffers": [buffer("a", "N", "char", live="x"), buffer("b", "N", "char", live="y")],
}


class Package(HeaderTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.dir / "moved prefix"
        shutil.copytree(ROOT / "share/cmake", self.prefix / "lib/cmake/smemplan")
        (self.prefix / "bin").mkdir()
        shutil.copy(BINARY, self.prefix / "bin/smemplan")

    def configure(self, *args, fails=False):
        prefix = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        return self.command("cmake", "-S", "src", "-B", "out", prefix, *args, fails=fails)

    def build_after(self, content, name, fails=False):
        time.sleep(0.02)  # file times are coarser than the clock
        self.write(content, f"src/{name}")
        return self.command("cmake", "--build", "out", fails=fails)

    def follows_changes(self, generator):
        layout = "my layouts/k.smem.json"
        self.write(PROJECT % "arch > 0 ? arch : 1", "src/CMakeLists.txt")
        self.write(LAYOUT, f"src/{layout}")
        self.write({"name": "GPU", "arch": "sm_80"}, "src/gpu.json")
        self.write(PROGRAM, "src/use.c")
        self.configure("-G", generator)
        for content, name, printed in (
            (LAYOUT, layout, "10 160"),
            (LAYOUT | {"params": {"N": 11}}, layout, "11 160"),
            ({"name": "GPU", "arch": "sm_90"}, "gpu.json", "11 180"),
            (PROJECT % 3, "CMakeLists.txt", "11 6"),
        ):
            self.assertIn("use.c.o", self.build_after(content, name))
            self.assertEqual(self.command("out/use"), printed)
        same = LAYOUT | {"params": {"N": "10 + 1"}}
        self.assertNotIn("use.c.o", self.build_after(same, layout))
        self.assertIn(
            "[assert]", self.build_after(same | {"require": {"assert": [0]}}, layout, True)
        )

    def test_make(self):
        self.follows_changes("Unix Makefiles")

    def test_ninja(self):
        self.tool("ninja")
        self.follows_changes("Ninja")

    def test_mistakes_are_named(self):
        start = (
            "cmake_minimum_required(VERSION 3.18)\nproject(use NONE)\nadd_library(t INTERFACE)\n"
        )
        version = subprocess.check_output([BINARY, "--version"], text=True).split()[1]
        found = "find_package(smemplan REQUIRED)\n"
        for lines, complaint in (
            ("find_package(smemplan 99 REQUIRED)", "requested version"),
            ("find_package(smemplan 0.0.1...0.0.9 REQUIRED)", "requested version"),
            (f"find_package(smemplan 0.0.1...<{version} REQUIRED)", "requested version"),
            (
                f"find_package(smemplan 0.0.1...{version} REQUIRED)\nsmemplan_add_header(t)",
                "LAYOUT",
            ),
            (found + "smemplan_add_header(t)", "LAYOUT is required"),
            (found + "smemplan_add_header(u LAYOUT k.json)", "not a target"),
            (found + "smemplan_add_header(t LAYOUT k.json FAST)", "FAST"),
            (found + "smemplan_add_header(t LAYOUT k.json)\n" * 2, "another OUTPUT"),
        ):
            self.write(start + lines, "src/CMakeLists.txt")
            self.assertIn(complaint, " ".join(self.configure(fails=True).split()))

    def test_a_cuda_kernel_is_built_again_with_its_layout(self):
        shutil.copytree(ROOT / "examples/gemm", self.dir / "src")
        self.configure(
            f"-DCMAKE_CUDA_COMPILER={self.tool('nvcc')}", "-DCMAKE_CUDA_FLAGS=-Xptxas=-v"
        )
        layout = (self.dir / "src/gemm.smem.json").read_text()
        self.assertIn("Compiling entry function", self.build_after(layout, "gemm.smem.json"))
        self.assertTrue((self.dir / "out/gemm").is_file())
        odd = layout.replace('"BK": 32', '"BK": 24')
        self.assertIn("whole fragments", self.build_after(odd, "gemm.smem.json", fails=True))

    def test_a_scan_gates_a_build_and_trace_changes_its_header(self):
        project = """
            cmake_minimum_required(VERSION 3.18)
            project(use CUDA)
            enable_testing()
            find_package(smemplan REQUIRED)
            add_library(k STATIC k.cu)
            smemplan_add_header(k LAYOUT k.smem.json %s)
            smemplan_add_scan(k BASELINE "old scan.json" TARGETS A100 FAIL_ON shared stack)
        """
        kernel = """
            #include "k_smem.h"
            __global__ void k(char *p) { K_SMEM_DECLARE(s); s[*p] = 1; __syncthreads(); *p = s[1]; }
        """
        self.write(project % "", "src/CMakeLists.txt")
        self.write(LAYOUT | {"storage": "static"}, "src/k.smem.json")
        self.write(kernel, "src/k.cu")
        self.configure(
            f"-DCMAKE_CUDA_COMPILER={self.tool('nvcc')}", "-DCMAKE_CUDA_ARCHITECTURES=80"
        )
        self.command("cmake", "--build", "out", "--target", "k_baseline")
        gate = ["ctest", "--test-dir", "out", "--output-on-failure", "--no-tests=error"]
        self.command(*gate)
        self.build_after(project % "TRACE", "CMakeLists.txt")  # The buffers no longer share bytes.
        self.assertIn("regression", self.command(*gate, fails=True))
        self.assertIn("-lineinfo", (self.dir / "out/CMakeFiles/k.dir/flags.make").read_text())


if __name__ == "__main__":
    unittest.main()
