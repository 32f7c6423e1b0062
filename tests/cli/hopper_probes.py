"""Tries tensor copies and matrix descriptors, and prints a line of JSON for each case.

It runs on a Hopper GPU, or under `smemplan simulate --`, and both must print the same. No kernel
can hang: each wait gives up. With `--whole` it prints bytes in place of their checksums, and with
`--only NAME` it runs the cases whose names start so.
"""

import argparse
import ctypes
import json
import math
import struct
import zlib

import cuda_driver as cuda

HEAD = ".version 8.2\n.target sm_90a\n.address_size 64\n"
TILE_BYTES, TENSOR_BYTES, WINDOW_BYTES = 4096, 32768, 16384
# cuda.h's CUtensorMapDataType, with the bytes of an element.
U8, U16, U32, F16, F32, F64, TF32 = (0, 1), (1, 2), (2, 4), (6, 2), (7, 4), (8, 8), (11, 4)

COPY = """
.visible .entry probe(.param .align 64 .b8 map[128], .param .u64 out, .param .u32 bytes)
{{
.shared .align 1024 .b8 tile[{tile_bytes}];
.shared .align 8 .b64 full;
.reg .b32 %tile, %i, %at, %r;
.reg .b64 %map, %out, %far;
.reg .b16 %h<3>;
.reg .pred %p, %done;
mov.u64 %map, map;
cvta.param.u64 %map, %map;
ld.param.u64 %out, [out];
mov.u32 %tile, tile;
mov.u32 %i, 0;
fill:
add.u32 %at, %tile, %i;
mad.lo.u32 %r, %i, {step}, 0x3c003c00;
st.shared.u32 [%at], %r;
add.u32 %i, %i, 4;
setp.lt.u32 %p, %i, {tile_bytes};
@%p bra fill;
mbarrier.init.shared.b64 [full], 1;
fence.proxy.async;
ld.param.u32 %r, [bytes];
mbarrier.arrive.expect_tx.shared.b64 _, [full], %r;
{copy}
mov.u32 %i, 0;
wait:
nanosleep.u32 2000;
mbarrier.test_wait.parity.shared.b64 %done, [full], 0;
add.u32 %i, %i, 1;
setp.lt.and.u32 %p, %i, 2000, !%done;
@%p bra wait;
selp.u32 %r, 1, 0, %done;
st.global.u32 [%out+{tile_bytes}], %r;
mov.u32 %i, 0;
dump:
add.u32 %at, %tile, %i;
ld.shared.u32 %r, [%at];
cvt.u64.u32 %far, %i;
add.u64 %far, %far, %out;
st.global.u32 [%far], %r;
add.u32 %i, %i, 4;
setp.lt.u32 %p, %i, {tile_bytes};
@%p bra dump;
ret;
}}
"""

# All is zero but one chunk, which is NaN. A warp whose results change has read that chunk.
POISON = """
.visible .entry probe(.param .u64 out, .param .u64 a, .param .u64 b)
{{
.shared .align 1024 .b8 window[{all_bytes}];
.reg .b32 %t, %base, %i, %at, %v, %sum, %clean, %meta, %d<32>;
.reg .b64 %a, %b, %out, %far;
.reg .pred %p, %first, %leads;
mov.u32 %t, %tid.x;
mov.u32 %base, window;
shr.u32 %v, %base, 4;
cvt.u64.u32 %far, %v;
ld.param.u64 %a, [a];
ld.param.u64 %b, [b];
add.u64 %a, %a, %far;
add.u64 %b, %b, %far;
ld.param.u64 %out, [out];
shr.u32 %v, %t, 5;
cvt.u64.u32 %far, %v;
add.u64 %out, %out, %far;
setp.eq.u32 %first, %t, 0;
and.b32 %v, %t, 31;
setp.eq.u32 %leads, %v, 0;
shl.b32 %i, %t, 2;
clear:
add.u32 %at, %base, %i;
st.shared.u32 [%at], 0;
add.u32 %i, %i, 512;
setp.lt.u32 %p, %i, {all_bytes};
@%p bra clear;
bar.sync 0;
mov.u32 %i, {window_bytes} + 512;
next:
add.u32 %at, %base, %i;
mov.u32 %v, 0x7e017e01;
@%first st.shared.v4.u32 [%at], {{%v, %v, %v, %v}};
fence.proxy.async;
bar.sync 0;
{zeros}
wgmma.fence.sync.aligned;
{product}
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
mov.u32 %sum, 0;
{sums}
setp.gt.u32 %p, %i, {window_bytes};
selp.u32 %clean, %sum, %clean, %p;
setp.ne.u32 %p, %sum, %clean;
vote.sync.any.pred %p, %p, -1;
selp.u32 %v, 1, 0, %p;
shr.u32 %sum, %i, 2;
cvt.u64.u32 %far, %sum;
add.u64 %far, %far, %out;
@%leads st.global.u8 [%far], %v;
bar.sync 0;
mov.u32 %v, 0;
@%first st.shared.v4.u32 [%at], {{%v, %v, %v, %v}};
min.u32 %i, %i, {window_bytes};
setp.ne.u32 %p, %i, 0;
sub.u32 %i, %i, 16;
@%p bra next;
ret;
}}
"""


def array(kind, values):
    return (kind * 5)(*values)


def encode(address, sizes, box, kind, swizzle=0, steps=None, nan=0, interleave=0, corners=None):
    """A tensor map. With `corners` it is for im2col, and the box is channels and pixels."""
    unit = 16 * interleave or kind[1]
    strides = [-(-sizes[0] * unit // 32) * 32]
    for size in sizes[1:-1]:
        strides.append(strides[-1] * size)
    room = ctypes.create_string_buffer(192)
    tensor_map = (ctypes.c_char * 128).from_buffer(room, -ctypes.addressof(room) % 64)
    first = (tensor_map, kind[0], len(sizes), address)
    first += (array(ctypes.c_uint64, sizes), array(ctypes.c_uint64, strides))
    last = (array(ctypes.c_uint32, steps or [1] * 5), interleave, swizzle, 0, nan)
    if corners:
        lower, upper = (array(ctypes.c_int, corner) for corner in corners)
        cuda.call("cuTensorMapEncodeIm2col", *first, lower, upper, *box, *last)
    else:
        cuda.call("cuTensorMapEncodeTiled", *first, array(ctypes.c_uint32, box), *last)
    return tensor_map


def copy(sizes, box, at, kind=U32, way="load", start=0, shifts=(), **options):
    """The tile after a load, or the tensor after a store; then 1 if the expected bytes came."""
    words = range(TENSOR_BYTES // 4)
    data = struct.pack(f"{len(words)}I", *(0x40000000 + i * 0x10800 for i in words))
    tensor, out = cuda.write(cuda.allocate(TENSOR_BYTES), data), cuda.allocate(TILE_BYTES + 4)
    steps = options.get("steps", [1] * 5) if "corners" not in options else [1, 1]
    counted = math.prod(-(-side // step) for side, step in zip(box, steps, strict=False))
    counted *= 16 * options.get("interleave", 0) or kind[1]
    where, rank = f"[%map, {{{', '.join(map(str, at))}}}]", len(sizes)
    if way == "load":
        text = "".join(f"mov.b16 %h{i}, {shift};\n" for i, shift in enumerate(shifts))
        halves = ", ".join(f"%h{i}" for i in range(len(shifts)))
        text += f"cp.async.bulk.tensor.{rank}d.shared::cluster.global{'.im2col' * bool(shifts)}"
        text += f".mbarrier::complete_tx::bytes [%tile+{start}], {where}, [full]"
        text += f", {{{halves}}};" if shifts else ";"
    else:
        text = f"cp{'.reduce' * (way != 'store')}.async.bulk.tensor.{rank}d.global.shared::cta"
        text += f"{f'.{way}' * (way != 'store')}{'.im2col_no_offs' * ('corners' in options)}"
        text += f".bulk_group {where}, [%tile+{start}];\n"
        text += "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;"
    ptx = COPY.format(tile_bytes=TILE_BYTES, step=0x10001 * (way != "load"), copy=text)
    tensor_map = encode(tensor, sizes, box, kind, **options)
    cuda.launch(
        cuda.load(HEAD + ptx)("probe"), tensor_map, out, counted * (way == "load"), threads=1
    )
    tile = cuda.read(out, TILE_BYTES + 4)
    return tile if way == "load" else cuda.read(tensor, TENSOR_BYTES) + tile[-4:]


def footprint(operand, swizzle, transposed, start=0, base=0, sparse=False):
    """For each chunk of the window and each warp, 1 if a wgmma of 64 x 64 reads it."""
    leading = 4096 if transposed and swizzle else 512
    probed = start >> 4 | leading >> 4 << 16 | 1024 >> 4 << 32 | base << 49 | swizzle << 62
    a, b = (probed, WINDOW_BYTES >> 4) if operand == "A" else (WINDOW_BYTES >> 4, probed)
    results = ", ".join(f"%d{i}" for i in range(32))
    line = f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n64k{16 << sparse}.f32.f16.f16 "
    line += f"{{{results}}}, %a, %b, {'%meta, 0, ' * sparse}1, 1, 1, {transposed}, {transposed};\n"
    # Between them, these two patterns of sparsity use every row of B.
    both = "".join(
        f"mov.u32 %meta, {meta};\nwgmma.fence.sync.aligned;\n{line}"
        for meta in ("0x44444444", "0xeeeeeeee")
    )
    ptx = POISON.format(
        window_bytes=WINDOW_BYTES,
        all_bytes=WINDOW_BYTES + 1024,
        zeros="".join(f"mov.u32 %d{i}, 0;\n" for i in range(32)),
        product=both if sparse else line,
        sums="".join(f"mad.lo.u32 %sum, %sum, 3, %d{i};\n" for i in range(32)),
    )
    out = cuda.allocate(WINDOW_BYTES)
    descriptors = map(ctypes.c_uint64, (a, b))
    cuda.launch(cuda.load(HEAD + ptx)("probe"), out, *descriptors, threads=128)
    return cuda.read(out, WINDOW_BYTES // 4)


def descriptor_cases():
    for swizzle, span in enumerate((0, 128, 64, 32)):
        for transposed, major in enumerate(("K", "MN")):
            name, options = f"wgmma {major}-major {span}", (swizzle, transposed)
            yield f"{name} A", footprint, ("A", *options), {}
            yield f"{name} B", footprint, ("B", *options), {}
            yield f"{name} sparse B", footprint, ("B", *options), {"sparse": True}
    for swizzle, span in ((1, 128), (2, 64)):
        for start, base in ((32, 0), (128 + 32, 0), (128 + 32, 1), (384 + 32, 3)):
            name = f"wgmma K-major {span} from {start} base {base}"
            yield name, footprint, ("B", swizzle, 0, start, base), {}


def copy_cases():
    plane, image = [40, 20], [8, 9, 7, 3]
    for swizzle, span in enumerate((0, 32, 64, 128)):
        for way in ("load", "store"):
            box, options = [span // 4 or 12, 11], {"swizzle": swizzle, "way": way}
            yield f"{way} {span} over the edge", copy, (plane, box, [36, 12]), options
            yield f"{way} {span} from line 3", copy, (plane, box, [4, 1]), options | {"start": 384}
    yield "load before the edge", copy, (plane, [16, 8], [-4, -3]), {}
    yield "load all outside", copy, (plane, [16, 8], [64, 0]), {}
    yield "load ragged bytes", copy, ([37, 5], [32, 8], [16, 0], U8), {}
    for name, kind in {"f16": F16, "f32": F32, "f64": F64, "tf32": TF32}.items():
        yield f"load {name} with NaN", copy, (plane, [16, 8], [32, 15], kind), {"nan": 1}
    yield "load 1d", copy, ([50], [64], [8]), {}
    yield "load 5d", copy, ([8, 3, 4, 3, 2], [8, 2, 3, 2, 2], [0, 2, 1, -1, 0]), {}
    yield "load with steps", copy, (image, [8, 7, 5, 2], [0, 1, 0, 1]), {"steps": [1, 2, 3, 1]}
    for way, kind in (("add", U32), ("add", F32), ("add", F16), ("max", U32), ("xor", U32)):
        yield f"store {way} type {kind[0]}", copy, (plane, [16, 8], [32, 15], kind, way), {}
    padded = {"corners": ([-1, -1], [-1, -1])}
    yield "load im2col", copy, (image, [8, 40], [0, 6, 4, 0]), padded | {"shifts": (1, 2)}
    options = padded | {"shifts": (0, 1), "steps": [1, 2, 2, 1], "swizzle": 1}
    yield "load im2col with steps", copy, (image, [8, 40], [0, 3, 1, 1]), options
    options = {"corners": ([0], [-2]), "shifts": (2,)}
    yield "load im2col 3d", copy, ([12, 9, 4], [8, 32], [8, 3, 0]), options
    options = {"corners": ([0, 0], [0, 0]), "way": "store"}
    yield "store im2col", copy, (image, [8, 40], [0, 6, 4, 0]), options
    for swizzle, side in ((1, 4), (2, 8), (3, 8), (3, 12), (3, 16)):
        name = f"load rows of {4 * side} in {16 << swizzle}"
        yield name, copy, (plane, [side, 11], [0, 0]), {"swizzle": swizzle}
    # Only one of the three slices comes, so these waits give up.
    for interleave, swizzle, step in ((1, 0, 1), (2, 1, 1), (1, 2, 1), (1, 0, 2)):
        options = {"interleave": interleave, "swizzle": swizzle, "steps": [step, 1, 1]}
        name = f"load interleaved {16 * interleave} swizzle {swizzle} step {step}"
        yield name, copy, ([20, 6, 4], [8, 3, 2], [16, 1, 1], U16), options


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--only", default="")
    parser.add_argument("--skip", type=int, default=0, help="so many cases")
    options = parser.parse_args()
    cuda.start()
    for name, probe, arguments, more in [*descriptor_cases(), *copy_cases()][options.skip :]:
        if name.startswith(options.only):
            seen = probe(*arguments, **more)
            print(json.dumps({name: seen.hex() if options.whole else zlib.crc32(seen)}), flush=True)


if __name__ == "__main__":
    main()
