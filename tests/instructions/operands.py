"""Seeded operands for the differential test, the same on every machine and Python.

An operand has a kind, such as "i32" or "f16x2". The first cases pair each edge value of the first
operand with each of the second. The rest are drawn so that ties, carries, cancellation, overflow
and the border of the subnormals are common.
"""

import functools
import random
import struct
import zlib

CASES = 4096
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # exponent, fraction
# Kinds that are a range of integers; all but `pred` lie in a register of 32 bits.
RANGES = {"pred": range(2), "few": range(4), "lane": range(32), "offset": range(-33, 34)}
AMOUNTS = [*range(10), 15, 16, 17, 24, 31, 32, 33, 40, 63, 64, 65, 128, 255, 256, 257, 288]
AMOUNTS += [0xFFFF, 0x10000, 0x10001, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
# Where some type's range ends: powers of two, as exponents.
BORDERS = [-150, -149, -134, -133, -127, -126, -25, -24, -17, -16, -15, -14, -10, -9, -7, -6]
BORDERS += [-1, 0, 1, 6, 7, 8, 14, 15, 16, 22, 23, 24, 30, 31, 32, 52, 53, 62, 63, 64, 127, 128]


def bits_of(kind):
    if kind.endswith("x2"):
        return 32
    return int(kind[-2:]) if kind[-2:].isdigit() else 32


def below(rng, count):
    return rng.getrandbits(32) % count


def pick(rng, values):
    return values[below(rng, len(values))]


@functools.cache
def edges(kind):
    if kind in RANGES:
        return [value & 0xFFFFFFFF for value in RANGES[kind]][:40]
    if kind == "amount":
        return AMOUNTS
    if kind.endswith("x2"):
        halves = edges(kind[:-2])
        return [low | high << 16 for low, high in zip(halves, reversed(halves), strict=True)]
    bits = bits_of(kind)
    if kind not in FLOATS:
        near = [(1 << n) + d for n in (7, 8, 15, 16, 23, 24, 31, 32, 63) for d in (-1, 0)]
        values = [0, 1, 2, 3, -1, -2, -128, -129, -32768, -32769, -(1 << 31), -(1 << 31) - 1, *near]
        values += [0x5555555555555555, 0x80FF7F0180FF7F01, 0x7FFF80007FFF8000, (1 << bits - 1) + 1]
        return list(dict.fromkeys(value % (1 << bits) for value in values))
    exponent, fraction = FLOATS[kind]
    unit = 1 << fraction
    one, infinity = ((1 << exponent - 1) - 1) * unit, ((1 << exponent) - 1) * unit
    values = [0, 1, unit // 2, unit - 1, unit, unit + 1, one - unit, one - 1, one, one + 1]
    values += [one + unit // 2, one + unit, one + unit + unit // 4, one - (fraction + 1) * unit]
    values += [infinity - 1, infinity, infinity + 5, infinity + unit // 2, infinity + unit - 3]
    return [sign << bits - 1 | value for value in values for sign in (0, 1)]


def pattern(rng, bits):
    """Random bits, often with a tail that is a tie, or next to one, when it is rounded off."""
    value, cut = rng.getrandbits(bits), 1 + below(rng, bits)
    if below(rng, 4) == 0:
        value = (1 << bits) - 1
    half = 1 << cut - 1
    tail = pick(rng, [None, None, None, 0, half, half, half - 1, half | 1, 2 * half - 1])
    return value if tail is None else value >> cut << cut | tail


def draw_float(rng, kind):
    exponent, fraction = FLOATS[kind]
    bias = (1 << exponent - 1) - 1
    power = pick(rng, [pick(rng, BORDERS), below(rng, 24) - 10, below(rng, 2 * bias + 2) - bias])
    if abs(power) > bias:
        power = pick(rng, [-bias, 1 - bias, bias, below(rng, 2 * bias) - bias])
    return (rng.getrandbits(1) << exponent | power + bias) << fraction | pattern(rng, fraction)


def draw(rng, kind):
    if kind in RANGES:
        return pick(rng, RANGES[kind]) & 0xFFFFFFFF
    if kind.endswith("x2"):
        return draw(rng, kind[:-2]) | draw(rng, kind[:-2]) << 16
    if below(rng, 8) == 0:
        return pick(rng, edges(kind))
    if kind == "amount":
        return below(rng, pick(rng, [33, 70]))
    if kind in FLOATS:
        return draw_float(rng, kind)
    bits = bits_of(kind)
    value = pattern(rng, bits) >> pick(rng, [0, below(rng, bits)])
    return pick(rng, [value, value, -value]) % (1 << bits)


def number(kind, value):
    """The value of a float's bits."""
    code, shift = {"f16": ("e", 0), "bf16": ("f", 16), "f32": ("f", 0), "f64": ("d", 0)}[kind]
    return struct.unpack_from("<" + code, struct.pack("<Q", value << shift))[0]


def nearest(kind, value):
    """The bits of a float near a value, or of 0 if there is none."""
    code, shift = {"f16": ("e", 0), "bf16": ("f", 16), "f32": ("f", 0), "f64": ("d", 0)}[kind]
    try:
        packed = struct.pack("<" + code, value if value == value else 0)
    except OverflowError:
        return 0
    return int.from_bytes(packed, "little") >> shift


def relate(rng, kinds, case):
    """Makes a later operand depend on the first, so that the result is a hard one."""
    kind, way, step = kinds[0], below(rng, 8), pick(rng, [-1, 0, 0, 1])
    if kind in RANGES or kind == "amount" or kinds[1:2] != (kind,):
        return
    size = 1 << bits_of(kind)
    if way == 0:
        case[1] = (case[0] + step) % size
    elif way == 1:
        case[1] = (case[0] + size // 2 + step) % size
    elif kind in FLOATS:
        a, least = number(kind, case[0]), number(kind, 1 << FLOATS[kind][1])
        if way == 2 and a:
            case[1] = (nearest(kind, least / a) + step) % size
        elif way == 3:
            case[1] = (nearest(kind, a / least) + step) % size
        if kinds[2:3] == (kind,) and way in (4, 5):
            case[2] = (nearest(kind, -a * number(kind, case[1])) + step) % size
        elif kinds[2:3] == (kind,) and way == 2:
            case[2] = pick(rng, edges(kind)[:12])


@functools.cache
def cases(kinds):
    """CASES tuples of operands, for a tuple of kinds."""
    rng = random.Random(zlib.crc32(" ".join(kinds).encode()))
    starts = [[a] for a in edges(kinds[0])]
    if len(kinds) > 1:
        starts = [[a, b] for (a,) in starts for b in edges(kinds[1])]
    made = [start + [pick(rng, edges(kind)) for kind in kinds[len(start) :]] for start in starts]
    while len(made) < CASES:
        made.append([draw(rng, kind) for kind in kinds])
        relate(rng, kinds, made[-1])
    return [tuple(case) for case in made]


@functools.cache
def packed(kinds):
    """The cases as a kernel reads them: a column of 64-bit words for each operand."""
    columns = zip(*cases(kinds), strict=True)
    return b"".join(struct.pack(f"<{CASES}Q", *column) for column in columns)
