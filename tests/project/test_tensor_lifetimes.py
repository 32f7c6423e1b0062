"""simulate --layout holds buffers in tensor memory to their lifetimes."""

from project_support import needs
from support import CliTest

SOURCE = r"""
#include "k.smem.h"
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
__device__ void put(unsigned address, int value)
{
    PTX("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1}; tcgen05.wait::st.sync.aligned;",
        "r"(address), "r"(value));
}
__device__ int get(unsigned address)
{
    int value;
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
                 : "=r"(value) : "r"(address) : "memory");
    return value;
}
extern "C" __global__ void k(int *out, int is_late)
{
    K_SMEM_DECLARE(smem);
    PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;",
        "r"((unsigned)__cvta_generic_to_shared(k_slot(smem))), "r"(K_TMEM_COLUMNS));
    __syncthreads();
    unsigned base = *k_slot(smem);
    put(base + K_SCORES_COLUMN, threadIdx.x);
    int score = get(base + K_SCORES_COLUMN);
    __syncthreads();
    put(base + K_SUMS_COLUMN, score + 1);
    if (is_late)
        score = get(base + K_SCORES_COLUMN);
    out[threadIdx.x] = score + get(base + K_SUMS_COLUMN);
    __syncthreads();
    PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;", "r"(base), "r"(K_TMEM_COLUMNS));
}
"""
LAYOUT = {
    "name": "k",
    "phases": ["score", "sum"],
    "block": 32,
    "buffers": [
        {"name": "slot", "type": "u32", "shape": [1]},
        {"name": "scores", "space": "tensor", "columns": 32, "live": "score"},
        {"name": "sums", "space": "tensor", "columns": 32, "live": "sum"},
    ],
}


@needs("nvcc")
class TensorLifetimes(CliTest):
    def test_a_buffer_that_is_read_after_its_columns_were_handed_over(self):
        layout, source = self.write(LAYOUT), self.write(SOURCE, "k.cu")
        self.smemplan("header", layout, "-t", "B200", "-o", "k.smem.h")
        for is_late, expected in enumerate(([], [("wrong-lifetime", {"scores", "sums"})])):
            flags = "--layout", layout, "-t", "B200", "--arg", f"1={is_late}"
            (launch,) = self.answer("simulate", source, *flags, status=is_late)["launches"]
            found = [(finding["code"], set(finding["buffers"])) for finding in launch["findings"]]
            self.assertEqual(found, expected)
