"""simulate on a program of many launches, with one thread and with two.

It needs nvcc, and two idle cores.
"""

import subprocess
import time
from pathlib import Path

from measure import BINARY, SCRATCH, measure, print_table, verdict

GOAL = 1.7
HABITS = {"queue": "nothing", "wait": "cudaDeviceSynchronize", "copy": "cudaMemcpy of its result"}


def timed(program, habit, threads):
    start = time.perf_counter()
    cost = measure([BINARY, "simulate", "-j", threads, "--", program, habit])
    return time.perf_counter() - start, cost


def main():
    source, program = Path(__file__).with_name("many_launches.cu"), SCRATCH / "many_launches"
    subprocess.run(
        ["nvcc", "-arch=compute_80", "-cudart=shared", source, "-o", program], check=True
    )
    rows = []
    for habit, words in HABITS.items():
        rounds = [[timed(program, habit, threads) for threads in (1, 2)] for _ in range(3)]
        assert len({cost.stdout for pair in rounds for _, cost in pair}) == 1, "the reports differ"
        one, two = (min(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True))
        rows.append(
            [words, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", verdict(one / two >= GOAL)]
        )
    print_table(
        f"48 launches, the best of three (goal: {GOAL} times as fast on two threads)",
        ["after each launch", "one thread, s", "two, s", "ratio", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
