"""--launch-file gives each of many kernels its own launch."""

import json

from simulation_support import STORE, SimulateTest, declare, exchange, kernel, store


class LaunchFile(SimulateTest):
    def setUp(self):
        super().setUp()
        self.ptx(exchange("sound"), exchange("racy", barrier=False), exchange("big", array="pool"))

    def args(self, *entries):
        return "simulate", "k.ptx", "--launch-file", self.write(json.dumps(entries), "l.json")

    def launches(self, entries, *flags, status):
        report = self.answer(*self.args(*entries), *flags, status=status)
        return {launch["kernel"]: launch for launch in report["launches"]}

    def test_each_kernel_takes_its_first_entry_and_else_the_flags(self):
        entries = [
            {"kernel": "sound", "threads": [64, 1], "args": {"1": 7}},
            {"kernel": "b*", "threads": 64, "dynamic_bytes": 128},
            {"kernel": "*", "threads": None},
        ]
        got = self.launches(entries, "--threads", "64", "--dynamic", "512", status=1)
        codes = {name: {f["code"] for f in launch["findings"]} for name, launch in got.items()}
        self.assertEqual(codes, {"sound": set(), "racy": {"race"}, "big": {"out-of-bounds"}})
        self.assertEqual([a["argument"] for a in got["sound"]["made_up"]], [0])
        self.assertEqual([a["argument"] for a in got["racy"]["made_up"]], [0, 1])
        self.assertEqual([got[name]["dynamic_bytes"] for name in ("big", "racy")], [128, 512])

    def test_a_shape_is_kept(self):
        got = self.launches([{"kernel": "sound", "threads": [64, 2]}], status=1)
        self.assertEqual(got["sound"]["block"], [64, 2, 1])
        self.assertEqual(got["racy"]["verdict"], "inconclusive")

    def test_a_count_may_have_a_point_but_no_fraction(self):
        body = "mad.lo.u32 %own, %n, 4, %own;\n" + store("tile", STORE)
        self.ptx(kernel("k", body, arrays=declare(tile=272)))
        for value, status in (4.0, 0), (5.0, 1), (4.5, 2):
            entry = {"kernel": "k", "threads": 64, "args": {"1": value}}
            self.smemplan(*self.args(entry), status=status)

    def test_an_entry_that_no_kernel_takes_is_no_pass(self):
        self.ptx(exchange("sound"))
        args = self.args({"kernel": "sound", "threads": 64}, {"kernel": "suond", "threads": 32})
        self.assertIn("'suond' matches no kernel", self.smemplan(*args, status=1).stdout)
        self.assertEqual(self.answer(*args, "--kernel", "sound")["verdict"], "pass")

    def test_scans_spelling_gets_a_hint(self):
        done = self.smemplan("simulate", "k.ptx", "--launches", "l.json", status=2)
        self.assertIn("--launch-file", done.stderr)

    def test_scan_reads_a_shape_as_its_threads(self):
        self.ptx(exchange("sound"))
        entry = {"kernel": "sound", "threads": [64, 32], "args": {"1": 7}}
        done = self.smemplan("scan", "k.ptx", "--launches", self.args(entry)[-1], status=1)
        self.assertIn("2,048", done.stdout)

    def test_bad_entries_are_refused_with_their_place(self):
        for members, words in [
            ({"threads": []}, "up to three sides"),
            ({"threads": [8, 0]}, "up to three sides"),
            ({"threads": [1, 1, 1, 1]}, "up to three sides"),
            ({"threads": [2**40, 2**40]}, "up to three sides"),
            ({"threads": ["x"]}, "a side of the block"),
            ({"args": [1]}, "must be an object"),
            ({"args": {"n": 1}}, "an argument's place"),
            ({"args": {"1": None}}, "an argument must be"),
        ]:
            with self.subTest(members):
                done = self.smemplan(*self.args({"kernel": "*", **members}), status=2)
                self.assertRegex(done.stderr, f"l.json:1:\\d+: error: .*{words}")
