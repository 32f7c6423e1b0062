// CUTLASS's GEMM for Ampere: cp.async in three stages, ldmatrix, mma, and an epilogue that goes
// through shared memory. The kernel makes its parameters itself, as the host would.
#include <cutlass/gemm/device/gemm.h>

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class Gemm> __device__ void multiply(const void *in, void *out, int known)
{
    using Kernel = typename Gemm::GemmKernel;
    using In = typename Gemm::ElementA;
    extern __shared__ __align__(128) char bytes[];
    const int m = 120, n = 120, k = known ? 256 : 200;
    In *a = const_cast<In *>(static_cast<const In *>(in));
    float *c = static_cast<float *>(out);
    typename Kernel::Params params({m, n, k}, {1, 1, 1}, {a, k}, {a + m * k, k}, {c, n}, {c, n});
    Kernel()(params, *reinterpret_cast<typename Kernel::SharedStorage *>(bytes));
}

using TensorCores = cutlass::gemm::device::Gemm<
    half_t, RowMajor, half_t, ColumnMajor, float, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, GemmShape<16, 8, 16>>;

extern "C" __global__ void gemm_b128x1x1(const void *in, void *out, int known)
{
    multiply<TensorCores>(in, out, known);
}
