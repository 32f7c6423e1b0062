"""Runs smemplan trace on the pretended driver and Sanitizer API of tests/fake_sanitizer."""

import json
import os
import struct
import subprocess
import sys

from support import BINARY, ROOT, CliTest

sys.path.append(str(ROOT / "tests/gpu"))

FAKE = BINARY.parent / "tests/fake_sanitizer"
PROGRAM = FAKE / "program"
ENVIRONMENT = {"LD_LIBRARY_PATH": str(FAKE), "SMEMPLAN_SANITIZER_API": str(FAKE / "libcuda.so.1")}
# A program that only puts a prepared file in the spool.
REPLAY = ["sh", "-c", 'cat spool >"$SMEMPLAN_RECORDER_SPOOL"']
START, CUBIN, LAUNCH, FUNCTION, RECORDS, END = 1, 4, 5, 6, 7, 9


def chunks_of(spool):
    """Each chunk's kind, id and body; see src/recorder/spool.h."""
    at = 0
    while at < len(spool):
        _, size, kind, number = struct.unpack_from("QQII", spool, at)
        at += 24 + size
        yield kind, number, spool[at - size : at]


def spool_of(chunks):
    return b"".join(struct.pack("QQII", 1, len(body), kind, n) + body for kind, n, body in chunks)


class RecorderTest(CliTest):
    def setUp(self):
        super().setUp()
        if not os.environ.get("CUDA_HOME"):
            self.skipTest("needs a CUDA Toolkit")

    def trace(self, *args, env=None, **options):
        return self.smemplan("trace", *args, env=ENVIRONMENT | (env or {}), **options)

    def record(self, *command, flags=(), status=(0, 1), **options):
        """The launches that were recorded; what the program printed is left in self.said."""
        flags = *flags, "--save", "saved", "-f", "json", "-o", "report.json"
        self.said = self.trace(*flags, "--", *command, status=status, **options).stdout
        self.report = json.loads((self.dir / "report.json").read_text())
        saved = (self.dir / "saved").read_bytes()
        shown = subprocess.run(
            FAKE / "show-recording", input=saved, capture_output=True, check=True
        )
        return json.loads(shown.stdout)

    def compile(self, code, arch, *flags):
        """Gives the cubin's name."""
        source = self.write(code, "k.cu")
        nvcc = f"{os.environ['CUDA_HOME']}/bin/nvcc"
        command = [
            nvcc,
            "-cubin",
            "-allow-unsupported-compiler",
            f"-arch=sm_{arch}",
            *flags,
            source,
        ]
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=False)
        if "Unsupported gpu architecture" in done.stderr:
            self.skipTest(f"this toolkit does not know sm_{arch}")
        self.assertEqual(done.returncode, 0, done.stderr)
        return "k.cubin"
