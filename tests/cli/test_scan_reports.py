"""Each format of `scan`, and that a stranger's names stay text in all of them."""

import csv
import json
import re

from scan_support import (
    Kernel,
    ScanTest,
    built,
    cubin,
    fatbin,
    image,
    library,
    pick,
    ptx,
    triton_files,
)

NASTY = ["=cmd|' /C calc'!A0", "a`|[x](http://b)<img>@c\\|", "\x1b[2J\n::error::x", "\udcff\u202e"]


def many(count, **figures):
    return [
        Kernel(f"_Z{len(name)}{name}v", **figures)
        for name in (f"{'long' * 60}{i}" for i in range(count))
    ]


class Text(ScanTest):
    def text(self, content, *args, status=0):
        env = {"COLUMNS": "100", "LC_ALL": "C"}
        return self.smemplan(
            "scan", self.write(content, "lib"), *args, status=status, env=env
        ).stdout

    def test_the_first_line_is_the_answer(self):
        content = library(
            fatbin(image(80, Kernel("a")), ptx(90, "a")),
            fatbin(image(80, Kernel("b")), image(90, Kernel("b"))),
        )
        unknown = "the launch is unknown"
        cases = {
            (): (0, f"2 kernels, with code for sm_80, sm_90 and PTX for sm_90; {unknown}"),
            ("--threads", 64): (0, "2 kernels can launch"),
            ("-t", "A100"): (0, f"has code for A100; {unknown}"),
            ("-t", "A100", "--dynamic", 0): (0, f"has code for A100; {unknown}"),
            ("-t", "A100", "--threads", 64): (0, "runs on A100"),
            ("-t", "sm_90"): (0, f"has code for sm_90 as PTX; {unknown}"),
            ("-t", "sm_90", "--threads", 64): (
                0,
                "runs on sm_90 once the driver has compiled its PTX",
            ),
            ("-t", "sm_90", "--threads", 512): (1, "1 kernel not judged on sm_90"),
            ("-t", "sm_120"): (
                0,
                f"has code for sm_120 as PTX, except for some kernels; {unknown}",
            ),
            ("-t", "T4,V100,A100", "--threads", 64): (1, "does not run on T4, V100; runs on A100"),
            ("-t", "sm_86", "--dynamic", "100K"): (1, "2 kernels cannot launch on sm_86"),
            ("--baseline", "lib"): (0, "no regressions"),
        }
        for args, (status, line) in cases.items():
            self.assertEqual(
                self.text(content, *args, status=status).splitlines()[0], f"lib: {line}"
            )

    def test_what_was_not_judged_has_a_mark_of_its_own(self):
        self.write(cubin(200, Kernel()), "lib")
        for form, mark in (("text", "? "), ("markdown", "### ❓ ")):
            args = ("scan", "lib", "--threads", 32, "-f", form)
            text = self.smemplan(*args, status=1, env={"LC_ALL": "C.UTF-8"}).stdout
            self.assertRegex(text, rf"^{re.escape(mark)}`?lib`?: 1 kernel not judged\n")

    def test_dynamic_bytes_that_nobody_stated_leave_the_launch_unknown(self):
        content = cubin(80, Kernel(uses_dynamic=True))
        self.assertIn("has code for A100", self.text(content, "-t", "A100", "--threads", 64))
        self.assertIn("runs on", self.text(content, "-t", "A100", "--threads", 64, "--dynamic", 0))

    def test_names_that_are_cut_stay_apart(self):
        names = [f"{'a' * 150}{i % 2}{'b' * 150}{i // 2}{'c' * 150}" for i in range(4)]
        content = cubin(80, *(Kernel(name, stack=8) for name in names))
        for form in ("text", "markdown", "github"):
            rows = [row for row in self.text(content, "-f", form).splitlines() if "aaa" in row]
            self.assertEqual(len(set(rows)), 4, rows)
            whole = self.text(content, "-f", form, "--all")
            self.assertTrue(all(name in whole for name in names), form)

    def test_no_line_is_a_command_to_a_ci_runner(self):
        attack = "::error::x ##[error]y"
        self.write(cubin(80, Kernel(attack)), attack)
        layout = {"description": attack, "block": 32, "buffers": []}
        runs = [("scan", attack), ("scan", attack, "-f", "csv"), ("scan", attack + "z")]
        runs += [("plan", self.write(layout), "-t", "A100"), ("plan", self.write(attack, "bad"))]
        for args in runs:
            done = self.smemplan(*args, status=(0, 2), env={"LC_ALL": "C"})
            self.assertIn("error::x", done.stdout + done.stderr)
            self.assertNotRegex(done.stdout + done.stderr, r"(?m)^\s*::", args)
            self.assertEqual("##[" in done.stdout + done.stderr, "csv" in args)

    def test_a_file_may_have_brackets_in_its_name(self):
        self.assertRegex(
            self.text(cubin(80, Kernel("a")), self.write(cubin(80, Kernel("b")), "lib (2).so")),
            r"lib \(2\)\.so +b\n",
        )

    def test_recursion_is_told_by_every_report(self):
        self.write(cubin(86, Kernel("old")), "old")
        content = cubin(86, Kernel(stack=-1))
        self.assertRegex(self.text(content), r"no bound +256\?")
        self.assertIn("| no bound | 256? |", self.text(content, "-f", "markdown"))
        self.assertIn(
            "new, with a stack with no bound",
            self.text(content, "--baseline", "old", "--fail-on", "none"),
        )
        layout = self.write({"block": 32, "buffers": []})
        for command in ("check", "plan"):
            said = self.smemplan(command, layout, "--binary", "lib", "-t", "sm_86").stdout
            self.assertIn("uses local memory: a stack with no bound", said)

    def test_a_large_library_takes_one_screen(self):
        content = built("80 90", *many(300, registers=130, stack=8, bounds=256))
        text = self.text(content)
        self.assertLess(len(text.splitlines()), 36)
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertRegex(text, r"sm_80 +300 +0 +300 +sm_80, 86")
        self.assertRegex(text, r"2 of 130 registers +1 -> 2 +longlong")
        self.assertIn("and 295 more; see --sort stack", text)
        self.assertIn("and 560 more; see --all", self.text(content, "--sort", "stack"))
        self.assertEqual(
            len(re.findall(r"(?m) registers +(?:long){60}\d+$", self.text(content, "--all"))), 600
        )

    def test_changes(self):
        self.write(cubin(86, Kernel("a"), Kernel("b")), "old")
        text = self.text(
            cubin(86, Kernel("c"), Kernel("a", stack=8)), "--baseline", "old", status=1
        )
        self.assertIn("1 worse, 1 new, 1 gone", text)
        self.assertRegex(text, r"worse: stack bytes 0 -> 8 +a\n.* new +c\n.* gone +b\n")


class OtherFormats(ScanTest):
    def setUp(self):
        super().setUp()
        self.write(cubin(80, *map(Kernel, NASTY)), "old")
        self.write(
            cubin(80, *(Kernel(name, stack=8) for name in NASTY), Kernel("z", stack=4)), "new"
        )

    def output(self, form, *args, status=(0, 1)):
        return self.smemplan("scan", "new", "-f", form, *args, status=status).stdout

    def test_no_control_character_gets_out(self):
        for form in ("text", "json", "csv", "markdown", "github", "sarif"):
            for args in ([], ["--baseline", "old"], ["--dynamic", "1M", "-t", "A100,T4"]):
                self.assertNotRegex(self.output(form, *args), "[\x1b\u202e]|(?m:^::error::x)", form)

    def test_csv(self):
        rows = list(csv.DictReader(self.output("csv", "-t", "A100,sm_86").splitlines()))
        self.assertEqual(rows[0]["name"], "'" + NASTY[0])
        keys = ("name", "target", "stack_bytes", "dynamic_bytes", "blocks_per_sm", "limiters")
        self.assertEqual(pick(rows, *keys)[-1], ("z", "sm_86", "4", "", "6", "warps"))
        self.assertEqual(
            pick(csv.DictReader(self.output("csv", "-t", "T4").splitlines()), "fits"), 5 * [""]
        )
        changes = list(csv.DictReader(self.output("csv", "--baseline", "old").splitlines()))
        wanted = [("stack_bytes", "0", "8", "true"), ("present", "false", "true", "false")]
        self.assertEqual(pick(changes, "field", "before", "after", "regression")[-2:], wanted)

    def test_csv_marks_estimates(self):
        self.write_all(triton_files("cache/AB"))
        rows = self.smemplan("scan", "cache", "-t", "H100,RTX4090", "-f", "csv", status=1).stdout
        self.assertEqual(pick(csv.DictReader(rows.splitlines()), "estimate"), ["false", "true"])

    def test_markdown_keeps_names_in_code(self):
        for args in ([], ["--baseline", "old"], ["--dynamic", "1M", "-t", "A100,T4", "absent"]):
            text = self.output("markdown", *args, status=(0, 1, 2))
            outside = re.sub(r"`[^`|\n]+`|<code>[^`|<\[\\]*</code>", "", text)
            self.assertNotRegex(outside, "calc|http|img|@|`")
            for table in re.findall(r"(?m)(?:^\|.*\n)+", text):
                self.assertEqual(len({row.count("|") for row in table.splitlines()}), 1, table)
        self.assertIn("stack bytes 0 → 8", self.output("markdown", "--baseline", "old"))

    def test_a_comment_tells_why_nothing_was_read(self):
        self.write("no figures here", "new")
        text = self.output("markdown", status=2)
        self.assertIn(": not all of it could be read; no kernels\n", text)
        self.assertNotIn("…", text)

    def test_a_comment_stays_within_githubs_limit(self):
        for name, static in (("old", 0), ("new", 9)):
            self.write(
                cubin(80, *(Kernel("|" * 999 + str(i), static=static) for i in range(200))), name
            )
        args = ("markdown", "--baseline", "old", "--dynamic", "1M")
        self.assertLess(len(self.output(*args)), 65536)
        self.assertEqual(self.output(*args, "--all").count("static bytes 0 → 9"), 200)

    def test_annotations_and_sarif(self):
        lines = self.output("github", "--baseline", "old", status=1).splitlines()
        self.assertEqual(len(lines), 5)
        self.assertRegex(
            lines[0], "^::error file=new,title=smemplan regression::.*stack bytes 0 to 8"
        )
        self.assertRegex(lines[4], "^::warning file=new,title=smemplan local-memory::.*'z'")
        (run,) = json.loads(self.output("sarif", "--baseline", "old", status=1))["runs"]
        self.assertEqual(pick(run["results"], "ruleId"), 4 * ["regression"] + ["local-memory"])

    def test_annotations_and_sarif_stay_within_githubs_limits(self):
        spilling = [Kernel(f"k{i}", stack=8) for i in range(13000)]
        parts = [fatbin(image(80, *spilling)), fatbin(image(80, Kernel("last", bounds=32)))]
        self.write(library(*parts), "new")
        lines = self.output("github", "--threads", 64, status=1).splitlines()
        self.assertEqual(len(lines), 11)
        self.assertRegex(lines[0], "^::error .*'last'")
        self.assertRegex(lines[-1], "^::notice .*12,991 more")
        for flags, errors in ((["--threads", 64], 1), (["--dynamic", "1M"], 13001)):
            (run,) = json.loads(self.output("sarif", *flags, status=1))["runs"]
            self.assertEqual(pick(run["results"], "level"), errors * ["error"] + 5000 * ["warning"])
            self.assertIn("8,000", str(run["invocations"][0]["toolExecutionNotifications"]))
