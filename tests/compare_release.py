"""compare_release.py OLD NEW: asks two programs about the old one's examples, and lists each answer
of OLD that NEW does not keep. Run it in the old release's source.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("cli")))
from released import broken_promises, corrected_for

TARGETS = "sm_50,sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120,H100,RTX4090"
LAYOUTS = sorted(Path("examples").rglob("*.smem.json"))


def questions():
    for layout in LAYOUTS:
        for command in ("plan", "check"):
            yield [command, layout, "-t", TARGETS]
            yield [command, layout, "-t", "sm_90a", "--no-overlap"]
    for blocks in (0, 1, 2, 3):
        ranges = ["--vary", "BM=16..256:16", "--vary", "STAGES=1..8"]
        yield ["fit", "examples/attention.smem.json", *ranges, "--min-blocks", blocks]
    for threads in (32, 96, 256, 1024):
        for axis in ("threads", "registers", "shared"):
            launch = ["--threads", threads, "--registers", 72, "--dynamic", 20000]
            yield ["occupancy", *launch, "-t", TARGETS, "--sweep", axis]
    for target in TARGETS.split(","):
        yield ["device", "-t", target]
    yield ["pack", "tests/fuzz/seeds/csv/aligned.csv"]


def run(program, *args):
    return subprocess.run([program, *map(str, args)], capture_output=True, text=True, check=False)


def breaks(old, new):
    """For each comparison, its command and what it found."""
    for args in questions():
        before, now = (run(program, *args, "-f", "json") for program in (old, new))
        answers = [{"status": d.returncode, "json": json.loads(d.stdout)} for d in (before, now)]
        yield args, list(broken_promises(*answers, corrected_for(args[1])))
    with tempfile.NamedTemporaryFile(suffix=".h") as header:
        for layout in LAYOUTS:
            if run(old, "header", layout, "-t", "sm_90a", "-o", header.name).returncode == 0:
                args = ["check", layout, "-t", "sm_90a", "--header", header.name]
                done = run(new, *args)
                yield args, [done.stdout + done.stderr] if done.returncode else []


results = list(breaks(*sys.argv[1:]))
for args, found in results:
    for each in found:
        print(*args[:2], f": {each}")
differing = sum(bool(found) for _, found in results)
print(f"{len(results)} comparisons, {differing} with a difference")
sys.exit(differing > 0)
