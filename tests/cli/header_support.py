"""What the tests of generated headers share."""

import copy
import os
import re
import shutil
import subprocess

from support import SANITIZED, CliTest

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
TRAPS = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
HOST_COMPILERS = [
    ["gcc", "-xc", "-std=c11"],
    ["clang", "-xc", "-std=c11"],
    ["g++", "-xc++", "-std=c++14"],
    ["clang++", "-xc++", "-std=c++20"],
]


def buffer(name, count=None, kind="float", **keys):
    return {"name": name, "type": kind} | ({} if count is None else {"count": count}) | keys


def with_buffer(layout, index, **keys):
    changed = copy.deepcopy(layout)
    changed["buffers"][index] |= keys
    return changed


def macros_of(text):
    """The macros that are plain numbers."""
    found = re.findall(r"^#define (\w+) +\(?(-?\d+)(?:LL)?\)?(?: /\*.*)?$", text, re.MULTILINE)
    return {name: int(value) for name, value in found if "_IMPL_" not in name}


class HeaderTest(CliTest):
    def header(self, layout, *args, to="k.h"):
        """Writes a layout's header to a file, and gives its text."""
        self.smemplan("header", self.write(layout), *args, "-o", to)
        return (self.dir / to).read_text(encoding="utf-8")

    def passes(self, layout, *args):
        done = self.smemplan("check", self.write(layout), "--header", "k.h", *args)
        self.assertEqual(done.stdout + done.stderr, "")

    def stale(self, layout, why, *args):
        done = self.smemplan("check", self.write(layout), "--header", "k.h", *args, status=1)
        said = done.stdout + done.stderr
        self.assertIn("stale-header", said)
        self.assertRegex(said, why)
        return said

    def tool(self, name):
        if SANITIZED:
            self.skipTest("its headers are compiled only in the run without sanitizers")
        home = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
        path = shutil.which(name) or shutil.which(name, path=f"{home}/bin")
        if not path:
            self.skipTest(f"{name} is not installed")
        return path

    def command(self, program, *args, fails=False, stdin=""):
        """Runs a tool, or a program in the scratch folder, and gives all that it printed."""
        path = self.dir / program if (self.dir / program).is_file() else self.tool(program)
        done = subprocess.run(
            [path, *map(str, args)],
            cwd=self.dir,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode != 0, fails, f"{program} {args}\n{done.stdout[-4000:]}")
        return done.stdout

    def compiles(self, code=None):
        """Under every host compiler, with no warning. By default it is the last use.c."""
        source = self.write(code, "use.c") if code else "use.c"
        for compiler in [] if SANITIZED else HOST_COMPILERS:
            self.assertEqual(self.command(*compiler, *STRICT, "-fsyntax-only", source), "")

    def layouts_for(self, layouts, calls):
        """Compiles the headers NAME.h of runtime layouts into use.c, with any overflow fatal. Gives
        the struct for each (index, values) as a dictionary."""
        code = ["#include <stdio.h>", "#include <string.h>"]
        code += [f'#include "{layout["name"]}.h"' for layout in layouts]
        code += [
            "static void show(const void *layout, size_t size) {",
            "    long long figures[256]; memcpy(figures, layout, size);",
            '    for (size_t i = 0; i < size / 8; i++) printf("%lld ", figures[i]);',
            '    puts(""); }',
            "int main(void) { int which; long long v[3];",
            '    while (scanf("%d %lld %lld %lld", &which, v, v + 1, v + 2) == 4) {',
        ]
        members = []
        for i, layout in enumerate(layouts):
            name = layout["name"]
            values = ", ".join(f"v[{j}]" for j in range(len(layout["runtime"])))
            code.append(
                f"if (which == {i}) {{ struct {name}_layout l = {name}_layout_for({values});"
            )
            code.append("    show(&l, sizeof l); }")
            body = re.search(r"_layout \{(.*?)\}", (self.dir / f"{name}.h").read_text(), re.DOTALL)
            members.append(re.findall(r"(\w+)[,;]", body[1]))
        self.write("\n".join([*code, "} }\n"]), "use.c")
        self.command(*HOST_COMPILERS[0], *STRICT, *TRAPS, "use.c", "-o", "use")
        asked = "".join(" ".join(map(str, [i, *v, 0, 0][:4])) + "\n" for i, v in calls)
        lines = self.command("use", stdin=asked).splitlines()
        return [
            dict(zip(members[i], map(int, line.split()), strict=True))
            for (i, _), line in zip(calls, lines, strict=True)
        ]
