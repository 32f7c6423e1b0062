"""`verify` on real hardware: the probes pass on right plans, and each fails on a wrong one."""

import subprocess
import unittest

from gpu_support import BINARY, GpuTest
from verify_support import (
    EXAMPLES,
    PINNED_CASES,
    every_probe,
    failed,
    figures,
    lane_patterns,
    measured_rows,
    newer_buffers,
    not_passed,
    one_buffer,
    pins_collide,
    probes_of,
    random_launch,
    random_patterns,
    random_pins,
    swizzled_tiles,
    transpose_tile,
)

KERNEL = """
extern __shared__ unsigned char arena[];
__global__ void sums(float *data) {
    __shared__ float partial[1000];
    float kept[64];
    for (int i = 0; i < 64; i++) kept[i] = ((volatile float *)data)[i];
    partial[threadIdx.x] = arena[threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 64; i++) ((volatile float *)data)[i] = kept[i] + partial[i];
}
"""


class Passes(GpuTest):
    def test_each_example_that_fits(self):
        fitting = 0
        for path in EXAMPLES:
            with self.subTest(path.name):
                result = self.answer("verify", path, status=(0, 1))
                codes = [problem["code"] for problem in result["problems"]]
                if "unsupported" in codes or (codes and self.arch != "sm_90"):
                    continue
                self.assertEqual((result["ok"], not_passed(probes_of(result))), (True, {}))
                fitting += 1
        self.assertGreater(fitting, 0)
        print(f"{fitting} of {len(EXAMPLES)} examples fit, and pass")

    def test_edges(self):
        most = self.device["shared_per_block_optin"]
        layouts = [
            {"buffers": []},
            one_buffer(most),
            one_buffer(most - 1024, align=1024, static_bytes=17),
            one_buffer(49152 - 16, static_bytes=1),
            one_buffer(49153 - 16, static_bytes=1),
            one_buffer(49152, storage="static"),
            one_buffer(8, block=[1, 1, 64], barriers=16),
            one_buffer(8, block=256, registers=255),
        ]
        for layout, probes in zip(layouts, self.verify_many(layouts), strict=True):
            self.assertEqual(not_passed(probes), {}, layout)

    def test_static_bytes_past_48_kib(self):
        self.require_hopper()
        for layout in (
            one_buffer(100000, storage="static"),
            one_buffer(8, static_bytes=49152),
            one_buffer(8, static_bytes=49153),
            one_buffer(132448, static_bytes=100000),
        ):
            result = self.answer("verify", self.write(layout | {"targets": ["sm_90a"]}))
            self.assertEqual(not_passed(probes_of(result)), {}, layout)

    def test_a_hidden_or_absent_gpu_is_named(self):
        name = self.write(one_buffer(1))
        done = self.smemplan("verify", name, env={"CUDA_VISIBLE_DEVICES": ""}, status=3)
        self.assertIn("finds no GPU", done.stderr)
        self.assertIn("no GPU 99", self.smemplan("verify", name, "-tnative:99", status=3).stderr)

    def test_the_driver_agrees_with_the_table(self):
        self.require_hopper()
        self.assertEqual(self.smemplan("device").stderr, "")
        of_the_card = {key: self.device[key] for key in ("name", "sm_count", "resident_clusters")}
        self.assertEqual(self.device, self.answer("device", "-t", self.arch) | of_the_card)

    def test_clusters(self):
        self.require_hopper()
        sizes = [2, 4, 8, self.device["max_cluster_size"], [2, 2, 2]]
        layouts = [one_buffer(200000, cluster=size) for size in sizes]
        for probes in self.verify_many([*layouts, one_buffer(8, block=32, cluster=2)]):
            self.assertEqual(not_passed(probes), {})
            cluster = probes["cluster"]
            self.assertEqual(cluster["resident_clusters"], cluster["driver_clusters"])
            print(f"clusters of {cluster['measured']}: {cluster['reason']}")

    def test_resident_blocks_of_200_random_launches(self):
        self.require_hopper()
        layouts = [random_launch(seed) for seed in range(200)]
        for layout, probes in zip(layouts, self.verify_many(layouts), strict=True):
            probe = probes["cooperative"]
            self.assertEqual(probe["measured"], probe["expected"], (layout, probe))
            self.assertEqual(failed(probes), [], layout)
        print("resident_blocks is the largest cooperative grid in all 200, half with clusters")

    def test_a_saved_device_gives_the_drivers_answers(self):
        self.require_hopper()
        saved = self.write(self.device, "gpu.json")
        layouts = [random_launch(seed) for seed in range(201, 321, 2)]
        for layout, probes in zip(layouts, self.verify_many(layouts), strict=True):
            occupancy = self.plan(layout, target=saved)["occupancy"]
            driver = probes["cluster"]["driver_clusters"] * probes["cluster"]["measured"]
            self.assertEqual(
                (occupancy["resident_blocks"], occupancy["resident_exact"]), (driver, True)
            )
        local = self.plan(layouts[-1], target="native")["occupancy"]
        self.assertEqual(local, occupancy)
        print(f"a saved device gives the driver's count of clusters for {len(layouts)} launches")

    def test_the_built_in_h100_has_this_chips_clusters(self):
        if self.device["name"] != "NVIDIA H100 80GB HBM3":
            self.skipTest("this needs an H100 SXM")
        built_in = self.answer("device", "-t", "H100")
        self.assertEqual(self.device["resident_clusters"], built_in["resident_clusters"])

    def test_over_reads_slabs_and_warps(self):
        self.require_hopper()
        (probes,) = self.verify_many([newer_buffers()])
        self.assertEqual(not_passed(probes), {})
        self.assertEqual([one["measured"] for one in probes["banks"]["accesses"]], [4, 4, 32])

    def test_the_measured_bank_rows(self):
        self.require_hopper()
        rows = sorted(measured_rows("banks.csv"), key=lambda row: row["bytes"])
        (probes,) = self.verify_many([lane_patterns(rows)])
        timed = [access["measured"] for access in probes["banks"]["accesses"]]
        self.assertEqual(timed, [row["wavefronts"] for row in rows])

    def test_a_ptxas_log(self):
        source = self.write(KERNEL, "sums.cu")
        command = [self.tool("nvcc"), "-cubin", f"-arch={self.arch}", "-Xptxas", "-v", source]
        log = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=True)
        name = self.write(one_buffer(1000, block=128))
        result = self.answer("verify", name, "--ptxas", self.write(log.stderr, "build.log"))
        self.assertEqual(not_passed(probes_of(result)), {})
        self.assertIn(f"Used {result['stand_in']['registers']} registers", log.stderr)
        self.assertEqual(result["stand_in"]["static_bytes"], 4000)

    def test_padding_frees_the_transpose_tile(self):
        plain, padded = self.verify_many([transpose_tile(), transpose_tile(pad="auto")])
        self.assertEqual((figures(plain["banks"]), figures(padded["banks"])), ((32, 32), (1, 1)))
        cycles = [f"{one['banks']['accesses'][0]['cycles']:.2f}" for one in (plain, padded)]
        print(f"transpose tile: {cycles[0]} cycles a load, and {cycles[1]} when padded")

    def test_random_patterns(self):
        self.require_hopper()
        layouts = [random_patterns(0, 1200)]
        layouts += [random_patterns(lanes, 60, threads=lanes) for lanes in (1, 7, 8, 16, 20)]
        for layout, probes in zip(layouts, self.verify_many(layouts), strict=True):
            banks = probes["banks"]
            wrong = [access for access in banks["accesses"] if len(set(figures(access))) > 1]
            self.assertEqual(wrong, [], f"a block of {layout['block']}")
            self.assertEqual((banks["status"], banks["swizzles_checked"]), ("pass", [32, 64, 128]))
            print(f"a block of {layout['block']}: {len(banks['accesses'])} patterns agree")

    def test_scratch(self):
        def layout(kind, count):
            own = {"name": "own", "type": kind, "count": count, "per_thread": True}
            return {"block": 64, "buffers": [own]}

        shapes = [("float", 128), ("u8", 3), ("half", 9), ("double", 5), ("int4", 8), ("float3", 7)]
        for probes in self.verify_many([layout(*shape) for shape in shapes]):
            self.assertEqual(not_passed(probes), {})
            (timing,) = probes["scratch"]["timings"]
            for place in ("shared", "local"):
                self.assertGreater(min(timing[place].values()), 0)

    def test_compute_sanitizer_finds_nothing(self):
        self.require_hopper()
        layout = every_probe() | {"carveout": 100}
        layout["buffers"][3]["count"] = 2
        for tool in ("memcheck", "racecheck", "synccheck", "initcheck"):
            # Launches are refused on purpose. The tools change timings and occupancy, so the
            # verdict is not looked at.
            command = [self.tool("compute-sanitizer"), "--tool", tool, "--report-api-errors", "no"]
            command += ["--error-exitcode", "9", BINARY, "verify", self.write(layout)]
            done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, timeout=90)
            self.assertIn(done.returncode, (0, 1), done.stdout + done.stderr)
            self.assertRegex(done.stdout, r"SUMMARY: 0 (errors|hazards)")
            self.assertIn("Per-thread scratch", done.stdout)


class Fails(GpuTest):
    def against(self, layout, **changes):
        device = self.write(self.device | changes, "gpu.json")
        return probes_of(self.answer("verify", self.write(layout), "-t", device, status=1))

    def test_a_device_file_with_wrong_limits(self):
        for field, probe, change in (
            ("shared_per_block_optin", "limit", -1),
            ("shared_per_block", "opt_in", -1000),
            ("max_blocks_per_sm", "residency", -1),
            ("max_blocks_per_sm", "residency", 1),
        ):
            with self.subTest((field, change)):
                real = self.device[field]
                probes = self.against(one_buffer(64, block=32), **{field: real + change})
                also = {"cooperative": "fail"} if probe == "residency" else {}
                self.assertEqual(not_passed(probes), {probe: "fail"} | also)
                self.assertEqual(figures(probes[probe]), (real + change, real))

    def test_a_device_file_with_wrong_clusters(self):
        self.require_hopper()
        rows = [
            [row[0], *(count + 1 for count in row[1:])] for row in self.device["resident_clusters"]
        ]
        probes = self.against(one_buffer(200000, cluster=4), resident_clusters=rows)
        self.assertEqual(not_passed(probes), {"cooperative": "fail"})

    def test_plans_that_cannot_launch(self):
        layouts = [
            one_buffer(self.device["shared_per_block_optin"] + 1),
            one_buffer(49153, storage="static"),
            one_buffer(8, block=1025),
            one_buffer(8, block=[1, 1, 65]),
            one_buffer(8, block=1024, registers=65),
        ]
        for probes in self.verify_many(layouts):
            self.assertEqual(probes["limit"]["status"], "fail")
            self.assertIn("does not launch, as foreseen", probes["limit"]["reason"])

    def test_a_misplaced_buffer(self):
        layout = one_buffer(64, align=16)
        layout["buffers"].append({"name": "b", "type": "u8", "offset": 999})
        (probes,) = self.verify_many([layout], fault="offsets")
        self.assertEqual(not_passed(probes), {"alignment": "fail"})
        self.assertEqual(figures(probes["alignment"]), (2, 1))

    def test_colliding_pins(self):
        results = self.verify_many([layout for layout, _ in PINNED_CASES.values()])
        for (name, (_, collide)), probes in zip(PINNED_CASES.items(), results, strict=True):
            self.assertEqual(not_passed(probes), {"integrity": "fail"} if collide else {}, name)
            for found in probes["integrity"]["overwrites"]:
                self.assertEqual(
                    ({found["buffer"], found["by"]}, found["offset"]), ({"a", "b"}, 48)
                )

    def test_random_pins_fail_exactly_where_the_planner_says(self):
        self.require_hopper()
        layouts = [random_pins(seed) for seed in range(100)]
        collide = [pins_collide(self.plan(layout, status=(0, 1))) for layout in layouts]
        statuses = [probes["integrity"]["status"] for probes in self.verify_many(layouts)]
        self.assertEqual(statuses, ["fail" if one else "pass" for one in collide])
        self.assertEqual(set(collide), {False, True})
        print(f"random pins: {sum(collide)} of {len(layouts)} collide, and fail")

    def test_too_large_a_cluster(self):
        (probes,) = self.verify_many([one_buffer(64, cluster=self.device["max_cluster_size"] + 1)])
        self.assertEqual(probes["cluster"]["status"], "fail")

    def test_a_wrong_bank_model(self):
        (probes,) = self.verify_many([transpose_tile()], fault="wavefronts")
        self.assertEqual(not_passed(probes), {"banks": "fail"})
        self.assertEqual(figures(probes["banks"]), (33, 32))

    def test_a_wrong_swizzle(self):
        self.require_hopper()
        (probes,) = self.verify_many([swizzled_tiles()], fault="swizzle")
        self.assertEqual(not_passed(probes), {"banks": "fail"})
        self.assertIn("TMA", probes["banks"]["reason"])


if __name__ == "__main__":
    unittest.main()
