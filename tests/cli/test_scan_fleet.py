"""Will this wheel run on my fleet? Libraries, stubs, drivers, hidden code, and the matrix."""

import csv
import struct

from scan_support import (
    LTO,
    PROGBITS,
    TILE_IR,
    Kernel,
    ScanTest,
    built,
    codes,
    concatenated,
    cubin,
    elf,
    entry,
    fatbin,
    image,
    library,
    pick,
    ptx,
    ptx_text,
    wheel,
)

A, B, STUB = Kernel("a"), Kernel("b"), Kernel("b", stub=True)
LOG = "ptxas info : Compiling entry function 'a' for 'sm_80'\nptxas info : Used 9 registers\n"


def matrix(found, key="runs"):
    return [pick(library["coverage"], key) for library in found["libraries"]]


class Libraries(ScanTest):
    def both_ways(self, members, *flags, status=0):
        """The answer for a wheel, which must be that for its files in a folder."""
        self.serial = getattr(self, "serial", 0) + 1
        self.write_all({f"{self.serial}/{name}": data for name, data in members.items()})
        zipped = self.scan(wheel(members), *flags, status=status)
        loose = self.answer("scan", self.serial, *flags, status=status)
        self.assertEqual((matrix(zipped), codes(zipped)), (matrix(loose), codes(loose)))
        return zipped

    def test_one_cannot_hide_behind_another(self):
        members = {"p/_main.so": built("90", A), "p/_util.so": built("80 90", A)}
        found = self.both_ways(members, "-t", "sm_89,sm_90", status=1)
        self.assertEqual(matrix(found), [["none", "native"], ["native", "native"]])
        self.assertEqual(pick(found["coverage"], "runs", "ok"), [("none", False), ("native", True)])
        self.assertRegex(found["findings"][0]["message"], "^_main.so: ")

    def test_one_build_for_each_cuda_version(self):
        members = {
            "libx_cuda118.so": fatbin(image(70, A, cuda=118), image(80, A, cuda=118)),
            "libx_cuda130.so": fatbin(image(80, A, cuda=130), image(120, A, cuda=130)),
        }
        found = self.both_ways(members, "-t", "sm_70,sm_80,sm_120")
        self.assertEqual(matrix(found, "ok"), [[True, True, False], [False, True, True]])
        self.assertEqual(pick(found["coverage"], "driver"), [450, 450, 580])
        self.assertRegex(found["findings"][1]["message"], "will do: libx_cuda130.so$")
        self.both_ways(members, "-t", "sm_90", status=1)
        found = self.both_ways(members, "-t", "sm_80,sm_120", "--driver", 570, status=1)
        self.assertEqual(pick(found["coverage"], "ok"), [True, False])

    def test_other_numbers_in_names_are_no_versions(self):
        for names in (
            ["_sm80.so", "_sm90.so"],
            ["a_cu12.so", "b_cu13.so"],
            ["ecu12.so", "ecu13.so"],
        ):
            members = dict(zip(names, (built("80", A), built("90", A)), strict=True))
            self.both_ways(members, "-t", "sm_80", status=1)

    def test_code_that_awaits_link_time_optimization(self):
        members = {"a.o": built("80", A), "b.o": library(fatbin(entry(80, b"IR", kind=LTO)))}
        self.both_ways(members)
        found = self.both_ways(members, "-t", "sm_80", status=1)
        self.assertEqual(matrix(found), [["native"], ["unknown"]])

    def test_a_damaged_library_leaves_no_target_ok(self):
        members = {"a.so": built("80", A), "b.so": built("80", A)[:99]}
        found = self.both_ways(members, "-t", "sm_80", status=2)
        self.assertEqual(pick(found["coverage"], "runs", "ok"), [("unknown", False)])


class MissingKernels(ScanTest):
    def test_families(self):
        names = [f"_Z4gemmILi{i}EEvv" for i in range(3)] + ["fmha_v2_64_sm90", "fmha_v2_96_sm90"]
        names += ["_ZN1c6kernelIN1f3FwdIiEEEEvv"]
        content = library(fatbin(image(80, A)), fatbin(image(90, *map(Kernel, names))))
        found = self.scan(content, "-t", "sm_80")
        self.assertEqual(
            pick(matrix(found, "missing")[0][0], "family", "kernels"),
            [("gemm", 3), ("fmha_v2_*", 2), ("kernel<Fwd>", 1)],
        )
        self.assertIn("6 of 7 kernels", found["findings"][0]["message"])
        self.scan(content, "-t", "sm_80", "--require", "complete", status=1)
        self.scan(content, "-t", "sm_80", "--require", "native")

    def test_a_stub_is_no_code(self):
        content = fatbin(image(80, A, STUB), image(90, A, B), ptx(80, A, STUB))
        found = self.scan(content, "-t", "sm_80,sm_90,sm_120")
        wanted = [("partial", 1), ("native", 0), ("partial", 1)]
        self.assertEqual(pick(found["coverage"], "runs", "stubs"), wanted)
        self.assertEqual(pick(found["kernels"], "stub"), [False, True, False, False])
        self.assertRegex(self.smemplan("scan", "input").stdout, r"sm_80 stub .* b\n")
        found = self.scan(content, "-t", "sm_80,sm_90,sm_120", "--kernel", "b", status=1)
        self.assertEqual(codes(found), [("no-image", "error", ["sm_80", "sm_120"])])
        self.scan(cubin(80, STUB), status=1)

    def test_a_kernel_that_is_empty_on_purpose_covers_nothing(self):
        idle = fatbin(entry(80, (ptx_text(80) + ".entry idle() { ret; }").encode(), kind=1))
        self.scan(idle, "-t", "sm_80")
        self.scan(library(idle, fatbin(image(90, A))), "-t", "sm_80", status=1)

    def test_a_jetson_orin_takes_ampere_cubins_with_a_warning(self):
        found = self.scan(built("80", A), "-t", "sm_87")
        self.assertEqual(codes(found), [("no-image", "warning", ["sm_87"])])
        text = self.smemplan("scan", "input", "-t", "sm_87", "--threads", 32).stdout
        self.assertIn("has code for sm_87, though NVIDIA does not promise it", text)
        self.assertEqual(codes(self.scan(built("80 87", A), "-t", "sm_87")), [])


class Drivers(ScanTest):
    def test_the_least_driver(self):
        cases = [
            (fatbin(image(80, A, cuda=118)), "sm_80", 450),
            (fatbin(image(80, A, cuda=118)), "sm_89", 520),  # for the GPU itself
            (fatbin(image(80, A, cuda=128)), "sm_80", 525),
            (fatbin(image(80, A, cuda=128, packing="zstd")), "sm_80", 550),
            (fatbin(image(80, A, cuda=130)), "sm_80", 580),
            (fatbin(image(80, A, cuda=128), ptx(80, A, version="8.7")), "sm_80", 525),
            (fatbin(image(80, A, cuda=128), ptx(80, A, version="8.7")), "sm_90", 570),
            (ptx_text(80, A, version="8.4"), "sm_80", 550),
        ]
        for content, target, driver in cases:
            found = self.scan(content, "-t", target, "--driver", driver)
            self.assertEqual(pick(found["coverage"], "driver"), [driver])
            found = self.scan(content, "-t", target, "--driver", f"{driver - 1}.99", status=1)
            self.assertEqual(codes(found), [("old-driver", "error", [target])])
            self.assertEqual(pick(found["coverage"], "runs"), ["none"])
            self.assertIn(f"driver {driver} ", found["findings"][0]["message"])

    def test_spellings_and_no_target(self):
        self.write(cubin(80, A, cuda=130), "k")
        for text, status in [("580.65.06", 0), ("R575", 1), ("13.0", 0), ("12.9", 1)]:
            self.smemplan("scan", "k", "--driver", text, status=status)
        for text in ("new", "12", "58", "130", "580x", "12.75", ""):
            self.assertIn("--driver", self.refused("scan", "k", "--driver", text))

    def test_what_does_not_tell_its_cuda_is_not_judged(self):
        for content in (LOG, cubin(80, A, cuda=0), cubin(80, A, cuda=990)):
            found = self.scan(content, "-t", "sm_80", "--driver", 999, status=1)
            self.assertEqual(codes(found), [("not-judged", "error", ["sm_80"])])

    def test_require_native(self):
        content = fatbin(image(80, A), ptx(80, A))
        found = self.scan(content, "-t", "sm_86,sm_90", "--require", "native", status=1)
        self.assertEqual(codes(found), [("not-native", "error", ["sm_90"])])
        self.scan(content, "--require", "native")
        self.scan(fatbin(ptx(80, A)), "--require", "native", status=1)
        self.assertIn("did you mean 'native'", self.refused("scan", "input", "--require", "nativ"))


class HiddenCode(ScanTest):
    def builds(self, content, *flags):
        return pick(self.scan(content, *flags)["kernels"], "name", "arch", "static_bytes")

    def test_concatenated_images(self):
        parts = [image(80, Kernel("a", static=8), B), image(90, Kernel("a", static=16))]
        for flags in ([], ["-t", "sm_90"]):
            wanted = self.builds(fatbin(*parts), *flags)
            self.assertEqual(self.builds(fatbin(concatenated(*parts)), *flags), wanted)

    def test_tile_ir_is_code_to_be_compiled(self):
        tiles = entry(90, b"IR", kind=TILE_IR)
        for content in (fatbin(tiles), fatbin(image(80, A), tiles)):
            self.assertEqual(matrix(self.scan(content, "-t", "sm_90")), [["jit"]])
            for flags, code in [
                (["--require", "native"], "not-native"),
                (["--dynamic", 9], "not-judged"),
                (["--driver", 580], "old-driver"),
            ]:
                found = self.scan(content, "-t", "sm_90", *flags, status=1)
                self.assertEqual(pick(found["findings"], "code"), [code])

    def test_an_entry_of_an_unknown_kind(self):
        found = self.scan(fatbin(image(80, A), entry(90, b"?", kind=0x4000)), status=2)
        self.assertIn("kind 0x4000", found["findings"][0]["message"])

    def test_code_in_arrays(self):
        arrays = b"\x7fELF" + bytes(65500) + cubin(80, B) + b"odd" + fatbin(image(80, Kernel("c")))
        sections = [(".nv_fatbin", PROGBITS, fatbin(image(80, A), image(120, A)))]
        content = elf([*sections, (".rodata", PROGBITS, arrays)])
        self.assertEqual([build[0] for build in self.builds(content, "-t", "sm_80")], list("abc"))
        self.assertEqual(matrix(self.scan(content, "-t", "sm_120")), [["partial"]])

    def test_an_extensible_program_has_no_reserve(self):
        content = bytearray(cubin(90, Kernel(static=4096), linked=False))
        struct.pack_into("<H", content, 16, 0xFF00)
        self.assertEqual(self.builds(bytes(content)), [("k", "sm_90", 4096)])

    def test_a_log_in_a_folder_that_cannot_be_read_whole(self):
        self.write_all({"d/k.cubin": cubin(80, A), "d/data": b"\0text", "d/log": LOG + "\0"})
        said = self.smemplan("scan", "d", status=2).stderr
        self.assertRegex(said, "^smemplan: error: cannot read 'd/log': .*NUL.*\n$")
        self.write(LOG + "x" * 1000, "d/log")
        with (self.dir / "d/log").open("ab") as log:
            log.truncate(65 << 20)
        self.assertIn("limit of 64 MiB", self.smemplan("scan", "d", status=2).stderr)


class Summary(ScanTest):
    def summary(self, *flags, status=1):
        args = ("scan", "p.whl", "-t", "T4,sm_80,sm_90", "--summary", *flags)
        return self.smemplan(*args, status=status, env={"LC_ALL": "C", "COLUMNS": "100"}).stdout

    def test_each_format(self):
        main = fatbin(image(80, Kernel("a", stack=8), STUB), ptx(90, A, B, version="8.7"))
        self.write(wheel({"p/a/_C.so": main, "p/b/_C.so": fatbin(ptx(75, A))}), "p.whl")
        text = self.summary()
        self.assertRegex(text, "^p.whl: a/_C.so does not run on T4; ")
        self.assertRegex(text, r"\n  a/_C.so +12.8 +525 +x none +50% +PTX \(570\)\n")
        self.assertRegex(text, r"\n  least driver +- +525 +570\n")
        self.assertIn("| 12.8 | 525 | ❌ none | 50% | PTX (570) |", self.summary("-f", "markdown"))
        rows = list(csv.DictReader(self.summary("-f", "csv").splitlines()))
        wanted = [("none", "false", ""), ("partial", "true", "525"), ("jit", "true", "570")]
        self.assertEqual(pick(rows[:3], "runs", "ok", "driver"), wanted)
        for form in ("text", "json", "markdown", "github", "sarif"):
            self.assertNotRegex(self.summary("-f", form), "mangled|uses local|Uses local", form)

    def test_a_summary_judges_launches_too(self):
        self.write(built("75 80 90", A, B), "p.whl")
        self.assertRegex(self.summary("--dynamic", "100K"), "x 2 failing +native +native")
        found = self.answer("scan", "p.whl", "--summary", "--dynamic", "100K", status=1)
        self.assertEqual(codes(found), [("too-large", "error", ["sm_75"])])

    def test_many_libraries_take_one_screen_and_hide_no_error(self):
        members = {f"lib{i}.so": built("75 80 90", A) for i in range(50)}
        self.write(wheel(members | {"last.so": built("90", A)}), "p.whl")
        text = self.summary()
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertRegex(text, "last.so .* x none")
        self.assertEqual(self.summary("--all").count("native"), 151)
