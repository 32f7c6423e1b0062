"""How long `verify` takes from start to exit, for each real kernel. It needs a GPU.

This is time by the clock, since the driver waits more than it computes. The driver keeps what it
has compiled, so a first run is timed with that cache switched off.
"""

import os
import statistics
import subprocess
import time

from measure import BINARY, ROOT, print_table, verdict

TARGET_SECONDS = 2
REPEAT = 3


def seconds(path, cache):
    env = os.environ | {"CUDA_CACHE_DISABLE": "0" if cache else "1"}
    start = time.perf_counter()
    done = subprocess.run([BINARY, "verify", path], env=env, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def main():
    device = subprocess.run([BINARY, "device"], capture_output=True, text=True)
    if device.returncode != 0:
        print(f"\nverify: skipped. {device.stderr.strip()}")
        return
    rows = []
    for path in sorted((ROOT / "examples/kernels").glob("*.smem.json")):
        if '"tensor"' in path.read_text():
            continue  # for Blackwell alone
        first = statistics.median(seconds(path, cache=False) for _ in range(REPEAT))
        later = statistics.median(seconds(path, cache=True) for _ in range(REPEAT))
        name = path.name.removesuffix(".smem.json")
        rows.append([name, f"{first:.2f}", f"{later:.2f}", verdict(first < TARGET_SECONDS)])
    heads = ["kernel", "first run, s", "cached, s", f"under {TARGET_SECONDS} s"]
    print_table(f"verify, median of {REPEAT} runs", heads, rows)


if __name__ == "__main__":
    main()
