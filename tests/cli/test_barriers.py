"""The list of barriers: handovers with their points, refills, and aliases.

Two simulations hold it on seeded random layouts. One steps through the phases with every byte, and
must find exactly the listed places. The other knows only `live` and `fresh`: it runs the kernel
with just the listed barriers, and must meet no race.
"""

import itertools
import random

from model import Model, random_layout
from report_support import buffer
from support import CliTest

PHASES = ["p0", "p1", "p2", "p3"]


def points_of(space):
    return [
        (p["from"], p["to"], p["after"], p["before"])
        for handover in space["handovers"]
        for p in handover["points"]
    ]


def refills_of(space):
    return [(r["buffer"], r["after"], r["before"]) for r in space["refills"]]


def layout_with_aliases(rng):
    """Buffers of bytes. Two aliases overlap only where their lifetimes allow it."""
    layout = random_layout(rng, most_buffers=5, pins=False)
    phases = layout["phases"]
    layout["loops"] += [f"{phases[0]}..{phases[-1]}"] * (rng.random() < 0.3)
    hosts = list(layout["buffers"])
    for host in hosts:
        host.update(type="char", count=rng.choice([2, 4, 4, 6]), align=1)
    for host in rng.choices(hosts, k=rng.choice([0, 1, 2, 4])):
        live = rng.sample(phases, min(len(phases), rng.choice([1, 1, 2])))
        offset = rng.randrange(host["count"])
        alias = buffer(f"b{len(layout['buffers'])}", rng.randint(1, host["count"] - offset), live)
        alias.update(type="char", align=1, alias={"of": host["name"], "offset": offset})
        alias["fresh"] = [phase for phase in live if rng.random() < 0.7]
        layout["buffers"].append(alias)
        model, last = Model(layout), len(layout["buffers"]) - 1
        for i, other in enumerate(layout["buffers"][:last]):
            if other.get("alias", {}).get("of") == host["name"] and model.conflict(i, last):
                begin = other["alias"]["offset"]
                if begin < offset + alias["count"] and offset < begin + other["count"]:
                    layout["buffers"].pop()
                    break
    return layout


class Machine:
    """A planned layout: which bytes each buffer has, and in which phases."""

    def __init__(self, layout, plan):
        model = Model(layout)
        described = {b["name"]: b for b in layout["buffers"]}
        self.first, self.names = layout["phases"][0], list(described)
        self.next = {p: sorted(to for at, to in model.edges if at == p) for p in model.phases}
        self.live = {name: set(b["live"]) for name, b in described.items()}
        self.fresh = {name: set(b["fresh"]) for name, b in described.items()}
        self.host = {name: b.get("alias", {}).get("of") for name, b in described.items()}
        self.bytes = {
            b["name"]: set(range(b["offset"], b["offset"] + b["bytes"])) for b in plan["buffers"]
        }
        self.held = {}
        for name in reversed(self.names):  # aliases are last, and a host holds what they do
            aliases = [other for other in self.names if self.host[other] == name]
            live = self.live[name].union(*(self.live[other] for other in aliases))
            held = model.held_phases({"live": live, "fresh": self.fresh[name]})
            self.held[name] = held.union(*(self.held[other] for other in aliases))

    def nested(self, a, b):
        return self.host[a] == b or self.host[b] == a

    def turn(self, name, other):
        return (self.live if self.nested(name, other) else self.held)[name]

    def explore(self, step):
        """Every run of the kernel. step(state, phase) gives the state after that phase."""
        todo, seen = [(None, self.first)], set()
        while todo:
            state, phase = todo.pop()
            if (state, phase) not in seen:
                seen.add((state, phase))
                after = step(state, phase)
                todo += [(after, following) for following in self.next[phase]]

    def points_between(self, a, b):
        found = set()

        def step(last, phase):
            users = {x for x, y in [(a, b), (b, a)] if phase in self.turn(x, y)}
            if last and len(last[0]) == 1:
                (giver,) = last[0]
                taker = a if giver == b else b
                if users == {taker} or (taker in users and phase in self.fresh[taker]):
                    found.add((giver, taker, last[1], phase))
            return (frozenset(users), phase) if users else last

        self.explore(step)
        return found

    def points(self):
        pairs = [
            (a, b)
            for a, b in itertools.combinations(self.names, 2)
            if self.bytes[a] & self.bytes[b] and (self.host[a] == self.host[b] or self.nested(a, b))
        ]
        return set().union(*itertools.starmap(self.points_between, pairs))

    def refills_of(self, name, byte):
        found = set()
        others = [
            other
            for other in self.names
            if other != name and byte in self.bytes[other]
            if self.host[other] in (None, name, self.host[name])
        ]

        def step(last, phase):
            if last and phase in self.fresh[name]:
                found.add((name, last, phase))
            if phase in self.live[name]:
                return phase
            return None if any(phase in self.turn(other, name) for other in others) else last

        self.explore(step)
        return found

    def refills(self):
        return set().union(*(self.refills_of(n, b) for n in self.names for b in self.bytes[n]))

    def races(self, barriers, byte):
        """Runs with a barrier wherever the next phase that uses the byte, or holds it, makes a
        listed pair with the last one. Gives the uses that follow another with none between."""
        users = [name for name in self.names if byte in self.bytes[name]]
        related = set(users) | {self.host[name] for name in users}
        places = {place[-2:] for place in barriers if related >= set(place[:-2])}
        found = set()

        def step(state, phase):
            last, passed = state or (frozenset(), frozenset())
            if any((earlier, phase) in places for earlier in passed):
                last = frozenset()
            now = frozenset(name for name in users if phase in self.live[name])
            rewritten = any(phase in self.fresh[name] for name in now)
            if last and now and (rewritten or not last & now):
                found.add((last, now, phase))
            return (now, frozenset([phase])) if now else (last, passed | {phase})

        self.explore(step)
        return found


class Simulated(CliTest):
    def test_the_list_is_exact_and_leaves_no_race(self):
        rng, counts = random.Random(7), [0, 0, 0, 0]
        for _ in range(300):
            layout = layout_with_aliases(rng)
            plan = self.plan(layout, *["--no-overlap"] * (rng.random() < 0.1), status=(0, 1))
            self.assertTrue(all("alias" in each["message"] for each in plan["problems"]))
            machine, points, refills = Machine(layout, plan), points_of(plan), refills_of(plan)
            self.assertCountEqual(points, machine.points(), layout)
            self.assertCountEqual(refills, machine.refills(), layout)
            for byte in range(plan["bytes"]):
                self.assertEqual(machine.races(points + refills, byte), set(), layout)
            for handover in plan["handovers"]:
                first = handover["points"][0]
                self.assertEqual({key: handover[key] for key in first}, first)
                givers = {point["from"] for point in handover["points"]}
                self.assertEqual(handover["repeats"], len(givers) == 2)
            counts[0] += len(points)
            counts[1] += len(refills)
            counts[2] += sum(machine.nested(*point[:2]) for point in points)
            counts[3] += bool(machine.races(points, 0)) and bool(machine.races(refills, 0))
        # Enough of each kind, and runs that do race if either list is left out.
        self.assertGreater(min(counts[:3]), 150)
        self.assertGreater(counts[3], 5)


class Cases(CliTest):
    def planned(self, *buffers, **keys):
        return self.plan({"phases": PHASES, "buffers": list(buffers), **keys})

    def test_every_turn_is_a_point(self):
        a, b = buffer("a", 8, ["p0", "p2"], fresh=True), buffer("b", 8, ["p1", "p3"], fresh=True)
        plan = self.planned(a, b, loops=["p0..p3"])
        turns = [("a", "b", "p0", "p1"), ("b", "a", "p1", "p2"), ("a", "b", "p2", "p3")]
        self.assertEqual(points_of(plan), [*turns, ("b", "a", "p3", "p0")])
        self.assertEqual(plan["refills"], [])

    def test_bytes_that_nobody_else_took_are_refilled(self):
        a, b = buffer("a", 8, ["p0", "p2"], fresh=True), buffer("b", 4, "p1")
        self.assertEqual(refills_of(self.planned(a, b)), [("a", "p0", "p2")])

    def test_an_alias_that_is_only_a_view_hands_nothing_over(self):
        host, view = buffer("a", 8, "p0..p1"), buffer("view", 8, "p1..p2", alias={"of": "a"})
        self.assertEqual(self.planned(host, view)["handovers"], [])

    def test_siblings_need_only_what_they_are(self):
        host = buffer("a", 1024, swizzle=128)
        bar = {"name": "bar", "type": "mbarrier", "live": "p0", "alias": {"of": "a"}}
        (handover,) = self.planned(host, bar, buffer("c", 8, "p2", alias={"of": "a"}))["handovers"]
        self.assertEqual(points_of({"handovers": [handover]}), [("bar", "c", "p0", "p2")])
        self.assertEqual(handover["needs"], ["barrier", "mbarrier-inval"])

    def test_an_alias_that_is_concurrent_with_its_host_is_a_race(self):
        for live, concurrent, races in [
            ("p1", ["p0", "p1"], True),
            ("p3", ["p3", "p0"], True),
            ("p2", ["p0", "p1"], False),
            ("p0..p1", ["p0", "p1"], False),
        ]:
            buffers = [buffer("a", 8, "p0"), buffer("c", 8, live, alias={"of": "a"})]
            layout = {"phases": PHASES, "loops": ["p0..p3"], "concurrent": [concurrent]}
            file = self.write(layout | {"buffers": buffers})
            said = self.smemplan("check", file, "-t", "sm_90", status=int(races)).stdout
            words = f"error: sm_90: alias 'c' is live in '{live}' and its host 'a' in 'p0'"
            self.assertEqual((words in said, bool(said)), (races, races), said)

    def test_so_is_one_whose_host_is_refilled_concurrently(self):
        host = buffer("a", 8, "p0", fresh="p0")
        buffers = [host, buffer("c", 8, "p0..p1", alias={"of": "a"})]
        layout = {"phases": PHASES, "concurrent": [["p0", "p1"]], "buffers": buffers}
        said = self.smemplan("check", self.write(layout), "-t", "sm_90", status=1).stdout
        self.assertIn("alias 'c' is live in 'p1' and its host 'a' in 'p0'", said)

    def test_the_lists_stop_at_100000_places_and_say_so(self):
        phases = [f"p{i}" for i in range(1001)]
        tiles = [buffer(f"b{i}", 1, fresh=phases) for i in range(100)]
        one_more = buffer("last", 1, "p0..p1", fresh="p1")
        for buffers, cut in [(tiles, False), ([*tiles, one_more], True)]:
            plan = self.plan({"phases": phases, "buffers": buffers})
            self.assertEqual((len(plan["refills"]), plan["handovers_truncated"]), (100_000, cut))

    def test_the_text_has_every_point_and_refill(self):
        a, b = buffer("a", 8, "p0..p1", fresh=True), buffer("b", 4, "p2", fresh=True)
        path = self.write({"phases": PHASES, "loops": ["p0..p2"], "buffers": [a, b]})
        text = " ".join(self.smemplan(path, "-t", "sm_90", env={"LC_ALL": "C"}).stdout.split())
        self.assertIn("p1 barrier p2: a->b p2 barrier next p0: b->a", text)
        self.assertIn("Refills need a barrier: a after p1.", text)
