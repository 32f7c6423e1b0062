"""check: which files it reads, where its findings point, and its four formats."""

import json
import os
import re
import resource
import urllib.parse
from pathlib import Path

from support import CliTest

# Each problem has a line of its own.
TROUBLED = """{
 "targets": ["sm_86", "sm_89"],
 "block": 2048,
 "registers": 200,
 "cluster": 2,
 "buffers": [
  {"name": "small", "type": "char", "count": 64, "offset": 0},
  {"name": "large", "type": "char", "count": 120000},
  {"name": "pinned", "type": "char", "count": 64, "offset": 32}],
 "require": {
  "max_bytes": 1000,
  "assert": [
   "1 < 2",
   "2 < 1"]}}
"""
AWKWARD = "a b,c:d%0A\ne#é[1].smem.json"


def layout(size=1024, **more):
    return {"targets": ["sm_86"], "buffers": [{"name": "a", "type": "char", "count": size}]} | more


class CheckTest(CliTest):
    def files(self, *args, **options):
        return [file["file"] for file in self.answer("check", *args, **options)["files"]]

    def findings(self, *args, status=1, **options):
        report = self.answer("check", *args, status=status, **options)
        self.assertEqual(report["ok"], status == 0)
        return [finding for file in report["files"] for finding in file["findings"]]


class VerdictTest(CheckTest):
    def test_quiet_when_all_is_well(self):
        for form in ("text", "github"):
            done = self.smemplan("check", self.write(layout()), "-f", form)
            self.assertEqual(done.stdout + done.stderr, "")

    def test_each_finding_is_at_its_cause(self):
        found = self.findings(self.write(TROUBLED))
        lines = {finding["code"]: finding["line"] for finding in found}
        self.assertIn(lines.pop("pinned-overlap"), (7, 9))
        want = {"too-many-threads": 3, "too-many-registers": 4, "bad-cluster": 5, "too-large": 8}
        self.assertEqual(lines, want | {"max-bytes": 11, "assert": 14})

    def test_the_verdicts_are_those_of_plan(self):
        file = self.write(TROUBLED)
        plans = self.answer("plan", file, status=1)["targets"]
        want = [(t["target"], p["code"], p["message"]) for t in plans for p in t["problems"]]
        got = [(t, f["code"], f["message"]) for f in self.findings(file) for t in f["targets"]]
        self.assertCountEqual(got, want)

    def test_text_says_once_what_targets_share(self):
        text = self.smemplan("check", self.write(TROUBLED), status=1).stdout
        (line,) = [line for line in text.splitlines() if line.endswith("[assert]")]
        self.assertRegex(line, r"^k.smem.json:14:\d+: error: sm_86, sm_89: ")

    def test_one_byte_breaks_a_requirement(self):
        require = {"min_blocks_per_sm": 2}
        self.smemplan("check", self.write(layout(50176, block=256, require=require)))
        (finding,) = self.findings(self.write(layout(50177, block=256, require=require)))
        self.assertEqual(finding["code"], "min-blocks")

    def test_flags_replace_targets_and_params_but_keep_a_targets_own(self):
        targets = [{"target": "sm_89", "params": {"N": 1024}}]
        file = self.write(layout("N", params={"N": 120_000}, targets=targets))
        self.smemplan("check", file, "-t", "A100,L4")
        self.assertEqual(self.findings(file, "-t", "A100,A10")[0]["targets"], ["A10"])
        self.smemplan("check", file, "-t", "A10", "-D", "N=8")

    def test_no_target_is_an_error(self):
        self.assertIn("no target", self.refused("check", self.write({"buffers": []})))

    def test_a_wrong_target_is_reported_once(self):
        files = [self.write(layout(), f"{name}.smem.json") for name in "abc"]
        self.assertEqual(self.refused("check", *files, "-t", "sm_91").count("error:"), 1)

    def test_standard_input(self):
        text = self.smemplan("check", "-", input=TROUBLED, status=1).stdout
        self.assertIn("<stdin>:14:", text)
        self.assertEqual(self.findings("-", input=TROUBLED)[0]["file"], "-")

    def test_a_header_goes_stale_with_its_layout(self):
        file = self.write({"buffers": layout()["buffers"]})
        self.smemplan("header", file, "-o", "k.h")
        self.assertEqual(self.smemplan("check", file, "--header", "k.h").stdout, "")
        self.write(layout(200_000))
        codes = [finding["code"] for finding in self.findings(file, "--header", "k.h")]
        self.assertEqual(codes, ["too-large", "stale-header"])
        self.assertIn("no.h", self.smemplan("check", file, "--header", "no.h", status=2).stderr)
        other = self.write(layout(), "other.smem.json")
        self.assertIn("one layout", self.refused("check", file, other, "--header", "k.h"))


class FilesTest(CheckTest):
    def test_a_folder_is_its_layouts_in_order_each_once(self):
        names = [".hidden/h.smem.json", "B.smem.json", "a/b/c.smem.json", "z.smem.json"]
        for name in reversed(names):
            self.write(layout(), name)
        self.write("not a layout", "a/package.json")
        (self.dir / "a/loop").symlink_to("..")
        os.mkfifo(self.dir / "pipe.smem.json")
        self.assertEqual(self.files("."), names)
        self.assertEqual(self.files("z.smem.json", "a/", "./a", "a/b/c.smem.json"), names[:1:-1])

    def test_links_that_are_named_or_lead_to_files_are_followed(self):
        self.write(layout(), "real/k.smem.json")
        (self.dir / "linked").symlink_to("real")
        (self.dir / "real/l.smem.json").symlink_to("k.smem.json")
        self.assertEqual(self.files("linked"), ["linked/k.smem.json", "linked/l.smem.json"])

    def test_a_folder_with_no_layout_is_an_error(self):
        (self.dir / "empty").mkdir()
        self.assertIn("'empty'", self.refused("check", self.write(layout()), "empty"))

    def test_bad_files_hide_nothing_and_the_highest_status_wins(self):
        for index in range(60):
            self.write('{"buffers": [}', f"a{index:02}.smem.json")
        (self.dir / "broken.smem.json").symlink_to("nowhere")
        self.write(layout(200_000), "large.smem.json")
        self.write(layout(), "z.smem.json")
        done = self.smemplan("check", "absent.json", ".", status=2)
        self.assertEqual(done.stderr.count("error:"), 62)
        self.assertRegex(done.stdout, r"^large.smem.json:.*\[too-large\]\n.*explain too-large\n$")
        files = self.answer("check", ".", status=2)["files"]
        self.assertEqual([file["ok"] for file in files], [False] * 62 + [True])
        finding = files[0]["findings"][0]
        self.assertEqual((finding["code"], finding["line"]), ("bad-input", 1))

    def test_an_error_with_no_place_names_its_file(self):
        self.write(layout(params={"N": 1}), "a.smem.json")
        self.write(layout(), "b.smem.json")
        self.assertIn("b.smem.json", self.refused("check", ".", "-D", "N=2"))
        (finding,) = self.findings(".", "-D", "N=2", status=2)
        self.assertEqual((finding["file"], finding["line"]), ("b.smem.json", None))

    def test_an_error_in_a_device_file_points_there(self):
        self.write({"arch": "sm_90", "sm_count": -1}, "gpu.json")
        (finding,) = self.findings(self.write(layout(targets=["gpu.json"])), status=2)
        self.assertEqual((finding["file"], finding["line"]), ("gpu.json", 3))

    def test_a_deep_tree_needs_few_open_files(self):
        name = self.write(layout(), "d/" * 100 + "k.smem.json")
        limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))  # noqa: E731
        self.assertEqual(self.files("d", preexec_fn=limit), [name])


class GithubTest(CheckTest):
    def annotations(self, *args, status):
        done = self.smemplan("check", *args, "-f", "github", status=status)
        self.assertEqual(done.stderr, "")
        for line in done.stdout.splitlines():
            level, properties, message = re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups()
            pairs = (each.split("=", 1) for each in properties.split(","))
            yield level, {key: urllib.parse.unquote(value) for key, value in pairs}, message

    def test_a_path_is_escaped_as_a_property(self):
        file = self.write(layout(200_000), AWKWARD)
        ((level, properties, message),) = self.annotations(".", status=1)
        (finding,) = self.findings(file)
        place = {"file": file, "line": str(finding["line"]), "col": str(finding["column"])}
        self.assertEqual((level, properties), ("error", place | {"title": "smemplan too-large"}))
        self.assertEqual(message, f"sm_86: {finding['message']}")

    def test_a_message_cannot_start_a_command(self):
        self.write({"name": "5%\r\n::error::x", "arch": "sm_80", "max_blocks_per_sm": 8}, "g.json")
        file = self.write(layout(targets=["g.json"]))
        ((level, _, message),) = self.annotations(file, status=0)
        self.assertEqual(level, "warning")
        self.assertIn("5%25%0D%0A::error::x", message)

    def test_an_unreadable_file_is_an_annotation_too(self):
        ((_, properties, _),) = self.annotations("absent.json", status=2)
        self.assertEqual(properties, {"file": "absent.json", "title": "smemplan bad-input"})


class SarifTest(CheckTest):
    def results(self, *args, status, **options):
        """Asserts what SARIF 2.1.0 requires of any log, by section.

        If SARIF_SCHEMA is the path of OASIS's sarif-schema-2.1.0.json, that judges the log too.
        """
        done = self.smemplan("check", *args, "-f", "sarif", status=status, **options)
        log = json.loads(done.stdout)
        if schema := os.getenv("SARIF_SCHEMA"):
            import jsonschema

            jsonschema.validate(log, json.loads(Path(schema).read_bytes()))
        self.assertEqual(next(iter(log.items())), ("version", "2.1.0"))  # 3.13.2
        (run,) = log["runs"]
        self.assertEqual(run["tool"]["driver"]["name"], "smemplan")  # 3.19.8
        self.assertEqual(run["columnKind"], "unicodeCodePoints")  # 3.14.27
        self.assertIs(run["invocations"][0]["executionSuccessful"], status < 2)  # 3.20.14
        rules = run["tool"]["driver"]["rules"]
        self.assertTrue(all(rule["shortDescription"]["text"] for rule in rules))  # 3.12.3
        for result in run["results"]:
            self.assertEqual(rules[result["ruleIndex"]]["id"], result["ruleId"])  # 3.27.6
            self.assertIn(result["level"], ("error", "warning", "note"))  # 3.27.10
            self.assertRegex(result["message"]["text"], r"^([^{}]|\{\{|\}\})+$")  # 3.11.5
            for location in result.get("locations", []):
                artifact = location["physicalLocation"]["artifactLocation"]
                self.assertRegex(artifact["uri"], r"(?a)^(file://)?([\w.~/-]|%[0-9A-F]{2})+$")
                relative = ":" not in artifact["uri"] and "description" not in artifact
                self.assertEqual("uriBaseId" in artifact, relative)  # 3.4.4
                region = location["physicalLocation"].get("region", {})
                self.assertTrue(all(value >= 1 for value in region.values()))  # 3.30.2
        return run["results"]

    def place(self, *args, status=1):
        (result,) = self.results(*args, status=status)
        return result["locations"][0]["physicalLocation"]

    def test_no_findings_is_an_empty_list(self):
        self.assertEqual(self.results(self.write(layout()), status=0), [])  # 3.14.23

    def test_results_are_the_findings(self):
        files = [self.write(TROUBLED), self.write("{", "bad.json"), "absent.json"]
        got = [result["ruleId"] for result in self.results(*files, status=2)]
        self.assertEqual(got, [finding["code"] for finding in self.findings(*files, status=2)])
        piped = self.results("-", input=TROUBLED, status=1)[0]["locations"][0]["physicalLocation"]
        self.assertEqual(piped["artifactLocation"]["uri"], "stdin")
        self.assertGreater(piped["region"]["startLine"], 0)

    def test_paths_become_uris(self):
        self.write(layout(200_000), AWKWARD)
        self.assertEqual(self.place(".")["artifactLocation"]["uri"], urllib.parse.quote(AWKWARD))
        (self.dir / "sub").mkdir()
        uri = self.place(f"{self.dir}//sub/.././{AWKWARD}")["artifactLocation"]["uri"]
        self.assertEqual(uri, (self.dir / AWKWARD).resolve().as_uri())  # 3.10.2

    def test_columns_count_characters_after_any_byte_order_mark(self):
        text = '{"description": "é😀", "buffers": [], "wrong": 1}'
        region = self.place(self.write("\ufeff" + text), status=2)["region"]
        self.assertEqual(region, {"startLine": 1, "startColumn": text.index('"wrong"') + 1})

    def test_users_text_is_neither_a_placeholder_nor_a_link(self):
        (result,) = self.results(self.write(layout(targets=["{0} [a](1)"])), status=2)
        self.assertIn(r"{{0}} \[a\](1)", result["message"]["text"])  # 3.11.6
