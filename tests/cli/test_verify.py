"""The host side of `verify`, on the fake cudart: every probe passes, and every one can fail."""

import unittest

from verify_support import (
    EXAMPLES,
    PINNED_CASES,
    FakeGpuTest,
    every_probe,
    failed,
    figures,
    lane_patterns,
    measured_rows,
    newer_buffers,
    not_passed,
    one_buffer,
    pins_collide,
    random_layout,
    random_pins,
    raw,
    swizzled_tiles,
    transpose_tile,
)

ALWAYS = ["limit", "opt_in", "alignment", "integrity", "residency"]
LOG = """ptxas info    : Compiling entry function '_Z4gemmPf' for 'sm_90'
ptxas info    : Function properties for _Z4gemmPf
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 168 registers, used 2 barriers, 2048 bytes smem
"""


class Passes(FakeGpuTest):
    def test_only_the_probes_that_the_layout_calls_for_run(self):
        self.assertEqual(list(self.verify(one_buffer(100))), [*ALWAYS, "cooperative"])
        self.assertEqual(list(self.verify(one_buffer(100), "-t", "sm_90")), ALWAYS)
        probes = self.verify(every_probe())
        self.assertEqual(list(probes), [*ALWAYS, "cluster", "banks", "scratch", "cooperative"])
        self.assertEqual(not_passed(probes), {})

    def assert_passes_where_measured(self, probes):
        self.assertEqual(failed(probes), [])
        self.assertLessEqual(set(not_passed(probes)), {"residency", "banks"})

    def test_the_examples(self):
        for path in EXAMPLES:
            with self.subTest(path.name):
                blackwell = '"tensor"' in path.read_text()
                probes = self.verify(path.read_text(), fake="arch=100" if blackwell else "")
                self.assert_passes_where_measured(probes)

    def test_random_layouts(self):
        for seed in range(150):
            with self.subTest(seed):
                layout = random_layout(seed)
                races = "that is a race" in str(self.plan(layout, status=(0, 1))["problems"])
                self.assert_passes_where_measured(self.verify(layout, status=int(races)))

    def test_over_reads_slabs_and_warps(self):
        self.assert_passes_where_measured(self.verify(newer_buffers()))

    def test_the_replica_takes_no_tensor_memory_and_no_budgets(self):
        layout = one_buffer(100, block=256, registers=64, warpgroups=[24, 104])
        layout["buffers"].append({"name": "t", "space": "tensor", "columns": 512})
        probes = self.verify(layout, fake="arch=100")
        self.assertEqual((not_passed(probes), figures(probes["residency"])), ({}, (4, 4)))
        self.assertIn("without tensor memory", probes["cooperative"]["reason"])
        self.assertEqual(failed(self.verify(layout, status=1)), [])

    def test_edges(self):
        for layout in (
            {"buffers": []},
            {"buffers": [], "storage": "static", "cluster": 16},
            one_buffer(232448),
            one_buffer(49152, storage="static"),
            one_buffer(49152 - 1024, align=1024, static_bytes=17),
            one_buffer(49153 - 1024, align=1024, static_bytes=17),
        ):
            with self.subTest(layout):
                self.assertEqual(not_passed(self.verify(layout)), {})

    def test_it_plans_for_the_local_gpu_with_the_files_params_for_it(self):
        targets = ["sm_90", {"target": "sm_86", "params": {"N": 101376}}]
        layout = one_buffer("N", params={"N": 200000}, targets=targets)
        self.assertEqual(figures(self.verify(layout, fake="arch=86")["limit"]), (101376, 101376))
        self.verify(layout, "-D", "N=101377", fake="arch=86", status=1)

    def test_it_takes_the_a_suffix_from_the_file(self):
        for layout in (one_buffer(100000, storage="static"), one_buffer(8, static_bytes=100000)):
            probes = self.verify(layout | {"targets": ["sm_90a"]})
            self.assertEqual(not_passed(probes), {})
            probes = self.verify(layout | {"targets": ["sm_100a"]}, status=1)
            self.assertIn("too-large", probes["limit"]["reason"])

    def test_a_ptxas_log_gives_the_replica_its_resources(self):
        name = self.write(one_buffer(100, block=128))
        result = self.answer("verify", name, "--ptxas", self.write(LOG, "build.log"))
        self.assertEqual(result["stand_in"], {"registers": 168, "static_bytes": 2048})
        self.assertEqual(figures(result["probes"][4]), (3, 3))

    def test_the_text_report(self):
        text = self.smemplan("verify", self.write(every_probe())).stdout
        self.assertIn("k on Fake GPU 0 (sm_90): 9 probes passed", text)
        self.assertRegex(text, r"limit +pass +232,448 +232,448")
        self.assertRegex(text, r"wide\[2 \* lane\] +8 +4 +4")
        self.assertRegex(text, r"stack +local +\d+ +4.000 ms +8.000 ms")
        self.assertIn("belongs in registers", " ".join(text.split()))

    def test_one_target_only(self):
        self.assertIn(
            "one target", self.refused("verify", self.write(one_buffer(1)), "-t", "H100,T4")
        )


class Limits(FakeGpuTest):
    def test_a_device_file_with_wrong_limits(self):
        for field, probe, claimed, real in (
            ("shared_per_block_optin", "limit", 200000, 232448),
            ("shared_per_block_optin", "limit", 232447, 232448),
            ("shared_per_block", "opt_in", 49153, 49152),
            ("max_blocks_per_sm", "residency", 16, 32),
        ):
            with self.subTest(field):
                device = self.write({"arch": "sm_90", field: claimed}, "gpu.json")
                probes = self.verify(one_buffer(64, block=32), "-t", device, status=1)
                self.assertEqual(not_passed(probes), {probe: "fail"})
                self.assertEqual(figures(probes[probe]), (claimed, real))

    def test_a_driver_that_claims_too_much(self):
        probes = self.verify(one_buffer(64), fake="optin=123392 claimed_optin=232448", status=1)
        self.assertEqual(figures(probes["limit"]), (232448, 123392))

    def test_a_plan_that_cannot_launch(self):
        for layout, code in (
            (one_buffer(232449), "too-large"),
            (one_buffer(2**32 + 64), "too-large"),
            (one_buffer(2**32 + 64, storage="static"), "too-large"),
            (one_buffer(8, static_bytes=49153), "too-large"),
            (one_buffer(8, block=[32, 33]), "too-many-threads"),
            (one_buffer(8, block=2**32 + 32), "too-many-threads"),
            (one_buffer(8, block=1024, registers=72), "too-many-registers"),
        ):
            with self.subTest(layout):
                probes = self.verify(layout, status=1)
                self.assertIn(f"as foreseen ({code})", probes["limit"]["reason"])
                self.assertEqual(probes["integrity"]["status"], "inconclusive")

    def test_a_launch_that_the_target_got_wrong(self):
        device = self.write({"arch": "sm_90", "max_threads_per_block": 512}, "gpu.json")
        probes = self.verify(one_buffer(8, block=1024), "-t", device, status=1)
        self.assertIn("launches, though", probes["limit"]["reason"])

    def test_a_driver_may_waive_the_opt_in_only_past_48_kib_of_static_bytes(self):
        probe = self.verify(one_buffer(8, static_bytes=49153, targets=["sm_90a"]))["opt_in"]
        self.assertIn("so many static bytes", probe["reason"])
        probe = self.verify(one_buffer(8, static_bytes=49152, targets=["sm_90a"]))["opt_in"]
        self.assertIn("is refused without", probe["reason"])

    def test_a_requirement_fails_the_run_though_no_probe_does(self):
        layout = one_buffer(100, require={"max_bytes": 99})
        self.assertEqual(not_passed(self.verify(layout, status=1)), {})
        self.assertIn("max-bytes", self.smemplan("verify", "k.smem.json", status=1).stdout)


class Alignment(FakeGpuTest):
    def test_addresses(self):
        probes = self.verify(one_buffer(64, align=256, static_bytes=17))
        self.assertEqual(probes["alignment"]["buffers"][0]["address"], 1024 + 256)

    def test_failures(self):
        for fake, words in (
            ("shared_shift=16", "not aligned to 256"),
            ("generic_shift=128", "not aligned to 256"),
            ("padding=512", "padded to 512, not 256"),
            ("shared_shift=1024", "starts at shared address 2,304, not 1,280"),
        ):
            with self.subTest(fake):
                layout = one_buffer(64, align=256, static_bytes=17)
                probe = self.verify(layout, fake=fake, status=1)["alignment"]
                self.assertEqual(probe["status"], "fail")
                self.assertIn(words, probe["reason"])

    def test_padding_that_forces_an_opt_in(self):
        probes = self.verify(one_buffer(49100, static_bytes=17), fake="padding=64", status=1)
        self.assertIn("does not launch without", probes["opt_in"]["reason"])


class Integrity(FakeGpuTest):
    def test_pins(self):
        for name, (layout, collide) in PINNED_CASES.items():
            with self.subTest(name):
                probes = self.verify(layout, status=int(collide))
                self.assertEqual(not_passed(probes), {"integrity": "fail"} if collide else {})
                if collide:
                    first = probes["integrity"]["overwrites"][0]
                    self.assertEqual({first["buffer"], first["by"]}, {"a", "b"})
                    self.assertEqual(first["offset"], 48)

    def test_it_agrees_with_the_planner_on_which_pins_collide(self):
        seen = set()
        for seed in range(250):
            result = self.answer("verify", self.write(random_pins(seed)), status=(0, 1))
            collide = pins_collide(result)
            self.assertEqual(result["probes"][3]["status"], "fail" if collide else "pass", seed)
            seen.add(collide)
        self.assertEqual(seen, {False, True})

    def test_one_byte_is_enough_to_tell_hundreds_of_buffers_apart(self):
        buffers = [raw(f"b{i}", 1, offset=i % 256) for i in range(257)]
        probe = self.verify({"buffers": buffers}, status=1)["integrity"]
        self.assertEqual([(o["buffer"], o["by"]) for o in probe["overwrites"]], [("b0", "b256")])

    def test_bad_memory_is_blamed_on_no_buffer(self):
        probe = self.verify(one_buffer(64), fake="bad_byte=63", status=1)["integrity"]
        self.assertEqual([(o["by"], o["offset"]) for o in probe["overwrites"]], [(None, 63)])

    def test_the_report_names_both_and_keeps_phase_names_harmless(self):
        layout = {"phases": ["\x1b[2J"], "buffers": [raw(name, 4, offset=0) for name in "ab"]}
        text = self.smemplan("verify", self.write(layout), status=1).stdout
        self.assertRegex(text, r"a +b +0 +\\x1b")
        self.assertNotIn("\x1b", text)

    def test_too_long_a_walk_is_inconclusive(self):
        layout = one_buffer(200000, phases=[f"p{i}" for i in range(10000)])
        self.assertEqual(not_passed(self.verify(layout)), {"integrity": "inconclusive"})
        self.assertEqual(self.answer("verify", "k.smem.json", status=1)["outcome"], "not-judged")


class Residency(FakeGpuTest):
    def test_a_shared_gpu_never_fails_it(self):
        self.assertEqual(not_passed(self.verify(one_buffer(64), fake="preemptions=4")), {})
        for fake in ("preemptions=5", "extra_blocks=-1"):
            with self.subTest(fake):
                probes = self.verify(one_buffer(64), fake=fake)
                self.assertEqual(not_passed(probes), {"residency": "inconclusive"})

    def test_a_replica_with_other_registers_proves_nothing(self):
        probes = self.verify(one_buffer(64), fake="registers=40")
        self.assertEqual(
            not_passed(probes), dict.fromkeys(["residency", "cooperative"], "inconclusive")
        )

    def test_launches_that_were_measured_under_a_hint(self):
        rows = [row for row in measured_rows("residency.csv") if row["carveout"] >= 0]
        rows = [row for row in rows if row["measured_blocks"]]
        rows = [row for row in rows if row["measured_blocks"] > row["calculator_blocks"]] + rows[
            ::100
        ]
        for row in rows:
            keys = {key: row[key] for key in ("registers", "static_bytes", "barriers", "carveout")}
            probes = self.verify(one_buffer(row["dynamic_bytes"], block=row["threads"], **keys))
            self.assertEqual(figures(probes["residency"]), (row["measured_blocks"],) * 2, row)

    def test_too_many_blocks_and_too_few(self):
        probes = self.verify(one_buffer(64), fake="extra_blocks=1", status=1)
        self.assertEqual(figures(probes["residency"]), (8, 9))
        probes = self.verify(one_buffer(64), "-t", "sm_80", fake="arch=86", status=1)
        self.assertEqual(figures(probes["residency"]), (8, 6))
        self.assertEqual(probes["residency"]["status"], "fail")

    def test_a_hint_makes_nvidias_figure_a_lower_bound(self):
        probes = self.verify(one_buffer(9000, carveout=25), fake="arch=80 extra_blocks=1")
        self.assertEqual(not_passed(probes), {"residency": "inconclusive"})
        self.smemplan("verify", "k.smem.json", env={"FAKE_CUDA": "arch=80 extra_blocks=1"})


class Cluster(FakeGpuTest):
    def test_it_reports_what_the_gpu_holds(self):
        probe = self.verify(one_buffer(100000, cluster=[2, 2]))["cluster"]
        self.assertEqual((*figures(probe), probe["resident_clusters"]), (4, 4, 62))
        self.assertNotIn("planned", probe["reason"])

    def test_it_counts_the_blocks_on_the_fullest_sm(self):
        probes = self.verify(one_buffer(8, block=32, cluster=2))
        self.assertEqual(figures(probes["residency"]), (32, 32))
        self.assertEqual(probes["cluster"]["most_blocks_per_sm"], 8)

    def test_failures(self):
        small = self.write({"arch": "sm_90", "max_cluster_size": 8}, "gpu.json")
        for size, fake, args, words in (
            (17, "", [], "does not launch"),
            (2, "arch=89", [], "no clusters"),
            (2, "cluster_size=1", [], "see a cluster of 1"),
            (2, "deaf_blocks=1", [], "neighbour"),
            (16, "", ["-t", small], "thought to be 8"),
        ):
            with self.subTest(words):
                probes = self.verify(one_buffer(8, cluster=size), *args, fake=fake, status=1)
                self.assertEqual(probes["cluster"]["status"], "fail")
                self.assertIn(words, probes["cluster"]["reason"])


class Cooperative(FakeGpuTest):
    def test_measured_grids_with_and_without_clusters(self):
        for row in measured_rows("cooperative.csv")[::10]:
            keys = {"block": row["threads"], "cluster": row["cluster"] or 1}
            keys |= {"carveout": row["carveout"]} if row["carveout"] >= 0 else {}
            probe = self.verify(one_buffer(row["dynamic"], **keys), "-t", "H100")["cooperative"]
            self.assertEqual(figures(probe), (row["largest_grid"],) * 2, row)

    def test_one_block_more_or_less_fails(self):
        for extra in (1, -1):
            probes = self.verify(one_buffer(200000), fake=f"extra_resident={extra}", status=1)
            self.assertEqual(
                (failed(probes), figures(probes["cooperative"])),
                (["cooperative"], (132, 132 + extra)),
            )

    def test_an_upper_bound_fails_only_if_it_is_passed(self):
        layout = one_buffer(200000, cluster=8)
        self.assertEqual(figures(self.verify(layout, "-t", "H200")["cooperative"]), (128, 120))
        self.verify(layout, "-t", "H200", fake="extra_resident=16", status=1)

    def test_a_gpu_without_cooperative_launches(self):
        probes = self.verify(one_buffer(8), fake="no_cooperative=1")
        self.assertEqual(not_passed(probes), {"cooperative": "inconclusive"})


class Banks(FakeGpuTest):
    def test_padding_frees_the_transpose_tile(self):
        self.assertEqual(figures(self.verify(transpose_tile())["banks"]), (32, 32))
        self.assertEqual(figures(self.verify(transpose_tile(pad="auto"))["banks"]), (1, 1))

    def test_the_measured_loads_in_two_batches_at_another_clock_rate(self):
        rows = sorted(measured_rows("banks.csv") * 2, key=lambda row: row["bytes"])
        probe = self.verify(lane_patterns(rows), fake="wavefront_cycles=2")["banks"]
        timed = [access["measured"] for access in probe["accesses"]]
        self.assertEqual((probe["status"], timed), ("pass", [row["wavefronts"] for row in rows]))

    def test_every_stage_is_timed(self):
        """The second stage is off by a byte, which no measured load is."""
        for count, status in ((1024, "pass"), (1025, "inconclusive")):
            layout = {"buffers": [raw("a", count, stages=2, access=[{"index": ["lane * 33"]}])]}
            self.assertEqual(self.verify(layout)["banks"]["status"], status)

    def test_the_worst_warp_counts(self):
        layout = newer_buffers()
        layout["buffers"] = [layout["buffers"][2]]
        self.assertEqual(figures(self.verify(layout)["banks"]), (32, 32))

    def test_a_wrong_figure_fails(self):
        probe = self.verify(every_probe(), fake="extra_wavefronts=1", status=1)["banks"]
        self.assertIn("wide takes 5 wavefronts, not 4", probe["reason"])

    def test_unclear_timings_are_inconclusive(self):
        for fake in ("jitter=500", "least_cycles=2"):
            with self.subTest(fake):
                probes = self.verify(transpose_tile(pad=1), fake=fake)
                self.assertEqual(not_passed(probes), {"banks": "inconclusive"})

    def test_swizzles_are_checked_where_there_is_tma(self):
        checked = self.verify(swizzled_tiles())["banks"]["swizzles_checked"]
        self.assertEqual(checked, [32, 64, 128])
        self.assertEqual(
            self.verify(swizzled_tiles(), fake="arch=89")["banks"]["swizzles_checked"], []
        )
        probe = self.verify(swizzled_tiles(), fake="swizzle=32", status=1)["banks"]
        self.assertIn("64-byte swizzle", probe["reason"])


class Scratch(FakeGpuTest):
    def layout(self, **keys):
        return {"block": 32, "buffers": [{"name": "own", "per_thread": True, **keys}]}

    def test_both_placements_are_timed_both_ways(self):
        (timing,) = self.verify(self.layout(type="float", count=512))["scratch"]["timings"]
        shared = {"blocks_per_sm": 3, "same_index_ms": 1, "different_index_ms": 2}
        local = {"blocks_per_sm": 32, "same_index_ms": 4, "different_index_ms": 8}
        self.assertEqual(timing, {"buffer": "own", "shared": shared, "local": local})

    def test_it_stays_inside_buffers_of_any_shape(self):
        for keys in (
            {"type": "u8"},
            {"type": "float3", "shape": [3, 5], "pad": 1},
            {"type": "double4_32a", "count": 3, "stages": 2},
        ):
            with self.subTest(keys):
                self.assertEqual(not_passed(self.verify(self.layout(**keys))), {})

    def test_it_says_when_it_leaves_buffers_out(self):
        buffers = [raw(f"b{i}", 4, per_thread=True) for i in range(17)]
        probe = self.verify({"block": 32, "buffers": buffers})["scratch"]
        self.assertEqual((probe["status"], *figures(probe)), ("inconclusive", 17, 16))
        self.assertIn("first 16", probe["reason"])

    def test_it_cannot_fail_a_plan(self):
        for count, fake in ((1025, ""), (64, "local_memory=100")):
            probes = self.verify(self.layout(type="float", count=count), fake=fake)
            self.assertEqual(not_passed(probes), {"scratch": "inconclusive"})


if __name__ == "__main__":
    unittest.main()
