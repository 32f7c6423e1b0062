"""What the benchmarks share: the cost of a child process, and tables. SMEMPLAN names the binary."""

import functools
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SMEMPLAN", ROOT / "build/smemplan")).resolve()

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)  # for generated inputs; removed at exit


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    mib: float  # peak resident memory
    status: int  # negative for a signal
    stdout: str
    stderr: str


@functools.cache
def _compile(name, code):
    program = SCRATCH / name
    compiler = os.environ.get("CC", "cc").split()
    subprocess.run([*compiler, "-O2", "-xc", "-", "-o", program], input=code, text=True, check=True)
    return program


def idle_command():
    """A dynamically linked C program that does nothing."""
    return [_compile("idle", "int main(void) { return 0; }\n")]


def _run_once(command, status, cwd):
    launcher = _compile("measured", Path(__file__).with_name("measured.c").read_text())
    report = SCRATCH / "cost"
    done = subprocess.run(
        [launcher, report, *map(str, command)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    code, cpu, kib = report.read_text().split()
    wanted = (status,) if isinstance(status, int) else status
    if wanted is not None and int(code) not in wanted:
        raise SystemExit(f"{' '.join(map(str, command))} exited {code}\n{done.stderr[:2000]}")
    return Cost(float(cpu), int(kib) / 1024, int(code), done.stdout, done.stderr)


def compare(commands, repeat=1, status=0, cwd=None):
    """Each command's median CPU time and highest peak, run by turns so that noise hits all alike.

    An exit status outside `status` (a number, a tuple, or None for any) ends the benchmark.
    """
    rounds = [[_run_once(command, status, cwd) for command in commands] for _ in range(repeat)]
    return [
        replace(runs[-1], cpu=statistics.median(r.cpu for r in runs), mib=max(r.mib for r in runs))
        for runs in zip(*rounds, strict=True)
    ]


def measure(command, repeat=1, status=0, cwd=None):
    """The same for one command."""
    return compare([command], repeat, status, cwd)[0]


def given_path(variable):
    """The path in an environment variable such as PACKING, or None."""
    value = os.environ.get(variable)
    return Path(value).absolute() if value else None


def verdict(met):
    return "met" if met else "MISSED"


def print_table(title, heads, rows):
    """A Markdown table, with every column but the first aligned to the right."""
    cells = [[str(cell) for cell in row] for row in [heads, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]])
    print(f"\n{title}\n")
    for first, *rest in cells:
        padded = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print("| " + " | ".join(padded) + " |", flush=True)
