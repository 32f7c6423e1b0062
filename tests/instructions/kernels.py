"""A form of an instruction, and the kernel that tries it on every case."""

import re
import struct
from typing import NamedTuple

from operands import CASES, bits_of

THREADS = 256
SOURCES, RESULTS = "abcf", "degh"


class Form(NamedTuple):
    """PTX that reads the registers a, b, c and f, and writes d, e, g and h.

    It may also use `t` (its thread), `slot` (the address of 16 shared bytes of its own, in `tile`),
    `place` (the global address of its first result), and x, y, p, q and w as it likes.
    """

    text: str
    results: tuple
    sources: tuple

    @property
    def widths(self):
        """The bytes that a result takes in its column."""
        return [max(bits_of(kind) // 8, 4) for kind in self.results]

    @property
    def result_bytes(self):
        return sum(self.widths) * CASES

    def cleaned(self, data):
        """ptxas leaves other bits above the 16 of a set.f16, though the kernel clears them."""
        data = bytearray(data)
        if self.text.startswith("set.") and bits_of(self.results[0]) == 16:
            data[2::4] = data[3::4] = bytes(CASES)
        return bytes(data)

    def unpack(self, data):
        """The results of each case."""
        columns, offset = [], 0
        for width in self.widths:
            columns.append(struct.unpack_from(f"<{CASES}{'IQ'[width // 8]}", data, offset))
            offset += width * CASES
        return list(zip(*columns, strict=True))


def form(text, results, sources):
    """Text that is only an opcode gets its operands in the usual order."""
    results, sources = tuple(results.split()), tuple(sources.split())
    if " " not in text:
        text += f" {'|'.join(RESULTS[: len(results)])}, {', '.join(SOURCES[: len(sources)])}"
    return Form(text, results, sources)


def register(name, kind):
    return f".reg .{'pred' if kind == 'pred' else f'b{bits_of(kind)}'} %{name};"


def kernel(name, tried):
    lines = [
        ".reg .b32 %t, %i, %x, %y, %slot; .reg .b64 %in, %out, %place, %w; .reg .pred %p, %q;",
        "ld.param.u64 %in, [sources]; ld.param.u64 %out, [results];",
        f"mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x; mad.lo.u32 %i, %i, {THREADS}, %t;",
        f"mad.wide.u32 %in, %i, 8, %in; mad.wide.u32 %place, %i, {tried.widths[0]}, %out;",
    ]
    if re.search(r"\b(slot|tile)\b", tried.text):
        lines.append(f".shared .align 16 .b8 tile[{16 * THREADS}];")
        lines.append("mov.u32 %slot, tile; mad.lo.u32 %slot, %t, 16, %slot;")
    for column, (source, kind) in enumerate(zip(SOURCES, tried.sources, strict=False)):
        where = f"[%in+{column * CASES * 8}]"
        lines.append(register(source, kind))
        if kind == "pred":
            lines.append(f"ld.global.u32 %x, {where}; setp.ne.u32 %{source}, %x, 0;")
        else:
            lines.append(f"ld.global.b{bits_of(kind)} %{source}, {where};")
    lines += map(register, RESULTS, tried.results)
    lines.append(re.sub(r"(?<![.%\w])([a-hpqtwxy]|slot|place)\b", r"%\1", tried.text) + ";")
    offset = 0
    for result, kind, width in zip(RESULTS, tried.results, tried.widths, strict=False):
        if kind == "pred" or bits_of(kind) == 16:
            lines.append("selp.u32 %x, 1, 0, %{};" if kind == "pred" else "cvt.u32.u16 %x, %{};")
            lines[-1], result = lines[-1].format(result), "x"
        lines.append(f"mad.wide.u32 %w, %i, {width}, %out;")
        lines.append(f"st.global.b{width * 8} [%w+{offset}], %{result};")
        offset += width * CASES
    body = "\n".join(lines)
    return (
        f".visible .entry {name}(.param .u64 sources, .param .u64 results)\n{{\n{body}\nret;\n}}\n"
    )


def module(forms):
    """A PTX file with the kernels k0, k1, ... for these forms."""
    kernels = (kernel(f"k{index}", tried) for index, tried in enumerate(forms))
    return ".version 8.1\n.target sm_90\n.address_size 64\n" + "".join(kernels)
