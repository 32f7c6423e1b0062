"""What nvcc makes of a header's arena and accessors."""

import re

from header_support import HeaderTest, buffer

TEMPLATE = {"types": {"T": "float"}, "params": {"N": 100}, "template": ["T", "N"]}
TEMPLATE["buffers"] = [buffer("a", "N", "T")]
WIDE = """
#include "k.h"
struct alignas(256) Wide { char x; };
__global__ void k(void **out) { DECLARE; *out = base + k_smem<Wide, 2>::a_offset; }
"""

# Each kernel writes the arena, and a function that declares it again reads it.
TWICE = """
#include "plain.h"
#include "still.h"
#include "open.h"
#define BOTH(name, DECLARE) \\
    __device__ __noinline__ int name##_reader(int i) { DECLARE; return base[i]; } \\
    extern "C" __global__ void name(int *out) { \\
        DECLARE; base[threadIdx.x] = *out; __syncthreads(); *out = name##_reader(*out); }
using Still = still_smem<float, 100>;
BOTH(plain, PLAIN_SMEM_DECLARE(base))
BOTH(still, STILL_SMEM_DECLARE_FOR(base, Still))
extern "C" __global__ void open(void **out) {
    OPEN_SMEM_DECLARE(for_any);
    OPEN_SMEM_DECLARE_FOR(for_one, open_smem<float, 100>);
    out[0] = for_any, out[1] = for_one;
}
"""
SUMS = """
#include "sized.h"
#include "both.h"
#define SUM(row) *out = row[4 * threadIdx.x] + row[4 * threadIdx.x + 1] + \\
                        row[4 * threadIdx.x + 2] + row[4 * threadIdx.x + 3]
__global__ void plain(float *out, sized_layout layout, int stage) {
    SIZED_SMEM_DECLARE(base);
    SUM(sized_rows(base, layout, stage));
}
__global__ void instance(float *out, both_layout layout, int stage) {
    BOTH_SMEM_DECLARE_FOR(base, both_smem<3>);
    SUM(both_smem<3>::rows(base, layout, stage));
}
"""


class Arena(HeaderTest):
    def headers(self, **layouts):
        for name, layout in layouts.items():
            self.header(layout | {"name": name}, to=f"{name}.h")

    def nvcc(self, code, *flags, fails=False):
        flags = ["-arch=sm_80", "-Werror", "all-warnings", *flags]
        return self.command("nvcc", *flags, self.write(code, "use.cu"), fails=fails)

    def ptx(self, code, *flags):
        self.nvcc(code, "-ptx", *flags)
        return (self.dir / "use.ptx").read_text()

    def test_declaring_it_twice_gives_one_arena(self):
        types = {"T": "float", "wide": {"size": 128, "align": 128}}
        self.headers(
            plain={"storage": "static", "buffers": [buffer("a", 100)]},
            still=TEMPLATE | {"storage": "static"},
            open=TEMPLATE | {"types": types, "instances": [{"T": "wide"}]},
        )
        for flags in [], ["-G"]:
            ptx = self.ptx(TWICE, *flags)
            self.assertEqual(len(re.findall(r"\.shared .*\[400\];", ptx)), 2)
            self.assertEqual(re.findall(r"\.extern \.shared \.align (\d+)", ptx), ["128"])

    def test_two_files_share_a_static_arena_when_they_are_linked(self):
        self.headers(k={"storage": "static", "buffers": [buffer("a", 100)]})
        reader = "__device__ int reader(int i) { K_SMEM_DECLARE(base); return base[i]; }"
        kernel = """__device__ int reader(int); __global__ void k(int *out) { K_SMEM_DECLARE(base);
            base[threadIdx.x] = *out; __syncthreads(); *out = reader(*out); }"""
        other = self.write(f'#include "k.h"\n{reader}', "reader.cu")
        log = self.nvcc(f'#include "k.h"\n{kernel}', other, "-dlink", "-rdc=true", "-Xnvlink", "-v")
        self.assertEqual(re.findall(r"(\d+) bytes smem", log), ["400"])

    def test_the_dynamic_arenas_of_two_headers_do_not_compile_together(self):
        self.headers(one={"buffers": [buffer("a")]}, two={"buffers": [buffer("a")]})
        code = """#include "one.h"\n#include "two.h"\n__global__ void k(void **out) {
            ONE_SMEM_DECLARE(a); TWO_SMEM_DECLARE(b); out[0] = a, out[1] = b; }"""
        self.assertIn("a_kernel_has_one_dynamic_arena", self.nvcc(code, "-ptx", fails=True))

    def test_an_instance_never_gets_a_base_that_is_aligned_too_little(self):
        self.headers(k=TEMPLATE)
        said = self.nvcc(WIDE.replace("DECLARE", "K_SMEM_DECLARE(base)"), "-ptx", fails=True)
        self.assertIn("an_instance_needs_K_SMEM_DECLARE_FOR", said)
        ptx = self.ptx(WIDE.replace("DECLARE", "K_SMEM_DECLARE_FOR(base, k_smem<Wide, 2>)"))
        self.assertEqual(re.findall(r"\.extern \.shared \.align (\d+)", ptx), ["256"])

    def test_a_linked_build_traps_if_its_swizzles_are_misaligned(self):
        self.headers(k={"buffers": [buffer("a", 64, swizzle=128)]})
        code = '#include "k.h"\n__global__ void k(void **out) { K_SMEM_DECLARE(b); *out = b; }'
        self.assertIn("trap;", self.ptx(code, "-rdc=true"))
        self.assertNotIn("trap;", self.ptx(code))

    def test_four_loads_at_a_run_time_offset_are_joined(self):
        buffers = [buffer("odd", "N", "char", offset=0), buffer("rows", "N", stages=2, align=16)]
        sized = {"params": {"N": 64, "M": 1}, "runtime": ["N"], "buffers": buffers}
        self.headers(sized=sized, both=sized | {"template": ["M"]})
        self.assertEqual(re.findall(r"ld\.shared\.(v4)?", self.ptx(SUMS)), ["v4", "v4"])
