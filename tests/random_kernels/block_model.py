"""A block of threads in Python: what a random kernel must compute, and which of its lines race.

It shares nothing with the simulator or the judge. Every access gets a bit, each thread has the set
of those that it knows to be over, and a barrier gives its threads the union of their sets.
"""

from collections import defaultdict
from dataclasses import dataclass

WORD = 0xFFFFFFFF


@dataclass
class Access:
    bit: int
    thread: int
    line: int
    kind: str  # "load", "store" or "atomic"


class Block:
    def __init__(self, threads):
        self.threads = threads
        self.registers = [{} for _ in range(threads)]
        self.exited = set()
        self.memory = {}  # by array and byte
        self.races = {}  # by pair of lines: whether two warps take part
        self._known = [0] * threads
        self._history = defaultdict(list)  # by array and word; stores are of whole words
        self._next_bit = 1

    def synchronise(self, threads):
        union = 0
        for t in threads:
            union |= self._known[t]
        for t in threads:
            self._known[t] = union

    def _note(self, t, line, kind, array, offset, size):
        access = Access(self._next_bit, t, line, kind)
        self._next_bit <<= 1
        self._known[t] |= access.bit
        for word in range(offset // 4, (offset + size + 3) // 4):
            for old in self._history[array, word]:
                if (old.kind != kind or kind == "store") and not self._known[t] & old.bit:
                    pair = min(old.line, line), max(old.line, line)
                    self.races[pair] = self.races.get(pair) or old.thread // 32 != t // 32
            self._history[array, word].append(access)

    def _read(self, array, offset, size):
        return sum(self.memory[array, offset + i] << 8 * i for i in range(size))

    def _write(self, array, offset, value):
        self.memory.update(((array, offset + i), value >> 8 * i & 0xFF) for i in range(4))

    def load(self, t, line, array, offset, size=4):
        self._note(t, line, "load", array, offset, size)
        return self._read(array, offset, size)

    def store(self, t, line, array, offset, value):
        self._note(t, line, "store", array, offset, 4)
        self._write(array, offset, value)

    def update(self, t, line, array, offset, combine):
        self._note(t, line, "atomic", array, offset, 4)
        self._write(array, offset, combine(self._read(array, offset, 4)))


def warps_of(threads):
    """The threads of each warp, with the mask of their lanes."""
    warps = defaultdict(list)
    for t in threads:
        warps[t // 32].append(t)
    return [(warp, sum(1 << t % 32 for t in warp)) for warp in warps.values()]


def signed(value, bits=32):
    return value - (value >> bits - 1 << bits)
