"""corpus.py SMEMPLAN FOLDER [WORD]: simulates each kernel that `make corpus` compiled into FOLDER,
or those with WORD in their name. All are sound, so each must pass with no error."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Kernel:
    family: str  # "cub_sums", "triton_sm90"
    name: str
    ptx: Path
    entry: str
    flags: tuple = ()

    @property
    def input(self):
        """A Triton kernel runs from its cache."""
        return self.ptx.parent if self.family.startswith("triton") else self.ptx

    def __str__(self):
        return f"{self.family}/{self.name}"


def kernels(folder):
    """Those of a .cu file have their block in their name, and are told to use known values."""
    for ptx in sorted(folder.glob("*.ptx")):
        for entry, name, block in re.findall(r"\.entry ((\w+)_b(\d+x\d+x\d+))\(", ptx.read_text()):
            flags = ("--kernel", entry, "--threads", block, "--arg", "2=1")
            yield Kernel(ptx.stem, name, ptx, entry, flags)
    for ptx in sorted(folder.glob("triton_*/*/*/*.ptx")):
        yield Kernel(ptx.parents[2].name, ptx.parents[1].name, ptx, ptx.stem)


@dataclass(frozen=True)
class Result:
    verdict: str
    findings: list
    unseen: list
    chosen: tuple = ()  # flags that give the numbers which were made up


def simulate(smemplan, kernel):
    command = [smemplan, "simulate", kernel.input, *kernel.flags, "--format", "json", "-j", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return Result("broken", [], [f"status {done.returncode}: {done.stderr.strip()}"])
    (launch,) = json.loads(done.stdout)["launches"]
    return Result(
        launch["verdict"],
        [f"{f['severity']} {f['code']}: {f['message']}" for f in launch["findings"]],
        launch["unseen"],
        tuple(
            f"--arg={a['argument']}={a['value']}" for a in launch["made_up"] if a["value"].isdigit()
        ),
    )


def in_parallel(work, items):
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count())) as pool:
        yield from zip(items, pool.map(work, items), strict=True)


def main(smemplan, folder, word=""):
    runs = list(kernels(Path(folder)))
    runs += [replace(k, name=f"{k.name} (made up)", flags=k.flags[:-2]) for k in runs if k.flags]
    runs = [kernel for kernel in runs if word in str(kernel)]
    verdicts = Counter()
    for kernel, result in in_parallel(lambda kernel: simulate(smemplan, kernel), runs):
        verdicts[result.verdict] += 1
        if result.verdict != "pass" or result.findings:
            print(
                f"{kernel}: {result.verdict}",
                *result.findings,
                *result.unseen,
                sep="\n    ",
                flush=True,
            )
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return 0 if set(verdicts) == {"pass"} else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
