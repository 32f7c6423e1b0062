"""Layouts that the tests of the text report and of the picture share."""

import random

from support import ROOT

ATTENTION = ROOT / "examples/attention.smem.json"
KERNELS = sorted((ROOT / "examples/kernels").glob("*.smem.json"))

HOSTILE = '</text><script>alert(1)</script> & "q" \x1b[31m\x1b]0;t\x07 a\nb\r\u202e\uffff %s%n ]]>'


def buffer(name, count, live=None, **more):
    """A buffer of `count` bytes."""
    return {"name": name, "type": "u8", "count": count} | ({"live": live} if live else {}) | more


def layout(*buffers, **more):
    return {"block": 128, "targets": ["sm_90"], "buffers": list(buffers)} | more


def hostile_layout():
    """Hostile text in every place that takes any."""
    phases = [f"{HOSTILE}{i}" for i in range(3)]
    return layout(
        buffer("a", 200_000, phases[0], description=HOSTILE),
        buffer("b", 100_000, phases[1]),
        buffer("kept", 50_000, [phases[0], phases[2]]),
        description=HOSTILE,
        phases=phases,
        concurrent=[phases[1:]],
        targets=["./device.json"],
    )


HOSTILE_DEVICE = {"version": 1, "name": HOSTILE, "arch": "sm_90"}


def random_layout(seed, count=None):
    """Any mix of sizes, lifetimes, loops, aliases, pins and targets; it need not fit."""
    rng = random.Random(seed)
    stems = ["p", "stage_", "a_phase_with_a_long_name_", "計算"]
    phases = [f"{rng.choice(stems)}{i}" for i in range(rng.choice([1, 2, 3, 5, 9, 30]))]

    def stretch():
        first = rng.randrange(len(phases))
        return f"{phases[first]}..{phases[rng.randrange(first, min(first + 4, len(phases)))]}"

    buffers = []
    for i in range(count or rng.choice([1, 3, 6, 12])):
        name = rng.choice(["b", "tile_", "quite_a_long_name_for_one_buffer_"]) + str(i)
        size = rng.choice([8, 100, 1000, 4096, 20_000, 65_536])
        live = [stretch() for _ in range(rng.randint(1, 2))]
        buffers.append(buffer(name, size, live, align=rng.choice([1, 16, 128])))
        if rng.random() < 0.1:
            buffers[-1]["offset"] = rng.randrange(100) * 1024
        if rng.random() < 0.15:
            buffers.append(buffer(f"part{i}", size // 2, alias={"of": name, "offset": size // 4}))
    return layout(
        *buffers,
        phases=phases,
        loops=[stretch() for _ in range(rng.randint(0, 1))],
        static_bytes=rng.choice([0, 0, 17]),
        targets=rng.sample(["sm_75", "sm_86", "sm_90", "A100"], rng.randint(1, 3)),
    )
