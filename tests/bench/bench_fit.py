"""The searches of `fit`."""

import json
import random

from measure import BINARY, ROOT, SCRATCH, given_path, measure, print_table, verdict

KERNELS = ROOT / "examples/kernels"
ATTENTION = KERNELS / "fa3_fwd_d128.smem.json"


def vary(**axes):
    return [word for name, values in axes.items() for word in ("--vary", f"{name}={values}")]


def saved(name, layout):
    path = SCRATCH / f"{name}.smem.json"
    path.write_text(json.dumps(layout))
    return path


def many_buffers():
    """24 buffers in 10 phases, which greedy packing seldom solves; or MANY_BUFFERS."""
    rng, phases = random.Random(1), [f"p{i}" for i in range(10)]
    buffers = [
        {
            "name": f"b{i}",
            "type": rng.choice(["char", "half", "float", "double"]),
            "shape": [rng.choice(["BM", "BN"]), rng.choice([3, 5, 8, 17, "BK"])],
            "align": rng.choice([1, 16, 128, 256]),
            "live": phases[first : first + rng.randint(1, 4)],
        }
        for i, first in enumerate(rng.choices(range(10), k=24))
    ]
    layout = {"params": dict.fromkeys(["BM", "BN", "BK"], 16), "block": 128, "phases": phases}
    return given_path("MANY_BUFFERS") or saved("many_buffers", layout | {"buffers": buffers})


def padded_gemm():
    """Three tiles whose padding is chosen anew for each candidate."""

    def tile(name, kind, shape, live, accesses):
        return {"name": name, "type": kind, "shape": shape, "live": live, "pad": "auto"} | {
            "access": [{"index": index, "bytes": width} for index, width in accesses]
        }

    operand = [(["lane % 16", "lane / 16 * 8"], 16), (["lane / 2", "lane % 2 * 8"], 16)]
    buffers = [
        tile("a", "half", ["BM", "BK"], "main", operand) | {"stages": "STAGES"},
        tile("b", "half", ["BN", "BK"], "main", operand) | {"stages": "STAGES"},
        tile("c", "float", ["BM", "BN"], "store", [(["lane / 4", "lane % 4 * 2"], 8)]),
    ]
    params = {"BM": 128, "BN": 128, "BK": 32, "STAGES": 3}
    layout = {"params": params, "block": 256, "targets": ["H100"], "phases": ["main", "store"]}
    return saved("padded_gemm", layout | {"buffers": buffers})


def over_many_buffers():
    command = [many_buffers(), *vary(BM="4..400:4", BN="4..400:4", BK="8..80:8")]
    command += ["--maximize", "BM * BN * BK", "-f", "json"]
    searches = [("the seven common targets", *command), ("sm_90", *command, "-t", "sm_90")]
    timed("100,000 candidates of 24 buffers", 1, searches)


def timed(title, most_seconds, searches):
    rows = []
    for name, *command in searches:
        cost = measure([BINARY, "fit", *command], repeat=3)
        rows.append([name, f"{cost.cpu:.2f}", f"{cost.mib:.0f}", verdict(cost.cpu < most_seconds)])
    heads = ["search", "CPU s", "peak MiB", "goal"]
    print_table(f"{title} (goal: under {most_seconds} s)", heads, rows)


def ten_million():
    attention = [ATTENTION, *vary(BM="1..1000", BN="1..1000", STAGES="1..10")]
    gemm = [KERNELS / "cutlass_sm90_ws.smem.json"]
    gemm += vary(BM="8..800:8", BN="8..800:8", BK="8..800:8", STAGES="1..10")
    objectives = ["BM * BN * STAGES", "BM * BN * blocks_per_sm", "bytes * warps_per_sm"]
    searches = [["fa3_fwd_d128", *attention]]
    searches += [[f"fa3_fwd_d128, for {e}", *attention, "--maximize", e] for e in objectives]
    searches += [["cutlass_sm90_ws, for BM * BN * BK", *gemm, "--maximize", "BM * BN * BK"]]
    timed("10,000,000 candidates", 2, searches)


def one_by_one():
    attention = [ATTENTION, *vary(BM="4..400:4", BN="4..400:4", STAGES="1..10"), "--all"]
    gemm = [padded_gemm(), *vary(BM="16..400:16", BN="16..400:16", BK="16..256:16", STAGES="1..10")]
    table = SCRATCH / "candidates.csv"
    rows = [f"{m},{n},{s}\n" for m in range(1, 101) for n in range(1, 101) for s in range(1, 11)]
    table.write_text("BM,BN,STAGES\n" + "".join(rows))
    searches = [[f"fa3_fwd_d128, as {form}", *attention, "-f", form] for form in ("json", "text")]
    searches += [["fa3_fwd_d128, from and to CSV", ATTENTION, "--candidates", table, "-f", "csv"]]
    searches += [["a GEMM with automatic padding", *gemm, "--all", "-f", "json"]]
    timed("100,000 candidates with --all", 1, searches)


if __name__ == "__main__":
    over_many_buffers()
    ten_million()
    one_by_one()
