"""What each key of the layout file means, and the verdicts on it."""

import csv

from support import ROOT, CliTest


def chars(count, name="a", **keys):
    return {"name": name, "type": "char", "count": count, **keys}


def codes(plan):
    return [problem["code"] for problem in plan["problems"]]


class Sizes(CliTest):
    def test_bytes_and_alignment_of_one_buffer(self):
        types = {
            "Element": "HALF",
            "Pair": {"size": "2 * sizeof(Element)", "align": 4},
            "Record": {
                "fields": [{"type": "char"}, {"type": "double"}, {"type": "i4", "count": 3}]
            },
        }
        for keys, size, align in [
            ({"type": "float"}, 4, 4),
            ({"type": "float3", "count": 5}, 60, 4),
            ({"type": "Element", "shape": [3, 8], "pad": 1}, 54, 2),
            ({"type": "Pair", "count": "warps"}, 8, 4),
            ({"type": "Record", "count": 2}, 48, 8),
            ({"type": "fp4", "count": 7}, 4, 1),
            ({"type": "int", "count": 3, "per_thread": True}, 3 * 4 * 40, 4),
            ({"type": "char", "count": 100, "stages": 3, "align": 128}, 384, 128),
            ({"type": "double", "align": 2}, 8, 8),
            ({"type": "char", "count": 512, "swizzle": 64}, 512, 512),
            ({"type": "char", "count": "arch"}, 90, 1),
        ]:
            layout = {"types": types, "block": [20, 2], "buffers": [{"name": "a", **keys}]}
            plan = self.plan(layout)
            self.assertEqual((plan["bytes"], plan["alignment"]), (size, align), keys)

    def test_an_empty_buffer_costs_nothing(self):
        plan = self.plan({"buffers": [chars(3), chars(0, "b", align=1024, offset=2048)]})
        self.assertEqual(
            (plan["bytes"], plan["alignment"], plan["buffers"][1]["offset"]), (3, 1, 0)
        )
        self.assertEqual(self.plan({"buffers": []})["bytes"], 0)

    def test_what_does_not_exist_is_not_evaluated(self):
        buffers = [
            chars("1 / 0", when=False),
            chars("1 / 0", "b", alias={"of": "a"}),
            chars("1 / 0", "c", live=[{"phase": "p", "when": "arch < 80"}]),
            chars(1, "d", conflicts=["a"]),
        ]
        plan = self.plan({"phases": ["p"], "buffers": buffers})
        self.assertEqual([buffer["name"] for buffer in plan["buffers"]], ["d"])

    def test_a_vector_spelt_like_a_narrow_integer_gets_a_warning(self):
        for name, size, warned in [
            ("INT2", 8, True),
            ("UInt3", 12, True),
            ("int2", 8, False),
            ("INT8", 1, False),
        ]:
            path = self.write({"buffers": [{"name": "a", "type": name}]})
            done = self.smemplan(path, "-t", "sm_90")
            self.assertRegex(done.stdout, f"k: {size} launch byte")
            words = f"warning: type '{name}' is taken as CUDA's {size}-byte vector"
            self.assertEqual((words in done.stderr, bool(done.stderr)), (warned, warned))

    def test_an_empty_struct_takes_no_bytes_in_any_form(self):
        types = {"S": {"fields": [{"type": "half", "count": 0}]}}
        for keys in {"swizzle": 32}, {"pad": 3}, {"per_thread": True}, {"stages": 2}:
            tile = {"name": "tile", "type": "S", "shape": [2, 4], **keys}
            layout = {"types": types, "block": 32, "buffers": [tile]}
            self.assertEqual(self.plan(layout)["bytes"], 0, keys)
            for command in ["header"], ["plan", "-f", "svg"], ["plan"]:
                self.smemplan(*command, self.write(layout), "-t", "sm_90")

    def test_a_host_takes_on_the_lifetime_and_alignment_of_its_alias(self):
        buffers = [
            chars(40, live="p", stages=2),
            chars(16, "view", live="q", align=32, alias={"of": "a", "offset": 64}),
            chars(1, "other", live="q"),
        ]
        plan = self.plan({"phases": ["p", "q"], "buffers": buffers})
        host, view, _ = plan["buffers"]
        self.assertEqual((host["bytes"], host["align"], view["offset"]), (80, 32, 64))
        self.assertEqual((plan["bytes"], plan["unpacked_bytes"]), (81, 81))
        self.assertEqual([(h["from"], h["to"]) for h in plan["handovers"]], [("a", "view")])


class Params(CliTest):
    LAYOUT = {
        "params": {"BYTES": "N * 2", "N": 1},
        "types": {"T": "char"},
        "targets": ["sm_80", {"target": "sm_89", "params": {"N": 5}}],
        "buffers": [{"name": "a", "type": "T", "count": "BYTES"}],
    }

    def sizes(self, *flags):
        return [t["bytes"] for t in self.answer(self.write(self.LAYOUT), *flags)["targets"]]

    def test_a_flag_wins_over_a_target_and_that_over_the_file(self):
        self.assertEqual(self.sizes(), [2, 10])
        self.assertEqual(self.sizes("-t", "rtx4090,8.6", "-t", "SM89"), [10, 2, 10])
        self.assertEqual(self.sizes("-D", "N=1KB", "-DT=float"), [8192, 8192])

    def test_targets_differ_only_where_arch_is_used(self):
        self.assertEqual(self.sizes("-D", "N=arch"), [160, 178])

    def test_the_name_comes_from_the_file(self):
        name = self.write({"buffers": []}, "my dir/2d-tile.v2.smem.json")
        self.assertEqual(self.answer(name, "-t", "sm_90")["name"], "_2d_tile")


class Handovers(CliTest):
    def needs(self, first=None, second=None, **top):
        buffers = [chars(1024, live="p", fresh=True), chars(1024, "b", live="q", fresh=True)]
        buffers[0] |= first or {}
        buffers[1] |= second or {}
        (handover,) = self.plan({"phases": ["p", "q"], "buffers": buffers, **top})["handovers"]
        return handover["needs"][1:]

    def test_what_each_needs_beside_a_barrier(self):
        barriers = {"type": "mbarrier", "count": 128}
        self.assertEqual(self.needs(), [])
        self.assertEqual(self.needs(barriers), ["mbarrier-inval"])
        self.assertEqual(self.needs(None, barriers), [])
        self.assertEqual(self.needs(None, barriers, loops=["p..q"]), ["mbarrier-inval"])
        self.assertEqual(self.needs(None, {"swizzle": 128}), ["proxy-fence"])
        self.assertEqual(self.needs(cluster=2), ["cluster-barrier"])

    def test_the_list_stops_after_ten_thousand(self):
        for many, truncated in [(10000, False), (10001, True)]:
            buffers = [chars(many, live="p")] + [chars(1, f"b{i}", live="q") for i in range(many)]
            plan = self.plan({"phases": ["p", "q"], "buffers": buffers})
            self.assertEqual(
                (len(plan["handovers"]), plan["handovers_truncated"]), (10000, truncated)
            )

    def test_a_large_layout_uses_its_gaps(self):
        phases = [f"p{i}" for i in range(100)]
        buffers = [chars(8, phase, live=phase) for phase in phases] + [chars(8, offset=800)]
        plan = self.plan({"phases": phases, "buffers": buffers})
        self.assertEqual((plan["bytes"], plan["handovers"]), (808, []))


class Verdicts(CliTest):
    def test_the_measured_edges(self):
        with (ROOT / "tests/data/edges.csv").open() as file:
            rows = [{k: int(v) for k, v in row.items()} for row in csv.DictReader(file)]
        for row in (row for row in rows if row["dynamic_align"] <= 1024):
            default, most = row["max_dynamic_default"], row["max_dynamic_optin"]
            for size in (default, default + 1, most, most + 1):
                buffers = [chars(size, align=row["dynamic_align"])]
                layout = {"static_bytes": row["static_declared"], "buffers": buffers}
                plan = self.plan(layout, status=int(size > most))
                got = [plan[key] for key in ("static_bytes", "needs_opt_in", "spare_bytes")]
                self.assertEqual(got, [row["static_reported"], size > default, most - size])

    def test_each_problem(self):
        for keys, target, wanted, fits in [
            ({"static_bytes": 49168}, "sm_90", ["too-large"], False),
            ({"static_bytes": 49168}, "sm_90a", [], True),
            ({"storage": "static", "static_bytes": 48144}, "sm_90", ["too-large"], False),
            ({"storage": "static", "static_bytes": 48128}, "sm_90", [], True),
            ({"block": 1025}, "sm_90", ["too-many-threads"], False),
            ({"block": [1, 1, 65]}, "sm_90", ["too-many-threads"], False),
            ({"block": [4, 4, 64]}, "sm_90", [], True),
            ({"block": 32, "registers": 256}, "sm_90", ["too-many-registers"], False),
            ({"block": 1024, "registers": 65}, "sm_90", ["too-many-registers"], False),
            ({"cluster": 2}, "sm_89", ["bad-cluster"], False),
            ({"cluster": [4, 5]}, "sm_90", ["bad-cluster"], False),
            ({"cluster": [2, 2], "grid": [4, 3]}, "sm_90", ["bad-cluster"], False),
            ({"cluster": [2, 2], "grid": 12}, "sm_90", [], True),
            ({"block": 256, "require": {"min_blocks_per_sm": 9}}, "sm_90", ["min-blocks"], True),
            (
                {"block": 256, "require": {"min_blocks_per_sm": 8, "max_bytes": 1024}},
                "sm_90",
                [],
                True,
            ),
            ({"require": {"max_bytes": 1039}, "static_bytes": 1}, "sm_90", ["max-bytes"], True),
            ({"require": {"assert": [0, 1, "arch < 90"]}}, "sm_90", ["assert", "assert"], True),
        ]:
            layout = {"buffers": [chars(1024)], **keys}
            plan = self.plan(layout, target=target, status=int(bool(wanted)))
            self.assertEqual((codes(plan), plan["fits"]), (wanted, fits), keys)
            self.assertEqual(plan["occupancy"]["blocks_per_sm"] > 0, fits, keys)

    def test_pins_that_share_bytes_cannot_be_kept_apart(self):
        buffers = [chars(8, live="p", offset=0), chars(8, "b", live="q", offset=4)]
        layout = {"phases": ["p", "q"], "buffers": buffers}
        self.assertEqual(self.plan(layout)["what_if"][0]["bytes"], 8)
        self.assertEqual(codes(self.plan(layout, "--no-overlap", status=1)), ["pinned-overlap"])

    def test_a_buffer_gets_its_own_bytes_among_many(self):
        few = [chars(768, "a", live="z"), chars(512, "b", live="y"), chars(256, "c", live="x")]
        buffers = [*few, chars(768, "d", live="y..z"), *(chars(16, f"f{i}") for i in range(900))]
        plan = self.plan({"phases": ["x", "y", "z"], "buffers": buffers})
        self.assertEqual(plan["bytes"], 1536 + 900 * 16)
        sharers = {each[side] for each in plan["handovers"] for side in ("from", "to")}
        self.assertLess(len(sharers), 4)

    def test_a_pointer_is_not_taken_for_its_pointee(self):
        name = self.write({"buffers": [{"name": "a", "type": "float*"}]})
        self.assertIn("the type 'pointer'", self.refused(name, "-t", "sm_90"))

    def test_waves_need_a_grid_and_the_number_of_sms(self):
        layout = {"grid": [66, 4], "buffers": [chars(200000)]}
        self.assertEqual(self.plan(layout, target="H100")["waves"], 2)
        self.assertEqual(self.plan(layout, "--grid", 198, target="H100")["waves"], 1.5)
        self.assertNotIn("waves", self.plan(layout))

    def test_with_no_target_and_no_gpu_one_of_seven_is_enough(self):
        for size, status in [(200000, 0), (300000, 1)]:
            name = self.write({"buffers": [chars(size)]})
            done = self.smemplan(
                name, "-f", "json", status=status, env={"CUDA_VISIBLE_DEVICES": ""}
            )
            self.assertEqual(done.stdout.count('"target"'), 7)
            self.assertIn("No target was named", done.stderr)

    def test_what_a_per_thread_array_costs(self):
        scratch = {"name": "a", "type": "float", "count": 128, "per_thread": True}
        layout = {"params": {"N": 64}, "block": "N", "buffers": [scratch, chars("N * 12", "b")]}
        plan = self.plan(layout, target="sm_86")
        without = {"change": "not-shared", "buffer": "a", "bytes": 768, "blocks_per_sm": 16}
        self.assertEqual((plan["what_if"], plan["largest_block"]), ([without], 101376 // 524))
