"""Tensor memory, budgets, clusters and over-reads in the header, and `header --trace`."""

import itertools
import unittest

from header_support import HeaderTest, buffer, macros_of, with_buffer


def tensor(name, columns, **keys):
    return {"name": name, "space": "tensor", "columns": columns} | keys


LAUNCH = {
    "name": "k",
    "block": 384,
    "registers": 168,
    "cluster": [2, 1],
    "warpgroups": [24, 240, 0],
    "targets": ["sm_100a"],
    "phases": ["main", "store"],
    "buffers": [
        buffer("tile", 100, overread=48),
        tensor("acc", 64, stages=2),
        tensor("scores", 40, live="main"),
        tensor("out", 8, live="store"),
    ],
}
REUSE = {
    "name": "k",
    "params": {"N": 100},
    "phases": ["p", "q"],
    "buffers": [
        buffer("a", "N", live="p", offset=0),
        buffer("part", 4, alias={"of": "a", "offset": 16}),
        buffer("b", 30, "double", live="q", align=256, overread=200),
    ],
}


class WholeLaunch(HeaderTest):
    def test_macros(self):
        macros = macros_of(self.header(LAUNCH))
        wanted = {"SMEM_BYTES": 448, "TILE_BYTES": 400, "TMEM_COLUMNS": 256}
        wanted |= {"CLUSTER_SIZE": 2, "CLUSTER_X": 2, "CLUSTER_Y": 1, "CLUSTER_Z": 1}
        wanted |= {f"WARPGROUP_{i}_REGISTERS": n for i, n in enumerate([24, 240, 0])}
        wanted |= {"ACC_COLUMNS": 128, "ACC_STAGE_STRIDE": 64, "OUT_COLUMNS": 8}
        for each in self.plan(LAUNCH, target="sm_100a")["tensor"]["buffers"]:
            wanted[f"{each['name'].upper()}_COLUMN"] = each["offset"]
        self.assertEqual({name: macros.get(f"K_{name}") for name in wanted}, wanted)
        self.compiles('#include "k.h"\nint x;\n')

    def test_a_handover_of_columns_is_listed(self):
        layout = LAUNCH | {"buffers": LAUNCH["buffers"][2:]}
        self.assertRegex(self.header(layout), "scores -> out: after main, before store; .*tcgen05")

    def test_names_that_collide(self):
        said = self.refused("header", self.write(LAUNCH | {"buffers": [tensor("tmem", 4)]}))
        self.assertIn("K_TMEM_COLUMNS", said)

    def test_with_no_target_only_what_fails_everywhere_is_refused(self):
        layout = {key: value for key, value in LAUNCH.items() if key != "targets"}
        self.assertEqual(self.smemplan("header", self.write(layout)).stderr, "")
        for bad, code in (
            (layout | {"warpgroups": [240, 240, 240]}, "register-budget"),
            (with_buffer(layout, 1, columns=300), "tensor-too-large"),
        ):
            self.assertIn(code, self.smemplan("header", self.write(bad), status=1).stderr)

    def test_staleness(self):
        self.header(LAUNCH)
        self.passes(LAUNCH | {"buffers": LAUNCH["buffers"][::-1], "cooperative": False})
        for layout, why in (
            (LAUNCH | {"warpgroups": [32, 232, 0]}, "warpgroups"),
            (LAUNCH | {"warpgroups": [24, 0, 240]}, "warpgroups"),
            (LAUNCH | {"cluster": [1, 2]}, "cluster"),
            (LAUNCH | {"buffers": LAUNCH["buffers"][:1]}, "'acc' is gone"),
            (with_buffer(LAUNCH, 0, overread=49), "'tile' is read past"),
            (with_buffer(LAUNCH, 0, overread=0), "over-reads"),
            (with_buffer(LAUNCH, 1, columns=32, stages=4), "'acc' has another"),
            (with_buffer(LAUNCH, 3, offset=400), "'out' has moved"),
        ):
            with self.subTest(why):
                self.stale(layout, why)
        tight = LAUNCH | {"buffers": LAUNCH["buffers"][2:]}
        self.header(tight)
        self.stale(with_buffer(tight, 1, live="main"), "shares columns")

    def test_an_over_read_that_only_other_values_reach(self):
        layout = REUSE | {"runtime": ["N"], "params": {"N": 1000}}
        self.header(layout)
        self.stale(with_buffer(layout, 2, overread=201), "'b' has another")


class Traced(HeaderTest):
    def assert_apart(self, spans, size):
        """Each span has a red zone on both sides."""
        edges = [(0, 0), *sorted(spans), (size, size)]
        for (_, end), (start, _) in itertools.pairwise(edges):
            self.assertGreaterEqual(start - end, 128, edges)

    def test_buffers_lie_apart_under_the_same_names(self):
        shipped, macros = macros_of(self.header(REUSE)), macros_of(self.header(REUSE, "--trace"))
        self.assertEqual(set(macros), set(shipped))
        a, b = macros["K_A_OFFSET"], macros["K_B_OFFSET"]
        self.assert_apart([(a, a + 400), (b, b + 440)], macros["K_LAUNCH_BYTES"])
        self.assertEqual((macros["K_PART_OFFSET"], b % 256), (a + 16, 0))
        self.compiles('#include "k.h"\nint x;\n')

    def test_at_run_time_they_lie_as_trace_works_them_out(self):
        layout, values = REUSE | {"runtime": ["N"]}, [100, 8, 777]
        self.assertNotIn("K_B_OFFSET", macros_of(self.header(layout, "--trace")))
        *results, refused = self.layouts_for([layout], [(0, (n,)) for n in [*values, 7]])
        self.assertEqual(refused["bytes"], -1)
        for value, got in zip(values, results, strict=True):
            macros = macros_of(self.header(REUSE, "--trace", "-D", f"N={value}"))
            wanted = [macros[f"K_{name}"] for name in ("SMEM_BYTES", "B_OFFSET", "PART_OFFSET")]
            self.assertEqual([got["bytes"], got["b_offset"], got["part_offset"]], wanted)

    def test_with_too_little_room_only_the_planned_values_are_served(self):
        buffers = [buffer("a", "N", "char", live="p"), buffer("b", "N", "char", live="q")]
        layout = REUSE | {"params": {"N": 60000}, "runtime": ["N"], "buffers": buffers}
        done = self.smemplan("header", self.write(layout), "-t", "sm_86", "--trace", "-o", "k.h")
        self.assertIn("cannot judge 'b' with 'a'", done.stderr)
        planned, other = self.layouts_for([layout], [(0, (60000,)), (0, (5,))])
        self.assertEqual((planned["a_offset"], other["bytes"]), (planned["b_offset"], -1))
        self.assertGreaterEqual(planned["bytes"], 60000)

    def test_the_opt_in_follows_the_traced_size_and_max_bytes_does_not(self):
        layout = REUSE | {"params": {"N": 12288}, "require": {"max_bytes": 49152}}
        done = self.smemplan("header", self.write(layout), "--trace")
        self.assertEqual(macros_of(done.stdout)["K_NEEDS_OPT_IN"], 1)
        self.assertIn("needs the opt-in", done.stderr)

    def test_it_never_passes_as_the_header_that_ships(self):
        for layout in REUSE, REUSE | {"template": ["N"]}, {"buffers": []}:
            self.assertIn(" --trace -o k.h\n", self.header(layout, "--trace"))
            said = self.stale(layout, "not the header that ships")
            self.assertIn("run: smemplan header k.smem.json -o k.h", said)

    def test_it_clashes_with_the_one_that_ships(self):
        self.header(REUSE, to="a.h")
        self.header(REUSE, "--trace", to="b.h")
        source = self.write('#include "a.h"\n#include "b.h"\n', "use.c")
        self.assertIn("redefin", self.command("gcc", "-c", source, fails=True))


if __name__ == "__main__":
    unittest.main()
