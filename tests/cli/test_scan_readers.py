"""What `scan` reads: each container, damage, and that threads change nothing."""

import json
import os
import random
import subprocess
import zipfile

from scan_support import (
    LTO,
    NOBITS,
    PROGBITS,
    Kernel,
    ScanTest,
    built,
    cubin,
    elf,
    entry,
    fatbin,
    image,
    library,
    pick,
    ptx,
    static_library,
    triton_files,
    wheel,
)
from support import BINARY

K = Kernel("_Z1kPf", registers=40, static=4000, stack=16, barriers=6, bounds=384)
FIGURES = ("registers", "static_bytes", "stack_bytes", "barriers", "max_threads")
LOG = """\
ptxas info    : Compiling entry function '_Z6loggedv' for 'sm_86'
ptxas info    : Used 12 registers, 64 bytes smem
"""


class Cubins(ScanTest):
    def test_figures_in_both_abis(self):
        for arch, abi in [("80", 7), ("90a", 7), ("86", 8), ("90a", 8), ("100f", 8), ("120", 8)]:
            found = self.scan(cubin(arch, K, abi=abi))["kernels"]
            self.assertEqual(pick(found, "arch", *FIGURES), [(f"sm_{arch}", 40, 4000, 16, 6, 384)])

    def test_unlinked_code_has_no_reserve_and_is_provisional(self):
        unlinked = fatbin(image(90, K, linked=False))
        for section, provisional in [("__nv_relfatbin", True), (".nv_fatbin", False)]:
            found = self.scan(library(unlinked, section=section))["kernels"]
            self.assertEqual(pick(found, "static_bytes", "provisional"), [(4000, provisional)])

    def test_linked_code_replaces_unlinked(self):
        unlinked, linked = (
            fatbin(image(90, K, linked=False)),
            fatbin(image(90, Kernel(K.symbol, 70))),
        )
        both = elf([("__nv_relfatbin", PROGBITS, unlinked), (".nv_fatbin", PROGBITS, linked)])
        objects = {"a.o": library(unlinked, section="__nv_relfatbin"), "link.o": library(linked)}
        for content in (both, static_library(objects)):
            self.assertEqual(pick(self.scan(content)["kernels"], "registers"), [70])

    def test_recursion_leaves_the_stack_unknown(self):
        found = self.scan(cubin(80, Kernel(stack=-1)))
        self.assertIsNone(found["kernels"][0]["stack_bytes"])
        self.assertIn("recurses", found["findings"][0]["message"])

    def test_more_sections_than_the_header_can_count(self):
        kernels = [Kernel(f"k{i}", static=i + 1) for i in range(22000)]
        found = self.scan(cubin(80, *kernels), "--kernel", "k21999")["kernels"]
        self.assertEqual(pick(found, "static_bytes"), [22000])

    def test_names(self):
        names = {
            "_ZN1n1kILi1000EEEvPf": "n::k<1000>",
            "plain": "plain",
            "_Zbroken": "_Zbroken",
            "__nv_static_3__a_b__Z5localv": "local",
            "_ZN12_GLOBAL__N_11kEv": "(anonymous namespace)::k",
        }
        found = self.scan(cubin(80, *map(Kernel, names)))["kernels"]
        self.assertEqual(dict(pick(found, "mangled", "name")), names)


class Containers(ScanTest):
    def test_each_packing(self):
        entries = [image(80, K), image(86, K, packing="lz4"), image("100f", K, packing="zstd")]
        found = self.scan(fatbin(*entries, ptx(90, "k"), entry(90, b"IR", kind=LTO)))["kernels"]
        wanted = [(arch, 4000) for arch in ("sm_80", "sm_86", "sm_100f")]
        self.assertEqual(pick(found, "arch", "static_bytes"), wanted)

    def test_padding_between_fatbins(self):
        one = fatbin(image(80, K))
        for gap in (8, 248, 256, 1000):
            self.assertEqual(
                len(self.scan(library(one, bytes(gap), one, bytes(gap)))["kernels"]), 2
            )

    def test_members_are_named(self):
        objects = static_library({"a.o": built("80", K), "odd": b"x", "b.o": built("90", K)})
        members = {"p/__init__.py": "", "p/é.so": built("86", K), "p/x.a": objects, "log": LOG}
        found = self.scan(wheel(members), env={"LC_ALL": "C"})["kernels"]
        files = ["input(p/é.so)", "input(p/x.a)(a.o)", "input(p/x.a)(b.o)", "input(log)"]
        self.assertEqual(pick(found, "file"), files)

    def test_a_folder_passes_over_the_rest_and_reads_each_file_once(self):
        prose = "ptxas says 'Compiling entry function', and counts registers, as you see."
        self.write_all(
            {"d/a.so": built("80", K), "d/notes": prose, "d/sub/log": LOG, "d/empty": ""}
        )
        self.write_all({"d/tuned.json": '{"1": {"num_warps": 4}}', "d/junk": bytes(range(256))})
        self.write_all({"d/host": elf([]), "d/debug": elf([(".nv_fatbin", NOBITS, 1 << 20)])})
        (self.dir / "d/b.so").symlink_to("a.so")
        (self.dir / "d/broken").symlink_to("nowhere")
        (self.dir / "d/loop").symlink_to(".")
        os.mkfifo(self.dir / "d/pipe")
        found = self.answer("scan", "d", "d/a.so")
        self.assertEqual(pick(found["kernels"], "file"), ["d/a.so", "d/sub/log"])

    def test_a_report_may_be_rewritten_inside_its_folder_but_an_input_may_not(self):
        self.write(cubin(80, K), "d/k.cubin")
        for _ in range(2):
            self.smemplan("scan", "d", "-o", "d/k.json")
        self.refused("scan", "d", "-o", "d/k.cubin")
        self.assertEqual((self.dir / "d/k.cubin").read_bytes(), cubin(80, K))

    def test_standard_input(self):
        with (self.dir / self.write(built("80", K), "a")).open("rb") as stdin:
            found = self.answer("scan", "-", "--kernel", "k", stdin=stdin)["kernels"]
        self.assertEqual(pick(found, "file", "name"), [("<stdin>", "k")])
        self.assertIn(
            "only logged", self.smemplan("scan", "-", "--kernel", "k", input=LOG, status=2).stderr
        )

    def test_threads_change_nothing(self):
        dice = random.Random(1)
        for i in range(70):
            kernels = [
                Kernel(f"k{dice.randrange(99)}_{n}", dice.randint(8, 255)) for n in range(i % 9)
            ]
            self.write(built("75 80 90", *kernels)[: -1 if i % 20 == 0 else None], f"d/{i}.o")
        self.write(wheel({"a": built("80", K), "b": LOG, "c": built("90", K)}), "d/5.whl")
        runs = [self.smemplan("scan", "d", "-j", j, "-f", "json", status=2) for j in (1, 2, 7, 256)]
        self.assertEqual(len({(run.stdout, run.stderr) for run in runs}), 1)
        self.assertGreater(len(json.loads(runs[0].stdout)["kernels"]), 700)


class Triton(ScanTest):
    FILES = triton_files("c/A", shared=65536, warps=8, num_ctas=2)
    WANTED = [("matmul", "triton", 65536, 256, False, 2)]

    def figures(self, *paths):
        keys = ("name", "source", "dynamic_bytes", "threads", "threads_assumed", "cluster_size")
        return pick(self.answer("scan", *paths)["kernels"], *keys)

    def test_a_cache_or_either_file_or_a_zip(self):
        self.write_all(self.FILES | {"c.zip": wheel(dict(reversed(self.FILES.items())))})
        cubin_file, metadata, _ = self.FILES
        for paths in (["c"], [cubin_file], [metadata], [metadata, cubin_file], ["c.zip"]):
            self.assertEqual(self.figures(*paths), self.WANTED, paths)

    def test_metadata_without_its_cubin(self):
        self.write(self.FILES["c/A/matmul.json"], "c/A/matmul.json")
        other_maker = {"target": {"backend": "hip", "arch": "gfx942"}}
        self.write(triton_files("c/B", **other_maker)["c/B/matmul.json"], "c/B/matmul.json")
        self.assertEqual(self.figures("c"), self.WANTED)
        self.assertIsNone(self.answer("scan", "c")["kernels"][0]["registers"])

    def test_damaged_metadata_is_not_taken_for_no_bytes(self):
        text = self.FILES["c/A/matmul.json"]
        for bad in (text[:20], text[:-9], text.replace("65536", "-1"), text.replace("shared", "x")):
            self.write_all(self.FILES | {"c/A/matmul.json": bad})
            self.assertIn("c/A/matmul.json:1:", self.smemplan("scan", "c", status=2).stderr)


class Ptx(ScanTest):
    TEXT = (
        "// by hand\n.version 8.0\n.target sm_80\n.shared .b8 unused[64];\n"
        ".entry k(.param .u32 n) .reqntid 32, 4\n{\n.reg .b32 r;\n.shared .f32 tile[8][32];\n"
        "ld.shared.b32 r, [tile];\n}\n"
    )

    def test_a_file_as_it_is_saved(self):
        saved = (self.TEXT, "\ufeff" + self.TEXT.replace("\n", "\r\n"), self.TEXT + "\0")
        for text in saved:
            (coverage,) = self.scan(text.encode(), "-t", "A100")["coverage"]
            self.assertEqual(coverage["kernels"]["jit"], 1)

    def test_damage_is_given_its_line(self):
        self.write(self.TEXT.replace("[tile]", "[tile]; mov.b32 r, r2").encode(), "k.ptx")
        said = self.smemplan("scan", "k.ptx", status=2).stderr
        self.assertIn("line 9 of its PTX: 'r2' is not declared", said)


class Damage(ScanTest):
    def test_what_is_no_input_says_why(self):
        cases = {
            b"": "empty",
            b"hello": "nvcc -Xptxas -v",
            b"MZ\0": "Windows",
            b"!<thin>\n": "thin archive",
            b"\x1f\x8b\0": "gzip",
            b"\x7fELF\1\1" + bytes(60): "32-bit",
            LOG.encode("utf-16"): "UTF-16",
            LOG.encode() * 9 + b"\0": "NUL",
            elf([]): "no CUDA kernel",
            cubin(80): "no CUDA kernel",
            fatbin(entry(90, b"IR", kind=LTO)): "link-time",
        }
        for content, words in cases.items():
            self.assertIn(words, self.refused("scan", self.write(content, "x")))
        self.assertIn("No such file", self.refused("scan", "absent"))

    def test_every_cut_is_named_and_the_rest_is_reported(self):
        packed = fatbin(image(80, K, packing="zstd"))
        objects = static_library({"a.o": built("80", K)})
        for whole in (cubin(80, K), packed, library(packed), wheel({"a": packed}), objects):
            sizes = range(9, len(whole), len(whole) // 40)
            self.write_all({f"cut/{size}": whole[:size] for size in sizes})
            names = [f"cut/{size}" for size in sizes]
            found = self.answer("scan", *names, self.write(whole, "good"), status=2)
            self.assertEqual(pick(found["kernels"], "name"), ["k"])
            errors = [f["file"] for f in found["findings"] if f["code"] == "bad-input"]
            self.assertEqual(set(names) - set(errors), set(), whole[:8])

    def test_one_bad_image_hides_no_other(self):
        bad = bytearray(image(80, K, packing="zstd"))
        bad[64] ^= 1
        found = self.scan(fatbin(bad, entry(86, b"not a cubin"), image(90, K)), status=2)
        self.assertEqual(pick(found["kernels"], "arch"), ["sm_90"])

    def test_a_member_with_a_wrong_checksum(self):
        stored = wheel({"a": cubin(80, K), "b": cubin(90, K)}, zipfile.ZIP_STORED)
        found = self.scan(stored.replace(b"-arch sm_80", b"-arch sm_81"), status=2)
        self.assertEqual(pick(found["kernels"], "arch"), ["sm_90"])
        self.assertIn("input(a)", found["findings"][0]["message"])

    def test_changed_bytes_never_crash(self):
        dice, whole = random.Random(2), library(fatbin(image(80, K), image(90, K, packing="lz4")))
        for i in range(300):
            changed = bytearray(whole if i % 2 else cubin(90, K))
            for _ in range(4):
                changed[dice.randrange(len(changed))] = dice.choice([0, 255, dice.randrange(256)])
            self.write(bytes(changed), f"d/{i}")
        self.assertTrue(self.answer("scan", "d", status=2)["kernels"])

    def test_a_file_that_shrinks(self):
        """Its images wait while the next input, a pipe, is opened. Then it is cut."""
        path = self.dir / self.write(built("80 90", K), "a.so")
        os.mkfifo(self.dir / "pipe")
        command = [BINARY, "scan", "a.so", "pipe"]
        with subprocess.Popen(
            command, cwd=self.dir, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as run:
            with (self.dir / "pipe").open("w") as pipe:
                os.truncate(path, 100)
                pipe.write(LOG)
            out, errors = run.communicate(timeout=60)
        self.assertEqual(run.returncode, 2)
        self.assertIn("'a.so': it shrank while it was read", errors)
        self.assertIn("logged", out)
