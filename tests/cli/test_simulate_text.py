"""What a kernel's files hold stays text in every report, however an editor has saved them."""

import json
import re
from xml.etree import ElementTree

from simulation_support import (
    LOAD,
    SOURCE,
    STORE,
    SimulateTest,
    declare,
    kernel,
    load,
    module,
    store,
)

# Escapes for a terminal, markup, a workflow's commands, and a change of writing direction.
NASTY = "\x1b[2J\x9b</text><x y='&amp;'>]]>%0A::error::##[error]\u202e"
CONTROLS = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]")
BLOCK = "--threads", 64
LAYOUT = {
    "block": 64,
    "targets": ["A100"],
    "phases": ["p", "q"],
    "buffers": [
        {"name": "a", "type": "int", "count": 64, "live": "p"},
        {"name": "b", "type": "int", "count": 64, "live": "q"},
    ],
}


def spelled(data):
    return ",".join(map(str, data + b"\0"))


def debug_types(array, name):
    """What -G says of an array of 64 elements of four bytes."""
    return f""".section\t.debug_abbrev
{{
.b8 1,52,0,2,10,73,19,0,0, 2,1,1,73,19,0,0, 3,33,0,47,11,0,0, 4,36,0,3,8,11,11,0,0, 0
}}
.section\t.debug_info
{{
.b8 0,0,0,0,2,0,0,0,0,0,8, 1,9,3
.b64 {array}
.b32 26
.b8 2
.b32 33
.b8 3,63, 4,{spelled(name.encode())},4
}}
"""


def exchanges(first="a", second="b", barrier=True, then=""):
    body = store(first, STORE) + "bar.sync 0;\n" * barrier + load(first, LOAD) + store(second, 7)
    return kernel("k", body + then, arrays=declare(**{first: 256, second: 256}))


class StaysText(SimulateTest):
    def reports(self, *args, forms=("text", "json", "github", "sarif"), status=1):
        said = {}
        for form in forms:
            done = self.smemplan(*args, "-f", form, status=status)
            said[form] = done.stdout
            self.assertNotRegex(done.stdout + done.stderr, CONTROLS, form)
            if form == "text":
                self.assertNotRegex(done.stdout + done.stderr, r"(?m)^\s*::|##\[")
            elif form == "github":
                for line in done.stdout.splitlines():
                    self.assertRegex(line, r"^::(error|warning|notice) (\w+=[^:,]*,?)+::|^[^:]+$")
                    self.assertNotIn("]]>%0A", line)
            elif form == "svg":
                self.assertEqual(ElementTree.fromstring(done.stdout).findall(".//{*}x"), [])
            else:
                json.loads(done.stdout)
        return said

    def nasty_source(self, *kernels, more=""):
        name = NASTY.replace("/", "") + ".cu"
        self.write(SOURCE.encode().replace(b";\n", b"; // \xff" + NASTY.encode() + b"\n"), name)
        return self.write(module(*kernels, file=name) + more, "k.ptx")

    def test_the_name_and_the_lines_of_a_source(self):
        file = self.nasty_source(exchanges(barrier=False))
        said = self.reports("simulate", file, *BLOCK, "--save", "k.rec")
        self.assertIn("tile[t] = t; //", said["text"])
        self.assertIn("</text><x", said["text"])
        self.assertIn("</text><x", self.reports("trace", "--load", "k.rec")["text"])

    def test_under_a_layout(self):
        file, forms = self.nasty_source(exchanges()), ["text", "json", "github", "sarif"]
        layout = self.write(LAYOUT | {"source": file})
        said = self.reports("simulate", "--layout", layout, forms=[*forms, "svg"])
        self.assertIn("&lt;x y=", said["svg"])
        self.assertIn("<x y=", self.reports("check", layout, "--simulate", forms=forms)["text"])

    def test_what_a_kernel_prints_and_asserts(self):
        text = f"\n::error::{NASTY}\r##[error]".replace("%", "%%").encode() + b"\xff"
        top = f""".global .b8 text[] = {{{spelled(text)}}};
.extern .func vprintf(.param .b64 f, .param .b64 v);
.extern .func __assertfail(.param .b64 c, .param .b64 f, .param .b32 l);
"""
        calls = "call vprintf, (text, 0);\ncall __assertfail, (text, text, 1);\n"
        said = self.reports("simulate", self.ptx(top, exchanges(then=calls)), *BLOCK)
        for form in said:
            self.assertIn("<x y=", said[form], form)

    def test_what_the_parser_quotes(self):
        for text in f'"{NASTY}"', NASTY:
            said = self.refused("simulate", self.ptx(exchanges(then=text)), *BLOCK)
            self.assertNotRegex(said, CONTROLS)
            self.assertNotIn("##[", said)

    def test_a_drawn_layout_and_its_advice(self):
        file = self.nasty_source(exchanges(), more=debug_types("a", NASTY))
        done = self.smemplan("simulate", file, *BLOCK, "--emit-layout")
        self.assertIn("<x y=", done.stderr)
        self.assertNotRegex(done.stdout + done.stderr, CONTROLS)
        self.assertNotIn("##[", done.stderr)
        self.smemplan("header", self.write(done.stdout), "-o", "-")

    def test_arrays_whose_names_no_buffer_can_have(self):
        for names in ("$a", "%a"), ("a$1", "a_1"), ("_ZZ1kvE1a", "a_2"), ("__a", "int"):
            third = store("a", 8)
            text = exchanges(*names, then=third).replace(".shared", declare(a=256) + "\n.shared", 1)
            done = self.smemplan("simulate", self.ptx(text), *BLOCK, "--emit-layout")
            self.assertEqual(len(json.loads(done.stdout)["buffers"]), 3)
            self.smemplan("header", self.write(done.stdout), "-o", "-")
            self.assertTrue(self.launch("k.ptx", "--layout", "k.smem.json")["judged"])


SAVED = {
    "Windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "spaces": lambda text: text.expandtabs().replace("\n", " \n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "a code page": lambda text: text.encode() + "// Größe\n".encode("cp1252"),
}


class AsEditorsSave(SimulateTest):
    def test_a_source_is_quoted_and_its_comments_accept(self):
        file = self.ptx(exchanges(barrier=False))
        for source, status in (
            (SOURCE, 1),
            (SOURCE.replace("= t;", "= t; // smemplan: allow race"), 0),
        ):
            self.write(source, "k.cu")
            wanted = self.smemplan("simulate", file, *BLOCK, status=status).stdout
            for how, save in SAVED.items():
                self.write(save(source), "k.cu")
                said = self.smemplan("simulate", file, *BLOCK, status=status).stdout
                self.assertEqual(said, wanted, how)

    def test_ptx_gives_the_same_layout(self):
        text = module(exchanges()) + debug_types("a", "float")
        wanted = self.smemplan("simulate", self.write(text, "k.ptx"), *BLOCK, "--emit-layout")
        self.assertEqual(json.loads(wanted.stdout)["buffers"][0]["type"], "float")
        for how, save in SAVED.items():
            done = self.smemplan(
                "simulate", self.write(save(text), "k.ptx"), *BLOCK, "--emit-layout"
            )
            self.assertEqual((done.stdout, done.stderr), (wanted.stdout, wanted.stderr), how)
