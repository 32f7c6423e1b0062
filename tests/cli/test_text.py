"""What the text reports of `plan` and `occupancy` say."""

import re
import unittest

from report_support import ATTENTION, KERNELS, buffer, layout
from support import CliTest

WIDE = {"COLUMNS": "400", "LC_ALL": "C.UTF-8"}
THREE = ["one", "two", "three"]
COLUMN = {"name": "tile", "type": "float", "shape": [32, 32], "access": [{"index": ["lane", 0]}]}


class ReportTest(CliTest):
    def text(self, *args, **options):
        """The report, with each run of spaces made one."""
        return re.sub(" +", " ", self.smemplan(*args, env=WIDE, **options).stdout)

    def report(self, content, *args, **options):
        return self.text("plan", self.write(content), *args, **options)


class Plan(ReportTest):
    def test_the_first_line_has_the_launch_bytes_and_the_verdict(self):
        first = self.text("plan", ATTENTION, "-t", "sm_90").splitlines()[0]
        self.assertEqual(first, "✓ attention: 98,320 launch bytes, fits sm_90")

    def test_real_kernels_agree_with_their_json(self):
        self.assertTrue(KERNELS)
        for path in KERNELS:
            args = ("plan", path, "-t", "sm_100a")
            plan = self.answer(*args, status=(0, 1))["targets"][0]
            text = self.text(*args, status=(0, 1))
            for b in plan["buffers"]:
                self.assertIn(f" {b['name']} {b['offset']:,} {b['bytes']:,} {b['align']:,} ", text)
            for point in [point for each in plan["handovers"] for point in each["points"]]:
                row = r"\n {after} .* {before}:[^;]* {from}→{to}\b".format_map(point)
                self.assertRegex(text, row)
            opt_in = "needed" if plan["needs_opt_in"] else "no"
            blocks = plan["occupancy"]["blocks_per_sm"]
            self.assertIn(f" sm_100a yes {plan['spare_bytes']:,} {opt_in} {blocks} ", text)

    def test_each_placement_is_shown_once(self):
        text = self.text("plan", ATTENTION)
        titles = re.findall("^Layout.*", text, re.M)
        expected = ["Layout for sm_80, sm_90 (STAGES=2)", "Layout for sm_89 (STAGES=1)"]
        self.assertEqual(titles, expected)

    def test_the_opt_in_call_is_printed_only_when_needed(self):
        call = "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 49153);"
        self.assertIn(call, self.report(layout(buffer("a", 49153))))
        self.assertNotIn("cudaFuncSetAttribute", self.report(layout(buffer("a", 49152))))
        too_large = self.report(layout(buffer("a", 300_000)), status=1)
        self.assertNotIn("cudaFuncSetAttribute", too_large)

    def test_a_plan_that_is_over_shows_every_term_and_the_peak(self):
        buffers = [
            buffer("a", 60_001, "one..two", align=128),
            buffer("b", 50_001, "two", align=128),
            buffer("c", 100, "three"),
        ]
        over = layout(*buffers, phases=THREE, static_bytes=17, targets=["sm_86", "sm_90"])
        text = self.report(over, status=1)
        self.assertIn("fits 1 of 2 targets", text)
        self.assertLess(text.index("Live at the peak, in two:"), text.index("\nLayout"))
        terms = text.split("\n sm_86\n")[1].splitlines()[:8]
        expected = [
            " a 60,001",
            " + b 50,001",
            " + padding and gaps 31",
            " + static variables 17",
            " + static padding 111",
            " = needed 110,161",
            " - limit 101,376",
            " = over by 8,785",
        ]
        self.assertEqual(terms, expected)
        self.assertRegex(text, "101,248 ━━ limit of sm_86, less the static bytes ━")
        self.assertIn("pads the static variables from 17 to 128 bytes", text)

    def test_static_storage(self):
        text = self.report(layout(buffer("a", 32768), storage="static"))
        self.assertIn("32,768 static bytes (launch with 0)", text)
        self.assertIn("To gain a block per SM, save 512 bytes", text)
        text = self.report(layout(buffer("a", 50_000), storage="static"), status=1)
        self.assertIn('With "storage": "dynamic"', text)

    def test_problems_are_listed_once_for_all_targets(self):
        needy = layout(buffer("a", 8), require={"assert": ["1 > 2"]}, targets=["sm_80", "sm_90"])
        text = self.report(needy, status=1)
        self.assertIn("fits both targets but has problems", text)
        self.assertEqual(len(re.findall(r"line \d+: all targets: .*\[assert\]", text)), 1)

    def test_the_table_says_why_a_block_cannot_launch(self):
        causes = {
            "too many static bytes": {"static_bytes": 60_000},
            "too many threads": {"block": [1, 1, 128]},
            "too many registers": {"block": 1024, "registers": 65},
            "bad cluster": {"cluster": 32},
        }
        for cause, keys in causes.items():
            text = self.report(layout(buffer("a", 8), **keys), status=1)
            self.assertRegex(text, f"sm_90 NO .* - {cause}\n")
            self.assertEqual("launches with at most 64 registers" in text, "registers" in keys)

    def test_handovers_say_what_they_need(self):
        buffers = [
            {"name": "bar", "type": "mbarrier", "live": "one", "fresh": True},
            buffer("tile", 1024, "two", swizzle=128, fresh=True),
        ]
        text = self.report(layout(*buffers, phases=THREE, cluster=2, loops=["one..two"]))
        self.assertIn("one cluster barrier, mbarrier.inval, fence.proxy.async two: bar→tile", text)
        self.assertIn("fence.proxy.async next one: tile→bar", text)
        self.assertNotIn("no loop was assumed", text)

    def test_clusters_show_their_cap_and_what_the_gpu_holds(self):
        name = self.write(layout(buffer("a", 8)) | {"block": 32, "cluster": 4})
        text = self.text("plan", name, "-t", "H100,H200")
        self.assertRegex(text, r"H100 SXM .* 8 +12.5% +992 +clusters")
        self.assertRegex(text, r"H200 .* 8 +12.5% +<=1,056 +clusters")
        self.assertNotIn("resident", self.report(layout(buffer("a", 8))))

    def test_reuse_without_a_loop_is_called_out(self):
        reused = layout(buffer("a", 64, "one"), buffer("b", 64, "two"), phases=THREE)
        self.assertIn("no loop was assumed", self.report(reused))
        self.assertNotIn("no loop was assumed", self.report(reused, "--no-overlap"))

    def test_assumptions_are_stated_and_givens_are_not(self):
        bare = {"buffers": [buffer("a", 64)]}
        text = self.report(bare, "-t", "sm_90")
        self.assertIn("A block of 256 threads was assumed", text)
        self.assertRegex(text, "Registers are unknown.* keep this occupancy: 32\\.")
        text = self.report(layout(buffer("a", 64), registers=32, barriers=1))
        self.assertNotRegex(text, "assumed|unknown|No target was named")
        self.assertIn("No target was named", self.report(bare))

    def test_measured_and_documented_are_kept_apart(self):
        small = layout(buffer("a", 64))
        self.assertNotIn("documented", self.report(small))
        self.assertIn("documented", self.report(small, "-t", "sm_86"))

    def test_the_saving_that_gains_a_block_is_exact(self):
        def blocks(size):
            return self.plan(layout(buffer("a", size)))["occupancy"]["blocks_per_sm"]

        text = self.report(layout(buffer("a", 80_000)))
        saving = int(re.search(r"per SM, save ([\d,]+) bytes", text)[1].replace(",", ""))
        self.assertEqual([blocks(80_000 - saving + 1), blocks(80_000 - saving)], [2, 3])

    def test_waves(self):
        big = layout(buffer("a", 200_000), targets=["H100"])
        self.assertIn("in exactly 2 waves of 132", self.report(big, "--grid", 264))
        self.assertIn(
            "in 2.50 waves of 132, the last one 50% full", self.report(big, "--grid", 330)
        )
        self.assertIn("Waves need an SM count", self.report(big, "--grid", 9, "-t", "sm_90"))

    def test_the_proof_or_the_gap(self):
        self.assertIn("64 bytes, proved minimal", self.report(layout(buffer("a", 64))))
        sizes = [(i * 37 % 101 + 1, 2 ** (i % 7), i % 11, i * 7 % 4) for i in range(60)]
        buffers = [
            buffer(f"b{i}", size, f"p{first}..p{first + more}", align=align)
            for i, (size, align, first, more) in enumerate(sizes)
        ]
        hard = layout(*buffers, phases=[f"p{i}" for i in range(14)])
        plan = self.plan(hard, "--effort", 0)
        self.assertFalse(plan["optimal"])
        gap = f"{plan['bytes'] - plan['lower_bound']:,} above the lower bound"
        self.assertIn(f"not proved minimal: {gap}", self.report(hard, "--effort", 0))


class Advice(ReportTest):
    def test_a_hold_has_its_cost_but_no_edit_is_offered(self):
        kept = buffer("kept", 60_000, ["one", "three"])
        content = layout(kept, buffer("b", 60_000, "two"), phases=THREE)
        text = self.report(content)
        self.assertRegex(text, r"kept is held through two\..*60,000 bytes.*3 instead of 1")
        self.assertNotIn("fresh", text)
        self.assertIn("░", text)
        kept["fresh"] = "three"
        self.assertNotRegex(self.report(content), "held|░")

    def test_buffers_that_save_only_together_are_given_one_saving(self):
        buffers = [buffer("a", 1000, "one"), buffer("b", 1000, "two")]
        text = self.report(layout(*buffers, phases=THREE, loops=["one..two"]))
        self.assertRegex(text, "(a is held through two; b through one|b is held through one; a)")
        self.assertEqual(re.findall("take up to (.*?) less", text), ["1,000 bytes"])

    def test_a_host_is_not_said_to_wait_where_its_alias_is_live(self):
        part = buffer("part", 8, "two", alias={"of": "host"})
        buffers = [buffer("host", 1000, ["one", "four"]), part, buffer("b", 1000, "three")]
        text = self.report(layout(*buffers, phases=[*THREE, "four"]))
        self.assertIn("host is held through three.", text)

    def test_too_many_buffers_for_advice(self):
        for count, said in ((1000, False), (1001, True)):
            text = self.report(layout(*(buffer(f"b{i}", 8) for i in range(count))))
            self.assertEqual("With over 1,000 buffers there is no advice" in text, said)

    def test_pins_are_compared_with_free_packing(self):
        pinned = [buffer("a", 1000, "one", offset=0), buffer("b", 600, "two", offset=1024)]
        text = self.report(layout(*pinned, phases=THREE))
        self.assertIn("1,624 bytes, proved minimal for these pins", text)
        self.assertIn("free packing takes 1,000 bytes and would save 624", text)

    def test_colliding_pins_are_drawn(self):
        text = self.report(layout(buffer("a", 64, offset=0), buffer("b", 64, offset=32)), status=1)
        self.assertIn("╳╳╳", text)
        self.assertIn("[pinned-overlap]", text)

    def test_wavefronts_against_the_ideal(self):
        text = self.report(layout(COLUMN))
        self.assertIn("tile[lane][0] 4 32 1 conflicts", text)
        self.assertIn('Set "pad": "auto"', text)
        self.assertNotIn('Set "pad"', self.report(layout(COLUMN | {"pad": 1})))

    def test_what_auto_padding_cost(self):
        text = self.report(layout(COLUMN | {"pad": "auto"}))
        self.assertIn("tile[lane][0] 4 1 1 conflict-free", text)
        self.assertIn("chose 1, for 1 wavefront in all instead of 32. It costs 128 bytes; ", text)

    def test_padding_that_costs_a_block_and_a_swizzle_that_does_not(self):
        access = [{"index": ["lane", 0], "bytes": 16}]
        tile = {"name": "t", "type": "half", "shape": [896, 64], "pad": "auto", "access": access}
        text = self.report(layout(tile))
        self.assertIn("unpadded, blocks per SM would be 2 instead of 1", text)
        self.assertIn('"swizzle": 128 would do as well', text)

    def test_per_thread_scratch(self):
        text = self.report(layout(buffer("stack", 1000, per_thread=True)))
        self.assertIn("sm_90 stack 1 block, 6.3% 16 blocks, 100% 232 (224 in whole warps)", text)
        self.assertIn("indexed only by constants belongs in registers", text)

    def test_spills_and_stack(self):
        log = self.write(
            "ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
            "ptxas info    : Function properties for k\n"
            "    512 bytes stack frame, 24 bytes spill stores, 40 bytes spill loads\n"
            "ptxas info    : Used 64 registers, used 1 barriers\n",
            "build.log",
        )
        said = "local memory: 512 bytes of stack, 24 of spill stores and 40 of spill loads"
        self.assertIn(said, self.report(layout(buffer("a", 64)), "--ptxas", log))
        self.assertIn(said, self.text("occupancy", "-t", "sm_90", "--threads", 64, "--ptxas", log))


class Bounds(ReportTest):
    def test_a_real_kernel_is_short(self):
        self.assertLess(self.text("plan", ATTENTION, "-t", "sm_90").count("\n"), 50)

    def test_many_buffers_and_phases_say_what_was_left_out(self):
        buffers = [buffer(f"b{i}", 16 + i % 50, f"p{i}") for i in range(3000)]
        text = self.report(layout(*buffers, phases=[f"p{i}" for i in range(3000)]))
        self.assertLess(text.count("\n"), 80)
        self.assertRegex(text, r"2,9\d\d .*buffers left out")
        self.assertRegex(text, "more handovers")

    def test_no_buffers(self):
        self.assertIn("0 launch bytes, fits", self.report(layout()))
        self.assertIn(" a 0 0 ", self.report(layout(buffer("a", 0))))


class Occupancy(ReportTest):
    LAUNCH = ("occupancy", "-t", "sm_90", "--threads", 256, "--registers", 64, "--dynamic", 40000)

    def test_the_answer_comes_first(self):
        text = self.text(*self.LAUNCH)
        self.assertIn("sm_90: 4 blocks, 32 warps (50%), limited by registers", text.splitlines()[0])

    def test_a_launch_that_is_too_large(self):
        text = self.text("occupancy", "-t", "sm_86", "--threads", 32, "--dynamic", 101377, status=1)
        self.assertIn("needs 101,377 bytes, 1 over the limit of 101,376", text)

    def test_the_hardware_and_the_calculator_under_a_carveout(self):
        args = ("occupancy", "-t", "sm_90", "--threads", 32, "--dynamic", 1024, "--carveout", 10)
        occupancy = self.answer(*args)["targets"][0]["occupancy"]
        both = f"{occupancy['blocks_per_sm']} against {occupancy['calculator_blocks_per_sm']}"
        self.assertIn(f"NVIDIA's calculator says: {both}", self.text(*args))
        self.assertNotIn("calculator", self.text(*args[:-2]))

    def test_a_sweep_draws_its_curve_and_marks_the_present_step(self):
        steps = {"threads": "225 256", "registers": "49 64", "shared": "0 45,568"}
        for axis, step in steps.items():
            text = self.text(*self.LAUNCH, "--sweep", axis)
            self.assertRegex(text, rf"\n {step} 4 32 50% .*◀ now\n")
            self.assertRegex(text, "└─*▲─*\n")

    def test_the_curve_is_as_high_as_the_occupancy(self):
        done = self.smemplan(*self.LAUNCH, "--sweep", "registers", env=WIDE)
        chart = [line for line in done.stdout.splitlines() if re.search("[┤│└]", line)]
        present = chart[-1].index("▲")
        heights = [sum(line[x : x + 1] == "█" for line in chart) for x in (present, present + 40)]
        self.assertEqual(heights, [4, 1])


if __name__ == "__main__":
    unittest.main()
