"""On random layouts, `fit --all` must say of each candidate what `plan` does, and the search, which
packs few of them, must choose what plain enumeration does. FIT_ROUNDS is their count and seed."""

import itertools
import json
import os
import random
from collections import Counter

from model import random_layout
from support import SANITIZED, CliTest

ROUNDS = int(os.environ.get("FIT_ROUNDS", 20 if SANITIZED else 100))
BYTE_CODES = {"too-large", "min-blocks", "max-bytes", "grid-not-resident", "not-judged"}
AXES = {"A": range(1, 7), "B": [1, 2, 4, 8], "C": range(3)}
VARY = ["--vary", "A=1..6", "--vary", "B=pow2:1..8", "--vary", "C=0,1,2"]
SCALES = ["A", "B", "A * B", "(7 - A)", "(A * 5 % 7)", "D", "(C + 1)", "A * (C + B)", "warps", "3"]
OBJECTIVES = [
    None,
    "A * B",
    "B - A",
    "D * C + threads",
    "bytes",
    "bytes % 1000",
    "warps_per_sm * A",
    "-bytes + 50000 * blocks_per_sm",
    "(bytes < 40000) * A + min(blocks_per_sm, B)",
    "resident_blocks * A",
    "tensor_columns * 100 - C",
]


def varied_buffers(rng, layout):
    """Their sizes rise and fall with the params, and some values are errors."""
    buffers = layout["buffers"]
    for buffer in buffers:
        scale = rng.choice(SCALES) if rng.random() < 0.95 else "12 / (B - 1)"
        buffer["count"] = f"{buffer['count'] * rng.choice([17, 31, 61])} * {scale} + 1"
        for key, values, chance in [
            ("type", ["T", "S"], 0.3),
            ("when", ["C", "A != 3"], 0.1),
            ("overread", ["A * 500", 64], 0.1),
            ("align", ["32 << C", 1024], 0.15),
        ]:
            if rng.random() < chance and not (key == "align" and "offset" in buffer):
                buffer[key] = rng.choice(values)
    if rng.random() < 0.2:
        buffers.append({"name": "v", "type": "char", "count": "B * 9", "alias": {"of": "b0"}})
    if rng.random() < 0.2:
        tile = {"name": "tile", "type": "float", "shape": ["16 * B", "8 * A"], "pad": "auto"}
        buffers.append(tile | {"access": [{"index": ["lane", 0]}]})
    if rng.random() < 0.2:
        buffers.append({"name": "own", "type": "T", "count": 5, "per_thread": True})


def varied_launch(rng, layout):
    """Gives the target."""
    layout["block"] = rng.choice([128, 256, "A * 200", "B * 32"])
    layout["require"] = {
        "assert": [rng.choice([1, 1, "A != B"])],
        "min_blocks_per_sm": rng.choice([0, 0, 0, 2, "C"]),
    }
    for key, values, chance in [
        ("registers", [32, 64, "40 * A"], 0.7),
        ("carveout", [100, 25, "C * 40"], 0.3),
        ("static_bytes", [100, "A * 9000"], 0.2),
        ("storage", ["static"], 0.1),
    ]:
        if rng.random() < chance:
            layout[key] = rng.choice(values)
    kind = rng.random()
    if kind < 0.15:
        layout |= {"grid": rng.choice([240, "A * 100"]), "cooperative": True}
    elif kind < 0.3:
        layout |= {"cluster": rng.choice([2, "B", "A", 16]), "grid": 64}
        return "H100"
    elif kind < 0.4:
        layout |= {"block": 256, "registers": 64, "warpgroups": [24, "56 + 16 * A"]}
        return "H100"
    elif kind < 0.55:
        for i, live in enumerate(rng.choices(layout["phases"], k=3)):
            columns = f"{rng.choice([4, 12, 20])} * {rng.choice(SCALES)}"
            layout["buffers"].append(
                {"name": f"t{i}", "space": "tensor", "columns": columns, "live": live}
            )
        return "B200"
    return rng.choice(["T4", "A100", "RTX4090", "H100"])


def varied_layout(rng):
    layout = random_layout(rng, most_buffers=9, pins=rng.random() < 0.3)
    layout["params"] = {"A": 1, "B": 1, "C": 0, "D": "A + B"}
    layout["types"] = {"T": "half", "S": {"size": "2 * sizeof(T) * (C + 1)", "align": 2}}
    varied_buffers(rng, layout)
    return layout, varied_launch(rng, layout)


def figures_of(plan, has_tensor):
    occupancy = plan["occupancy"]
    blocks = min(occupancy["blocks_per_sm"], occupancy["calculator_blocks_per_sm"])
    tensor = {"tensor_columns": (plan.get("tensor") or {"columns": 0})["columns"]}
    return {"bytes": plan["bytes"], "blocks_per_sm": blocks} | (tensor if has_tensor else {})


def score_of(objective, plan, figures):
    names = plan["params"] | {"tensor_columns": 0} | figures
    names["threads"] = plan["threads"]
    names["warps_per_sm"] = figures["blocks_per_sm"] * -(-plan["threads"] // 32)
    names["resident_blocks"] = plan["occupancy"]["resident_blocks"]
    return eval(objective or "0", names)


class Enumeration(CliTest):
    def plans_of(self, layout, target, flags, rows):
        """The plan of each row that has no error. One of the others must be refused."""
        plans = []
        for kind, group in itertools.groupby(rows, lambda row: row["params"]["T"]):
            good, bad = [], []
            for row in group:
                entry = {"target": target, "params": {k: row["params"][k] for k in AXES}}
                (bad if row["bytes"] is None else good).append(entry)
            plan = ["plan", "k.smem.json", *flags, "-D", f"T={kind}"]
            if good:
                self.write(layout | {"targets": good})
                plans += self.answer(*plan, status=(0, 1))["targets"]
            if bad:
                self.write(layout | {"targets": [self.rng.choice(bad)]})
                self.refused(*plan)
        return plans

    def try_layout(self, layout, target, flags, objective):
        types = self.rng.choice([["half"], ["half"], ["half", "float"]])
        fit = ["fit", self.write(layout, "fit.smem.json"), "-t", target, *flags]
        fit += [
            "--vary",
            "T=" + ",".join(types),
            *VARY,
            *["--maximize", objective] * bool(objective),
        ]
        done = self.smemplan(*fit, "-f", "json", status=(0, 1, 2))
        if done.returncode == 2:
            self.assertIn("every candidate has an error", self.refused(*fit, "--all"))
            return Counter(refused=1)
        (found,) = json.loads(done.stdout)["targets"]
        (listed,) = self.answer(*fit, "--all", status=int(not found["best"]))["targets"]
        rows = listed.pop("all")
        self.assertEqual(found, listed)
        order = itertools.product(types, *AXES.values())
        self.assertEqual([tuple(row["params"].values()) for row in rows], list(order))

        ranked, valid = [], [row for row in rows if row["bytes"] is not None]
        for row, plan in zip(valid, self.plans_of(layout, target, flags, rows), strict=True):
            codes = [problem["code"] for problem in plan["problems"]]
            trial = {"params": row["params"]} | figures_of(plan, target == "B200")
            self.assertEqual(row, trial | {"ok": not codes, "problem": (codes or [None])[0]})
            kind, *numbers = row["params"].values()
            rank = (score_of(objective, plan, trial), types.index(kind), *numbers)
            ranked.append((rank, trial, set(codes), plan))
        ranked.sort(key=lambda item: item[0], reverse=True)
        good = [trial for _, trial, codes, _ in ranked if not codes]
        frontier = {trial["blocks_per_sm"]: trial for trial in reversed(good)}
        over = [
            trial | {"over_bytes": -plan["spare_bytes"]}
            for _, trial, codes, plan in itertools.takewhile(lambda item: item[2], ranked)
            if "too-large" in codes and codes <= BYTE_CODES
        ]
        wanted = {
            "best": good[0] if good else None,
            "frontier": [frontier[blocks] for blocks in sorted(frontier)],
            "near_miss": min(over, key=lambda trial: trial["over_bytes"], default=None),
            "skipped": len(rows) - len(valid),
        }
        # There the bytes over are not the plan's alone; test_verdicts.py has such cases.
        if layout["require"]["min_blocks_per_sm"] or {"grid", "static_bytes"} & set(layout):
            del wanted["near_miss"]
            ahead = itertools.takewhile(lambda item: item[2], ranked)
            possible = [trial["params"] for _, trial, codes, _ in ahead if codes <= BYTE_CODES]
            self.assertIn((found["near_miss"] or {}).get("params"), [None, *possible])
        self.assertEqual({key: found[key] for key in wanted}, wanted)
        return Counter(
            misses=bool(over),
            trade_offs=len(frontier) > 2,
            errors=len(valid) < len(rows),
            unproved=any(not plan["optimal"] for *_, plan in ranked),
            **dict.fromkeys({row["problem"] or "ok" for row in rows}, 1),
        )

    def test_fit_agrees_with_plan(self):
        self.rng = rng = random.Random(ROUNDS)
        seen = Counter()
        for _ in range(ROUNDS):
            layout, target = varied_layout(rng)
            flags = ["--effort", rng.choice([0, 0, 1, 20])] + ["--no-overlap"] * (
                rng.random() < 0.1
            )
            objective = rng.choice(OBJECTIVES)
            with self.subTest(layout=layout, target=target, flags=flags, objective=objective):
                seen += self.try_layout(layout, target, flags, objective)
        self.assertLess(seen["refused"], ROUNDS / 8)
        if SANITIZED:  # too few rounds to meet every kind of case
            return
        for what in ("misses", "trade_offs", "errors", "unproved"):
            self.assertGreaterEqual(seen[what], ROUNDS / 20, (what, seen))
        for code in ("tensor-too-large", "grid-not-resident", "register-budget", "bad-cluster"):
            self.assertTrue(seen[code], (code, seen))

    def test_sizes_agree_where_plan_betters_an_unproved_packing(self):
        """`plan` goes on to give buffers their own bytes, or to stack them for run time."""
        phases = [f"p{i}" for i in range(8)]
        for seed in range(1 if SANITIZED else 4):
            rng = random.Random(seed)
            layout = {"params": {"N": 1}, "runtime": ["N"] * (seed % 2), "phases": phases}
            layout["buffers"] = [
                {
                    "name": f"b{i}",
                    "type": "char",
                    "count": f"1 + N * {rng.randrange(1000)} % 307",
                    "align": rng.choice([1, 16, 64, 128]),
                    "live": phases[first : first + rng.randint(1, 3)],
                }
                for i, first in enumerate(rng.randrange(8) for _ in range(12))
            ]
            layout["targets"] = [{"target": "sm_90", "params": {"N": n}} for n in range(60)]
            plans = self.answer("plan", self.write(layout), "--effort", 0)["targets"]
            flags = ["--vary", "N=0..59", "--all", "-t", "sm_80", "--effort", 0]
            (fit,) = self.answer("fit", "k.smem.json", *flags)["targets"]
            self.assertEqual([r["bytes"] for r in fit["all"]], [plan["bytes"] for plan in plans])
