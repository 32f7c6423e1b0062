"""Tab completion, typed into a real bash and a real zsh on a terminal."""

import os
import pty
import re
import select
import subprocess

from project_support import commands_and_flags, needs
from support import BINARY, ROOT, CliTest

FOLDER = ROOT / "share/completions"
PROMPT = "<ready>"


class Cases:
    """A subclass has the shell's command line, what sets it up, and the keys that list choices."""

    def setUp(self):
        super().setUp()
        for name in ("k.smem.json", "gpu.json", "problem.csv", "build.log", "more/x.smem.json"):
            self.write("", name)
        self.terminal, inside = pty.openpty()
        env = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "HOME": self.dir, "TERM": "dumb"}
        env |= {"COLUMNS": "500", "LINES": "500"}
        streams = {"stdin": inside, "stdout": inside, "stderr": inside}
        shell = subprocess.Popen(["setsid", "-c", *self.shell], cwd=self.dir, env=env, **streams)
        os.close(inside)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        self.type(f"{self.start}; PS1='<'ready'>'\n", PROMPT)

    def type(self, keys, until):
        os.write(self.terminal, keys.encode())
        screen = ""
        while not re.search(until, screen, re.S):
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], screen)
            screen += os.read(self.terminal, 65536).decode()
        return screen

    def choices(self, line):
        screen = self.type(f"smemplan {line}{self.list_keys}", f"<end>.*{PROMPT}")
        listed = re.sub(r"\x1b\[[?\d;]*\w", "", screen).split("\n")[1:]
        rows = [row.split(" -- ")[0] for row in listed if not re.search("<|%s", row)]
        return {word.rstrip("/") for row in rows for word in row.split()}

    def test_every_command_and_its_flags(self):
        commands = commands_and_flags()
        self.assertEqual(self.choices(""), {*commands, "k.smem.json", "gpu.json", "more"})
        for command, flags in commands.items():
            self.assertEqual(self.choices(f"{command} -"), flags, command)

    def test_values_and_files(self):
        for line, wanted in {
            "check -f ": "text json github sarif",
            "k.smem.json --format=": "text json svg",
            "-f json pack ": "problem.csv more",
            "check k.smem.json --no-overlap ": "k.smem.json gpu.json more",
            "occupancy --sweep ": "threads registers shared",
            "occupancy --threads ": "",
            "plan -t sm_12": "sm_120 sm_121",
            "plan -t sm_80 --target H100": "H100SXM H100PCIe H100NVL",
            "plan --ptxas ": "k.smem.json gpu.json problem.csv build.log more",
            "plan --binary ": "k.smem.json gpu.json problem.csv build.log more",
            "scan ": "k.smem.json gpu.json problem.csv build.log more",
            "scan --sort s": "shared stack",
            "scan --fail-on s": "shared stack",
            "explain too-many-": "too-many-threads too-many-registers",
        }.items():
            self.assertEqual(self.choices(line), set(wanted.split()), line)
        after_a_comma = {word.split(",")[-1] for word in self.choices("plan -t T4,RTX309")}
        self.assertEqual(after_a_comma, {"RTX3090", "RTX3090Ti"})


@needs("bash", "setsid")
class Bash(Cases, CliTest):
    shell = ["bash", "--norc", "--noprofile"]
    start = f"source '{FOLDER}/smemplan'; bind 'set page-completions off'"
    list_keys = "\x1b?\x15printf '<%s>\\n' end\n"


@needs("zsh", "setsid")
class Zsh(Cases, CliTest):
    shell = ["zsh", "-f"]
    # Zsh draws no list while keys are waiting, unless it is told to.
    start = (
        f"fpath=('{FOLDER}' $fpath); autoload compinit; compinit -uD; bindkey -e; "
        "show() { zle list-choices; zle -R; }; zle -N show; bindkey '^T' show"
    )
    list_keys = "\x14\x15printf '<%s>\\n' end\n"
