"""The shape of src/, as docs/development.md gives it."""

import graphlib
import re
import unittest
from collections import defaultdict

from support import ROOT

SOURCES = {
    path.relative_to(ROOT / "src"): path.read_text() for path in (ROOT / "src").rglob("*.[ch]")
}
DOORS = {"ops", "cli", "api"}
KNOWS_NOTHING_OF = {
    "findings": {"layout", "target", "kernel", "plan"},
    "layout": {"pack", "target", "input"},
    "pack": {"layout", "target", "input"},
    "target": {"layout", "pack", "input"},
    "input": {"plan", "report"},
    "kernel": {"layout", "plan"},
    "plan": {"report", "header"},
    "header": {"report"},
    "scan": {"report"},
    "verify": {"gpu", "report"},
    "trace": {"gpu", "recorder", "report"},
    "ops": {"gpu", "recorder", "cli", "api"},
}


def includes(key):
    """For each key(file), the keys of the other files that it includes."""
    graph = defaultdict(set)
    known = {str(path): path for path in SOURCES}
    for path, text in SOURCES.items():
        found = [
            known[name] for name in re.findall(r'^#include "(.*)"', text, re.M) if name in known
        ]
        graph[key(path)] |= set(map(key, found)) - {key(path)}
    return graph


class Architecture(unittest.TestCase):
    def assert_no_cycle(self, graph):
        self.assertGreaterEqual(len(list(graphlib.TopologicalSorter(graph).static_order())), 10)

    def test_no_cycle_between_folders(self):
        self.assert_no_cycle(includes(lambda path: str(path.parent)))

    def test_no_cycle_between_modules(self):
        self.assert_no_cycle(includes(lambda path: str(path.with_suffix(""))))

    def test_each_folder_keeps_to_its_job(self):
        graph = includes(lambda path: path.parts[0])
        self.assertEqual(graph["base"], set())
        for folder, used in graph.items():
            barred = KNOWS_NOTHING_OF.get(folder, set()) | (set() if folder in DOORS else DOORS)
            self.assertEqual(used & barred, set(), folder)

    def test_only_the_readers_use_cjson_and_only_the_gpu_code_uses_cuda(self):
        for word, folders in [("cJSON_", {"input"}), ("#include <cuda", {"gpu", "recorder"})]:
            users = {path.parts[0] for path, text in SOURCES.items() if word in text}
            self.assertTrue(users and users <= folders, (word, users))

    def test_a_file_has_under_500_lines(self):
        self.assertEqual([path for path, text in SOURCES.items() if text.count("\n") >= 500], [])
