"""A header costs a kernel nothing, and its compiled kernel tells scan of its launch."""

import re

from header_support import HeaderTest, buffer

PLAIN = {"name": "k", "block": [32, 8], "targets": ["sm_80"]}
PLAIN["buffers"] = [
    buffer("tile", shape=[32, 32], pad=1, stages=2, offset=0),
    buffer("cube", kind="short", shape=[4, 8, 32], offset=8448),
    buffer("mine", 4, per_thread=True, offset=10496),
    buffer("wide", kind="short", shape=[8, 128], swizzle=128, offset=15360),
]
TEMPLATE = {"name": "t", "block": "32 * N", "params": {"N": 4}, "template": ["N"], "cluster": "N"}
TEMPLATE["buffers"] = [buffer("tile", shape=["N", "8 * N"], pad=2, align=1024)]
SIZED = {"name": "s", "block": 64, "params": {"N": 4}, "runtime": ["N"]}
SIZED["buffers"] = [buffer("tile", shape=[4, "N"], offset=0)]

# For each kernel: what declares its arena, an element by its accessor, and the same by hand.
ELEMENTS = {
    "padded": ("k_tile_at(base, n & 1, y, x)", "((float *)(base + (n & 1) * 4224))[y * 33 + x]"),
    "by_int": ("k_tile_at(base, 1, n, (int)x)", "((float *)(base + 4224))[n * 33 + (int)x]"),
    "cube": ("k_cube_at(base, n, y, x)", "((short *)(base + 8448))[(n * 8 + y) * 32 + x]"),
    "per_thread": ("k_mine_at(base, n, x)", "((float *)(base + 10496))[n * 256 + x]"),
    "swizzled": ("k_wide_at(base, y, x)", "*(short *)(base + 15360 + swizzled(y, 2 * x))"),
    "instance": ("t_smem<3>::tile_at(base, y, x)", "((float *)base)[y * 26 + x]"),
    "sized": (
        "s_tile_at(base, layout, y, x)",
        "s_tile(base, layout)[y * layout.tile_row_stride + x]",
    ),
}
DECLARES = {"instance": "T_SMEM_DECLARE_FOR(base, t_smem<3>)", "sized": "S_SMEM_DECLARE(base)"}
INCLUDES = '#include "k.h"\n#include "t.h"\n#include "s.h"\n'
SWIZZLED = """static __device__ unsigned swizzled(unsigned row, unsigned byte) {
    unsigned at = (byte / 128 * 8 + row) * 128 + byte % 128; return at ^ (at >> 3 & 112); }\n"""
KERNEL = """extern "C" __global__ void {name}(float *out, int n, s_layout layout) {{
    {declare};
    unsigned x = threadIdx.x, y = threadIdx.y;
    {element} = out[x];
    __syncthreads();
    x = x * 5 % 23, y = n - y;
    out[y] = {element};
}}
"""
RECORDED = """
extern "C" __global__ void with_c_name(void **out) { K_SMEM_DECLARE(b); *out = b; }
static __global__ void local(void **out) { K_SMEM_DECLARE(b); *out = b; }
namespace { __global__ void nameless(void **out) { S_SMEM_DECLARE(b); *out = b; } }
namespace n { template <int N> __global__ void instance(void **out, void **) {
    T_SMEM_DECLARE_FOR(b, t_smem<N>); *out = b; } }
__global__ void either(void **out) {
    if (*out) { T_SMEM_DECLARE_FOR(b, t_smem<1>); *out = b; }
    else { T_SMEM_DECLARE_FOR(b, t_smem<2>); *out = b + 1; } }
__global__ void without(void **out) { *out = 0; }
void *kept[] = {(void *)local, (void *)nameless, (void *)n::instance<2>, (void *)n::instance<4>,
                (void *)with_c_name, (void *)either, (void *)without};
"""


class Code(HeaderTest):
    def setUp(self):
        super().setUp()
        for layout in PLAIN, TEMPLATE, SIZED:
            self.header(layout, to=f"{layout['name']}.h")

    def machine_code(self, arch, by_hand):
        code = INCLUDES + SWIZZLED * by_hand
        for name, element in ELEMENTS.items():
            declare = DECLARES.get(name, "K_SMEM_DECLARE(base)")
            if by_hand:
                declare = "extern __shared__ __align__(1024) unsigned char base[]"
            code += KERNEL.format(name=name, declare=declare, element=element[by_hand])
        log = self.command(
            "nvcc", f"-arch={arch}", "-cubin", "-Xptxas=-v", self.write(code, "k.cu")
        )
        texts = {
            name: self.command("readelf", "-x", f".text.{name}", "k.cubin") for name in ELEMENTS
        }
        texts = {name: re.findall(r"(?m)^  0x.{44}", text) for name, text in texts.items()}
        self.assertTrue(all(len(lines) > 10 for lines in texts.values()))
        return texts | {"registers": re.findall(r"Used (\d+) registers", log)}

    def test_accessors_and_the_record_give_the_machine_code_of_indexing_by_hand(self):
        for arch in "sm_80", "sm_90":
            ours, by_hand = self.machine_code(arch, False), self.machine_code(arch, True)
            self.assertEqual([name for name in ours if ours[name] != by_hand[name]], [], arch)

    def test_scan_reads_the_launch_from_the_binary(self):
        wanted = {"with_c_name": (256, 17408), "local": (256, 17408), "nameless": (64, None)}
        wanted |= {"instance<2>": (64, 144), "instance<4>": (128, 544)}
        wanted |= {"either": (None, None), "without": (None, None)}
        source = self.write(INCLUDES + RECORDED, "k.cu")
        for flags in ["-arch=sm_90", "-c"], ["-arch=sm_90", "-rdc=true", "-dlink"]:
            self.command("nvcc", *flags, source, "-o", "k.o")
            got = {
                kernel["name"].split("::")[-1]: (
                    None if kernel["threads_assumed"] else kernel["threads"],
                    kernel["dynamic_bytes"],
                )
                for kernel in self.answer("scan", "k.o", "-t", "H100")["kernels"]
            }
            self.assertEqual(got, wanted, flags)

    def test_a_launch_that_a_gpu_has_no_room_for_fails_there_with_no_flag(self):
        self.header({"name": "k", "block": 64, "buffers": [buffer("a", 30000)]}, "-t", "A100")
        code = '#include "k.h"\n__global__ void k(void **out) { K_SMEM_DECLARE(b); *out = b; }'
        for form in "compute_80", "sm_80":
            flag = f"-gencode=arch=compute_80,code={form}"
            self.command("nvcc", flag, "-fatbin", self.write(code, "k.cu"))
            self.smemplan("scan", "k.fatbin", "-t", "A100")
            self.assertIn(
                "120,000", self.smemplan("scan", "k.fatbin", "-t", "RTX4090", status=1).stdout
            )
            self.smemplan("scan", "k.fatbin", "-t", "RTX4090", "--dynamic", "1024")

    def test_a_saved_scan_keeps_the_launch(self):
        code = '#include "k.h"\n__global__ void k(void **out) { K_SMEM_DECLARE(b); *out = b; }'
        for name, count in ("old", 100), ("new", 20000):
            self.header({"name": "k", "block": 64, "cluster": 16, "buffers": [buffer("a", count)]})
            self.command(
                "nvcc",
                "-arch=sm_90",
                "-fatbin",
                self.write(code, f"{name}/k.cu"),
                "-I.",
                "-o",
                f"{name}/k.fatbin",
            )
        self.smemplan("scan", "old/k.fatbin", "-o", "old.json")
        (kernel,) = self.answer("scan", "old/k.fatbin")["kernels"]
        got = [kernel[key] for key in ("layout", "threads", "threads_from", "dynamic_bytes")]
        self.assertEqual([*got, kernel["layout_cluster_size"]], ["k", 64, "layout", 400, 16])
        self.smemplan("scan", "old/k.fatbin", "--baseline", "old.json")
        said = self.smemplan("scan", "new/k.fatbin", "--baseline", "old.json", status=1).stdout
        self.assertIn("80,000", said)

    def test_a_debug_build_stops_at_a_wrong_launch_in_the_simulator(self):
        code = '#include "k.h"\n__global__ void k(int *out) { K_SMEM_DECLARE(b); '
        code += "k_tile_at(b, 0, threadIdx.y, threadIdx.x) = 0; }"
        self.command("nvcc", "-ptx", "-DSMEMPLAN_DEBUG", "-DNDEBUG", self.write(code, "k.cu"))
        self.smemplan("simulate", "k.ptx")
        for flags, words in (["--threads", "32x4"], "the block"), (["--dynamic", 17404], "bytes"):
            done = self.smemplan("simulate", "k.ptx", *flags, status=1)
            self.assertRegex(done.stdout + done.stderr, f"{words}.* of the layout k")
