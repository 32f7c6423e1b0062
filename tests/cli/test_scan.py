"""What `scan` makes of kernels: coverage, launches, cliffs, choosing, and starter layouts."""

import json
import random

from scan_support import (
    Kernel,
    ScanTest,
    built,
    codes,
    cubin,
    fatbin,
    image,
    library,
    pick,
    ptx,
    ptx_text,
    static_library,
    triton_files,
)

A, B = Kernel("a"), Kernel("b")
TILES = ["_ZN1n4tileIfLi8EEEvv", "_ZN1n4tileIdLi8EEEvv", "_Z4tilev", "_ZN12_GLOBAL__N_16hiddenEv"]


def runs_on(found):
    return {k["arch"]: pick(k["targets"], "target") for k in found["kernels"]}


class Coverage(ScanTest):
    def test_the_image_that_the_driver_picks(self):
        content = built("75 80 86 90 90a 100f 120", A)
        found = self.scan(content, "-t", "sm_80,sm_89,sm_86,sm_90,sm_103")
        wanted = {"sm_80": ["sm_80"], "sm_86": ["sm_89", "sm_86"], "sm_90a": ["sm_90"]}
        self.assertEqual(runs_on(found), wanted | {"sm_100f": ["sm_103"]})
        self.assertEqual(set(pick(found["coverage"], "runs")), {"native"})

    def test_without_targets_each_build_is_judged_on_its_own(self):
        found = self.scan(built("35 86 90a", A))
        self.assertEqual(runs_on(found), {"sm_35": [], "sm_86": ["sm_86"], "sm_90a": ["sm_90a"]})
        self.assertEqual(found["coverage"], [])

    def test_ptx_and_nothing(self):
        content = fatbin(image(80, A), ptx(90, "a"))
        found = self.scan(content, "-t", "T4,A100,sm_120", status=1)
        self.assertEqual(pick(found["coverage"], "runs"), ["none", "native", "jit"])
        self.assertEqual(codes(found), [("no-image", "error", ["T4"])])
        self.assertIn("sm_80 and PTX for sm_90", found["findings"][0]["message"])
        self.assertEqual(runs_on(self.scan(content, "-t", "T4", status=1)), {"sm_80": []})

    def test_ptx_alone_is_counted(self):
        found = self.scan(fatbin(ptx(75, "a", "b")), "-t", "T4")
        self.assertEqual(found["kernels"], [])
        self.assertEqual(found["coverage"][0]["kernels"], {"native": 0, "jit": 2, "none": 0})
        self.assertIn("only as PTX", self.smemplan("scan", "input").stdout)

    def test_some_kernels_for_other_gpus_are_a_warning(self):
        parts = [fatbin(image(80, A)), fatbin(image(90, A)), fatbin(image("90a", B))]
        objects = static_library({f"{i}.o": library(part) for i, part in enumerate(parts)})
        for content in (library(*parts), objects):
            found = self.scan(content, "-t", "sm_80,sm_90")
            self.assertEqual(pick(found["coverage"], "runs"), ["partial", "native"])
            self.assertEqual(codes(found), [("no-image", "warning", ["sm_80"])])
            self.assertIn("1 of 2 kernels", found["findings"][0]["message"])
        self.scan(library(*parts), "-t", "sm_80", "--kernel", "b", status=1)

    def test_a_kernel_that_the_picked_image_lacks(self):
        content = fatbin(image(80, A), image(86, B))
        found = self.scan(content, "-t", "sm_86", "--kernel", "a", status=1)
        self.assertEqual(runs_on(found), {"sm_80": []})

    def test_what_targets_rule_out_is_not_unpacked(self):
        bad = bytearray(image(80, A, packing="zstd"))
        bad[64] ^= 1
        self.scan(fatbin(bad, image(90, A)), status=2)
        self.scan(fatbin(bad, image(90, A)), "-t", "H100")

    def test_logs(self):
        line = (
            "ptxas info : Compiling entry function 'a' for 'sm_{}'\nptxas info : Used 9 registers\n"
        )
        found = self.scan(line.format(80) + line.format(86), "-t", "sm_80,sm_89")
        self.assertEqual(runs_on(found), {"sm_80": ["sm_80"], "sm_86": ["sm_89"]})
        self.scan(line.format(80) + line.format(86).splitlines()[0] + "\n", status=2)

    def test_a_refusal_in_a_log(self):
        log = "out of resource: shared memory, Required: 131072, Hardware limit: 101376.\n"
        self.assertEqual(codes(self.scan(log, status=1)), [("too-large", "error", [])])
        found = self.scan(log, "-t", "sm_89,sm_90", status=1)
        verdicts = found["kernels"][0]["targets"]
        self.assertEqual(pick(verdicts, "outcome"), ["fails", "not-judged"])

    def test_tritons_refusal_for_threads(self):
        log = "out of resource: threads, Required: 1024, Hardware limit: 512.\n"
        self.assertEqual(codes(self.scan(log, status=1)), [("too-many-threads", "error", [])])

    def test_figures_that_lack_their_function_are_an_error(self):
        log = "arch = sm_80\n Function k:\n" + "  REG:8 STACK:0 SHARED:0 CONSTANT[0]:360\n" * 2
        said = self.smemplan("scan", self.write(log, "log"), status=2).stderr
        self.assertRegex(said, "log:4:.*expected 'Function SYMBOL:'")

    def test_triton_is_not_judged_on_another_architecture(self):
        self.write_all(triton_files("c/A", arch="100a", shared=131072, tmem_size=512))
        found = self.answer("scan", "c", "-t", "sm_89,sm_90,sm_100", status=1)
        verdicts = pick(found["kernels"][0]["targets"], "fits", "estimate")
        self.assertEqual(verdicts, [(False, True), (False, True), (True, False)])
        wanted = [("not-judged", "error", ["sm_89", "sm_90"]), ("too-large", "warning", ["sm_89"])]
        self.assertEqual(codes(found), wanted)
        self.assertEqual(pick(found["coverage"], "runs"), ["unknown", "unknown", "native"])

    def test_triton_is_judged_by_the_targets_own_builds(self):
        self.write_all(triton_files("c/A", arch="89", shared=98304))
        self.write_all(triton_files("c/B", arch="90a", shared=294912))
        found = self.answer("scan", "c", "-t", "H100", status=1)
        self.assertEqual(codes(found), [("too-large", "error", ["H100 SXM"])])
        self.assertEqual(runs_on(self.answer("scan", "c", "-t", "sm_89")), {"sm_89": ["sm_89"]})
        self.write_all(triton_files("c/C", name="other", arch="90a"))
        found = self.answer("scan", "c", "-t", "sm_89", status=1)
        self.assertEqual(codes(found), [("not-judged", "error", ["sm_89"])])


class Launches(ScanTest):
    def launches(self, *rules):
        return "--launches", self.write(list(rules), "launches.json")

    def test_where_each_figure_comes_from(self):
        content = cubin(80, A, B, Kernel("c", bounds=384), Kernel("d", required=64))
        keys = ("threads", "threads_assumed", "dynamic_bytes")
        wanted = [(256, True, None), (256, True, None), (384, False, None), (64, False, None)]
        self.assertEqual(pick(self.scan(content)["kernels"], *keys), wanted)
        rules = self.launches({"kernel": "a", "dynamic_bytes": 9}, {"kernel": "?", "threads": 64})
        found = self.scan(content, *rules, "--threads", 32, "--dynamic", "1K")["kernels"]
        self.assertEqual(pick(found, *keys), [(32, False, 9)] + 3 * [(64, False, 1024)])

    def test_an_assumption_never_fails(self):
        small = self.write({"arch": "sm_80", "registers_per_block": 32768}, "small.json")
        for kernel in (Kernel(registers=255), Kernel(registers=255, bounds=1024)):
            self.scan(cubin(80, kernel), "-t", small)
            found = self.scan(cubin(80, kernel), "-t", small, "--threads", 256, status=1)
            self.assertEqual(found["findings"][-1]["code"], "too-many-registers")

    def test_bounds_and_clusters(self):
        found = self.scan(cubin(80, Kernel(bounds=128)), "--threads", 129, status=1)
        self.assertEqual(pick(found["findings"], "code"), ["too-many-threads"])
        self.scan(cubin(80, A), "--threads", "1x2x64")
        self.scan(cubin(80, A), "--threads", "1x1x128", status=1)
        found = self.scan(cubin(90, Kernel(cluster=2, required=32)))
        self.assertEqual(pick(found["kernels"][0]["targets"], "blocks_per_sm"), [8])

    def test_min_blocks_hold_only_whatever_is_unknown(self):
        fixed, sized = Kernel(registers=128, static=20000), Kernel(uses_dynamic=True)
        cases = [  # `fixed` has room for 4 blocks by its bytes, and 512 threads by its registers
            (cubin(86, fixed), {"threads": 256}, 2, []),
            (cubin(86, fixed), {"threads": 256}, 3, ["min-blocks"]),
            (cubin(86, fixed), {}, 1, []),
            (cubin(86, fixed), {}, 2, ["not-judged"]),
            (cubin(86, fixed), {}, 5, ["min-blocks"]),
            (cubin(86, sized), {"threads": 64}, 2, ["not-judged"]),
            (cubin(86, sized), {"threads": 64, "dynamic_bytes": 9}, 2, []),
            (fatbin(ptx(80, fixed)), {"threads": 128}, 2, []),
            (fatbin(ptx(80, fixed)), {"threads": 128}, 3, ["not-judged"]),
            (fatbin(ptx(80, fixed)), {"threads": 128}, 5, ["min-blocks"]),
        ]
        for content, launch, blocks, wanted in cases:
            rules = self.launches({"kernel": "k", "min_blocks_per_sm": blocks} | launch)
            found = self.scan(content, "-t", "sm_86", *rules, status=len(wanted))
            self.assertEqual(pick(found["findings"], "code"), wanted, (launch, blocks))

    def test_the_launch_of_ptx(self):
        kernel = Kernel(static=4096, uses_dynamic=True)
        cases = [
            (["--dynamic", 101376 - 4096, "--threads", 256], []),
            (["--dynamic", 101376 - 4095], ["too-large"]),
            (["--threads", 1025], ["too-many-threads"]),
            (["--threads", 512], ["not-judged"]),
            (self.launches({"kernel": "k", "dynamic_bytes": 160000}), ["too-large"]),
        ]
        for content in (fatbin(ptx(80, kernel)), ptx_text(80, kernel)):
            for flags, wanted in cases:
                found = self.scan(content, "-t", "RTX5090", *flags, status=len(wanted))
                self.assertEqual(pick(found["findings"], "code"), wanted, flags)
                self.assertEqual(pick(found["kernels"][0]["targets"], "fits"), [not wanted])
        bounded = fatbin(ptx(80, Kernel(bounds=512)))
        (found,) = self.scan(bounded, "--threads", 512)["kernels"]
        self.assertEqual((found["source"], found["targets"][0]["blocks_per_sm"]), ("ptx", None))
        self.scan(bounded, "--threads", 513, status=1)

    def test_a_launch_without_final_figures_is_not_judged(self):
        unlinked = library(fatbin(image(80, A, linked=False)), section="__nv_relfatbin")
        self.assertEqual(pick(self.scan(unlinked)["kernels"][0]["targets"], "fits"), [False])
        for content in (unlinked, cubin(200, A)):
            found = self.scan(content, "--dynamic", 9, status=1)
            self.assertEqual(pick(found["findings"], "code"), ["not-judged"])
        found = self.scan(unlinked, "--dynamic", "1M", status=1)
        self.assertEqual(pick(found["findings"], "code"), ["too-large"])

    def test_a_launch_that_finds_no_kernel(self):
        cases = [
            (["a", "typo"], [], "'typo' matches no kernel"),
            (["a", "typo"], ["--kernel", "a"], "'typo' matches no kernel"),
            (["?", "b"], [], "'b' matches only kernels that an earlier one"),
            (["a", "b"], ["--kernel", "a"], None),
            (["a", "b", "*"], [], None),
        ]
        for names, flags, words in cases:
            rules = self.launches(*({"kernel": name} for name in names))
            found = self.scan(cubin(80, A, B), *rules, *flags, status=int(bool(words)))["findings"]
            self.assertEqual(pick(found, "code", "file"), [("not-judged", rules[1])] * bool(words))
            self.assertIn(words or "", found[0]["message"] if found else "")

    def test_a_rule_covers_what_kernel_would_choose(self):
        content = cubin(80, *map(Kernel, TILES))
        dice = random.Random(5)
        words = ["tile", "n::", "::", "<", ">", "float", "double", ", 8", "*", "?", "hidden", " "]
        names = ["".join(dice.choices(words, k=dice.randint(1, 4))) for _ in range(40)]
        names += [
            "void n::tile<double, 8>(T1 *)",
            "(anonymous namespace)::hidden",
            "_ZN1n*",
            *TILES,
        ]
        chosen = {
            name: pick(self.scan(content, "--kernel", name, status=(0, 2))["kernels"], "mangled")
            for name in names
        }
        self.assertGreater(sum(map(bool, chosen.values())), 10)
        for _ in range(30):
            some = dice.sample(names, 8)
            rules = [{"kernel": name, "dynamic_bytes": i} for i, name in enumerate(some)]
            found = self.scan(content, *self.launches(*rules), status=(0, 1))["kernels"]
            for symbol, first in pick(found, "mangled", "dynamic_bytes"):
                wanted = next((i for i, name in enumerate(some) if symbol in chosen[name]), None)
                self.assertEqual(first, wanted, (symbol, some))

    def test_bad_launches(self):
        cases = [({}, "a list"), ([{}], "needs 'kernel'"), ([{"kernel": 1}], "a string")]
        cases += [([{"kernel": "a", "thread": 1}], "did you mean 'threads'")]
        cases += [([{"kernel": "a", "threads": 0}], "from 1 to")]
        for rules, words in cases:
            said = self.refused(
                "scan", self.write(cubin(80, A), "a"), "--launches", self.write(rules, "l")
            )
            self.assertRegex(said, rf"l:\d+:\d+: error: .*{words}")

    def test_occupancy_and_cliffs_agree_with_the_calculator(self):
        dice = random.Random(3)
        for arch in (75, 86, 90):
            threads = dice.choice([64, 128, 256])
            kernels = [
                Kernel(f"k{i}", dice.randint(16, 255), dice.randrange(20000)) for i in range(60)
            ]
            flags = ["--threads", threads, "--dynamic", 3000]
            found = [k["targets"][0] for k in self.scan(cubin(arch, *kernels), *flags)["kernels"]]
            alone = ["--registers", kernels[0].registers, "--static", kernels[0].static]
            calculated = self.answer("occupancy", "-t", arch, *flags, *alone)["targets"][0]
            self.assertEqual(found[0]["blocks_per_sm"], calculated["occupancy"]["blocks_per_sm"])
            moved, wanted = [], []
            for k, target in zip(kernels, found, strict=True):
                for what, index, least, most in (("registers", 0, 1, 255), ("bytes", 1, 0, 40000)):
                    spare, excess = target[f"{what}_before_cliff"], target[f"{what}_past_cliff"]
                    steps = [(spare, 0), (spare + 1, -1)] + (
                        [(-excess, 1), (1 - excess, 0)] if excess else []
                    )
                    for step, sign in steps:
                        figures = [k.registers, k.static]
                        figures[index] += step
                        if least <= figures[index] <= most:
                            moved.append(Kernel(f"m{len(moved)}", *figures))
                            wanted.append((target["blocks_per_sm"], sign))
            after = self.scan(cubin(arch, *moved), *flags)["kernels"]
            for kernel, (blocks, sign) in zip(after, wanted, strict=True):
                gain = kernel["targets"][0]["blocks_per_sm"] - blocks
                self.assertEqual((gain > 0) - (gain < 0), sign, kernel)
            self.assertEqual({sign for _, sign in wanted}, {-1, 0, 1})


class Choosing(ScanTest):
    def test_kernel(self):
        cases = {
            "tile": [0, 1, 2],
            "::tile": [2],
            "n::tile": [0, 1],
            "tile<double,8>": [1],
            "void n::tile<double, 8>(T1 *)": [1],
            "tile<float*": [0],
            "*8>": [0, 1],
            TILES[1]: [1],
            "_ZN1n*": [0, 1],
            "hidden": [3],
        }
        for name, wanted in cases.items():
            found = self.scan(cubin(80, *map(Kernel, TILES)), "--kernel", name)["kernels"]
            self.assertEqual(pick(found, "mangled"), [TILES[i] for i in wanted], name)
        self.assertIn("did you mean 'tile'", self.refused("scan", "input", "--kernel", "tiel"))

    def test_sort(self):
        content = cubin(
            80, Kernel("c", 40, 9, 1), Kernel("a", 32, 40000, 2), Kernel("b", 200, 0, 3)
        )
        orders = {
            "name": "abc",
            "registers": "bca",
            "shared": "acb",
            "stack": "bac",
            "occupancy": "bac",
        }
        for key, wanted in orders.items():
            self.assertEqual(
                pick(self.scan(content, "--sort", key)["kernels"], "name"), list(wanted)
            )
        self.assertIn("did you mean 'shared'", self.refused("scan", "input", "--sort", "shred"))


class StarterLayouts(ScanTest):
    def emit(self, *args):
        layout = json.loads(self.smemplan("scan", "--emit-layout", *args).stdout)
        return layout, self.answer("plan", self.write(layout), status=(0, 1))["targets"][0]

    def test_a_cubins_figures(self):
        small, large = Kernel(TILES[0], 40, 4000, barriers=2, bounds=128), Kernel(TILES[0], 90)
        self.write(fatbin(image(80, small, A), image(90, large, A)), "f")
        layout, plan = self.emit("f", "--kernel", "tile", "-t", "A100", "--dynamic", 1001)
        figures = pick([layout], "name", "block", "registers", "barriers", "static_bytes")
        self.assertEqual((figures, plan["bytes"]), ([("tile", 128, 40, 2, 4000)], 1001))
        self.assertEqual(self.emit("f", "--kernel", "tile")[0]["registers"], 90)
        self.assertIn("choose one with --kernel", self.refused("scan", "f", "--emit-layout"))
        self.refused("scan", "f", "--emit-layout", "--kernel", "a", "-f", "csv")

    def test_tritons_buffers(self):
        line = "  %{} = ttg.local_alloc : () -> !ttg.memdesc<{}, #shared, #smem, mutable>\n"
        shapes = {
            "a_1": "3x128x64xf16",
            "a_2": "2x1xi64",
            "7": "128x128xf32",
            "odd": "4x!tt.ptr<f32>",
        }
        self.write_all(triton_files("c/A", arch="100a", shared=50000, tmem_size=128))
        self.assertEqual(
            pick(self.emit("c")[0]["buffers"], "name"), ["unexplained", "tensor_memory"]
        )
        self.write("".join(line.format(*shape) for shape in shapes.items()), "c/A/matmul.ttgir")
        layout, plan = self.emit("c")
        self.assertEqual(
            pick(layout["buffers"][:2], "type", "shape"),
            [("half", [3, 128, 64]), ("int64", [2, 1])],
        )
        self.assertEqual((layout["buffers"][2]["count"], plan["bytes"]), (832, 50000))
        self.assertIn("65,536 bytes", layout["description"])
