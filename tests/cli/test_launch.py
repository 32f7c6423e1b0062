"""Clusters, grids, register budgets and tensor memory, as plan and occupancy judge them."""

import random

import test_out_of_memory
from support import ROOT, CliTest


def codes(target):
    return [problem["code"] for problem in target["problems"]]


def remarks(target, severity):
    return " | ".join(one["message"] for one in target["remarks"] if one["severity"] == severity)


def of_bytes(count, **keys):
    return {"buffers": [{"name": "s", "type": "char", "count": count}], **keys}


def of_columns(count, **keys):
    return {"block": 128, "buffers": [{"name": "t", "space": "tensor", "columns": count}], **keys}


class LaunchTest(CliTest):
    def row(self, flags, status=0):
        return self.answer("occupancy", *flags.split(), status=status)["targets"][0]

    def text(self, *args, status=0):
        return self.smemplan(*args, status=status, env={"COLUMNS": "200"}).stdout


class Clusters(LaunchTest):
    def test_waves_count_whole_clusters(self):
        layout = of_bytes(200000, block=256, cluster=[4, 2], grid=[64, 2])
        got = self.plan(layout, target="H100")
        self.assertEqual((got["occupancy"]["resident_blocks"], got["waves"]), (120, 128 / 120))
        self.assertIn("1.07 waves of 120", self.text("plan", "k.smem.json", "-t", "H100"))

    def test_the_cap_is_a_limiter_and_requirements_go_by_it(self):
        layout = of_bytes(0, block=64, cluster=2, require={"min_blocks_per_sm": 9})
        got = self.plan(layout, status=1)
        figures = [got["occupancy"][key] for key in ("blocks_per_sm", "calculator_blocks_per_sm")]
        self.assertEqual((figures, got["occupancy"]["limiters"]), ([8, 32], ["clusters"]))
        self.assertIn("8 blocks per SM (limited by clusters)", got["problems"][0]["message"])
        self.assertEqual(self.plan(layout | {"cluster": 1})["occupancy"]["blocks_per_sm"], 32)

    def test_a_figure_is_exact_only_where_it_is_known(self):
        for flags, want in (
            ("-t H100 --cluster 8 --dynamic 200000", (120, True)),
            ("-t H200 --cluster 8 --dynamic 200000", (128, False)),
            ("-t B200 --cluster 2 --dynamic 200000", (148, True)),
            ("-t B200 --cluster 2", (148 * 8, False)),  # the cap of 8 was measured on sm_90 alone
            ("-t B200 --dynamic 200000", (148, True)),
            ("-t sm_90 --cluster 8", (None, False)),
        ):
            got = self.row(f"--threads 128 {flags}")["occupancy"]
            self.assertEqual((got["resident_blocks"], got["resident_exact"]), want, flags)

    def test_a_cluster_that_no_group_of_sms_holds(self):
        device = {"arch": "sm_90", "sm_count": 4, "max_cluster_size": 3}
        self.write(device | {"resident_clusters": [[4, 2, 0]]}, "gpu.json")
        got = self.row("-t gpu.json --threads 32 --cluster 3", status=1)
        self.assertEqual((codes(got), got["fits"]), (["bad-cluster"], False))
        self.assertIn("no group", got["problems"][0]["message"])


class Grids(LaunchTest):
    def test_each_dimension_just_under_and_over_its_limit(self):
        for grid, over in (([2**31 - 1], "x"), ([1, 65535], "y"), ([1, 1, 65535], "z")):
            self.assertEqual(codes(self.plan(of_bytes(1, grid=grid))), [])
            got = self.plan(of_bytes(1, grid=[*grid[:-1], grid[-1] + 1]), status=1)
            self.assertEqual(codes(got), ["bad-grid"])
            self.assertIn(f"{over} dimension", got["problems"][0]["message"])

    def test_the_largest_grid_of_all(self):
        self.assertEqual(codes(self.plan(of_bytes(1, grid=[2**31 - 1, 65535, 65535]))), [])

    def test_a_list_is_a_shape_and_a_number_is_a_count(self):
        self.assertEqual(codes(self.plan(of_bytes(1, cluster=[2, 2], grid=8))), [])
        flat = self.plan(of_bytes(1, cluster=[2, 2], grid=[8, 1]), status=1)
        self.assertEqual(codes(flat), ["bad-cluster"])

    def test_a_cooperative_grid_is_told_what_would_launch(self):
        layout = of_bytes(90000, block=256, registers=64, grid=216, cooperative=True)
        got = self.plan(layout, target="A100", status=1)
        self.assertEqual(codes(got), ["grid-not-resident"])
        self.assertRegex(
            got["problems"][0]["message"], "holds 108 .* at most 82,944 dynamic bytes$"
        )
        self.plan(layout | of_bytes(82944), target="A100")
        got = self.plan(layout | of_bytes(1, registers=129), target="A100", status=1)
        self.assertRegex(got["problems"][0]["message"], "that, or use at most 128 registers$")
        first_line = self.text("plan", "k.smem.json", "-t", "A100", status=1).splitlines()[0]
        self.assertIn("grid cannot launch", first_line)

    def test_a_grid_that_is_not_sure_to_launch_is_not_judged(self):
        for flags, words in (
            ("-t B200 --grid 640 --registers 32 --cluster 4", "may not launch"),
            ("-t sm_80 --grid 64 --registers 32", "count of SMs"),
        ):
            got = self.row(f"--threads 256 --cooperative {flags}", 1)
            self.assertEqual((codes(got), got["fits"]), (["not-judged"], False))
            self.assertIn(words, got["problems"][0]["message"])
        got = self.row("--threads 256 --cooperative -t A100 --grid 216")
        self.assertIn("only if the kernel has at most 128 registers", remarks(got, "warning"))
        sure = self.row("--threads 256 --cooperative -t A100 --grid 216 --registers 32")
        self.assertEqual(sure["remarks"], [])

    def test_cooperative_alone_answers_with_the_largest_grid(self):
        text = self.text("occupancy", "-t", "A100", "--threads", 256, "--cooperative")
        self.assertIn("the largest cooperative grid is 864 blocks", text.splitlines()[0])


class Budgets(LaunchTest):
    def judge(self, threads, budgets, more="", status=0):
        return self.row(f"-t sm_90a --threads {threads} --warpgroups {budgets} {more}", status)

    def test_the_pool_just_under_and_over(self):
        for threads, full, over, pool in (
            (384, "24,240,240", "32,240,240", 504),
            (512, "24,24,232,232", "24,24,232,240", 512),
            (640, "96,96,96,96,96", "96,96,96,96,104", 480),
            (384, "0,96,240", "0,104,240", 504),
        ):
            self.assertEqual(codes(self.judge(threads, full)), [])
            (problem,) = self.judge(threads, over, status=1)["problems"]
            self.assertRegex(problem["message"], f"would hang.* {pool + 8} .* pool is {pool} ")

    def test_the_pool_is_from_the_launchs_registers_rounded_up(self):
        self.judge(256, "24,232", "--registers 121")
        self.judge(256, "24,232", "--registers 120", status=1)

    def test_unknown_registers_are_the_most_that_launch(self):
        got = self.judge(384, "24,240,240")
        self.assertEqual((got["registers"], got["registers_assumed"]), (168, True))
        self.assertEqual(got["occupancy"]["blocks_per_sm"], 1)
        self.assertIn("161 to 168 registers", remarks(got, "warning"))
        self.assertIsNone(self.judge(384, "0,0,0")["registers"])

    def test_lists_that_setmaxnreg_does_not_take(self):
        for threads, budgets, words in (
            (256, "16,64", "24 to 256 in steps of 8"),
            (256, "24,264", "warpgroup 1 asks for 264"),
            (256, "28,64", "steps of 8"),
            (384, "24,240", "lists 2 budgets, but a block of 384 threads has 3"),
            (288, "64,64,24", "only 32 threads"),
        ):
            (problem,) = self.judge(threads, budgets, status=1)["problems"]
            self.assertEqual(problem["code"], "register-budget")
            self.assertIn(words, problem["message"])
        self.judge(288, "24,256,0")

    def test_support(self):
        flags = "--threads 384 --registers 168 --warpgroups 24,240,240 -t "
        self.assertEqual(codes(self.row(flags + "sm_89", status=1)), ["unsupported"])
        self.assertIn("sm_90a", remarks(self.row(flags + "H100"), "note"))
        for target in ("sm_90a", "sm_100f", "sm_120a"):
            self.assertEqual(self.row(flags + target)["remarks"], [])

    def test_bad_flags(self):
        for budgets in ("24,x", "24,,24", "24,-8", ",".join(["24"] * 9)):
            said = self.refused(
                "occupancy", "-t", "sm_90a", "--threads", 256, "--warpgroups", budgets
            )
            self.assertIn("--warpgroups", said)
        self.judge(1024, ",".join(["24"] * 8))


class TensorMemory(LaunchTest):
    def test_the_allocation_limits_the_blocks(self):
        for columns, blocks in ((1, 16), (33, 8), (256, 2), (257, 1), (512, 1)):
            got = self.plan(of_columns(columns), target="B200")
            occupancy = got["occupancy"]
            self.assertEqual(
                (occupancy["blocks_per_sm"], occupancy["calculator_blocks_per_sm"]), (blocks, 16)
            )
            self.assertIn("tensor_memory", occupancy["limiters"])
            self.assertEqual(
                (occupancy["resident_blocks"], occupancy["resident_exact"]), (148 * blocks, False)
            )
            self.assertIn("occupancy API", remarks(got, "note"))

    def test_too_many_columns_or_none_at_all(self):
        for columns, target, code in (
            (513, "sm_100a", "tensor-too-large"),
            (32, "sm_90a", "unsupported"),
            (32, "sm_120a", "unsupported"),
        ):
            got = self.plan(of_columns(columns), target=target, status=1)
            self.assertEqual((codes(got), got["fits"]), ([code], False))

    def test_pins_collide_in_columns(self):
        layout = of_columns(64)
        layout["buffers"] = [
            layout["buffers"][0] | {"name": name, "offset": at}
            for name, at in (("a", 0), ("b", 32))
        ]
        (problem,) = self.plan(layout, target="sm_100a", status=1)["problems"]
        self.assertIn("at columns 32 to 63", problem["message"])


class Limits(LaunchTest):
    def test_spare_bytes_are_against_the_limit_that_binds(self):
        for static, dynamic, limit, spare in (
            (65552, 0, 49152, -16400),
            (49152, 100, 166912, 117660),
            (49168, 200000, 166912, -82256),
        ):
            got = self.plan(of_bytes(dynamic, static_bytes=static), target="sm_80", status=(0, 1))
            self.assertEqual((got["limit_bytes"], got["spare_bytes"]), (limit, spare))

    def test_a_failed_assert_shows_its_values(self):
        layout = of_bytes(1, params={"S": 37}, require={"assert": ["S % 2 == 0"]})
        self.assertIn("S = 37", self.plan(layout, status=1)["problems"][0]["message"])

    def test_plan_and_occupancy_agree_on_random_launches(self):
        rng, seen = random.Random(1), set()
        for _ in range(80):
            keys = {
                "block": rng.choice([64, 256, 384, 1024, 1056]),
                "registers": rng.choice([32, 72, 168]),
                "cluster": rng.choice([1, 1, 2, 8, 17]),
                "grid": rng.choice([7, 128, 4096, 2**31]),
            }
            flags = [f"--{key}={value}".replace("block", "threads") for key, value in keys.items()]
            if rng.random() < 0.5:
                keys["cooperative"] = True
                flags.append("--cooperative")
            if rng.random() < 0.3:
                keys["warpgroups"] = [rng.choice([0, 24, 240]) for _ in range(3)]
                flags.append("--warpgroups=" + ",".join(map(str, keys["warpgroups"])))
            count, target = rng.choice([0, 40000, 150000]), rng.choice(["L4", "H100", "B200"])
            planned = self.plan(of_bytes(count, **keys), target=target, status=(0, 1))
            asked = self.row(f"-t {target} --dynamic {count} {' '.join(flags)}", status=(0, 1))
            for key in ("fits", "occupancy", "problems", "remarks", "spare_bytes", "waves"):
                self.assertEqual(planned.get(key), asked.get(key), (key, keys, target))
            seen.update(codes(asked))
        self.assertEqual(len(seen), 8, seen)


class OutOfMemory(CliTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_a_launch_with_every_problem(self):
        saved = ROOT / "tests/fuzz/seeds/device/h100_clusters.json"
        flags = ["--threads=384", "--cluster=4", "--grid=4000", "--cooperative"]
        flags += ["--warpgroups=40,240,240", "-t", f"{saved},A100 MIG 1g.5gb,Blackwell"]
        self.fail_each("occupancy", *flags, status=1)
