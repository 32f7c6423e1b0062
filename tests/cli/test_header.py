"""`header`: its figures, its names, its comments and its refusals."""

import json
import os
import re
import shlex
import shutil
import subprocess
import unittest

from header_support import HOST_COMPILERS, HeaderTest, buffer, macros_of
from support import BINARY, ROOT

TILES = {
    "name": "k",
    "params": {"N": 64, "SHIFT": -3, "HUGE": "1 << 40"},
    "block": [32, 4],
    "phases": ["load", "store"],
    "buffers": [
        buffer("tile", kind="half", shape=["N", 32], pad=8, stages=3, align=128, live="load"),
        buffer("tma", kind="half", shape=[8, 64], swizzle=128, live="load"),
        buffer("out", kind="float4", count="N", live="store"),
        buffer("part", 4, "int", alias={"of": "out", "offset": 32}),
        buffer("absent", 1, when=False),
    ],
}


def named(*names, **keys):
    return {"name": "k", "buffers": [buffer(name, 4) for name in names]} | keys


class Figures(HeaderTest):
    def test_macros_are_the_plans(self):
        macros = macros_of(self.header(TILES))
        plan = self.plan(TILES)
        for each in plan["buffers"]:
            self.assertEqual(macros.pop(f"K_{each['name'].upper()}_OFFSET"), each["offset"])
            self.assertEqual(macros.pop(f"K_{each['name'].upper()}_BYTES"), each["bytes"])
        wanted = {"SMEM_BYTES": 16384, "LAUNCH_BYTES": 16384, "SMEM_ALIGN": 1024, "NEEDS_OPT_IN": 0}
        wanted |= {"THREADS": 128, "BLOCK_X": 32, "BLOCK_Y": 4, "BLOCK_Z": 1}
        wanted |= {"PARAM_N": 64, "PARAM_SHIFT": -3, "PARAM_HUGE": 1 << 40}
        wanted |= {"TILE_ROW_STRIDE": 40, "TILE_STAGE_STRIDE": 5120, "TMA_STAGE_STRIDE": 1024}
        wanted |= {"OUT_ROW_STRIDE": 64, "OUT_STAGE_STRIDE": 1024}
        wanted |= {"PART_ROW_STRIDE": 4, "PART_STAGE_STRIDE": 16}
        self.assertEqual(macros, {f"K_{name}": value for name, value in wanted.items()})

    def test_accessors_point_at_the_buffers(self):
        self.header(TILES)
        self.compiles("""
            #include "k.h"
            #include "k.h"
            static unsigned char base[K_SMEM_BYTES];
            int main(void) {
                uint16_t *tile = k_tile(base, 2);
                int *part = k_part(base);
                return (unsigned char *)tile != base + K_TILE_OFFSET + 2 * 5120 ||
                       (unsigned char *)part != (unsigned char *)(k_out(base) + 2);
            }\n""")
        self.command("gcc", "use.c", "-o", "use")
        self.command("use")

    def test_opt_in_counts_static_bytes(self):
        for static, wanted in (0, 0), (1, 1):
            layout = {"static_bytes": static, "buffers": [buffer("a", 12288)]}
            self.assertEqual(macros_of(self.header(layout))["K_NEEDS_OPT_IN"], wanted)

    def test_static_storage_launches_with_no_bytes(self):
        macros = macros_of(self.header(named("a", storage="static")))
        self.assertEqual((macros["K_SMEM_BYTES"], macros["K_LAUNCH_BYTES"]), (16, 0))

    def test_handovers_are_comments(self):
        text = self.header(TILES)
        handovers = self.plan(TILES)["handovers"]
        self.assertTrue(handovers)
        for each in handovers:
            self.assertIn(f"{each['from']} -> {each['to']}: after load, before store", text)
        self.assertNotIn(" -> ", self.header(TILES, "--no-overlap"))

    def test_every_point_and_refill_is_listed(self):
        buffers = [buffer("a", live=["p", "r"], fresh=True), buffer("b", live="q", fresh=True)]
        buffers.append(buffer("c", fresh=["p"]))
        text = self.header({"phases": ["p", "q", "r"], "loops": ["p..r"], "buffers": buffers})
        self.assertEqual(
            sorted(re.findall(r"^ \*   (.*: after .*)$", text, re.MULTILINE)),
            [
                "a -> b: after p, before q; needs barrier",
                "a is written anew: after r, before p comes round again",
                "b -> a: after q, before r; needs barrier",
                "c is written anew: after r, before p comes round again",
            ],
        )

    def test_assumed_sizes_are_asserted(self):
        """Under Windows `long` has 4 bytes, and under a 32-bit compiler so has a pointer."""
        windows, narrow = "--target=x86_64-pc-windows-msvc", "--target=i386-linux-gnu"
        fields = {"s": {"fields": [{"type": "long2"}]}}
        for layout, target, complaint in (
            ({"buffers": [buffer("a", 4, "long")]}, windows, "takes long to be 8"),
            ({"buffers": [buffer("a", "sizeof(long)")]}, windows, "takes long to be 8"),
            ({"types": fields, "buffers": [buffer("a", 4, "s")]}, windows, "takes long to be 8"),
            ({"buffers": [buffer("a", 4, "size_t")]}, narrow, "takes void * to be 8"),
            ({"buffers": [buffer("a", 4, "long long")]}, windows, ""),
        ):
            self.header(layout)
            for language in "-xc", "-xc++":
                flags = [language, target, "-ffreestanding", "-fsyntax-only"]
                said = self.command("clang", *flags, "k.h", fails=bool(complaint))
                self.assertIn(complaint, said)

    def test_prepare_cannot_lower_what_another_thread_has_set(self):
        """The fake CUDA lets a larger launch prepare in the middle of a smaller one."""
        self.header({"params": {"N": 1}, "runtime": ["N"], "buffers": [buffer("a", "N", "char")]})
        source = """
            #define CUDART_VERSION 13000
            enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
            enum { cudaDevAttrMaxSharedMemoryPerBlockOptin };
            enum { cudaFuncAttributeMaxDynamicSharedMemorySize };
            struct cudaFuncAttributes { long sharedSizeBytes; int maxDynamicSharedSizeBytes; };
            static int size = 49152, calls;
            static cudaError_t cudaGetDevice(int *);
            static cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *now, const void *)
            { *now = {16, size}; return cudaSuccess; }
            static cudaError_t cudaDeviceGetAttribute(int *limit, int, int)
            { *limit = 100000; return cudaSuccess; }
            static cudaError_t cudaFuncSetAttribute(const void *, int, int value)
            { size = value; return value <= 100000 - 16 ? cudaSuccess : cudaErrorInvalidValue; }
            #include "k.h"
            static cudaError_t cudaGetDevice(int *)
            { return calls++ ? cudaSuccess : k_prepare(&calls, k_layout_for(90000)); }
            int main()
            { return k_prepare(&calls, k_layout_for(60000)) || calls != 2 || size < 90000; }
            """
        self.command("g++", self.write(source, "use.cpp"), "-o", "use")
        self.command("use")

    def test_every_example_compiles(self):
        paths = sorted(ROOT.glob("examples/**/*.smem.json"))
        self.assertTrue(paths)
        for i, path in enumerate(paths):
            target = "sm_100a" if '"tensor"' in path.read_text() else "sm_90a"
            self.smemplan("header", path, "-t", target, "--prefix", f"e{i}", "-o", f"e{i}.h")
        self.compiles("".join(f'#include "e{i}.h"\n' for i in range(len(paths))) + "int x;\n")

    def test_no_buffers(self):
        self.assertEqual(macros_of(self.header(named()))["K_SMEM_BYTES"], 0)
        self.compiles('#include "k.h"\nint x;\n')

    def test_ctype_is_held_to_the_layout(self):
        types = {
            "pair": {"size": 8, "align": 4, "ctype": "my::Pair"},
            "blob": {"size": 4, "align": 4},
        }
        self.header({"types": types, "buffers": [buffer("p", 2, "pair"), buffer("b", 2, "blob")]})
        use = """
            #ifdef __cplusplus
            namespace my { struct Pair { %s; }; }
            #endif
            #include "k.h"
            #ifdef __cplusplus
            my::Pair *(*pairs)(void *) = k_p;
            #endif
            void *(*blobs)(void *) = k_b;\n"""
        self.compiles(use % "int a, b")
        for fields, complaint in ("int a, b, c", "another size"), ("double a", "aligns p less"):
            source = self.write(use % fields, "use.c")
            self.assertIn(complaint, self.command(*HOST_COMPILERS[2], "-c", source, fails=True))


class Targets(HeaderTest):
    def test_with_no_target_some_gpu_must_launch_it(self):
        layout = {"buffers": [buffer("a", "1024 KiB", "char")]}
        self.assertIn("no GPU can", self.smemplan("header", self.write(layout), status=1).stderr)
        layout = {"buffers": [buffer("a", "256 KiB", "char")]}
        done = self.smemplan("header", self.write(layout))
        self.assertEqual(macros_of(done.stdout)["K_SMEM_BYTES"], 1 << 18)
        self.assertIn("warning", done.stderr)
        done = self.smemplan("header", self.write(layout | {"require": {"max_bytes": 9}}), status=1)
        self.assertEqual(done.stdout, "")

    def test_arch_needs_a_target(self):
        layout = {"params": {"N": 1}, "buffers": [buffer("a", "N")]}
        self.assertIn("-t", self.refused("header", self.write(layout), "-D", "N=arch"))
        self.assertEqual(
            macros_of(self.header(layout, "-D", "N=arch", "-t", "8.6"))["K_A_BYTES"], 344
        )

    def test_targets_must_agree(self):
        layout = named("a", params={"N": 1}, targets=["sm_80", "sm_90"])
        self.header(layout)
        layout["targets"].append({"target": "sm_89", "params": {"N": 2}})
        self.assertRegex(self.refused("header", self.write(layout)), "sm_80 and sm_89 differ.*-t")
        self.assertEqual(macros_of(self.header(layout, "-t", "RTX 4090"))["K_PARAM_N"], 2)

    def test_two_saved_devices_of_one_name_keep_their_own_params(self):
        gpus = [self.write({"name": "GPU", "arch": "sm_90"}, f"{i}.json") for i in range(2)]
        entries = [{"target": gpu, "params": {"N": i + 2}} for i, gpu in enumerate(gpus)]
        layout = named("a", params={"N": 1}, targets=entries)
        self.assertEqual(macros_of(self.header(layout, "-t", gpus[1]))["K_PARAM_N"], 3)
        self.passes(layout)

    def test_prefixes_live_together_and_one_prefix_clashes(self):
        self.header(TILES, "--prefix", "big", to="a.h")
        self.header(TILES, "--prefix", "Small", "-D", "N=8", to="b.h")
        both = '#include "a.h"\n#include "b.h"\n'
        self.compiles(
            both + "int x[BIG_PARAM_N - SMALL_PARAM_N]; int *(*f)(void *) = Small_part;\n"
        )
        self.header(TILES, "--prefix", "big", "-D", "N=8", to="b.h")
        self.assertIn("redefin", self.command("gcc", "-c", self.write(both, "use.c"), fails=True))


class Output(HeaderTest):
    def test_unchanged_file_is_untouched_however_paths_are_spelled(self):
        self.write(TILES, "sub dir/k.smem.json")
        self.smemplan("header", "sub dir/k.smem.json", "-o", "k.h")
        os.utime(self.dir / "k.h", (1000, 1000))
        self.smemplan("header", self.dir / "sub dir/./k.smem.json", "-o", self.dir / "k.h")
        self.assertEqual((self.dir / "k.h").stat().st_mtime, 1000)

    def test_the_commands_write_the_same_header_again(self):
        """The header's own is for its folder, and that of `check` for the working folder."""
        name = self.write(named("a", params={"N": "arch"}), "top/in put/k.smem.json")
        gpu = {"name": "NVIDIA H100 80GB HBM3", "arch": "sm_90"}
        flags = ["-t", self.write(gpu, "top/gpus/it's.json"), "-D", "N=arch + 1", "--effort", "7"]
        (self.dir / "top/out/deep").mkdir(parents=True)
        self.smemplan("header", self.dir / name, *flags, "-o", "top/out/deep/k.h")
        shutil.move(self.dir / "top", self.dir / "moved")
        header = self.dir / "moved/out/deep/k.h"
        text = header.read_text()

        def again(command, folder):
            header.unlink()
            subprocess.run([BINARY, *shlex.split(command)[1:]], cwd=folder, check=True)
            return header.read_text()

        self.assertEqual(again(text.splitlines()[2].lstrip(" *"), header.parent), text)
        name = self.write(named("b", params={"N": 1}), "moved/in put/k.smem.json")
        got = self.answer("check", name, "--header", "moved/out/deep/k.h", status=1)
        command = got["files"][0]["findings"][0]["message"].split("run: ")[1]
        self.assertIn("moved/gpus/it's.json", shlex.split(command))
        self.assertEqual(again(command, self.dir).splitlines()[2], text.splitlines()[2])

    def test_failed_run_leaves_the_old_file(self):
        old = self.header(TILES)
        pinned = {"buffers": [buffer("a", 4, offset=0), buffer("b", 4, offset=4)]}
        for layout, status in (
            (TILES | {"params": {"N": 4096}, "targets": ["sm_80"]}, 1),
            (TILES | {"require": {"assert": ["N < 0"]}}, 1),
            (pinned, 1),
            (named("smem"), 2),
            ("{", 2),
        ):
            done = self.smemplan("header", self.write(layout), "-o", "k.h", status=status)
            self.assertRegex(done.stderr, r"k\.smem\.json:\d+:\d+: error")
            self.assertEqual((self.dir / "k.h").read_text(), old)


class Names(HeaderTest):
    def test_collisions(self):
        runtime = {"params": {"N": 1}, "runtime": ["N"]}
        ctype = {"t": {"size": 4, "align": 4, "ctype": "k_a"}}
        for layout, name in (
            (named("smem"), "K_SMEM_BYTES"),
            (named("Launch"), "K_LAUNCH_BYTES"),
            (named("prepare"), "k_prepare"),
            (named("impl_same"), "k_impl_same"),
            (named("layout", **runtime), "k_layout"),
            (named("layout_for", **runtime), "k_layout_for"),
            (named("a", params={"n": 1, "N": 2}), "K_PARAM_N"),
            (named("param_n", params={"N_BYTES": 1}), "K_PARAM_N_BYTES"),
            (named("THREADS", name="K"), "K_THREADS"),
            (named("cast", name="static"), "static_cast"),
            (named("t", name="size"), "size_t"),
            (named("a", types=ctype), "k_a"),
            (runtime | {"buffers": [buffer("smem", "N")]}, "K_SMEM_BYTES"),
            (runtime | {"buffers": [buffer("impl_mul", "N")]}, "k_impl_mul"),
        ):
            with self.subTest(name):
                message = self.refused("header", self.write(layout))
                self.assertRegex(message, rf"k\.smem\.json:\d+:\d+: error: .*\b{name}\b")
                self.assertIn("collide", message)

    def test_bad_prefixes(self):
        for prefix in "", "2d", "a-b", "a b", "*/", "é":
            self.assertIn("prefix", self.refused("header", self.write(TILES), "--prefix", prefix))

    def test_a_file_name_in_another_script_gives_a_prefix(self):
        self.smemplan("header", self.write({"buffers": [buffer("a")]}, "ядро.json"), "-o", "k.h")
        self.compiles('#include "k.h"\nint x;\n')

    def test_keywords_and_the_headers_own_words_are_fine(self):
        words = "int class template restrict _Bool asm base stage bytes ok top NULL errno linux a"
        layout = {
            "params": dict.fromkeys([*words.split(), "layout"], 2),
            "runtime": [*words.split(), "layout"],
            "buffers": [buffer(word, word, stages=2) for word in words.split()],
        }
        for name in "k", "int", "end", "layout":
            self.header(layout | {"name": name})
            self.compiles('#include <errno.h>\n#include "k.h"\nint x;\n')


class Comments(HeaderTest):
    def test_users_text_stays_a_comment(self):
        escapes = [
            "*/",
            "/*",
            "*\\\n/",
            "*??/\n/",
            "\\",
            "\\ ",
            "??/",
            "*\r/",
            "*/*/",
            "**//",
            "\n",
        ]
        escapes += ["\u2028", "\u202e", "\x1b[2J", "$ @ %s %n", "\n/* smemplan-record 9", "日本"]
        escapes += ["x" * 90 + " *\\ /" + "y" * 90]
        texts = [f"{text}\n#error loose\n{text} int loose = {text}" for text in escapes]
        layout = {
            "name": "k",
            "description": " ".join(texts),
            "phases": [f"p{i} {text}" for i, text in enumerate(texts)],
            "buffers": [
                buffer(f"b{i}", 4, live=f"p{i} {text}", description=text)
                for i, text in enumerate(texts)
            ],
        }
        device = {"name": "*/ #error loose\n??/", "arch": "sm_90"}
        name = self.write(layout, "??/ *\\\n.smem.json")
        self.smemplan("header", name, "-t", self.write(device, "gpu.json"), "-o", "k.h")
        text = (self.dir / "k.h").read_text(encoding="utf-8")
        self.assertIn("日本", text)
        self.assertIn("$ @ %s %n", text)
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\u2028\u202e]| \n")
        self.compiles('#include "k.h"\nint x;\n')
        self.assertNotIn("loose", self.command("gcc", "-std=c11", "-E", "use.c"))
        self.smemplan("check", name, "-t", "sm_90", "--header", "k.h")

    def test_defines_stay_a_comment(self):
        layout = json.dumps(named("a", params={"N": 1}))
        self.header(layout, "-D", "N=2*3/1 ?\t4\n:5")
        self.compiles('#include "k.h"\nint x[K_PARAM_N == 4];\n')
        self.smemplan("check", "k.smem.json", "-t", "sm_90", "--header", "k.h")


if __name__ == "__main__":
    unittest.main()
