"""Over random binaries and flags, taking information away never turns a failure into a tick."""

import collections
import random
from dataclasses import dataclass, replace

from scan_support import (
    Kernel,
    ScanTest,
    entry,
    fatbin,
    image,
    library,
    ptx,
    static_library,
    wheel,
)


@dataclass(frozen=True)
class Case:
    """The GPUs that the kernels run on are the same in each of a case's poorer forms."""

    kernels: tuple
    archs: tuple
    target: int
    rule: tuple  # the items of a launch for the first kernel
    flags: tuple
    old_kernels: tuple  # of a baseline, if any
    form: str = "cubin"
    cuda: int = 128
    container: str = "library"
    rule_name: str = "k0"
    baseline: str = "old"


def random_kernel(dice, symbol):
    bounds = dice.choice([0, 0, 256])
    return Kernel(
        symbol,
        registers=dice.choice([32, 64, 128, 255]),
        static=dice.choice([0, 4096, 40000]),
        stack=dice.choice([0, 0, 0, 16]),
        barriers=dice.choice([1, 16]),
        bounds=bounds,
        uses_dynamic=True,
    )


def random_case(dice):
    kernels = tuple(random_kernel(dice, f"k{i}") for i in range(dice.randint(1, 2)))
    target = dice.choice([80, 86, 90, 120])
    rule = {
        "threads": dice.choice([64, 256, 512]),
        "dynamic_bytes": dice.choice([0, 30000, 90000]),
        "min_blocks_per_sm": dice.choice([0, 1, 2, 6]),
    }
    flags = dice.choice([(), (), (), ("--driver", 520), ("--driver", 570), ("--require", "native")])
    old = (random_kernel(dice, "k0"), *kernels[1:]) if dice.random() < 0.3 else ()
    return Case(kernels, (75, target), target, tuple(rule.items()), flags, old)


def binary(case, kernels):
    def code(arch):
        if case.form == "ptx":
            return ptx(arch, *kernels, version="8.7")
        if case.form == "unknown" and arch == case.target:
            return entry(arch, b"code", kind=0x4000)
        if case.form == "unlinked":  # the link would add the registers and the bytes
            early = (replace(k, registers=24, static=0, stack=0) for k in kernels)
            return image(arch, *early, linked=False, cuda=case.cuda)
        return image(arch, *kernels, cuda=case.cuda)

    section = "__nv_relfatbin" if case.form == "unlinked" else ".nv_fatbin"
    content = library(fatbin(*map(code, case.archs)), section=section)
    if case.container == "wheel":
        return wheel({"_C.so": content})
    return static_library({"k.o": content}) if case.container == "archive" else content


def poorer_forms(case):
    for form in ("ptx", "unlinked", "unknown"):
        yield form, replace(case, form=form)
    for container in ("wheel", "archive"):
        yield container, replace(case, container=container)
    yield "no CUDA version", replace(case, cuda=0)
    yield "a misspelt kernel", replace(case, rule_name="k00")
    if case.old_kernels:
        yield "a saved baseline", replace(case, baseline="saved")
        yield "one saved for another GPU", replace(case, baseline="narrow")


class LessInformation(ScanTest):
    def run_case(self, case, *more):
        self.write(binary(case, case.kernels), "new")
        self.write([{"kernel": case.rule_name} | dict(case.rule)], "launches")
        # Every kernel has a stated launch, or what the link adds would be nobody's question.
        flags = ["-t", f"sm_{case.target}", "--launches", "launches", "--dynamic", 0, *case.flags]
        if case.old_kernels:
            self.write(binary(replace(case, form="cubin"), case.old_kernels), "old")
            if case.baseline != "old":
                only = ["-t", "sm_75"] * (case.baseline == "narrow")
                saved = self.smemplan("scan", "old", "-f", "json", *only, status=(0, 1))
                self.write(saved.stdout, case.baseline)
            flags += ["--baseline", case.baseline]
        return self.smemplan(
            "scan", "new", *flags, *more, status=(0, 1, 2), env={"LC_ALL": "C.UTF-8"}
        )

    def test_a_failure_never_becomes_a_tick(self):
        dice, seen = random.Random(20), collections.Counter()
        for _ in range(90):
            case = random_case(dice)
            whole = self.run_case(case)
            seen[whole.returncode] += 1
            self.assertEqual(whole.stdout.startswith("✓"), whole.returncode == 0, case)
            for what, poorer in poorer_forms(case) if whole.returncode else ():
                done = self.run_case(poorer)
                self.assertNotEqual(done.returncode, 0, (what, case, whole.stdout, done.stdout))
                self.assertNotIn("✓", done.stdout, (what, case))
                seen[done.stdout[:1]] += 1
        self.assertGreater(min(seen[0], seen[1], seen["?"], seen["✗"]), 10, seen)

    def test_a_launch_that_fails_is_not_said_to_run_once_it_is_unstated(self):
        dice, failures = random.Random(21), 0
        for _ in range(60):
            case = replace(random_case(dice), flags=("--threads", 32), old_kernels=())
            if self.run_case(case).returncode == 0:
                continue
            failures += 1
            rule = dict(case.rule)
            for key in ("threads", "dynamic_bytes"):
                self.write([{"kernel": "k0"} | rule | {key: None}], "launches")
                args = ("scan", "new", "-t", f"sm_{case.target}", "--launches", "launches")
                self.assertNotIn("runs on", self.smemplan(*args, status=(0, 1)).stdout, (key, case))
        self.assertGreater(failures, 15)
