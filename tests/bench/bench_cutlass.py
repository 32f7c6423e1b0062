"""CUTLASS's examples under `simulate --blocks 1`, beside ptxas and, with a Hopper GPU, racecheck.

CUTLASS names its source, such as cutlass_library/source in PyPI's nvidia-cutlass 4.2.0.0. The
examples take minutes to build, and are kept in cutlass/ beside the binary.
"""

import json
import shutil
import subprocess
import time

from measure import BINARY, SCRATCH, compare, given_path, measure, print_table, verdict

SIZE = "--m=512 --n=512 --k=512 --iterations=1"
EXAMPLES = [
    ("00_basic_gemm/basic_gemm.cu", "90a", ""),
    ("14_ampere_tf32_tensorop_gemm/ampere_tf32_tensorop_gemm.cu", "90a", SIZE),
    ("cute/tutorial/sgemm_1.cu", "90a", "512 512 512"),
    ("cute/tutorial/hopper/wgmma_tma_sm90.cu", "90a", ""),
    ("48_hopper_warp_specialized_gemm/48_hopper_warp_specialized_gemm.cu", "90a", SIZE),
    ("cute/tutorial/blackwell/01_mma_sm100.cu", "100a", ""),
    ("70_blackwell_gemm/70_blackwell_fp16_gemm.cu", "100a", SIZE),
]
TARGETS = {"90a": "H200", "100a": "B200"}


def built(root, file, arch):
    """The program, and its PTX."""
    source = root / "examples" / file
    program = BINARY.with_name("cutlass") / source.stem
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        flags = ["-std=c++17", "--expt-relaxed-constexpr", "-O2", "-DNDEBUG", "-lineinfo"]
        flags += ["-cudart=shared", f"-gencode=arch=compute_{arch},code=compute_{arch}"]
        flags += [f"-I{root / p}" for p in ("include", "tools/util/include", "examples/common")]
        subprocess.run(["nvcc", *flags, source, "-o", program], check=True)
    dump = subprocess.check_output(["cuobjdump", "-ptx", program], text=True)
    ptx = SCRATCH / f"{source.stem}.ptx"
    ptx.write_text(dump[dump.index("\n.version") :].split("\nFatbin ")[0])
    return program, ptx


def simulation(command, arch):
    return [BINARY, "simulate", "-t", TARGETS[arch], "--blocks", 1, "--", *command]


def beside_racecheck(command):
    device = subprocess.run([BINARY, "device", "-f", "json"], capture_output=True, check=False)
    if device.returncode or json.loads(device.stdout)["arch"] != "sm_90":
        return
    rows = []
    for name, line in (
        ("the program alone", command),
        ("racecheck", ["compute-sanitizer", "--tool", "racecheck", *command]),
        ("simulate --blocks 1", simulation(command, "90a")),
    ):
        measure(line, status=None)  # the driver compiles the PTX once
        start = time.monotonic()
        cost = measure(line, status=None)
        rows.append([name, f"{time.monotonic() - start:.2f}", f"{cost.cpu:.2f}", cost.status])
    print_table(command[0].name, ["run", "wall, s", "CPU, s", "status"], rows)


def main():
    root = given_path("CUTLASS")
    if not root or not all(map(shutil.which, ("nvcc", "ptxas", "cuobjdump"))):
        print("bench_cutlass needs CUTLASS=DIR, nvcc, ptxas and cuobjdump")
        return
    rows, commands = [], {}
    for file, arch, arguments in EXAMPLES:
        program, ptx = built(root, file, arch)
        command = commands[program.name[:2]] = [program, *arguments.split()]
        ptxas = ["ptxas", f"-arch=sm_{arch}", ptx, "-o", SCRATCH / "cubin"]
        ours, theirs = compare([simulation(command, arch), ptxas], status=(0, 1))
        ratio = ours.cpu / theirs.cpu
        figures = f"{ours.cpu:.2f}", f"{theirs.cpu:.2f}", f"{ratio:.2f}", f"{ours.mib:.0f}"
        rows.append([program.name, *figures, verdict(ratio <= 0.25 and ours.mib <= 256)])
    heads = ["example", "simulate, s", "ptxas, s", "ratio", "MiB", "a quarter, and 256 MiB"]
    print_table("CPU time, with the program's own", heads, rows)
    if shutil.which("compute-sanitizer"):
        beside_racecheck(commands["48"])


if __name__ == "__main__":
    main()
