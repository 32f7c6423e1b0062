"""The Python binding must answer as the program does."""

import doctest
import json
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

from python_support import smemplan
from simulation_support import exchange, module
from support import ROOT, CliTest

ATTENTION = ROOT / "examples/kernels/fa3_fwd_d128.smem.json"
LOG = ROOT / "tests/fuzz/seeds/ptxas/two_kernels.log"
TILE = {
    "name": "tile",
    "types": {"T": "half"},
    "params": {"BM": 64, "TWICE": False},
    "block": 128,
    "buffers": [{"name": "a", "type": "T", "shape": ["BM", 128], "stages": "1 + TWICE"}],
}


class Count:
    """An integer as NumPy's are: not an int."""

    def __index__(self):
        return 96


class Binding(CliTest):
    def test_simulate(self):
        ptx = self.dir / self.write(module(exchange(barrier=False)), "k.ptx")
        flags = ["-t", "A100", "--threads", "32x2", "--arg", "1=96"]
        got = smemplan.simulate(ptx, "A100", threads=(32, 2), args={1: Count()})
        self.assertEqual(got, self.answer("simulate", ptx, *flags, status=(0, 1)))
        layout = {"block": 64, "buffers": [{"name": "tile", "type": "int", "count": 64}]}
        got = smemplan.simulate([ptx], layout=layout, allow=["race"])
        self.assertEqual((got["verdict"], got["accepted"]), ("pass", 1))
        with self.assertRaisesRegex(smemplan.Error, "--threads"):
            smemplan.simulate(ptx)

    def test_plan(self):
        self.assertEqual(smemplan.plan(ATTENTION), self.answer("plan", ATTENTION))
        flags = ["-t", "H100,T4", "-D", "BM=96", "-D", "TWICE=1", "-D", "T=float", "--grid", "4x8"]
        wanted = self.answer("plan", self.write(TILE), *flags, "--no-overlap", status=1)
        params = {"BM": Count(), "TWICE": True, "T": "float"}
        for layout in (TILE, MappingProxyType(TILE), self.dir / "k.smem.json"):
            got = smemplan.plan(layout, ["H100", "T4"], params, grid=(4, 8), no_overlap=True)
            self.assertEqual(got, wanted)
        self.assertEqual([target["fits"] for target in got["targets"]], [True, False])

    def test_fit(self):
        flags = ["fit", self.write(TILE), "-t", "sm_86", "--all"]
        vary = {"BM": range(32, 260, 32), "T": ["half", "float"], "TWICE": "0..1"}
        spelled = ["--vary", "BM=32..256:32", "--vary", "T=half,float", "--vary", "TWICE=0,1"]
        self.assertEqual(
            smemplan.fit(TILE, "sm_86", vary=vary, maximize="BM", min_blocks=2, all=True),
            self.answer(*flags, *spelled, "--maximize", "BM", "--min-blocks", 2),
        )
        wanted = self.answer(*flags, "--candidates", self.write("BM\n512\n96\n", "c.csv"))
        for rows in (iter([{"BM": 512}, {"BM": Count()}]), self.dir / "c.csv"):
            self.assertEqual(smemplan.fit(TILE, "sm_86", candidates=rows, all=True), wanted)
        got = smemplan.fit(TILE, "sm_86", vary={"BM": range(64, 0, -32)}, max_bytes=0, all=False)
        self.assertEqual((got["candidates"], got["ok"]), (2, False))

    def test_occupancy_and_device(self):
        flags = ["-t", "H100", "--threads", 384, "--dynamic", "48K", "--warpgroups", "24,240,240"]
        self.assertEqual(
            smemplan.occupancy("H100", threads=384, dynamic="48K", warpgroups=[24, 240, 240]),
            self.answer("occupancy", *flags),
        )
        self.assertEqual(smemplan.device("A100"), self.answer("device", "-t", "A100"))

    def test_check(self):
        path = self.dir / self.write(TILE)
        wanted = self.answer("check", path, "-t", "T4", "-D", "BM=512", status=1)
        self.assertEqual(smemplan.check(path, "T4", {"BM": 512}), wanted)
        large = TILE | {"params": {"BM": 512, "TWICE": 0}}
        files = smemplan.check([TILE, large, self.dir], "T4")["files"]
        self.assertEqual([file["ok"] for file in files], [True, False, True])
        self.assertEqual(files[1]["findings"][0]["file"], "layout1.smem.json")

    def test_header(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.dir)  # a header names its layout by a relative path
        wanted = self.smemplan("header", ATTENTION, "--prefix", "fa").stdout
        self.assertEqual(smemplan.header(ATTENTION, prefix="fa"), wanted)
        self.assertIn("TILE_SMEM_BYTES", smemplan.header(TILE, "sm_80"))
        with self.assertRaisesRegex(smemplan.Error, "too-large"):
            smemplan.header(ATTENTION, "T4")

    def test_scan(self):
        launches = [{"kernel": "*", "threads": 64, "dynamic_bytes": 40000}]
        wanted = self.answer("scan", LOG, "--launches", self.write(launches, "l.json"))
        self.assertEqual(smemplan.scan(LOG, launches=launches), wanted)
        self.assertEqual(smemplan.scan([LOG], baseline=smemplan.scan(LOG))["changes"], [])
        damaged = self.dir / self.write(b"\x7fELF\2\1\1" + b"\xff" * 90, "bad.cubin")
        with self.assertRaisesRegex(smemplan.Error, "bad.cubin") as caught:
            smemplan.scan([LOG, damaged])
        self.assertEqual(len(caught.exception.result["kernels"]), len(wanted["kernels"]))

    def test_run_gives_any_format_and_raises_nothing(self):
        status, text, _ = smemplan.run("plan", ATTENTION, format="svg")
        self.assertEqual((status, text), (0, self.smemplan("plan", ATTENTION, "-f", "svg").stdout))
        self.assertEqual(smemplan.run("plan", "missing.json").status, 2)

    def test_bad_input_is_an_error_with_the_diagnostic(self):
        typo = {"buffers": [{"name": "a", "type": "flaot"}]}
        for words, call in [
            ("did you mean 'float'", lambda: smemplan.plan(typo)),
            (r"layout.smem.json:1:\d+: error: .*'float'", lambda: smemplan.check(typo, "T4")),
            ("missing.json", lambda: smemplan.plan("missing.json")),
            ("H1000", lambda: smemplan.plan(TILE, "H1000")),
            ("did you mean 'BM'", lambda: smemplan.plan(TILE, "T4", {"bm": 1})),
            ("--min-blocks", lambda: smemplan.plan(TILE, "T4", min_blocks=2)),
            ("--efort", lambda: smemplan.plan(TILE, "T4", efort=2)),
            ("needs --vary", lambda: smemplan.fit(TILE, "T4")),
        ]:
            with self.assertRaisesRegex(smemplan.Error, words):
                call()
        self.assertRaises(TypeError, smemplan.plan, TILE, "T4", {"BM": 1.5})
        self.assertRaises(TypeError, smemplan.plan, TILE, "T4", format="svg")
        self.assertRaises(ValueError, smemplan.plan, f"{ATTENTION}\0.txt")

    def test_warnings_are_pythons_and_notes_are_not(self):
        with self.assertWarnsRegex(smemplan.InputWarning, "INT2"):
            smemplan.plan({"buffers": [{"name": "a", "type": "INT2"}]}, "T4")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.assertEqual(len(smemplan.fit(TILE, vary={"BM": [8]})["targets"]), 7)

    def test_threads_may_call_at_once(self):
        def bytes_for(rows):
            return smemplan.plan(TILE, "H100", {"BM": rows})["targets"][0]["bytes"]

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(bytes_for, range(400))), list(range(0, 400 * 256, 256)))

    def test_the_examples_in_the_docs(self):
        self.assertEqual(self.smemplan("--version").stdout.split()[1], smemplan.__version__)
        text = (ROOT / "docs/python.md").read_text().replace("```", "")
        text = text.replace('"examples/', json.dumps(f"{ROOT}/examples/")[:-1])
        page = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
        for failed, tried in (doctest.DocTestRunner().run(page), doctest.testmod(smemplan)):
            self.assertEqual((failed, tried > 1), (0, True))
