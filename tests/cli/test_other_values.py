"""A plan lists the barriers that its header needs at any value of its runtime params."""

import itertools
import random

from header_support import HeaderTest
from model import random_layout

VALUES = list(itertools.product([0, 1, 3, 40], repeat=2))
MAIN = "#include <stdio.h>\n{}\nint main(void)\n{{\n{}\n}}\n"


def varying_layout(rng, name):
    layout = random_layout(rng, most_buffers=7)
    for buffer in layout["buffers"]:
        buffer["count"] = f"{buffer['count'] + 1} * {rng.choice('NM11')}"
    params = {"N": rng.choice([0, 3]), "M": rng.choice([1, 40])}
    return layout | {"name": name, "params": params, "runtime": ["N", "M"]}


def printing(layout):
    """C that prints, for each of the values, the total and every buffer's offset and bytes."""
    name = layout["name"]
    fields = ["bytes"] + [
        f"{b['name']}_{f}" for b in layout["buffers"] for f in ("offset", "bytes")
    ]
    prints = "".join(f'printf("%lld ", l.{field});' for field in fields)
    return "\n".join(
        f'{{struct {name}_layout l = {name}_layout_for({n}, {m}); {prints} puts("");}}'
        for n, m in VALUES
    )


class OtherValues(HeaderTest):
    def test_every_pair_that_comes_to_share_bytes_is_listed(self):
        rng, cases = random.Random(11), []
        while len(cases) < 60:
            layout = varying_layout(rng, f"k{len(cases)}")
            plan = self.plan(layout, status=(0, 1))
            if not plan["problems"]:
                cases.append((layout, plan, self.header(layout, to=layout["name"] + ".h")))
        source = MAIN.format("".join(c[2] for c in cases), "\n".join(printing(c[0]) for c in cases))
        self.command("gcc", self.write(source, "main.c"), "-o", "main")
        lines, only_then, needless = iter(self.command("main").splitlines()), 0, 0
        for layout, plan, _ in cases:
            names, sharing = [buffer["name"] for buffer in layout["buffers"]], set()
            for line in itertools.islice(lines, len(VALUES)):
                total, *figures = map(int, line.split())
                spans = zip(names, figures[::2], figures[1::2], strict=True)
                for (a, at, size), (b, other, length) in itertools.combinations(spans, 2):
                    if total >= 0 and max(at, other) < min(at + size, other + length):
                        sharing.add(frozenset([a, b]))
            listed = {frozenset([h["from"], h["to"]]): h for h in plan["handovers"]}
            self.assertLessEqual(sharing, set(listed), layout)
            only_then += sum("at_other_values" in listed[pair] for pair in sharing)
            needless += len(set(listed) - sharing)
        self.assertGreater(only_then, max(20, needless))

    def test_a_buffer_that_is_empty_as_planned_has_its_handover_and_its_refill(self):
        buffers = [
            {"name": "a", "type": "int", "count": 64, "live": "p"},
            {"name": "b", "type": "int", "count": "N", "live": "q", "fresh": True},
        ]
        layout = {"params": {"N": 0}, "runtime": ["N"], "phases": ["p", "q"], "loops": ["q..q"]}
        plan = self.plan(layout | {"buffers": buffers})
        (handover,) = plan["handovers"]
        self.assertEqual((handover["to"], handover["at_other_values"]), ("b", True))
        self.assertEqual(plan["refills"], [{"buffer": "b", "after": "q", "before": "q"}])

    def test_every_format_says_what_asynchronous_accesses_need(self):
        buffers = [{"name": "a", "type": "int", "live": "p", "fresh": True}]
        file = self.write({"phases": ["p"], "loops": ["p..p"], "buffers": buffers})
        for command in ["plan"], ["plan", "-f", "json"], ["plan", "-f", "svg"], ["header"]:
            said = self.smemplan(*command, file, "-t", "H100").stdout
            self.assertIn("cp.async.bulk.wait_group.read", said)
            self.assertIn("fence.proxy.async", said)
        self.assertEqual(self.plan({"buffers": buffers[:0]})["may_need"], [])
