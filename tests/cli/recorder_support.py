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
ALL = 0xFFFFFFFF  # a warp's lanes
# Flags of src/recording/event.h.
MAY_BE_STRONG, UNKNOWN_VALUE, MAY_NOT_HAVE_RUN = 1 << 10, 1 << 12, 1 << 15


def chunks_of(spool):
    """Each chunk's kind, id and body; see src/recorder/spool.h."""
    at = 0
    while at < len(spool):
        _, size, kind, number = struct.unpack_from("QQII", spool, at)
        at += 24 + size
        yield kind, number, spool[at - size : at]


def spool_of(chunks):
    return b"".join(struct.pack("QQII", 1, len(body), kind, n) + body for kind, n, body in chunks)


def record_of(callback, *arguments, pc=0, warp=0, lanes=1, columns=()):
    """As src/recorder/device_log.h has it. Each column has a word for each lane."""
    words = [*arguments, *(word for column in columns for word in column)]
    head = callback, len(arguments), len(columns), 0, lanes, warp, pc, 0
    return struct.pack(f"4B4I{len(words)}I", *head, *words)


def events_of(launch):
    return launch["clusters"][0]["events"]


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

    def record_logs(self, logs, cubin=b"", arch=90, threads=32):
        """The launches, given each kernel's records. It has one block, with 4 KiB."""
        chunks = [(START, 0, b""), (CUBIN, 1, cubin)]
        enter = record_of(1, 1, 1, 1, threads, *[1] * 5, 4096, lanes=ALL)
        leave = [record_of(2, warp=warp, lanes=ALL) for warp in range(threads // 32)]
        for n, (name, records) in enumerate(logs.items(), 2):
            chunks += [
                (LAUNCH, n, struct.pack("Q8I96x", 0, 1, arch, *[1] * 6) + name.encode()),
                (FUNCTION, n, struct.pack("QQ", 0, 4096) + name.encode()),
                (RECORDS, n, b"".join([enter, *records, *leave])),
                (END, n, b""),
            ]
        self.write(spool_of(chunks), "spool")
        return self.record(*REPLAY)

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
