"""Runs one file of unittest tests for CTest.

The status is 0 for a pass, 77 if every test was skipped, and 1 for a failure or a file with no
test. With SMEMPLAN_REQUIRE_GPU=1, a skip in a folder named gpu is a failure.
"""

import os
import sys
import unittest
from pathlib import Path

SKIPPED = 77


class Result(unittest.TextTestResult):
    passes = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passes += 1

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        self.passes += err is None


def main(path):
    tests = unittest.defaultTestLoader.discover(str(path.parent), pattern=path.name)
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(tests)
    if not result.wasSuccessful():
        return 1
    if result.skipped and path.parent.name == "gpu" and os.getenv("SMEMPLAN_REQUIRE_GPU") == "1":
        print("a GPU test was skipped, and SMEMPLAN_REQUIRE_GPU=1 forbids that", file=sys.stderr)
        return 1
    if result.passes:
        return 0
    return SKIPPED if result.skipped else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
