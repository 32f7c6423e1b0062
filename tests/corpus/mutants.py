"""mutants.py SMEMPLAN FOLDER [WORD]: plants faults in the corpus that is in FOLDER, one at a time,
and counts how many `simulate` catches. Never run a mutant on a GPU: many hang.

Not every change is a fault. harmless.txt lists those that are none, each with its reason. One that
is neither caught nor listed is missed, and a listed one that fails is a false alarm."""

import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from corpus import in_parallel, kernels, simulate
from mutations import Body

MOST_OF_A_KIND = 2  # in one kernel
LEAST_CAUGHT = 0.95
# "with --arg" is inconclusive, and a fail once the arguments that were made up are given.
CAUGHT = ("fail", "with --arg", "undecided", "warning")
OUTCOMES = (*CAUGHT, "missed", "harmless", "false alarm", "broken")


def mutants(kernel):
    """A seeded sample. The number in a name such as "drop-barrier:3" counts from 0, in the PTX."""
    body = Body(kernel.ptx.read_text(), kernel.entry)
    by_kind = defaultdict(list)
    for kind, line, text in body.mutations():
        name = f"{kernel}/{kind}:{len(by_kind[kind])}"
        by_kind[kind].append((name, kind, kernel, body, line, text))
    for kind, some in by_kind.items():
        yield from random.Random(f"{kernel}{kind}").sample(some, min(len(some), MOST_OF_A_KIND))


def outcome(smemplan, kernel, sound):
    result = simulate(smemplan, kernel)
    if result.verdict in ("fail", "broken"):
        return result.verdict
    if len(result.findings) <= len(sound.findings):
        return "missed"
    if result.verdict == "pass":
        return "warning"
    told = simulate(smemplan, replace(kernel, flags=kernel.flags + result.chosen))
    return "with --arg" if told.verdict == "fail" else "undecided"


def run(smemplan, mutant, sound):
    _, _, kernel, body, line, text = mutant
    with tempfile.TemporaryDirectory() as folder:
        if kernel.input.is_dir():
            shutil.copytree(kernel.input, folder, dirs_exist_ok=True)
        ptx = Path(folder, kernel.ptx.name)
        ptx.write_text(body.with_line(line, text))
        return outcome(smemplan, replace(kernel, ptx=ptx), sound[kernel])


def harmless_names():
    """A line has a kernel, and then some of its mutants."""
    lines = Path(__file__).with_name("harmless.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return {f"{kernel}/{name}" for kernel, *names in rows for name in names}


def main(smemplan, folder, word=""):
    chosen = [m for kernel in kernels(Path(folder)) for m in mutants(kernel) if word in m[0]]
    sound = dict(in_parallel(lambda k: simulate(smemplan, k), list({m[2] for m in chosen})))
    if unsound := [str(kernel) for kernel, result in sound.items() if result.verdict != "pass"]:
        sys.exit(f"these do not pass as they are: {', '.join(sorted(unsound))}")
    harmless, counts = harmless_names(), defaultdict(Counter)
    for mutant, result in in_parallel(lambda mutant: run(smemplan, mutant, sound), chosen):
        name, kind, _, body, line, _ = mutant
        if name in harmless and result != "broken":
            result = "false alarm" if result in CAUGHT[:2] else "harmless"
        counts[kind][result] += 1
        if result not in (*CAUGHT[:2], "harmless"):
            print(f"{result}: {name}, line {line + 1}: {body.code[line][:80]}", flush=True)
    total = counts["all"] = sum(counts.values(), Counter())
    print(f"\n{'':14}", *(f"{name:>12}" for name in OUTCOMES))
    for kind, count in counts.items():
        print(f"{kind:14}", *(f"{count[name]:12}" for name in OUTCOMES))
    caught = sum(total[name] for name in CAUGHT)
    faulty = caught + total["missed"]
    print(f"\n{caught} of {faulty} faulty mutants were caught")
    enough = faulty and caught >= LEAST_CAUGHT * faulty
    return 0 if enough and not total["false alarm"] and not total["broken"] else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
