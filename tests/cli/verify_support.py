"""What the tests of `verify` share, on the fake GPU and on a real one."""

import csv
import json
import random
from unittest import mock

import support

FAKE = support.BINARY.with_name("smemplan-fake")
EXAMPLES = sorted((support.ROOT / "examples").rglob("*.smem.json"))


class FakeGpuTest(support.CliTest):
    """Runs the program that is linked with tests/fake_cudart."""

    def setUp(self):
        super().setUp()
        if not FAKE.exists():
            self.skipTest("smemplan-fake needs a CUDA Toolkit")
        patch = mock.patch.object(support, "BINARY", FAKE)
        patch.start()
        self.addCleanup(patch.stop)

    def verify(self, layout, *args, fake="", status=0):
        """The probes, by name. Status 0 means that nothing fails, so the run may be not judged."""
        flags = ["verify", self.write(layout), *args, "-f", "json"]
        done = self.smemplan(*flags, env={"FAKE_CUDA": fake}, status=(status, 1))
        result = json.loads(done.stdout)
        holds = result["outcome"] == "holds"
        self.assertEqual((result["ok"], done.returncode == 0), (holds, holds))
        self.assertEqual(result["outcome"] == "fails", status == 1, result)
        if result["outcome"] == "not-judged":
            self.assertIn("inconclusive", not_passed(probes_of(result)).values())
        return probes_of(result)


def measured_rows(name):
    with (support.ROOT / "tests/data" / name).open() as file:
        return [{key: int(value) for key, value in row.items()} for row in csv.DictReader(file)]


def probes_of(result):
    return {probe["name"]: probe for probe in result["probes"]}


def not_passed(probes):
    return {name: probe["status"] for name, probe in probes.items() if probe["status"] != "pass"}


def failed(probes):
    return [name for name, probe in probes.items() if probe["status"] == "fail"]


def figures(probe):
    return probe["expected"], probe["measured"]


def raw(name, count, **keys):
    return {"name": name, "type": "u8", "count": count, **keys}


def one_buffer(count, align=1, **keys):
    return {"buffers": [raw("a", count, align=align)], **keys}


def transpose_tile(**keys):
    accesses = [{"index": ["lane", 0]}]
    tile = {"name": "tile", "type": "float", "shape": [32, 32], "access": accesses, **keys}
    return {"block": [32, 8], "buffers": [tile]}


def swizzled_tiles():
    """A column of 16-byte chunks in each, which its swizzle frees of conflicts."""
    tiles = [
        {
            "name": f"tile{size}",
            "type": "half",
            "shape": [40, size // 2],
            "swizzle": size,
            "access": [{"index": ["lane", 0], "bytes": 16}],
        }
        for size in (32, 64, 128)
    ]
    return {"block": 128, "buffers": tiles}


def every_probe():
    """Its loads are all among the measured ones, so the fake can time them."""
    layout = swizzled_tiles()
    for tile in layout["buffers"]:
        tile["access"] = [{"index": [0, "lane % 2 * 8"], "bytes": 16}]
    layout["buffers"] += [
        {"name": "stack", "type": "float", "count": 128, "per_thread": True},
        {"name": "wide", "type": "double", "count": 64, "access": [{"index": ["2 * lane"]}]},
    ]
    keys = {"registers": 72, "barriers": 3, "static_bytes": 17, "cluster": 2}
    return layout | keys


def _pinned(a, b, **keys):
    buffers = [raw("a", 64, offset=0, **a), raw("b", 64, offset=48, **b)]
    return {"phases": ["p", "q", "r"], "buffers": buffers, **keys}


def _inside_a(**keys):
    layout = _pinned({"live": "p"}, {"live": "r"})
    layout["buffers"].append(raw("part", 8, alias={"of": "a"}, **keys))
    return layout


# Buffers a and b share bytes 48 to 63. Each case: the layout, and whether they collide.
PINNED_CASES = {
    "together": (_pinned({"live": "q"}, {"live": "q"}), True),
    "in turn": (_pinned({"live": "p"}, {"live": "q..r"}), False),
    "across a gap": (_pinned({"live": ["p", "r"]}, {"live": "q"}), True),
    "fresh after the gap": (_pinned({"live": ["p", "r"], "fresh": "r"}, {"live": "q"}), False),
    "round a loop": (_pinned({"live": "p"}, {"live": "q", "fresh": True}, loops=["p..q"]), True),
    "fresh on each trip": (
        _pinned({"live": "p", "fresh": True}, {"live": "q", "fresh": True}, loops=["p..q"]),
        False,
    ),
    "before the loop": (_pinned({"live": "p"}, {"live": "q"}, loops=["q..r"]), False),
    "concurrent": (_pinned({"live": "p"}, {"live": "q"}, concurrent=[["p", "q"]]), True),
    "concurrent is not transitive": (
        _pinned({"live": "p"}, {"live": "r"}, concurrent=[["p", "q"], ["q", "r"]]),
        False,
    ),
    "conflicts": (_pinned({"live": "p", "conflicts": ["b"]}, {"live": "r"}), True),
    "an alias keeps its host": (_inside_a(live="r"), True),
    "an alias shares on purpose": (_inside_a(), False),
}


def _random_range(rng, phases):
    first, last = sorted(rng.choices(range(len(phases)), k=2))
    return phases[first : last + 1]


def _random_lifetime(rng, phases):
    if rng.random() < 0.1:
        return {}
    live = sorted(rng.sample(phases, rng.randint(1, min(3, len(phases)))))
    fresh = rng.choice([None, True, True, rng.sample(live, rng.randint(1, len(live)))])
    return {"live": live} | ({"fresh": fresh} if fresh else {})


def _random_flow(rng):
    phases = [f"p{i}" for i in range(rng.randint(1, 8))]
    loops = [_random_range(rng, phases) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
    concurrent = [_random_range(rng, phases)[:3] for _ in range(rng.choice([0, 0, 1, 2]))]
    concurrent += [[loop[-1], loop[0]] for loop in loops if len(loop) > 2 and rng.random() < 0.3]
    return {
        "phases": phases,
        "loops": sorted({f"{loop[0]}..{loop[-1]}" for loop in loops}),
        "concurrent": [stretch for stretch in concurrent if len(stretch) > 1],
    }


def _random_buffers(rng, phases, budget):
    count = rng.randint(1, 12)
    buffers = []
    for i in range(count):
        kind, size = rng.choice([("u8", 1), ("half", 2), ("float3", 12), ("int4", 16)])
        stages = rng.choice([1, 1, 2, 3])
        elements = rng.randint(0, budget // count // stages // size)
        buffer = {"name": f"b{i}", "type": kind, "count": elements, "stages": stages}
        buffer |= {"align": rng.choice([1, 1, 16, 128, 1024 if stages == 1 else 64])}
        if i and rng.random() < 0.15:
            buffer["conflicts"] = [f"b{rng.randrange(i)}"]
        buffers.append(buffer | _random_lifetime(rng, phases))
        if elements and rng.random() < 0.15:
            alias = {"of": f"b{i}", "offset": rng.randrange(elements)}
            buffers.append(raw(f"part{i}", 1, alias=alias, **_random_lifetime(rng, phases)))
    return buffers


def random_layout(seed):
    """One that fits sm_90."""
    rng = random.Random(seed)
    layout = _random_flow(rng)
    threads = rng.choice([32, 64, 128, 256, 384, 512, 1024, rng.randint(1, 1024)])
    warps_per_partition = -(-threads // 128)
    options = {
        "registers": rng.randint(16, min(255, 512 // warps_per_partition // 8 * 8)),
        "barriers": rng.randint(0, 16),
        "static_bytes": rng.randint(1, 3000),
        "carveout": rng.randint(0, 100),
    }
    layout |= {key: value for key, value in options.items() if rng.random() < 0.5}
    if rng.random() < 0.1:
        layout["cluster"] = rng.choice([2, 3, 4, 8, [2, 2], [1, 2, 3]])
    if rng.random() < 0.15:
        layout["storage"] = "static"
    budget = rng.choice([500, 8000, 30000] + ([] if "storage" in layout else [70000, 210000]))
    return layout | {"block": threads, "buffers": _random_buffers(rng, layout["phases"], budget)}


def random_launch(seed):
    """One buffer in any launch that fits sm_90; odd seeds have clusters."""
    rng = random.Random(seed)
    threads = rng.choice([32, 64, 128, 256, 384, 512, rng.randint(1, 1024)])
    most_registers = min(255, 512 // -(-threads // 128) // 8 * 8)
    options = {
        "registers": rng.randint(16, most_registers),
        "barriers": rng.randint(0, 16),
        "static_bytes": rng.randint(1, 3000),
        "carveout": rng.randint(0, 100),
    }
    keys = {key: value for key, value in options.items() if rng.random() < 0.35}
    if seed % 2:
        keys["cluster"] = rng.choice([rng.randint(2, 16)] * 5 + [[2, 2], [1, 2, 3], [4, 2, 2]])
    return one_buffer(rng.randint(0, 229000 // rng.randint(1, 14)), block=threads, **keys)


def lane_patterns(rows):
    """The loads of rows of banks.csv, which must be in order of width."""
    kinds = {1: "u8", 2: "u16", 4: "u32", 8: "uint2", 16: "uint4"}
    index = "lane / {group} * {outer} + lane % {group} * {inner}"
    buffers = [
        {
            "name": f"of_{kind}",
            "type": kind,
            "count": 2048,
            "access": [{"index": [index.format(**row)]} for row in rows if row["bytes"] == width],
        }
        for width, kind in kinds.items()
    ]
    return {"buffers": buffers}


def newer_buffers():
    """An over-read, a wide swizzled tile, a narrow one, and an access that differs by warp."""
    slabs = [{"index": ["lane % 8", "lane / 8 * 8 + warp % 2 * 64"], "bytes": 16}]
    narrow = [{"index": ["lane", 0], "bytes": 16}]
    by_warp = [{"index": ["lane * (warp == 2 ? 32 : 1)"]}]
    buffers = [
        {"name": "wide", "type": "half", "shape": [64, 128], "swizzle": 128, "access": slabs},
        {"name": "narrow", "type": "half", "shape": [64, 16], "swizzle": 128, "access": narrow},
        {"name": "by_warp", "type": "float", "count": 1024, "access": by_warp},
        raw("last", 256, overread=50000),
    ]
    return {"block": 128, "buffers": buffers}


def random_pins(seed):
    """A random layout with two buffers pinned to one byte, which may or may not be safe."""
    layout = random_layout(seed)
    hosts = [buffer for buffer in layout["buffers"] if "alias" not in buffer]
    for buffer in random.Random(seed).sample(hosts, min(2, len(hosts))):
        buffer["offset"] = 0
    return layout


def pins_collide(result):
    return any("is pinned over" in problem["message"] for problem in result["problems"])


def _random_lane_function(rng):
    lane = rng.choice(["lane", "lane", "lane", "(lane & ~1)", "(lane & ~2)", "(lane / 4)"])
    group = rng.choice([2, 4, 8, 16])
    return rng.choice(
        [
            f"({lane} * {rng.randint(0, 130)} + {rng.randint(0, 40)})",
            f"({lane} / {group} * {rng.randint(0, 70)} + {lane} % {group} * {rng.randint(0, 70)})",
            f"(({lane} + {rng.randint(1, 99)}) * {rng.getrandbits(31)} >> {rng.randint(8, 20)})",
            f"(({lane} ^ {lane} >> {rng.randint(1, 3)}) << {rng.randint(0, 5)})",
        ]
    )


def random_patterns(seed, count, threads=256):
    """A layout with that many accesses, of every width, half of them to swizzled tiles."""
    rng = random.Random(seed)
    buffers = [
        {"name": f"tile{i}", "type": "u8", "shape": [64, row], "swizzle": swizzle, "access": []}
        for i, (row, swizzle) in enumerate(
            [(32, 32), (64, 64), (128, 128), (128, 0), (144, 0), (1024, 0)]
        )
    ]
    for i in range(count):
        buffer = buffers[i % len(buffers)]
        width = rng.choice([1, 2, 4, 4, 8, 8, 16, 16])
        chunks = buffer["shape"][1] // width
        place = _random_lane_function(rng)
        row = rng.choice([f"{place} / {chunks}", place])
        index = [f"{row} % 64", f"{place} % {chunks} * {width}"]
        buffer["access"].append({"index": index, "bytes": width})
    return {"block": threads, "buffers": buffers}
