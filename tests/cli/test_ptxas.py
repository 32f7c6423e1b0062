"""--ptxas: logs as toolkits and build systems leave them, and logs that nvcc writes here."""

import functools
import random
import re
import shutil
import subprocess
import textwrap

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

    def row(self, log, kernel=None, target="sm_90", *more, status=0):
        flags = [*self.flags(log, kernel), "-t", target, "--threads", 128, *more]
        return self.answer("occupancy", *flags, status=status)["targets"][0]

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
        self.assertIn("cut short", self.complaint(log.replace("barriers, ", "barriers,\nmake: ")))
        self.assertIn("cut short", self.complaint(log[: log.index("90'")]))

    def test_a_log_wrapped_at_any_width_keeps_every_figure(self):
        used = "96 registers, used 3 barriers, 40000 bytes smem, 368 bytes cmem[0]"
        lines = entry("_ZN3app5inner4scanILi8EEEvPf", used=used, frame=(24, 8, 12)).splitlines()
        want = self.usage("\n".join(lines))
        self.assertEqual((want["static_bytes"], want["spill_load_bytes"]), (40000, 12))
        for width in range(20, 90):
            hard = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
            soft = [piece for line in lines for piece in textwrap.wrap(line, width)]
            stamped = [f"[{1000 + i}] {line}" for i, line in enumerate(soft)]
            for wrapped in (hard, soft, stamped):
                self.assertEqual(self.usage("\r\n".join(wrapped)), want, wrapped)

    def test_a_figure_that_a_later_toolkit_adds_is_skipped(self):
        usage = self.usage(entry(used="8 registers, 2 textures, 64 bytes smem, 9 new things"))
        self.assertEqual((usage["registers"], usage["static_bytes"]), (8, 64))

    def test_a_used_line_pasted_alone(self):
        usage = self.usage("ptxas info    : Used 40 registers, 512 bytes smem", target="T4")
        self.assertEqual((usage["registers"], usage["static_bytes"]), (40, 512))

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

    def test_repeated_beginnings_are_read_in_one_pass(self):
        # Each would take hours if the reader went back over the text for each beginning.
        for piece in ("Function\n", "info :\n", "1\n", "i" + " " * 99):
            log = entry().partition("    0 bytes")[0] + piece * (2_000_000 // len(piece))
            self.assertIn("build.log", self.complaint(log))

    def test_separate_compilation_is_not_judged(self):
        (problem,) = self.row(entry() + "nvlink info    : 0 bytes gmem\n", status=1)["problems"]
        self.assertEqual(problem["code"], "not-judged")
        self.assertIn("-rdc", problem["message"])


def linked(smem, arch=None, tool="nvlink "):
    target = f" (target: {arch})" if arch else ""
    return (
        f"{tool}info    : Function properties for '_Z4gemmPf':{target}\n"
        f"{tool}info    : used 72 registers, used 2 barriers, 120 stack, {smem} bytes smem, "
        f"536 bytes cmem[0], 0 bytes lmem{target}\n"
    )


def dumped(symbol, figures, constants="CONSTANT[2]:8 CONSTANT[0]:536 "):
    return f" Function {symbol}:\n  {figures} LOCAL:0 {constants}TEXTURE:0 SURFACE:0 SAMPLER:0\n"


class OtherToolsTest(LogTest):
    def figures(self, *args, **options):
        usage = self.usage(*args, **options)
        return usage["registers"], usage["static_bytes"], usage["stack_bytes"]

    def test_the_linker_has_the_real_figures_and_the_reserve_on_sm_90_alone(self):
        sizes = {"sm_80": 4400, "sm_90a": 5424, "sm_100f": 4400}
        compiled = "".join(entry(arch=arch, frame=(0, 4, 4)) for arch in sizes)
        link = "".join(linked(smem, arch) for arch, smem in sizes.items())
        for arch, smem in sizes.items():
            for log in (compiled + link, link, entry(arch=arch) + linked(smem), linked(smem)):
                self.assertEqual(self.figures(log, target=arch), (72, 4400, 120), log)
            self.assertEqual(self.usage(compiled + link, target=arch)["spill_load_bytes"], 4)
        flags = [*self.flags(compiled), "--ptxas", self.write(link, "link.log"), "--threads", 32]
        done = self.smemplan("occupancy", *flags, "-t", "H100", "-f", "json")
        self.assertEqual((done.stdout.count('"registers": 72'), done.stderr), (2, ""))

    def test_a_jits_log(self):
        self.assertEqual(self.figures(linked(4400, tool=""), target="A100"), (72, 4400, 120))
        log = entry(frame=(8, 0, 0)).replace("    8 bytes", "ptxas         .     8 bytes")
        self.assertEqual(self.figures(log), (64, 0, 8))
        self.assertEqual(self.figures(repr(entry(used="9 registers, 4 bytes smem"))), (9, 4, 0))

    def test_cuobjdump(self):
        helper = dumped("_Z3farPf", "REG:36 STACK:0 SHARED:0", "")
        old = dumped("_Z4gemmPf", "REG:36 STACK:120 SHARED:4400") + helper
        new = dumped("_Z4gemmPf", "REG:24 STACK:UNKNOWN SHARED:5424") + helper
        log = f"arch = sm_80\nResource usage:\n{old}\narch = sm_120\nResource usage:\n{new}"
        self.assertEqual(self.figures(log, target="sm_86"), (36, 4400, 120))
        self.assertEqual(self.figures(log, target="sm_120"), (24, 4400, None))
        self.assertEqual(self.figures(new, target="sm_90"), (24, 4400, None))
        self.assertEqual(self.figures(old, target="sm_80"), (36, 4400, 120))
        self.assertIn("cut short", self.complaint(old[: old.index("00 LOCAL")]))

    def test_a_refusal_does_not_fit(self):
        refusal = "error   : Entry function '_Z4gemmPf' uses too much shared data "
        refusal += "(0x10004 bytes, 0xc000 max)"
        listed = entry(arch="sm_90a", used="10 registers, 65540 bytes smem")
        for log in (
            f"ptxas {refusal}\n",
            f"nvlink {refusal} (target: sm_90a)\n",
            f"ptxas {refusal}\n{listed}",
        ):
            flags = [*self.flags(log), "-t", "H100", "--threads", 32]
            self.assertIn("16,388", self.smemplan("occupancy", *flags, status=1).stdout)
        self.assertIn("cut short", self.complaint(f"ptxas {refusal[:-6]}"))

    def test_tritons_refusal_is_judged_on_a_gpu_with_that_limit(self):
        log = "OutOfResources: out of resource: shared memory, Required: 131072, Hardware limit: "
        log = f"{log}101376. Reducing block sizes or `num_stages` may help.\n" * 2
        flags = [*self.flags(log), "--threads", 128]
        (row,) = self.answer("occupancy", *flags, status=1)["targets"]
        self.assertEqual((row["arch"], row["dynamic_bytes"]), ("sm_86", 131072))
        self.assertTrue(self.row(log, target="A100")["fits"])

    def test_an_ignored_setmaxnreg_gets_a_warning_with_its_cure(self):
        for code, cure in {7508: "__launch_bounds__", 7504: "-rdc", 7505: "-G"}.items():
            log = f"ptxas info    : (C{code}) Potential Performance Loss: 'setmaxnreg' ignored;\n"
            said = self.smemplan(
                "occupancy", *self.flags(log * 2 + entry()), "--threads", 32
            ).stderr
            self.assertRegex(said, f"^build.log:1:\\d+: warning: .*setmaxnreg.*{cure}")
            self.assertEqual(said.count("warning"), 1)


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
            # The log's __nv_static_ name shows that it is from before linking.
            self.assertEqual(self.usage(self.LOG, name, status=1)["kernel"], symbol)
            self.assertEqual(self.usage(self.LOG, symbol, status=1)["kernel"], symbol)

    def test_an_ambiguous_name_lists_its_matches(self):
        said = self.complaint(self.LOG, "scan")
        self.assertIn("ambiguous", said)
        self.assertIn(f"app::inner::scan<8> ({self.SYMBOLS[3]}), lib::scan", said)
        self.assertNotIn("gemm", said)

    def test_an_absent_or_unnamed_kernel_lists_all(self):
        for name in (None, "gem", "fast", "app", "ib::scan"):
            said = self.complaint(self.LOG, name)
            self.assertEqual([s for s in self.SYMBOLS if s not in said], [], name)
        self.assertIn("did you mean 'reduce'", self.complaint(self.LOG, "redcue"))
        self.assertIn("did you mean 'scan<8>'", self.complaint(self.LOG, "scan<9>"))
        many = "".join(entry(f"k{i}") for i in range(5000))
        self.assertIn("and 4,980 more", self.complaint(many))

    def test_each_target_takes_its_architectures_entry(self):
        archs = {"sm_80": 40, "sm_90": 48, "sm_90a": 56, "sm_100f": 64}
        log = "".join(entry(arch=arch, used=f"{n} registers") for arch, n in archs.items())
        for target, want in (archs | {"A100": 40, "H100": 56, "sm_100": 64}).items():
            self.assertEqual(self.usage(log, target=target)["registers"], want, target)
        for target, want in {"rtx3090": 40, "RTX 4090": 40, "B300": 64}.items():
            self.assertEqual(self.usage(log, target=target)["registers"], want, target)
        said = self.complaint(log, target="rtx5090")
        self.assertIn("sm_80, sm_90, sm_90a, sm_100f, but not for sm_120", said)

    def test_an_instance_by_its_arguments_or_a_glob(self):
        log = entry("_Z1kIdEvPT_", used="16 registers") + entry("_Z1kIfEvPT_", used="12 registers")
        for name, want in {"k<double>": 16, "k< float >": 12, "*doub*": 16}.items():
            self.assertEqual(self.usage(log, name)["registers"], want)

    def test_with_no_target_the_logs_architectures_are_judged(self):
        flags = self.flags(entry(arch="sm_80") + entry(arch="sm_90a") + entry(arch="sm_80"))
        file = self.write(LAYOUT)
        for command in (["plan", file], ["occupancy", "--threads", 64]):
            targets = self.answer(*command, *flags)["targets"]
            self.assertEqual([row["target"] for row in targets], ["sm_80", "sm_90a"])
        self.assertEqual(len(self.answer("check", file, *flags)["files"][0]["targets"]), 2)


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
