"""smemplan.triton. `prune` needs no Triton; the tests of `survey` skip without it."""

import functools
import importlib.util
import os
import signal
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

from python_support import smemplan
from support import ROOT, CliTest

EXAMPLE = ROOT / "examples/triton"
LAYOUT = EXAMPLE / "matmul.smem.json"


class Config(dict):
    """What prune() uses of a triton.Config."""

    def all_kwargs(self):
        return dict(self)


def tile(side, stages):
    """On Ampere, 512 * side * (stages - 1) bytes of halves."""
    return Config(BM=side, BN=side, BK=128, GROUP=8, MODE="fast", num_warps=4, num_stages=stages)


CONFIGS = [tile(256, 3), tile(128, 3), tile(64, 3), tile(64, 9)]


def on_gpu(target):
    return mock.patch.object(smemplan.triton, "_active_gpu", lambda: target)


class Prune(unittest.TestCase):
    def kept(self, prune, named_args=None, **kwargs):
        return [CONFIGS.index(config) for config in prune(CONFIGS, named_args or {}, **kwargs)]

    def test_it_keeps_what_fits_every_named_target(self):
        for targets, wanted in [("A100", [1, 2]), (iter(["A100", "RTX4090"]), [2])]:
            prune = smemplan.triton.prune(LAYOUT, targets)
            self.assertEqual([self.kept(prune), self.kept(prune)], [wanted, wanted])

    def test_the_gpu_in_use_comes_before_the_layouts_targets(self):
        buffers = [{"name": "a", "type": "char", "count": "BM * 1000"}]
        prune = smemplan.triton.prune({"params": {"BM": 1}, "targets": ["T4"], "buffers": buffers})
        for gpu, wanted in [
            (SimpleNamespace(backend="cuda", arch=90), [1, 2, 3]),
            (SimpleNamespace(backend="hip", arch="gfx942"), [0, 1, 2, 3]),
            (SimpleNamespace(backend="cuda", arch=990), [0, 1, 2, 3]),
            (None, [2, 3]),
        ]:
            with on_gpu(gpu):
                self.assertEqual(self.kept(prune), wanted)

    def test_arguments_give_params_and_types(self):
        prune = smemplan.triton.prune(LAYOUT, "A100")
        for dtype, wanted in [
            ("torch.float32", [2]),
            ("torch.bfloat16", [1, 2]),
            ("torch.int8", [0, 1, 2, 3]),
            ("torch.float8_e4m3fn", [0, 1, 2, 3]),
        ]:
            tensor = SimpleNamespace(dtype=dtype)
            self.assertEqual(self.kept(prune, {"a": tensor, "M": 7}, b=tensor, grid=print), wanted)
            descriptor = SimpleNamespace(base=tensor, block_shape=[1, 1])
            self.assertEqual(self.kept(prune, a=descriptor, b=dtype), wanted)
        self.assertEqual(self.kept(prune, RING=1), [0, 1, 2, 3])

    def test_it_keeps_what_the_layout_cannot_judge(self):
        buffers = [{"name": "a", "type": "char", "count": "BM * 1000 / (BM != 256)"}]
        prune = smemplan.triton.prune({"params": {"BM": 1}, "buffers": buffers}, "T4")
        self.assertEqual(self.kept(prune), [0, 2, 3])

    def test_it_never_leaves_the_autotuner_nothing(self):
        with self.assertWarnsRegex(smemplan.InputWarning, "no config fits"):
            self.assertEqual(len(self.kept(smemplan.triton.prune(LAYOUT, "T4", {"RING": 9}))), 4)

    def test_mistakes_are_errors(self):
        with self.assertRaisesRegex(smemplan.Error, "missing.json"):
            smemplan.triton.prune("missing.json")
        prune = smemplan.triton.prune(
            {"params": {"X": 1}, "buffers": [{"name": "a", "type": "int"}]}
        )
        with self.assertRaisesRegex(smemplan.Error, "no param of any name"):
            self.kept(prune)

    def test_a_name_that_is_spelt_differently_is_an_error(self):
        tile = {"name": "a", "type": "half", "shape": ["BM", "D"], "stages": "STAGES"}
        layout = {"params": {"BM": 256, "D": 256, "STAGES": 4}, "buffers": [tile]}
        stages = [Config(BM=16, D=16, num_stages=n) for n in (2, 3)]
        for configs, kwargs, words in (
            ([Config(BLOCK_M=16, D=16, STAGES=2)], {}, "layout's BM, .* kernel's BLOCK_M;"),
            ([Config(BM=16, STAGES=2)], {"HEAD_DIM": 16}, "layout's D, .* kernel's HEAD_DIM;"),
            (stages, {}, "layout's STAGES, .* kernel's num_stages;"),
        ):
            with self.assertRaisesRegex(smemplan.Error, words):
                smemplan.triton.prune(layout, "A100")(configs, {}, **kwargs)
        self.assertEqual(smemplan.triton.prune(layout, "A100", {"STAGES": 4})(stages, {}), stages)
        with self.assertRaisesRegex(smemplan.Error, "kernel's BLOCK_M"):
            smemplan.triton.prune(LAYOUT, "A100")([Config(BLOCK_M=16, num_warps=4)], {})


class Apart(unittest.TestCase):
    def test_a_call_that_ends_its_process_costs_only_its_own_answer(self):
        def abort():
            os.write(2, b"LLVM ERROR: no such target\n")
            os.kill(os.getpid(), signal.SIGKILL)

        calls = [lambda: "first", abort, lambda: 1 / 0, lambda: "last"]
        got = list(smemplan.triton.run_apart(calls))
        self.assertEqual([each.returned for each in got], [True, False, False, True])
        self.assertRegex("|".join(each.text for each in got), "(?s)^first.LLVM ERROR.*zero.last$")


@unittest.skipUnless(importlib.util.find_spec("triton"), "needs Triton")
class Survey(CliTest):
    def setUp(self):
        super().setUp()
        cache = mock.patch.dict(os.environ, TRITON_CACHE_DIR=str(self.dir))
        cache.start()
        self.addCleanup(cache.stop)
        sys.path.insert(0, str(EXAMPLE))
        self.triton, self.example = map(importlib.import_module, ["triton", "matmul"])

    def config(self, side, stages):
        return self.triton.Config({"BM": 64, "BN": side, "BK": 64}, num_stages=stages)

    def test_the_examples_layout_gives_the_compilers_bytes(self):
        configs, targets = [self.config(64, 3), self.config(128, 6)], ["RTX4090", "H100"]
        rows = smemplan.triton.survey(self.example.matmul, configs, self.example.SIGNATURE, targets)
        self.assertEqual([row["fits"] for row in rows], [True, True, False, True])
        for row in rows:
            params = row["config"].kwargs | {"num_stages": row["config"].num_stages}
            (plan,) = smemplan.plan(LAYOUT, row["target"], params)["targets"]
            self.assertEqual(row["bytes"], plan["bytes"])
            self.assertEqual(row["blocks_per_sm"] > 0, row["fits"])
            self.assertGreater(row["registers"], 16)

    def test_a_target_that_triton_lacks_and_a_kernel_that_spills(self):
        wide = self.triton.Config({"BM": 256, "BN": 256, "BK": 16}, num_warps=4, num_stages=1)
        survey = functools.partial(smemplan.triton.survey, self.example.matmul)
        lacking, known = survey([self.config(64, 2)], self.example.SIGNATURE, ["sm_88", "sm_86"])
        self.assertTrue(lacking["fits"] or "sm_88" in lacking["error"])
        self.assertEqual((known["fits"], known["stack_bytes"]), (True, 0))
        self.assertGreater(survey([wide], self.example.SIGNATURE, "A100")[0]["stack_bytes"], 1000)

    def test_decorators_example_values_and_a_config_that_does_not_compile(self):
        config = self.triton.Config({"BM": 64, "BN": 64})
        odd = self.triton.Config({"BM": 64, "BN": 48})
        kernel = self.triton.heuristics({"BK": lambda args: min(args["K"], 32)})(
            self.example.matmul
        )
        kernel = self.triton.autotune([config, odd], key=[])(kernel)
        signature = self.example.SIGNATURE | {"K": 4096}
        good, bad = smemplan.triton.survey(kernel, None, signature, "A100")
        self.assertEqual((good["bytes"], good["error"]), (2 * 128 * 32 * 2, None))
        self.assertEqual((bad["fits"], bad["bytes"]), (False, None))
        self.assertIn("power of 2", bad["error"])
        # Rows that are not aligned cannot be copied asynchronously, so there is no ring.
        (plain,) = smemplan.triton.survey(kernel, [config], signature | {"K": 99, "N": 99}, "A100")
        self.assertLess(plain["bytes"], good["bytes"])
        for wrong, words in [
            ({"K": "i32"}, "heuristic for 'BK'"),
            ({"Q": "i32"}, "no argument"),
            ({"M": "constexpr"}, "has the argument 'M'"),
        ]:
            with self.assertRaisesRegex(smemplan.Error, words):
                smemplan.triton.survey(kernel, None, signature | wrong, "A100")
        compared = self.triton.heuristics({"BK": lambda args: 64 if args["K"] == 64 else 32})
        for kernel, configs, words in [
            (compared(self.example.matmul), [config], "heuristic for 'BK'"),
            (self.example.matmul, None, "no triton.autotune"),
        ]:
            with self.assertRaisesRegex(smemplan.Error, words):
                smemplan.triton.survey(kernel, configs, self.example.SIGNATURE, "A100")

    def test_it_compiles_what_a_launch_would(self):
        from triton.runtime.jit import MockTensor
        from triton.tools.tensor_descriptor import TensorDescriptor

        kernels, Config = importlib.import_module("triton_kernels_to_survey"), self.triton.Config

        def survey(kernel, configs, signature, target="A100"):
            rows = smemplan.triton.survey(kernel, configs, signature, target)
            return [row["error"] or row["bytes"] for row in rows]

        # The argument num_stages sets the option too.
        signature = {"pair": ("*fp16", MockTensor("fp16")), "K": "i32"}
        configs = [Config({}, num_stages=5), Config({}, num_ctas=2)]
        deep, clustered = survey(kernels.square, configs, signature)
        self.assertEqual(deep, 4 * 2048)
        self.assertIn("num_ctas > 1 requires", clustered)

        def set_block(arguments):
            arguments["tile"].block_shape = [arguments["ROWS"], 64]

        tile = TensorDescriptor(MockTensor(kernels.tl.float16), [512, 64], [64, 1], [1, 8])
        configs = [Config({"ROWS": rows}, pre_hook=set_block) for rows in (16, 64)]
        small, large = survey(kernels.copy_tile, configs, {"tile": tile}, "H100")
        self.assertEqual((large - small, tile.block_shape), (48 * 64 * 2, [1, 8]))
        self.assertEqual(survey(kernels.gluon_store, [Config({})], {"out": "*i32"}), [0])

    def test_the_autotuner_calls_prune(self):
        configs = [self.config(64, 3), self.config(256, 6)]
        hooks = {"early_config_prune": smemplan.triton.prune(LAYOUT, "RTX4090")}
        tuner = self.triton.autotune(configs, key=[], prune_configs_by=hooks)(self.example.matmul)
        tuner.nargs = {"M": 4096}
        self.assertEqual(tuner.prune_configs({"grid": (1,), "warmup": False}), configs[:1])
