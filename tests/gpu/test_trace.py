"""smemplan trace on a real GPU: every kind of handover, every way to launch, and the examples."""

import csv
import importlib.util
import json
import re
import subprocess
import sys
import unittest

from gpu_support import ROOT, GpuTest
from traced.cases import FOLDER, LAYOUT, NEED_A_NEWER_LIBRARY, check_verdicts
from traced.known_races import is_known_race
from traced.race_cases import check_races


class TraceTest(GpuTest):
    def build(self, source, *flags):
        arch = "sm_90a" if self.arch == "sm_90" else self.arch
        code = f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}"
        command = [self.tool("nvcc"), "-std=c++17", code, "-I.", *flags, source, "-o", "program"]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)

    def trace(self, *args, status=0, **options):
        """The report; what the program printed is left in self.said."""
        flags = ["-f", "json", "-o", "report.json", "--save", "saved"]
        done = self.smemplan("trace", *flags, *args, status=(status, 3), **options)
        if done.returncode == 3:
            self.skipTest(done.stderr.strip())
        self.said = done.stdout
        return json.loads((self.dir / "report.json").read_text())


class Handovers(TraceTest):
    def test_every_fault_is_found_at_its_lines_and_nothing_else(self):
        self.require_hopper()
        self.smemplan("header", LAYOUT, "--trace", "-o", "k.h")
        self.build(FOLDER / "handovers.cu", "-lineinfo")
        report = self.trace("--layout", LAYOUT, "--", "./program", "all", status=1)
        undecided = {x["kernel"] for x in report["launches"] if x["verdict"] == "inconclusive"}
        check_verdicts(self, report, NEED_A_NEWER_LIBRARY & undecided)


class Races(TraceTest):
    def test_every_race_is_found_at_its_lines_and_nothing_else(self):
        self.require_hopper()
        self.build(FOLDER / "races.cu", "-lineinfo")
        report = self.trace("--", "./program", status=1)
        launch = next(x for x in report["launches"] if x["kernel"] == "unused_words<false>")
        check_races(self, report, knows_unused_words=launch["verdict"] == "pass")


class Launches(TraceTest):
    def figures(self, way, *flags, keys=("kernel", "dynamic_bytes"), total):
        launches = self.trace(*flags, "--", "./program", way)["launches"]
        self.assertEqual(self.said, f"cudaSuccess {total}\n")
        self.assertEqual({launch["verdict"] for launch in launches}, {"pass"})
        return [tuple(launch[key] for key in keys) for launch in launches]

    def test_ways_to_launch(self):
        self.build(FOLDER / "launches.cu", "-lineinfo")
        keys = "launch", "threads", "static_bytes", "dynamic_bytes", "recorded_blocks"
        self.assertEqual(
            self.figures("plain", "--launches", 2, "--blocks", 4, keys=keys, total=6),
            [(0, 64, 32, 256, 4), (1, 64, 32, 260, 4)],
        )
        kernels = [("add_one<1>", 256), ("add_one<2>", 512), ("add_one<4>", 1024)]
        self.assertEqual(self.figures("graph", total=10), kernels)
        self.assertEqual(self.figures("graph", "--kernel", "*<2>", total=10), kernels[1:2])
        self.assertEqual(self.figures("warm-graph", total=11), kernels)
        self.assertEqual(self.figures("built-graph", total=1), kernels[:1])
        self.assertEqual(self.figures("streams", total=2), kernels[:2])
        self.assertEqual(self.figures("reset", total=1), kernels[:2])
        self.assertEqual(len(self.figures("threads", total=200)), 2)
        self.assertEqual(len(self.figures("threads", "--launches", 40, total=200)), 80)
        twice = self.trace("--", "sh", "-c", "./program plain & ./program plain && wait")
        self.assertEqual([launch["verdict"] for launch in twice["launches"]], ["pass"] * 2)

    def test_a_log_just_under_and_just_over_its_limit(self):
        self.build(FOLDER / "launches.cu")
        # A warp's store is logged as a head of 5 words, 3 arguments, 32 addresses and 32 values.
        warps, store_bytes = 32, 4 * (5 + 3 + 2 * 32)
        for way, mib in ("busy", 256), ("busy-graph", 32):
            with self.subTest(way):
                most = (mib << 20) // (warps * store_bytes)
                # One trip fewer leaves room for the warps' entries and exits.
                (under,) = self.trace("--", "./program", way, most - 1)["launches"]
                self.assertEqual((under["verdict"], under["unseen"]), ("pass", []))
                self.assertGreaterEqual(under["events"], warps * (most - 1))
                (over,) = self.trace("--", "./program", way, most + 1, status=1)["launches"]
                self.assertEqual(over["verdict"], "inconclusive")
                self.assertIn("the log filled up", over["unseen"][0])
                self.assertEqual(self.said, "cudaSuccess 1\n")

    def test_a_launch_that_faults_is_no_pass(self):
        self.build(FOLDER / "launches.cu")
        ignored = self.trace("--", "./program", "ignored-fault", status=1)
        self.assertEqual(ignored["verdict"], "inconclusive")
        self.assertIn(
            "no verdict", self.smemplan("trace", "--", "./program", "fault", status=2).stderr
        )

    def test_lines_in_functions_that_are_not_inlined(self):
        source = FOLDER / "launches.cu"
        line = source.read_text().split("// the callee's store")[0].count("\n") + 1
        for flags in ["-G"], ["-rdc=true", "-lineinfo"]:
            self.build(source, *flags)
            launch = self.trace("--", "./program", "short", status=1)["launches"][0]
            lines = {access["line"] for found in launch["findings"] for access in found["accesses"]}
            self.assertIn(line, lines)

    def test_bank_conflicts_are_the_measured_ones(self):
        self.require_hopper()
        self.build(FOLDER / "launches.cu")
        with open(ROOT / "tests/data/banks.csv", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        lines = "".join("{bytes} {group} {outer} {inner}\n".format(**row) for row in rows)
        report = self.trace("--launches", len(rows), "--", "./program", "patterns", input=lines)
        self.assertEqual(
            [launch["worst_wavefronts"] for launch in report["launches"]],
            [int(row["wavefronts"]) for row in rows],
        )


class Examples(TraceTest):
    def judge(self, name, *arguments, code=str, layout=lambda layout: None, status):
        folder = ROOT / "examples" / name
        changed = json.loads((folder / f"{name}.smem.json").read_text())
        layout(changed)
        self.source = code((folder / f"{name}.cu").read_text())
        flags = self.write(changed), "-t", self.arch
        self.smemplan("header", *flags, "--trace", "-o", f"{name}_smem.h")
        self.build(self.write(self.source, f"{name}.cu"), "-O2", "-lineinfo")
        # The histogram's barrier also guards its counts, so without it the program may fail.
        command = ["sh", "-c", '"$@" || true', "sh"] * status + ["./program", *arguments]
        return self.trace("--layout", *flags, "--", *command, status=status)

    def assert_names(self, report, wanted):
        """In each launch, a finding must name two buffers of `wanted`, at lines with their text."""
        lines = self.source.splitlines()
        for launch in report["launches"]:
            named = [
                {a["buffer"]: lines[a["line"] - 1] for a in finding["accesses"]}
                for finding in launch["findings"]
                if finding["code"] == "wrong-lifetime"
            ]
            self.assertTrue(
                any(all(re.search(wanted.get(b, "$^"), at) for b, at in n.items()) for n in named),
                named,
            )

    @staticmethod
    def unsynchronised(code):
        return code.replace("__syncthreads(); // the handover", "//")

    def test_gemm(self):
        self.require_hopper()
        gemm = "gemm", "128", "256", "192"
        self.assertEqual(self.judge(*gemm, status=0)["verdict"], "pass")
        lines = {"a": "load_matrix_sync", "b": "load_matrix_sync", "c": "store_matrix_sync"}
        self.assert_names(self.judge(*gemm, code=self.unsynchronised, status=1), lines)

        def shorten(layout):
            layout["phases"].insert(0, "prologue")
            layout["buffers"][0]["live"] = "prologue"

        lines = dict.fromkeys("ab", "load_matrix_sync|memcpy_async")
        self.assert_names(self.judge(*gemm, layout=shorten, status=1), lines)

    def test_histogram(self):
        self.assertEqual(self.judge("histogram", status=0)["verdict"], "pass")
        lines = {"edges": r"edges\[", "top_weight": r"top_weight\[", "top_bin": r"top_bin\["}
        self.assert_names(self.judge("histogram", code=self.unsynchronised, status=1), lines)

        def shorten(layout):
            layout["buffers"][2]["live"] = "reduce"

        lines = {"edges": "edges", "weights": "weights"}
        self.assert_names(self.judge("histogram", layout=shorten, status=1), lines)


class Python(TraceTest):
    def run_script(self, name, *arguments, kernel, needs="torch"):
        if not importlib.util.find_spec(needs):
            self.skipTest(f"{needs} is not installed")
        flags = "--allow", "inconclusive,race", "--kernel", kernel
        report = self.trace(*flags, "--", sys.executable, FOLDER / name, *arguments)
        errors = [
            (launch["kernel"], finding["message"])
            for launch in report["launches"]
            for finding in launch["findings"]
            if finding["severity"] == "error" and not is_known_race(launch["kernel"], finding)
        ]
        self.assertEqual(errors, [])
        return report["launches"]

    def assert_emitted_layout_plans(self, launch):
        flags = "--load", "saved", "--kernel", launch["mangled"], "--emit-layout"
        self.smemplan("trace", *flags, "-o", "emitted.smem.json", "--force")
        plan = self.answer("plan", "emitted.smem.json", "-t", self.arch)["targets"][0]
        self.assertLessEqual(plan["bytes"], launch["static_bytes"] + launch["dynamic_bytes"])
        self.assertGreater(plan["bytes"], 0)

    def test_attention(self):
        self.require_hopper()
        launches = self.run_script("attention.py", "FLASH_ATTENTION", kernel="*flash_*")
        (backward,) = (launch for launch in launches if "dq_dk_dv" in launch["kernel"])
        self.assertEqual((backward["dynamic_bytes"], backward["touched_bytes"]), (147456, 147456))
        for launch in launches:
            if launch["dynamic_bytes"]:
                self.assert_emitted_layout_plans(launch)

    def test_triton(self):
        (launch,) = self.run_script("matmul.py", kernel="matmul", needs="triton")
        self.assertEqual(self.said, f"{launch['dynamic_bytes']} {launch['registers']}\n")
        self.assert_emitted_layout_plans(launch)

    def test_a_graph_of_pytorch(self):
        launches = self.run_script("train.py", "graph", kernel="*")
        only_in_graph = [launch for launch in launches if "scan" in launch["kernel"]]
        self.assertTrue(only_in_graph and all(launch["events"] for launch in only_in_graph))


if __name__ == "__main__":
    unittest.main()
