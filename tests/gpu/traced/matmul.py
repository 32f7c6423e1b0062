"""A Triton matmul, compared with PyTorch's."""

import torch
import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, size: tl.constexpr):
    m = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    n = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    k = tl.arange(0, 64)
    total = tl.zeros((128, 128), tl.float32)
    for i in range(0, size, 64):
        left = tl.load(a + m * size + k[None, :] + i)
        right = tl.load(b + (k[:, None] + i) * size + n)
        total = tl.dot(left, right, total)
    tl.store(c + m * size + n, total.to(tl.float16))


a, b, c = (torch.randn(512, 512, device="cuda", dtype=torch.half) for _ in range(3))
kernel = matmul[4, 4](a, b, c, 512)
torch.testing.assert_close(c, a @ b, atol=0.1, rtol=0.01)
print(kernel.metadata.shared, kernel.n_regs)
