"""--ptxas: logs as toolkits and build systems leave them, and logs that nvcc writes here."""

import functools
import random
import re
import shutil
import subprocess

from support import ROOT, CliTest

LAYOUT = {"block": 256, "buffers": [{"name": "a", "type": "char", "count": 8192}]}


def entry(symbol="_Z4gemmPf", arch="sm_90", used="64 registers, used 1 barriers", frame=(0, 0, 0)):
    return (
        f"ptxas info    : Compiling entry function '{symbol}' for '{arch}'\n"
        f"ptxas info    : Function properties for {symbol}\n"
        "    {} bytes stack frame, {} bytes spill stores, {} bytes spill loads\n".format(*frame)
        + f"ptxas info    : Used {used}\n"
    )


class LogTest(CliTest):
    def flags(self, log, kernel=None):
        return ["--ptxas", self.write(log, "build.log"), *(["--kernel", kernel] if kernel else [])]

    def row(self, log, kernel=None, target="sm_90", *more):
        flags = [*self.flags(log, kernel), "-t", target, "--threads", 128, *more]
        return self.answer("occupancy", *flags)["targets"][0]

    def usage(self, *args, **options):
        return self.row(*args, **options)["ptxas"]

    def complaint(self, log, kernel=None, target="sm_90"):
        return self.refused("occupancy", *self.flags(log, kernel), "-t", target, "--threads", 128)


class ReadingTest(LogTest):
    def test_every_figure_in_every_wrapping(self):
        used = "96 registers, used 3 barriers, 4112 bytes smem, 368 bytes cmem[0]"
        log = entry(used=used, frame=(24, 8, 12))
        lines = log.splitlines(keepends=True)
        noise = "k.cu(3): warning #177-D: 'x' Used 3 registers, 9 bytes smem\n[ 50%] Building\n"
        forms = {
            "plain": log,
            "crlf": log.replace("\n", "\r\n"),
            "cr": log.replace("\n", "\r"),
            "bom": "\ufeff" + log,
            "no last line break": log.rstrip(),
            "noise": noise.join(["", *lines, ""]),
            "msbuild": "".join(f"3>  {line}" for line in lines).replace(
                "ptxas info   ", "ptxas : info"
            ),
            "times": "".join(f"2025-01-02T03:04:05.678Z {line}" for line in lines),
            "colour": "".join(f"\x1b[91m{line[:-1]}\x1b[0m\n" for line in lines),
            "coloured figures": re.sub(r"\b\d+\b", "\x1b[1;32m\\g<0>\x1b[m\x1b[K", log),
            "latin-1": b"caf\xe9.cu\n" + log.encode(),
            "compiled twice": log + log,
            "after a failed build": lines[0].replace("gemm", "lost") + log,
        }
        want = {"kernel": "_Z4gemmPf", "registers": 96, "barriers": 3, "static_bytes": 4112}
        want |= {"stack_bytes": 24, "spill_store_bytes": 8, "spill_load_bytes": 12}
        for name, form in forms.items():
            with self.subTest(name):
                self.assertEqual(self.usage(form, "gemm"), want)

    def test_standard_input(self):
        got = self.answer("occupancy", "--ptxas", "-", "-t", "H100", "--threads", 32, input=entry())
        self.assertEqual(got["targets"][0]["registers"], 64)

    def test_an_older_toolkit_has_no_barrier_count(self):
        row = self.row(entry(used="32 registers, 512 bytes smem, 360 bytes cmem[0]"))
        self.assertEqual((row["ptxas"]["barriers"], row["barriers"]), (None, 1))

    def test_a_device_functions_frame_is_not_the_kernels(self):
        helper = "".join(entry("_Z4gemmPfi", frame=(99, 99, 99)).splitlines(keepends=True)[1:3])
        lines = entry(frame=(8, 0, 0)).splitlines(keepends=True)
        for at in (0, 1, 3, 4):
            usage = self.usage("".join([*lines[:at], helper, *lines[at:]]))
            self.assertEqual((usage["stack_bytes"], usage["spill_load_bytes"]), (8, 0))

    def test_the_stack_includes_that_of_calls(self):
        log = entry(used="32 registers, 200 bytes cumulative stack size", frame=(8, 0, 0))
        self.assertEqual(self.usage(log)["stack_bytes"], 200)

    def test_a_leading_scope_picks_the_global_kernel(self):
        log = entry("_Z4samePf", used="8 registers") + entry("_ZN1a4sameEPf", used="9 registers")
        got = [self.usage(log, name)["registers"] for name in ("::same", "a::same", "::a::same")]
        self.assertEqual(got, [8, 9, 9])

    def test_a_log_with_no_figures_says_how_to_get_them(self):
        for log in ("", "make: Nothing to be done for 'all'.\n", "ptxas info    : 0 bytes gmem\n"):
            self.assertIn("-Xptxas -v", self.complaint(log))

    def test_a_log_cut_short_is_never_read_as_having_no_shared_bytes(self):
        log = entry(used="64 registers, used 1 barriers, 4096 bytes smem")
        for end in ("Function", "Used 6", "barriers,", "40", "bytes sm"):
            self.assertIn("cut short", self.complaint(log[: log.rindex(end) + len(end)]))
        self.assertIn("wrapped", self.complaint(log.replace("' for", "'\nfor")))

    def test_interleaved_lines_are_never_given_to_the_wrong_kernel(self):
        rng = random.Random(1)
        registers = {"a": 16, "b": 32, "c": 48}
        refused = 0
        for _ in range(30):
            left = {k: entry(k, used=f"{n} registers").splitlines() for k, n in registers.items()}
            order = rng.sample([*registers] * 2, 6)
            lines = [left[name].pop(0) for name in order for _ in range(2)]
            log = "\n".join([*lines, entry("clean")])
            self.assertEqual(self.usage(log, "clean")["registers"], 64)
            for name, want in registers.items():
                flags = [*self.flags(log, name), "-t", "sm_90", "--threads", 32, "-f", "json"]
                done = self.smemplan("occupancy", *flags, status=(0, 2))
                refused += done.returncode == 2
                if done.returncode == 2:
                    self.assertIn("interleaved", done.stderr)
                else:
                    self.assertIn(f'"registers": {want},', done.stdout)
        self.assertTrue(0 < refused < 90)

    def test_two_builds_that_disagree(self):
        said = self.complaint(entry() + entry(used="80 registers"))
        self.assertRegex(said, r"build.log:5:\d+: error: .* on line 1")

    def test_figures_just_under_and_over_their_limits(self):
        self.assertEqual(self.usage(entry(used="255 registers, used 16 barriers"))["barriers"], 16)
        self.assertEqual(self.usage(entry(frame=(2**40, 0, 0)))["stack_bytes"], 2**40)
        for log, words in [
            (entry(used="256 registers"), "4:22: error: expected 0 to 255 register"),
            (entry(used="8 registers, used 17 barriers"), "16 barrier"),
            (entry(used="-8 registers"), "255 register"),
            (entry(used=f"8 registers, {'9' * 40} bytes smem"), "bytes smem"),
            (entry(used="8 registers, 48+16 bytes smem"), "bytes smem"),
            (entry(frame=(2**40 + 1, 0, 0)), "bytes stack frame"),
        ]:
            self.assertIn(words, self.complaint(log))

    def test_a_log_just_under_and_over_64_mib(self):
        log = (("x" * 1023 + "\n") * 65536)[len(entry()) :] + entry()
        self.assertEqual(self.usage(log)["registers"], 64)
        self.assertIn("64 MiB", self.complaint(log + "\n"))

    def test_separate_compilation_gets_a_warning(self):
        flags = self.flags(entry() + "nvlink info    : 0 bytes gmem\n")
        said = self.smemplan("occupancy", *flags, "-t", "sm_90", "--threads", 32).stderr
        self.assertRegex(said, "build.log:5:1: warning: .*-rdc")


class ChoosingTest(LogTest):
    SYMBOLS = (
        "_Z4gemmPf",
        "_Z9gemm_fastPf",
        "_Z6reduce4gemm",
        "_ZN3app5inner4scanILi8EEEvPf",
        "_ZN3lib4scanEPf",
        "_ZL6hiddenPf",
        "_ZN36_GLOBAL__N__3ad6aa2c_4_a_cu_09d379b94anonEPf",
        "__nv_static_25__3ad6aa2c_4_a_cu_09d379b9__Z4statPf",
        "c_kernel",
        "_Z99short",
    )
    LOG = "".join(map(entry, SYMBOLS))

    def test_plain_qualified_and_mangled_names(self):
        names = "gemm gemm_fast reduce inner::scan lib::scan hidden anon stat c_kernel _Z99short"
        for name, symbol in zip(names.split(), self.SYMBOLS, strict=True):
            self.assertEqual(self.usage(self.LOG, name)["kernel"], symbol)
            self.assertEqual(self.usage(self.LOG, symbol)["kernel"], symbol)

    def test_an_ambiguous_name_lists_its_matches(self):
        said = self.complaint(self.LOG, "scan")
        self.assertIn("ambiguous", said)
        self.assertIn(f"app::inner::scan ({self.SYMBOLS[3]}), lib::scan", said)
        self.assertNotIn("gemm", said)

    def test_an_absent_or_unnamed_kernel_lists_all(self):
        for name in (None, "gem", "fast", "app", "ib::scan"):
            said = self.complaint(self.LOG, name)
            self.assertEqual([s for s in self.SYMBOLS if s not in said], [], name)
        self.assertIn("did you mean 'reduce'", self.complaint(self.LOG, "redcue"))
        self.assertIn("by its mangled name", self.complaint(self.LOG, "gemm<8>"))
        many = "".join(entry(f"k{i}") for i in range(5000))
        self.assertIn("and 4,980 more", self.complaint(many))

    def test_each_target_takes_its_architectures_entry(self):
        archs = {"sm_80": 40, "sm_90": 48, "sm_90a": 56, "sm_100f": 64}
        log = "".join(entry(arch=arch, used=f"{n} registers") for arch, n in archs.items())
        for target, want in (archs | {"A100": 40, "H100": 56, "sm_100": 64}).items():
            self.assertEqual(self.usage(log, target=target)["registers"], want, target)
        said = self.complaint(log, target="rtx3090")
        self.assertIn("sm_80, sm_90, sm_90a, sm_100f, but not for sm_86", said)


class ApplyingTest(LogTest):
    LOG = entry(used="128 registers, used 4 barriers, 8448 bytes smem", frame=(40, 16, 24))

    def test_occupancy_uses_the_log_unless_a_flag_is_given(self):
        self.assertEqual(self.row(self.LOG)["occupancy"]["blocks_per_sm"], 4)
        row = self.row(self.LOG, None, "sm_90", "--registers", 32)
        self.assertEqual(row["occupancy"]["limiters"], ["registers", "warps", "barriers"])
        self.assertEqual((row["static_bytes"], row["ptxas"]["registers"]), (8448, 128))

    def test_the_log_replaces_a_layouts_guesses(self):
        plan = self.plan(LAYOUT | {"registers": 32, "static_bytes": 16}, *self.flags(self.LOG))
        self.assertEqual((plan["static_bytes"], plan["allocated_bytes"]), (8448, 17664))
        self.assertEqual(plan["occupancy"]["blocks_per_sm"], 2)
        self.assertEqual(plan["ptxas"]["spill_load_bytes"], 24)

    def test_a_layouts_barriers_stand_where_the_log_has_none(self):
        plan = self.plan(LAYOUT | {"barriers": 16}, *self.flags(entry(used="8 registers")))
        self.assertEqual(plan["occupancy"]["limiters"], ["barriers"])

    def test_a_static_arena_is_counted_once(self):
        plan = self.plan(LAYOUT | {"storage": "static"}, *self.flags(self.LOG))
        self.assertEqual((plan["static_bytes"], plan["allocated_bytes"]), (256, 8448 + 1024))

    def test_code_built_for_sm_90a_may_pass_the_static_cap_on_an_h100(self):
        log = entry(arch="sm_90a", used="32 registers, 80000 bytes smem")
        self.assertEqual(self.row(log, target="H100")["occupancy"]["blocks_per_sm"], 2)

    def test_every_report_tells_of_local_memory(self):
        flags = [*self.flags(self.LOG), "-t", "sm_90"]
        file = self.write(LAYOUT)
        for command in (["plan", file], ["check", file], ["occupancy", "--threads", 64]):
            self.assertIn("local memory", " ".join(self.smemplan(*command, *flags).stdout.split()))

    def test_check_judges_by_the_log(self):
        file = self.write(LAYOUT | {"targets": ["sm_90"], "require": {"min_blocks_per_sm": 4}})
        self.assertEqual(self.smemplan("check", file, *self.flags(entry())).stdout, "")
        got = self.answer("check", file, *self.flags(self.LOG), status=1)["files"][0]
        self.assertEqual([f["code"] for f in got["findings"]], ["min-blocks", "local-memory"])
        self.assertIn(
            "not for sm_90", self.refused("check", file, *self.flags(entry(arch="sm_80")))
        )


class NvccTest(LogTest):
    def setUp(self):
        super().setUp()
        if not shutil.which("nvcc"):
            self.skipTest("nvcc is not installed")

    def test_a_real_log_of_several_kernels_and_architectures(self):
        command = ["nvcc", "-Xptxas=-v", "-fatbin", ROOT / "tests/data/ptxas_kernels.cu"]
        command += [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 90)]
        log = subprocess.run(command, cwd=self.dir, capture_output=True, check=True).stderr
        for target in ("sm_80", "sm_90"):
            usage = functools.partial(self.usage, log, target=target)
            self.assertEqual(usage("plain")["static_bytes"], 0)
            self.assertEqual(usage("_ZN3app5tiledILi8192EEEvPf")["static_bytes"], 32768)
            self.assertIn(usage("named_barriers")["barriers"], (8, None))
            self.assertGreaterEqual(usage("with_stack")["stack_bytes"], 160)
            self.assertGreaterEqual(usage("hungry")["registers"], 96)
            self.assertLessEqual(usage("spilling")["registers"], 64)
            self.assertGreater(usage("spilling")["spill_store_bytes"], 0)
            flags = self.flags(log, "tiled_static")
            plan = self.plan(LAYOUT | {"storage": "static"}, *flags, target=target)
            self.assertEqual((plan["bytes"], plan["static_bytes"]), (8192, 64))
        self.assertIn("has 2 kernels of that name", self.complaint(log, "tiled"))
