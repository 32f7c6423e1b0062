"""Each limit of `scan`, just under and just over, and every allocation failing in turn.

A size near a limit is only claimed by a header, or is a hole in a file, so that little is read.
"""

import os
import resource
import struct

import test_out_of_memory
from scan_support import (
    PTX,
    Kernel,
    ScanTest,
    built,
    cubin,
    entry,
    fatbin,
    image,
    ptx,
    static_library,
    triton_files,
    wheel,
)
from support import SANITIZED

MIB = 1 << 20
K = Kernel()


def with_caps(mib):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        if not SANITIZED:  # which reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (mib * MIB, mib * MIB))

    return cap


class Limits(ScanTest):
    def assert_limit(self, words, make, limit, *args, under=(0, 2), under_mib=2048):
        """`make` saves an input of some size. Over the limit, 200 MiB must do for the refusal."""
        said = self.smemplan(
            "scan", "-j", 1, *args, make(limit), status=under, preexec_fn=with_caps(under_mib)
        )
        self.assertNotRegex(said.stderr, f"{words}|out of memory")
        said = self.smemplan(
            "scan", "-j", 1, *args, make(limit + 1), status=2, preexec_fn=with_caps(200)
        )
        self.assertRegex(said.stderr, words)

    def padded(self, content, size):
        os.truncate(self.dir / self.write(content, "x"), size)
        return "x"

    def claiming(self, size):
        claim = bytearray(image(80, K, packing="zstd"))
        struct.pack_into("<Q", claim, 56, size)
        return fatbin(claim)

    def test_an_image(self):
        self.assert_limit(
            "limit of 1,024 MiB", lambda n: self.padded(self.claiming(n), 8 * MIB), 1024 * MIB
        )

    def test_the_ratio(self):
        self.assert_limit(
            "200 times", lambda n: self.padded(self.claiming(n), 4096), 256 * MIB + 200 * 4096
        )

    def test_the_ratio_counts_all_images_of_a_file(self):
        bomb = fatbin(entry(80, b"", kind=PTX, packing="zstd", zeros=40 * MIB))
        said = self.refused("scan", self.write(wheel({f"{i}": bomb for i in range(50)}), "x"))
        self.assertEqual(said.count("200 times"), 1)

    def test_a_member(self):
        def make(size):
            start = static_library({"a.o": cubin(80, K)})
            return self.padded(start[:56] + f"{size:<10}".encode() + start[66:], 20 * MIB)

        self.assert_limit("limit of 4,096 MiB", make, 4096 * MIB, under_mib=5000)

    def test_nesting(self):
        def make(depth):
            content = cubin(80, K)
            for _ in range(depth):
                content = wheel({"inner": content})
            return self.write(content, "x")

        self.assert_limit("nested deeper", make, 3, under=0)

    def test_images_in_a_fatbin(self):
        self.assert_limit(
            "more images", lambda n: self.write(fatbin(*n * [image(80, K)]), "x"), 1000, under=0
        )

    def test_texts(self):
        good = self.write(cubin(80, K), "good")
        self.assert_limit("limit of 64 MiB", lambda n: self.padded("x" * 999, n), 64 * MIB)
        self.assert_limit(
            "limit of 256 MiB", lambda n: self.padded("{" * 999, n), 256 * MIB, good, "--baseline"
        )
        self.assertIn("limit of 64 MiB for a pipe", self.refused("scan", "/dev/zero"))

    def test_metadata(self):
        def make(size):
            files = triton_files("c")
            self.write_all(files | {"c/matmul.json": files["c/matmul.json"].ljust(size)})
            return "c"

        self.assert_limit("limit of 1 MiB", make, MIB, under=0)

    def test_launches(self):
        good = self.write(cubin(80, K), "good")
        self.assert_limit(
            "more launches",
            lambda n: self.write([{"kernel": f"k{i}"} for i in range(n)]),
            10000,
            good,
            "--launches",
            under=1,
        )

    def test_kernels(self):
        if SANITIZED:
            self.skipTest("two million allocations are too slow there")
        fifty = fatbin(ptx(80, *(f"k{number}" for number in range(50000))))
        self.write(fifty * 40, "x")
        self.smemplan("scan", "x")
        self.assertIn(
            "at most 2,000,000",
            self.smemplan("scan", "x", self.write(fatbin(ptx(80, "k")), "y"), status=2).stderr,
        )

    def test_symbols(self):
        def name_of(symbol):
            return self.scan(cubin(80, Kernel(symbol)))["kernels"][0]["name"]

        self.assertEqual(name_of(f"_Z8185{'k' * 8185}v"), "k" * 8185)
        self.assertEqual(name_of(f"_Z8186{'k' * 8186}v")[:2], "_Z")
        # Each argument is a pair of the one before, so the name doubles with each.
        doubling = "".join(
            f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        )
        self.assertIn("p<p<p<int", name_of(f"_Z1kI1pIiiE{doubling[:33]}Evv"))
        self.assertEqual(name_of(f"_Z1kI1pIiiE{doubling}Evv")[:2], "_Z")
        self.assertEqual(name_of(f"_Z1kI{'P' * 8000}iEvv")[:2], "_Z")
        # The demangler walks a pack's pattern before it prints any of it.
        self.assertEqual(name_of(f"_Z1kI1pIiiEDp1qI{doubling}EEvv")[:2], "_Z")
        self.assertEqual(name_of("_Z5spareIJifEEvDpT_"), "spare<int, float>")


class OutOfMemory(ScanTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def setUp(self):
        super().setUp()
        near_cliff = Kernel("_Z1kv", registers=130, stack=8, bounds=256)
        self.write(wheel({"a": static_library({"a.o": built("80 90", near_cliff)})}), "d/a.whl")
        self.write_all(triton_files("d/c", shared=150000) | {"old": built("80", Kernel("_Z1kv"))})

    def test_reading_and_the_report(self):
        self.fail_each("scan", "d", "-j", "1", "-t", "sm_86", status=1)

    def test_baselines(self):
        self.smemplan("scan", "old", "-o", "old.json")
        flags = ["--baseline", "old.json", "--launches", self.write([{"kernel": "k"}], "l")]
        self.fail_each("scan", "d/a.whl", "-j", "1", *flags, "-f", "markdown", status=1)

    def test_a_starter_layout(self):
        self.fail_each("scan", "d/c", "--emit-layout", "--force")

    def test_on_a_thread(self):
        """Which allocation is a thread's differs from run to run, so some runs come through."""
        args = ["scan", self.write(built("75 80 86 90", K), "x"), "-j", "4", "-f", "json"]
        for allocation in range(0, 70, 7 if SANITIZED else 1):
            done = self.run_failing(args, allocation)
            self.assertEqual(done.returncode, 2 if "out of memory" in done.stderr else 0)
            self.assertRegex(done.stderr, " 0 live\n$")
