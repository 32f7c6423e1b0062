"""`scan` against the driver: which image it picks, each kernel's figures, and its occupancy.

The kernels are only loaded, never launched.
"""

import ctypes
import random
import subprocess
from pathlib import Path

from gpu_support import ROOT, GpuTest
from scan_support import fatbins_of

# CUfunction_attribute
MAX_THREADS, STATIC, LOCAL, REGISTERS, BINARY_VERSION, MAX_DYNAMIC = 0, 1, 3, 4, 6, 8
NO_BINARY_FOR_GPU = 209
FATBINS_OF_EACH_LIBRARY = 300


class Driver:
    def __init__(self):
        self.cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *args):
        status = getattr(self.cuda, name)(*args)
        assert status == 0, f"{name} gave {status}"

    def ask(self, name, *args, kind=ctypes.c_int):
        self.call(name, ctypes.byref(answer := kind()), *args)
        return answer

    def load(self, data):
        """A module, or None if the driver finds no code in it for this GPU."""
        status = self.cuda.cuModuleLoadData(ctypes.byref(module := ctypes.c_void_p()), data)
        assert status in (0, NO_BINARY_FOR_GPU), f"cuModuleLoadData gave {status}"
        return None if status else module

    def attribute(self, function, which):
        return self.ask("cuFuncGetAttribute", which, function).value

    def blocks(self, function, threads, dynamic):
        """0 where the driver would refuse the launch."""
        if threads > self.attribute(function, MAX_THREADS):
            return 0
        if self.cuda.cuFuncSetAttribute(function, MAX_DYNAMIC, dynamic):
            return 0
        name = "cuOccupancyMaxActiveBlocksPerMultiprocessor"
        return self.ask(name, function, threads, ctypes.c_size_t(dynamic)).value


class AgainstTheDriver(GpuTest):
    def setUp(self):
        super().setUp()
        self.driver, self.random = Driver(), random.Random(12)
        self.saved = self.write(self.device, "local.json")  # quicker than asking for each scan

    def scanned(self, name, *flags):
        return self.answer("scan", name, "-t", self.saved, *flags, status=(0, 1, 2))

    def some_launch(self, kernel):
        threads = kernel["required_threads"] or self.random.choice([32, 96, 128, 256, 500, 1024])
        dynamic = self.random.choice(
            [0, self.random.randrange(50000), self.random.randrange(240000)]
        )
        return {"kernel": kernel["mangled"], "threads": threads, "dynamic_bytes": dynamic}

    def differences(self, module, kernel):
        """The kernel has been scanned for the local GPU alone."""
        symbol = kernel["mangled"].encode()
        function = self.driver.ask("cuModuleGetFunction", module, symbol, kind=ctypes.c_void_p)
        (target,) = kernel["targets"]
        blocks = self.driver.blocks(function, kernel["threads"], kernel["dynamic_bytes"] or 0)
        pairs = {
            "arch": (int(kernel["arch"].strip("sm_af")), BINARY_VERSION),
            "registers": (kernel["registers"], REGISTERS),
            "static_bytes": (kernel["static_bytes"], STATIC),
            "stack_bytes": (kernel["stack_bytes"], LOCAL),
        }
        pairs = {
            key: (ours, self.driver.attribute(function, which))
            for key, (ours, which) in pairs.items()
        }
        # That call of the driver's leaves clusters out of account.
        if "clusters" not in target["limiters"]:
            pairs["blocks_per_sm"] = (target["blocks_per_sm"], blocks)
        pairs["fits"] = (target["fits"], blocks > 0)
        return [
            (kernel["name"][:80], key, *pair) for key, pair in pairs.items() if pair[0] != pair[1]
        ]

    def compare(self, data):
        """Gives the number of kernels that were compared, and what differs."""
        name = self.write(data, "one.fatbin")
        found = self.scanned(name)
        kernels = [kernel for kernel in found["kernels"] if kernel["targets"]]
        counts = found["coverage"][0]["kernels"]
        # The driver would take minutes over a library's PTX, and cannot load unlinked code.
        if counts["jit"] or not found["kernels"] or any(k["provisional"] for k in kernels):
            return 0, []
        module = self.driver.load(data)
        if not module or not kernels:
            return 0, [] if bool(module) == bool(kernels) else [("loads", found["kernels"][0])]
        self.write([self.some_launch(kernel) for kernel in kernels], "launches.json")
        launched = self.scanned(name, "--launches", "launches.json")["kernels"]
        wrong = [d for kernel in kernels + launched for d in self.differences(module, kernel)]
        count = self.driver.ask("cuModuleGetFunctionCount", module).value
        self.driver.call("cuModuleUnload", module)
        return len(kernels), wrong + (
            [] if count == len(kernels) else [("count", count, kernels[0])]
        )

    def assert_all_agree(self, fatbins, least):
        results = [self.compare(data) for data in fatbins]
        count, wrong = sum(n for n, _ in results), [d for _, found in results for d in found]
        print(f"{self.id()}: {count} kernels of {len(results)} fatbins, {len(wrong)} differences")
        self.assertEqual(wrong[:30], [])
        self.assertGreaterEqual(count, least)

    def sample_of(self, stem):
        home = Path(self.tool("nvcc")).resolve().parents[1]
        paths = sorted(home.glob(f"lib*/{stem}.so.*")) + sorted(
            home.glob(f"targets/*/lib/{stem}.so.*")
        )
        if not paths:
            self.skipTest(f"the toolkit has no {stem}")
        fatbins = list(fatbins_of(paths[0]))
        return self.random.sample(fatbins, min(len(fatbins), FATBINS_OF_EACH_LIBRARY))

    def test_cublas(self):
        self.assert_all_agree(self.sample_of("libcublas"), 500)

    def test_cublas_lt(self):
        self.assert_all_agree(self.sample_of("libcublasLt"), 200)

    def build(self, *codes):
        flags = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
        source, out = ROOT / "tests/data/scan_kernels.cu", self.dir / "built.fatbin"
        subprocess.run(
            [self.tool("nvcc"), "-fatbin", *flags, source, "-o", out], check=True, timeout=300
        )
        return out.read_bytes()

    def test_our_own_builds(self):
        other = "sm_80" if self.arch == "sm_75" else "sm_75"
        builds = [[self.arch], [other], [other, self.arch]]
        builds += [["sm_90", "sm_90a"]] if self.arch == "sm_90" else []
        self.assert_all_agree([self.build(*codes) for codes in builds], 12)

    def test_ptx_loads_where_scan_says_so(self):
        data = self.build("compute_75")
        self.assertEqual(self.scanned(self.write(data, "ptx"))["coverage"][0]["runs"], "jit")
        self.assertTrue(self.driver.load(data))
