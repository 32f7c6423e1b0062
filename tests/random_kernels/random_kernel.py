"""Seeded random kernels in PTX, with what they must compute and which of their lines race.

They branch, loop, switch, call and exit lane by lane. None can hang: loops have at most three
trips, a block's barriers stand only where all of its live threads come, and each branch takes a
ballot first, so that a shuffle's mask has exactly the lanes that reach it. A racy kernel is a sound
one that lacks some barriers.
"""

import random

import statements
from block_model import WORD, Block
from statements import ATOMICS, BINS, condition, sequence

VALUES = ["%v0", "%v1", "%v2", "%v3"]
RESULTS = [*VALUES, "%sum"]
DEEPEST = 3
DECLARATIONS = f"""\
.reg .b32 %v<4>, %mask<{DEEPEST + 2}>, %trips<{DEEPEST + 2}>;
.reg .b32 %t, %lane, %sum, %stamp, %depth, %a, %b, %c;
.reg .b64 %x, %y, %out;
.reg .pred %p;
.local .align 16 .b8 own[16];
mov.u32 %lane, %laneid; mov.u32 %sum, 0; st.local.v4.u32 [own], {{%lane, %lane, %lane, %lane}};"""
PARAMETERS = ["%v0", "%v1", "%t", "%depth", "%mask0"]


class RandomKernel:
    """`ptx` has the kernel `name`, for a `shape` of threads. It writes RESULTS for each."""

    def __init__(self, seed, is_racy=False):
        self.rng = random.Random(seed)
        self.name, self.is_racy = f"random{seed}", is_racy
        self.shape = self.rng.choice([(32, 1, 1), (20, 5, 1), (8, 3, 2), (128, 1, 1), (16, 4, 2)])
        self.threads = self.shape[0] * self.shape[1] * self.shape[2]
        self._drop_rate = 0
        self._lines = [".version 8.0", ".target sm_80", ".address_size 64", '.file 1 "random.cu"']
        self._functions = []  # their steps
        self._in_function = True
        arrays = dict.fromkeys(["board", "lanes", "pairs"], self.threads)
        for array, words in (arrays | {"bins": BINS * len(ATOMICS)}).items():
            self.put(f".shared .align 8 .b8 {array}[{4 * words}];")
        for _ in range(2):
            self._write_function()
        self._in_function = False
        self._run = self._write_kernel()
        self.ptx = "\n".join(self._lines) + "\n"

    def model(self):
        """A block that has run it."""
        block = Block(self.threads)
        self._run(block, range(self.threads))
        return block

    def put(self, text):
        self._lines.append(text)

    def put_access(self, text):
        """Gives its line in the source, which is that in the PTX."""
        line = len(self._lines) + 2
        self._lines += [f".loc 1 {line} 0", text]
        return line

    def value(self):
        return self.rng.choice(VALUES)

    def drops_barrier(self):
        return self.rng.random() < self._drop_rate

    def _label(self):
        return f"L{len(self._lines)}"

    def _body(self, depth, count, is_whole_block=False):
        kinds = statements.ANYWHERE if self._in_function else statements.IN_THE_KERNEL
        kinds = kinds + statements.FOR_THE_WHOLE_BLOCK * is_whole_block
        if is_whole_block and self.threads % 64 == 0:
            kinds.append(statements.pair_exchange)
        nests = [self._branch, self._loop, self._switch] + [self._call] * bool(self._functions)
        steps = []
        for _ in range(count):
            if is_whole_block and not depth and self.rng.random() < 0.15:
                may_exit = self.threads % 64 and self.rng.random() < 0.5
                steps.append(self._exit() if may_exit else self._loop(depth, True))
            elif depth < DEEPEST and self.rng.random() < 0.3 / (1 + depth):
                steps.append(self.rng.choice(nests)(depth))
            else:
                steps.append(self.rng.choice(kinds)(self, f"%mask{depth}"))
        return sequence(*steps)

    def _split(self, depth):
        """Sets %p, and the next mask to the lanes that agree on it."""
        holds, inner, outer = condition(self), f"%mask{depth + 1}", f"%mask{depth}"
        self.put(
            f"vote.sync.ballot.b32 {inner}, %p, {outer}; @!%p xor.b32 {inner}, {inner}, {outer};"
        )
        return holds

    @staticmethod
    def _choose(ways, way_of):
        def run(block, threads):
            chosen = [way_of(block.registers[t]) for t in threads]
            for index, way in enumerate(ways):
                way(block, [t for t, own in zip(threads, chosen, strict=True) if own == index])

        return run

    def _branch(self, depth):
        holds, label = self._split(depth), self._label()
        self.put(f"@%p bra {label}_then;")
        ways = [self._body(depth + 1, self.rng.randrange(3))]
        self.put(f"bra {label}_end;\t{label}_then:")
        ways.append(self._body(depth + 1, self.rng.randrange(1, 4)))
        self.put(f"{label}_end:")
        return self._choose(ways, holds)

    def _switch(self, depth):
        source, label, ways = self.value(), self._label(), []
        self.put(f"rem.u32 %a, {source}, 3; match.any.sync.b32 %mask{depth + 1}, %a, %mask{depth};")
        self.put(f"{label}: .branchtargets {label}_0, {label}_1, {label}_2; brx.idx %a, {label};")
        for case in range(3):
            self.put(f"{label}_{case}:")
            ways.append(self._body(depth + 1, self.rng.randrange(1, 3)))
            self.put(f"bra {label}_end;")
        self.put(f"{label}_end:")
        return self._choose(ways, lambda r: r[source] % 3)

    def _loop(self, depth, is_whole_block=False):
        source, label = self.value(), self._label()
        trips, mask = f"%trips{depth}", f"%mask{depth + 1}"
        self.put(f"mov.u32 {trips}, 2;" if is_whole_block else f"and.b32 {trips}, {source}, 3;")
        self.put(f"mov.u32 {mask}, %mask{depth};")
        self.put(f"{label}: setp.ne.u32 %p, {trips}, 0; vote.sync.ballot.b32 {mask}, %p, {mask};")
        self.put(f"@!%p bra {label}_end;")
        body = self._body(depth + 1, self.rng.randrange(1, 4), is_whole_block)
        self.put(f"sub.u32 {trips}, {trips}, 1; bra {label};\t{label}_end:")

        def run(block, threads):
            counts = {t: 2 if is_whole_block else block.registers[t][source] & 3 for t in threads}
            for trip in range(max(counts.values(), default=0)):
                body(block, [t for t in threads if counts[t] > trip])

        return run

    def _put_results(self, guard=""):
        for index, register in enumerate(RESULTS):
            self.put(f"{guard}st.global.u32 [%out+{4 * index}], {register};")

    def _exit(self):
        holds = condition(self)
        self.put("setp.ge.and.u32 %p, %t, 13, %p; vote.sync.ballot.b32 %mask0, !%p, %mask0;")
        self._put_results("@%p ")
        self.put("@%p exit;")
        return lambda block, threads: block.exited.update(
            t for t in threads if t >= 13 and holds(block.registers[t])
        )

    def _put_call(self, target, depth, mask, way_of):
        """`depth` is the PTX for how often the callee calls itself, and a function for the same."""
        to, given = self.value(), [self.value(), self.value()]
        self.put("{ .param .b64 result;")
        for index, register in enumerate([*given, "%t", depth[0], mask]):
            self.put(f".param .b32 given{index}; st.param.b32 [given{index}], {register};")
        listed = ", ".join(f"given{index}" for index in range(len(PARAMETERS)))
        blanks, shape = ", ".join([".param .b32 _"] * len(PARAMETERS)), self._label()
        if target == "%y":
            self.put(f"{shape}: .callprototype (.param .b64 _) _ ({blanks});")
        self.put(f"call (result), {target}, ({listed}){f', {shape}' if target == '%y' else ''};")
        self.put("ld.param.b64 %y, [result]; }")
        self.put(f"mov.b64 {{%a, %b}}, %y; xor.b32 {to}, {to}, %a; add.u32 %sum, %sum, %b;")

        def run(block, threads):
            callers = {t: block.registers[t] for t in threads}
            for t, r in callers.items():
                a, b = r[given[0]], r[given[1]]
                block.registers[t] = _fresh(t, [a, b, a ^ b, t]) | {"%depth": depth[1](r)}
                block.registers[t]["way"] = way_of(r)
            if threads:
                self._choose(self._functions, lambda r: r["way"])(block, threads)
            for t, r in callers.items():
                callee, block.registers[t] = block.registers[t], r
                r[to] ^= sum(callee[v] for v in VALUES) & WORD
                r["%sum"] = r["%sum"] + callee["%sum"] & WORD

        return run

    def _call(self, depth):
        calls = self.rng.randrange(3)
        self.put(f"mov.u32 %c, {calls};")
        if self._in_function or self.rng.random() < 0.5:
            which = self.rng.randrange(len(self._functions))
            target, mask, way_of = f"function{which}", f"%mask{depth}", lambda _r: which
        else:
            target, mask, way_of = "%y", f"%mask{depth + 1}", self._split(depth)
            self.put("mov.u64 %x, function1; mov.u64 %y, function0; selp.u64 %y, %x, %y, %p;")
        return self._put_call(target, ("%c", lambda _r: calls), mask, way_of)

    def _write_function(self):
        own = len(self._functions)
        listed = ", ".join(f".param .b32 taken{index}" for index in range(len(PARAMETERS)))
        self.put(f".func (.param .b64 answer) function{own}({listed}) {{")
        self._lines += DECLARATIONS.splitlines()
        for index, register in enumerate(PARAMETERS):
            self.put(f"ld.param.b32 {register}, [taken{index}];")
        self.put("xor.b32 %v2, %v0, %v1; mov.u32 %v3, %t;")
        before, label = self._body(0, 2), self._label()
        self.put(f"setp.eq.u32 %p, %depth, 0; @%p bra {label}; sub.u32 %c, %depth, 1;")
        deeper = "%c", lambda r: r["%depth"] - 1
        again = self._put_call(f"function{own}", deeper, "%mask0", lambda _r: own)
        self.put(f"{label}:")
        after = self._body(0, 1)
        self.put("add.u32 %a, %v0, %v1; add.u32 %a, %a, %v2; add.u32 %a, %a, %v3;")
        self.put("mov.b64 %y, {%a, %sum}; st.param.b64 [answer], %y; ret; }")
        recursion = self._choose([again], lambda r: r["%depth"] == 0)
        self._functions.append(sequence(before, recursion, after))

    def _write_kernel(self):
        self.put(f".visible .entry {self.name}(.param .u64 out) {{")
        self._lines += DECLARATIONS.splitlines()
        self.put("mov.u32 %t, %tid.z; mov.u32 %a, %ntid.y; mov.u32 %b, %tid.y;")
        self.put("mad.lo.u32 %t, %t, %a, %b; mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x;")
        self.put("mad.lo.u32 %t, %t, %a, %b; mov.u32 %stamp, %t;")
        self.put("ld.param.u64 %out, [out]; cvta.to.global.u64 %out, %out;")
        self.put(f"mad.wide.u32 %out, %t, {4 * len(RESULTS)}, %out;")
        self.put(f"setp.lt.u32 %p, %t, {self.threads & -32};")
        self.put(f"selp.u32 %mask0, -1, {(1 << self.threads % 32) - 1}, %p;")
        factors = [self.rng.getrandbits(31) for _ in VALUES]
        for register, factor in zip(VALUES, factors, strict=True):
            self.put(f"mad.lo.u32 {register}, %t, {factor}, {factor};")

        def start(block, threads):
            for t in threads:
                block.registers[t] = _fresh(t, [(t + 1) * factor & WORD for factor in factors])

        steps = [start, statements.publish(self, "%mask0"), self._fill_bins()]
        self._drop_rate = self.rng.choice([0.05, 0.2]) * self.is_racy
        steps += [self._body(0, 16, True), statements.read_bins(self, "%mask0")]
        self._put_results()
        self.put("ret; }")
        return sequence(*steps)

    def _fill_bins(self):
        count, label = BINS * len(ATOMICS), self._label()
        self.put(f"setp.ge.u32 %p, %t, {count}; @%p bra {label}; mov.u32 %a, %t;")
        fill = statements.store(self, "bins", lambda t, _r: t)
        self.put(f"{label}:")
        return sequence(
            self._choose([fill], lambda r: r["%t"] >= count), statements.block_barrier(self)
        )


def _fresh(t, values):
    others = {"%t": t, "%sum": 0, "%stamp": t, "own": [t % 32] * 4}
    return dict(zip(VALUES, values, strict=True)) | others
