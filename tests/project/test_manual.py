"""The README and the man pages: their examples run, and they leave nothing out.

In an example, `$ ` starts a command, and the lines after it are some of its output, in order. Its
status is 0 unless its comment is `# exits N`. One whose comment is `# needs a GPU` runs against
the pretended GPU if it is smemplan's, and one with `# needs a real GPU` is left to tests/gpu.
"""

import json
import os
import re
import shutil

from project_support import commands_and_flags, keys_of, run
from support import BINARY, ROOT, CliTest

README = (ROOT / "README.md").read_text()
PAGES = {
    section: "".join(page.read_text() for page in sorted(ROOT.glob(f"man/*.{section}")))
    for section in (1, 3, 5)
}


def literal_blocks(page):
    blocks = re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", page, re.M | re.S)
    return [block.replace("\\e", "\\") for block in blocks]


def fenced_blocks(language, page=README):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


def words(text):
    return set(re.findall(r"[\w$-]+", text))


class Examples(CliTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples", self.dir / "examples")
        for folder, program in [("real", BINARY), ("fake", BINARY.with_name("smemplan-fake"))]:
            (self.dir / folder).mkdir()
            (self.dir / folder / "smemplan").symlink_to(program)

    def run_session(self, text):
        here = self.dir
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = step.splitlines()
            if command.startswith("cd "):
                here /= command.removeprefix("cd ")
                continue
            folder = self.dir / ("fake" if "# needs a GPU" in command else "real")
            if "# needs a real GPU" in command or (
                folder.name == "fake" and not command.startswith("smemplan")
            ):
                continue
            compiles = "nvcc" in command or "scan gemm" in command
            if not (folder / "smemplan").exists() or (compiles and not shutil.which("nvcc")):
                continue
            exits = re.search(r"# exits (\d)", command)
            env = {"PATH": f"{folder}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", "COLUMNS": "90"}
            status = int(exits[1]) if exits else 0
            done = run("bash", "-c", command, cwd=here, env=env, status=status)
            lines = iter((done.stdout + done.stderr).splitlines())
            for line in shown:
                self.assertTrue(line in ("", "...") or line in lines, f"{line}\n{done.stdout}")

    def test_the_readme(self):
        sessions = fenced_blocks("console")
        self.assertGreaterEqual(len(sessions), 3)
        self.run_session("".join(sessions))

    def test_the_sessions_in_docs(self):
        pages = [page.read_text() for page in sorted((ROOT / "docs").glob("*.md"))]
        sessions = [block for page in pages for block in fenced_blocks("console", page)]
        self.assertGreaterEqual(len(sessions), 2)
        for session in sessions:
            self.run_session(session)

    def test_the_readme_shows_the_example_that_it_runs(self):
        self.assertIn((ROOT / "examples/gemm/gemm.smem.json").read_text(), fenced_blocks("json"))

    def test_the_commands_in_smemplan_1(self):
        sessions = literal_blocks(PAGES[1])
        self.assertGreaterEqual(len(sessions), 6)
        self.run_session("".join(sessions))

    def test_every_layout_shown_plans(self):
        layouts = literal_blocks(PAGES[5]) + fenced_blocks("json")
        self.assertGreaterEqual(len(layouts), 6)
        for layout in layouts:
            target = json.loads(layout).get("targets", ["sm_90"])[0]
            name = target if isinstance(target, str) else target["target"]
            self.assertTrue(self.plan(layout, target=name)["fits"])

    def test_the_programs_in_smemplan_3(self):
        library, program = BINARY.parent / "lib/libsmemplan.a", self.dir / "example"
        said = []
        for code in literal_blocks(PAGES[3]):
            source = self.dir / self.write(code, "example.c")
            run("cc", "-Wall", "-Werror", "-Iinclude", source, library, "-lcjson", "-o", program)
            said.append(run(program).stdout)
        self.assertEqual(said[0], "launch with 65536 bytes\n")
        self.assertEqual(json.loads(said[1])["targets"][0]["best"]["params"], {"STAGES": 6})


class Completeness(CliTest):
    def test_smemplan_1_has_every_command_and_flag_and_no_other(self):
        commands = commands_and_flags()
        for command in commands:
            self.assertIn(f"\n.Nm smemplan-{command}\n", PAGES[1])
        items = "\n".join(re.findall(r"^\.It Fl .*", PAGES[1], re.M))
        documented = {f"-{flag}" for flag in re.findall(r"\bFl (\S+)", items)}
        self.assertEqual(documented, set().union(*commands.values()))

    def test_the_pages_name_every_key_in_the_schemas(self):
        for path in (ROOT / "schemas").iterdir():
            page = PAGES[5 if path.name.startswith("layout") else 1]
            self.assertEqual(keys_of(json.loads(path.read_text())) - words(page), set(), path.name)

    def test_smemplan_3_has_every_public_name(self):
        header = (ROOT / "include/smemplan/smemplan.h").read_text()
        names = set(re.findall(r"\bsmemplan_\w+", header, re.I)) - {"SMEMPLAN_SMEMPLAN_H"}
        self.assertEqual(names - words(PAGES[3]), set())

    def test_smemplan_1_has_every_code(self):
        explained = self.smemplan("explain", "-f", "markdown").stdout
        codes = re.findall(r"^## (.*)", explained, re.M)
        self.assertIn("too-large", codes)
        self.assertEqual(set(codes) - words((ROOT / "man/smemplan.1").read_text()), set())

    def test_links_lead_somewhere_and_the_readme_has_every_page(self):
        docs = sorted((ROOT / "docs").glob("*.md"))
        for page in [ROOT / "README.md", *docs]:
            for link in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")
        for page in docs:
            self.assertIn(f"(docs/{page.name})", README)
