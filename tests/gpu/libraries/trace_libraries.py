"""Traces kernels that others wrote, on an sm_90 GPU: none may fail, but for known races.

It takes CUB from the CUDA Toolkit, and needs PyTorch and `nvidia-cutlass==4.2.0.0` from PyPI.
Programs, reports and recordings are kept in the folder that is named. Other arguments choose runs
by the start of their names.
"""

import collections
import importlib.util
import json
import os
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from traced.known_races import is_known_race

HERE = Path(__file__).resolve().parent
BINARY = Path(os.environ.get("SMEMPLAN", "build/smemplan")).resolve()
NVCC = ["nvcc", "-std=c++17", "-O2", "-lineinfo", "-gencode=arch=compute_90a,code=sm_90a"]
GEMM = "--m=512 --n=512 --k=512 --iterations=1"
HEADS = "--head_number=2 --batch_size=2 --seq_length=200 --iterations=1 --head_size="
# Each example's source, and its arguments for each run.
CUTLASS = {
    "14": ("14_*/*.cu", [GEMM]),
    "41-fixed": ("41_*/*fixed_seqlen.cu", [f"{HEADS}{size}" for size in (64, 128, 256)]),
    "41-variable": ("41_*/*variable_seqlen.cu", [f"{HEADS}{size}" for size in (64, 128, 256)]),
    "41-backward": ("41_*/*backward.cu", ["<f16.txt", "<f32.txt"]),
    "48": ("48_*/*.cu", [GEMM]),
}


def cutlass_flags(pattern):
    package = importlib.util.find_spec("cutlass_library")
    if not package:
        sys.exit("CUTLASS is missing: pip install --no-deps nvidia-cutlass==4.2.0.0")
    root = Path(package.submodule_search_locations[0], "source")
    (source,) = root.glob(f"examples/{pattern}")
    folders = "include", "tools/util/include", "examples/common"
    return ["--expt-relaxed-constexpr", "-DNDEBUG", *(f"-I{root / f}" for f in folders), source]


def write_backward_input(folder, kind, rows=200, width=64):
    """The backward example reads its problem from standard input, and its tensors from files."""
    rng = random.Random(1)

    def tensor(name, kind, count):
        code = f"{count}{'e' if kind == 'f16' else 'f'}"
        data = struct.pack(code, *(rng.random() for _ in range(count)))
        (folder / f"{name}.{kind}").write_bytes(data)
        return f"tensor_begin {kind}:{name} {len(data)} file {name}.{kind} tensor_end"

    def matrix(name, short):
        strides = f"{short}_strideB {rows * width} {short}_strideM {width} {short}_strideH {width}"
        return f"{tensor(name, kind, rows * width)} {strides}"

    def row(name, short):
        return f"{tensor(name, 'f32', 256)} {short}_strideB 256 {short}_strideH 256"

    words = [
        f"{kind} scale 0.125 head_dim {width} head_dim_value {width} num_queries {rows}",
        f"num_keys {rows} num_heads 1 custom_mask_type 0 num_batches 1 repeat_count 1",
        "num_splits_key 1",
        *(matrix(name, name[0]) for name in ("query", "key", "value")),
        row("logsumexp", "lse"),
        matrix("output", "o"),
        matrix("grad_output", "gO"),
        row("delta", "delta"),
        "tmpfile gradient " * 3,
    ]
    (folder / f"{kind}.txt").write_text(" ".join(words))


def programs():
    """Each one's name, a function that gives nvcc's arguments or None, and its command lines."""
    for name, (pattern, runs) in CUTLASS.items():
        name = f"cutlass-{name}"  # noqa: PLW2901
        yield name, lambda p=pattern: cutlass_flags(p), [f"./{name} {run}" for run in runs]
    for part in range(4):
        flags = [f"-DPART={part}", HERE / "cub_algorithms.cu"]
        yield f"cub-{part}", lambda f=flags: f, [f"./cub-{part} {n}" for n in (1000, 300000)]
    for backend in "FLASH", "EFFICIENT", "CUDNN":
        script = f"'{sys.executable}' '{HERE.parent / 'traced/attention.py'}' {backend}_ATTENTION"
        yield f"torch-{backend.lower()}", None, [f"{script} --all-shapes"]


def trace(folder, name, command):
    """Gives a line for the table, and whether the run is as it should be."""
    flags = "--blocks", "2", "-f", "json", "-o", f"{name}.json", "--save", f"{name}.smemtrace"
    line = ["timeout", "200", BINARY, "trace", *flags, "--", "sh", "-c", command]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return f"{name}: status {done.returncode}: {done.stderr[-500:]}", False
    launches = json.loads((folder / f"{name}.json").read_text())["launches"]
    verdicts = collections.Counter(launch["verdict"] for launch in launches)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    known = [
        is_known_race(launch["kernel"], finding)
        for launch in launches
        for finding in launch["findings"]
        if finding["severity"] == "error"
    ]
    return f"{name}: {counts}; {sum(known)} of {len(known)} errors are known races", all(known)


def build_and_trace(folder, name, flags, commands):
    if flags and not (folder / name).exists():
        line = [*NVCC, *flags(), "-o", folder / name]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode:
            print(f"{name}: it does not compile: {done.stderr[-1000:]}", flush=True)
            return False
    results = [trace(folder, f"{name}.{i}", command) for i, command in enumerate(commands)]
    print(*(line for line, _ in results), sep="\n", flush=True)
    return all(is_right for _, is_right in results)


def main():
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for kind in "f16", "f32":
        write_backward_input(folder, kind)
    chosen = [row for row in programs() if row[0].startswith(tuple(sys.argv[2:]) or "")]
    if not chosen:
        sys.exit("no run has such a name")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda row: build_and_trace(folder, *row), chosen))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
