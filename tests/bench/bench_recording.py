"""How much longer a PyTorch program takes under smemplan trace."""

import importlib.util
import statistics
import subprocess
import sys
import time

from measure import BINARY, ROOT, SCRATCH, print_table, verdict

PROGRAM = [sys.executable, ROOT / "tests/gpu/traced/train.py"]
ROUNDS, TARGET = 3, 1.1


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main():
    has_gpu = not subprocess.run([BINARY, "device"], capture_output=True, check=False).returncode
    if not has_gpu or not importlib.util.find_spec("torch"):
        print("\nRecording: skipped, since it needs a GPU and PyTorch")
        return
    trace = [BINARY, "trace", "--allow", "inconclusive,race", "-o", SCRATCH / "report", "--"]
    commands = {"plain": PROGRAM, "trace, of every kernel": trace + PROGRAM}
    seconds(PROGRAM)  # fills the file cache
    rounds = [[seconds(command) for command in commands.values()] for _ in range(ROUNDS)]
    times = [statistics.median(column) for column in zip(*rounds, strict=True)]
    rows = [
        [name, f"{s:.2f}", f"{s / times[0]:.2f}"] for name, s in zip(commands, times, strict=True)
    ]
    title = f"Training a small transformer; at most {TARGET} times as long: "
    print_table(title + verdict(times[1] <= TARGET * times[0]), ["run", "seconds", "ratio"], rows)


if __name__ == "__main__":
    main()
