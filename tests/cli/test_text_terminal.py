"""The text reports keep to what the terminal can show, whatever the layout holds."""

import contextlib
import os
import pty
import re
import subprocess
import termios
import unicodedata
import unittest

from report_support import (
    ATTENTION,
    HOSTILE_DEVICE,
    KERNELS,
    buffer,
    hostile_layout,
    layout,
    random_layout,
)
from support import BINARY, CliTest

COLOR = re.compile(r"\x1b\[[\d;]*m")
SWEEP = ("occupancy", "-t", "sm_86,sm_90", "--threads", "96", "--dynamic", "60000", "--sweep")


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


class Terminal(CliTest):
    def piped(self, *args, width=80, locale="C.UTF-8"):
        env = {"COLUMNS": str(width), "LC_ALL": locale}
        return self.smemplan(*args, env=env, status=(0, 1)).stdout

    def on_tty(self, *args, width=80, **env):
        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, width))
        kept = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS")}
        env = kept | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"} | env
        shown = b""
        with subprocess.Popen([BINARY, *args], stdout=slave, cwd=self.dir, env=env) as process:
            os.close(slave)
            with contextlib.suppress(OSError):  # how Linux reports a terminal's end
                while chunk := os.read(master, 65536):
                    shown += chunk
        os.close(master)
        self.assertIn(process.returncode, (0, 1))
        return shown.decode().replace("\r\n", "\n")

    def test_the_table_of_targets_stays_whole_in_80_columns(self):
        flags = ("-t", "H100,A100", "--threads", 128, "--registers", 32, "--cooperative")
        self.assertRegex(self.piped("occupancy", *flags), "occupancy +resident +limited by\n")

    def test_a_sweep_repeats_no_row(self):
        flags = ("-t", "H100", "--threads", 64, "--cluster", 2, "--sweep", "shared")
        self.assertRegex(self.piped("occupancy", *flags), r" 0 +24,832 +8 +16 +25% +clusters")

    def assert_within(self, text, width):
        for line in text.splitlines():
            self.assertLessEqual(columns(line), width, text)
            self.assertEqual(line, line.rstrip(), text)

    def test_colour_only_on_a_terminal_and_it_changes_no_text(self):
        for args in (("plan", ATTENTION), (*SWEEP, "shared")):
            plain, colored = self.piped(*args), self.on_tty(*args)
            self.assertNotIn("\x1b", plain)
            self.assertRegex(colored, COLOR)
            self.assertEqual(COLOR.sub("", colored), plain)
            self.assertEqual(self.on_tty(*args, NO_COLOR="1"), plain)
            for line in colored.splitlines():
                self.assertIn(COLOR.findall(line)[-1:], ([], ["\x1b[0m"]), "colour runs on")

    def test_the_terminals_own_width_is_used(self):
        text = self.on_tty("plan", ATTENTION, width=52, NO_COLOR="1")
        self.assertEqual(text, self.piped("plan", ATTENTION, width=52))
        self.assert_within(text, 52)

    def test_no_line_is_too_wide(self):
        for seed in range(40):
            name = self.write(random_layout(seed))
            for width in (40, 41 + seed, 160):
                self.assert_within(self.piped("plan", name, "--effort", 5, width=width), width)
        for axis in ("threads", "registers", "shared"):
            for width in (40, 71, 160):
                self.assert_within(self.piped(*SWEEP, axis, width=width), width)

    def test_a_narrow_report_loses_no_figure(self):
        def figures(width):
            return set(re.findall(r"\d+,\d\d\d", self.piped("plan", ATTENTION, width=width)))

        self.assertEqual(figures(40), figures(160))

    def test_the_call_is_valid_c_at_any_width(self):
        call = "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 98320);"
        for width in (40, 51, 52, 60, 80, 100):
            text = self.piped("plan", ATTENTION, width=width)
            self.assertIn(call, " ".join(text.replace("\\\n", "").split()))

    def test_only_ascii_is_drawn_outside_utf8(self):
        over = layout(
            buffer("a", 300_000, ["one", "three"], offset=0),
            buffer("b", 8, "two", offset=8),
            buffer("c", 8, "four", offset=8),
            phases=["one", "two", "three", "four"],
            loops=["one..four"],
            concurrent=[["one", "two"]],
        )
        for args in (("plan", ATTENTION), ("plan", self.write(over)), (*SWEEP, "threads")):
            text = self.piped(*args, locale="C")
            self.assertTrue(text.isascii(), text)

    def test_a_box_has_its_edges_on_the_lines_of_its_offsets(self):
        self.assertTrue(KERNELS)
        for path in [ATTENTION, *KERNELS]:
            plan = self.answer("plan", path, "-t", "sm_90", status=(0, 1))["targets"][0]
            text = self.piped("plan", path, "-t", "sm_90", width=200).split("\nTensor memory")[0]
            lines = [line for line in text.splitlines() if re.match(r" +[\d,]+ +[┌├└│]", line)]
            at = {int(line.split()[0].replace(",", "")): line for line in lines}
            for b in plan["buffers"]:
                if not b["bytes"] or re.search(rf"\n  {b['name']} .*, inside ", text):
                    continue
                top, bottom = at[b["offset"]], at[b["offset"] + b["bytes"]]
                left = re.search(rf"[┌├┬┼] ?{b['name']}\b", top).start()
                self.assertRegex(bottom[left:], r"^([└├┴┼]| ?\w)", text)  # or a name over it

    def test_the_map(self):
        buffers = [
            buffer("a", 64, "one..two", offset=0),
            buffer("b", 8, "two..three", offset=64),
            buffer("c", 32, "three", offset=0),
        ]
        text = self.piped(
            "plan", self.write(layout(*buffers, phases=["one", "two", "three"])), width=44
        )
        expected = """
     one          two          three
   0 ┌ a 64 B ───────────────┐ ┌ c 32 B ──┐
     │                       │ │          │
  32 │                       │ └──────────┘
     │                       │
  64 └────────────┬ b 8 B ───┴────────────┐
  72              └───────────────────────┘
"""
        self.assertIn(expected, text)

    def test_hostile_text_stays_text(self):
        self.write(HOSTILE_DEVICE, "device.json")
        name = self.write(hostile_layout())
        for width in (40, 400):
            text = self.piped("plan", name, width=width)
            text += self.piped(*SWEEP, "threads", "-t", "./device.json", width=width)
            self.assertIn("\\x1b[31m", text)
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f\u202e]")
            self.assert_within(text, width)


if __name__ == "__main__":
    unittest.main()
