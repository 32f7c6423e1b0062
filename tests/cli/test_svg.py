"""`plan -f svg`: a well-formed, self-contained picture whose geometry is the plan's."""

import itertools
import re
import unittest
import xml.etree.ElementTree as ET

from report_support import (
    ATTENTION,
    HOSTILE_DEVICE,
    KERNELS,
    buffer,
    hostile_layout,
    layout,
    random_layout,
)
from support import ROOT, CliTest

SHAPES = {"svg", "title", "style", "defs", "pattern", "g"}
SHAPES |= {"rect", "line", "path", "circle", "text", "tspan"}


def of_class(root, name):
    return [node for node in root.iter() if name in node.get("class", "").split()]


def tooltip(group):
    return group.find("{*}title").text


def edges(rect):
    """Left, right, bottom and top."""
    x, y, width, height = (int(rect.get(key)) for key in ("x", "y", "width", "height"))
    return x, x + width, y + height, y


def boxes(root):
    groups = of_class(root, "buffer") + of_class(root, "alias")
    return {tooltip(g).split(":")[0]: g for g in groups if g.find("{*}title") is not None}


def words(node):
    return " ".join("".join(text.itertext()) for text in node.findall(".//{*}text"))


def luminance(color):
    digits = color[1:] if len(color) == 7 else "".join(2 * c for c in color[1:])
    channels = [int(digits[i : i + 2], 16) / 255 for i in (0, 2, 4)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


class Picture(CliTest):
    def source(self, path, *args, **options):
        return self.smemplan("plan", path, "-f", "svg", *args, status=(0, 1), **options).stdout

    def draw(self, content, *args):
        path = self.write(content) if isinstance(content, dict) else content
        return ET.fromstring(self.source(path, *args))

    def check_geometry(self, path):
        """Heights keep the order of offsets exactly, and every box can be seen."""
        args = ("-t", "sm_86", "--effort", 5)
        plan = self.answer("plan", path, *args, status=(0, 1))["targets"][0]
        root = self.draw(path, *args)
        drawn = boxes(root)
        in_tensor = {b["name"] for b in plan.get("tensor", {"buffers": []})["buffers"]}
        self.assertEqual(set(drawn), {b["name"] for b in plan["buffers"] if b["bytes"]} | in_tensor)
        rule = of_class(root, "rule")[0]
        marks = {(plan["limit_bytes"] - plan["static_bytes"], int(rule.get("y1")))}
        for b in (b for b in plan["buffers"] if b["bytes"]):
            group = drawn[b["name"]]
            self.assertIn(f"{b['bytes']:,} bytes at offset {b['offset']:,},", tooltip(group))
            for rect in of_class(group, "live") + of_class(group, "held"):
                left, right, bottom, top = edges(rect)
                self.assertGreaterEqual(bottom - top, 12)
                self.assertTrue(0 <= left < right <= int(root.get("width")))
                self.assertTrue(0 <= top < bottom <= int(root.get("height")))
                marks |= {(b["offset"], bottom), (b["offset"] + b["bytes"], top)}
        for (low, low_y), (high, high_y) in itertools.pairwise(sorted(marks)):
            self.assertTrue(low < high and low_y > high_y, path)
        return plan, root

    def test_real_kernels(self):
        self.assertTrue(KERNELS)
        for path in KERNELS:
            plan, root = self.check_geometry(path)
            told = [line for g in of_class(root, "handover") for line in tooltip(g).splitlines()]
            pairs = [
                "{from} → {to}".format_map(point)
                for space in (plan, plan.get("tensor", {"handovers": []}))
                for handover in space["handovers"]
                for point in handover["points"]
                if "at_other_values" not in handover
            ]
            self.assertCountEqual([line.split(":")[0] for line in told], pairs)
            for name, group in boxes(root).items():
                self.assertIn(name, words(group).split())

    def test_every_problem_has_a_line_with_its_targets(self):
        keys = {"block": 384, "registers": 168, "warpgroups": [40, 240, 240]}
        keys |= {"cooperative": True, "grid": 140, "buffers": []}
        said = words(self.draw(keys, "-t", "H100,B200"))
        self.assertIn("✗ H100 SXM: a cooperative grid of 140 blocks cannot launch", said)
        self.assertIn("✗ all targets: the kernel would hang", said)

    def test_the_launch_and_its_warnings_are_written_out(self):
        keys = {"block": 512, "cluster": 2, "cooperative": True, "grid": 4}
        said = words(self.draw(layout(buffer("a", 200_000), **keys), "-t", "H100"))
        self.assertIn("Launch: clusters of 2, cooperative, 132 blocks resident.", said)
        self.assertRegex(said, "Warning: .*registers")
        said = words(self.draw(layout(block=256, warpgroups=[24, 232])))
        self.assertIn("Launch: budgets 24/232.", said)
        self.assertNotIn("Launch:", words(self.draw(layout())))

    def test_random_layouts(self):
        for seed in range(30):
            self.check_geometry(self.write(random_layout(seed, 60 if seed % 10 == 0 else None)))

    def test_boxes_span_their_phases(self):
        root = self.draw(ATTENTION, "-t", "sm_90")
        phases = {tooltip(g): edges(g.find("{*}rect")) for g in of_class(root, "phase")}
        spans = {}
        for name, group in boxes(root).items():
            left, right, _, _ = edges(of_class(group, "live")[0])
            spans[name] = [p for p, edge in phases.items() if left < edge[1] and edge[0] < right]
        expected = {"q": ["load", "mainloop"], "kv": ["mainloop"], "o": ["store"]}
        self.assertEqual(spans, expected | {"full": list(phases)})

    def test_a_barrier_is_seen_beside_a_tile_and_tiles_are_to_scale(self):
        content = layout(buffer("big", 65536), buffer("half", 32768), buffer("bar", 8))
        root = self.draw(content)
        height = {n: int(of_class(g, "live")[0].get("height")) for n, g in boxes(root).items()}
        self.assertAlmostEqual(height["big"], 2 * height["half"], delta=2)
        self.assertGreaterEqual(height["bar"], 12)
        self.assertIn("bar 8 B", words(root))
        self.assertIn("not to scale", words(root))

    def test_padding_is_drawn_with_its_exact_bytes(self):
        tile = {"name": "tile", "type": "float", "shape": [32, 32], "pad": 1, "align": 1024}
        root = self.draw(layout(buffer("a", 1000, offset=0), tile))
        self.assertIn("128 bytes of padding", tooltip(boxes(root)["tile"]))
        gaps = [tooltip(g) for g in of_class(root, "gap")]
        self.assertEqual(gaps, ["24 bytes of padding, to align tile to 1,024"])

    def test_arrows_that_would_coincide_are_one_and_a_trail_crosses_no_box(self):
        phases = ["one", "two", "three"]
        a, b, c = (
            buffer(name, 64, live, offset=0) for name, live in zip("abc", phases, strict=True)
        )
        root = self.draw(layout(a, b, c, phases=phases))
        self.assertEqual([tooltip(g).count("→") for g in of_class(root, "handover")], [1, 2])
        self.assertEqual(of_class(root, "trail"), [])
        root = self.draw(layout(a, c, phases=phases))
        (trail,) = of_class(root, "trail")
        self.assertEqual(int(trail.get("x1")), edges(of_class(boxes(root)["a"], "live")[0])[1])

    def test_the_axis_prefers_where_a_buffer_begins(self):
        buffers = [buffer("a", 67_584, "two", offset=0), buffer("b", 32_768, "one", offset=65_536)]
        (drawn,) = of_class(self.draw(layout(*buffers, phases=["one", "two"])), "map")
        self.assertEqual(re.findall(r"\b6\d,\d+", words(drawn)), ["65,536"])

    def test_bank_conflicts_are_written_out(self):
        tile = {"name": "t", "type": "float", "shape": [32, 32], "access": [{"index": ["lane", 0]}]}
        said = "Bank conflicts: t[lane][0] takes 32 wavefronts (ideal 1)."
        self.assertIn(said, words(self.draw(layout(tile))))
        root = self.draw(layout(tile | {"pad": "auto"}))
        self.assertNotIn("Bank conflicts", words(root))
        self.assertIn("takes 1 wavefront (ideal 1)", tooltip(boxes(root)["t"]))

    def test_colliding_boxes_keep_their_labels_out_of_the_collision(self):
        root = self.draw(layout(buffer("a", 4096, offset=0), buffer("b", 4096, offset=2048)))
        _, _, bottom, top = edges(of_class(of_class(root, "collision")[0], "clash")[0])
        for group in boxes(root).values():
            heights = [int(text.get("y")) for text in group.findall("{*}text")]
            self.assertTrue(heights and not any(top <= y <= bottom for y in heights))

    def test_too_many_static_bytes_are_explained(self):
        root = self.draw(layout(buffer("a", 8), static_bytes=60_000))
        self.assertIn("10,848 over the limit of 49,152", words(root))
        self.assertNotIn("✓", words(root))

    def test_each_targets_limit_and_which_are_passed(self):
        root = self.draw(layout(buffer("a", 110_000), targets=["sm_86", "sm_89", "sm_90"]))
        limits = {tooltip(g): "passed" in g.get("class") for g in of_class(root, "limit")}
        expected = {"limit of sm_86, sm_89: 101,376 bytes": True}
        self.assertEqual(limits, expected | {"limit of sm_90: 232,448 bytes": False})
        self.assertIn("8,624 bytes over", words(root))

    def test_one_map_for_each_placement_and_three_curves_for_each_target(self):
        root = self.draw(ATTENTION)
        counts = [len(of_class(root, name)) for name in ("map", "curve", "present")]
        self.assertEqual(counts, [2, 9, 9])

    def test_the_present_point_lies_on_its_step_and_cliffs_are_exact(self):
        root = self.draw(ATTENTION, "-t", "sm_90")
        occupancy = self.answer("plan", ATTENTION, "-t", "sm_90")["targets"][0]["occupancy"]
        blocks = f"\n{occupancy['blocks_per_sm']} blocks,"
        for present in of_class(root, "present"):
            self.assertIn(blocks, tooltip(present))
            x = int(present.find("{*}circle").get("cx"))
            spans = [(edges(g.find("{*}rect")), g) for g in of_class(root, "step")]
            self.assertTrue(any(e[0] <= x <= e[1] and blocks in tooltip(g) for e, g in spans))
        cliffs = "".join(tooltip(g) for g in of_class(root, "step") if of_class(g, "cliff"))
        self.assertIn(f" to {occupancy['max_bytes_same_blocks']:,} shared bytes", cliffs)
        self.assertIn(f" to {occupancy['max_registers_same_blocks']} registers", cliffs)

    def test_text_has_contrast_in_light_and_dark(self):
        style = self.draw(ATTENTION).find("{*}style").text
        themes = style.split("prefers-color-scheme:dark")
        self.assertEqual(len(themes), 2)
        for theme in themes:
            fills = dict(re.findall(r"([.\w]+)[^{}]*\{fill:(#\w+)", theme))
            pairs = [("text", f".c{i}") for i in range(6)]
            pairs += [(ink, ".page") for ink in ("text", ".dim", ".good", ".bad")]
            for pair in pairs:
                low, high = sorted(luminance(fills[key]) + 0.05 for key in pair)
                self.assertGreater(high / low, 4.5, pair)

    def test_hostile_text_stays_text_and_nothing_is_fetched(self):
        self.write(HOSTILE_DEVICE, "device.json")
        root = self.draw(hostile_layout())
        self.assertIn("<script>alert(1)</script>", tooltip(boxes(root)["a"]))
        for node in root.iter():
            self.assertIn(node.tag.split("}")[1], SHAPES)
            self.assertNotRegex(" ".join(node.attrib), r"\bon|href")
            self.assertNotRegex(node.text or "", r"[\x00-\x09\x0b-\x1f\u202e]|url\([^#]|@import")

    def test_the_environment_changes_nothing(self):
        other = {"LC_ALL": "C", "COLUMNS": "40", "NO_COLOR": "1"}
        self.assertEqual(self.source(ATTENTION), self.source(ATTENTION, env=other))

    def test_the_picture_in_the_docs_is_current(self):
        self.assertEqual(
            (ROOT / "docs/attention.svg").read_text(encoding="utf-8"),
            self.source(ATTENTION),
            "run `make pictures`",
        )

    def test_huge_and_empty_layouts(self):
        buffers = [buffer(f"b{i}", 16 + i % 50, f"p{i}") for i in range(3000)]
        source = self.source(self.write(layout(*buffers, phases=[f"p{i}" for i in range(3000)])))
        self.assertLess(len(source), 500_000)
        self.assertIn("of 3,000 buffers are drawn", words(ET.fromstring(source)))
        self.assertIn("0 launch bytes", words(self.draw(layout())))
        self.check_geometry(self.write(layout(buffer("a", 2**39), buffer("b", 8))))


if __name__ == "__main__":
    unittest.main()
