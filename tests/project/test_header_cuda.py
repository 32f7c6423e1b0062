"""Generated headers under nvcc and NVRTC, many to a translation unit since nvcc is slow."""

import ctypes
import re
import unittest
from pathlib import Path

from header_support import HeaderTest, buffer
from support import ROOT

# Each with the element type that a kernel sees.
TYPES = {"half": "__half", "half2": "__half2", "bf16": "__nv_bfloat16", "f32": "float"}
TYPES |= {"fp8_e4m3": "__nv_fp8_e4m3", "float3": "float3", "int4": "int4", "bool": "bool"}
TYPES |= {"i4": "unsigned char", "size_t": "size_t", "pointer": "void *", "blob": "void"}
TYPES |= {"pair": "Pair<int>"}
OWN_TYPES = {"pair": {"size": 8, "align": 4, "ctype": "Pair<int>"}, "blob": {"size": 4, "align": 2}}
OTHER_TYPES = ["i8", "u16", "uint32_t", "int64_t", "u64", "mbarrier", "tf32", "fp4", "fp8", "char3"]
OTHER_TYPES += ["double4", "ulonglong4"]  # deprecated by CUDA 13

TEMPLATE = {"types": {"T": "float"}, "params": {"N": 8, "M": 2}, "template": ["T", "N"]}
TEMPLATE["buffers"] = [buffer("a", "N * M", "T", stages=2), buffer("h", "N", "half")]
COLUMNS = {"name": "acc", "space": "tensor", "columns": "N", "align": 16}

# Compiled only: a wrong budget would hang, and no GPU at hand has tensor memory.
BLACKWELL = r"""
#include "k.h"
__global__ void __launch_bounds__(K_THREADS, 1) blackwell(unsigned *out) {
    K_SMEM_DECLARE(base);
    unsigned *slot = k_tmem_address(base), value;
    if (threadIdx.x < 32) {
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
                     : : "r"((unsigned)__cvta_generic_to_shared(slot)), "n"(K_TMEM_COLUMNS));
        asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
    }
    __syncthreads();
    const unsigned start = *slot, lanes = threadIdx.x / 32 % 4 * 32 << 16;
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(K_WARPGROUP_0_REGISTERS));
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(K_WARPGROUP_1_REGISTERS));
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1 + %2];" : "=r"(value)
                     : "r"(start + lanes), "n"(K_ACC_COLUMN + K_ACC_STAGE_STRIDE));
        asm volatile("tcgen05.wait::ld.sync.aligned;");
        out[threadIdx.x] = value;
    }
    __syncthreads();
    if (threadIdx.x < 32)
        asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;"
                     : : "r"(start), "n"(K_TMEM_COLUMNS));
}
"""

KERNELS = """
template <class T> struct Pair { T a, b; };
#include "typed.h"
#include "sized.h"
#include "fixed.h"
#include "none.h"
#include "open.h"
#include "still.h"
#include "traced.h"
template <class A, class B> struct Same { enum { value = 0 }; };
template <class A> struct Same<A, A> { enum { value = 1 }; };

template <long long BYTES> __global__ void by_template(float *out) {
    SIZED_SMEM_DECLARE(base);
    constexpr sized_layout layout = sized_layout_for(5);
    *out = sized_rows(base, layout, 1)[threadIdx.x] + BYTES;
}
template __global__ void by_template<sized_layout_for(5).bytes>(float *);

extern "C" __global__ void by_argument(float *out, int n) {
    SIZED_SMEM_DECLARE(base);
    *out = sized_rows_at(base, sized_layout_for(n), threadIdx.x % 2, n - 1, threadIdx.y);
}
__global__ void with_static(float *out) {
    FIXED_SMEM_DECLARE(base);
    fixed_a(base)[threadIdx.x] = *out;
    __syncthreads();
    *out = fixed_a(base)[1];
}
__global__ void with_none(void **out) {
    NONE_SMEM_DECLARE(base);
    *out = base;
}
template <class T, int N> __global__ void with_instance(T *out) {
    OPEN_SMEM_DECLARE_FOR(base, open_smem<T, N>);
    *out = open_smem<T, N>::a_at(base, 1, threadIdx.x);
}
template __global__ void with_instance<float, 8>(float *);
template __global__ void with_instance<int4, 5>(int4 *);
extern "C" __global__ void with_any_instance(int4 *out) {
    OPEN_SMEM_DECLARE(base);
    *out = *open_smem<int4, 3>::a(base, 0);
}
__global__ void with_static_instance(float *out) {
    STILL_SMEM_DECLARE_FOR(base, still_smem<float, 3>);
    *out = *still_smem<float, 3>::a(base, 0);
}
__global__ void with_trace(float *out, int n) {
    TRACED_SMEM_DECLARE_FOR(base, traced_smem<float, 3>);
    *out = *traced_smem<float, 3>::a(base, traced_smem<float, 3>::layout_for(n), 0);
}
"""
LAUNCHER = """
__global__ void typed(void **out) {
    TYPED_SMEM_DECLARE(base);
    *out = typed_b0(base);
}
cudaError_t prepare_instances() {
    using Traced = traced_smem<float, 3>;
    return open_smem<int4, 5>::prepare(with_instance<int4, 5>) ? cudaErrorUnknown
           : Traced::prepare(with_trace, Traced::layout_for(1));
}
cudaError_t launch(cudaStream_t stream, float *out) {
    using Traced = traced_smem<float, 3>;
    return typed_launch(typed, dim3(4, 4), stream, nullptr) ? fixed_launch(with_static, 1, 0, out)
           : open_smem<float, 8>::launch(with_instance<float, 8>, 4, stream, out)
               ? sized_launch(by_argument, sized_layout_for(3), 1, stream, out, 3)
               : Traced::launch(with_trace, Traced::layout_for(1), 1, stream, out, 1);
}
cudaError_t prepare() {
    return typed_prepare(typed) ? fixed_prepare((const void *)with_static)
                                : sized_prepare(by_template<1>, sized_layout_for(3));
}
"""


class Cuda(HeaderTest):
    def setUp(self):
        super().setUp()
        self.tool("nvcc")
        typed = [buffer(f"b{i}", 4, kind) for i, kind in enumerate([*TYPES, *OTHER_TYPES])]
        typed.append(buffer("tma", 64, swizzle=128))
        layouts = {
            "typed": {"types": OWN_TYPES, "cluster": [4, 4], "carveout": 50, "buffers": typed},
            "sized": {
                "params": {"N": 8, "M": "N < 3 ? next_pow2(N) << 1 : -N % 2 + 9"},
                "runtime": ["N"],
                "buffers": [buffer("rows", shape=["N", "M"], stages=2), buffer("x", "N", "half")],
            },
            "fixed": {"storage": "static", "buffers": [buffer("a", 100)]},
            "none": {"storage": "static", "buffers": []},
        }
        layouts["open"] = TEMPLATE | {"cluster": "N / 2", "carveout": "N", "cooperative": "N > 5"}
        layouts["open"]["buffers"] = [*TEMPLATE["buffers"], COLUMNS]
        layouts["still"] = TEMPLATE | {"storage": "static"}
        layouts["traced"] = TEMPLATE | {"runtime": ["M"]}
        for name, layout in layouts.items():
            layout = layout | {"name": name, "block": [32, 4]}
            self.header(layout, *["--trace"] * (name == "traced"), to=f"{name}.h")
        self.code = KERNELS + "".join(
            f'static_assert(Same<decltype(typed_b{i}(nullptr)), {element} *>::value, "{kind}");\n'
            for i, (kind, element) in enumerate(TYPES.items())
        )

    def nvcc(self, code, *flags):
        strict = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]
        return self.command("nvcc", "-arch=sm_90", *strict, *flags, self.write(code, "use.cu"))

    def test_nvcc(self):
        for flags in ["-std=c++14"], ["-std=c++20", "-DSMEMPLAN_DEBUG", "-DNDEBUG", "-G"]:
            self.assertEqual(self.nvcc(self.code + LAUNCHER, *flags, "-c"), "")

    def test_including_pads_no_other_kernel(self):
        other = """__global__ void other(char *out) {
            __shared__ char few[17]; few[threadIdx.x] = *out; __syncthreads(); *out = few[3]; }"""
        include = 'template <class T> struct Pair { T a, b; };\n#include "typed.h"\n'
        log = self.nvcc(include + other, "-cubin", "-Xptxas", "-v")
        self.assertEqual(re.findall(r"(\d+) bytes smem", log), ["17"])

    def test_tensor_memory_and_budgets(self):
        buffers = [buffer("tmem_address", kind="u32")]
        buffers.append({"name": "scales", "space": "tensor", "columns": 8, "offset": 0})
        buffers.append({"name": "acc", "space": "tensor", "columns": 96, "stages": 2})
        layout = {"name": "k", "block": 384, "warpgroups": [40, 232, 232], "buffers": buffers}
        self.header(layout, "-t", "sm_100a")
        flags = ["-arch=sm_100a", "-cubin", "-keep", "-Xptxas", "-v"]
        log = self.command("nvcc", *flags, self.write(BLACKWELL, "use.cu"))
        self.assertIn("Used 168 registers", log)
        self.assertNotIn("setmaxnreg", log)  # ptxas says so if it drops the instruction
        ptx = (self.dir / "use.ptx").read_text()
        for wanted in r"alloc.*\], 256;", r"ld.* \+ 104\];", r"dec.* 40;", r"inc.* 232;":
            self.assertRegex(ptx, wanted)

    def test_nvrtc(self):
        home = Path(self.tool("nvcc")).resolve().parents[1]
        self.nvrtc(home, "-std=c++14", f"-I{home}/include")
        self.nvrtc(home, "-std=c++20", "-DSMEMPLAN_DEBUG")

    def nvrtc(self, home, *flags):
        libraries = sorted(home.glob("lib*/libnvrtc.so*"))
        if not libraries:
            self.skipTest("NVRTC is not installed")
        nvrtc = ctypes.CDLL(str(libraries[0]))
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), self.code.encode(), b"k.cu", 0, None, None)
        self.addCleanup(nvrtc.nvrtcDestroyProgram, ctypes.byref(program))
        flags = [f"-I{self.dir}", "-arch=compute_90", *flags]
        flags = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
        status = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        self.assertEqual((status, log.value.decode()), (0, ""))

    def test_the_examples(self):
        """The GEMM is built by the test of the CMake package."""
        for name, *flags in ("histogram", "--trace"), ("transpose",):
            folder = ROOT / "examples" / name
            self.smemplan("header", folder / f"{name}.smem.json", *flags, "-o", f"{name}_smem.h")
            self.assertEqual(self.nvcc((folder / f"{name}.cu").read_text(), "-c"), "")


if __name__ == "__main__":
    unittest.main()
