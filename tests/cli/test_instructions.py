"""The simulator gives the bits that an H200 gave, for every form in tests/instructions."""

import json
import sys
import unittest

from support import ROOT

sys.path.append(str(ROOT / "tests/instructions"))

from differential import KEPT, first_difference, sampled, simulated, summary
from forms import FAMILIES


class Instructions(unittest.TestCase):
    maxDiff = None

    def compare(self, family):
        kept, results = json.loads(KEPT.read_text())[family], simulated(family)
        ours = summary(family, results)
        self.assertEqual(ours["forms"], kept["forms"], "run differential.py on a GPU again")
        return FAMILIES[family], results, ours, kept

    def test_exact_forms(self):
        for family in FAMILIES.keys() - {"approximate"}:
            with self.subTest(family):
                forms, _, ours, kept = self.compare(family)
                rows = zip(forms, ours["results"].split(), kept["results"].split(), strict=True)
                self.assertEqual([form.text for form, a, b in rows if a != b], [])

    def test_approximate_forms(self):
        forms, results, _, kept = self.compare("approximate")
        for form, data, sample in zip(forms, results, kept["samples"], strict=True):
            theirs = {case: (value,) for case, value in sampled(form, sample).items()}
            self.assertIsNone(first_difference("approximate", form, data, theirs))
