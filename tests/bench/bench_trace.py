"""The judge on recordings of a persistent GEMM. An event is one instruction of a whole warp."""

import json
import os
import subprocess
from pathlib import Path

from measure import BINARY, ROOT, SCRATCH, compare, print_table, verdict

EVENTS = 10_000_000
MOST_SECONDS, MOST_MIB, MOST_GROWTH = 2, 256, 15
KERNELS = {
    "copies": "cp.async and ldmatrix",
    "bulk": "bulk copies and an mbarrier",
    "faulty": "the first, with a race at the very end",
}
TILE = {"type": "int4", "count": 1024, "stages": 3, "live": "mainloop", "fresh": True}
LAYOUT = {
    "name": "gemm",
    "phases": ["mainloop", "epilogue"],
    "loops": ["mainloop..epilogue"],
    "buffers": [
        {"name": "a", **TILE},
        {"name": "b", **TILE},
        {"name": "c", "type": "int4", "count": 6144, "live": "epilogue", "fresh": True},
        {"name": "m", "type": "uint64_t"},
    ],
}


def build_writer() -> Path:
    program = SCRATCH / "trace_log"
    compiler = os.environ.get("CC", "cc").split()
    source, library = ROOT / "tests/bench/trace_log.c", BINARY.with_name("libsmemplan.a")
    subprocess.run(
        [*compiler, "-O2", f"-I{ROOT / 'src'}", source, library, "-lcjson", "-o", program],
        check=True,
    )
    return program


def main() -> None:
    writer, layout = build_writer(), SCRATCH / "gemm.smem.json"
    layout.write_text(json.dumps(LAYOUT))
    rows = []
    for kernel, label in KERNELS.items():
        commands = []
        for events in (EVENTS // 10, EVENTS):
            recording = SCRATCH / f"{events}.rec"
            with recording.open("wb") as out:
                subprocess.run([writer, layout, kernel, str(events)], stdout=out, check=True)
            commands.append([BINARY, "trace", "--layout", layout, "--load", recording, "-fjson"])
        small, large = compare(commands, repeat=3, status=int(kernel == "faulty"))
        if json.loads(large.stdout)["verdict"] == "inconclusive":
            raise SystemExit(f"{kernel} was not judged to its end")
        growth = large.cpu / small.cpu
        met = large.cpu <= MOST_SECONDS and large.mib <= MOST_MIB and growth <= MOST_GROWTH
        times = [f"{small.cpu:.2f}", f"{large.cpu:.2f}", f"{growth:.1f}"]
        rows.append([label, *times, f"{large.mib:.0f}", verdict(met)])
    print_table(
        f"trace --load (goals: {EVENTS:,} events in {MOST_SECONDS} s and {MOST_MIB} MiB, "
        f"and at most {MOST_GROWTH} times as long as a tenth of them)",
        ["kernel", "1M events, s", "10M events, s", "ratio", "MiB", "goals"],
        rows,
    )


if __name__ == "__main__":
    main()
