"""`check --header`."""

import json
import re
import shlex
import unittest
from pathlib import Path

from header_support import HeaderTest, buffer, with_buffer

FROZEN = Path(__file__).with_name("frozen")
LAYOUT = {
    "name": "k",
    "params": {"N": 64, "SPARE": 1},
    "block": 128,
    "targets": ["sm_80", "sm_90"],
    "phases": ["load", "mix", "store"],
    "buffers": [
        buffer("a", "N", live="load"),
        buffer("b", shape=[4, 16], live="store"),
        buffer("c", 8, "int", live="mix..store"),
    ],
}
RUNTIME = LAYOUT | {"runtime": ["N"], "require": {"assert": ["N < 100"]}}


def sealed(text):
    """A header's text with its checksum made right, as if another release had written it."""
    body = text[: text.rindex("\n * checksum ")]
    digest = 0xCBF29CE484222325
    for byte in body.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"{body}\n * checksum {digest:016x} */\n"


def repacked(text, size, **offsets):
    for name, offset in offsets.items():
        text = re.sub(rf"(\* buffer +\w+ {name}) \d+", rf"\1 {offset}", text)
    text = re.sub(r"(\* plan +)\w+", r"\g<1>0123456789abcdef", text)
    return sealed(re.sub(r"(\* bytes +)\d+", rf"\g<1>{size}", text))


class Staleness(HeaderTest):
    def test_changes_that_reach_the_header(self):
        self.header(LAYOUT)
        self.passes(LAYOUT)
        for layout, why in (
            (LAYOUT | {"name": "other"}, "another name"),
            (LAYOUT | {"params": {"N": 32, "SPARE": 1}}, "'a' has another"),
            (LAYOUT | {"params": {"N": 64, "SPARE": 2}}, "params"),
            (LAYOUT | {"params": {"N": 64}}, "params"),
            (LAYOUT | {"block": [64, 2]}, "block"),
            (LAYOUT | {"carveout": 50}, "carveout"),
            (LAYOUT | {"storage": "static"}, "storage"),
            (LAYOUT | {"static_bytes": "48 KiB"}, "opt in"),
            (LAYOUT | {"loops": ["load..store"]}, "conflict"),
            (LAYOUT | {"buffers": LAYOUT["buffers"][:2]}, "'c' is gone"),
            (LAYOUT | {"buffers": [*LAYOUT["buffers"], buffer("d", 0)]}, "'d' is new"),
            (LAYOUT | {"targets": ["sm_80", {"target": "sm_90", "params": {"N": 1}}]}, "for sm_90"),
            (with_buffer(LAYOUT, 0, type="int"), "'a' has another"),
            (with_buffer(LAYOUT, 0, stages=1), "'a' has another"),
            (with_buffer(LAYOUT, 1, shape=[16, 4]), "'b' has another"),
            (with_buffer(LAYOUT, 1, align=64), "alignment"),
            (with_buffer(LAYOUT, 1, conflicts=["a"]), "now they conflict"),
            (with_buffer(LAYOUT, 2, offset=1024), "moved"),
            (with_buffer(LAYOUT, 2, live="mix"), "moved"),
            (with_buffer(LAYOUT, 1, live="mix..store"), "handovers"),
            (RUNTIME, "'a' has another"),
        ):
            with self.subTest(why):
                self.stale(layout, why)

    def test_changes_that_do_not(self):
        self.header(LAYOUT)
        for layout in (
            json.dumps(LAYOUT, sort_keys=True, separators=(",", ":")),
            LAYOUT | {"description": "new", "registers": 40, "static_bytes": 64, "grid": 9},
            LAYOUT | {"targets": ["H100", "sm_75"], "require": {"assert": ["N > 1"]}},
            LAYOUT | {"params": {"SPARE": True, "N": "SPARE << 6"}},
            LAYOUT | {"buffers": [*reversed(LAYOUT["buffers"]), buffer("d", 1, when=False)]},
            with_buffer(LAYOUT, 0, type="f32", count=64, description="new"),
            with_buffer(LAYOUT, 1, conflicts=["c"]),
        ):
            self.passes(layout)

    def test_runtime_layouts_count_by_their_expressions(self):
        self.header(RUNTIME)
        self.passes(with_buffer(RUNTIME, 0, count="(N)"))
        self.stale(with_buffer(RUNTIME, 0, count="min(N, 64)"), "'a' has another")
        self.stale(RUNTIME | {"require": {"assert": ["N < 99"]}}, "an assert")
        self.stale(RUNTIME | {"grid": "N"}, "a grid")
        self.stale(RUNTIME | {"runtime": ["SPARE", "N"]}, "params")

    def test_a_new_conflict_counts_even_if_the_planned_case_has_room(self):
        buffers = [buffer("a", "N", live="load", offset=0), buffer("b", 1, live="mix", offset=512)]
        layout = RUNTIME | {"buffers": buffers}
        self.header(layout)
        self.stale(with_buffer(layout, 1, conflicts=["a"]), "order")

    def test_the_finding_points_at_the_buffer_and_gives_the_command(self):
        self.header(LAYOUT, "-t", "h100", "-D", "N=2 * 8", "--no-overlap")
        said = self.stale(
            with_buffer(LAYOUT, 2, count=9), "-t 'H100 SXM' -D 'N=2 \\* 8' --no-overlap -o k.h"
        )
        line = int(re.search(r"k\.smem\.json:(\d+):", said)[1])
        lines = (self.dir / "k.smem.json").read_text().splitlines()
        self.assertIn('"c"', "".join(lines[line - 1 : line + 1]))

    def test_it_is_judged_under_its_own_options(self):
        layout = LAYOUT | {"targets": ["sm_80", {"target": "sm_89", "params": {"SPARE": 5}}]}
        flags = ["-t", "sm_89", "-D", "N=7", "--prefix", "p", "--no-overlap", "--effort", "3"]
        self.header(layout, *flags)
        self.passes(layout)
        self.passes(layout | {"name": "other"}, "-t", "sm_75", "-D", "N=9")
        self.stale(LAYOUT, "params")
        self.stale(with_buffer(LAYOUT, 0, count=7) | {"params": {}}, "options no longer")

    def test_what_header_would_now_refuse_fails(self):
        plain = {"name": "k", "params": {"N": 1}, "buffers": [buffer("a", "N", "char")]}
        rule = {"require": {"assert": ["N < 9"]}}
        for flags, change, code in (
            (["-t", "sm_86", "-D", "N=100000"], {"static_bytes": 8000}, "too-large"),
            (["-D", "N=100000"], {"targets": ["sm_75"]}, "too-large"),
            (["-D", "N=9"], rule | {"targets": ["sm_80", "sm_90"]}, "assert"),
            ([], {"require": {"max_bytes": 0}}, "max-bytes"),
            ([], {"require": {"max_bytes": 0}, "targets": ["sm_80"]}, "max-bytes"),
        ):
            with self.subTest(change):
                self.header(plain, *flags)
                got = self.answer("check", self.write(plain | change), "--header", "k.h", status=1)
                self.assertEqual([each["code"] for each in got["files"][0]["findings"]], [code])
        self.header(plain, "-D", "N=70000")
        self.passes(plain)

    def test_a_log_can_show_that_the_opt_in_is_needed(self):
        layout = {"name": "k", "targets": ["sm_90"], "buffers": [buffer("a", 49152, "char")]}
        log = "ptxas info : Compiling entry function 'k' for 'sm_90'\n"
        log += "ptxas info : Used 8 registers, {} bytes smem\n"
        self.header(layout)
        self.passes(layout, "--ptxas", self.write(log.format(0), "log"))
        self.stale(layout, "set .static_bytes", "--ptxas", self.write(log.format(32), "log"))
        self.header(layout | {"static_bytes": 32})
        self.passes(layout | {"static_bytes": 32}, "--ptxas", "log")

    def test_the_command_suits_a_shell(self):
        name, header = self.write(LAYOUT, "a b/it's.json"), "a b/$x.h"
        self.smemplan("header", name, "-o", header)
        self.write(LAYOUT | {"block": 64}, name)
        got = self.answer("check", name, "--header", header, status=1)
        command = got["files"][0]["findings"][0]["message"].split("run: ")[1]
        self.assertEqual(shlex.split(command), ["smemplan", "header", name, "-o", header])

    def test_a_saved_device_is_not_needed_again(self):
        layout = with_buffer(LAYOUT, 0, count="arch")
        device = self.write({"name": "Some GPU", "arch": "sm_86"}, "gpu.json")
        self.header(layout, "-t", device)
        (self.dir / device).unlink()
        self.passes(layout)

    def test_a_header_with_no_target(self):
        layout = {key: value for key, value in LAYOUT.items() if key != "targets"}
        self.header(layout)
        self.passes(layout, "-t", "sm_75")
        self.stale(with_buffer(layout, 0, count="arch"), "needs a target", "-t", "sm_75")

    def test_edits(self):
        text = self.header(LAYOUT)
        for edited in (
            text.replace("#define K_C_BYTES", "#define K_C_BYTES 1 +"),
            text.replace("Do not edit", "Do edit"),
            text.replace("smemplan-record 1", "smemplan-record 2"),
            re.sub(r"(\* effort +)\d+", r"\g<1>5", text),
            f"\n{text}",
            f"{text}#undef K_THREADS\n",
            text[:-9],
            text[:200],
            "",
        ):
            self.write(edited, "k.h")
            self.stale(LAYOUT, "edited")

    def test_as_a_checkout_may_save_it(self):
        text = self.header(LAYOUT)
        for saved in text.replace("\n", "\r\n"), f"\ufeff{text}", text.rstrip():
            self.write(saved, "k.h")
            self.passes(LAYOUT)

    def test_a_missing_header_is_an_error(self):
        done = self.smemplan("check", self.write(LAYOUT), "--header", "none.h", status=2)
        self.assertIn("none.h", done.stdout + done.stderr)

    def test_other_wording_and_other_packing_pass(self):
        text = self.header(LAYOUT).replace("Do not edit", "Generated")
        text = text.replace("\n * bytes ", "\n * news     of a later release\n * bytes ")
        self.write(repacked(text, 1280, a=1024, b=32, c=0), "k.h")
        self.passes(LAYOUT)
        self.stale(LAYOUT | {"require": {"max_bytes": 1000}}, "1,280 bytes are too many")

    def test_offsets_that_were_never_right_fail(self):
        text = self.header(LAYOUT)
        self.write(repacked(text, 256, a=0, b=0, c=0), "k.h")
        self.stale(LAYOUT, "conflict")
        for offset in 258, -4, 2**63:
            self.write(repacked(text, offset + 32, a=0, b=0, c=offset), "k.h")
            self.stale(LAYOUT, "alignments|conflict")

    def test_a_later_form_of_record_is_not_guessed_at(self):
        self.write(
            sealed(self.header(LAYOUT).replace("smemplan-record 1", "smemplan-record 2")), "k.h"
        )
        done = self.smemplan("check", "k.smem.json", "--header", "k.h", status=2)
        self.assertIn("later smemplan", done.stdout + done.stderr)

    def test_frozen_headers(self):
        """Never write these again: they stand for the headers in users' repositories."""
        headers = sorted(FROZEN.glob("*.h.txt"))
        self.assertTrue(headers)
        for header in headers:
            layout = json.loads((FROZEN / f"{header.name.split('.')[0]}.json").read_text())
            self.write(header.read_bytes(), "k.h")
            self.passes(layout)
            self.stale(with_buffer(layout, 0, type="u8"), "has another")

    def test_frozen_headers_that_a_corrected_result_concerns(self):
        """Release 0.1 wrote these."""

        def layout_of(name):
            self.write((FROZEN / f"corrected/{name}.h.txt").read_bytes(), "k.h")
            return (FROZEN / f"corrected/{name}.json").read_text()

        self.passes(layout_of("wide_swizzle"))
        self.stale(layout_of("narrow_swizzle"), "has another type, size or shape")
        self.stale(layout_of("any_width"), "too few bytes at run time")
        self.stale(layout_of("any_alignment"), "does not test the accesses")
        self.stale(layout_of("guarded"), "does not test the accesses")
        self.stale(layout_of("barriers"), "too few barriers")
        for name in "narrow_swizzle", "any_width", "any_alignment", "barriers":
            layout = layout_of(name)
            self.header(layout)
            self.passes(layout)

    def test_a_new_refill_or_run_time_access_counts(self):
        layout = {"phases": ["p", "q"], "buffers": [buffer("a", 4)]}
        self.header(layout)
        self.stale(with_buffer(layout, 0, fresh=["q"]), "refills")
        self.passes(with_buffer(layout, 0, access=[{"index": [0]}]))
        self.header(RUNTIME)
        self.stale(with_buffer(RUNTIME, 0, access=[{"index": ["lane"]}]), "an access")


if __name__ == "__main__":
    unittest.main()
