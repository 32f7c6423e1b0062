"""The command line itself."""

import json

from support import CliTest

LAYOUT = {"params": {"N": 4}, "buffers": [{"name": "a", "type": "float", "count": "N"}]}
FILE = "k.smem.json"


class Usage(CliTest):
    def setUp(self):
        super().setUp()
        self.write(LAYOUT)

    def test_spellings_of_one_command(self):
        wanted = self.smemplan("plan", FILE, "-t", "sm_86", "-f", "json").stdout
        for args in [
            [FILE, "--target=sm_86", "--format", "JSON"],
            ["-fjson", "-tsm86", "plan", FILE],
            ["plan", "-t", "8.6", "-f", "json", "--", FILE],
        ]:
            self.assertEqual(self.smemplan(*args).stdout, wanted)

    def test_standard_input(self):
        plan = self.answer("-", "-t", "sm_86", input=json.dumps(LAYOUT))
        self.assertEqual((plan["name"], plan["targets"][0]["bytes"]), ("kernel", 16))
        self.assertIn("<stdin>:1:1: error:", self.refused("plan", "-", input="["))

    def test_help_and_version(self):
        self.assertRegex(self.smemplan("--version").stdout, r"^smemplan \d+\.\d+\.\d+\n$")
        self.assertIn("occupancy", self.smemplan("-h").stdout)
        self.assertIn("--vary", self.smemplan("fit", "--help").stdout)
        self.assertNotIn("--vary", self.smemplan("pack", "--help").stdout)

    def test_usage_puts_options_before_a_programs_own_arguments(self):
        for command in ("trace", "simulate"):
            usage = self.smemplan(command, "--help").stdout.splitlines()[0]
            self.assertRegex(usage, r"\[options\].* -- PROGRAM")

    def test_sizes_as_people_type_them(self):
        launch = ["occupancy", "-t", "sm_90", "--threads"]
        for text in ("48K", "48k", "48 KB", "48kib", "0xc000", "3*16K", "3M/64"):
            row = self.answer(*launch, 32, "--dynamic", text)["targets"][0]
            self.assertEqual(row["dynamic_bytes"], 49152, text)
        for text in ("16x16", "16X16", "4 x 8 x 8", "0x100"):
            self.assertEqual(self.answer(*launch, text)["targets"][0]["threads"], 256, text)
        for text in ("16x", "x16", "2x2x2x2", "16x0", "48KK", "4611686018427387904x4"):
            self.assertIn("--threads", self.refused(*launch, text))
        self.assertIn("whole number,", self.refused(*launch, 32, "--dynamic", "4x4"))
        self.assertEqual(self.plan(LAYOUT, "-D", "N=2k")["bytes"], 8192)
        best = self.answer("fit", FILE, "-t", "sm_90", "--vary", "N=1K..1M:1K")["targets"][0]
        self.assertEqual(best["best"]["params"], {"N": 56 * 1024})

    def test_a_file_takes_no_such_sizes(self):
        self.assertIn("KiB", self.refused(self.write(LAYOUT | {"params": {"N": "2K"}})))

    def test_companions_of_a_layout_are_not_checked(self):
        self.write(b"\0\5\x16\7", "._k.smem.json")
        (self.dir / ".#k.smem.json").symlink_to("someone@host.123")
        self.write(LAYOUT, ".hidden.smem.json")
        files = self.answer("check", ".", "-t", "sm_90")["files"]
        self.assertEqual([file["file"] for file in files], [".hidden.smem.json", FILE])

    def test_a_finding_points_to_its_explanation(self):
        said = self.smemplan("check", FILE, "-t", "T4", "-D", "N=99999", status=1).stdout
        command = said.splitlines()[-1].partition("run: smemplan ")[2].split()
        self.assertEqual(command, ["explain", "too-large"])
        explained = self.smemplan(*command).stdout
        self.assertRegex(explained, r"(?s)^too-large\n  The block.*smemplan\sfit")
        self.assertEqual(self.smemplan("explain", "[Too-Large]").stdout, explained)
        self.assertIn("\nwrong-lifetime\n", self.smemplan("explain").stdout)
        self.assertIn("did you mean 'too-large'", self.refused("explain", "too_large"))

    def test_mistakes_are_named(self):
        for args, words in [
            ([], "no command or file"),
            (["pln", FILE], "did you mean 'plan'"),
            (["absent.json"], "cannot read 'absent.json'"),
            (["plan", "."], "Is a directory"),
            (["plan"], "needs a file"),
            (["plan", FILE, "other"], "'other' is unexpected"),
            (["device", FILE], "takes no file"),
            ([FILE, "--targ", "sm_90"], "unknown option '--targ'; did you mean '--target'"),
            ([FILE, "-x"], "unknown option '-x'"),
            ([FILE, "-t"], "--target needs a value"),
            ([FILE, "--no-overlap=1"], "takes no value"),
            ([FILE, "--vary", "N=1"], "plan has no option --vary"),
            ([FILE, "-f", "sarif"], "it has text, json, svg"),
            ([FILE, "--effort", "lots"], "whole number"),
            ([FILE, "--effort", "-1"], "at least 0"),
            (["occupancy", "--threads", "1", "--carveout", "101"], "at most 100"),
            ([FILE, "--kernel", "k"], "needs --ptxas"),
            (["-", "--ptxas", "-"], "both be standard input"),
            ([FILE, "-t", "sm_90,"], "unknown target"),
            ([FILE, "-t", ",".join(["sm_90"] * 257)], "limit of 256"),
            ([FILE, "-t", "sm_90", "-D", "N"], "NAME=VALUE"),
            ([FILE, "-t", "sm_90", "-D", "n=1"], "did you mean 'N'"),
            ([FILE, "-t", "sm_90", "-D", "N=N+1"], "depends on itself"),
        ]:
            self.assertIn(words, self.refused(*args))
