"""Each real kernel for seven targets, beside a process that does nothing."""

from measure import BINARY, ROOT, compare, idle_command, print_table, verdict

TARGETS = "sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120"
MOST_TIMES_IDLE = 2.2
MOST_MIB = 8


def main():
    kernels = sorted((ROOT / "examples/kernels").glob("*.smem.json"))
    commands = [[BINARY, "plan", kernel, "-t", TARGETS] for kernel in kernels]
    idle, *costs = compare([idle_command(), *commands], repeat=51, status=(0, 1))
    rows = [["a process that does nothing", f"{idle.cpu * 1000:.2f}", "1.0", f"{idle.mib:.1f}", ""]]
    for kernel, cost in zip(kernels, costs, strict=True):
        ratio = cost.cpu / idle.cpu
        met = verdict(ratio <= MOST_TIMES_IDLE and cost.mib < MOST_MIB)
        name = kernel.name.split(".")[0]
        rows.append([name, f"{cost.cpu * 1000:.2f}", f"{ratio:.1f}", f"{cost.mib:.1f}", met])
    print_table(
        f"plan for seven targets (goal: {MOST_TIMES_IDLE} times idle, under {MOST_MIB} MiB)",
        ["kernel", "CPU ms", "times idle", "peak MiB", "goal"],
        rows,
    )


if __name__ == "__main__":
    main()
