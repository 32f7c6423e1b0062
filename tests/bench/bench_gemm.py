"""The GEMM example on the local GPU, with its packed header and with a --no-overlap one."""

import json
import os
import shutil
import statistics
import subprocess

from measure import BINARY, ROOT, SCRATCH, print_table

EXAMPLE = ROOT / "examples/gemm"
VARIANTS = {"packed": [], "--no-overlap": ["--no-overlap"]}
SHAPES = [(4096, 4096, 4096), (8192, 8192, 256)]
ROUNDS, RUNS = 3, 101


def run(*command, check=True):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=check)


def build(nvcc, arch, name):
    """None if the variant does not fit this GPU."""
    folder = SCRATCH / name.strip("-")
    folder.mkdir()
    flags = ["-t", arch, *VARIANTS[name], "-o", folder / "gemm_smem.h"]
    if run(BINARY, "header", EXAMPLE / "gemm.smem.json", *flags, check=False).returncode == 1:
        return None
    run(nvcc, "-O2", f"-arch={arch}", f"-I{folder}", EXAMPLE / "gemm.cu", "-o", folder / "gemm")
    return folder / "gemm"


def rows_for(programs, shape):
    """The programs run by turns, and each checks its product. The first instance is timed."""
    results = {name: [] for name in programs}
    for _ in range(ROUNDS):
        for name, program in programs.items():
            words = run(program, *shape, RUNS).stdout.splitlines()[0].split()
            results[name].append(dict(word.split("=") for word in words))
    medians = {name: statistics.median(float(r["ms"]) for r in results[name]) for name in results}
    m, n, k = shape
    for name, ms in medians.items():
        first = results[name][0]
        figures = [f"{ms:.3f}", f"{2 * m * n * k / ms / 1e9:.0f}", f"{ms / medians['packed']:.2f}"]
        yield [
            f"{m} x {n} x {k}",
            name,
            f"{int(first['bytes']):,}",
            first["blocks_per_sm"],
            *figures,
        ]


def main():
    home = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
    nvcc = shutil.which("nvcc", path=f"{home}/bin") or shutil.which("nvcc")
    asked = run(BINARY, "device", "-f", "json", check=False)
    if not nvcc or asked.returncode == 3:
        print("\nGEMM: skipped, since it needs a GPU and nvcc")
        return
    device = json.loads(asked.stdout)
    programs = {
        name: program for name in VARIANTS if (program := build(nvcc, device["arch"], name))
    }
    for name in VARIANTS.keys() - programs.keys():
        print(f"\nGEMM: the {name} plan does not fit {device['name']}")
    if programs:
        heads = ["M x N x K", "header", "bytes", "blocks per SM", "ms", "TFLOP/s", "time / packed"]
        rows = [row for shape in SHAPES for row in rows_for(programs, shape)]
        print_table(f"GEMM on {device['name']}", heads, rows)


if __name__ == "__main__":
    main()
