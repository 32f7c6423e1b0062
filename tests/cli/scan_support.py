"""Makes small cubins, fatbins and libraries from figures, so that tests of `scan` need no toolkit.

tests/project/test_scan_toolkit.py holds the readers to what nvcc really writes.
"""

import io
import json
import struct
import zipfile
from dataclasses import dataclass
from pathlib import Path

from support import CliTest

FATBIN = 0xBA55ED50
PTX, CUBIN, LTO, TILE_IR, CONCAT = 1, 2, 8, 0x80, 0x100
EXIT, STORE = 0x94D, 0x986  # instructions of sm_70 and later
PROGBITS, SYMTAB, STRTAB, NOBITS, INFO = 1, 2, 3, 8, 0x70000000


@dataclass(frozen=True)
class Kernel:
    symbol: str = "k"
    registers: int = 32
    static: int = 0
    stack: int = 0
    barriers: int = 0
    bounds: int = 0
    required: int = 0
    cluster: int = 0
    stub: bool = False
    uses_dynamic: bool = False


def parse_arch(arch):
    """(90, "a") of "90a"."""
    return int(str(arch).rstrip("af")), str(arch).lstrip("0123456789")


def elf(sections, machine=62, kind=3, flags=0, abi=0):
    """Each section is (name, type, bytes or a size, link, info, flags, alignment), from 1 on."""
    sections = [("", 0, b""), *sections, (".shstrtab", STRTAB, b"")]
    names, starts = bytearray(), []
    for name, *_ in sections:
        starts.append(len(names))
        names += name.encode("utf-8", "surrogateescape") + b"\0"
    sections[-1] = (".shstrtab", STRTAB, bytes(names))
    count, many = len(sections), len(sections) >= 0xFF00
    if many:
        sections[0] = ("", 0, count, count - 1)
    body, table = bytearray(), bytearray()
    for start, (_, form, content, *rest) in zip(starts, sections, strict=True):
        link, info, bits, align = (*rest, 0, 0, 0, 0)[:4]
        size = content if isinstance(content, int) else len(content)
        table += struct.pack(
            "<IIQQQQIIQQ", start, form, bits, 0, 64 + len(body), size, link, info, align or 8, 0
        )
        body += b"" if isinstance(content, int) else content + bytes(-size % 8)
    ident = b"\x7fELF\2\1\1\0" + bytes([abi]) + bytes(7)
    numbers = (0, 0xFFFF) if many else (count, count - 1)
    fields = (kind, machine, 1, 0, 0, 64 + len(body), flags, 64, 0, 0, 64, *numbers)
    return ident + struct.pack("<HHIQQQIHHHHHH", *fields) + body + table


def record(identity, *words):
    return struct.pack(f"<BBH{len(words)}I", 4, identity, 4 * len(words), *words)


def cubin(arch, *kernels, abi=8, linked=True, cuda=120):
    """`cuda` is 128 for CUDA 12.8, and 0 for a cubin that does not tell."""
    number, suffix = parse_arch(arch)
    strings, symbols, indices, common = bytearray(1), bytearray(24), bytearray(4), bytearray()
    sections = []
    for index, k in enumerate(kernels, 1):
        code = 5 + len(sections)
        symbols += struct.pack(
            "<IBBHQQ",
            len(strings),
            0x12,
            0x10,
            min(code, 0xFFFF) if code < 0xFF00 else 0xFFFF,
            0,
            0,
        )
        indices += struct.pack("<I", code)
        strings += k.symbol.encode("utf-8", "surrogateescape") + b"\0"
        common += record(0x12, index, k.stack % 2**32) + record(0x77, index, 1)
        own = record(0x0A, 0, 8 << 16 | 0x160) + (record(0x37, cuda) if cuda else b"")
        body = struct.pack("<Q8x", EXIT) if k.stub else struct.pack("<Q8xQ8x", STORE, EXIT)
        for identity, size in ((0x05, k.bounds), (0x10, k.required), (0x3D, k.cluster)):
            own += record(identity, size, 1, 1) if size else b""
        in_header = (k.registers << 24, k.barriers << 20) if abi == 7 else (0, 0)
        if abi == 8:
            common += record(0x2F, index, k.registers)
            own += struct.pack("<BBH", 2, 0x4C, k.barriers) if k.barriers else b""
        sections += [(f".text.{k.symbol}", PROGBITS, body, 2, *in_header)]
        sections += [(f".nv.info.{k.symbol}", INFO, own, 2, code)]
        if k.static or k.uses_dynamic:
            size = k.static + (1024 if number >= 90 and linked else 0)
            sections += [(f".nv.shared.{k.symbol}", NOBITS, size, 0, code, 0, 16 * k.uses_dynamic)]
    if suffix == "a" and abi == 8:
        sections += [(".nv.compat", INFO, struct.pack("<BBH", 2, 9, 1))]
    sections += [(".note.nv.tkinfo", 7, f"-arch sm_{arch} -m 64".encode())]
    first = [(".strtab", STRTAB, strings), (".symtab", SYMTAB, symbols, 1)]
    first += [(".symtab_shndx", 18, indices, 2), (".nv.info", INFO, common, 2)]
    flags = number << 8 if abi == 8 else number | 0x800 * (suffix == "a")
    return elf(first + sections, machine=190, kind=2 if linked else 1, flags=flags, abi=abi)


def zstd(data, zeros=0):
    """A frame of stored blocks, and then so many zero bytes in blocks that repeat one."""
    most = 1 << 17
    blocks = [
        (0, len(data[at : at + most]), data[at : at + most]) for at in range(0, len(data), most)
    ]
    blocks += [(1, min(most, zeros - at), b"\0") for at in range(0, zeros, most)]
    frame = bytearray(struct.pack("<IBB", 0xFD2FB528, 0, 0x38))
    for i, (kind, size, content) in enumerate(blocks, 1):
        frame += (size << 3 | kind << 1 | (i == len(blocks))).to_bytes(3, "little") + content
    return bytes(frame)


def lz4(data):
    """One run of literals."""
    more = len(data) - 15
    return b"\xf0" + b"\xff" * (more // 255) + bytes([more % 255]) + data


def entry(arch, data, kind=CUBIN, packing=None, zeros=0):
    number, suffix = parse_arch(arch)
    flags = {"a": 0x100000, "f": 0x200000, "": 0}[suffix] | {
        "zstd": 0x8000,
        "lz4": 0x2000,
        None: 0,
    }[packing]
    stored = zstd(data, zeros) if packing == "zstd" else lz4(data) if packing else data
    packed, whole = (len(stored), len(data) + zeros) if packing else (0, 0)
    stored += bytes(-len(stored) % 8)
    return (
        struct.pack("<HHIQI8xI8xQ8xQ", kind, 0x101, 64, len(stored), packed, number, flags, whole)
        + stored
    )


def image(arch, *kernels, packing=None, **options):
    return entry(arch, cubin(arch, *kernels, **options), packing=packing)


def ptx_text(arch, *kernels, version="7.0"):
    """Each kernel is a Kernel, or its symbol."""
    text = f".version {version}\n.target sm_{arch}\n.address_size 64\n"
    text += "// .entry comment\n.extern .entry elsewhere();\n"
    kernels = [Kernel(k) if isinstance(k, str) else k for k in kernels]
    text += ".extern .shared .align 16 .b8 dynamic[];\n" * any(k.uses_dynamic for k in kernels)
    for k in kernels:
        text += f".visible .entry {k.symbol}(.param .u64 p)\n"
        text += f".maxntid {k.bounds}, 1, 1\n" * bool(k.bounds) + "{\n.reg .b64 %a;\n"
        text += f".shared .align 1 .b8 s[{k.static}];\nst.shared.u8 [s], 1;\n" * bool(k.static)
        text += "ld.param.u64 %a, [p];\nst.global.u32 [%a], 1;\n" * (not k.stub) + "ret;\n}\n"
    return text


def ptx(arch, *kernels, version="7.0"):
    text = ptx_text(arch, *kernels, version=version)
    packed = bytearray(entry(arch, text.encode(), kind=PTX, packing="lz4"))
    struct.pack_into("<HH", packed, 24, *map(int, version.split(".")[::-1]))
    return bytes(packed)


def concatenated(*entries):
    """One entry that packs these plain ones, as nvcc --concat does."""
    headers, payload = bytearray(), b""
    for plain in entries:
        headers += plain[:4] + struct.pack("<I", len(payload)) + plain[8:64]
        payload += plain[64:]
    listing = struct.pack("<II", len(entries), 8 + len(headers)) + headers
    whole = bytearray(entry(1, payload, kind=CONCAT, packing="zstd"))
    struct.pack_into("<I", whole, 4, 64 + len(listing))
    return bytes(whole[:64] + listing + whole[64:])


def fatbin(*entries):
    return struct.pack("<IHHQ", FATBIN, 1, 16, sum(map(len, entries))) + b"".join(entries)


def library(*fatbins, section=".nv_fatbin"):
    return elf([(".text", PROGBITS, bytes(8)), (section, PROGBITS, b"".join(fatbins))])


def built(archs, *kernels, **options):
    """A library with these kernels for each architecture of "80 90a"."""
    return library(
        fatbin(*(image(arch, *kernels, packing="zstd", **options) for arch in archs.split()))
    )


def static_library(members):
    data = b"!<arch>\n"
    for name, content in members.items():
        header = f"{name + '/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n"
        data += header.encode() + content + b"\n" * (len(content) % 2)
    return data


def wheel(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def triton_files(folder, name="matmul", arch="90a", shared=0, warps=4, **more):
    target = {"backend": "cuda", "arch": parse_arch(arch)[0], "warp_size": 32}
    metadata = {"hash": "0", "target": target, "num_warps": warps, "shared": shared, "name": name}
    return {
        f"{folder}/{name}.cubin": cubin(arch, Kernel(name, barriers=1, required=32 * warps)),
        f"{folder}/{name}.json": json.dumps(metadata | more),
        f"{folder}/__grp__{name}.json": '{"child_paths": {}}',
    }


def fatbins_of(path):
    """Each fatbin of a real library."""
    with Path(path).open("rb") as file:

        def read(offset, size):
            file.seek(offset)
            return file.read(size)

        start, count, names = struct.unpack("<40xQ12xHH", read(0, 64))
        table = list(struct.iter_unpack("<I20xQQ24x", read(start, 64 * count)))
        text = read(*table[names][1:])
        at, size = next(s[1:] for s in table if text.startswith(b".nv_fatbin\0", s[0]))
        end = at + size
        while at < end:
            size = sum(struct.unpack("<6xHQ", read(at, 16)))
            yield read(at, size)
            at += size


class ScanTest(CliTest):
    maxDiff = None

    def write_all(self, files):
        for name, content in files.items():
            self.write(content, name)

    def scan(self, content, *args, **options):
        """The JSON for one file, saved as "input"."""
        return self.answer("scan", self.write(content, "input"), *args, **options)


def codes(found):
    return pick(found["findings"], "code", "severity", "targets")


def pick(items, *keys):
    return [tuple(item[key] for key in keys) if keys[1:] else item[keys[0]] for item in items]
