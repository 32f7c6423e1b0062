"""A header refuses run-time values and unlisted instances exactly where `fit` does."""

import json
import random

from header_support import STRICT, TRAPS, HeaderTest, buffer

TARGETS = ["sm_60", "sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
LIMITS = {"too-many-threads", "too-many-registers", "bad-grid", "min-blocks", "max-bytes"}


def random_layout(rng, name, template):
    """It has one buffer, so that no stacking can be looser than a plan."""
    layout = {"name": name, "params": {"A": 1, "B": 1}, "buffers": [buffer("a", "A", align=64)]}
    layout["template" if template else "runtime"] = ["A", "B"]
    layout["targets"] = rng.sample(TARGETS, rng.randint(1, 3))
    layout["block"] = rng.choice([128, "B * 8", [2, 1, "B"], ["B", 3]])
    choices = {
        "registers": [40, 72, "arch >= 80 ? 128 : 32", *["24 + B * 2"] * template],
        "static_bytes": [1, 3000, *["B * 9"] * template],
        "carveout": [0, 30, 70, *["B % 101"] * template],
        "barriers": [0, 7],
        "grid": ["B * 2", [2, "A * 4"], "A * 200000"],
    }
    if min(int(target[3:]) for target in layout["targets"]) >= 90:
        choices["cluster"] = [2, *["B % 20 + 1", [2, "B % 10 + 1"]] * template]
    layout |= {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.5}
    wants = {"min_blocks_per_sm": [2, 3, 9, "B / 8", "arch / 30"], "max_bytes": [40000, "B * 4000"]}
    layout["require"] = {key: rng.choice(all) for key, all in wants.items() if rng.random() < 0.6}
    return layout


class Limits(HeaderTest):
    def cases(self, seed, template):
        """Layouts that have a header, each with values and the problems that `fit` sees in them."""
        rng, cases = random.Random(seed), []
        while len(cases) < 24:
            layout = random_layout(rng, f"k{len(cases)}", template)
            flags = ["-o", f"{layout['name']}.h"]
            if self.smemplan("header", self.write(layout), *flags, status=(0, 1, 2)).returncode:
                continue
            sizes = [rng.randint(1, 2 ** rng.randint(8, 15)) for _ in range(60)]
            values = [{"A": size, "B": rng.randint(1, 2 ** rng.randint(3, 8))} for size in sizes]
            flags = ["--candidates", self.write(values, "values.json"), "--all"]
            targets = self.answer("fit", "k.smem.json", *flags, status=(0, 1))["targets"]
            for i, each in enumerate(values):
                each["problems"] = {target["all"][i]["problem"] for target in targets} - {None}
            cases.append((layout, values))
        return cases

    def compare(self, cases, accepted):
        """Gives the problems that were the only reason for a refusal."""
        asked = [(layout, each) for layout, values in cases for each in values]
        reasons = set()
        for (layout, each), yes in zip(asked, accepted, strict=True):
            if "too-large" not in each["problems"]:  # that is for k_prepare() to find
                self.assertEqual(yes, not each["problems"], f"{json.dumps(layout)} {each}")
                reasons |= each["problems"] if len(each["problems"]) == 1 else set()
        self.assertGreater(sum(accepted), len(asked) // 5)
        return reasons

    def test_run_time_values(self):
        cases = self.cases(1, template=False)
        calls = [(i, (v["A"], v["B"])) for i, (_, values) in enumerate(cases) for v in values]
        got = self.layouts_for([layout for layout, _ in cases], calls)
        self.compiles()
        self.assertLessEqual(LIMITS, self.compare(cases, [each["bytes"] >= 0 for each in got]))

    def test_unlisted_instances(self):
        cases = self.cases(2, template=True)
        code = "#include <cstdio>\n" + "".join(f'#include "{k["name"]}.h"\n' for k, _ in cases)
        code += "int main() {\n"
        for layout, values in cases:
            call = f"{layout['name']}_impl_figures_for"
            code += "".join(f'printf("%d ", {call}({v["A"]}, {v["B"]}).broken);\n' for v in values)
        self.command("g++", *STRICT, *TRAPS, self.write(code + "}\n", "use.cpp"), "-o", "use")
        accepted = [rule == "0" for rule in self.command("use").split()]
        self.assertLessEqual(LIMITS | {"bad-cluster"}, self.compare(cases, accepted))

    def test_a_static_assert_names_the_limit(self):
        layout = {"name": "k", "params": {"N": 1, "T": 32, "C": 1}, "template": ["N", "T", "C"]}
        layout |= {"block": "T", "cluster": "C", "buffers": [buffer("a", "N", "char")]}
        layout["require"] = {"min_blocks_per_sm": 2}
        self.header(layout, "-t", "H100")
        wrong = {
            "115713, 32, 1": "an SM of H100 SXM holds fewer blocks than 'min_blocks_per_sm'",
            "1, 1025, 1": "a block may have at most 1024 threads",
            "1, 32, 17": "a cluster may have at most 16 blocks",
        }
        code = '#include "k.h"\nk_smem<115712, 1024, 16> largest;\n'
        self.command("g++", "-fsyntax-only", self.write(code, "use.cpp"))
        code += "".join(f"k_smem<{arguments}> k{i};\n" for i, arguments in enumerate(wrong))
        said = self.command("g++", "-fsyntax-only", self.write(code, "use.cpp"), fails=True)
        for message in wrong.values():
            self.assertIn(message, said)

    def test_with_no_target_only_what_no_gpu_holds_is_refused(self):
        layout = {"name": "k", "params": {"N": 1, "T": 1}, "runtime": ["N", "T"], "block": "T"}
        self.header(layout | {"buffers": [buffer("a", "N", "char")]})
        got = self.layouts_for([layout], [(0, (200000, 1024)), (0, (1, 1025))])
        self.assertEqual([each["bytes"] for each in got], [200000, -1])

    def test_a_traced_header_is_held_by_its_real_size(self):
        layout = {"name": "k", "params": {"N": 8}, "runtime": ["N"], "require": {"max_bytes": 100}}
        self.header(layout | {"buffers": [buffer("a", "N", "char")]}, "--trace")
        fits, over = self.layouts_for([layout], [(0, (100,)), (0, (101,))])
        self.assertEqual((fits["bytes"] > 100, over["bytes"]), (True, -1))

    def test_the_header_is_stale_once_a_limit_changes(self):
        layout = {"name": "k", "params": {"N": 8}, "runtime": ["N"], "targets": ["sm_90"]}
        layout |= {"block": 64, "buffers": [buffer("a", "N")], "require": {"min_blocks_per_sm": 2}}
        self.header(layout)
        self.passes(layout | {"targets": ["sm_90", "H200"]})
        for change in (
            {"require": {"min_blocks_per_sm": 3}},
            {"require": {"min_blocks_per_sm": 2, "max_bytes": 999}},
            {"targets": ["sm_90", "sm_86"]},
            {"static_bytes": 64},
            {"registers": 40},
        ):
            self.stale(layout | change, "other values than the planned")
