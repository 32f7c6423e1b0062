"""Tensor memory as a second space, and over-reads in shared memory."""

import itertools
import random
import xml.etree.ElementTree as ET

import test_out_of_memory
from model import Model, align_up, random_layout
from report_support import buffer
from support import ROOT, CliTest


def tensor(name, columns, **keys):
    return {"name": name, "space": "tensor", "columns": columns, **keys}


class MemoryTest(CliTest):
    def text(self, layout, target, *args, **options):
        done = self.smemplan(self.write(layout), "-t", target, *args, **options)
        return " ".join(done.stdout.split())

    def picture(self, layout, target, **options):
        """Its words and its tooltips."""
        svg = self.smemplan(self.write(layout), "-t", target, "-f", "svg", **options).stdout
        nodes = [node for node in ET.fromstring(svg).iter() if not node.tag.endswith("style")]
        return "\n".join(node.text or "" for node in nodes)


class TensorMemory(MemoryTest):
    def columns(self, *buffers, status=0, **keys):
        return self.plan({"buffers": list(buffers), **keys}, target="sm_100a", status=status)

    def test_columns_are_planned_as_bytes_are_and_beside_them(self):
        rng = random.Random(8)
        for _ in range(60):
            layout = random_layout(rng)
            twins = []
            for each in layout["buffers"]:
                each["type"] = "char"
                twin = {key: value for key, value in each.items() if key not in ("type", "count")}
                twin |= tensor("t" + each["name"], each["count"])
                twins.append(twin | {"conflicts": ["t" + n for n in each.get("conflicts", [])]})
            alone = self.plan(layout, target="sm_100a", status=(0, 1))
            layout["buffers"] = [*itertools.chain(*zip(twins, layout["buffers"], strict=True))]
            plan = self.plan(layout, target="sm_100a", status=(0, 1))
            second = plan["tensor"]
            for key in ("bytes", "buffers", "handovers", "refills"):
                self.assertEqual(plan[key], alone[key])
            self.assertEqual(second["columns"], plan["bytes"])
            self.assertEqual(second["lower_bound"], plan["lower_bound"])
            self.assertEqual(
                [(b["name"], b["offset"], b["columns"]) for b in second["buffers"]],
                [("t" + b["name"], b["offset"], b["bytes"]) for b in plan["buffers"]],
            )
            self.assertEqual(
                [(h["from"], len(h["points"]), h["needs"]) for h in second["handovers"]],
                [
                    ("t" + h["from"], len(h["points"]), ["barrier", "tcgen05-fence"])
                    for h in plan["handovers"]
                ],
            )
            self.assertEqual(len(second["refills"]), len(plan["refills"]))
            self.assertEqual(len(plan["problems"]), 2 * len(alone["problems"]))

    def test_sizes_and_allocations(self):
        for keys, used, allocated in [
            ({"columns": 1}, 1, 32),
            ({"columns": 33}, 33, 64),
            ({"columns": 6, "stages": 3}, 24, 32),
            ({"columns": 6, "stages": 3, "align": 2}, 18, 32),
            ({"columns": 8, "offset": 256}, 264, 512),
            ({"columns": 0}, 0, 0),
        ]:
            plan = self.columns(tensor("a", **keys))
            got = plan["tensor"]["columns"], plan["tensor"]["allocated_columns"], plan["bytes"]
            self.assertEqual(got, (used, allocated, 0), keys)

    def test_a_buffer_that_is_switched_off_needs_no_tensor_memory(self):
        layout = {"buffers": [tensor("a", 64, when="arch >= 100")]}
        self.assertNotIn("tensor", self.plan(layout, target="sm_90"))
        self.assertIn("tensor", self.plan(layout, target="sm_100a"))

    def test_advice_is_in_columns_and_counts_blocks(self):
        buffers = [tensor("s", 256, live=["p", "r"]), tensor("d", 256, live="q")]
        plan = self.columns(*buffers, block=128, phases=["p", "q", "r"])
        advice = {"change": "fresh", "buffer": "s", "columns": 256, "blocks_per_sm": 2}
        self.assertEqual((plan["tensor"]["what_if"], plan["what_if"]), ([advice], []))

    def test_advice_on_shared_memory_minds_the_columns(self):
        plan = self.columns(tensor("acc", 512), buffer("a", 8, offset=200_000), block=128)
        self.assertEqual([each["blocks_per_sm"] for each in plan["what_if"]], [1])

    def test_the_text_and_the_picture_show_both_memories(self):
        layout = {"buffers": [buffer("x", 100), tensor("acc", 256, stages=2), tensor("sf", 8)]}
        text, picture = (show(layout, "B200", status=1) for show in (self.text, self.picture))
        for shown in (text, picture):
            self.assertLess(shown.index("Shared memory"), shown.rindex("Tensor memory"))
            self.assertIn("520 columns, proved minimal", shown)
            self.assertIn("512 cols", shown)
            self.assertIn("limit of B200", shown)
        self.assertIn("acc: 512 columns at offset", picture)
        text = self.text({"buffers": [tensor("acc", 264)]}, "B200")
        self.assertIn("saving 8 columns would halve it to 256", text)

    def test_bad_values_name_the_key_and_the_rule(self):
        host = buffer("a", 64)
        for buffers, words in [
            ([{"name": "t", "space": "tensor"}], "needs the key 'columns'"),
            ([{"name": "t", "columns": 4}], '"space": "tensor"'),
            ([tensor("t", 4, space="tmem")], '\'space\' must be "shared" or "tensor"'),
            ([tensor("t", -4)], "'columns' is -4, but cannot be negative"),
            ([tensor("t", 4, type="float")], "'type' is for buffers in shared memory"),
            ([tensor("t", 4, overread=4)], "'overread' is for buffers in shared memory"),
            ([tensor("t", 4, offset=2)], "not a multiple of its alignment, 4"),
            ([tensor("t", "N")], "'columns' cannot depend on a runtime param"),
            ([tensor("t", 4, stages="N")], "'stages' cannot depend on a runtime param"),
            ([host, tensor("t", 4, alias={"of": "a"})], "give both the same 'space'"),
            ([host, tensor("t", 4, conflicts=["a"])], "so they cannot conflict"),
            ([tensor("s", 4), tensor("t", 8, alias={"of": "s"})], "ends at column 8 of 4"),
            ([buffer("a", 1, overread=-1)], "'overread' is -1, but cannot be negative"),
            ([buffer("a", 1, overread="N")], "'overread' cannot depend on a runtime param"),
        ]:
            layout = {"params": {"N": 4}, "runtime": ["N"], "buffers": buffers}
            self.assertIn(words, self.refused(self.write(layout), "-t", "B200"))


def least_bytes(model, overreads):
    """First fit in every order: lowering a buffer never pushes its over-read further."""
    best = []
    for order in itertools.permutations(set(model.solid) - set(model.pins)):
        offsets = dict(model.pins)
        for i in order:
            others = [j for j in offsets if (i, j) in model.conflicts]
            for end in sorted([0, *(offsets[j] + model.sizes[j] for j in others)]):
                offsets[i] = align_up(end, model.aligns[i])
                if not any(model.overlap(offsets, i, j) for j in others):
                    break
        best.append(max((offsets[i] + model.sizes[i] + overreads[i] for i in offsets), default=0))
    return min(best)


class Overreads(MemoryTest):
    def test_plans_reach_every_overread_and_are_the_smallest_that_do(self):
        rng, costly = random.Random(9), 0
        for trial in range(120):
            layout = random_layout(rng, most_buffers=5)
            if trial % 4 == 0:  # offsets are then settled, not spread
                layout |= {"params": {"N": 1}, "runtime": ["N"]}
            for each in layout["buffers"]:
                each["overread"] = rng.choice([0, 0, 7, 40, 300])
            model, plan = Model(layout), self.plan(layout, status=(0, 1))
            overreads = [each["overread"] for each in layout["buffers"]]
            ends = [b["offset"] + b["bytes"] + b.get("overread", 0) for b in plan["buffers"]]
            least = least_bytes(model, overreads)
            self.assertEqual((plan["bytes"], max(ends)), (least, least), layout)
            self.assertTrue(plan["optimal"] or plan["problems"])  # colliding pins weaken the bound
            for advice in plan["what_if"]:
                if advice["change"] == "no-overread":
                    self.assertEqual(advice["bytes"], model.least_bytes())
                    costly += advice["bytes"] < least
        self.assertGreater(costly, 20)

    def test_an_alias_may_read_past_its_host_and_an_empty_buffer_reads_nothing(self):
        alias = buffer("v", 16, alias={"of": "a", "offset": 32}, overread=100)
        empty = buffer("none", 0, overread=999)
        plan = self.plan({"buffers": [buffer("x", 50), buffer("a", 64), alias, empty]})
        self.assertEqual((plan["bytes"], plan["optimal"]), (148, True))

    def test_the_text_and_the_picture_say_what_they_cost(self):
        layout = {"buffers": [buffer("b", 256, overread=300)]}
        self.assertIn("Over-reads cost 300 bytes", self.text(layout, "sm_90"))
        self.assertIn("556 end of what is over-read", self.text(layout, "sm_90"))
        words = "b is read 300 bytes past its end, up to offset 556"
        self.assertIn(words, self.picture(layout, "sm_90"))
        layout["buffers"].append(buffer("x", 300))
        self.assertNotIn("Over-reads cost", self.text(layout, "sm_90"))


class OutOfMemory(CliTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_both_memories_with_instances_and_barriers(self):
        for form in ("text", "json", "svg"):
            self.fail_each(
                ROOT / "tests/fuzz/seeds/layout/both_memories.json", "-f", form, status=1
            )
