"""Small random layouts, and the layout file's rules read as plainly as can be, to hold plans to."""

import itertools

TYPES = {"char": (1, 1), "half": (2, 2), "float3": (12, 4), "double": (8, 8), "mbarrier": (8, 8)}


def align_up(value, unit):
    return -(-value // unit) * unit


def random_layout(rng, most_buffers=6, pins=True, freshness=0.7):
    phases = [f"p{i}" for i in range(rng.randint(1, 6))]
    layout = {"phases": phases, "loops": [], "concurrent": [], "buffers": []}
    for _ in range(rng.choice([0, 0, 1, 2])):
        first, last = sorted(rng.choices(phases, k=2))
        layout["loops"].append(f"{first}..{last}")
        if rng.random() < 0.3:
            layout["concurrent"].append([last, first])
    if rng.random() < 0.3:
        start = rng.randrange(len(phases))
        layout["concurrent"].append(phases[start : start + 2])
    for index in range(rng.randint(1, most_buffers)):
        live = rng.sample(phases, min(len(phases), rng.choice([1, 1, 1, 2, 3])))
        buffer = {
            "name": f"b{index}",
            "type": rng.choice(list(TYPES)),
            "count": rng.choice([0, 1, 1, 2, 3, 5, 8, 13, 21, 34]),
            "align": rng.choice([1, 1, 1, 16, 32]),
            "live": live,
            "fresh": [phase for phase in live if rng.random() < freshness],
        }
        if index and rng.random() < 0.15:
            buffer["conflicts"] = [f"b{rng.randrange(index)}"]
        if pins and rng.random() < 0.1:
            buffer["offset"] = 32 * rng.randrange(5)
        layout["buffers"].append(buffer)
    return layout


class Model:
    """Buffers go by their index."""

    def __init__(self, layout):
        self.layout, self.buffers, self.phases = layout, layout["buffers"], layout["phases"]
        loops = [tuple(loop.split("..")[::-1]) for loop in layout["loops"]]
        self.edges = {*itertools.pairwise(self.phases), *loops}
        self.sizes = [TYPES[b["type"]][0] * b["count"] for b in self.buffers]
        self.aligns = [max(TYPES[b["type"]][1], b["align"]) for b in self.buffers]
        self.held = [self.held_phases(b) for b in self.buffers]
        self.solid = [i for i, size in enumerate(self.sizes) if size]
        self.pins = {
            i: self.buffers[i]["offset"] for i in self.solid if "offset" in self.buffers[i]
        }
        self.conflicts = {
            pair for pair in itertools.permutations(self.solid, 2) if self.conflict(*pair)
        }

    def reach(self, start, stops=()):
        """Where control can get, going no further than a phase of `stops`."""
        seen, todo = set(), list(start)
        while todo:
            at = todo.pop()
            for phase in {to for source, to in self.edges if source == at} - seen:
                seen.add(phase)
                todo += [phase] * (phase not in stops)
        return seen

    def held_phases(self, buffer):
        live = set(buffer["live"])
        read = live - set(buffer["fresh"])
        return live | {p for p in self.reach(live, live) if self.reach([p], live) & read}

    def conflict(self, a, b):
        groups = [{phase} for phase in self.phases] + list(map(set, self.layout["concurrent"]))
        named = any(f"b{x}" in self.buffers[y].get("conflicts", []) for x, y in [(a, b), (b, a)])
        return named or any(self.held[a] & group and self.held[b] & group for group in groups)

    def overlap(self, offsets, a, b):
        return offsets[a] < offsets[b] + self.sizes[b] and offsets[b] < offsets[a] + self.sizes[a]

    def least_bytes(self, alone=()):
        """By first fit in every order, one of which is optimal. Those `alone` share nothing."""
        best = None
        for order in itertools.permutations(set(self.solid) - set(self.pins)):
            offsets = dict(self.pins)
            for i in order:
                others = [j for j in offsets if (i, j) in self.conflicts or {i, j} & set(alone)]
                ends = [0, *(offsets[j] + self.sizes[j] for j in others)]
                for end in sorted(ends):
                    offsets[i] = align_up(end, self.aligns[i])
                    if not any(self.overlap(offsets, i, j) for j in others):
                        break
            top = max((offsets[i] + self.sizes[i] for i in offsets), default=0)
            best = top if best is None else min(best, top)
        return best

    def handover(self, a, b):
        a, b = sorted([a, b], key=lambda i: min(self.held[i]))
        before = min(self.held[b])
        repeats = bool(self.reach([before]) & self.held[a])
        givers = [a, b] if repeats else [a]
        barriers = any(self.buffers[i]["type"] == "mbarrier" for i in givers)
        return {
            "from": f"b{a}",
            "to": f"b{b}",
            "after": max(phase for phase in self.held[a] if phase < before),
            "before": before,
            "repeats": repeats,
            "needs": ["barrier"] + ["mbarrier-inval"] * barriers,
        }
