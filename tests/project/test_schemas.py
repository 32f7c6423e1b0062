"""The JSON Schemas, held to real inputs and outputs by a real validator."""

import json
import unittest

from project_support import keys_of
from scan_support import Kernel, built, fatbin, image, ptx, wheel
from simulation_support import exchange, module
from support import ROOT, CliTest
from verify_support import PINNED_CASES, FakeGpuTest, every_probe, random_layout, transpose_tile

try:
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource
except ImportError as error:
    raise unittest.SkipTest("needs jsonschema 4.18, which `make test` installs") from error

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").iterdir()}
EXAMPLES = sorted((ROOT / "examples").rglob("*.smem.json"))
BOTH_MEMORIES = ROOT / "tests/fuzz/seeds/layout/both_memories.json"
COLLIDING = PINNED_CASES["an alias keeps its host"][0]
LOG = """\
ptxas info    : Compiling entry function '_Z1kv' for 'sm_90'
ptxas info    : Function properties for _Z1kv
    24 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 64 registers, 16 bytes smem
"""


def closed(schema):
    """Users' copies let a later release add fields. Today's output may have none unlisted."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False} | copy if "required" in schema else copy


REGISTRY = Registry().with_resources(
    (name, Resource.from_contents(closed(schema))) for name, schema in SCHEMAS.items()
)


def faults(kind, document):
    validator = Draft202012Validator({"$ref": f"{kind}.schema.json"}, registry=REGISTRY)
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(document)]


def keys_in(document):
    if isinstance(document, dict):
        return set(document) | keys_in(list(document.values()))
    return set().union(*map(keys_in, document)) if isinstance(document, list) else set()


class SchemaTest(CliTest):
    def ask(self, *args, **options):
        return self.answer(*args, status=(0, 1, 2), **options)

    def assert_describes(self, kind, *documents, unseen=()):
        """Each is valid, and between them they have every key of the schema."""
        for document in documents:
            self.assertEqual(faults(kind, document), [])
            self.assertNotEqual(faults(kind, document | {"stray": 1}), [])
        named = keys_of(SCHEMAS[f"{kind}.schema.json"])
        self.assertEqual(named - keys_in(list(documents)), set(unseen))


class Outputs(SchemaTest):
    def setUp(self):
        super().setUp()
        self.logged = ["-t", "H100", "--ptxas", self.write(LOG, "build.log")]

    def test_the_schemas_are_schemas(self):
        for schema in SCHEMAS.values():
            Draft202012Validator.check_schema(schema)

    def test_plan(self):
        layouts = [COLLIDING, every_probe(), transpose_tile(pad="auto"), {"buffers": []}]
        layouts += [{"buffers": [], "block": 32, "cooperative": True}]
        layouts += [{"buffers": [], "block": 256, "warpgroups": [24, 232]}]
        layouts += map(random_layout, range(20))
        plans = [self.ask("plan", self.write(layout), "-t", "sm_50,H100") for layout in layouts]
        plans += [self.ask("plan", path) for path in [*EXAMPLES, BOTH_MEMORIES]]
        plans += [self.ask("plan", EXAMPLES[0], *self.logged, "--grid", 1000)]
        self.assert_describes("plan", *plans)
        self.assertLessEqual(keys_of(SCHEMAS["common.schema.json"]), keys_in(plans))

    def test_check(self):
        files = [self.write(COLLIDING), self.write("{", "cut.smem.json"), "absent.smem.json"]
        results = [self.ask("check", *files, *self.logged), self.ask("check", ROOT / "examples")]
        self.write(module(exchange(barrier=False)), "k.ptx")
        simulated = {
            "source": "k.ptx",
            "block": 64,
            "buffers": [{"name": "tile", "type": "int", "count": 64}],
        }
        results += [self.ask("check", self.write(simulated), "--simulate", "--allow", "race")]
        self.assert_describes("check", *results)

    def test_fit(self):
        ranges = ["STAGES=1..16", "STAGES=99..100"]
        reuse = ROOT / "examples/reuse.smem.json"
        fits = [self.ask("fit", reuse, "--vary", r) for r in ranges]
        fits += [self.ask("fit", BOTH_MEMORIES, "--candidates", self.write([{}], "c"), "--all")]
        self.assert_describes("fit", *fits)

    def test_occupancy(self):
        flags = [["--sweep", axis, *self.logged] for axis in ("threads", "registers", "shared")]
        flags += [
            ["-t", "sm_50,sm_120"],
            ["-t", "H100", "--grid", 1000],
            ["-t", "T4", "--dynamic", "1024KB"],
        ]
        results = [self.ask("occupancy", "--threads", 96, *more) for more in flags]
        self.assert_describes("occupancy", *results)

    def test_device(self):
        self.assert_describes("device-list", self.ask("device", "--list"))
        device = self.ask("device", "-t", "H100")
        self.assert_describes("device", device, unseen=["$schema", "description"])

    def test_scan(self):
        members = {"x_cu12.so": built("80", Kernel(stack=8)), "x_cu13.so": built("90", Kernel())}
        members["y.so"] = fatbin(image(80, Kernel(stub=True)), ptx(90, "k"))
        new = self.write(wheel(members), "new")
        old = self.write(wheel({"x_cu12.so": built("80", Kernel())}), "old")
        flags = ["-t", "A100,H100", "--threads", 32, "--driver", 470, "--require", "native"]
        answers = [
            self.ask("scan", new, *flags, "--baseline", old),
            self.ask("scan", old, "absent"),
        ]
        answers.append(self.ask("scan", new, "--summary"))
        # Only a kernel that was compiled with a generated header has these.
        self.assert_describes("scan", *answers, unseen=["layout", "layout_cluster_size"])

    def test_pack(self):
        self.assert_describes("pack", self.ask("pack", "-", input="id,lower,upper,size\na,0,2,8\n"))


class Verify(SchemaTest, FakeGpuTest):
    def test_verify(self):
        layouts = [every_probe(), COLLIDING, every_probe() | {"static_bytes": "1024KB"}]
        self.assert_describes("verify", *(self.ask("verify", self.write(x)) for x in layouts))


class Inputs(SchemaTest):
    def assert_agree(self, kind, document, valid, *command):
        self.assertEqual(faults(kind, document) == [], valid, document)
        self.smemplan(*command, self.write(document), status=(0, 1) if valid else 2)

    def test_the_examples_are_valid(self):
        for path in EXAMPLES:
            self.assertEqual(faults("layout", json.loads(path.read_text())), [], path)

    def test_the_layout_schema_and_the_program_agree(self):
        def buffer(**keys):
            return {"buffers": [{"name": "a", "type": "int"} | keys]}

        good = [
            every_probe(),
            COLLIDING,
            transpose_tile(pad="auto"),
            *map(random_layout, range(20)),
        ]
        good += [buffer(count="4KB", description="") | {"$schema": "x", "version": 1}]
        bad = [{}, buffer(size=4), buffer(name="2a"), buffer(count=1, shape=[1]), buffer(live=[])]
        bad += [buffer(count=-1), buffer(count=1.5), buffer(align=2048), buffer(swizzle=16)]
        bad += [buffer(shape=[1] * 65), buffer() | {"block": [1, 1, 1, 1]}]
        bad += [buffer() | {"params": {"warps": 1}}, buffer() | {"storage": "global"}]
        for layout in good + bad:
            self.assert_agree("layout", layout, layout in good, "plan", "-t", "sm_90")

    def test_the_device_schema_and_the_program_have_the_same_bounds(self):
        least = {"arch": "sm_90", "$schema": "x", "description": "x"}
        cases = [(least, True), ({}, False), (least | {"sms": 1}, False)]
        for key, rule in SCHEMAS["device.schema.json"]["properties"].items():
            if "minimum" in rule:
                low, high = rule["minimum"], rule["maximum"]
                values = {low - 1: False, low: True, high: True, high + 1: False}
                values[None] = "null" in rule["type"]
                cases += [(least | {key: value}, valid) for value, valid in values.items()]
        for device, valid in cases:
            self.assert_agree("device", device, valid, "device", "-t")
