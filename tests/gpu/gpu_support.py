"""What the tests on a real GPU share.

They skip where there is none; with SMEMPLAN_REQUIRE_GPU=1 every skip is a failure instead.
"""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from support import BINARY, ROOT, CliTest
from verify_support import probes_of

__all__ = ["BINARY", "ROOT", "GpuTest"]


@functools.cache
def _ask_for_device():
    command = [BINARY, "device", "-f", "json"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


class GpuTest(CliTest):
    """`self.device` is the local GPU as `smemplan device -f json` gives it, `self.arch` "sm_90"."""

    maxDiff = None

    def setUp(self):
        super().setUp()
        done = _ask_for_device()
        if done.returncode == 3:
            self.skipTest(done.stderr.strip())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.device = json.loads(done.stdout)
        self.arch = self.device["arch"]

    def skipTest(self, reason):
        if os.environ.get("SMEMPLAN_REQUIRE_GPU") == "1":
            self.fail(f"SMEMPLAN_REQUIRE_GPU is set, but: {reason}")
        super().skipTest(reason)

    def tool(self, name):
        """The path of a program of the CUDA Toolkit, such as nvcc; skips without it."""
        home = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
        path = shutil.which(name, path=f"{home}/bin") or shutil.which(name)
        if not path:
            self.skipTest(f"{name} is not installed")
        return path

    def require_hopper(self):
        """For clusters, TMA, sizes made for sm_90, and models that were measured only there."""
        if self.arch != "sm_90":
            self.skipTest("this needs sm_90")

    def verify_many(self, layouts, fault="none"):
        """Each layout's probes by name, from one process: see verify_many.c."""
        folder = Path(tempfile.mkdtemp(dir=self.dir))
        paths = [self.write(layout, folder / f"{i}.json") for i, layout in enumerate(layouts)]
        done = subprocess.run(
            [BINARY.with_name("verify-many"), fault, *paths],
            env=os.environ | {"CUDA_CACHE_DISABLE": "1"},  # or these would crowd out the user's
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return [probes_of(json.loads(one)) for one in re.findall(r"(?ms)^{.*?^}", done.stdout)]
