"""What the command-line tests share. SMEMPLAN names the binary under test."""

import contextlib
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SMEMPLAN", ROOT / "build/smemplan")).resolve()

SANITIZED = "SMEMPLAN_SANITIZED" in os.environ


def on_terminal(args, until):
    """What the program writes to a terminal as standard error, up to some text."""
    master, slave = pty.openpty()
    shown, env = b"", os.environ | {"TERM": "xterm"}
    with subprocess.Popen([BINARY, *args], stdout=subprocess.DEVNULL, stderr=slave, env=env) as run:
        os.close(slave)
        with contextlib.suppress(OSError):  # how Linux reports a terminal's end
            while until.encode() not in shown and (chunk := os.read(master, 4096)):
                shown += chunk
        run.kill()
    os.close(master)
    return shown.decode()


class CliTest(unittest.TestCase):
    """Each test runs the program in a scratch folder of its own, `self.dir`."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)

    def write(self, content, name="k.smem.json"):
        """Saves bytes, text, or anything else as JSON, and gives the name."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content, indent=1)
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def smemplan(self, *args, status=0, env=None, **options):
        """Runs the program and asserts its exit status: a number, or a tuple of them."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [BINARY, *map(str, args)],
            cwd=self.dir,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=300,
            check=False,
            **options,
        )
        wanted = status if isinstance(status, tuple) else (status,)
        self.assertIn(done.returncode, wanted, f"{args}\n{done.stderr}{done.stdout[:2000]}")
        return done

    def answer(self, *args, **options):
        """The JSON that a command prints."""
        return json.loads(self.smemplan(*args, "-f", "json", **options).stdout)

    def plan(self, layout, *args, target="sm_90", **options):
        """A layout's plan for one target."""
        return self.answer("plan", self.write(layout), "-t", target, *args, **options)["targets"][0]

    def refused(self, *args, **options):
        """What a command says as it exits 2 with no result."""
        done = self.smemplan(*args, status=2, **options)
        self.assertEqual(done.stdout, "")
        return done.stderr
