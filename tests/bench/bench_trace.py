"""The judge on recordings of a persistent GEMM. An event is one instruction of a whole warp.

RELEASED names build/smemplan in a checkout of 0.2.0. Its test of lifetimes sets the time to beat.
"""

import json
import os
import subprocess
from pathlib import Path

from measure import BINARY, ROOT, SCRATCH, compare, given_path, print_table, verdict

EVENTS = 10_000_000
MOST_MIB, MOST_GROWTH = 64, 15
RELEASED = given_path("RELEASED")
KERNELS = {
    "copies": "cp.async and ldmatrix",
    "bulk": "bulk copies and an mbarrier",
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


def build_writer(root: Path, binary: Path, name: str) -> Path:
    compiler = os.environ.get("CC", "cc").split()
    inputs = [root / "tests/bench/trace_log.c", binary.with_name("libsmemplan.a")]
    command = [*compiler, "-O2", f"-I{root / 'src'}", *inputs, "-lcjson", "-o", SCRATCH / name]
    subprocess.run(command, check=True)
    return SCRATCH / name


def loading(writer: Path, layout: Path, kernel: str, events: int) -> list[object]:
    recording = SCRATCH / f"{writer.name}-{events}.rec"
    with recording.open("wb") as out:
        subprocess.run([writer, layout, kernel, str(events)], stdout=out, check=True)
    return ["trace", "--load", recording, "-fjson"]


def main() -> None:
    writer, layout = build_writer(ROOT, BINARY, "writer"), SCRATCH / "gemm.smem.json"
    old_writer = RELEASED and build_writer(RELEASED.parents[1], RELEASED, "released")
    layout.write_text(json.dumps(LAYOUT))
    rows = []
    for kernel, label in KERNELS.items():
        whole = [BINARY, *loading(writer, layout, kernel, EVENTS)]
        commands = [[BINARY, *loading(writer, layout, kernel, EVENTS // 10)], whole]
        commands.append([*whole, "--layout", layout])
        if RELEASED:
            commands.append(
                [RELEASED, *loading(old_writer, layout, kernel, EVENTS), "--layout", layout]
            )
        tenth, races, both, *released = compare(commands, repeat=5)
        growth = races.cpu / tenth.cpu
        ratios = [races.cpu / each.cpu for each in released]
        met = races.mib <= MOST_MIB and growth <= MOST_GROWTH and all(r <= 1 for r in ratios)
        figures = [f"{races.cpu:.2f}", f"{both.cpu:.2f}", f"{growth:.1f}", f"{races.mib:.0f}"]
        rows.append([label, *figures, f"{ratios[0]:.2f}" if ratios else "not run", verdict(met)])
    print_table(
        f"trace --load of {EVENTS:,} events (goals for races: {MOST_MIB} MiB, at most "
        f"{MOST_GROWTH} times as long as a tenth, and no longer than the release's lifetimes)",
        ["kernel", "races, s", "and lifetimes, s", "growth", "MiB", "to the release", "goals"],
        rows,
    )


if __name__ == "__main__":
    main()
