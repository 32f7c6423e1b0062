"""The example programs as an H100 ran them: right, without a barrier, and with a short lifetime.

Each folder of the archive has a source, its layout and a recording of version 1.
"""

import json
import tarfile
from pathlib import Path

from support import ROOT, CliTest


class Examples(CliTest):
    def load(self, folder):
        with tarfile.open(ROOT / "tests/data/recordings/examples.tar.xz") as archive:
            for member in archive:
                if member.isfile() and member.name.startswith(f"{folder}/"):
                    self.write(archive.extractfile(member).read(), Path(member.name).name)

    def judge(self, status):
        args = ["--layout", "k.smem.json", "-t", "sm_90", "--load", "k.rec", "--strict"]
        return self.answer("trace", *args, status=status)["launches"]

    def faults(self, folder):
        """For each pair of buffers in the first launch, the source lines of its finding."""
        self.load(folder)
        launches = self.judge(1)
        self.assertEqual({launch["verdict"] for launch in launches}, {"fail"})
        source = (self.dir / f"{folder.split('-')[0]}.cu").read_text().splitlines()
        return {
            " ".join(finding["buffers"]): "".join(
                source[a["line"] - 1] for a in finding["accesses"]
            )
            for finding in launches[0]["findings"]
        }

    def test_the_right_ones_pass(self):
        self.load("gemm-right")
        got = [(launch["instance"], launch["findings"]) for launch in self.judge(0)]
        self.assertEqual(got, [(instance, []) for instance in (None, 0, 1)])
        self.load("histogram-right")
        self.assert_only_the_float_atomic_is_in_doubt()

    def assert_only_the_float_atomic_is_in_doubt(self):
        """Version 1 does not tell the first load of a compare-and-swap loop from any other."""
        (launch,) = self.judge(1)
        (finding,) = launch["findings"]
        self.assertEqual((launch["verdict"], launch["unjudged"]), ("inconclusive", []))
        self.assertEqual((finding["code"], finding["buffers"]), ("race", ["weights"]))
        self.assertIn("compare-and-swap", finding["message"])

    def test_without_a_barrier(self):
        faults = self.faults("gemm-no_barrier")
        self.assertRegex(faults["a c"], r"load_matrix_sync\(left.*store_matrix_sync")
        self.assertRegex(faults["b c"], r"load_matrix_sync\(right.*store_matrix_sync")
        faults = self.faults("histogram-no_barrier")
        self.assertRegex(faults["edges top_bin"], r"edges\[middle\].*top_bin\[thread")

    def test_with_a_short_lifetime(self):
        self.assertEqual(self.faults("gemm-short_lifetime")["a b"].count("memcpy_async"), 2)
        faults = self.faults("histogram-short_lifetime")
        self.assertRegex(faults["edges weights"], r"edges\[bin - 1\] =.*weights\[bin\] = 0")

    def test_a_recording_serves_for_other_lifetimes(self):
        self.load("histogram-short_lifetime")
        layout = json.loads((self.dir / "k.smem.json").read_text())
        del next(buffer for buffer in layout["buffers"] if buffer["name"] == "weights")["live"]
        self.write(layout)
        self.assert_only_the_float_atomic_is_in_doubt()

    def test_the_emitted_layout_finds_the_reuse_that_the_author_did(self):
        self.load("gemm-right")
        flags = ["--kernel", "gemm<__half, 128, 128>", "--emit-layout"]
        emitted = self.answer("trace", "--load", "k.rec", *flags)
        written = self.plan((self.dir / "k.smem.json").read_text())["launch_bytes"]
        self.assertAlmostEqual(self.plan(emitted)["launch_bytes"], written, delta=256)
