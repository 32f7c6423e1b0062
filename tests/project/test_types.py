"""Sizes and alignments against nvcc's own."""

import random
import re

from project_support import needs, run
from support import ROOT, CliTest

VECTORS = "char uchar short ushort int uint long ulong longlong ulonglong float double".split()
FORMATS = {"fp8": ["e4m3", "e5m2", "e8m0"], "fp6": ["e2m3", "e3m2"], "fp4": ["e2m1"]}
CUDA_NAMES = [
    *"bool char short int long float double size_t unsigned dim3".split(),
    *(f"unsigned {name}" for name in ["char", "short", "int", "long", "long long"]),
    *["signed short", "signed long", "signed long long", "ptrdiff_t", "intptr_t", "uintptr_t"],
    *["signed char", "long long", "short int", "unsigned long long int"],
    *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *"half half2 __half __half2 __nv_bfloat16 __nv_bfloat162 nv_bfloat16 nv_bfloat162".split(),
    *(f"__nv_{k}{x}_{f}" for k, fs in FORMATS.items() for f in fs for x in ("", "x2", "x4")),
    *(f"{name}{n}" for name in VECTORS for n in (1, 2, 3, 4)),
    *(f"{name}4_{a}a" for name in VECTORS if "long" in name or name == "double" for a in (16, 32)),
]
SHORT_NAMES = {
    **{f"{s}{n}": f"int{n}_t" for s in ("int", "uint", "i", "u") for n in (8, 16, 32, 64)},
    **{f"{s}{n}": f"int{n}_t" for s in ("float", "f", "fp") for n in (16, 32, 64)},
    **dict.fromkeys(["bf16", "bfloat16"], "__nv_bfloat16"),
    **dict.fromkeys(["fp8", "fp8_e4m3", "fp8_e5m2"], "__nv_fp8_e4m3"),
    **{"tf32": "float", "mbarrier": "uint64_t", "pointer": "void *"},
}
# Older toolkits lack these.
NEW = re.compile(r"_\d+a$|fp[46]|e8m0")


@needs("nvcc")
class Types(CliTest):
    def test_built_in_types_and_random_structs(self):
        has_all = "release 12" not in run("nvcc", "--version").stdout
        spelt = {name: name for name in CUDA_NAMES if has_all or not NEW.search(name)} | SHORT_NAMES
        headers = ["fp16", "bf16", "fp8"] + ["fp6", "fp4"] * has_all
        code = ["#include <stdint.h>", *(f"#include <cuda_{name}.h>" for name in headers)]
        rng, types = random.Random(5), {}
        for name in (f"S{i}" for i in range(100)):
            pool = [*spelt] + [*types][:10] * 3
            fields = [(rng.choice(pool), rng.randint(1, 3)) for _ in range(rng.randint(1, 4))]
            types[name] = {"fields": [{"type": kind, "count": count} for kind, count in fields]}
            members = (f"{spelt.get(k, k)} m{i}[{n}];" for i, (k, n) in enumerate(fields))
            code.append(f"struct {name} {{ {' '.join(members)} }};")
        spelt |= {name: name for name in types}
        buffers = [{"name": f"b{i}", "type": name} for i, name in enumerate(spelt)]
        plan = self.plan({"types": types, "buffers": buffers}, status=(0, 1))
        for kind, got in zip(spelt.values(), plan["buffers"], strict=True):
            test = f"sizeof({kind}) == {got['bytes']} && alignof({kind}) == {got['align']}"
            code.append(f'static_assert({test}, "{kind}");')
        source = self.dir / self.write("\n".join(code), "types.cu")
        run("nvcc", "-w", "-ptx", source, "-o", self.dir / "types.ptx", cwd=ROOT)
