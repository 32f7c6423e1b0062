"""scan on cuBLAS and cuBLASLt: exactness and cost beside cuobjdump and bare decompression; scale.

The libraries are those of CUDA_HOME, or /usr/local/cuda. CUOBJDUMP names cuobjdump if it is not on
PATH; PyPI has it as nvidia-cuda-cuobjdump. RELEASED names a released smemplan, which scan must not
be slower than.
"""

import collections
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from measure import BINARY, ROOT, SCRATCH, compare, given_path, print_table, verdict

sys.path.append(str(ROOT / "tests/cli"))

from scan_support import Kernel, built, fatbins_of

LIBRARIES = (given_path("CUDA_HOME") or Path("/usr/local/cuda")) / "lib64"
CUOBJDUMP = given_path("CUOBJDUMP") or shutil.which("cuobjdump")
CORES = len(os.sched_getaffinity(0))
MOST_OVER_FLOOR, MOST_OF_CUOBJDUMP, MOST_MIB, MOST_AT_TENFOLD = 1.15, 0.5, 128, 15
MOST_MIB_OF_SUMMARY = 64
RELEASED = given_path("RELEASED")


def dumped(text):
    """cuobjdump's figures, less the reserve that it counts from sm_90 on."""
    found = collections.Counter()
    pattern = r"^arch = (\S+)|^ Function (\S+):\n +REG:(\d+) STACK:(\d+) SHARED:(\d+)"
    for match in re.finditer(pattern, text, re.M):
        if match[1]:
            arch = match[1]
            continue
        registers, stack, shared = map(int, match.groups()[2:])
        reserve = 1024 if shared and int(arch.strip("sm_af")) >= 90 else 0
        found[match[2], arch, registers, stack, shared - reserve] += 1
    return found


def scanned(text):
    keys = ("mangled", "arch", "registers", "stack_bytes", "static_bytes")
    return collections.Counter(tuple(map(k.get, keys)) for k in json.loads(text)["kernels"])


def least_wall(command, repeat):
    def once():
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    return min(once() for _ in range(repeat))


def bench_library(path, floor, repeat=15):
    (fatbins := SCRATCH / "fatbins").write_bytes(b"".join(fatbins_of(path)))
    scan = [BINARY, "scan", path]
    commands = {
        "decompression alone": [floor, fatbins],
        "scan -j 1": [*scan, "-j", "1"],
        f"scan, {CORES} cores": scan,
        "scan -t H100": [*scan, "-t", "H100"],
        "scan --kernel": [*scan, "--kernel", "*trsm*" if "Lt" not in path.name else "*splitK*"],
        "scan -f json": [*scan, "-f", "json"],
        "scan --summary -f json": [*scan, "--summary", "-f", "json"],
    }
    if RELEASED:
        commands["the release's scan"] = [RELEASED, "scan", path]
    if CUOBJDUMP:
        commands["cuobjdump -res-usage"] = [CUOBJDUMP, "-res-usage", path]
    costs = dict(zip(commands, compare(commands.values(), repeat), strict=True))
    least, peer = costs["decompression alone"], costs.get("cuobjdump -res-usage")
    rows = []
    for name, cost in costs.items():
        met = cost.cpu <= MOST_OVER_FLOOR * least.cpu and cost.mib < MOST_MIB
        met &= not peer or cost.cpu <= MOST_OF_CUOBJDUMP * peer.cpu
        figures = [cost.cpu, cost.cpu / least.cpu, least_wall(commands[name], 3)]
        goal = verdict(met) if name.startswith(("scan -j", "scan,")) else ""
        if "--summary" in name:
            goal = verdict(cost.mib < MOST_MIB_OF_SUMMARY)
        elif "release" in name:
            goal = verdict(costs[f"scan, {CORES} cores"].cpu <= cost.cpu)
        rows.append([name, *(f"{x:.2f}" for x in figures), f"{cost.mib:,.0f}", goal])
    title = f"{path.name}: {int(least.stdout) >> 20:,} MiB of cubins"
    print_table(title, ["", "CPU s", "of the floor", "wall s", "peak MiB", "goal"], rows)
    if peer:
        ours, theirs = scanned(costs["scan -f json"].stdout), dumped(peer.stdout)
        wrong = (ours - theirs).total() + (theirs - ours).total()
        print(
            f"\n{theirs.total():,} builds by cuobjdump, {wrong} differences: {verdict(not wrong)}"
        )


def generated(count, grow):
    """Three builds of each kernel. The second library has other hashes, and a tenth have grown."""
    dice = random.Random(count)
    kernels = [
        Kernel(
            f"_ZN19_GLOBAL__N__{grow:07}4gemmILi{i}EEEvPf",
            dice.randint(16, 200),
            dice.randrange(30000) + grow * (i % 10 == 0),
        )
        for i in range(count)
    ]
    (path := SCRATCH / f"lib{count}_{grow}.so").write_bytes(built("80 86 90", *kernels))
    return path


def bench_scale(usual=7000):
    commands = collections.defaultdict(list)
    for count in (usual, 10 * usual):
        old, new, saved = generated(count, 0), generated(count, 9000), SCRATCH / f"{count}.json"
        subprocess.run([BINARY, "scan", old, "-o", saved], check=True)
        commands["scan"].append([BINARY, "scan", new])
        commands["scan -f json"].append([BINARY, "scan", new, "-f", "json"])
        rules = [{"kernel": f"gemm<{i}>*", "threads": 128} for i in range(count // 7)]
        (launches := SCRATCH / f"launches{count}.json").write_text(json.dumps(rules))
        commands["--launches"].append([BINARY, "scan", new, "--launches", launches])
        commands["--baseline BINARY"].append([BINARY, "scan", new, "--baseline", old])
        commands["--baseline JSON"].append([BINARY, "scan", new, "--baseline", saved])
    rows = []
    for name, pair in commands.items():
        small, large = compare(pair, repeat=3, status=(0, 1))
        ratio = large.cpu / small.cpu
        figures = [f"{small.cpu:.3f}", f"{large.cpu:.3f}", f"{ratio:.1f}", f"{large.mib:,.0f}"]
        rows.append([name, *figures, verdict(ratio <= MOST_AT_TENFOLD)])
    heads = ["", f"{3 * usual:,} builds", f"{30 * usual:,}", "ratio", "peak MiB", "goal"]
    print_table("scan at ten times the size, in CPU seconds", heads, rows)


def main():
    floor, source = SCRATCH / "unpack_only", Path(__file__).with_name("unpack_only.c")
    subprocess.run(["cc", "-O2", source, "-lzstd", "-o", floor], check=True)
    for stem in ("libcublas", "libcublasLt"):
        if paths := sorted(LIBRARIES.glob(f"{stem}.so.*")):
            bench_library(paths[0], floor)
        else:
            print(f"\nskipped: {LIBRARIES} has no {stem}")
    bench_scale()


if __name__ == "__main__":
    main()
