"""`access` and `"pad": "auto"`."""

import csv
import random

from support import ROOT, CliTest

KINDS = {1: "u8", 2: "u16", 4: "u32", 8: "uint2", 16: "uint4"}
COLUMN, ROW = {"index": ["lane", 0]}, {"index": [0, "lane"]}


def tile(*accesses, **keys):
    return {"name": "tile", "type": "float", "shape": [32, 32], "access": accesses, **keys}


def wavefronts(buffer):
    return [access["wavefronts"] for access in buffer["accesses"]]


class Banks(CliTest):
    def placed(self, buffer, **top):
        return self.plan({"buffers": [buffer], **top})["buffers"][0]

    def test_the_patterns_measured_on_hopper(self):
        with (ROOT / "tests/data/banks.csv").open() as file:
            rows = [{k: int(v) for k, v in row.items()} for row in csv.DictReader(file)]
        index = "lane / {group} * {outer} + lane % {group} * {inner}"
        buffers = [
            {"name": f"b{i}", "type": KINDS[row["bytes"]], "count": 2048}
            | {"access": [{"index": [index.format(**row)]}]}
            for i, row in enumerate(rows)
        ]
        plan = self.plan({"buffers": buffers}, status=1)
        self.assertEqual(list(map(wavefronts, plan["buffers"])), [[r["wavefronts"]] for r in rows])

    def test_padding_per_thread_and_swizzle_apply(self):
        wide = {"index": ["lane", 0], "bytes": 16}
        for buffer, wanted in [
            (tile(COLUMN, ROW), [32, 1]),
            (tile(COLUMN, ROW, pad=1), [1, 1]),
            (tile(COLUMN, pad=2, stages=3), [2]),
            (tile(COLUMN, {"index": [5, 7]}, per_thread=True), [1, 1]),
            (tile(wide), [32]),
            (tile(wide, COLUMN, swizzle=128), [4, 4]),
            (tile(wide, shape=[32, 16], swizzle=64), [4]),
        ]:
            self.assertEqual(wavefronts(self.placed(buffer, block=32)), wanted, buffer)
        self.assertEqual(self.placed(tile(wide))["accesses"][0]["ideal"], 4)

    def test_a_swizzled_row_takes_whole_spans(self):
        for keys, size in [
            ({"type": "half", "shape": [64, 16], "swizzle": 128}, 8192),
            ({"type": "half", "shape": [64, 72], "swizzle": 64}, 64 * 192),
            ({"type": "fp4", "shape": [2, 8, 32], "swizzle": 32}, 512),
            ({"type": "float3", "shape": [8, 3], "swizzle": 32}, 512),
            ({"type": "half", "shape": [64, 0], "swizzle": 32}, 0),
            ({"type": "half", "count": 16, "swizzle": 128}, 32),
        ]:
            self.assertEqual(self.placed({"name": "a", **keys})["bytes"], size, keys)

    def test_a_swizzled_tile_is_slabs(self):
        """Each access takes as many wavefronts as its addresses do in a plain array."""
        rng = random.Random(10)
        tiles, arrays = [], []
        for i in range(60):
            span, rows = rng.choice([32, 64, 128]), rng.choice([8, 12, 32])
            columns, group = rng.choice([4, 8, 32, 48, 128]), rng.choice([1, 2, 8])
            row, column = f"lane / {group} % {rows}", f"lane * {rng.randint(0, 9)} % {columns}"
            tiles.append(tile({"index": [row, column]}, name=f"t{i}", shape=[rows, columns]))
            tiles[-1]["swizzle"] = span
            byte = f"(({column}) * 4 / {span} * {rows} + {row}) * {span} + ({column}) * 4 % {span}"
            word = f"(({byte}) ^ ({byte}) / 128 % {span // 16} * 16) / 4"
            arrays.append(tile({"index": [word]}, name=f"a{i}", shape=[4096]))
        got, wanted = (
            list(map(wavefronts, self.plan({"buffers": each}, status=(0, 1))["buffers"]))
            for each in (tiles, arrays)
        )
        self.assertEqual(got, wanted)
        self.assertGreater(len({count for (count,) in got}), 3)

    def test_the_worst_warp_counts(self):
        by_warp = {"index": ["warp == 2 ? lane : 0", "warp == 2 ? 0 : lane"]}
        for block, worst in [(64, (1, 0)), (70, (6, 2)), (128, (32, 2))]:
            (access,) = self.placed(tile(by_warp), block=block)["accesses"]
            self.assertEqual((access["wavefronts"], access["warp"]), worst)
        padded = self.placed(tile(by_warp, pad="auto"), block=128)
        self.assertEqual((padded["pad"], wavefronts(padded)), (1, [1]))
        for access, keys, words in [
            ({"index": [0, "lane + warp"]}, {"block": 64}, "lane 31 of warp 1 has index 32"),
            ({"index": [0, "warp"], "bytes": 8}, {"block": 64}, "lane 0 of warp 1 is misaligned"),
            (by_warp, {}, "'warp' needs the block size"),
            (ROW, {"block": "warp"}, "'warp' can be used only in the 'index'"),
        ]:
            layout = {"buffers": [tile(access)], **keys}
            self.assertIn(words, self.refused(self.write(layout), "-t", "sm_90"))

    def test_auto_says_what_it_cost_and_what_would_be_free(self):
        for access, pad, swizzle in [(COLUMN, 1, None), (COLUMN | {"bytes": 16}, 4, 128)]:
            plan = self.plan({"buffers": [tile(access, pad="auto")]})
            (advice,) = plan["what_if"]
            self.assertEqual((plan["buffers"][0]["pad"], plan["bytes"]), (pad, 4096 + 128 * pad))
            self.assertEqual((advice["bytes"], advice["swizzle"]), (4096, swizzle))

    def test_auto_is_the_smallest_of_the_best_paddings(self):
        rng = random.Random(6)
        for _ in range(12):
            size, columns = rng.choice([1, 2, 4, 8]), rng.choice([32, 48, 64])
            accesses, step = [], 1
            for _ in range(rng.randint(1, 3)):
                group, elements = rng.choice([1, 2]), rng.choice([1, 2, 16 // size])
                index = [f"lane / {group}", f"lane % {group} * {elements}"]
                accesses.append({"index": index, "bytes": size * elements})
                step = max(step, elements)
            pads = ["auto", *range(0, 200, step)]
            keys = {"type": KINDS[size], "shape": [32, columns]}
            buffers = [tile(*accesses, name=f"b{pad}", pad=pad, **keys) for pad in pads]
            auto, *tried = self.plan({"buffers": buffers}, status=(0, 1))["buffers"]
            self.assertEqual(auto["pad"], min(tried, key=lambda b: sum(wavefronts(b)))["pad"])

    def test_a_bad_access_names_the_lane(self):
        for buffer, words in [
            (tile({"index": [0, "lane * 2"]}), "lane 16 has index 32"),
            (tile({"index": [0, "lane - 1"]}), "lane 0 has index -1"),
            (tile(ROW | {"bytes": 8}), "lane 1 is misaligned"),
            (tile(COLUMN | {"bytes": 16}, pad=1), "lane 1 is misaligned"),
            (tile({"index": [0, "8 / (3 - lane)"]}), "for lane 3"),
            (tile({"index": [0, 0], "bytes": 16}, shape=[1, 2]), "lane 0 reaches outside"),
            (tile(ROW | {"bytes": 12}), "1, 2, 4, 8 or 16"),
            (tile({"index": ["lane"]}), "2 dimensions"),
            (tile(pad="auto"), "needs an 'access'"),
        ]:
            self.assertIn(words, self.refused(self.write({"buffers": [buffer]}), "-t", "sm_90"))
