"""A template's header against `plan`, on seeded random layouts and arguments.

The header is compiled, and its layout function is asked about each set of arguments. Its offsets
are then given back to `plan` as pins, which refuses any that overlap or are misaligned.
"""

import collections
import json
import os
import random
import re
import unittest

from header_support import STRICT, TRAPS, HeaderTest, buffer, macros_of

# Bits and alignment.
TYPES = {"char": (8, 1), "half": (16, 2), "float": (32, 4), "float3": (96, 4), "int4": (128, 16)}
TYPES |= {"i4": (4, 1)}
SIZES = ["A", "B", "A * 8", "A + B", "D", "warps", "max(A - 4, 0)", "9 - A", "12 / B", "N", "N * 4"]
SIZES += ["alignof(T)", "sizeof(Pair)", 0, 1, 5, 16, 32, 40]
SWITCHES = ["A > 3", "B % 2", "A < 6", "alignof(T) > 2", False]
KEYS = {
    "stages": [2, "B % 3 + 1"],
    "align": [16, "1 << B", "alignof(T) * 2"],
    "when": SWITCHES,
    "fresh": [True],
}
SHARED_KEYS = {"pad": [1, "A % 3", "auto"], "overread": [24, "A * 16"], "per_thread": [True]}
# What the general form may refuse though a plan exists.
EXCUSES = r"must start at its offset|max_bytes|512 columns"


def random_buffer(rng, index, phases, tensor):
    made = {"name": f"b{index}", "live": []}
    for phase in sorted(rng.sample(range(phases), min(phases, rng.choice([1, 1, 2, 3])))):
        switched = {"phase": f"p{phase}", "when": rng.choice(SWITCHES)}
        made["live"].append(switched if rng.random() < 0.25 else f"p{phase}")
    for key, choices in (KEYS if tensor else KEYS | SHARED_KEYS).items():
        if rng.random() < (0.5 if key == "fresh" else 0.12):
            made[key] = rng.choice(choices)
    if tensor:
        return made | {"space": "tensor", "columns": rng.choice(["A * 8", "B", 32])}
    made["type"] = rng.choice(["T", "T", "U", "Pair", "Blob", "char", "float"])
    made["shape"] = rng.choices(SIZES, k=rng.choice([1, 1, 2]))
    if "pad" not in made and rng.random() < 0.2:
        made["swizzle"] = rng.choice([32, "A % 2 * 64", "32 << B % 3"])
    if made.get("pad") == "auto" or rng.random() < 0.12:
        index = rng.choices(["lane % 2", "warp", "0", "4 * (lane % 2)"], k=len(made["shape"]))
        made["access"] = [
            {"index": index} | rng.choice([{}, {"bytes": 4}, {"bytes": "1 << B % 4"}])
        ]
    return made


def random_values(rng):
    return {"T": rng.choice(list(TYPES)), "A": rng.randint(0, 10), "B": rng.randint(0, 6)}


def random_layout(rng, name):
    phases = rng.randint(1, 5)
    pair = [{"type": "char", "count": "B"}, {"type": "T"}]
    buffers = [random_buffer(rng, i, phases, False) for i in range(rng.randint(1, 6))]
    if len(buffers) > 1 and rng.random() < 0.3:
        buffers[-1]["conflicts"] = ["b0"]
    if rng.random() < 0.25:
        rng.choice(buffers)["offset"] = rng.choice([0, 1024, "A * 256"])
    if rng.random() < 0.3:
        host = rng.choice(buffers)
        for i in range(rng.randint(1, 2)):
            alias = {"of": host["name"], "offset": rng.choice([0, 4 * i, "B / 4 * 4"])}
            view = buffer(f"v{i}", rng.choice([1, "B / 3"]), "float", alias=alias)
            view |= {"live": [f"p{rng.randrange(phases)}"], "when": rng.choice([True, *SWITCHES])}
            buffers.append(view | rng.choice([{}, {"overread": 300}]))
    if rng.random() < 0.2:
        buffers += [random_buffer(rng, 10 + i, phases, True) for i in range(3)]
    layout = {
        "name": name,
        "types": {"T": "half", "U": "T", "Pair": {"fields": pair}},
        "params": {"D": "A * B + warps", "A": rng.randint(1, 8), "B": rng.randint(1, 6), "N": 4},
        "template": ["A", "T", "B"],
        "instances": [random_values(rng) for _ in range(rng.randint(0, 2))],
        "block": rng.choice([64, ["16 * B", 2]]),
        "require": {"assert": ["A != 3 || B != 2"]},
        "phases": [f"p{p}" for p in range(phases)],
        "buffers": buffers,
    }
    layout["types"]["Blob"] = {"size": "4 * A + 4", "align": "2 << B % 2"}
    if rng.random() < 0.6:
        layout["loops"] = [f"p{rng.randrange(phases)}..p{phases - 1}"]
    if phases > 2 and rng.random() < 0.3:
        layout["concurrent"] = [["p1", "p2"]]
    if rng.random() < 0.3:
        layout["runtime"] = ["N"]
    if rng.random() < 0.1:
        layout["require"]["max_bytes"] = 4000
    return layout


def plain(layout, values):
    """The layout at some values, with no template."""
    rest = {key: value for key, value in layout.items() if key not in ("template", "instances")}
    params = layout["params"] | {name: values[name] for name in "ABN"}
    return rest | {"params": params, "types": layout["types"] | {"T": values["T"]}}


def figures_of(plan):
    found = {"bytes": plan["bytes"], "align": plan["alignment"], "threads": plan["threads"]}
    for each in plan["buffers"]:
        found |= {f"{each['name']}_{key}": each[key] for key in ("offset", "bytes")}
    if plan.get("tensor"):
        found["tmem_columns"] = plan["tensor"]["allocated_columns"]
        for each in plan["tensor"]["buffers"]:
            found[f"{each['name']}_column"] = each["offset"]
            found[f"{each['name']}_columns"] = each["columns"]
    return found


class RandomTemplates(HeaderTest):
    SEED = int(os.environ.get("SEED", "1"))
    OTHER_VALUES = 8

    def try_plan(self, layout, *flags):
        """None if the layout fails for any reason but the GPU's limit on bytes."""
        args = ["plan", self.write(layout), "-t", "sm_100a", "-f", "json", *flags]
        done = self.smemplan(*args, status=(0, 1, 2))
        if done.returncode == 2:
            return None
        plan = json.loads(done.stdout)["targets"][0]
        return None if {p["code"] for p in plan["problems"]} - {"too-large"} else plan

    def evaluate(self, layouts, calls):
        """Every figure for each (index, values); "broken" is the message of a failed rule."""
        code = ["#include <stdio.h>", *(f'#include "{each["name"]}.h"' for each in layouts)]
        code += ["int main() { int i; long long a, bits, align, b, n;"]
        code += [
            'while (scanf("%d %lld %lld %lld %lld %lld", &i, &a, &bits, &align, &b, &n) == 6) {'
        ]
        names, rules = [], []
        for i, layout in enumerate(layouts):
            text = (self.dir / f"{layout['name']}.h").read_text()
            bodies = re.search(r"_layout \{(.*?)\}.*?_layout layout;(.*?)\}", text, re.DOTALL)
            paths = [f"layout.{name}" for name in re.findall(r"(\w+)[,;]", bodies[1])]
            paths += re.findall(r"(\w+)[,;]", re.sub(r"/\*.*?\*/", "", bodies[2]))
            names.append([path.split(".")[-1] for path in paths])
            rules.append(["", *re.findall(r'impl.broken != \d+,\s*"(.*)"', text), "at run time"])
            runtime = ", n" if "runtime" in layout else ""
            call = f"{layout['name']}_impl_figures_for(a, bits, align, b{runtime})"
            shown = "".join(f' printf("%lld ", 0LL + all.{path});' for path in paths)
            code.append(f'if (i == {i}) {{ auto all = {call};{shown} puts(""); }}')
        self.write("\n".join([*code, "} }\n"]), "use.cpp")
        self.command("clang++", "-std=c++14", *STRICT, "-fsyntax-only", "use.cpp")
        self.command("g++", "-std=c++14", *STRICT, *TRAPS, "use.cpp", "-o", "use")
        asked = "".join(
            "{} {A} {} {} {B} {N}\n".format(i, *TYPES[values["T"]], **values) for i, values in calls
        )
        results = []
        for (i, _), line in zip(calls, self.command("use", stdin=asked).splitlines(), strict=True):
            got = dict(zip(names[i], map(int, line.split()), strict=True))
            results.append(got | {"broken": rules[i][got["broken"]]})
        return results

    def with_headers(self, rng, tries, *flags):
        """The random layouts that get a header, which is NAME.h."""
        for i in range(tries):
            layout = random_layout(rng, f"k{i}")
            args = [self.write(layout), "-t", "sm_100a", *flags, "-o", f"k{i}.h"]
            if self.smemplan("header", *args, status=(0, 1, 2)).returncode == 0:
                yield layout

    def make_cases(self, tries, *flags):
        rng = random.Random(self.SEED)
        layouts, calls = [], []
        for layout in self.with_headers(rng, tries, *flags):
            own = {"T": "half"} | {name: layout["params"][name] for name in "ABN"}
            listed = [own | values for values in [{}, *layout["instances"]]]
            others = [own | random_values(rng) for _ in range(self.OTHER_VALUES)]
            if "runtime" in layout:
                others = [values | {"N": rng.randint(0, 9)} for values in [*listed, *others]]
            calls += [(len(layouts), values, values in listed) for values in [*listed, *others]]
            layouts.append(layout)
        results = self.evaluate(layouts, [call[:2] for call in calls])
        for (index, values, listed), got in zip(calls, results, strict=True):
            yield layouts[index], values, listed, got

    def check(self, layout, values, listed, got):
        """Gives what became of the values."""
        here = plain(layout, values)
        plan = self.try_plan(here)
        if listed:
            self.assertEqual(got["broken"], "")
            self.assertEqual(got, got | figures_of(plan))
            return "listed"
        automatic = any(each.get("pad") == "auto" for each in layout["buffers"])
        if got["broken"]:
            self.assertEqual(got["bytes"], -1)
            fixed = any("offset" in each or "alias" in each for each in layout["buffers"])
            if plan and not automatic and not (fixed and "runtime" in layout):
                self.assertRegex(got["broken"], EXCUSES)
            return "refused"
        pinned = []
        for each in here["buffers"]:
            name, copy = each["name"], dict(each)
            if each.get("pad") == "auto" and f"{name}_bytes" in got:
                copy["pad"] = f"max(0, {got[f'{name}_row_stride']} - ({each['shape'][-1]}))"
            if "alias" not in each and "offset" not in each:
                copy["offset"] = got.get(f"{name}_offset", got.get(f"{name}_column", 0))
            pinned.append(copy)
        require = (
            {"assert": layout["require"]["assert"]} if "runtime" in layout else layout["require"]
        )
        plan = self.try_plan(here | {"buffers": pinned, "require": require})
        self.assertIsNotNone(plan)
        wanted = figures_of(plan)
        self.assertEqual(got, got | wanted)
        absent = [key for key in got if re.match(r"[bv]\d+_(offset|bytes|columns?)$", key)]
        self.assertFalse([key for key in absent if key not in wanted and got[key]])
        return "shares" if plan["bytes"] < plan["unpacked_bytes"] else "placed"

    def test_a_new_header_passes_its_check(self):
        checked = 0
        for layout in self.with_headers(random.Random(self.SEED + 1), 25):
            self.smemplan(
                "check", "k.smem.json", "-t", "sm_100a", "--header", f"{layout['name']}.h"
            )
            checked += 1
        self.assertGreater(checked, 5)

    def test_listed_arguments_get_their_plan_and_all_others_a_safe_layout(self):
        outcomes = collections.Counter()
        for layout, values, listed, got in self.make_cases(85):
            with self.subTest(layout=json.dumps(layout), values=values, got=got):
                outcomes[self.check(layout, values, listed, got)] += 1
        for outcome in "listed", "refused", "placed", "shares":
            self.assertGreater(outcomes[outcome], 10, outcomes)

    def test_traced_offsets_are_those_of_a_plain_traced_header(self):
        """`trace` works them out as that does."""
        compared = 0
        for layout, values, _, got in self.make_cases(30, "--trace"):
            if got["broken"] or got["bytes"] > 100000 or "auto" in json.dumps(layout):
                continue
            here = plain(layout, values) | {"require": {}}
            text = self.header(here, "-t", "sm_100a", "--trace", "--prefix", "k")
            rows = re.findall(r"^ \*   ([bv]\d) +(\d+) +(\d+) ", text, re.MULTILINE)
            wanted = {f"{name}_offset": int(offset) for name, offset, _ in rows}
            if "runtime" not in layout:
                wanted["bytes"] = macros_of(text)["K_SMEM_BYTES"]
                wanted["mark"] = int(re.search(r"__LINE__\), 0x(\w+)u\)", text)[1], 16)
            self.assertEqual(got, got | wanted, (json.dumps(layout), values))
            compared += 1
        self.assertGreater(compared, 30)


if __name__ == "__main__":
    unittest.main()
