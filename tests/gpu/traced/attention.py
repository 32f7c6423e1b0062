"""PyTorch's attention, forwards and backwards, by the back ends that are named."""

import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.manual_seed(0)
q, k, v = (
    torch.randn(1, 2, 256, 128, device="cuda", dtype=torch.half, requires_grad=True)
    for _ in range(3)
)
for backend in sys.argv[1:]:
    with sdpa_kernel(getattr(SDPBackend, backend)):
        out = torch.nn.functional.scaled_dot_product_attention(q, k, v)
    out.sum().backward()
    print(backend, f"{out.float().sum().item():.1f}")
