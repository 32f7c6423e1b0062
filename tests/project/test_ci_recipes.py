"""The pre-commit hook and the GitHub Actions recipe, judged by pre-commit and actionlint."""

import json
import os
import re
import shutil
import subprocess

from support import BINARY, ROOT, CliTest

RECIPE = ROOT / "share/github/smemplan.yml"


def layout(size):
    return {"targets": ["A100"], "buffers": [{"name": "a", "type": "char", "count": size}]}


class RecipeTest(CliTest):
    def call(self, *command, folder=".", status=0):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        # Without GIT_*: run from a git hook, they would point at the repository under test.
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env["PATH"] = f"{BINARY.parent}:{env['PATH']}"
        env["PRE_COMMIT_HOME"] = str(self.dir / "cache")
        done = subprocess.run(
            command, cwd=self.dir / folder, env=env, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def commit(self, folder):
        self.call("git", "init", "-q", folder=folder)
        self.call("git", "add", ".", folder=folder)
        settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
        flags = [word for setting in settings for word in ("-c", setting)]
        self.call("git", *flags, "commit", "-qm", "test", folder=folder)
        return self.call("git", "rev-parse", "HEAD", folder=folder).strip()

    def test_pre_commit_runs_the_hook_on_layouts_only(self):
        self.write((ROOT / ".pre-commit-hooks.yaml").read_text(), "hooks/.pre-commit-hooks.yaml")
        self.call("pre-commit", "validate-manifest", "hooks/.pre-commit-hooks.yaml")
        hook = {"id": "smemplan-check-system"}
        repo = {"repo": str(self.dir / "hooks"), "rev": self.commit("hooks"), "hooks": [hook]}
        self.write({"repos": [repo]}, "user/.pre-commit-config.yaml")
        self.write(layout(120_000), "user/src/gemm.smem.json")
        self.write({"not": "a layout"}, "user/package.json")
        self.commit("user")
        self.assertIn("Passed", self.call("pre-commit", "run", "--all-files", folder="user"))

        hook["args"] = ["-t", "A100,RTX 4090"]
        self.write({"repos": [repo]}, "user/.pre-commit-config.yaml")
        said = self.call("pre-commit", "run", "--all-files", folder="user", status=1)
        self.assertRegex(said, r"src/gemm.smem.json:\d+:\d+: error: RTX 4090: .*\[too-large\]")

    def test_actionlint_accepts_the_recipe(self):
        self.assertEqual(self.call("actionlint", RECIPE), "")
        self.write(RECIPE.read_text().replace("steps.sarif.", "steps.other."), "broken.yml")
        self.assertIn('"other"', self.call("actionlint", "broken.yml", status=1))

    def test_the_recipes_commands_gate_and_leave_a_log_to_upload(self):
        gate, _, sarif = re.findall(r"run: (smemplan .*)", RECIPE.read_text())
        self.write(layout(1024), "src/good.smem.json")
        self.assertRegex(self.call("bash", "-ec", gate), "^::warning .*not simulated.*\n$")
        self.write(layout(200_000), "src/bad.smem.json")
        self.assertIn("::error file=src/bad.smem.json,", self.call("bash", "-ec", gate, status=1))
        self.call("bash", "-ec", sarif)
        log = json.loads((self.dir / "smemplan.sarif").read_text())
        errors = [result for result in log["runs"][0]["results"] if result["level"] == "error"]
        self.assertEqual([result["ruleId"] for result in errors], ["too-large"])

    def test_the_recipes_comparison_fails_on_a_regression_and_leaves_a_comment(self):
        (compare,) = re.findall(r"run: (smemplan scan .*)", RECIPE.read_text())
        compare = f"BINARY=build.log BASELINE=old.json; {compare}"
        log = "ptxas info    : Compiling entry function 'gemm' for 'sm_80'\n"
        log += "ptxas info    : Used %d registers\n"
        self.smemplan("scan", self.write(log % 32, "build.log"), "-o", "old.json")
        self.call("bash", "-ec", compare)
        self.write(log % 200, "build.log")
        self.call("bash", "-ec", compare, status=1)
        self.assertRegex((self.dir / "smemplan.md").read_text(), "gemm.*200")
