"""100,000 candidates of FlashAttention-3's forward kernel."""

import json

from measure import BINARY, ROOT, measure, print_table, verdict

KERNEL = ROOT / "examples/kernels/fa3_fwd_d128.smem.json"
VARY = ["--vary", "BM=4..400:4", "--vary", "BN=4..400:4", "--vary", "STAGES=1..10"]
MOST_SECONDS = 1
MOST_MIB = 16


def main():
    rows = []
    for objective in ["", "BM * BN * STAGES", "bytes * warps_per_sm"]:
        flags = ["--maximize", objective] if objective else []
        cost = measure([BINARY, "fit", KERNEL, *VARY, *flags, "-f", "json"], repeat=5)
        met = verdict(cost.cpu < MOST_SECONDS and cost.mib < MOST_MIB)
        count = json.loads(cost.stdout)["candidates"]
        rows.append(
            [objective or "the params", f"{count:,}", f"{cost.cpu:.2f}", f"{cost.mib:.1f}", met]
        )
    print_table(
        f"fit of fa3_fwd_d128 (goal: under {MOST_SECONDS} s and {MOST_MIB} MiB)",
        ["maximising", "candidates", "CPU s", "peak MiB", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
