"""Both promises of compatibility, held against files that release 0.1 read and wrote.

Never regenerate tests/data/release-0.1: it stands for what users have stored.
`make compare-release` is the larger comparison, against that release's program.
"""

import json
import re
import shutil

from released import broken_promises, corrected_for
from support import ROOT, CliTest

STORED = ROOT / "tests/data/release-0.1"
HEADERS = {
    "reuse": ["-t", "h100.json", "-D", "STAGES=2", "--prefix", "tile"],
    "one_size": [],
    "fa3_fwd_d128": [],
}


def public_names(header):
    """Its macros, its functions and the members of its layout. The include guard ends in a hash of
    the plan, which is no part of a name."""
    code = re.sub(r"/\*.*?\*/|(?<=_SMEM_H_)[0-9A-F]{8}", "", header, flags=re.S)
    found = re.findall(r"^#define (\w+)|^\w[^(\n]*?(\w+)\(|^    long long (\w+);", code, re.M)
    return {name for names in found for name in names if name and "_impl_" not in name.lower()}


class Release(CliTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.dir, dirs_exist_ok=True)

    def test_every_answer_is_kept(self):
        for line in (STORED / "answers.jsonl").read_text().splitlines():
            case = json.loads(line)
            with self.subTest(case["args"]):
                corrected, status = corrected_for(STORED / case["args"][1]), case["status"]
                if case["args"][1] == "every_key.smem.json":  # its alias races with its host
                    corrected, status = corrected | {"ok", "problems"}, 1
                today = self.answer(*case["args"], status=status)
                self.assertEqual(list(broken_promises(case["output"], today, corrected)), [])

    def test_the_comparison_sees_a_break(self):
        old = {"a": [{"b": 1, "offset": 2}], "ok": True}
        self.assertFalse(list(broken_promises(old, old | {"a": [{"b": 1, "offset": 3, "c": 4}]})))
        for new in ({"a": []}, {"a": [{"b": 2, "offset": 2}]}, {"a": [{"b": 1}]}, {"ok": 1}):
            self.assertTrue(list(broken_promises(old, old | new)), new)

    def test_its_headers_are_still_right(self):
        for name in HEADERS:
            done = self.smemplan("check", f"{name}.smem.json", "--header", f"{name}.h")
            self.assertNotIn("stale", done.stdout)

    def test_a_new_header_has_every_name_of_the_old(self):
        for name, flags in HEADERS.items():
            new = self.smemplan("header", f"{name}.smem.json", *flags).stdout
            old = public_names((STORED / f"{name}.h").read_text())
            self.assertGreater(len(old), 15)
            self.assertEqual(old - public_names(new), set())
