"""Recordings of version 1 written by hand, for kernels of two warps, with no code of smemplan's."""

import re

from support import CliTest

LOAD, STORE, COPY, COMMIT, WAIT, ARRIVE, LEAVE = 0, 1, 5, 10, 11, 16, 17
UNSEEN_TENSOR_STORE, UNSEEN_LAUNCH = 5, 8
BASE, LINES = 1024, 60


def numbers(*values):
    out = bytearray()
    for value in values:
        rest = int(value)
        while rest >= 0x80:
            out.append(rest & 0x7F | 0x80)
            rest >>= 7
        out.append(rest)
    return bytes(out)


def text(words, added=0):
    return numbers(len(words.encode()) + added) + words.encode()


def recording(*kernels):
    data = b"SMEMREC\n" + numbers(1) + text("./program") + numbers(len(kernels))
    data += b"".join(kernel.stored() for kernel in kernels)
    total, mask = len(data), 2**64 - 1
    for at in range(0, len(data), 8):
        word = int.from_bytes(data[at : at + 8], "little")
        total = ((total << 29 & mask | total >> 35) ^ word) * 0x100000001B3 & mask
    return data + total.to_bytes(8, "little")


def offsets_number(places):
    """The second number of a mark, from each buffer's traced offset and bytes."""
    number = 0
    for offset, size in places:
        number = ((number * 1000003 + offset) * 1000003 + size) % 2**32
    return number | 1


class Kernel:
    """Site n is line n of `file`, or with no file is at offset 16 * n."""

    arch = 90

    def __init__(self, dynamic, static=0, name="k", file="src/k.cu", unseen=None, lines=LINES):
        self.dynamic, self.static, self.name, self.file = dynamic, static, name, file
        self.unseen, self.lines, self.events = unseen, lines, []
        self.base = BASE + static if dynamic else BASE

    def access(self, kind, line, warp, offset, stride=4, size=4):
        """Lane n touches `offset` + n * `stride` of the arena."""
        head = bytes([kind | 0x80]) + numbers(line, warp, size, self.base + offset, 0)
        self.events.append(head + numbers(2 * stride) * 31)
        return self

    def both_warps(self, kind, line=0):
        self.events += [bytes([kind]) + numbers(line, warp) for warp in (0, 1)]
        return self

    def sync(self, line=0):
        return self.both_warps(ARRIVE, line).both_warps(LEAVE, line)

    def mark(self, layout, offsets):
        self.marked = layout, offsets
        digits = f"{offsets:08x}{layout:08x}a5f0"[::-1]
        for step, digit in enumerate(digits):
            self.access(LOAD, LINES - 1 - step, 0, int(digit, 16), stride=0, size=1)
        return self

    def stored(self):
        data = (
            text(self.name) + text("A GPU") + numbers(self.arch, 0, 1, 1, 1, 64, 1, 1, 1, 1, 1, 32)
        )
        data += numbers(BASE, self.static, BASE + self.static, self.dynamic, self.lines)
        for line in range(self.lines):
            place = text(self.file, 2) + numbers(line) if self.file else numbers(0, 0)
            data += numbers(0, 16 * line) + place
        if self.unseen is None:
            data += numbers(0)
        else:
            data += numbers(1, self.unseen, 0, 0) + text("for some reason")
        if self.unseen == UNSEEN_LAUNCH:
            return data + numbers(0)
        log = b"".join(self.events)
        return data + numbers(1, 0, 0, len(self.events), len(log)) + log


def handover(**keys):
    return {
        "name": "k",
        "params": {"N": 64},
        "phases": ["p", "q"],
        "buffers": [
            {"name": "a", "type": "int", "count": "N", "live": "p"},
            {"name": "b", "type": "int", "count": "N", "live": "q"},
        ],
    } | keys


class TraceTest(CliTest):
    def traced_kernel(self, layout, *flags, count=64, exact=True, barrier=False, **options):
        """A run of handover() against its traced header, with `count` elements in each buffer."""
        header = self.smemplan("header", self.write(layout), "--trace", *flags).stdout
        spelt = re.findall(r"_impl_spell\(base, 0x(\w{8})u, 8\)", header)
        a, b, size = 128, 256 + 4 * count, 4 * count
        total = b + size + 128
        static = layout.get("storage") == "static"
        kernel = Kernel(0, total + 16, **options) if static else Kernel(total, **options)
        kernel.base += 16 * static
        kernel.mark(int(spelt[0], 16), offsets_number([(a, size), (b, size)]) if exact else 0)
        kernel.access(STORE, 10, 1, a).sync(11).access(LOAD, 12, 0, a)
        if barrier:
            kernel.sync(13)
        return kernel.access(STORE, 14, 1, b)

    def loading(self, *kernels, layout=True):
        """The arguments that judge these kernels."""
        name = self.write(recording(*kernels), "k.rec")
        return ["trace", "--load", name, *["--layout", "k.smem.json"] * layout]
