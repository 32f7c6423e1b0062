"""The simulator gives this GPU's bits, for every form and case in tests/instructions."""

import sys

from gpu_support import ROOT, GpuTest

sys.path.append(str(ROOT / "tests/instructions"))

from differential import first_difference, results_of, simulated
from forms import FAMILIES


class Instructions(GpuTest):
    def test_each_family(self):
        self.require_hopper()
        for family, forms in FAMILIES.items():
            with self.subTest(family):
                differences = [
                    first_difference(family, form, ours, dict(enumerate(form.unpack(theirs))))
                    for form, ours, theirs in zip(
                        forms, simulated(family), results_of(family), strict=True
                    )
                    if ours != theirs
                ]
                self.assertEqual([text for text in differences if text], [])
