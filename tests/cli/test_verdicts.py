"""Yes is said only to what was judged: by plan, check, fit and occupancy alike."""

import json
import random
from collections import Counter

from scan_support import Kernel, cubin
from support import SANITIZED, CliTest

UTF8 = {"LC_ALL": "C.UTF-8", "COLUMNS": "300"}
SMALL = {"block": 256, "buffers": [{"name": "a", "type": "float", "count": 64}]}
REUSED = {
    "block": 256,
    "phases": ["p", "q"],
    "buffers": [{"name": n, "type": "int", "count": 64, "live": n} for n in "pq"],
}
TEMPLATE = {
    "types": {"T": "half"},
    "params": {"S": 2, "N": 8192},
    "template": ["T", "S"],
    "instances": [{"T": "float"}],
    "block": 512,
    "buffers": [{"name": "a", "type": "T", "count": "N", "stages": "S"}],
}
OF_HALF, OF_FLOAT, OF_DOUBLE = (f"_Z4gemmI{t}Li2EEvv" for t in ("6__half", "f", "d"))


def codes(plan):
    return [problem["code"] for problem in plan["problems"]]


class VerdictTest(CliTest):
    def binary(self, *kernels, arch=90, **options):
        return ["--binary", self.write(cubin(arch, *kernels, **options), "k.cubin")]

    def headline(self, *args, **options):
        return self.smemplan(*args, env=UTF8, **options).stdout.splitlines()[0]


class Launches(VerdictTest):
    def test_fits_is_about_the_whole_launch(self):
        for keys, target, code, outcome in [
            ({"grid": [1, 70000]}, "H100", "bad-grid", "fails"),
            ({"grid": 2000, "cooperative": 1}, "H100", "grid-not-resident", "fails"),
            ({"grid": 10**8, "cooperative": 1}, "sm_90", "grid-not-resident", "fails"),
            ({"grid": 500, "cooperative": 1}, "sm_90", "not-judged", "not-judged"),
            ({"registers": 64, "warpgroups": [24, 240]}, "H100", "register-budget", "fails"),
        ]:
            flags = [self.write(SMALL | keys), "-t", target]
            got = self.answer("plan", *flags, status=1)
            (plan,) = got["targets"]
            self.assertEqual((codes(plan), plan["fits"], got["outcome"]), ([code], False, outcome))
            self.assertEqual(self.answer("check", *flags, status=1)["outcome"], outcome)
            self.assertEqual(self.headline(*flags, status=1)[0], "✗" if outcome == "fails" else "?")

    def test_a_requirement_says_for_which_registers_it_holds(self):
        layout = SMALL | {"require": {"min_blocks_per_sm": 3}}
        self.assertEqual(self.plan(layout)["only_if"], {"max_registers": 80})
        self.assertIn("with at most 80 registers", self.headline("k.smem.json", "-t", "sm_90"))
        said = self.smemplan("check", "k.smem.json", "-t", "sm_90", "--strict", status=1).stdout
        self.assertRegex(said, r"warning: .*at most 80 registers.*\[not-judged\]")
        self.assertEqual(self.plan(layout | {"registers": 80})["remarks"], [])
        self.plan(layout | {"registers": 81}, status=1)

    def test_blocks_per_sm_need_the_blocks_size(self):
        layout = {"require": {"min_blocks_per_sm": 9}, "buffers": []}
        self.assertEqual(codes(self.plan(layout, status=1)), ["not-judged"])
        self.assertIn("min-blocks", codes(self.plan(layout | {"static_bytes": 40000}, status=1)))

    def test_occupancy_says_how_many_barriers_it_holds_for(self):
        flags = ["occupancy", "-t", "RTX5090", "--threads", 32, "--registers", 32]
        self.assertRegex(self.headline(*flags), "24 blocks.* at most 1 barrier$")
        self.assertNotIn("at most", self.headline(*flags, "--barriers", 1))


class Kernels(VerdictTest):
    def test_a_kernel_that_is_not_the_layouts(self):
        for layout, kernel, wanted in [
            (SMALL | {"cluster": 2}, Kernel(cluster=4), ["bad-cluster"]),
            (SMALL | {"cluster": 1}, Kernel(cluster=4), ["bad-cluster"]),
            (SMALL | {"cluster": [2, 2]}, Kernel(cluster=4), ["bad-cluster"]),
            (SMALL | {"cluster": 4}, Kernel(cluster=4), []),
            (REUSED, Kernel(), ["layout-mismatch"]),
            (REUSED, Kernel(barriers=1), []),
            (REUSED | {"block": 32}, Kernel(), []),
            (SMALL | {"storage": "static"}, Kernel(), ["layout-mismatch"]),
            (SMALL | {"storage": "static"}, Kernel(static=256), []),
        ]:
            plan = self.plan(layout, *self.binary(kernel), status=len(wanted))
            self.assertEqual(codes(plan), wanted, (layout, kernel))

    def test_unlinked_code_is_not_judged(self):
        plan = self.plan(SMALL, *self.binary(Kernel(), linked=False), status=1)
        self.assertEqual((codes(plan), plan["fits"]), (["not-judged"], False))

    def test_each_instance_takes_its_own_kernel(self):
        flags = [self.write(TEMPLATE), "-t", "H100", "--kernel", "gemm"]
        kernels = [Kernel(OF_FLOAT, 200), Kernel(OF_HALF, 40), Kernel(OF_DOUBLE, 64)]
        own, other = self.answer("plan", *flags, *self.binary(*kernels), status=1)["targets"]
        self.assertEqual((own["registers"], other["registers"]), (40, 200))
        self.assertEqual((codes(own), codes(other)), ([], ["too-many-registers"]))
        self.assertIn("gemm<double, 2>", own["remarks"][-1]["message"])

    def test_an_instance_with_no_kernel_is_not_judged_unless_another_was_asked_for(self):
        flags = ["check", self.write(TEMPLATE), "-t", "H100", *self.binary(Kernel(OF_HALF))]
        self.assertEqual(self.answer(*flags, status=1)["outcome"], "not-judged")
        self.smemplan(*flags, "--kernel", OF_HALF)


class Fit(VerdictTest):
    def fit(self, layout, *flags, **options):
        return self.answer("fit", self.write(layout), "-t", "sm_86", *flags, **options)["targets"][
            0
        ]

    def test_every_instance_must_fit(self):
        got = self.fit(TEMPLATE, "--vary", "S=1..12")
        self.assertEqual((got["best"]["params"], got["near_miss"]["params"]), ({"S": 3}, {"S": 4}))
        self.assertEqual(got["near_miss"]["over_bytes"], 4 * 32768 - 101376)

    def test_it_offers_exactly_what_check_takes(self):
        rng = random.Random(3)
        for _ in range(8):
            options = [{"T": "float"}, {"T": "double", "S": 1}, {"S": "N / 4096"}, {"T": "char"}]
            layout = TEMPLATE | {"instances": rng.sample(options, 2), "block": 128}
            layout["require"] = {"min_blocks_per_sm": rng.choice([0, 2])}
            flags = ["--vary", "S=1..4", "--vary", "N=4096,12288"]
            listed = self.fit(layout, *flags, "--all")
            for row in listed.pop("all"):
                defines = [f"-D{name}={value}" for name, value in row["params"].items()]
                self.smemplan("check", "k.smem.json", "-t", "sm_86", *defines, status=1 - row["ok"])
            self.assertEqual(self.fit(layout, *flags), listed)

    def test_the_near_miss_is_counted_from_the_requirements(self):
        layout = {"params": {"N": 1}, "block": 256}
        layout["buffers"] = [{"name": "a", "type": "char", "count": "N * 1000"}]
        for flags, limit in (["--max-bytes", "48K"], 49152), (["--min-blocks", 2], 50176):
            miss = self.fit(layout, "--vary", "N=1..200", *flags)["near_miss"]
            first = limit // 1000 + 1
            self.assertEqual(
                (miss["params"], miss["over_bytes"]), ({"N": first}, first * 1000 - limit)
            )
        # No size gives seven blocks of eight warps.
        got = self.fit(layout, "--vary", "N=1..200", "--min-blocks", 7, status=1)
        self.assertIsNone(got["near_miss"])

    def test_the_winner_says_for_which_registers_it_holds(self):
        got = self.fit(TEMPLATE, "--vary", "S=1", "--min-blocks", 3)
        self.assertEqual(got["only_if"], {"max_registers": 40})

    def test_a_column_of_remarks_but_not_one_of_values(self):
        def table(heading, *cells):
            return [
                "--candidates",
                self.write("S,{}\n9,{}\n2,{}\n".format(heading, *cells), "c.csv"),
            ]

        self.assertEqual(
            self.fit(TEMPLATE, *table("why", "2nd try", ""))["best"]["params"], {"S": 2}
        )
        for column in ("M", 1, 2), ("kind", "half", "float"), ("on", "true", ""):
            said = self.refused("fit", "k.smem.json", "-t", "sm_86", *table(*column))
            self.assertIn("no param or type", said)


class Limits(VerdictTest):
    def spare(self, target, size, status):
        flags = ["-t", target, "--threads", 256, "--dynamic", size]
        return self.answer("occupancy", *flags, status=status)["targets"][0]["spare_bytes"]

    def test_sm_107_has_an_oversized_mode_and_exclusive_columns(self):
        self.assertEqual(self.spare("sm_107a", 334848, 0), 0)
        self.assertEqual(self.spare("sm_107a", 334849, 1), -1)
        for target, columns, status in ("sm_107a", 576, 0), ("sm_107a", 580, 1), ("B200", 576, 1):
            layout = {"buffers": [{"name": "t", "space": "tensor", "columns": columns}]}
            self.plan(layout, target=target, status=status)

    def test_a_device_file_with_only_an_opt_in_gets_that_limit(self):
        for arch in "sm_86", "sm_107":
            for limit in 65536, 300032, 400384:
                file = self.write({"arch": arch, "shared_per_block_optin": limit}, "gpu.json")
                self.assertEqual(self.spare(file, limit, 0), 0)
                self.assertEqual(self.spare(file, limit + 1, 1), -1)

    def test_names_that_people_use(self):
        buffers = [{"name": t + "s", "type": t} for t in ("ulong", "uint", "ushort", "uchar")]
        sizes = [buffer["bytes"] for buffer in self.plan({"buffers": buffers})["buffers"]]
        self.assertEqual(sizes, [8, 4, 2, 1])
        file = self.write({"buffers": [{"name": "a", "type": "ulong long"}]})
        self.assertNotIn("'long long'", self.refused(file, "-t", "sm_90"))
        self.assertIn("sm_107", self.refused("occupancy", "--threads", 32, "-t", "Rubin"))


class LessInformation(VerdictTest):
    """A launch that fails is asked about again with some of its facts withheld. The answer must not
    be yes, unless it states a condition that the withheld facts break."""

    def random_case(self, rng):
        size = rng.choice([64, 2000, 30000, 45000, 110000])
        kernel = Kernel(
            registers=rng.choice([32, 64, 128, 168, 255]), barriers=rng.choice([1, 4, 16])
        )
        layout = {"block": rng.choice([32, 128, 384, 1024])}
        layout["buffers"] = [{"name": "a", "type": "char", "count": size}]
        kind = rng.random()
        if kind < 0.35:
            layout["require"] = {"min_blocks_per_sm": rng.choice([2, 3, 8])}
        elif kind < 0.7:
            layout |= {"cooperative": True, "grid": rng.choice([100, 264, 600, 4000])}
        elif kind < 0.85:
            layout |= {"block": 384, "warpgroups": [24, rng.choice([96, 240]), 232]}
        return layout, kernel, rng.choice([("H100", 90), ("A100", 80), ("RTX5090", 120)])

    def ask(self, command, layout, kernel, gpu, withheld):
        """Whether the answer is yes, and the conditions that it states."""
        product, arch = gpu
        flags = ["-t", f"sm_{arch}" if "product" in withheld else product]
        if "kernel" not in withheld:
            flags += self.binary(kernel, arch=arch, linked="link" not in withheld)
        layout = {key: value for key, value in layout.items() if key not in withheld}
        if command == "occupancy":
            flags += ["--threads", layout["block"], "--dynamic", layout["buffers"][0]["count"]]
            flags += ["--cooperative"] * ("cooperative" in layout)
            flags += ["--grid", layout["grid"]] if "grid" in layout else []
            if "warpgroups" in layout:
                flags += ["--warpgroups", ",".join(map(str, layout["warpgroups"]))]
        else:
            flags += [self.write(layout | {"params": {"N": 1}})]
            flags += ["--vary", "N=1"] * (command == "fit")
        done = self.smemplan(command, *flags, "-f", "json", status=(0, 1))
        got = json.loads(done.stdout)
        yes = done.returncode == 0
        self.assertEqual((got["ok"], got["outcome"] == "holds"), (yes, yes))
        if command in ("plan", "occupancy"):
            self.assertEqual(self.headline(command, *flags, status=(0, 1))[0] == "✓", yes)
        return yes, got.get("files", [got])[0]["targets"][0]["only_if"]

    def test_a_failure_never_becomes_a_plain_yes(self):
        rng, seen = random.Random(20), Counter()
        for _ in range(100 if SANITIZED else 400):
            layout, kernel, gpu = self.random_case(rng)
            command = rng.choice(
                ["plan", "check", "fit"] + ["occupancy"] * ("require" not in layout)
            )
            if self.ask(command, layout, kernel, gpu, [])[0]:
                continue
            facts = ["kernel", "kernel", "link", "product"]
            facts += ["block"] * (command != "occupancy" and "warpgroups" not in layout)
            facts += ["grid"] * (command != "occupancy")
            withheld = rng.sample(facts, rng.randint(1, 2))
            yes, only_if = self.ask(command, layout, kernel, gpu, withheld)
            truth = {"registers": kernel.registers, "barriers": kernel.barriers}
            truth |= {"threads": layout["block"], "grid": layout.get("grid", 0)}
            broken = [
                key
                for key, bound in only_if.items()
                if (truth[key[4:]] > bound if key.startswith("max") else truth[key[4:]] < bound)
            ]
            self.assertTrue(broken or not yes, (command, layout, kernel, gpu, withheld, only_if))
            seen["conditional" if yes else "no"] += 1
        self.assertGreater(min(seen["conditional"], seen["no"]), 5, seen)
