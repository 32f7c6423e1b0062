"""A Triton matmul, with smemplan.triton on both sides of its autotuner.

python matmul.py survey T4 RTX4090 H100    with no GPU: which configs fit, and is the layout right?
python matmul.py tune [--no-prune]         on a GPU: autotune from an empty cache, and time that
"""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import smemplan.triton
import triton
import triton.language as tl

LAYOUT = Path(__file__).with_name("matmul.smem.json")
TILES = [(64, 128, 4), (128, 128, 4), (128, 256, 8), (256, 128, 8)]
CONFIGS = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=warps, num_stages=stages)
    for (m, n, warps), k, stages in itertools.product(TILES, [64, 128], [3, 4, 5])
]
SIGNATURE = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "M": "i32", "N": "i32", "K": "i32"}


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    """c = a @ b, for row-major matrices."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        left = tl.load(a + rows * K + k[None, :], (rows < M) & (k[None, :] < K), 0.0)
        right = tl.load(b + k[:, None] * N + columns, (k[:, None] < K) & (columns < N), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * N + columns, total.to(c.dtype.element_ty), (rows < M) & (columns < N))


def describe(config: triton.Config) -> str:
    return "{BM}x{BN}x{BK}, {num_stages} stages".format(**config.all_kwargs())


def survey(targets: list[str]) -> None:
    kept = {name: smemplan.triton.prune(LAYOUT, name)(CONFIGS, {}) for name in targets}
    for row in smemplan.triton.survey(matmul, CONFIGS, SIGNATURE, targets):
        verdict = f"{row['blocks_per_sm']} per SM" if row["fits"] else "does not fit"
        if row["stack_bytes"]:
            verdict += f", spills {row['stack_bytes']:,} bytes"
        agrees = row["fits"] == (row["config"] in kept[row["target"]])
        print(
            f"{describe(row['config']):24}{row['target']:10}{row['bytes'] or 0:8,} bytes  {verdict}"
            + ("" if agrees else "  (the layout is wrong about this one)")
        )


def tune(pruned: bool, size: int = 4096) -> None:
    import torch

    a, b, c = (torch.randn(size, size, device="cuda", dtype=torch.half) for _ in range(3))
    hooks = {"early_config_prune": smemplan.triton.prune(LAYOUT)} if pruned else None
    tuned = triton.autotune(CONFIGS, key=["M", "N", "K"], prune_configs_by=hooks)(matmul)
    launch = tuned[lambda tile: (triton.cdiv(size, tile["BM"]), triton.cdiv(size, tile["BN"]))]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        started = time.perf_counter()
        launch(a, b, c, size, size, size)
        torch.cuda.synchronize()
        seconds = time.perf_counter() - started
    torch.testing.assert_close(c, a @ b, rtol=1e-2, atol=0.5)
    times = {config: median for config, (median, *_) in tuned.configs_timings.items()}
    failed = sum(median == float("inf") for median in times.values())
    print(f"{len(times)} configs compiled, of which {failed} could not run, in {seconds:.1f} s")
    for config in sorted(times, key=times.__getitem__)[:3]:
        print(f"  {describe(config):24}{times[config]:.4f} ms")


if __name__ == "__main__":
    if sys.argv[1:2] == ["survey"] and sys.argv[2:]:
        survey(sys.argv[2:])
    elif sys.argv[1:] in (["tune"], ["tune", "--no-prune"]):
        tune(pruned="--no-prune" not in sys.argv)
    else:
        sys.exit(__doc__)
