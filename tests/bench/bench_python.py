"""A call of smemplan.plan, beside starting the program for the same answer."""

import importlib
import json
import statistics
import subprocess
import sys
import time

from measure import BINARY, ROOT, print_table, verdict

ROUNDS = 200


def main():
    sys.path.insert(0, str(BINARY.with_name("wheel")))
    smemplan = importlib.import_module("smemplan")
    rows = []
    for name in ("fa2_bwd_d128", "fa3_fwd_d128", "marlin_m64_n256_g128"):
        path = ROOT / f"examples/kernels/{name}.smem.json"
        layout, calls, starts = json.loads(path.read_text()), [], []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            run = subprocess.run([BINARY, "plan", path, "-f", "json"], capture_output=True)
            printed = json.loads(run.stdout)
            starts.append(time.perf_counter() - began)
        for _ in range(ROUNDS):
            began = time.perf_counter()
            returned = smemplan.plan(layout)
            calls.append(time.perf_counter() - began)
        call, start = statistics.median(calls), statistics.median(starts)
        met = verdict(returned == printed and call < start / 5)
        rows.append([name, f"{call * 1e6:.0f}", f"{start * 1e6:.0f}", f"{call / start:.2f}", met])
    print_table(
        "smemplan.plan (goal: the program's answer in a fifth of its time)",
        ["kernel", "call, us", "program, us", "ratio", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
