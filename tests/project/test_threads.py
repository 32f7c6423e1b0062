"""The library under ThreadSanitizer."""

from project_support import make, needs, run
from support import CliTest

TSAN = "-fsanitize=thread"


class Threads(CliTest):
    @needs("setarch")
    def test_separate_objects_do_not_race(self):
        # ThreadSanitizer cannot start under the address randomisation of some kernels.
        launcher = (
            ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []
        )
        trial = self.dir / "trial"
        built = run("cc", TSAN, "-xc", "-", "-o", trial, stdin="int main(void) {}", status=None)
        if built.returncode or run(*launcher, trial, status=None).returncode:
            self.skipTest("ThreadSanitizer does not run here")
        program = self.dir / "tests/unit/test_api_threads"
        make(f"BUILD={self.dir}", "CC=cc", f"CFLAGS=-O0 -g {TSAN}", program)
        self.assertEqual(run(*launcher, program).stderr, "")
