"""The Makefile's promises, and the test runner's."""

import sys

from project_support import make, run
from support import ROOT, CliTest


class Make(CliTest):
    def compiles(self, *variables):
        target = self.dir / "src/base/arena.o"
        return " -c src/base/arena.c" in make(f"BUILD={self.dir}", *variables, target).stdout

    def test_a_change_of_flags_rebuilds_and_nothing_else_does(self):
        quoted = "CPPFLAGS=-DNAME='\"a b\"'"
        steps = [self.compiles(), self.compiles(), self.compiles(quoted), self.compiles(quoted)]
        self.assertEqual(steps + [self.compiles()], [True, False, True, False, True])

    def test_plain_make_names_what_it_lacks(self):
        self.write("#error absent\n", "hidden/cjson/cJSON.h")
        said = make(f"BUILD={self.dir}", "CUDA=0", f"CPPFLAGS=-I{self.dir}/hidden", status=2).stderr
        self.assertIn("apt-get install libcjson-dev\n", said)
        self.assertEqual(list(self.dir.rglob("*.o")), [])


class Runner(CliTest):
    def status(self, *bodies, folder="cli", require=""):
        code = "import unittest\nclass T(unittest.TestCase):\n  pass\n"
        code += "".join(f"  def test_{i}(self): {body}\n" for i, body in enumerate(bodies))
        path = self.dir / self.write(code, f"{folder}/test_it.py")
        env = {"SMEMPLAN_REQUIRE_GPU": require, "PYTHONDONTWRITEBYTECODE": "1"}
        return run(sys.executable, ROOT / "tests/run.py", path, status=None, env=env).returncode

    def test_statuses(self):
        skip = "self.skipTest('why')"
        self.assertEqual(self.status("pass", skip), 0)
        self.assertEqual(self.status("pass", "self.fail()"), 1)
        self.assertEqual(self.status(skip, skip), 77)
        self.assertEqual(self.status(), 1)
        self.assertEqual(self.status(skip, folder="gpu"), 77)
        self.assertEqual(self.status("pass", skip, folder="gpu", require="1"), 1)
        self.assertEqual(self.status("pass", skip, require="1"), 0)
