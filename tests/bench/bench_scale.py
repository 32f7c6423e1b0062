"""Layouts of 10,000 and of 100,000 buffers, in an ordinary shape and in awkward ones."""

import json
import random

from measure import BINARY, SCRATCH, compare, print_table, verdict

MOST_RATIO = 15
MOST_MIB = 256


def layout(count, lives=True, **keys):
    """Ten buffers for each phase, each live in up to eight."""
    rng = random.Random(count)
    phases = [f"p{i}" for i in range(count // 10)]
    buffers = []
    for index in range(count):
        first = rng.randrange(len(phases))
        live = f"p{first}..p{min(first + rng.randrange(8), len(phases) - 1)}"
        kind = rng.choice(["char", "half", "float", "float4"])
        buffer = {"name": f"b{index}", "type": kind, "count": rng.randint(1, 500), **keys}
        buffers.append(buffer | {"live": live} if lives else buffer)
    return {"phases": phases, "buffers": buffers}


def one_concurrent_list(count):
    plain = layout(count)
    return plain | {"concurrent": [plain["phases"]]}


def nested_loops(count, **keys):
    last = count // 10 - 1
    return layout(count, **keys) | {"loops": [f"p{i}..p{last - i}" for i in range(256)]}


SHAPES = {
    "short random lifetimes": layout,
    "all always live": lambda count: layout(count, lives=False),
    "all pinned at 0": lambda count: layout(count, offset=0),
    "all pinned at 0, always live": lambda count: layout(count, lives=False, offset=0),
    "one concurrent list": one_concurrent_list,
    "256 nested loops": nested_loops,
    "256 nested loops, fresh": lambda count: nested_loops(count, fresh=True),
}


def main():
    rows = []
    for name, shape in SHAPES.items():
        files = [SCRATCH / "small.json", SCRATCH / "large.json"]
        for file, count in zip(files, (10_000, 100_000), strict=True):
            file.write_text(json.dumps(shape(count)))
        commands = [[BINARY, "plan", file, "-t", "sm_90", "-f", "json"] for file in files]
        small, large = compare(commands, repeat=5, status=(0, 1))
        ratio = large.cpu / small.cpu
        met = verdict(ratio <= MOST_RATIO and large.mib < MOST_MIB)
        rows.append(
            [name, f"{small.cpu:.3f}", f"{large.cpu:.3f}", f"{ratio:.1f}", f"{large.mib:.0f}", met]
        )
    print_table(
        f"plan at scale (goal: {MOST_RATIO} times as long, under {MOST_MIB} MiB)",
        ["shape", "10,000: CPU s", "100,000: CPU s", "ratio", "peak MiB", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
