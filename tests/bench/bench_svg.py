"""A real kernel with accesses drawn as SVG, beside the same plan as text and as JSON."""

import json
from pathlib import Path

from measure import BINARY, ROOT, SCRATCH, compare, print_table, verdict

SEVEN = "sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120"
FORMATS = ("json", "text", "svg")
MOST_MS = 10


def with_accesses(path: Path) -> Path:
    """A copy in which a warp reads along a row and down a column of each tile."""
    layout = json.loads(path.read_text())
    for buffer in layout["buffers"]:
        shape = buffer.get("shape", [])
        if len(shape) >= 2:
            outer = [0] * (len(shape) - 2)
            buffer["access"] = [
                {"index": [*outer, 0, f"lane % ({shape[-1]})"]},
                {"index": [*outer, f"lane % ({shape[-2]})", 0]},
            ]
    copy = SCRATCH / path.name
    copy.write_text(json.dumps(layout))
    return copy


def main() -> None:
    rows = []
    for name in ("samples_transpose", "fa2_bwd_d128", "flashmla_sm90_decode"):
        kernel = with_accesses(ROOT / f"examples/kernels/{name}.smem.json")
        for label, targets in (("1", "sm_90"), ("7", SEVEN)):
            commands = [[BINARY, "plan", kernel, "-t", targets, "-f", f] for f in FORMATS]
            costs = compare(commands, repeat=31, status=(0, 1))
            svg = costs[-1]
            if "wavefront" not in svg.stdout:
                raise SystemExit(f"{name} has no accesses")
            times = [f"{cost.cpu * 1000:.2f}" for cost in costs]
            size = len(svg.stdout) // 1024
            rows.append([name, label, *times, size, verdict(svg.cpu * 1000 < MOST_MS)])
    print_table(
        f"plan -f svg, with accesses (goal: under {MOST_MS} ms of CPU)",
        ["kernel", "targets", "JSON ms", "text ms", "SVG ms", "SVG KiB", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
