"""The shape of src/, as docs/development.md gives it."""

import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path

from project_support import run
from support import BINARY, ROOT

SOURCES = {
    path.relative_to(ROOT / "src"): path.read_text() for path in (ROOT / "src").rglob("*.[ch]")
}
DOORS = {"ops", "cli", "api"}
PLANS = {"layout", "plan", "header"}
PRODUCERS = {"sim", "recorder", "runtime"}
KNOWS_NOTHING_OF = {
    "findings": {"layout", "target", "kernel", "plan"},
    "layout": {"pack", "target", "input"},
    "pack": {"layout", "target", "input"},
    "target": {"layout", "pack", "input"},
    "input": {"plan", "report"},
    "kernel": PLANS,
    "plan": {"report", "header"},
    "fit": {"report"},
    "header": {"report"},
    "scan": {"report"},
    "verify": {"gpu", "report"},
    "ptx": PLANS | PRODUCERS,
    "sim": PLANS | {"judge", "report"},
    "runtime": PLANS | {"judge", "lifetimes", "report"},
    "recording": PLANS | PRODUCERS | {"judge"},
    "judge": {"plan", "header", "lifetimes", "report"} | PRODUCERS,
    "lifetimes": PRODUCERS | {"report"},
    "ops": {"gpu", "recorder", "cli", "api"},
}


def includes():
    """For each file, those that it includes."""
    return {
        path: set(map(Path, re.findall(r'^#include "(.*)"', text, re.M))) & SOURCES.keys()
        for path, text in SOURCES.items()
    }


def symbols():
    """For each file that this build compiled, the global names that it defines and that it uses."""
    folder = BINARY.parent / "src"
    objects = {str(path.with_suffix(".o")): path for path in SOURCES if path.suffix == ".c"}
    built = [name for name in objects if (folder / name).exists()]
    defined, used = defaultdict(set), defaultdict(set)
    for line in run("nm", "-APg", *built, cwd=folder).stdout.splitlines():
        file, name, kind, *_ = line.split()
        if name.startswith("sp_"):
            (used if kind == "U" else defined)[objects[file.rstrip(":")]].add(name)
    return defined, used


def calls():
    """For each file, those whose functions or tables it uses."""
    defined, used = symbols()
    homes = defaultdict(set)
    for path, names in defined.items():
        for name in names:
            homes[name].add(path)
    return {path: set().union(*(homes[name] for name in names)) for path, names in used.items()}


def grouped(key, *graphs):
    """The same edges between groups of files."""
    groups = defaultdict(set)
    for graph in graphs:
        for path, others in graph.items():
            groups[key(path)] |= set(map(key, others)) - {key(path)}
    return groups


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def names_defined_in(text):
    """The types, constants, macros and inline functions with the project's prefix."""
    code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", text, flags=re.S)
    names = re.findall(r"^#define (SP_\w+)", code, re.M)
    names += re.findall(r"^static inline [^(]*?(sp_\w+)\(", code, re.M)
    names += re.findall(r"^(?:struct|union|enum) (sp_\w+) \{", code, re.M)
    names += re.findall(r"^(?:typedef .*\{.*)?\} (sp_\w+);", code, re.M)
    names += re.findall(r"^typedef (?!struct \w+ \w+;)[^{(;]*[ *](sp_\w+);", code, re.M)
    names += re.findall(r"^typedef [^{(;]*\(?\*?(sp_\w+)\)?\(", code, re.M)
    for body in re.findall(r"\benum \w* ?\{(.*?)\}", code, re.S):
        names += re.findall(r"(?:^|,)\s*(SP_\w+)", re.sub(r"\(.*?\)", "", body))
    return set(names)


class Architecture(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.includes, cls.calls = includes(), calls()

    def test_the_graphs_see_what_is_there(self):
        self.assertIn(Path("base/text.c"), self.calls[Path("header/summary.c")])
        self.assertIn(Path("header/writer.h"), self.includes[Path("header/summary.c")])
        self.assertTrue(cycle_in({"a": {"b"}, "b": {"c"}, "c": {"a"}}))

    def test_no_cycle_between_folders(self):
        graph = grouped(lambda path: str(path.parent), self.includes, self.calls)
        self.assertIsNone(cycle_in(graph))

    def test_no_cycle_between_files(self):
        """A header and the source file of its name count as one. A header may declare what several
        files define, so the two kinds of edge are followed apart."""
        for edges in self.includes, self.calls:
            self.assertIsNone(cycle_in(grouped(lambda path: str(path.with_suffix("")), edges)))

    def test_each_folder_keeps_to_its_job(self):
        graph = grouped(lambda path: path.parts[0], self.includes, self.calls)
        self.assertEqual(graph["base"], set())
        for folder, used in graph.items():
            barred = KNOWS_NOTHING_OF.get(folder, set()) | (set() if folder in DOORS else DOORS)
            self.assertEqual(used & barred, set(), folder)

    def test_no_name_is_defined_twice(self):
        """A file without_cuda.c takes the place of its neighbours."""
        homes, (defined, _) = defaultdict(set), symbols()
        for path, text in SOURCES.items():
            for name in names_defined_in(text) | defined[path]:
                homes[name] |= {str(path)} if path.stem != "without_cuda" else set()
        self.assertLessEqual({"sp_kernel", "SP_UNKNOWN", "SP_NEW", "sp_format"}, homes.keys())
        self.assertEqual({name: files for name, files in homes.items() if len(files) > 1}, {})

    def test_only_the_readers_use_cjson_and_only_the_gpu_code_uses_cuda(self):
        for word, folders in [("cJSON_", {"input"}), ("#include <cuda", {"gpu", "recorder"})]:
            users = {path.parts[0] for path, text in SOURCES.items() if word in text}
            self.assertTrue(users and users <= folders, (word, users))

    def test_a_file_has_under_500_lines(self):
        self.assertEqual([path for path, text in SOURCES.items() if text.count("\n") >= 500], [])
