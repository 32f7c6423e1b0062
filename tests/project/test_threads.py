"""The library, and the threads of `scan`, under ThreadSanitizer."""

from project_support import make, needs, run
from scan_support import Kernel, fatbin, image, library, wheel
from support import CliTest

TSAN = "-fsanitize=thread"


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
