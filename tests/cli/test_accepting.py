"""--allow, --strict and the comment that accepts a finding, and the formats for CI."""

import json

from trace_support import LINES, STORE, UNSEEN_TENSOR_STORE, Kernel, TraceTest, handover

READ, WRITE = 12, 14  # the lines of the two accesses that traced_kernel() leaves unordered


class Accepting(TraceTest):
    def source(self, comments=None, end="\n", start=""):
        lines = [f"\tstatement({n}); {(comments or {}).get(n, '')}" for n in range(1, LINES)]
        self.write(start + end.join(lines), "src/k.cu")

    def judged(self, *flags, status, **options):
        return self.answer(
            *self.loading(self.traced_kernel(handover(), **options)), *flags, status=status
        )

    def said(self, *flags, status=1, **options):
        args = self.loading(self.traced_kernel(handover(), **options))
        return self.smemplan(*args, *flags, status=status).stdout

    def test_the_report_quotes_both_lines(self):
        for saved in ({}, {"end": "\r\n", "start": "\ufeff"}, {"end": "\r"}):
            self.source(**saved)
            self.assertRegex(
                self.said(),
                r"src/k.cu:12: load by thread \d+\n +12 \| statement\(12\);\n"
                r" +src/k.cu:14: store by thread \d+\n +14 \| statement\(14\);\n +cure: ",
            )

    def test_a_quoted_line_stays_text(self):
        self.source({READ: "\x1b[2J ##[error] " + "x" * 5000})
        said = self.said()
        self.assertNotRegex(said, r"\x1b|##\[error")
        self.assertLessEqual(max(map(len, said.splitlines())), 110)

    def test_what_is_allowed_is_still_counted(self):
        got = self.judged("--allow", "race, wrong-lifetime", status=0)
        self.assertEqual((got["verdict"], got["accepted"]), ("pass", 1))
        self.assertEqual([f["accepted"] for f in got["launches"][0]["findings"]], ["flag"])
        self.assertIn("1 finding accepted", self.said("--allow", "wrong-lifetime", status=0))
        self.assertEqual(self.judged("--allow", "race,inconclusive", status=1)["accepted"], 0)

    def test_an_accepted_fault_does_not_hide_what_was_not_seen(self):
        kernel = Kernel(120, unseen=UNSEEN_TENSOR_STORE).access(STORE, 1, 0, 0)
        args = [*self.loading(kernel, layout=False), "--allow", "out-of-bounds"]
        self.assertEqual(self.answer(*args, status=1)["verdict"], "inconclusive")

    def test_a_misspelt_code_is_refused(self):
        args = self.loading(Kernel(16), layout=False)
        self.assertIn("did you mean 'race'", self.refused(*args, "--allow", "races"))

    def test_a_comment_on_either_line_accepts(self):
        for comments, accepted in [
            ({READ: "// smemplan: allow wrong-lifetime"}, True),
            ({WRITE: "/* smemplan:allow race, wrong-lifetime since we know */"}, True),
            ({WRITE: "# smemplan: allow wrong-lifetime"}, True),
            ({WRITE: "// smemplan: allow race"}, False),
            ({WRITE: "// smemplan: allow wrong-lifetimes"}, False),
            ({WRITE: 'puts("// smemplan: allow wrong-lifetime");'}, False),
            ({13: "// smemplan: allow wrong-lifetime"}, False),
        ]:
            self.source(comments, end="\r\n")
            (finding,) = self.judged(status=int(not accepted))["launches"][0]["findings"]
            self.assertEqual(finding["accepted"], "comment" if accepted else None, comments)

    def test_a_misspelt_comment_is_pointed_out(self):
        self.source({READ: "// smemplan: allow wrong-lifetim"})
        said = self.smemplan(*self.loading(self.traced_kernel(handover())), status=1).stderr
        self.assertRegex(said, "src/k.cu:12 .* did you mean 'wrong-lifetime'")

    def test_strict_fails_on_a_warning(self):
        self.smemplan("header", self.write(handover()), "--no-overlap", "-o", "apart.h")
        latent = ["--header", "apart.h"]
        self.assertEqual(self.judged(*latent, status=0)["verdict"], "pass")
        self.assertEqual(self.judged(*latent, "--strict", status=1)["verdict"], "fail")
        self.judged(*latent, "--strict", "--allow", "latent-lifetime", status=0)

    def test_the_report_does_not_replace_a_source_that_it_quotes(self):
        self.write("x\n" * LINES, "k.inc")
        args = self.loading(self.traced_kernel(handover(), file="k.inc"))
        self.assertIn("overwrite", self.refused(*args, "-o", "k.inc"))

    def test_annotations_stand_at_the_source_line(self):
        said = self.said("-f", "github", file=f"{self.dir}/a,b.cu", name="k\n::stop-commands::x")
        (line,) = said.splitlines()
        self.assertRegex(line, "^::error file=a%2Cb.cu,line=14,title=smemplan wrong-lifetime::")
        said = self.said("-f", "github", "--allow", "wrong-lifetime", status=0)
        self.assertRegex(said, r"^::notice .*\(accepted\)")

    def test_an_inconclusive_verdict_has_an_annotation_with_its_reason(self):
        said = self.said("-f", "github", barrier=True, unseen=UNSEEN_TENSOR_STORE)
        self.assertRegex(said, "^::error file=k.smem.json,.*not-judged::.*for some reason\n$")

    def test_sarif_has_both_lines_and_what_was_accepted(self):
        (run,) = json.loads(self.said("-f", "sarif"))["runs"]
        (result,) = run["results"]
        lines = [place["physicalLocation"]["region"] for place in result["relatedLocations"]]
        self.assertEqual(lines, [{"startLine": READ}, {"startLine": WRITE}])
        self.assertEqual((result["level"], run["invocations"][0]["exitCode"]), ("error", 1))
        self.source({READ: "// smemplan: allow wrong-lifetime"})
        (result,) = json.loads(self.said("-f", "sarif", status=0))["runs"][0]["results"]
        self.assertEqual(result["suppressions"], [{"kind": "inSource"}])

    def test_a_recording_of_version_1_says_what_it_cannot_tell(self):
        (launch,) = self.judged(barrier=True, status=0)["launches"]
        self.assertIn("flags and fences", launch["unsupported"])
        self.assertIn("cannot tell: whether two writes", self.said(barrier=True, status=0))
