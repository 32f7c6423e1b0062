"""The real kernels: their bytes, the buffers that must stay apart, and docs/kernels.md."""

import json

from support import ROOT, CliTest

KERNELS = json.loads((ROOT / "tests/data/kernels.json").read_text())
FOLDER = ROOT / "examples/kernels"


class Kernels(CliTest):
    def plans(self, name):
        return self.answer("plan", FOLDER / f"{name}.smem.json")["targets"]

    def test_every_example_has_its_figures(self):
        self.assertEqual({path.name.split(".")[0] for path in FOLDER.iterdir()}, set(KERNELS))

    def test_buffers_that_would_race_share_no_byte(self):
        for name, known in KERNELS.items():
            for plan in self.plans(name):
                spans = {
                    b["name"]: (b["offset"], b["offset"] + b["bytes"]) for b in plan["buffers"]
                }
                for pair in known["must_not_overlap"]:
                    lower, upper = sorted(spans[buffer] for buffer in pair)
                    self.assertLessEqual(lower[1], upper[0], (name, pair))

    def test_the_docs_have_the_planned_bytes(self):
        page = (ROOT / "docs/kernels.md").read_text()
        for name, known in KERNELS.items():
            plan, upstream = self.plans(name)[0], known["upstream_bytes"]
            self.assertEqual((plan["bytes"], plan["optimal"]), (known["bytes"], True), name)
            figures = [f"{n:,}" for n in (upstream, plan["bytes"], upstream - plan["bytes"])]
            apart = ", ".join(f"`{a}`/`{b}`" for a, b in known["must_not_overlap"])
            row = " | ".join([f"{name}.smem.json)", plan["target"], *figures, apart]).rstrip()
            self.assertIn(row + " |\n", page)

    def test_the_docs_have_the_planned_columns(self):
        page = (ROOT / "docs/kernels.md").read_text()
        blackwell = {
            name: known["columns"] for name, known in KERNELS.items() if "columns" in known
        }
        self.assertEqual(len(blackwell), 2)
        for name, (used, allocated) in blackwell.items():
            tensor = self.plans(name)[0]["tensor"]
            self.assertEqual([tensor["columns"], tensor["allocated_columns"]], [used, allocated])
            self.assertIn(f"| {name} | {used} | {allocated} |", page)
