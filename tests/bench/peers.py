"""Runs other packers, if they are given.

MINIMALLOC is the program of google/minimalloc. SUPERMALLOC is a Python that has fpedd/omnimalloc.
"""

import json
from dataclasses import dataclass

from measure import SCRATCH, given_path, measure

MINIMALLOC = given_path("MINIMALLOC")
SUPERMALLOC = given_path("SUPERMALLOC")

# It searches at the bound and under its best at once only with six threads or more.
THREADS = 6
SOLVE = """
import csv, json, sys, time
from omnimalloc.allocators.supermalloc import SupermallocAllocator
from omnimalloc.primitives.allocation import Allocation
rows = csv.DictReader(open(sys.argv[1]))
items = tuple(Allocation(r["id"], int(r["size"]), int(r["lower"]), int(r["upper"])) for r in rows)
start = time.process_time()
got = SupermallocAllocator(float(sys.argv[2]), num_threads=int(sys.argv[3])).solve(items)
print(json.dumps([got.peak, got.proved_optimal, time.process_time() - start]))
"""


@dataclass(frozen=True)
class Result:
    bytes: int
    proved: bool
    cpu: float


def supermalloc(path, seconds):
    """Its time leaves out starting Python and reading the file."""
    done = measure([SUPERMALLOC, "-c", SOLVE, path, seconds, THREADS])
    return Result(*json.loads(done.stdout))


def minimalloc(path, capacity, seconds):
    """Whether a packing within the capacity exists, or None if it ran out of time; and the time."""
    flags = [f"--input={path}", f"--output={SCRATCH / 'packed.csv'}", f"--capacity={capacity}"]
    done = measure([MINIMALLOC, *flags, f"--timeout={seconds}s"], status=(0, 1))
    if done.status and "DEADLINE_EXCEEDED" in done.stderr:
        return None, done.cpu
    if done.status and "NOT_FOUND" not in done.stderr:
        raise SystemExit(f"MiniMalloc failed on {path}: {done.stderr}")
    return not done.status, done.cpu
