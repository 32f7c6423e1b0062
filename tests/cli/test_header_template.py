"""A template's struct under host compilers: its members, its static_asserts and its staleness."""

import unittest

import test_out_of_memory
from header_support import STRICT, HeaderTest, buffer, macros_of, with_buffer
from support import ROOT

TEMPLATE = {
    "name": "k",
    "types": {"T": "half"},
    "params": {"BM": 128, "STAGES": 3, "WIDE": "BM * 2", "BK": 32},
    "template": ["T", "BM", "STAGES"],
    "instances": [{"T": "float", "BM": 64}, {"BM": 256, "STAGES": 1}],
    "block": 128,
    "phases": ["main", "store"],
    "require": {"assert": ["BM % 4 == 0"]},
    "buffers": [
        buffer("a", kind="T", shape=["BM", "BK"], stages="STAGES", live="main"),
        buffer("c", shape=["BM", 40], live="store"),
        buffer("full", "STAGES", "mbarrier", when="STAGES > 1"),
    ],
}


def over_n(*buffers, **keys):
    return {"name": "k", "params": {"N": 4}, "template": ["N"], "buffers": list(buffers)} | keys


class Members(HeaderTest):
    def holds(self, *conditions, before=""):
        asserts = "".join(f'static_assert({each}, "");\n' for each in conditions)
        source = self.write(f'{before}\n#include "k.h"\n{asserts}', "use.cpp")
        for compiler in "g++", "clang++":
            self.assertEqual(
                self.command(compiler, "-std=c++14", *STRICT, "-fsyntax-only", source), ""
            )

    def refuses(self, layout, arguments, *complaints, before=""):
        self.header(layout)
        uses = "".join(f"k_smem<{each}> x{i};\n" for i, each in enumerate(arguments))
        source = self.write(f'{before}\n#include "k.h"\n{uses}', "use.cpp")
        said = self.command("g++", "-std=c++14", "-fsyntax-only", source, fails=True)
        errors = [line for line in said.splitlines() if "error:" in line]
        self.assertEqual(len(errors), len(complaints), said)
        for error, complaint in zip(errors, complaints, strict=True):
            self.assertRegex(error, f"static assertion failed: .*{complaint}")

    def test_members_and_accessors(self):
        self.header(TEMPLATE)
        self.compiles("""
            #include "k.h"
            #ifdef __cplusplus
            using Own = k_smem<short, 128, 3>;
            using Other = k_smem<double, 8, 5>;
            static_assert(Own::bytes == 24600 && Own::launch_bytes == 24600, "");
            static_assert(Own::threads == 128, "");
            static_assert(k_smem<short, 256, 1>::bytes == 40960, "");
            static_assert(k_smem<short, 256, 1>::full_bytes == 0, "");
            static_assert(Other::a_row_stride == 32 && Other::a_stage_stride == 2048, "");
            static_assert(Other::bytes == 10280 && Other::align == 8, "");
            static_assert(k_smem<k_four_bits, 8, 1>::a_bytes == 128, "");
            static_assert(k_smem<const k_four_bits, 8, 1>::a_bytes == 128, "");
            alignas(8) static unsigned char base[Other::bytes];
            int main() {
                double *a = Other::a(base, 2);
                return (unsigned char *)a != base + Other::a_offset + 4096;
            }
            #endif
            int x;\n""")
        self.command("g++", "-xc++", "use.c", "-o", "use")
        self.command("use")

    def test_macros_that_an_argument_could_change_are_left_out(self):
        wanted = {"SMEM_ALIGN": 8, "THREADS": 128, "PARAM_BK": 32}
        wanted |= {"BLOCK_X": 128, "BLOCK_Y": 1, "BLOCK_Z": 1}
        self.assertEqual(macros_of(self.header(TEMPLATE)), {f"K_{k}": v for k, v in wanted.items()})

    def test_with_runtime_params(self):
        layout = over_n(buffer("a", shape=["ROWS", "N"]), buffer("b", "N", "char"))
        layout |= {"params": {"N": 4, "ROWS": 2}, "runtime": ["ROWS"]}
        self.header(layout | {"require": {"assert": ["ROWS % N != 2 || N == 4"]}})
        self.holds(
            "k_smem<4>::layout_for(2).bytes == 36",
            "k_smem<8>::layout_for(3).bytes == 104 && k_smem<8>::a_row_stride == 8",
            "k_smem<8>::layout_for(2).bytes == -1 && k_smem<8>::b_bytes == 8",
            "sizeof(*k_smem<8>::a(nullptr, k_layout())) == 4",
        )
        self.refuses(layout, ["-1"], "buffer '[ab]' has a size that is negative")

    def test_the_launch(self):
        layout = over_n({"name": "acc", "space": "tensor", "columns": "N * 10", "stages": 2})
        layout |= {"block": 256, "cluster": ["N / 2", 2], "warpgroups": [24, "N * 8 + 128"]}
        layout |= {"registers": 128, "carveout": "N", "targets": ["sm_100a"]}
        self.header(layout)
        self.holds(
            "k_smem<4>::tmem_columns == 128 && k_smem<2>::tmem_columns == 64",
            "k_smem<6>::acc_stage_stride == 60 && k_smem<6>::acc_columns == 120",
            "k_smem<6>::cluster_x == 3 && k_smem<6>::cluster_y == 2 && k_smem<6>::cluster_z == 1",
            "k_smem<13>::warpgroup_1_registers == 232",
        )
        self.refuses(layout, ["14", "17", "1"], "would hang", "steps of 8", "'cluster'")
        self.refuses(layout | {"warpgroups": [0, 0]}, ["26"], "512 columns")

    def test_automatic_padding_keeps_other_rows_aligned_and_odd(self):
        access = [{"index": ["lane", 0], "bytes": 16}]
        self.header(over_n(buffer("a", shape=[32, "N * 8"], pad="auto", access=access)))
        self.holds("k_smem<4>::a_row_stride == 36", "k_smem<7>::a_row_stride == 60")

    def test_a_ctype_may_name_the_arguments(self):
        types = {"S": {"fields": [{"type": "int", "count": "N"}], "ctype": "Row<N>"}}
        layout = over_n(buffer("a", 2, "S"), types=types)
        row = "template <int N> struct Row { int x[N == 9 ? 1 : N]; };"
        self.header(layout)
        self.holds("sizeof(*k_smem<5>::a(nullptr)) == 20 && k_smem<5>::bytes == 40", before=row)
        self.refuses(layout, ["9"], "another size", before=row)

    def test_a_types_name_need_not_be_an_identifier(self):
        name = 'my row */\n"'
        types = {name: {"fields": [{"type": "int", "count": "N"}]}}
        self.header(over_n(buffer("a", 2, name), types=types))
        self.holds("k_smem<5>::bytes == 40")

    def test_a_failed_rule_is_named(self):
        wide = "struct alignas(2048) Wide {};"
        arguments = ["short, 6, 2", "short, -4, 2", "Wide, 4, 2", "short, 1 << 28, 2"]
        complaints = ["assert failed: BM % 4 == 0", "buffer 'a'", "at most 1024", "for an int"]
        self.refuses(TEMPLATE, arguments, *complaints, before=wide)
        pinned = over_n(buffer("a", "N", offset=0), buffer("b", offset="64 + N % 2"))
        self.refuses(pinned, ["18", "5"], "'b' must start at its offset", "not a multiple")
        read = over_n(buffer("a", shape=[2, "N"], access=[{"index": [1, 0], "bytes": 16}]))
        self.refuses(read, ["5"], "access of 'a' is misaligned")
        self.refuses(over_n(buffer("a", "N"), require={"max_bytes": 20}), ["6"], "max_bytes")

    def test_names_that_stand_alone(self):
        for layout, name in (
            (over_n(buffer("class")), "class"),
            (over_n(buffer("bytes")), "k_smem::bytes"),
            (over_n(buffer("N")), "k_smem::N"),
            (over_n(buffer("a"), buffer("a_bytes")), "k_smem::a_bytes"),
            (over_n(params={"base": 1}, template=["base"]), "k_smem::base"),
        ):
            self.assertRegex(self.refused("header", self.write(layout)), rf"json:\d+.*\b{name}\b")
        self.header(over_n(*(buffer(name, "N") for name in ("base", "stage", "top", "all", "ok"))))
        self.holds("k_smem<1>::bytes == 20")

    def test_an_argument_must_fit_an_int(self):
        self.header(over_n(), "-D", f"N={2**31 - 1}")
        self.assertIn("fit in an int", self.refused("header", "k.smem.json", "-D", f"N={2**31}"))

    def test_an_instance_with_a_problem_gets_no_header(self):
        layout = self.write(TEMPLATE | {"instances": [{"BM": 1024}]})
        said = self.smemplan("header", layout, "-t", "sm_86", status=1).stderr
        self.assertRegex(said, "instance 0 <half, 1024, 3>: .*too-large")

    def test_targets_must_agree_on_other_arguments_too(self):
        layout = over_n(buffer("a", "N > 4 ? arch : 1"), targets=["sm_80", "sm_90"])
        self.assertIn("differ", self.refused("header", self.write(layout)))
        entries = ["sm_80", {"target": "sm_90", "params": {"M": "N"}}]
        layout = over_n(buffer("a", "M"), params={"N": 4, "M": 4}, targets=entries)
        self.assertIn("differ", self.refused("header", self.write(layout)))


class Staleness(HeaderTest):
    def test_changes_that_reach_the_header(self):
        self.header(TEMPLATE)
        plain = {k: v for k, v in TEMPLATE.items() if k not in ("template", "instances")}
        rarely = [{"phase": "main", "when": "BM == 4"}, "store"]
        for layout, why in (
            (plain, "no longer a template"),
            (TEMPLATE | {"template": ["BM", "T", "STAGES"]}, "no plan for"),
            (TEMPLATE | {"instances": TEMPLATE["instances"][:1]}, "instances have changed"),
            (TEMPLATE | {"instances": [{"BM": 32}]}, "no plan for <half, 32, 3>"),
            (TEMPLATE | {"require": {"assert": ["BM % 8 == 0"]}}, "other instances"),
            (TEMPLATE | {"params": TEMPLATE["params"] | {"WIDE": "BM + BM"}}, "other instances"),
            (with_buffer(TEMPLATE, 0, type="half"), "in <float, 64, 3>, buffer 'a' has another"),
            (with_buffer(TEMPLATE, 1, shape=["max(BM, 8)", 40]), "other instances"),
            (with_buffer(TEMPLATE, 1, live=rarely), "other instances"),
            (with_buffer(TEMPLATE, 2, when="STAGES > 2"), "other instances"),
        ):
            with self.subTest(why):
                self.stale(layout, why)
        self.header(plain)
        self.stale(TEMPLATE, "now a template")

    def test_changes_that_do_not(self):
        self.header(TEMPLATE)
        for layout in (
            TEMPLATE | {"description": "new", "registers": 40},
            TEMPLATE | {"instances": TEMPLATE["instances"][::-1]},
            TEMPLATE | {"buffers": TEMPLATE["buffers"][::-1]},
            with_buffer(TEMPLATE, 1, shape=["(BM)", "BK + 8"], type="f32"),
        ):
            self.passes(layout)


class OutOfMemory(HeaderTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_a_template_and_its_check(self):
        layout = ROOT / "tests/fuzz/seeds/header/template.json"
        self.smemplan("header", layout, "-o", "k.h")
        self.fail_each("header", layout, "--trace")
        self.fail_each("check", layout, "--header", "k.h", "-f", "json")

    def test_a_header_of_the_first_release(self):
        layout = ROOT / "tests/cli/frozen/corrected/wide_swizzle.json"
        self.fail_each("check", layout, "--header", layout.with_suffix(".h.txt"), "-f", "json")


if __name__ == "__main__":
    unittest.main()
