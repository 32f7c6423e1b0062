"""The headers of earlier releases, and programs that were written for them, under nvcc."""

import shutil

from header_support import HeaderTest
from support import ROOT

DATA = ROOT / "tests/data"


class Releases(HeaderTest):
    def figures(self):
        self.command("nvcc", "-arch=sm_90", "-Werror", "all-warnings", "names.cu", "-o", "names")
        return self.command("names").split()

    def test_a_program_for_release_0_2_gets_the_same_figures_from_new_headers(self):
        shutil.copytree(DATA / "release-0.2", self.dir, dirs_exist_ok=True)
        old = self.figures()
        for name in "whole", "sized", "open", "both":
            self.smemplan("check", f"{name}.smem.json", "--header", f"{name}.h")
            self.smemplan("header", f"{name}.smem.json", "-o", f"{name}.h")
            self.assertIn("launch(", (self.dir / f"{name}.h").read_text())
        self.assertEqual((self.figures(), len(old)), (old, 49))

    def test_the_headers_of_release_0_1_compile_beside_a_new_one(self):
        self.header({"name": "k", "block": 32, "buffers": [{"name": "a", "type": "int"}]})
        code = "".join(f'#include "{each}"\n' for each in ["k.h", *DATA.glob("release-0.1/*.h")])
        for prefix in "K", "TILE", "ONE_SIZE", "FA3_FWD_D128":
            code += f"__global__ void {prefix}(void **o) {{ {prefix}_SMEM_DECLARE(b); *o = b; }}\n"
        self.command("nvcc", "-c", "-Werror", "all-warnings", self.write(code, "use.cu"))
