"""The library, and the threads of `scan`, `simulate` and `check`, under ThreadSanitizer."""

import sys

from project_support import make, needs, run
from scan_support import Kernel, fatbin, image, library, wheel
from simulation_support import exchange, module
from support import CliTest
from test_simulate_program import PRELUDE, PTX

TSAN = "-fsanitize=thread"

# Launches that depend on each other and launches that do not, from several threads.
LAUNCHES = """
begin(); a, b, c = words(*range(64)), words(*range(64)), words(7)
def work(number):
    start()
    own = words(*range(64))
    for i in range(1, 8):
        launch(kernel("copy"), b, a if i % 3 else c, 500 * (i % 4), threads=i + 8 * number)
        launch(kernel("rotate"), own, i, 1, threads=64, dynamic=i + 8 * number)
        launch(kernel("speak"), 0, threads=1)
    word(own)
threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
for t in threads: t.start()
for t in threads: t.join()
"""


class Threads(CliTest):
    @needs("setarch")
    def test_nothing_races(self):
        # ThreadSanitizer cannot start under the address randomisation of some kernels.
        launcher = (
            ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []
        )
        trial = self.dir / "trial"
        built = run("cc", TSAN, "-xc", "-", "-o", trial, stdin="int main(void) {}", status=None)
        if built.returncode or run(*launcher, trial, status=None).returncode:
            self.skipTest("ThreadSanitizer does not run here")
        caller, program = self.dir / "tests/unit/test_api_threads", self.dir / "smemplan"
        make(f"BUILD={self.dir}", "CC=cc", "CUDA=0", f"CFLAGS=-O0 -g {TSAN}", caller, program)
        self.assertEqual(run(*launcher, caller).stderr, "")

        packings = "zstd", "lz4", None
        images = [image(90, Kernel(f"_Z1kILi{i}EEvv"), packing=packings[i % 3]) for i in range(600)]
        binary = library(*map(fatbin, images))
        paths = self.write(binary, "a.so"), self.write(wheel({"b.so": binary}), "b.whl")
        done = run(*launcher, program, "scan", *paths, "-j", 8, "-f", "csv", cwd=self.dir)
        self.assertEqual((done.stderr, done.stdout.count("\n")), ("", 1 + 2 * len(images)))
        self.simulate(*launcher, program)

    def simulate(self, *program):
        def said(command, *args, status):
            done = run(*program, command, "-j", 8, *args, cwd=self.dir, status=status)
            self.assertEqual(done.stderr, "")
            return done.stdout

        self.write(module(*(exchange(f"k{i}", barrier=i % 3 > 0) for i in range(30))), "many.ptx")
        text = said("simulate", "many.ptx", "--threads", 64, "--grid", 8, status=1)
        self.assertIn("10 errors in 10 launches", text)

        buffers = [{"name": "tile", "type": "int", "count": 64}]
        for i in range(12):
            keys = {"source": "many.ptx", "kernel": f"k{i}", "block": 64, "targets": ["A100"]}
            self.write(keys | {"buffers": buffers}, f"k{i}.smem.json")
        self.assertEqual(said("check", ".", "--simulate", status=1).count("[race]"), 4)

        self.write(PTX, "k.ptx")
        self.write(PRELUDE + LAUNCHES, "p.py")
        text = said("simulate", "--", sys.executable, "p.py", status=0)
        self.assertEqual(text.splitlines().count("hi"), 28)
