"""simulate on a tiled matmul, beside the same loops in C and, if it is installed, SentryWard."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys

from measure import BINARY, ROOT, SCRATCH, compare, print_table, verdict

LOOPS = r"""
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int n = atoi(argv[argc - 1]);
    float *a = malloc(sizeof *a * n * n), *b = malloc(sizeof *b * n * n);
    float *c = malloc(sizeof *c * n * n), total = 0;
    for (int i = 0; i < n * n; i++)
        a[i] = i % 7, b[i] = i % 5;
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
    for (int i = 0; i < n * n; i++)
        total += c[i];
    printf("%g\n", total);
}
"""
PTX = SCRATCH / "matmul.ptx"


def simulate(n, grid="1"):
    launch = ["--threads", "32x32", "--grid", grid, "--arg", f"3={n}"]
    return [BINARY, "simulate", PTX, *launch, "-f", "json"]


def check_blocks(cost, blocks):
    (launch,) = json.loads(cost.stdout)["launches"]
    if launch["recorded_blocks"] != blocks:
        raise SystemExit(f"{launch['recorded_blocks']} blocks ran, not {blocks}")


def row(work, ours, theirs, ratio, ask, met):
    shown = [f"{cost.cpu:.3f} s, {cost.mib:.1f} MiB" for cost in (ours, theirs)]
    return [work, *shown, ratio, ask, verdict(met)]


def against_sentryward():
    launch = {
        "schema": "spverify.kernel-input/v1",
        "launch": {"grid_dim": [1, 1, 1], "block_dim": [32, 32, 1]},
        "declarations": [
            {"parameter": index, "type": "pointer", "space": "global", "object": name}
            for index, name in enumerate("abc")
        ],
        "arguments": [{"parameter": 3, "type": "u32", "value": 256}],
    }
    (SCRATCH / "launch.json").write_text(json.dumps(launch))
    peer = [sys.executable, "-m", "sentryward", PTX, "--input", SCRATCH / "launch.json"]
    ours, theirs = compare([simulate(256), peer], repeat=3)
    if (result := json.loads(theirs.stdout)["result"]) != "race_free":
        raise SystemExit(f"SentryWard says {result}")
    faster, smaller = theirs.cpu / ours.cpu, theirs.mib / ours.mib
    ratio = f"{faster:,.0f} times faster, 1/{smaller:.0f} of the memory"
    met = faster >= 300 and smaller >= 10
    return row("one block, n = 256; SentryWard", ours, theirs, ratio, "300 times, 1/10", met)


def against_c():
    compiler = os.environ.get("CC", "cc").split()
    program = SCRATCH / "loops"
    subprocess.run(
        [*compiler, "-O2", "-xc", "-", "-o", program], input=LOOPS, text=True, check=True
    )
    ours, theirs = compare([simulate(512, "16x16"), [program, 512]], repeat=5)
    check_blocks(ours, 256)
    slower = ours.cpu / theirs.cpu
    ratio = f"{slower:.1f} times slower"
    return row("every block, n = 512; C", ours, theirs, ratio, "20 times", slower <= 20)


def scaling(work, small, large, blocks):
    few, many = compare([small, large], repeat=5)
    check_blocks(many, blocks)
    time, memory = many.cpu / few.cpu, many.mib / few.mib
    ratio = f"{time:.1f} times the time, {memory:.2f} the memory"
    return row(work, many, few, ratio, "10 times, the same", time <= 11 and memory <= 1.1)


def main():
    if not shutil.which("nvcc"):
        print("bench_simulate: skipped, as it needs nvcc")
        return
    source = ROOT / "tests/bench/matmul.cu"
    subprocess.run(["nvcc", "-ptx", "-lineinfo", "-arch=sm_80", source, "-o", PTX], check=True)
    rows = [
        against_c(),
        scaling("ten times the trips", simulate(10_240), simulate(102_400), 1),
        scaling("ten times the blocks", simulate(512, "20"), simulate(512, "20x10"), 200),
    ]
    if importlib.util.find_spec("sentryward"):
        rows.insert(0, against_sentryward())
    else:
        print("SentryWard is left out: pip install sentryward==0.1.1")
    heads = ["work", "simulate", "beside", "ratio", "ask", ""]
    print_table("simulate, by CPU time and peak memory", heads, rows)


if __name__ == "__main__":
    main()
