"""PyTorch's attention, forwards and backwards, by the back end that is named."""

import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

backend = sys.argv[1]
# The length, the size of a head, the type, whether it is causal, and the dropout.
shapes = [(256, 128, torch.half, False, 0.0)]
if "--all-shapes" in sys.argv:
    shapes += [(200, 64, torch.bfloat16, True, 0.0), (384, 64, torch.half, False, 0.1)]
    shapes += [(200, 64, torch.float, True, 0.0)] * (backend == "EFFICIENT_ATTENTION")
    shapes += [(200, 256, torch.half, False, 0.0)] * (backend != "CUDNN_ATTENTION")
torch.manual_seed(0)
for length, size, kind, is_causal, dropout in shapes:
    q, k, v = (
        torch.randn(1, 2, length, size, device="cuda", dtype=kind, requires_grad=True)
        for _ in range(3)
    )
    with sdpa_kernel(getattr(SDPBackend, backend)):
        out = torch.nn.functional.scaled_dot_product_attention(
            q, k, v, is_causal=is_causal, dropout_p=dropout
        )
    out.backward(torch.randn_like(out))
    print(backend, f"{out.float().sum().item():.1f}")
