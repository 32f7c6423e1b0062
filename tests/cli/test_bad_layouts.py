"""A layout as people save it reads like a clean one, and a wrong one gets its cause and place."""

import json

from support import ROOT, CliTest

# Single quotes stand for double ones, ` for a single one, and @ marks the place of the error.
TEXTS = [
    ("@", "the file is empty"),
    ("{'buffers': []} @x", "after the end"),
    ("@// note\n{}", "no comments"),
    ("{'buffers': [] @/* note */}", "no comments"),
    ("@```json\n{}\n```", "code fence"),
    ("{'buffers': []@,}", "trailing comma"),
    ("{@`buffers`: []}", "double quotes"),
    ("{@buffers: []}", "a key in double quotes"),
    ("{@\u201cbuffers\u201d: []}", "curly quotes"),
    ("{'buffers':@\u00a0[]}", "no-break space"),
    ("{\r\n'name': 'k'\r\n@'buffers': []}", "a comma"),
    ("{'buffers' @[]}", "':'"),
    ("{'buffers': @[", "never closed"),
    ("{'name': @'k\n}", "not closed"),
    ("{'description': 'C:@\\dir'}", "escape"),
    ("{'name': 'k@\\u0000x'}", "NUL"),
    ("{'name': 'k@\0'}", "NUL"),
    ("{'name': '@\\ud800'}", "surrogate"),
    ("{'block': @0x20}", "not a JSON number"),
    ("{'block': @032}", "leading 0"),
    ("{'block': @2 * 16}", "needs double quotes"),
    ("@[]", "an object"),
    ("@{}", "'buffers'"),
    ("{'buffers': [], @'buffers': []}", "duplicate key"),
    ("{'description': 'é', @'Buffers': []}", "did you mean 'buffers'"),
]
TOP_LEVEL = [
    ("'version': @2, 'new': 1", "version 2"),
    ("'name': @'a b'", "C identifier"),
    ("'block': @0", "at least 1"),
    ("'block': @[1, 2, 3, 4]", "1 to 3"),
    ("'block': @null", "not null"),
    ("'block': @1e30", "overflow"),
    ("'block': @'threads'", "depends on itself"),
    ("'barriers': @17", "from 0 to 16"),
    ("'carveout': @101", "from 0 to 100"),
    ("'registers': '1 @/ 0'", "division by zero"),
    ("'storage': @'heap'", '"dynamic" or "static"'),
    ("'params': {'N': 1, @'N': 2}", "duplicate param"),
    ("'params': {@'arch': 1}", "built into"),
    ("'params': {@'a-b': 1}", "C identifier"),
    ("'params': {'N': 1}, 'runtime': [@'M']", "unknown param"),
    ("'params': {'N': 1}, 'runtime': ['N', @'N']", "twice"),
    ("'params': {'N': 1}, 'runtime': @['N'], 'storage': 'static'", "dynamic storage"),
    ("'params': {'N': 1}, 'runtime': ['N'], 'block': 'N', 'cluster': '@warps'", "runtime"),
    ("'params': {'N': 1}, 'targets': [{'target': 'H100', 'params': {@'n': 1}}]", "'N'"),
    ("'targets': [@'H101']", "unknown target"),
    ("'targets': [@{'params': {}}]", "'target'"),
    ("'types': {@'A': 'B', 'B': 'A'}", "A -> B -> A"),
    ("'types': {@'A': {'size': 6, 'align': 4}}", "multiple of its alignment"),
    ("'types': {'A': @{'size': 6}}", "both 'size' and 'align'"),
    ("'types': {'A': {'fields': @[]}}", "at least one field"),
    ("'types': {'A': {'size': 1, 'align': 1, 'ctype': @'int; evil()'}}", "C++ type"),
    ("'phases': @[]", "at least one"),
    ("'phases': ['a', @'a']", "duplicate phase"),
    ("'phases': [@'a..b']", ".."),
    ("'phases': [@3]", "a name"),
    ("'phases': ['a', 'b'], 'loops': [@'b..a']", "backward"),
    ("'phases': ['a', 'b'], 'loops': ['a..@c']", "unknown phase 'c'"),
    ("'phases': ['a', 'b', 'c'], 'concurrent': [@['a', 'c']]", "leaves out 'b'"),
    ("'require': {@'min_blocks': 1}", "min_blocks_per_sm"),
]
BUFFER = [
    ("@'allign': 4", "did you mean 'align'"),
    ("'count': 1, 'shape': @[1]", "both"),
    ("'count': @[2, 2]", "'shape'"),
    ("'shape': @[]", "at least one dimension"),
    ("'count': @2.5", "integer"),
    ("'count': '2 * @NN'", "unknown name"),
    ("'stages': @-1", "negative"),
    ("'align': @48", "power of two"),
    ("'swizzle': @16", "32, 64 or 128"),
    ("'swizzle': @32, 'pad': 1", "both 'swizzle' and 'pad'"),
    ("'per_thread': @1", "true or false"),
    ("'offset': @6", "multiple of its alignment"),
    ("'live': @[]", "empty"),
    ("'live': [@{'when': 1}]", "'phase'"),
    ("'live': 'a', 'fresh': @'b'", "does not name"),
    ("'fresh': @'a..b'", "single phases"),
    ("'conflicts': [@'x']", "names itself"),
    ("'conflicts': [@7]", "by its name"),
    ("'conflicts': [@'host'], 'alias': {'of': 'host'}", "inside the other"),
    ("'alias': @{'of': 'x'}", "of itself"),
    ("'alias': @{'of': 'view'}", "itself an alias"),
    ("'alias': @{'of': 'host'}, 'offset': 0", "both 'offset' and 'alias'"),
    ("'alias': {'of': 'host', 'offset': @16}", "does not fit"),
    ("'alias': {'of': 'host', 'offset': @6}", "multiple of its alignment"),
]
AROUND_BUFFER = """{'phases': ['a', 'b'], 'buffers': [{'name': 'host', 'type': 'int4'},
  {'name': 'view', 'type': 'int', 'alias': {'of': 'host'}},
  {'name': 'x', 'type': 'float', %s}]}"""
TEXTS += [(f"{{{keys}, 'buffers': []}}", words) for keys, words in TOP_LEVEL]
TEXTS += [(AROUND_BUFFER % keys, words) for keys, words in BUFFER]
TEXTS += [
    (AROUND_BUFFER.replace("'x'", "@'x'") % keys, words)
    for keys, words in [
        ("'alias': {'of': 'host'}", "overlap at byte 0"),
        ("'per_thread': true", "block size"),
        ("'shape': [4294967296, 4294967296]", "2^40"),
    ]
]


class Refusals(CliTest):
    def test_each_names_its_cause_and_place(self):
        for marked, words in TEXTS:
            marked = (
                marked.replace("'", '"').replace("``", "~~").replace("`", "'").replace("~~'", "```")
            )
            lines = marked.partition("@")[0].split("\n")
            said = self.refused(self.write(marked.replace("@", "")), "-t", "sm_90").split("\n")[0]
            with self.subTest(marked):
                self.assertRegex(said, rf"^k.smem.json:{len(lines)}:{len(lines[-1]) + 1}: error: ")
                self.assertIn(words, said)

    def test_several_errors_come_in_one_run_with_their_lines(self):
        text = '{"buffers": [\n\t{"name": "a", "type": "flot"},\n\t{"name": "b", "tipe": "int"}]}'
        said = self.refused(self.write(text))
        self.assertIn('    2 |  {"name": "a", "type": "flot"},\n      |' + " " * 24 + "^\n", said)
        self.assertIn("k.smem.json:3:16: error: unknown key 'tipe'", said)

    def test_a_flood_of_errors_is_cut_short(self):
        said = self.refused(self.write({"buffers": [{"name": "a"}] * 5000}))
        self.assertEqual((said.count(": error: "), "stopped after 50" in said), (50, True))

    def test_an_error_for_one_target_names_it(self):
        layout = {"buffers": [{"name": "a", "type": "int", "count": "86 - arch"}]}
        self.assertIn("for sm_90", self.refused(self.write(layout), "-t", "sm_80,sm_90"))

    def test_other_encodings_are_named(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32"):
            self.assertIn("UTF-16", self.refused(self.write('{"buffers": []}'.encode(encoding))))

    def test_users_text_cannot_steer_the_terminal(self):
        text = b'{"buffers": [], "\x1b[2J\\u001b]0;\xff\xc2\x9b\xe2\x80\xae": 1}'
        said = self.refused(self.write(text, "\x1b[31m.json"))
        self.assertTrue(said.replace("\n", "").isprintable(), repr(said))


class AsSaved(CliTest):
    def test_each_gives_the_clean_result(self):
        clean = (ROOT / "examples/attention.smem.json").read_text()
        wanted = self.answer(self.write(clean))
        self.assertIn('"BM": 128', clean)
        for text in [
            clean.replace("\n", "\r\n"),
            clean.replace("\n", "\r"),
            "\ufeff" + clean,
            "\n\n" + clean.replace("  ", "\t") + "\n \n",
            json.dumps(json.loads(clean), sort_keys=True, separators=(",", ":")),
            *(clean.replace('"BM": 128', f'"BM": {n}') for n in ["128.0", "1.28e2", '" 128 "']),
            clean.replace("half", "HALF").replace("sm_", "SM_"),
            clean.replace("load..", "load .. "),
        ]:
            self.assertEqual(
                self.answer(self.write(text, "мои ядра/注意 1.smem.json")), wanted, text
            )

    def test_numbers_past_a_double_stay_exact(self):
        layout = {"params": {"N": 2**63 - 1, "M": 2**53 + 1}, "buffers": []}
        self.assertEqual(self.plan(layout)["params"], layout["params"])
