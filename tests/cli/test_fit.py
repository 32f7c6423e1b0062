"""`fit`: its flags and its reports. test_fit_properties.py holds its answers to `plan`."""

import json

from support import SANITIZED, CliTest, on_terminal

CHUNK = {"params": {"N": 1, "M": 1}, "buffers": [{"name": "a", "type": "float", "count": "N * M"}]}
TYPED = {"types": {"T": "half"}, "buffers": [{"name": "a", "type": "T", "count": 16000}]}


class Fit(CliTest):
    def fit(self, *flags, layout=CHUNK, **options):
        return self.answer("fit", self.write(layout), "-t", "sm_86", *flags, **options)

    def test_each_form_of_values(self):
        for values, count, best in [
            ("1..8", 8, 8),
            ("32..1000:32", 31, 992),
            ("64, 256,128,64", 3, 256),
            ("pow2:3..64KB", 15, 16384),
            ("-5..5", 11, 5),
            ("7", 1, 7),
        ]:
            got = self.fit("--vary", f"N={values}")
            self.assertEqual(
                (got["candidates"], got["targets"][0]["best"]["params"]), (count, {"N": best})
            )

    def test_flags_add_to_the_files_requirements(self):
        layout = CHUNK | {"block": 256, "require": {"max_bytes": 40000, "min_blocks_per_sm": 2}}
        for flags, best in [
            (["--max-bytes", 50000, "--min-blocks", 1], 10000),
            (["--max-bytes", "16KB"], 4096),
            (["--min-blocks", 4], 6144),
        ]:
            got = self.fit("--vary", "N=1..20000", *flags, layout=layout)["targets"][0]
            self.assertEqual(got["best"]["params"], {"N": best})

    def test_the_text_ends_in_params_that_reproduce_it(self):
        targets = ["sm_75", {"target": "RTX 4090", "params": {"M": "2 * 2"}}]
        layout = CHUNK | {"targets": targets}
        text = self.smemplan("fit", self.write(layout), "--vary", "N=pow2:1..65536").stdout
        self.assertIn("near miss: N=8192 is 29,696 bytes over", text)
        self.assertRegex(text, r"\n +6 +48 +8,192 +N=512\n")
        pasted = json.loads("{" + text[text.index('"targets"') :] + "}")
        plans = self.answer(self.write(layout | pasted))["targets"]
        self.assertEqual(
            [plan["params"] for plan in plans], [{"N": 16384, "M": 1}, {"N": 4096, "M": 4}]
        )

    def test_the_text_says_why_nothing_fits(self):
        flags = ["-t", "sm_86", "--vary", "N=-1,30000"]
        text = self.smemplan("fit", self.write(CHUNK), *flags, status=1).stdout
        for words in ["nothing fits [too-large]", "18,624 bytes over", "skipped: 1 candidate"]:
            self.assertIn(words, text)
        self.assertNotIn("paste", text)

    def test_a_candidate_that_more_effort_might_win_is_named(self):
        # Five in a ring of conflicts need three places, though no more than two are in any set.
        ring = [
            {"name": f"b{i}", "type": "char", "count": "N", "live": f"p{i}"}
            | {"conflicts": [f"b{(i + 1) % 5}"]}
            for i in range(5)
        ]
        layout = {"params": {"N": 1}, "phases": [b["live"] for b in ring], "buffers": ring}
        flags = ["--vary", "N=30000,40000"]
        (proved,) = self.fit(*flags, layout=layout)["targets"]
        (hasty,) = self.fit(*flags, "--effort", 0, layout=layout)["targets"]
        self.assertEqual((proved["undecided"], hasty["undecided"]["params"]), (None, {"N": 40000}))
        text = self.smemplan("fit", "k.smem.json", "-t", "sm_86", *flags, "--effort", 0).stdout
        self.assertIn("the effort ran out on N=40000", text)

    def test_a_long_search_shows_progress_on_a_terminal(self):
        flags = ["-t", "sm_86", "--vary", "N=1..3000", "--vary", "M=1..3000"]
        command = ["fit", self.dir / self.write(CHUNK), *flags, "-t", "sm_90," * 50 + "sm_80"]
        self.assertIn("of the candidates tried", on_terminal(command, until="tried"))

    def test_an_objective_that_fails_for_all_that_fit_is_an_error(self):
        name = self.write(
            {"params": {"N": 1}, "buffers": [{"name": "a", "type": "int", "count": "N"}]}
        )
        flags = ["-t", "sm_86", "--vary", "N=pow2:4096..65536", "--maximize", "bytes / (N - N)"]
        self.assertIn("division by zero", self.refused("fit", name, *flags))

    def test_all_is_in_the_order_written(self):
        flags = ["--vary", "N=64,256,128,64", "--vary", "M=pow2:1..2", "--all"]
        (fit,) = self.fit(*flags)["targets"]
        pairs = [(row["params"]["N"], row["params"]["M"]) for row in fit["all"]]
        self.assertEqual(pairs, [(64, 1), (64, 2), (256, 1), (256, 2), (128, 1), (128, 2)])
        self.assertEqual(fit["best"]["params"], {"N": 256, "M": 2})
        self.assertNotIn("all", self.fit(*flags[:-1])["targets"][0])

    def test_all_as_text_and_csv(self):
        flags = ["fit", self.write(CHUNK), "-t", "sm_86,sm_90", "--vary", "N=-1,100,30000"]
        self.assertEqual(
            self.smemplan(*flags, "-f", "csv").stdout.splitlines(),
            [
                "target,N,bytes,blocks_per_sm,ok,problem",
                "sm_86,-1,,0,false,bad-input",
                "sm_86,100,400,6,true,",
                "sm_86,30000,120000,0,false,too-large",
                "sm_90,-1,,0,false,bad-input",
                "sm_90,100,400,8,true,",
                "sm_90,30000,120000,1,true,",
            ],
        )
        text = self.smemplan(*flags, "--all").stdout
        self.assertRegex(text, r"N=100 +400 +6 +best\n +N=30000 +120,000 +0 +too-large\n")

    def test_the_widest_type_that_fits_wins(self):
        layout = TYPED | {"types": TYPED["types"] | {"pair": {"size": 6, "align": 2}}}
        for types, best in [
            ("half,float,double", "float"),
            ("double, float, half", "float"),
            ("bf16,half", "bf16"),
            ("pair,float,unsigned short", "pair"),
        ]:
            (fit,) = self.fit("--vary", f"T={types}", layout=layout)["targets"]
            self.assertEqual(fit["best"]["params"], {"T": best})

    def test_the_text_says_how_to_set_a_type(self):
        flags = ["fit", self.write(TYPED), "--vary", "T=half,float,double", "-t"]
        self.assertIn('Set T=float in "types"', self.smemplan(*flags, "sm_86,sm_89").stdout)
        text = self.smemplan(*flags, "sm_86,sm_90").stdout
        self.assertIn("T=float for sm_86; T=double for sm_90", text)

    def test_a_type_in_a_cycle_is_a_candidate_with_an_error(self):
        layout = TYPED | {"types": {"T": "half", "U": "T"}}
        (fit,) = self.fit("--vary", "T=U,half", layout=layout)["targets"]
        self.assertEqual((fit["skipped"], fit["best"]["params"]), (1, {"T": "half"}))
        self.assertIn("depends on itself", self.refused("fit", "k.smem.json", "--vary", "T=U"))

    def test_unknown_registers_are_said_in_every_format(self):
        flags = ["fit", "k.smem.json", "-t", "sm_86", "--vary", "N=1..4", "-f"]
        for layout, known in [(CHUNK, False), (CHUNK | {"registers": 40}, True)]:
            (fit,) = self.fit("--vary", "N=1..4", layout=layout)["targets"]
            self.assertEqual(fit["registers_known"], known)
            for form in ("text", "json", "csv"):
                done = self.smemplan(*flags, form)
                self.assertEqual("registers are unknown" in done.stdout + done.stderr, not known)

    def test_a_log_gives_the_registers_and_static_bytes(self):
        log = (
            "ptxas info    : Compiling entry function 'k' for 'sm_86'\n"
            "ptxas info    : Used 128 registers, 1024 bytes smem\n"
        )
        flags = ["--ptxas", self.write(log, "k.log"), "--vary", "N=1..30000", "--vary", "M=1..32"]
        layout = {"params": {"N": 1, "M": 1}, "block": "M * 32"}
        layout["buffers"] = [{"name": "a", "type": "float", "count": "N"}]
        (fit,) = self.fit(*flags, layout=layout)["targets"]
        self.assertEqual(fit["best"]["params"], {"N": (101376 - 1024) // 4, "M": 16})
        self.assertTrue(fit["registers_known"])

    def test_tensor_columns_bound_the_search_and_can_be_maximised(self):
        buffers = [{"name": "acc", "space": "tensor", "columns": "N * 24", "stages": "M"}]
        name = self.write(CHUNK | {"buffers": buffers})
        flags = ["-t", "B200", "--vary", "N=1..20", "--vary", "M=1..8"]
        (fit,) = self.answer("fit", name, *flags, "--maximize", "tensor_columns")["targets"]
        self.assertEqual(fit["best"]["params"], {"N": 7, "M": 3})
        self.assertEqual(fit["best"]["tensor_columns"], 504)

    def test_the_limit_on_verdicts(self):
        flags = ["fit", self.write(CHUNK), "-t", "sm_86,sm_90", "--all", "-f", "csv", "--vary"]
        self.assertIn("1,000,000", self.refused(*flags, "N=0..500000"))
        if not SANITIZED:
            self.assertEqual(self.smemplan(*flags, "N=1..500000").stdout.count("\n"), 1_000_001)

    def test_bad_flags(self):
        for flags, words in [
            ([], "needs --vary"),
            (["--vary", "N"], "NAME=VALUES"),
            (["--vary", "NN=1..2"], "did you mean 'N'"),
            (["--vary", "N="], "missing"),
            (["--vary", "N=1,,2"], "missing"),
            (["--vary", "N=1.."], "missing"),
            (["--vary", "N=8..1"], "8..1 is empty"),
            (["--vary", "N=1..8:0"], "step"),
            (["--vary", "N=1..4,8"], "one range"),
            (["--vary", "N=1.5"], "not an integer"),
            (["--vary", "N=pow2:5..7"], "no power of two"),
            (["--vary", "N=pow2:8"], "one range"),
            (["--vary", "N=pow2:1..8:2"], "no step"),
            (["--vary", "N=-9223372036854775807..9"], "overflows"),
            (["--vary", "N=1", "--vary", "N=2"], "twice"),
            (["--vary", "N=0..10000000"], "10,000,000"),
            (["--vary", "N=1..4000", "--vary", "M=1..4000"], "10,000,000"),
            (["--vary", "N=-9..-1"], "cannot be negative"),
            (["--vary", "N=1..4", "--maximize", "byts"], "did you mean 'bytes'"),
            (["--vary", "N=1..4", "--maximize", "threads"], "block"),
            (["--vary", "N=1..4", "--maximize", "N / 0"], "division by zero"),
            (["--vary", "N=1..4", "--maximize", "bytes / 0"], "division by zero"),
            (["--vary", "N=1..4", "--maximize", "resident_blocks"], "number of SMs"),
            (["--vary", "N=1..4", "--candidates", "c.csv"], "only one"),
            (["--vary", "T=half,,float"], "a type is missing"),
            (["--vary", "T=half,flaot"], "did you mean 'float'"),
            (["--vary", "T=half", "--vary", "T=float"], "twice"),
        ]:
            name = self.write(CHUNK | {"types": {"T": "half"}})
            self.assertIn(words, self.refused("fit", name, "-t", "sm_86", *flags))
