"""How `simulate` calls nvcc, shown by a script that stands in for it."""

import json
import os
import signal
import subprocess
import sys
import time

from simulation_support import SimulateTest, exchange, module
from support import BINARY

NVCC = f"""#!{sys.executable}
import json, os, sys, time
words = sys.argv[1:]
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps([os.getcwd(), *words]), file=calls)
if "-DBROKEN" in "".join(words):
    sys.exit("k.cu(3): error: \\x1b[2J expected a ';'")
if "-DSLOW" in "".join(words):
    time.sleep(200)
source = words[words.index("-x=cu") + 1]
made = f'# 1 "{{source}}"\\n' + open(source).read() if "-E" in words else {module(exchange())!r}
open(words[words.index("-o") + 1], "w").write(made)
if "-MF" in words:
    open(words[words.index("-MF") + 1], "w").write(f"k.o : {{source}}\\n")
"""


class Builds(SimulateTest):
    def setUp(self):
        super().setUp()
        (self.dir / self.write(NVCC, "nvcc")).chmod(0o755)
        (self.dir / "tmp").mkdir()
        self.write("__global__ void k();\n", "src/k.cu")
        names = {"SMEMPLAN_NVCC": "nvcc", "CALLS": "calls", "TMPDIR": "tmp"}
        self.env = {variable: str(self.dir / name) for variable, name in names.items()}

    def call(self, *flags):
        """The folder that nvcc last ran in, and its words as one line."""
        self.smemplan("simulate", "src/k.cu", "--threads", 64, *flags, env=self.env)
        self.assertEqual(os.listdir(self.dir / "tmp") + os.listdir(self.dir / "src"), ["k.cu"])
        folder, *words = json.loads((self.dir / "calls").read_text().splitlines()[-1])
        return folder, "|".join(words)

    def test_the_architecture(self):
        for flags, arch in [
            ([], "90a"),
            (["-t", "RTX4090"], "89"),
            (["--nvcc-flags", "-gencode arch=compute_80,code=sm_80 -arch=sm_86"], "86"),
            (["--nvcc-flags", "-arch=sm_80", "-t", "H100"], "80"),
        ]:
            self.assertRegex(
                self.call(*flags)[1], rf"=arch=compute_{arch},code=compute_{arch}\|.*-lineinfo"
            )

    def test_flags_that_say_where_to_write_are_dropped(self):
        _, words = self.call(
            "--nvcc-flags", "-DA='1 2' -c\u00a0-o k.o -keep -G", "--nvcc-flags", "-O3"
        )
        self.assertIn("-D|A=1 2|-O3|", words)
        self.assertNotRegex(words, r"k\.o|-keep|-G")

    def test_compile_commands_as_editors_save_them(self):
        command = 'ccache nvcc -DNAME=\\"k\\" -I../include --options-file more.rsp -c ../src/k.cu'
        entries = [
            {"directory": ".", "file": "other.cu", "arguments": ["nvcc", "-DOTHER"]},
            {"directory": str(self.dir / "build"), "file": "../src/k.cu", "command": command},
        ]
        for start, end in [("", "\n"), ("\ufeff", "\r\n")]:
            self.write(f"{start}-DFIRST{end}-DSECOND{end}", "build/more.rsp")
            text = start + json.dumps(entries, indent=1).replace("\n", end)
            self.write(text, "build/compile_commands.json")
            folder, words = self.call("-p", "build", "--nvcc-flags", "-DLAST")
            self.assertEqual(folder, str((self.dir / "build").resolve()))
            self.assertRegex(
                words, r'^-D\|NAME="k"\|-D\|FIRST\|-D\|SECOND\|-D\|LAST\|-I\|/.*include'
            )

    def test_what_goes_wrong_is_named(self):
        self.write([], "empty/compile_commands.json")
        for flags, words in [
            (["-p", "src"], "CMAKE_EXPORT_COMPILE_COMMANDS"),
            (["-p", "empty"], "no entry for 'src/k.cu'"),
            (["--nvcc-flags", "-DA='"], "not closed"),
            (["--nvcc-flags", "-DBROKEN"], "nvcc: k.cu(3): error: \\x1b[2J expected"),
        ]:
            self.assertIn(words, self.refused("simulate", "src/k.cu", *flags, env=self.env))
        said = self.refused("simulate", "src/k.cu", env={"SMEMPLAN_NVCC": "absent"})
        self.assertIn("SMEMPLAN_NVCC", said)

    def layout(self, name="k", **keys):
        buffers = [{"name": "tile", "type": "int", "count": 64}]
        keys = {"block": 64, "targets": ["A100"], "source": "src/k.cu", "buffers": buffers} | keys
        return self.write(keys, f"{name}.smem.json")

    def test_a_constant_that_has_drifted_from_its_param(self):
        self.layout(
            params={"TILE": 64, "N": 3, "HALF": "TILE / 2"},
            runtime=["N"],
            runs=[{"args": {"1": 3}}],
        )
        for text, line in [
            ("#define TILE 64u\n#define N 5\nconstexpr int HALF = TILE / 2;", None),
            ("#define TILE K_TILE\nvoid f() {\n  const int HALF = 1;\n}", None),
            ("\n#define TILE (4 * 8)", 2),
            ("#define W 8\nstatic constexpr unsigned A = 1, HALF = W * 2;", 2),
            ("#define TILE 32\n#define TILE 64", None),
        ]:
            self.write(text + "\n", "src/k.cu")
            got = self.answer("check", ".", "--simulate", env=self.env, status=int(bool(line)))
            found = [(f["code"], f["file"], f["line"]) for f in got["files"][0]["findings"]]
            self.assertEqual(found, [("layout-mismatch", "src/k.cu", line)] if line else [], text)

    def test_plain_check_builds_nothing(self):
        self.smemplan("check", self.layout(), env=self.env)
        self.assertFalse((self.dir / "calls").exists())
        self.assertIn("needs --simulate", self.refused("check", ".", "-p", "build"))

    def test_one_layout_hides_nothing_of_the_others(self):
        self.layout("a", source="absent.cu")
        self.layout("b", block=32)
        self.layout("c")
        self.write({"targets": ["A100"], "buffers": []}, "d.smem.json")
        got = self.answer("check", ".", "--simulate", env=self.env, status=2)
        found = [(f["simulated"], [x["code"] for x in f["findings"]]) for f in got["files"]]
        wanted = [(0, ["bad-input"]), (1, ["unwritten-read"]), (1, []), (0, ["not-judged"])]
        self.assertEqual(found, wanted)

    def test_an_interrupt_leaves_nothing_behind(self):
        for name in "abc":
            self.layout(name)
        command = [BINARY, "check", ".", "--simulate", "-j2", "--nvcc-flags", "-DSLOW"]
        with subprocess.Popen(command, cwd=self.dir, env=os.environ | self.env) as running:
            calls = self.dir / "calls"
            while not calls.exists() or len(calls.read_text().splitlines()) < 2:
                self.assertIsNone(running.poll())
                time.sleep(0.02)
            running.terminate()
            self.assertEqual(running.wait(100), -signal.SIGTERM)
        self.assertEqual(os.listdir(self.dir / "tmp"), [])
