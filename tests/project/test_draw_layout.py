"""`simulate --emit-layout`: a drawn layout is true of its kernel, on other inputs too."""

import json
import random
import re
import shutil

from porting import ported
from project_support import needs, run
from support import ROOT, CliTest

THREADS = 64
HEAD = 'extern "C" __global__ void {}(int trips, int flag)\n{{\n'


class RandomKernel:
    """Steps that each read some arrays and write another, in loops and under conditions."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.name = f"k{seed}"
        self.sizes = [THREADS * self.random.randint(1, 3) for _ in range(self.random.randint(5, 8))]
        self.used = set()
        steps = self.steps([], depth=0)
        declarations = [f"__shared__ unsigned a{i}[{self.sizes[i]}];" for i in sorted(self.used)]
        lines = [*declarations, "unsigned t = threadIdx.x, sum = t;", *steps]
        lines.append(r'if (t % 21 == 0) printf("%u %u\n", t, sum);')
        self.source = HEAD.format(self.name) + "\n".join(lines) + "\n}\n"

    def step(self, written):
        choose = self.random
        recent = written[-1:] if choose.random() < 0.7 else sorted(set(written))
        sources = choose.sample(recent, min(len(recent), choose.randint(1, 2)))
        others = [i for i in range(len(self.sizes)) if i not in sources]
        target = choose.choice([i for i in others if i not in written][:1] * 9 + others)
        lines = [f"sum = sum * 31 + a{i}[(t * 7 + {i}) % {self.sizes[i]}];" for i in sources]
        store = f"for (int i = t; i < {self.sizes[target]}; i += {THREADS}) a{target}[i] = sum + i;"
        if target in written and choose.random() < 0.3:
            store = f"if (t < 9) a{target}[t] = sum;"
        written.append(target)
        self.used.add(target)
        return [*lines, store, "__syncthreads();"]

    def steps(self, written, depth):
        lines = self.step(written)
        for _ in range(self.random.randint(2 - depth // 2, 4 - depth)):
            kind = self.random.random()
            if depth < 2 and kind < 0.25:
                opening = f"for (int k{depth} = 0; k{depth} < trips; k{depth}++) {{"
            elif depth < 2 and kind < 0.35:
                opening = "if (flag) {"
            else:
                lines += self.step(written)
                continue
            lines += [opening, *self.steps(list(written), depth + 1), "}"]
        return [*lines, f"sum += a{written[-1]}[t];", "__syncthreads();"]


@needs("nvcc")
class Drawn(CliTest):
    def compile(self, name, source):
        self.write("#include <cstdio>\n" + source, f"{name}.cu")
        run("nvcc", "-ptx", "-arch=sm_80", "-lineinfo", f"{name}.cu", cwd=self.dir)
        return f"{name}.ptx"

    def launch(self, trips, flag):
        return ["--threads", THREADS, "--arg", f"0={trips}", "--arg", f"1={flag}"]

    def printed(self, ptx, trips, flag):
        launches = self.answer("simulate", ptx, *self.launch(trips, flag))["launches"]
        return {launch["kernel"]: launch["printed"] for launch in launches}

    def test_random_kernels_compute_the_same_once_ported(self):
        kernels = [RandomKernel(seed) for seed in range(24)]
        before = self.compile("before", "".join(kernel.source for kernel in kernels))
        sources, saving = [], 0
        for index, kernel in enumerate(kernels):
            layout, chosen = f"{kernel.name}.smem.json", [before, "--kernel", kernel.name]
            drawn_on = self.launch(1 + index % 3, 1)
            advice = self.smemplan(
                "simulate", *chosen, *drawn_on, "--emit-layout", "-o", layout
            ).stderr
            saving += "could share" in advice
            for other in (drawn_on, self.launch(4, 0), self.launch(3, 1), self.launch(0, 1)):
                self.smemplan("simulate", *chosen, *other, "--layout", layout, "--strict")
            self.smemplan("header", layout, "-o", f"{kernel.name}_smem.h")
            sources.append(ported(kernel.source, advice.replace("TYPE", "unsigned")))
        self.assertGreater(saving, len(kernels) // 2)
        after = self.compile("after", "".join(sources))
        for trips, flag in ((0, 0), (1, 1), (3, 0), (4, 1)):
            wanted = self.printed(before, trips, flag)
            self.assertTrue(all(wanted.values()))
            self.assertEqual(self.printed(after, trips, flag), wanted)

    def draw(self, body, *flags, status=0):
        self.write(HEAD.format("k") + body + "\n}\n", "k.cu")
        done = self.smemplan("simulate", "k.cu", *flags, "--emit-layout", status=status)
        return json.loads(done.stdout or "null"), done.stderr

    def test_types_and_shapes_are_the_sources(self):
        body = """struct Pair { float x; int y; };
            __shared__ Pair pairs[32];
            __shared__ float3 points[2][16];
            __shared__ volatile unsigned count;
            extern __shared__ double rest[];
            int t = threadIdx.x;
            pairs[t] = {1, t}; points[t / 16][t % 16] = {1, 2, 3}; rest[t] = t; count = 1;
            __syncthreads();
            printf("%f", pairs[t ^ 1].x + points[1][t % 16].z + rest[t ^ 1] + count);"""
        self.write("#include <cstdio>\n", "io.h")
        layout, advice = self.draw(body, "--threads", 32, "--nvcc-flags", "-include io.h")
        got = [(b["name"], b["type"], b.get("shape", b.get("count"))) for b in layout["buffers"]]
        wanted = [("pairs", "pairs_type", 32), ("points", "float3", [2, 16])]
        self.assertEqual(got, [*wanted, ("count", "unsigned int", None), ("rest", "double", 32)])
        self.assertEqual(layout["types"]["pairs_type"]["size"], 8)
        self.assertIn("auto &count = *(volatile unsigned int *)k_count(smem_base);", advice)
        self.assertIn("auto &pairs = *(Pair (*)[32])k_pairs(smem_base);", advice)

    def test_a_result_shares_with_the_tiles_of_the_loop_before_it(self):
        body = """__shared__ volatile int tile[64], result[64];
            int t = threadIdx.x, sum = 0;
            for (int k = 0; k < trips; k++) {
                tile[t] = k;
                __syncthreads();
                sum += tile[t ^ 33];
                __syncthreads();
            }
            result[t] = sum;
            __syncthreads();
            if (result[t ^ 33] < 0) __trap();"""
        layout, advice = self.draw(body, *self.launch(5, 0))
        self.assertEqual(self.plan(layout)["bytes"], 256)
        self.assertEqual(len(layout["loops"]), 1)
        self.assertEqual(layout["runs"], [{"args": {"0": 5, "1": 0}}])
        self.assertIn("2 arrays, 512 bytes; they could share 256", advice)

        layout, said = self.draw(
            body.replace("__syncthreads();", "", 1), *self.launch(5, 0), status=1
        )
        self.assertIsNone(layout)
        self.assertRegex(said, r"(?s)nothing orders.*\[race\].*no layout is written")

    def test_the_example_in_three_commands(self):
        shutil.copy(ROOT / "examples/adopt/smooth.cu", self.dir)
        before = self.smemplan("simulate", "smooth.cu").stdout
        advice = self.smemplan(
            "simulate", "smooth.cu", "--emit-layout", "-o", "smooth.smem.json"
        ).stderr
        self.assertIn("would hold 8 blocks and not 5", advice)
        self.smemplan("header", "smooth.smem.json")
        self.write(ported((self.dir / "smooth.cu").read_text(), advice), "smooth.cu")
        self.smemplan("check", ".", "--simulate")
        after = self.smemplan("simulate", "smooth.cu").stdout
        figures = [
            re.search(r"checksum (\d+), (\d+) blocks", said).groups() for said in (before, after)
        ]
        self.assertEqual(figures, [(figures[0][0], "5"), (figures[0][0], "8")])
