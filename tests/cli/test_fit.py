"""`fit`, against plain enumeration by `plan`."""

import itertools
import json
import random

from model import random_layout
from support import CliTest, on_terminal

CHUNK = {"params": {"N": 1, "M": 1}, "buffers": [{"name": "a", "type": "float", "count": "N * M"}]}
SIZE_CODES = {"too-large", "min-blocks", "max-bytes"}
OBJECTIVES = [None, "A * B", "B - A", "bytes", "warps_per_sm * A", "-bytes + 50000 * blocks_per_sm"]


def varied_layout(rng):
    """Its sizes rise and fall with the params, and some values are errors."""
    layout = random_layout(rng, pins=False)
    for buffer in layout["buffers"]:
        scale = rng.choice(["A", "B", "A * B", "(7 - A)", "(A * 5 % 7)", "12 / (B - 1)"])
        buffer["count"] = f"{buffer['count'] * rng.choice([17, 31, 61])} * {scale} + 1"
    return layout | {
        "params": {"A": 1, "B": 1},
        "block": rng.choice([128, "A * 200", "B * 32"]),
        "registers": rng.choice([32, 64]),
        "carveout": rng.choice([100, 100, 25]),
        "require": {
            "assert": [rng.choice([1, 1, "A != B"])],
            "min_blocks_per_sm": rng.choice([0, 0, 2]),
        },
    }


class Enumeration(CliTest):
    def enumerate(self, layout, objective, target):
        """Every valid candidate, the best first, with its problems and spare bytes."""
        pairs = [{"A": a, "B": b} for a, b in itertools.product(range(1, 7), [1, 2, 4, 8])]
        if "B - 1" in json.dumps(layout):
            pairs = [params for params in pairs if params["B"] != 1]
        targets = [{"target": target, "params": params} for params in pairs]
        plans = self.answer(self.write(layout | {"targets": targets}), status=(0, 1))["targets"]
        rows = []
        for params, plan in zip(pairs, plans, strict=True):
            blocks = plan["occupancy"]["calculator_blocks_per_sm"]
            figures = {"bytes": plan["bytes"], "blocks_per_sm": blocks}
            names = params | figures | {"warps_per_sm": blocks * -(-plan["threads"] // 32)}
            rank = (eval(objective or "0", names), params["A"], params["B"])
            problems = {problem["code"] for problem in plan["problems"]}
            rows.append((rank, {"params": params} | figures, problems, plan["spare_bytes"]))
        return [row[1:] for row in sorted(rows, key=lambda row: row[0], reverse=True)]

    def test_fit_agrees_with_plan(self):
        rng, misses, trade_offs = random.Random(3), 0, 0
        for _ in range(200):
            layout, objective = varied_layout(rng), rng.choice(OBJECTIVES)
            target = rng.choice(["sm_61", "sm_75", "sm_86", "sm_90"])
            rows = self.enumerate(layout, objective, target)
            good = [candidate for candidate, problems, _ in rows if not problems]
            frontier = {c["blocks_per_sm"]: c for c in reversed(good)}
            over = [
                candidate | {"over_bytes": -spare}
                for candidate, problems, spare in itertools.takewhile(lambda row: row[1], rows)
                if "too-large" in problems and problems <= SIZE_CODES
            ]
            flags = ["--vary", "A=1..6", "--vary", "B=pow2:1..8", "-t", target]
            flags += ["--maximize", objective] * bool(objective)
            (fit,) = self.answer("fit", self.write(layout), *flags, status=int(not good))["targets"]
            wanted = {
                "best": good[0] if good else None,
                "frontier": [frontier[blocks] for blocks in sorted(frontier)],
                "near_miss": min(over, key=lambda c: c["over_bytes"], default=None),
                "skipped": 24 - len(rows),
            }
            self.assertEqual({key: fit[key] for key in wanted}, wanted, (layout, flags))
            misses += bool(over)
            trade_offs += len(frontier) > 2
        self.assertGreater(min(misses, trade_offs), 15)


class Fit(CliTest):
    def fit(self, *flags, layout=CHUNK, **options):
        return self.answer("fit", self.write(layout), "-t", "sm_86", *flags, **options)

    def test_each_form_of_values(self):
        for values, count, best in [
            ("1..8", 8, 8),
            ("32..1000:32", 31, 992),
            ("64, 256,128,64", 3, 256),
            ("pow2:3..64KB", 15, 16384),
            ("-5..5", 11, 5),
            ("7", 1, 7),
        ]:
            got = self.fit("--vary", f"N={values}")
            self.assertEqual(
                (got["candidates"], got["targets"][0]["best"]["params"]), (count, {"N": best})
            )

    def test_flags_add_to_the_files_requirements(self):
        layout = CHUNK | {"require": {"max_bytes": 40000, "min_blocks_per_sm": 2}}
        for flags, best in [
            (["--max-bytes", 50000, "--min-blocks", 1], 10000),
            (["--max-bytes", "16KB"], 4096),
            (["--min-blocks", 4], 6144),
        ]:
            got = self.fit("--vary", "N=1..20000", *flags, layout=layout)["targets"][0]
            self.assertEqual(got["best"]["params"], {"N": best})

    def test_the_text_ends_in_params_that_reproduce_it(self):
        targets = ["sm_75", {"target": "RTX 4090", "params": {"M": "2 * 2"}}]
        layout = CHUNK | {"targets": targets}
        text = self.smemplan("fit", self.write(layout), "--vary", "N=pow2:1..65536").stdout
        self.assertIn("near miss: N=8192 is 29,696 bytes over", text)
        self.assertRegex(text, r"\n +6 +48 +8,192 +N=512\n")
        pasted = json.loads("{" + text[text.index('"targets"') :] + "}")
        plans = self.answer(self.write(layout | pasted))["targets"]
        self.assertEqual(
            [plan["params"] for plan in plans], [{"N": 16384, "M": 1}, {"N": 4096, "M": 4}]
        )

    def test_the_text_says_why_nothing_fits(self):
        flags = ["-t", "sm_86", "--vary", "N=-1,30000"]
        text = self.smemplan("fit", self.write(CHUNK), *flags, status=1).stdout
        for words in ["nothing fits [too-large]", "18,624 bytes over", "skipped: 1 candidate"]:
            self.assertIn(words, text)
        self.assertNotIn("paste", text)

    def test_a_candidate_that_more_effort_might_win_is_named(self):
        # Five in a ring of conflicts need three places, though no more than two are in any set.
        ring = [
            {"name": f"b{i}", "type": "char", "count": "N", "live": f"p{i}"}
            | {"conflicts": [f"b{(i + 1) % 5}"]}
            for i in range(5)
        ]
        layout = {"params": {"N": 1}, "phases": [b["live"] for b in ring], "buffers": ring}
        flags = ["--vary", "N=30000,40000"]
        (proved,) = self.fit(*flags, layout=layout)["targets"]
        (hasty,) = self.fit(*flags, "--effort", 0, layout=layout)["targets"]
        self.assertEqual((proved["undecided"], hasty["undecided"]["params"]), (None, {"N": 40000}))
        text = self.smemplan("fit", "k.smem.json", "-t", "sm_86", *flags, "--effort", 0).stdout
        self.assertIn("the effort ran out on N=40000", text)

    def test_a_long_search_shows_progress_on_a_terminal(self):
        flags = ["-t", "sm_86", "--vary", "N=1..3000", "--vary", "M=1..3000"]
        command = ["fit", self.dir / self.write(CHUNK), *flags, "-t", "sm_90," * 50 + "sm_80"]
        self.assertIn("of the candidates tried", on_terminal(command, until="tried"))

    def test_an_objective_that_fails_for_all_that_fit_is_an_error(self):
        name = self.write(
            {"params": {"N": 1}, "buffers": [{"name": "a", "type": "int", "count": "N"}]}
        )
        flags = ["-t", "sm_86", "--vary", "N=pow2:4096..65536", "--maximize", "bytes / (N - N)"]
        self.assertIn("division by zero", self.refused("fit", name, *flags))

    def test_bad_flags(self):
        for flags, words in [
            ([], "needs --vary"),
            (["--vary", "N"], "NAME=VALUES"),
            (["--vary", "NN=1..2"], "did you mean 'N'"),
            (["--vary", "N="], "missing"),
            (["--vary", "N=1,,2"], "missing"),
            (["--vary", "N=1.."], "missing"),
            (["--vary", "N=8..1"], "8..1 is empty"),
            (["--vary", "N=1..8:0"], "step"),
            (["--vary", "N=1..4,8"], "one range"),
            (["--vary", "N=1.5"], "not an integer"),
            (["--vary", "N=pow2:5..7"], "no power of two"),
            (["--vary", "N=pow2:8"], "one range"),
            (["--vary", "N=pow2:1..8:2"], "no step"),
            (["--vary", "N=-9223372036854775807..9"], "overflows"),
            (["--vary", "N=1", "--vary", "N=2"], "twice"),
            (["--vary", "N=0..10000000"], "10,000,000"),
            (["--vary", "N=1..4000", "--vary", "M=1..4000"], "10,000,000"),
            (["--vary", "N=-9..-1"], "cannot be negative"),
            (["--vary", "N=1..4", "--maximize", "byts"], "did you mean 'bytes'"),
            (["--vary", "N=1..4", "--maximize", "threads"], "block"),
            (["--vary", "N=1..4", "--maximize", "N / 0"], "division by zero"),
            (["--vary", "N=1..4", "--maximize", "bytes / 0"], "division by zero"),
        ]:
            self.assertIn(words, self.refused("fit", self.write(CHUNK), "-t", "sm_86", *flags))
