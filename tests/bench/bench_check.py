"""check over a folder of the real kernels, repeated, for seven targets each."""

import itertools
import json

from measure import BINARY, ROOT, SCRATCH, measure, print_table, verdict

TARGETS = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]
FILES = 1000
MOST_SECONDS = 1
MOST_MIB = 16


def make_folder(count):
    kernels = sorted((ROOT / "examples/kernels").glob("*.smem.json"))
    layouts = [json.loads(kernel.read_text()) | {"targets": TARGETS} for kernel in kernels]
    for index, layout in zip(range(count), itertools.cycle(layouts)):
        path = SCRATCH / f"check{count}/part{index // 50}/kernel{index}.smem.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(layout, indent=2))
    return f"check{count}"


def main():
    folders = {count: make_folder(count) for count in (FILES // 10, FILES)}
    rows = []
    runs = [(FILES // 10, "text"), *((FILES, f) for f in ("text", "github", "json", "sarif"))]
    for count, form in runs:
        command = [BINARY, "check", folders[count], "-f", form]
        cost = measure(command, repeat=5, status=1, cwd=SCRATCH)
        if form == "json":
            plans = sum(len(file["targets"]) for file in json.loads(cost.stdout)["files"])
            assert plans == count * len(TARGETS), f"only {plans} plans were made"
        met = verdict(cost.cpu < MOST_SECONDS and cost.mib < MOST_MIB) if count == FILES else ""
        output = f"{len(cost.stdout) // 1024:,}"
        rows.append([form, f"{count:,}", f"{cost.cpu:.3f}", f"{cost.mib:.1f}", output, met])
    print_table(
        f"check, seven targets a file (goal: {FILES:,} files in {MOST_SECONDS} s, {MOST_MIB} MiB)",
        ["format", "files", "CPU s", "peak MiB", "output KiB", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
