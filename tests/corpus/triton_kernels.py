"""Kernels of the four kinds that Triton is most used for. `triton_kernels.py ARCH FOLDER` compiles
each config of that architecture (80, 90 or 100) into a cache of its own in FOLDER, with no GPU."""

import os
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(
    a, b, c, m, n, k, a_row, b_row, c_row, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    across = tl.cdiv(n, BN)
    rows = tl.program_id(0) // across * BM + tl.arange(0, BM)
    columns = tl.program_id(0) % across * BN + tl.arange(0, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, BK):
        inner = start + tl.arange(0, BK)
        left = tl.load(
            a + rows[:, None] * a_row + inner[None, :],
            (rows[:, None] < m) & (inner[None, :] < k),
            0.0,
        )
        right = tl.load(
            b + inner[:, None] * b_row + columns[None, :],
            (inner[:, None] < k) & (columns[None, :] < n),
            0.0,
        )
        total = tl.dot(left, right, total)
    tl.store(
        c + rows[:, None] * c_row + columns[None, :],
        total.to(c.dtype.element_ty),
        (rows[:, None] < m) & (columns[None, :] < n),
    )


@triton.jit
def softmax(x, y, rows, width, stride, BLOCK: tl.constexpr, STAGES: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=STAGES):
        values = tl.load(x + row * stride + columns, columns < width, -float("inf")).to(tl.float32)
        powers = tl.exp(values - tl.max(values, 0))
        tl.store(y + row * stride + columns, powers / tl.sum(powers, 0), columns < width)


@triton.jit
def layer_norm(x, y, weight, bias, means, width, stride, BLOCK: tl.constexpr):
    x += tl.program_id(0) * stride
    y += tl.program_id(0) * stride
    sums = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, width, BLOCK):
        at = start + tl.arange(0, BLOCK)
        sums += tl.load(x + at, at < width, 0.0)
    mean = tl.sum(sums, 0) / width
    squares = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, width, BLOCK):
        at = start + tl.arange(0, BLOCK)
        off = tl.where(at < width, tl.load(x + at, at < width, 0.0) - mean, 0.0)
        squares += off * off
    scale = tl.rsqrt(tl.sum(squares, 0) / width + 1e-5)
    tl.store(means + tl.program_id(0), mean)
    for start in range(0, width, BLOCK):
        at = start + tl.arange(0, BLOCK)
        normal = (tl.load(x + at, at < width) - mean) * scale
        result = normal * tl.load(weight + at, at < width) + tl.load(bias + at, at < width)
        tl.store(y + at, result, at < width)


@triton.jit
def layer_norm_weights(x, dy, dweight, rows, width, BM: tl.constexpr, BN: tl.constexpr):
    """From the backward pass: a reduction down the columns."""
    columns = tl.program_id(0) * BN + tl.arange(0, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, rows, BM):
        row = start + tl.arange(0, BM)
        at = row[:, None] * width + columns[None, :]
        inside = (row[:, None] < rows) & (columns[None, :] < width)
        total += tl.load(x + at, inside, 0.0) * tl.load(dy + at, inside, 0.0)
    tl.atomic_add(dweight + columns, tl.sum(total, 0), columns < width)


@triton.jit
def layer_norm_locked(x, dy, dx, dweight, locks, width, BLOCK: tl.constexpr):
    """From the backward pass: blocks add to a partial sum, under a lock."""
    at = tl.arange(0, BLOCK)
    row = tl.program_id(0) * width + at
    values, slopes = tl.load(x + row, at < width, 0.0), tl.load(dy + row, at < width, 0.0)
    centre = values * tl.sum(values * slopes, 0) + tl.sum(slopes, 0)
    tl.store(dx + row, slopes - centre / width, at < width)
    lock = locks + tl.program_id(0) % 8
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    partial, sums = values * slopes, dweight + tl.program_id(0) % 8 * width + at
    if tl.load(lock + 8) == 0:
        tl.atomic_xchg(lock + 8, 1)
    else:
        partial += tl.load(sums, at < width)
    tl.store(sums, partial, at < width)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def softmax_sample(x, y, picks, width, BLOCK: tl.constexpr):
    """Sorts, scans and counts, as the sampling of a token does."""
    at = tl.arange(0, BLOCK)
    values = tl.load(x + tl.program_id(0) * width + at, at < width, -float("inf"))
    tl.store(picks + tl.program_id(0), tl.argmax(values, 0))
    tl.store(y + at, tl.cumsum(tl.softmax(tl.sort(values, descending=True)), 0), at < width)
    tl.store(picks + 64 + tl.arange(0, 64), tl.histogram(values.to(tl.int32) & 63, 64))


@triton.jit
def attention_backward(
    q, k, v, slope, dk, dv, length, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr
):
    depth = tl.arange(0, D)
    here = (tl.program_id(0) * BN + tl.arange(0, BN))[:, None] * D + depth[None, :]
    keys, values = tl.load(k + here), tl.load(v + here)
    of_keys, of_values = tl.zeros((BN, D), tl.float32), tl.zeros((BN, D), tl.float32)
    for start in range(0, length, BM):
        there = (start + tl.arange(0, BM))[:, None] * D + depth[None, :]
        queries, slopes = tl.load(q + there), tl.load(slope + there)
        powers = tl.exp2(tl.dot(keys, tl.trans(queries)))
        of_values = tl.dot(powers.to(slopes.dtype), slopes, of_values)
        of_scores = powers * tl.dot(values, tl.trans(slopes))
        of_keys = tl.dot(of_scores.to(queries.dtype), queries, of_keys)
    tl.store(dk + here, of_keys)
    tl.store(dv + here, of_values)


@triton.jit
def attention(
    q, k, v, out, length, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, CAUSAL: tl.constexpr
):
    head = tl.program_id(1) * length * D
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    depth = tl.arange(0, D)
    here = head + rows[:, None] * D + depth[None, :]
    queries = tl.load(q + here, rows[:, None] < length, 0.0)
    highest = tl.full((BM,), -float("inf"), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    end = tl.minimum(length, (tl.program_id(0) + 1) * BM) if CAUSAL else length
    for start in range(0, end, BN):
        columns = start + tl.arange(0, BN)
        there = head + columns[:, None] * D + depth[None, :]
        keys = tl.load(k + there, columns[:, None] < length, 0.0)
        scores = tl.dot(queries, tl.trans(keys)) * 0.125
        seen = columns[None, :] < length
        if CAUSAL:
            seen &= columns[None, :] <= rows[:, None]
        scores = tl.where(seen, scores, -1e9)
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers = tl.exp2(scores - higher[:, None])
        fade = tl.exp2(highest - higher)
        weight = weight * fade + tl.sum(powers, 1)
        values = tl.load(v + there, columns[:, None] < length, 0.0)
        total = tl.dot(powers.to(values.dtype), values, total * fade[:, None])
        highest = higher
    tl.store(out + here, (total / weight[:, None]).to(out.dtype.element_ty), rows[:, None] < length)


@triton.jit
def matmul_tma(
    a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, SPECIALIZE: tl.constexpr
):
    """The host makes the tensor maps."""
    row = tl.program_id(0) // tl.cdiv(n, BN) * BM
    column = tl.program_id(0) % tl.cdiv(n, BN) * BN
    total = tl.zeros((BM, BN), tl.float32)
    for step in tl.range(tl.cdiv(k, BK), warp_specialize=SPECIALIZE):
        total = tl.dot(a.load([row, step * BK]), b.load([column, step * BK]).T, total)
    c.store([row, column], total.to(c.dtype))


@triton.jit
def matmul_persistent(
    a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, SPECIALIZE: tl.constexpr
):
    """The kernel makes the tensor maps, and a block takes tile after tile."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [BM, BK])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [BN, BK])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [BM, BN])
    across = tl.cdiv(n, BN)
    tiles = tl.cdiv(m, BM) * across
    for tile in tl.range(
        tl.program_id(0), tiles, tl.num_programs(0), flatten=True, warp_specialize=SPECIALIZE
    ):
        row, column = tile // across * BM, tile % across * BN
        total = tl.zeros((BM, BN), tl.float32)
        for step in range(tl.cdiv(k, BK)):
            total = tl.dot(left.load([row, step * BK]), right.load([column, step * BK]).T, total)
        result.store([row, column], total.to(c.dtype.element_ty))


@triton.jit
def attention_tma(
    q,
    k,
    v,
    out,
    length,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    SPECIALIZE: tl.constexpr,
):
    head = tl.program_id(1) * length
    row = head + tl.program_id(0) * BM
    queries = q.load([row, 0])
    highest = tl.full((BM,), -float("inf"), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for start in tl.range(0, length, BN, warp_specialize=SPECIALIZE):
        scores = tl.dot(queries, k.load([head + start, 0]).T) * 0.125
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers = tl.exp2(scores - higher[:, None])
        fade = tl.exp2(highest - higher)
        total *= fade[:, None]
        total = tl.dot(powers.to(v.dtype), v.load([head + start, 0]), total)
        weight = weight * fade + tl.sum(powers, 1)
        highest = higher
    out.store([row, 0], (total / weight[:, None]).to(out.dtype))


def tiles(m, n, k, **more):
    return {"BM": m, "BN": n, "BK": k, **more}


def heads(depth, m, n, **more):
    return {"D": depth, "BM": m, "BN": n, **more}


def maps(element, *boxes):
    return [f"tensordesc<{element}[{rows},{columns}]>" for rows, columns in boxes]


# The kernel, the types of its first arguments (the rest are integers), warps, stages and constants.
AMPERE = [
    (matmul, ["*fp16"] * 3, 4, 3, tiles(128, 128, 32)),
    (matmul, ["*fp16"] * 3, 8, 4, tiles(128, 64, 64)),
    (matmul, ["*bf16"] * 3, 2, 2, tiles(32, 64, 32)),
    (matmul, ["*fp32"] * 3, 4, 3, tiles(64, 64, 16)),
    (matmul, ["*fp16"] * 3, 4, 1, tiles(64, 64, 32)),
    (softmax, ["*fp32"] * 2, 4, 1, {"BLOCK": 1024, "STAGES": 1}),
    (softmax, ["*fp32"] * 2, 8, 4, {"BLOCK": 2048, "STAGES": 4}),
    (softmax, ["*fp16"] * 2, 4, 2, {"BLOCK": 1024, "STAGES": 2}),
    (layer_norm, ["*fp32"] * 5, 4, 3, {"BLOCK": 512}),
    (layer_norm, ["*fp16"] * 5, 8, 3, {"BLOCK": 2048}),
    (layer_norm_weights, ["*fp32"] * 3, 4, 3, {"BM": 32, "BN": 64}),
    (attention, ["*fp16"] * 4, 4, 3, heads(64, 128, 64, CAUSAL=False)),
    (attention, ["*bf16"] * 4, 4, 2, heads(64, 64, 32, CAUSAL=True)),
    (attention, ["*fp16"] * 4, 8, 3, heads(128, 64, 64, CAUSAL=True)),
    (attention_backward, ["*fp16"] * 6, 4, 3, heads(64, 32, 64)),
    (layer_norm_locked, ["*fp32"] * 4 + ["*i32"], 4, 1, {"BLOCK": 1024}),
    (softmax_sample, ["*fp32", "*fp32", "*i32"], 4, 1, {"BLOCK": 512}),
]
MATMUL_MAPS = maps("fp16", (128, 64), (128, 64), (128, 128))
ATTENTION_MAPS = maps("fp16", (128, 64), (64, 64), (64, 64), (128, 64))
HOPPER = [
    (matmul, ["*fp16"] * 3, 4, 3, tiles(128, 128, 64)),
    (matmul, ["*bf16"] * 3, 8, 4, tiles(128, 64, 32)),
    (matmul, ["*fp32"] * 3, 4, 2, tiles(64, 64, 32)),
    (matmul_tma, MATMUL_MAPS, 4, 3, tiles(128, 128, 64, SPECIALIZE=False)),
    (
        matmul_tma,
        maps("fp16", (64, 64), (128, 64), (64, 128)),
        4,
        3,
        tiles(64, 128, 64, SPECIALIZE=True),
    ),
    (
        matmul_tma,
        maps("fp8e4nv", (128, 64), (64, 64)) + maps("fp16", (128, 64)),
        8,
        4,
        tiles(128, 64, 64, SPECIALIZE=False),
    ),
    (matmul_persistent, ["*fp16"] * 3, 4, 3, tiles(128, 64, 64, SPECIALIZE=False)),
    (matmul_persistent, ["*fp16"] * 3, 4, 3, tiles(128, 128, 64, SPECIALIZE=True)),
    (attention, ["*fp16"] * 4, 4, 3, heads(64, 64, 64, CAUSAL=False)),
    (attention, ["*bf16"] * 4, 8, 2, heads(128, 128, 64, CAUSAL=True)),
    (attention_tma, ATTENTION_MAPS, 4, 2, heads(64, 128, 64, SPECIALIZE=False)),
    (attention_tma, maps("fp16", *[(64, 64)] * 4), 4, 2, heads(64, 64, 64, SPECIALIZE=True)),
]
# For Hopper, Triton 3.9 fails to split these taller tiles between warpgroups.
BLACKWELL = [
    (matmul_tma, MATMUL_MAPS, 4, 3, tiles(128, 128, 64, SPECIALIZE=True)),
    (attention_tma, ATTENTION_MAPS, 4, 2, heads(64, 128, 64, SPECIALIZE=True)),
]


def main():
    arch, folder = int(sys.argv[1]), sys.argv[2]
    configs = {80: AMPERE, 90: HOPPER, 100: HOPPER + BLACKWELL}[arch]
    for number, (kernel, types, warps, stages, constants) in enumerate(configs):
        os.environ["TRITON_CACHE_DIR"] = f"{folder}/{number:02}_{kernel.__name__}"
        names = [name for name in kernel.arg_names if name not in constants]
        signature = dict(zip(names, types + ["i32"] * len(names), strict=False))
        # As at a launch whose addresses and sizes are all multiples of 16.
        aligned = {
            (i,): [["tt.divisibility", 16]]
            for i, name in enumerate(names)
            if "<" not in signature[name]
        }
        source = ASTSource(
            kernel, signature | dict.fromkeys(constants, "constexpr"), constants, aligned
        )
        triton.compile(
            source, GPUTarget("cuda", arch, 32), {"num_warps": warps, "num_stages": stages}
        )


if __name__ == "__main__":
    main()
