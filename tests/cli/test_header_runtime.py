"""k_layout_for(), compiled and run."""

import itertools
import json
import operator
import random
import unittest

from header_support import HeaderTest, buffer, macros_of
from support import SANITIZED

MIN, MAX = -(2**63), 2**63 - 1
SIZES = [
    "A",
    "B",
    "A * 3",
    "A + B",
    "D",
    "warps",
    "max(A - 4, 0)",
    "A > 5 ? B : 7",
    "9 - A",
    "12 / B",
]
SIZES += ["align_up(B, 4)", "next_pow2(A)", "A && 8 % A", 0, 1, 5, 16, 40]
TYPES = ["char", "half", "float", "double", "float3", "int4", "i4"]


def random_buffer(rng, index, phases):
    first = rng.randrange(phases)
    made = buffer(f"b{index}", kind=rng.choice(TYPES))
    made["shape"] = rng.choices(SIZES, k=rng.choice([1, 1, 2]))
    made["live"] = [f"p{p}" for p in range(first, min(phases, first + rng.choice([1, 1, 2, 3])))]
    for key, choices in ("pad", [1, "A % 3"]), ("stages", [2, "B % 3 + 1"]), ("align", [16, 64]):
        if rng.random() < 0.2:
            made[key] = rng.choice(choices)
    if made["type"] != "i4" and rng.random() < 0.1:
        made["per_thread"] = True
    if "pad" not in made and rng.random() < 0.15:
        made["swizzle"] = rng.choice([32, 128])
    if rng.random() < 0.15:
        where = rng.choices(["0", "lane % 2", "warp", "lane % 2 * 4"], k=len(made["shape"]))
        made["access"] = [{"index": where, "bytes": rng.choice([1, 4, 16])}]
    if rng.random() < 0.1:
        made["overread"] = rng.choice([8, 500])
    if index and rng.random() < 0.2:
        made["conflicts"] = [f"b{rng.randrange(index)}"]
    return made


def random_layout(rng, name):
    phases = rng.randint(1, 5)
    layout = {
        "name": name,
        "params": {"D": "A * B + warps", "A": rng.randint(0, 8), "B": rng.randint(1, 6)},
        "runtime": ["A", "B"],
        "block": rng.choice([64, ["8 * B", 2]]),
        "require": {"assert": ["A != 3 || B != 2"]},
        "phases": [f"p{p}" for p in range(phases)],
        "buffers": [random_buffer(rng, i, phases) for i in range(rng.randint(1, 9))],
    }
    if phases > 2 and rng.random() < 0.3:
        layout["concurrent"] = [["p1", "p2"]]
    if rng.random() < 0.4:
        for each in rng.sample(layout["buffers"], min(2, len(layout["buffers"]))):
            each["offset"] = 64 * rng.randrange(6)
    if rng.random() < 0.4:
        host = rng.choice(layout["buffers"])
        for i in range(rng.randint(1, 3)):
            alias = {"of": host["name"], "offset": rng.choice([0, 4, 8, 16])}
            live = [rng.choice(host["live"])]
            layout["buffers"].append(
                buffer(f"v{i}", rng.choice(SIZES), "char", alias=alias, live=live)
            )
    return layout


def conflicts(layout, a, b, no_overlap):
    if a.get("alias", {}).get("of") != b.get("alias", {}).get("of"):
        return False
    together = [[p] for p in layout["phases"]] + layout.get("concurrent", [])
    return (
        (no_overlap and "alias" not in a)
        or any(set(a["live"]) & set(group) and set(b["live"]) & set(group) for group in together)
        or a["name"] in b.get("conflicts", [])
        or b["name"] in a.get("conflicts", [])
    )


def restack(layout, planned, sizes, no_overlap):
    """Offsets by the plain quadratic rule, for sizes none of which is 0; None if they cannot be."""
    offsets = {}
    placed = []
    for a in sorted(layout["buffers"], key=lambda b: ("alias" in b, planned[b["name"]]["offset"])):
        name, size = a["name"], sizes[a["name"]]["bytes"]
        below = [b["name"] for b in placed if conflicts(layout, a, b, no_overlap)]
        floor = max((offsets[b] + sizes[b]["bytes"] for b in below), default=0)
        offsets[name] = a.get("offset", floor + -floor % planned[name]["align"])
        if "alias" in a:
            offsets[name] = offsets[a["alias"]["of"]] + a["alias"]["offset"]
            if a["alias"]["offset"] + size > sizes[a["alias"]["of"]]["bytes"]:
                return None
        if offsets[name] < floor:
            return None
        placed.append(a)
    return offsets


def buffers_of(plan):
    """By name; None if the plan fails for any reason but the GPU's limits."""
    if any(problem["code"] in ("assert", "pinned-overlap") for problem in plan["problems"]):
        return None
    return {each["name"]: each for each in plan["buffers"]}


class RandomLayouts(HeaderTest):
    SEED, LAYOUTS = 1, 25 if SANITIZED else 45

    def try_plan(self, layout, *args):
        name = self.write(layout)
        done = self.smemplan("plan", name, "-t", "sm_90", "-f", "json", *args, status=(0, 1, 2))
        return None if done.returncode == 2 else buffers_of(json.loads(done.stdout)["targets"][0])

    def sizes_at(self, layout, values):
        """The buffers at each of the values, without pins and aliases. One error would stop `plan`,
        so `fit` first tells which values have one."""
        loose = [
            {k: v for k, v in b.items() if k not in ("offset", "alias")} for b in layout["buffers"]
        ]
        layout = layout | {"buffers": loose}
        rows = [{"A": str(a), "B": str(b)} for a, b in values]
        flags = ["-t", "sm_90", "--candidates", self.write(rows, "rows.json"), "--all"]
        (fit,) = self.answer("fit", self.write(layout), *flags, status=(0, 1))["targets"]
        valid = [i for i, row in enumerate(fit["all"]) if row["bytes"] is not None]
        self.write(layout | {"targets": [{"target": "sm_90", "params": rows[i]} for i in valid]})
        plans = self.answer("plan", "k.smem.json", "--effort", 0, status=(0, 1))["targets"]
        found = {values[i]: buffers_of(plan) for i, plan in zip(valid, plans, strict=True)}
        return dict.fromkeys(values) | found

    def check_safe(self, layout, planned, sizes, got, no_overlap):
        span = {n: range(got[f"{n}_offset"], got[f"{n}_offset"] + got[f"{n}_bytes"]) for n in sizes}
        overreads = {each["name"]: each.get("overread", 0) for each in layout["buffers"]}
        reaches = [own.stop + overreads[name] for name, own in span.items() if own]
        self.assertEqual(got["bytes"], max(reaches, default=0))
        for a in layout["buffers"]:
            name, own = a["name"], span[a["name"]]
            self.assertEqual(got[f"{name}_bytes"], sizes[name]["bytes"])
            self.assertEqual(own.start % planned[name]["align"], 0)
            self.assertEqual(own.start, a.get("offset", own.start) if own else 0)
            if "alias" in a and own:
                host = span[a["alias"]["of"]]
                self.assertEqual(own.start, host.start + a["alias"]["offset"])
                self.assertLessEqual(own.stop, host.stop)
        for a, b in itertools.combinations(layout["buffers"], 2):
            x, y = span[a["name"]], span[b["name"]]
            if conflicts(layout, a, b, no_overlap):
                self.assertFalse(range(max(x.start, y.start), min(x.stop, y.stop)), (a, b))

    def check(self, case, values, got):
        """Gives what became of the values."""
        layout, planned, macros, no_overlap, sizes_at = case
        sizes = sizes_at[values]
        offsets = {name: got[f"{name}_offset"] for name in planned}
        if values == (layout["params"]["A"], layout["params"]["B"]):
            self.assertGreaterEqual(got["bytes"], 0)
            self.assertEqual(offsets, {name: each["offset"] for name, each in planned.items()})
        if sizes is None or got["threads"] > 1024:
            self.assertEqual(got["bytes"], -1)
            return "refused"
        if all(each["bytes"] for each in [*sizes.values(), *planned.values()]):
            wanted = restack(layout, planned, sizes, no_overlap)
            self.assertEqual(offsets if got["bytes"] >= 0 else None, wanted)
        if got["bytes"] == -1:
            self.assertTrue(any("offset" in b or "alias" in b for b in layout["buffers"]))
            return "no room"
        self.check_safe(layout, planned, sizes, got, no_overlap)
        for member, value in got.items():
            macro = f"{layout['name']}_{'smem_bytes' if member == 'bytes' else member}".upper()
            self.assertEqual(macros.get(macro, value), value, macro)
        return "placed"

    def test_safe_everywhere_and_the_plan_where_planned(self):
        rng = random.Random(self.SEED)
        cases, calls = [], []
        while len(cases) < self.LAYOUTS:
            layout = random_layout(rng, f"k{len(cases)}")
            flags = ["--no-overlap"] if rng.random() < 0.15 else []
            planned = self.try_plan(layout, *flags)
            if planned is None:
                continue
            macros = macros_of(self.header(layout, *flags, to=f"{layout['name']}.h"))
            values = [(layout["params"]["A"], layout["params"]["B"])]
            values += [(rng.randint(0, 10), rng.randint(0, 7)) for _ in range(12)]
            values += [(rng.choice([-1, 4, 2**20, 2**39, MAX]), rng.choice([1, 2**22, MAX]))]
            calls += [(len(cases), each) for each in values]
            cases.append((layout, planned, macros, bool(flags), self.sizes_at(layout, values)))
        outcomes = set()
        results = self.layouts_for([case[0] for case in cases], calls)
        self.compiles()
        for (index, values), got in zip(calls, results, strict=True):
            with self.subTest(layout=json.dumps(cases[index][0]), values=values, got=got):
                outcomes.add(self.check(cases[index], values, got))
        self.assertEqual(outcomes, {"placed", "refused", "no room"})


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else None


OPERATORS = {
    "A + B": operator.add,
    "A - B": operator.sub,
    "A * B": operator.mul,
    "A / B": divide,
    "A % B": lambda a, b: a - b * divide(a, b) if b and (a, b) != (MIN, -1) else None,
    "A << B": lambda a, b: a << b if 0 <= b < 64 else None,
    "A >> B": lambda a, b: a >> b if 0 <= b < 64 else None,
    "A & B": operator.and_,
    "A | B": operator.or_,
    "A ^ B": operator.xor,
    "A < B": operator.lt,
    "A <= B": operator.le,
    "A > B": operator.gt,
    "A >= B": operator.ge,
    "A == B": operator.eq,
    "A != B": operator.ne,
    "-A": lambda a, _: -a,
    "~A": lambda a, _: ~a,
    "!A": lambda a, _: not a,
    "min(A, B)": min,
    "max(A, B)": max,
    "ceil_div(A, B)": lambda a, b: -(-a // b) if b > 0 else None,
    "align_up(A, B)": lambda a, b: a + -a % b if b > 0 else None,
    "next_pow2(A)": lambda a, _: 1 << (max(a, 1) - 1).bit_length(),
    "B && 1 / B": lambda _, b: abs(b) == 1,
    "!B || 1 / B": lambda _, b: abs(b) <= 1,
    "A ? B : 1 / 0": lambda a, b: b if a else None,
    "(A ? 2 : 3) && 5 && A == A && ~(A < B)": lambda *_: 1,
    "A && min(0 ? B : 4, 5)": lambda a, _: a != 0,
}


class Arithmetic(HeaderTest):
    def test_every_operator_at_the_edges(self):
        """C is the expected result, so the layout holds exactly when the arithmetic is right."""
        edges = [MIN, MIN + 1, -(2**32), -7, -2, -1, 0, 1, 2, 7, 62, 63, 64]
        edges += [3037000500, 2**62, 2**62 + 1, MAX]
        layouts, calls, wanted = [], [], []
        for i, (text, function) in enumerate(OPERATORS.items()):
            layout = {"name": f"k{i}", "params": {"A": 1, "B": 1, "C": 0}, "runtime": list("ABC")}
            layouts.append(layout | {"buffers": [buffer("same", f"({text}) == C", "char")]})
            self.header(layouts[-1], to=f"k{i}.h")
            for a, b in itertools.product(edges, repeat=2):
                value = function(a, b)
                fails = value is None or not MIN <= value <= MAX
                calls.append((i, (a, b, 0 if fails else int(value))))
                wanted.append(-1 if fails else 1)
        for (i, values), got, size in zip(
            calls, self.layouts_for(layouts, calls), wanted, strict=True
        ):
            self.assertEqual(got["bytes"], size, (list(OPERATORS)[i], values))
        self.compiles()


class Cases(HeaderTest):
    def sized(self, buffers, planned, *values, **keys):
        layout = {
            "name": "k",
            "params": {"N": planned},
            "runtime": ["N"],
            "buffers": buffers,
        } | keys
        self.macros = macros_of(self.header(layout))
        return self.layouts_for([layout], [(0, (value,)) for value in values])

    def test_only_what_depends_on_a_runtime_param_is_left_out(self):
        buffers = [buffer("fixed", 4, offset=0), buffer("rows", shape=["N", 8], pad=1, stages=2)]
        (got,) = self.sized(buffers, 2, 3, block=[32, "N"])
        wanted = "SMEM_ALIGN BLOCK_X BLOCK_Z ROWS_ROW_STRIDE"
        wanted += " FIXED_OFFSET FIXED_BYTES FIXED_ROW_STRIDE FIXED_STAGE_STRIDE"
        self.assertEqual(set(self.macros), {f"K_{name}" for name in wanted.split()})
        figures = [got[key] for key in ("threads", "rows_row_stride", "rows_stage_stride", "bytes")]
        self.assertEqual(figures, [96, 9, 108, 232])

    def test_a_buffer_grows_up_to_a_pin(self):
        buffers = [buffer("low", "N", offset=0), buffer("high", 1, offset=64)]
        for planned in 0, 4:
            got = self.sized(buffers, planned, 0, 16, 17)
            self.assertEqual([each["bytes"] for each in got], [68, 68, -1])

    def test_an_empty_pin_lifts_what_is_free_once_it_grows(self):
        got = self.sized([buffer("pin", "N", offset=0), buffer("free", 4)], 0, 0, 5)
        self.assertEqual([each["free_offset"] for each in got], [0, 20])

    def test_an_empty_pin_cannot_grow_inside_another(self):
        got = self.sized([buffer("wide", 4, offset=0), buffer("pin", "N", offset=8)], 0, 0, 1)
        self.assertEqual([each["bytes"] for each in got], [16, -1])

    def test_an_access_must_stay_aligned_and_inside(self):
        access = [{"index": ["lane % 8", 4], "bytes": 16}]
        got = self.sized([buffer("a", shape=[8, "N"], access=access)], 8, 12, 9, 4, 0)
        self.assertEqual([each["bytes"] for each in got], [384, -1, -1, 0])

    def test_an_access_is_tried_for_every_warp(self):
        buffers = [buffer("a", 4, access=[{"index": ["warp"]}])]
        got = self.sized(buffers, 32, 128, 129, block="N")
        self.assertEqual([each["bytes"] for each in got], [16, -1])

    def test_swizzled_rows_take_whole_spans(self):
        got = self.sized([buffer("a", kind="half", shape=[64, "N"], swizzle=128)], 64, 16, 65)
        self.assertEqual([each["bytes"] for each in got], [8192, 16384])

    def test_an_over_read_can_pass_a_pin(self):
        buffers = [buffer("low", "N", offset=0, overread=40), buffer("high", 1, offset=64)]
        got = self.sized(buffers, 1, 0, 7, 16)
        self.assertEqual([each["bytes"] for each in got], [68, 68, 104])
        self.assertNotIn("K_SMEM_BYTES", self.macros)

    def test_the_block_must_match_the_budgets(self):
        got = self.sized([], 256, 256, 128, 200, 384, block="N", warpgroups=[24, 240])
        self.assertEqual([each["bytes"] for each in got], [0, -1, -1, -1])

    def test_sizes_stop_at_the_formats_limit(self):
        got = self.sized([buffer("a", "N", "char")], 1, -1, 2**40, 2**40 + 1)
        self.assertEqual([each["bytes"] for each in got], [-1, 2**40, -1])

    def test_the_total_stops_there_too(self):
        got = self.sized([buffer("a", "N", "char"), buffer("b", "N", "char")], 1, 2**39, 2**39 + 1)
        self.assertEqual([each["bytes"] for each in got], [2**40, -1])

    def test_expressions_that_size_nothing_can_fail(self):
        require = {"max_bytes": "400 / (N - 2)", "min_blocks_per_sm": "N == 5 ? -1 : 1"}
        got = self.sized([buffer("a")], 3, 2, 3, 4, 5, 102, grid=[2, "N != 4"], require=require)
        self.assertEqual([each["bytes"] for each in got], [-1, 4, -1, -1, 4])

    def test_long_lines_are_broken(self):
        count = "N > 2 && N < 90 || N == 100 ? min(N * N, 7 + N) + max(N / 2, N % 3) : N - 1"
        (got,) = self.sized([buffer("some_tile", count, "char", stages="N")], 4, 6)
        self.assertEqual(got["bytes"], 96)
        self.assertLessEqual(max(map(len, (self.dir / "k.h").read_text().splitlines())), 100)

    def test_it_is_a_constant_in_cpp(self):
        self.sized([buffer("a", "next_pow2(N)"), buffer("b", "N", "char")], 4)
        self.compiles("""
            #include "k.h"
            #ifdef __cplusplus
            template <long long BYTES> struct Arena { char bytes[BYTES]; };
            static_assert(sizeof(Arena<k_layout_for(5).bytes>) == 37, "");
            static_assert(k_layout_for(9223372036854775807).bytes == -1, "");
            #endif
            int x;\n""")

    def test_code_grows_with_the_buffers_and_not_with_their_pairs(self):
        def length(count):
            buffers = [
                buffer(f"b{i}", "N", live=f"p{i % 7}..p{i % 7 + i % 5}") for i in range(count)
            ]
            layout = {"params": {"N": 1}, "runtime": ["N"], "buffers": buffers}
            text = self.header(layout | {"phases": [f"p{i}" for i in range(11)]}, "--effort", "1")
            return len(text[text.index("#ifndef") :])

        self.assertLess(length(2000), 11 * length(200))

    def test_a_chain_too_long_for_a_compiler_is_refused(self):
        (got,) = self.sized([buffer("a", "N" + "+1" * 200, "char")], 1, 7)
        self.assertEqual(got["bytes"], 207)
        layout = {"params": {"N": 1}, "runtime": ["N"], "buffers": [buffer("a", "N" + "+1" * 201)]}
        self.assertIn("200 operators", self.refused("header", self.write(layout)))


if __name__ == "__main__":
    unittest.main()
