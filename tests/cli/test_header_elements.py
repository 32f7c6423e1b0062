"""k_tile_at(), run on the host, against where the manual says that elements lie."""

import itertools
import math
import random
import signal
import subprocess

from header_support import HOST_COMPILERS, STRICT, HeaderTest, buffer

SIZES = {"char": 1, "short": 2, "float": 4, "double": 8}
THREADS = 6


def random_buffer(rng, name):
    """With its shape, as numbers and in the layout's terms: N is 3, and M is 5."""
    terms = {2: 2, 3: "N", 5: "M", 15: "N * M", 40: 40, 48: "16 * N"}
    each = buffer(name, kind=rng.choice(list(SIZES)), per_thread=rng.random() < 0.2)
    shape = [rng.choice([2, 3, 5]) for _ in range(rng.randint(0, 2))] + [rng.choice(list(terms))]
    if each["per_thread"] and rng.random() < 0.3:
        shape = []
    else:
        each["shape"] = [terms[size] for size in shape]
    if shape and rng.random() < 0.4:
        each["swizzle"] = rng.choice([32, 64, 128])
    elif shape and rng.random() < 0.5:
        each["pad"] = rng.randint(1, 3)
    if rng.random() < 0.4:
        each["stages"] = "N"
    return each, shape + [THREADS] * each["per_thread"]


def place(each, shape, index):
    """The byte of an element, from the start of its stage."""
    size, span, rank = SIZES[each["type"]], each.get("swizzle"), len(each.get("shape", []))
    row = 0
    for extent, i in list(zip(shape, index, strict=True))[: max(rank - 1, 0)]:
        row = row * extent + i
    column = index[rank - 1] if rank else 0
    at = row * (shape[rank - 1] + each.get("pad", 0)) + column
    at = (at * THREADS + index[-1] if each["per_thread"] else at) * size
    if span and rank > 1 and not each["per_thread"]:
        slab, within = divmod(column * size, span)
        at = (slab * math.prod(shape[:-1]) + row) * span + within
    return at ^ (at >> 3 & span - 16) if span else at


class Elements(HeaderTest):
    def build(self, code, *flags):
        self.write('#include "k.h"\n#include <cstdio>\n#include <cstdlib>\n' + code, "use.cpp")
        self.command(*HOST_COMPILERS[2], *STRICT, *flags, "use.cpp", "-o", "use")

    def test_every_element_of_random_buffers(self):
        """Templates and run-time params are planned for other values than they are used with."""
        forms = [
            ({"params": {"N": 3, "M": 5}}, "k_", "", ""),
            ({"params": {"N": 4, "M": 1}, "runtime": ["N", "M"]}, "k_", "k_layout_for(3, 5)", ""),
            ({"params": {"N": 4, "M": 1}, "template": ["N", "M"]}, "S::", "", "k_smem<3, 5>"),
            (
                {"params": {"N": 4, "M": 1}, "template": ["M"], "runtime": ["N"]},
                "S::",
                "S::layout_for(3)",
                "k_smem<5>",
            ),
        ]
        for seed, (form, owner, made, instance) in enumerate(forms):
            rng = random.Random(seed)
            buffers = [random_buffer(rng, f"b{i}") for i in range(16)]
            layout = form | {"name": "k", "block": "2 * N", "buffers": [b for b, _ in buffers]}
            self.header(layout)
            code, wanted = f"using S = {instance or 'void'};\nstatic double base[1 << 15];\n", []
            code += f"int main() {{\n{f'const k_layout layout = {made};' if made else ''}\n"
            for each, shape in buffers:
                name = owner + each["name"]
                head = "base" + ", layout" * bool(made) + ", 2" * ("stages" in each)
                names = [f"i{axis}" for axis in range(len(shape))]
                for i, size in zip(names, shape, strict=True):
                    code += f"for (int {i} = 0; {i} < {size}; {i}++) "
                element = f"{name}_at({head}, {', '.join(names)})"
                code += f'printf("%td ", (char *)&{element} - (char *){name}({head}));\n'
                wanted += [place(each, shape, at) for at in itertools.product(*map(range, shape))]
            self.build(code + "}\n", "-DSMEMPLAN_DEBUG")
            self.assertEqual(list(map(int, self.command("use").split())), wanted, layout)
            self.command(*HOST_COMPILERS[3], *STRICT, "-fsyntax-only", "use.cpp")

    def test_a_swizzle_that_follows_an_argument(self):
        tile = buffer("tile", kind="T", shape=[8, 64], swizzle="SPAN")
        layout = {"name": "k", "types": {"T": "short"}, "params": {"SPAN": 0}, "buffers": [tile]}
        self.header(layout | {"template": ["T", "SPAN"]})
        at = "(char *)&k_smem<short, {}>::tile_at(base, 3, 41) - base"
        self.build(
            f'char base[1024]; int main() {{ printf("%td %td", {at.format(0)}, {at.format(64)}); }}'
        )
        each = {"type": "short", "shape": [8, 64], "per_thread": False}
        wanted = [place(each | {"swizzle": span}, [8, 64], [3, 41]) for span in (0, 64)]
        self.assertEqual(list(map(int, self.command("use").split())), wanted)
        use = '#include "k.h"\nstruct Odd { char x[3]; };\n'
        use += "auto &a = k_smem<k_four_bits, 0>::tile_at(0, 0, 0);\n"
        use += "auto &b = k_smem<Odd, 64>::tile_at(0, 0, 0);\n"
        said = self.command("g++", "-fsyntax-only", self.write(use, "use.cpp"), fails=True)
        self.assertRegex(said, "(?s)has no reference.*cuts such elements up")

    def test_debug_stops_at_an_index_outside_the_shape(self):
        tile = buffer("tile", shape=[4, "N"], pad=1, stages=2)
        self.header({"name": "k", "params": {"N": 1}, "runtime": ["N"], "buffers": [tile]})
        code = """float base[99]; int main(int, char **v) {
            k_tile_at(base, k_layout_for(8), atoi(v[1]), atoi(v[2]), atoi(v[3])) = 1; }"""
        self.build(code, "-DSMEMPLAN_DEBUG", "-DNDEBUG")
        self.command("use", 1, 3, 7)
        for wrong in "2 0 0", "0 4 0", "0 0 8", "0 1 -1":
            done = subprocess.run([self.dir / "use", *wrong.split()], check=False)
            self.assertIn(-done.returncode, (signal.SIGILL, signal.SIGTRAP), wrong)

    def test_the_users_names_come_first(self):
        names = ["a", "a_at", "row", "base", "index"]
        layout = {"name": "k", "block": 32, "buffers": [buffer(n, shape=[2, 2]) for n in names]}
        self.header(layout)
        self.build("float *f(void *p) { k_a_at_at(p, 0, 0) = 1; return k_a_at(p); } int main() {}")
        arguments = ["Row", "column", "launch", "grid"]
        self.header(layout | {"params": dict.fromkeys(arguments, 1), "template": arguments})
        use = "float f(void *p) { return k_smem<1, 1, 1, 1>::base_at(p, 0, 0); } int main() {}"
        self.write('#include "k.h"\n' + use, "use.cpp")
        self.command("g++", "use.cpp")

    def test_the_first_screen_shows_what_to_call(self):
        buffers = [buffer("tile", shape=[4, 4], stages=2), buffer("flag"), buffer("n", 8, "i4")]
        text = self.header({"name": "k", "block": 64, "buffers": buffers})
        first = "\n".join(text.splitlines()[:16])
        for call in (
            "k_launch(kernel, grid, stream, args...)",
            "K_SMEM_DECLARE(base)",
            "k_tile_at(base, stage, row, column)",
            "k_flag(base)",
        ):
            self.assertIn(call, first)
        self.assertNotRegex(text, "k_flag_at|k_n_at|swizzled")
        self.assertNotIn("k_launch(void", self.header({"name": "k", "buffers": buffers}))
