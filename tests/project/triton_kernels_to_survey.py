"""Kernels for test_python_triton.py. Triton reads their source, so they need a file."""

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@triton.jit
def square(pair, K, num_stages: tl.constexpr):
    """Each stage holds one tile of 2,048 bytes."""
    at = tl.arange(0, 32)[:, None] * K + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, K, 32):
        tile = tl.load(pair[0] + start + at)
        total = tl.dot(tile, tile, total)
    tl.store(pair[1] + at, total.to(tl.float16))


@triton.jit
def copy_tile(tile, ROWS: tl.constexpr):
    tile.store([ROWS, 0], tile.load([0, 0]))


@gluon.jit
def gluon_store(out):
    at = gl.arange(0, 128, gl.BlockedLayout([1], [32], [4], [0]))
    gl.store(out + at, at)
