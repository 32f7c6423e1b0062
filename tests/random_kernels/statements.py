"""The straight-line statements of random kernels.

Each function writes some PTX, and gives a step: a function that does the same to a model's block,
for the threads that come there. `mask` names the register that has their lanes.
"""

import functools
import operator

from block_model import WORD, signed, warps_of

ARITHMETIC = {
    "add.u32": operator.add,
    "sub.u32": operator.sub,
    "xor.b32": operator.xor,
    "mul.lo.u32": operator.mul,
    "mul.hi.s32": lambda a, b: signed(a) * signed(b) >> 32,
    "min.s32": lambda a, b: min(a, b, key=signed),
}
ATOMICS = {
    "add.u32": operator.add,
    "max.u32": max,
    "xor.b32": operator.xor,
    "min.s32": ARITHMETIC["min.s32"],
}
BINS = 8  # words for each kind of atomic


def sequence(*steps):
    def run(block, threads):
        for step in steps:
            step(block, [t for t in threads if t not in block.exited])

    return run


def assign(to, value):
    """A step that gives each thread's register value(block, thread, its registers), all at once."""

    def run(block, threads):
        values = [value(block, t, block.registers[t]) & WORD for t in threads]
        for t, new in zip(threads, values, strict=True):
            block.registers[t][to] = new

    return run


def by_warp(to, value):
    """The same with value(thread, the registers of its warp's threads that are here, by lane)."""

    def run(block, threads):
        for warp, _ in warps_of(threads):
            lanes = {t % 32: block.registers[t] for t in warp}
            assign(to, lambda _b, t, _r, lanes=lanes: value(t, lanes))(block, warp)

    return run


def condition(w):
    """Sets %p, and gives the same as a function of a thread's registers."""
    source, bits = w.value(), w.rng.choice([1, 2, 3, 7]) << w.rng.randrange(6)
    source = "%t" if w.rng.random() < 0.4 else source
    equal = w.rng.random() < 0.5
    w.put(f"and.b32 %a, {source}, {bits}; setp.{'eq' if equal else 'ne'}.u32 %p, %a, 0;")
    return lambda r: (r[source] & bits == 0) == equal


def arithmetic(w, _mask):
    to, a, b = w.value(), w.value(), w.value()
    name, compute = w.rng.choice(list(ARITHMETIC.items()))
    added = w.rng.getrandbits(31)
    holds = condition(w) if w.rng.random() < 0.3 else None
    w.put(f"add.u32 %b, {b}, {added}; {'@%p ' if holds else ''}{name} {to}, {a}, %b;")
    return assign(
        to,
        lambda _b, _t, r: r[to] if holds and not holds(r) else compute(r[a], r[b] + added & WORD),
    )


def local_array(w, _mask):
    to, stored, written, read = (w.value() for _ in range(4))
    for index, access in (written, f"st.local.u32 [%x], {stored}"), (read, "ld.local.u32 %b, [%x]"):
        w.put(f"and.b32 %a, {index}, 3; mov.u64 %x, own; mad.wide.u32 %x, %a, 4, %x; {access};")
    w.put(f"add.u32 {to}, {to}, %b;")

    def value(_block, _t, r):
        r["own"][r[written] & 3] = r[stored]
        return r[to] + r["own"][r[read] & 3]

    return assign(to, value)


def shuffle(w, mask):
    """What would come from a lane that is not here is dropped."""
    to, source, by = w.value(), w.value(), w.rng.randrange(1, 20)
    mode, width = w.rng.choice(["up", "down", "bfly", "idx"]), w.rng.choice([4, 16, 32])
    by %= width
    clamp = (32 - width) << 8 | (0 if mode == "up" else 31)
    find = {"up": "sub.u32", "down": "add.u32", "bfly": "xor.b32"}.get(mode)
    w.put(f"shfl.sync.{mode}.b32 %b|%p, {source}, {by}, {clamp}, {mask};")
    if find:
        w.put(f"{find} %a, %lane, {by};")
    else:
        w.put(f"and.b32 %a, %lane, {32 - width}; or.b32 %a, %a, {by};")
    w.put(f"shr.u32 %a, {mask}, %a; and.b32 %a, %a, 1; setp.ne.and.u32 %p, %a, 0, %p;")
    w.put(f"@%p add.u32 {to}, {to}, %b;")

    def value(t, lanes):
        lane = t % 32
        other = ARITHMETIC[find](lane, by) if find else lane & -width | by
        is_there = other // width == lane // width and other in lanes
        return lanes[lane][to] + (lanes[other][source] if is_there else 0)

    return by_warp(to, value)


def collective(w, mask):
    to, source = w.value(), w.value()
    kinds = {
        f"vote.sync.ballot.b32 %b, %p, {mask};": lambda _own, of: sum(
            1 << lane for lane in of if of[lane]
        ),
        f"vote.sync.all.pred %p, %p, {mask}; selp.u32 %b, 9, 4, %p;": lambda _own, of: (
            9 if all(of.values()) else 4
        ),
        f"match.any.sync.b32 %b, %a, {mask};": lambda own, of: sum(
            1 << lane for lane in of if of[lane] == own
        ),
        f"redux.sync.add.u32 %b, %a, {mask};": lambda _own, of: sum(of.values()),
    }
    text, combine = w.rng.choice(list(kinds.items()))
    w.put(f"and.b32 %a, {source}, 28; setp.ne.u32 %p, %a, 0; {text} xor.b32 {to}, {to}, %b;")

    def value(t, lanes):
        brought = {lane: r[source] & 28 for lane, r in lanes.items()}
        return lanes[t % 32][to] ^ combine(brought[t % 32], brought)

    return by_warp(to, value)


def _access(w, array, text):
    """An instruction on the byte %a of an array, by a shared or a generic address."""
    if w.rng.random() < 0.3:
        w.put(f"cvta.shared.u64 %x, {array}; mad.wide.u32 %x, %a, 1, %x;")
        return w.put_access(text.format(space="", at="[%x]"))
    w.put(f"mov.u32 %c, {array}; add.u32 %c, %c, %a;")
    return w.put_access(text.format(space=".shared", at="[%c]"))


def store(w, array, word):
    """To the word in %a, which is word(thread, registers). No two racy stores are of one value."""
    source = "%stamp" if w.is_racy else w.value()
    w.put(f"shl.b32 %a, %a, 2; {'add.u32 %stamp, %stamp, 1024;' if w.is_racy else ''}")
    line = _access(w, array, f"st{{space}}.u32 {{at}}, {source};")

    def run(block, threads):
        for t in threads:
            r = block.registers[t]
            r["%stamp"] += 1024 * w.is_racy
            block.store(t, line, array, 4 * word(t, r), r[source])

    return run


def load(w, array, offset, kind="u32"):
    """From the byte in %a. What a racy load gives goes into no branch and no address."""
    to, size = "%sum" if w.is_racy else w.value(), int(kind[1:]) // 8
    line = _access(w, array, f"ld{{space}}.{kind} {'%y' if size == 8 else '%b'}, {{at}};")
    if size == 8:
        w.put("mov.b64 {%a, %b}, %y; xor.b32 %b, %a, %b;")
    w.put(f"mad.lo.u32 {to}, {to}, 3, %b;")

    def value(block, t, r):
        bits = block.load(t, line, array, offset(t, r), size)
        return r[to] * 3 + (signed(bits, 8 * size) if kind[0] == "s" else bits ^ bits >> 32)

    return assign(to, value)


def read_board(w, _mask):
    kind, index = w.rng.choice(["u8", "s8", "s16", "u32", "u32", "u64"]), w.value()
    size = int(kind[1:]) // 8
    count = 4 * w.threads // size
    w.put(f"rem.u32 %a, {index}, {count}; mul.lo.u32 %a, %a, {size};")
    return load(w, "board", lambda _t, r: r[index] % count * size, kind)


def barrier(w, text, groups):
    """groups(block, threads) gives those that it orders. A racy kernel lacks some barriers."""
    if w.drops_barrier():
        return sequence()
    w.put(text)

    def run(block, threads):
        for group in groups(block, threads):
            block.synchronise(group)

    return run


def block_barrier(w):
    """It waits for the exits too."""
    return barrier(w, "barrier.sync 0;", lambda block, _threads: [range(block.threads)])


def warp_exchange(w, mask):
    """Each lane reads the word of another, or its own if that lane is not here."""
    flip = w.rng.randrange(1, 32)

    def sync():
        return barrier(w, f"bar.warp.sync {mask};", lambda _b, ts: [g for g, _ in warps_of(ts)])

    w.put("mov.u32 %a, %t;")
    steps = [store(w, "lanes", lambda t, _r: t), sync()]
    w.put(f"xor.b32 %a, %lane, {flip}; shr.u32 %a, {mask}, %a; and.b32 %a, %a, 1;")
    w.put(f"mul.lo.u32 %a, %a, {flip}; xor.b32 %a, %a, %t; shl.b32 %a, %a, 2;")
    steps.append(by_warp("partner", lambda t, lanes: t ^ flip if t % 32 ^ flip in lanes else t))
    return sequence(*steps, load(w, "lanes", lambda _t, r: 4 * r["partner"]), sync())


def atomic(w, _mask):
    """Each bin has one operation, which gives the same in any order."""
    which, index, source = w.rng.randrange(len(ATOMICS)), w.value(), w.value()
    name, combine = list(ATOMICS.items())[which]
    w.put(f"and.b32 %a, {index}, {BINS - 1}; mad.lo.u32 %a, %a, 4, {4 * BINS * which};")
    start = w.rng.choice([f"red{{space}}.{name} ", f"atom{{space}}.{name} %b, "])
    line = _access(w, "bins", f"{start}{{at}}, {source};")

    def run(block, threads):
        for t in threads:
            r = block.registers[t]
            offset = 4 * (BINS * which + r[index] % BINS)
            block.update(t, line, "bins", offset, functools.partial(combine, r[source]))

    return run


def read_bins(w, _mask):
    steps, count = [block_barrier(w)], BINS * len(ATOMICS)
    w.put(f"rem.u32 %a, %t, {count}; shl.b32 %a, %a, 2;")
    return sequence(*steps, load(w, "bins", lambda t, _r: t % count * 4), block_barrier(w))


def publish(w, _mask):
    steps, shift = [block_barrier(w)], w.rng.randrange(w.threads)
    w.put(f"add.u32 %a, %t, {shift}; rem.u32 %a, %a, {w.threads};")
    steps.append(store(w, "board", lambda t, _r: (t + shift) % w.threads))
    return sequence(*steps, block_barrier(w))


def count_votes(w, _mask):
    to, holds = w.value(), condition(w)
    w.put(f"barrier.red.popc.u32 %b, 0, %p; add.u32 {to}, {to}, %b;")

    def run(block, threads):
        ayes = sum(holds(block.registers[t]) for t in threads)
        block.synchronise(range(block.threads))
        assign(to, lambda _b, _t, r: r[to] + ayes)(block, threads)

    return run


def pair_exchange(w, _mask):
    """Each two warps have a named barrier."""

    def sync():
        return barrier(
            w,
            "shr.u32 %a, %t, 6; add.u32 %a, %a, 1; barrier.sync %a, 64;",
            lambda block, _threads: [range(t, t + 64) for t in range(0, block.threads, 64)],
        )

    flip = w.rng.randrange(32, 64)
    w.put("mov.u32 %a, %t;")
    steps = [store(w, "pairs", lambda t, _r: t), sync()]
    w.put(f"xor.b32 %a, %t, {flip}; shl.b32 %a, %a, 2;")
    return sequence(*steps, load(w, "pairs", lambda t, _r: 4 * (t ^ flip)), sync())


ANYWHERE = [arithmetic, arithmetic, local_array, shuffle, collective, read_board, atomic]
IN_THE_KERNEL = [*ANYWHERE, warp_exchange]
FOR_THE_WHOLE_BLOCK = [publish, publish, read_bins, count_votes]
