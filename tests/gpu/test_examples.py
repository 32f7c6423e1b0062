"""Programs built on generated headers, on a real GPU."""

import json
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from gpu_support import ROOT, GpuTest
from porting import ported

INVALID_VALUE = 1


class Programs(GpuTest):
    def command(self, *args):
        done = subprocess.run(
            args, cwd=self.dir, capture_output=True, encoding="utf-8", timeout=300, check=False
        )
        return done.returncode, done.stdout + done.stderr

    def succeeds(self, *args):
        status, said = self.command(*args)
        self.assertEqual(status, 0, f"{args}\n{said[-3000:]}")
        return said

    def build(self, source, program, *flags):
        self.succeeds(self.tool("nvcc"), "-O2", f"-arch={self.arch}", *flags, source, "-o", program)
        return self.dir / program

    def example(self, name, variant, *flags, edit=lambda code: code):
        """Builds an example in a folder of its own, with these flags for its header."""
        folder = ROOT / "examples" / name
        source = self.write(edit((folder / f"{name}.cu").read_text()), f"{variant}/{name}.cu")
        header = f"{variant}/{name}_smem.h"
        self.smemplan("header", folder / f"{name}.smem.json", "-t", self.arch, *flags, "-o", header)
        return self.build(source, f"{variant}/{name}")

    def sanitize(self, tool, *command):
        sanitizer = self.tool("compute-sanitizer")
        status, said = self.command(sanitizer, "--tool", tool, "--error-exitcode", "9", *command)
        if "Device not supported" in said:
            self.skipTest("compute-sanitizer does not support this device")
        return status, said

    def assert_clean(self, tool, *command):
        status, said = self.sanitize(tool, *command)
        self.assertEqual(status, 0, said[-3000:])
        self.assertRegex(said, r"SUMMARY: 0 (errors|hazards)")
        self.assertIn("wrong=0", said)

    def test_a_kernel_computes_the_same_with_the_layout_that_was_drawn_from_it(self):
        source = (ROOT / "examples/adopt/smooth.cu").read_text()
        before = self.succeeds(self.build(self.write(source, "smooth.cu"), "before"))
        alone = ["--threads", 256, "--arg", "2=168"]
        drawn = self.smemplan("simulate", "smooth.cu", *alone, "--emit-layout", "-o", "k.smem.json")
        self.smemplan("header", "k.smem.json")
        self.write(ported(source, drawn.stderr), "smooth.cu")
        after = self.succeeds(self.build("smooth.cu", "after"))
        (old_sum, old_blocks), (new_sum, new_blocks) = (
            map(int, re.findall(r"\d+", said)) for said in (before, after)
        )
        self.assertEqual(new_sum, old_sum)
        self.assertGreater(new_blocks, old_blocks)

    def check_example(self, name, *arguments):
        """Gives what it prints. Without its handover's barrier the same check must fail."""
        if int(self.arch[3:]) < 80:
            self.skipTest("the examples need sm_80 or later")

        def unsynchronised(code):
            return re.sub(r"__syncthreads\(\); // the handover", "//", code)

        with ThreadPoolExecutor() as pool:
            broken = pool.submit(self.example, name, "broken", edit=unsynchronised)
            program = self.example(name, "right")
            said = self.succeeds(program)
            tools = "memcheck", "racecheck"
            checks = [pool.submit(self.assert_clean, tool, program, *arguments) for tool in tools]
            status, complaint = self.sanitize("racecheck", broken.result(), *arguments)
            for check in checks:
                check.result()
        self.assertNotEqual(status, 0)
        self.assertIn("Race reported", complaint)
        return said

    def test_gemm(self):
        said = self.check_example("gemm", "128", "256", "192")
        plans = self.answer("plan", ROOT / "examples/gemm/gemm.smem.json", "-t", "native")[
            "targets"
        ]
        self.assertTrue(plans[0]["needs_opt_in"] and plans[0]["handovers"])
        ran = re.findall(r"bytes=(\d+) blocks_per_sm=(\d+) checked=98304 wrong=0\n", said)
        self.assertEqual([int(size) for size, _ in ran], [plan["bytes"] for plan in plans])
        self.assertEqual(len(ran), 3)
        self.assertEqual(int(ran[0][1]), plans[0]["occupancy"]["blocks_per_sm"])

    def test_gemm_with_no_instance_listed(self):
        layout = json.loads((ROOT / "examples/gemm/gemm.smem.json").read_text())
        flags = ["-t", self.arch, "-D", "BM=32", "-o", "gemm_smem.h"]
        self.smemplan("header", self.write(layout | {"instances": []}), *flags)
        program = self.build(ROOT / "examples/gemm/gemm.cu", "gemm", "-I.")
        self.assertEqual(
            re.findall(r"checked=98304 wrong=(\d+)", self.succeeds(program)), ["0"] * 3
        )

    def test_transpose_in_clusters(self):
        self.require_hopper()
        program = self.example("transpose", "right")
        layout = ROOT / "examples/transpose/transpose.smem.json"
        # Its registers bound the blocks, and only the program has them.
        (plan,) = self.answer("plan", layout, "-t", "native", "--binary", program)["targets"]
        self.assertIn("cluster-barrier", plan["handovers"][0]["needs"])
        resident = plan["occupancy"]["resident_blocks"]
        self.assertEqual(
            self.succeeds(program),
            f"bytes={plan['bytes']} resident_blocks={resident} checked=1048576 wrong=0\n",
        )
        self.assert_clean("memcheck", program, "256")

    def test_an_unlisted_instance_is_aligned(self):
        layout = {
            "name": "k",
            "types": {"T": "char"},
            "template": ["T"],
            "cluster": "alignof(T) > 1 ? 2 : 1",
        }
        self.smemplan(
            "header", self.write(layout | {"buffers": [{"name": "a", "type": "T"}]}), "-o", "k.h"
        )
        self.require_hopper()
        right = "misaligned_by=0 has_room=1 cluster=2\n"
        # The linker does not pad static bytes to the arena's alignment.
        builds = [("-O3", 17, right), ("-rdc=true", 17, "refused\n"), ("-G", 17, "refused\n")]
        for i, (flag, static, wanted) in enumerate([*builds, ("-rdc=true", 500, right)]):
            flags = "-I.", flag, f"-DSTATIC_BYTES={static}"
            said = self.succeeds(self.build(ROOT / "tests/gpu/aligned.cu", f"k{i}", *flags))
            self.assertEqual(said, wanted * 2, flags)

    def test_a_function_that_declares_the_arena_again_sees_the_same_bytes(self):
        template = {"params": {"ALIGN": 16}, "template": ["ALIGN"], "instances": [{"ALIGN": 256}]}
        template["buffers"] = [{"name": "a", "type": "int", "count": 32, "align": "ALIGN"}]
        plain = {"storage": "static", "buffers": [{"name": "a", "type": "int", "count": 32}]}
        layouts = {"plain": plain, "still": template | {"storage": "static"}, "open": template}
        for name, layout in layouts.items():
            self.smemplan("header", self.write(layout | {"name": name}), "-o", f"{name}.h")
        program = self.build(ROOT / "tests/gpu/declared_twice.cu", "twice", "-I.")
        self.assertEqual(self.succeeds(program), "plain=131 still=231 open=331\n")

    def test_the_launchers_and_the_checks_of_a_debug_build(self):
        self.require_hopper()
        tile = {"name": "tile", "type": "int", "shape": [200, 32], "pad": 1, "stages": 2}
        wide = {"name": "wide", "type": "int", "shape": [8, 64], "swizzle": 128, "offset": 0}
        row = {"name": "row", "type": "int", "count": "N"}
        layouts = {
            "large": {"block": [32, 4], "buffers": [wide, tile]},
            "sized": {"block": 64, "params": {"N": 64}, "runtime": ["N"], "buffers": [row]},
            "grouped": {"block": "32 * N", "cluster": "N", "params": {"N": 2}, "template": ["N"]},
        }
        layouts["grouped"]["buffers"] = [row | {"count": "32 * N"}]
        for name, layout in layouts.items():
            self.smemplan("header", self.write(layout | {"name": name}), "-o", f"{name}.h")
        wanted = [
            *(f"cudaSuccess sum={n}34 threads=32004 bytes=54848 cluster=1" for n in (1, 2, 3)),
            *(f"cudaSuccess sum=63 threads=64001 bytes={n} cluster=1" for n in (400, 60000)),
            "cudaErrorInvalidValue sum=0 threads=0 bytes=0 cluster=0",
            "cudaSuccess sum=31 threads=32001 bytes=128 cluster=1",
            "cudaSuccess sum=127 threads=128001 bytes=512 cluster=4",
        ]
        for flags in [], ["-DSMEMPLAN_DEBUG", "-DNDEBUG"]:
            program = self.build(ROOT / "tests/gpu/launched.cu", "launched", "-I.", *flags)
            self.assertEqual(self.succeeds(program).splitlines(), wanted, flags)
        for mistake, message in (
            ("index", "row is in range"),
            ("block", "the block is that of the layout large"),
            ("bytes", "the dynamic bytes of the layout large"),
            ("sized", "the dynamic bytes of the layout sized"),
        ):
            said = self.succeeds(program, mistake)
            self.assertIn("cudaErrorAssert", said)
            self.assertIn(message, said)

    def test_histogram(self):
        said = self.check_example("histogram")
        self.assertEqual(re.findall(r"checked=6 wrong=(\d+)", said), ["0"] * 4)

    def test_prepare(self):
        arena = {"name": "bytes", "type": "char", "count": "N", "align": 1024}
        layouts = {
            "sized": {"params": {"N": 1}, "runtime": ["N"], "carveout": 75, "buffers": [arena]},
            "fixed": {"params": {"N": 4096}, "storage": "static", "buffers": [arena]},
            "clustered": {"cluster": [2, 2], "buffers": []},
            "wide": {"cluster": 16, "buffers": []},
        }
        for name, layout in layouts.items():
            self.smemplan("header", self.write(layout | {"name": name}), "-o", f"{name}.h")
        wanted = dict.fromkeys(["one_over", "far_over", "failed_layout"], INVALID_VALUE)
        wanted |= {"unprepared_fails": 1, "full": 0, "smaller": 0, "lowered_by": 0}
        wanted |= {"carveout": 75, "full_ran": 7}
        wanted |= {"fixed": 0, "fixed_bytes": 4096, "fixed_carveout": -1, "fixed_ran": 5}
        flags = ["-I."]
        if self.arch in ("sm_90", "sm_100"):
            flags.append("-DCLUSTERS")
            wanted |= {
                "cluster": 0,
                "cluster_again": 0,
                "cluster_ran": 4,
                "wide": 0,
                "wide_ran": 16,
            }
            wanted |= {"same_cluster": 0, "same_cluster_ran": 1, "other_cluster_fails": 1}
        said = self.succeeds(self.build(ROOT / "tests/gpu/prepare.cu", "prepare", *flags))
        self.maxDiff = None
        self.assertEqual({k: int(v) for k, v in re.findall(r"(\w+)=(-?\d+)", said)}, wanted)


if __name__ == "__main__":
    unittest.main()
