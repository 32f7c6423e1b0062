"""A few steps of training a small transformer; with "graph", a replay of a CUDA graph too."""

import sys

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(512, 8, dropout=0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 512, 512, device="cuda", dtype=torch.bfloat16)
for _ in range(20):
    optimizer.zero_grad()
    loss = model(batch).float().square().mean()
    loss.backward()
    optimizer.step()
print(f"{loss.item():.1f}")
if "graph" in sys.argv:
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        out = model(batch).float().softmax(-1).cumsum(-1)
    graph.replay()
    print(f"{out[..., -1].mean().item():.2f}")
