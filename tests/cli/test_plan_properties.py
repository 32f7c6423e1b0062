"""Plans of seeded random layouts against the rules."""

import itertools
import random

from model import Model, random_layout
from support import CliTest


class Properties(CliTest):
    def plans(self, seed, count, *flags, **options):
        rng = random.Random(seed)
        for _ in range(count):
            layout = random_layout(rng, **options)
            plan = self.plan(layout, *flags, status=(0, 1))
            try:
                yield Model(layout), plan, [buffer["offset"] for buffer in plan["buffers"]]
            except GeneratorExit:
                print("stopped at", layout)
                raise

    def check_safety(self, model, plan, offsets):
        """Gives the pairs that share bytes and may."""
        self.assertEqual([buffer["bytes"] for buffer in plan["buffers"]], model.sizes)
        for i, offset in enumerate(offsets):
            self.assertEqual(offset % model.aligns[i], 0)
            self.assertEqual(offset, model.pins.get(i, offset) if model.sizes[i] else 0)
        self.assertEqual(plan["bytes"], max(map(sum, zip(offsets, model.sizes, strict=True))))
        sharing = {p for p in itertools.combinations(model.solid, 2) if model.overlap(offsets, *p)}
        colliding = sharing & model.conflicts
        self.assertLessEqual({i for pair in colliding for i in pair}, set(model.pins))
        struck = {max(pair, key=lambda i: (offsets[i], i)) for pair in colliding}
        self.assertEqual([p["code"] for p in plan["problems"]], ["pinned-overlap"] * len(struck))
        return sharing - colliding

    def test_plans_are_safe_and_list_every_handover(self):
        seen = 0
        for model, plan, offsets in self.plans(1, 250, most_buffers=12):
            wanted = [model.handover(*pair) for pair in self.check_safety(model, plan, offsets)]
            for handover in plan["handovers"]:
                del handover["points"]  # test_barriers.py has those
            self.assertCountEqual(plan["handovers"], wanted)
            seen += len(wanted)
        self.assertGreater(seen, 200)

    def test_plans_are_the_smallest_and_share_only_what_they_must(self):
        for model, plan, offsets in self.plans(2, 150, most_buffers=5):
            least = model.least_bytes()
            self.assertEqual((plan["bytes"], plan["lower_bound"]), (least, least))
            self.assertTrue(plan["optimal"])
            sharers = {i for pair in self.check_safety(model, plan, offsets) for i in pair}
            for i in sharers - set(model.pins) if not plan["problems"] else []:
                self.assertGreater(model.least_bytes(set(model.solid) - sharers | {i}), least)

    def test_without_effort_the_bound_still_holds(self):
        for model, plan, offsets in self.plans(3, 60, "--effort", 0, most_buffers=5):
            self.check_safety(model, plan, offsets)
            self.assertLessEqual(plan["lower_bound"], model.least_bytes())
            self.assertEqual(plan["optimal"], plan["lower_bound"] == plan["bytes"])

    def test_no_overlap_shares_nothing(self):
        for model, plan, offsets in self.plans(4, 40, "--no-overlap", pins=False):
            self.assertEqual(self.check_safety(model, plan, offsets), set())
            self.assertEqual(plan["handovers"], [])

    def test_following_the_advice_gives_the_saving(self):
        followed = 0
        for model, plan, _ in self.plans(5, 150, pins=False, freshness=0.2):
            advice = {item["buffer"]: item["bytes"] for item in plan["what_if"]}
            for buffer in model.buffers:
                buffer["fresh"] = buffer["live"] if buffer["name"] in advice else buffer["fresh"]
            if advice:
                followed += 1
                self.assertEqual({self.plan(model.layout)["bytes"]}, set(advice.values()))
                self.assertLess(min(advice.values()), plan["bytes"])
        self.assertGreater(followed, 10)
