"""`fit --candidates`: lists as programs and spreadsheets write them."""

import json

import test_out_of_memory
from support import SANITIZED, CliTest

LAYOUT = {
    "types": {"T": "half"},
    "params": {"BM": 64, "BN": "BM / 2", "TWICE": False},
    "buffers": [{"name": "a", "type": "T", "shape": ["BM", "BN"], "stages": "1 + TWICE"}],
}
CLEAN = [
    {"BM": 2048, "BN": 64, "TWICE": 0, "T": "half"},
    {"BM": 1000, "BN": 8, "TWICE": 1, "T": "float"},
    {"BM": 64, "BN": 64, "TWICE": 0, "T": "char"},
]


class Candidates(CliTest):
    def command(self, content):
        name = self.write(content, "list")
        return ["fit", self.write(LAYOUT), "-t", "sm_86", "--candidates", name]

    def fit(self, content, *flags):
        return self.answer(*self.command(content), "--all", *flags)["targets"][0]

    def test_the_first_that_fits_is_the_best_unless_something_is_maximised(self):
        fit = self.fit(CLEAN)
        self.assertEqual([row["bytes"] for row in fit["all"]], [262144, 64000, 4096])
        self.assertEqual([row["params"] for row in fit["all"]], CLEAN)
        self.assertEqual((fit["best"]["params"], fit["near_miss"]["params"]), (CLEAN[1], CLEAN[0]))
        self.assertEqual(self.fit(CLEAN, "--maximize", "BN")["best"]["params"], CLEAN[2])

    def test_each_way_of_saving_gives_the_same_answer(self):
        clean = self.fit(CLEAN)
        for text in [
            "BM,BN,TWICE,T\n2048,64,0,half\n1000,8,1,float\n64,64,0,char",
            '\ufeffBM,BN,TWICE,T,,\r\n"2,048",64,FALSE,half,,\r\n"1,000",8,TRUE,float,,\r\n'
            ",,,,,\r\n64,64,FALSE,char,,\r\n\r\n",
            "sep=;\nBM;BN;TWICE;T\n2.048;64,00;0;half\n1000;8,00;1;float\n64;64,00;0;char\n",
            "bm;Bn;twice;t\n2 048;64;0;half\n1\u202f000;8;1;float\n64;64;0;char\n",
            "T\tBM\tBN\tTWICE\nhalf\t2,048\t64\t0\nfloat\t1000\t8\t1\nchar\t64\t64\t0\n",
            ",BM,BN,TWICE,T\n0,2048.0,64,False,half\n1,1000.0,8,True,float\n2,64.0,64,False,char\n",
            '"BM", "BN", "TWICE", "T"\r+2048, 64, 0, half\r1000, 8, 1, float\r064, 64, 0, char\r',
            '" BM ",BN,TWICE,T\n" 2,048 ",64,0,"half "\n" "\n" 1,000 ", 8 ,1,float\n64,64,0,char\n',
            json.dumps([{key: str(value) for key, value in row.items()} for row in CLEAN]),
            json.dumps([row | {"TWICE": bool(row["TWICE"]), "BN": row["BN"] / 1} for row in CLEAN]),
        ]:
            self.assertEqual(self.fit(text), clean, text)

    def test_what_a_row_leaves_out_is_the_layouts_own(self):
        rows = [{"BM": 32}, {"BN": 4}, {}, {"T": "float", "BM": None}, {"BM": 32}]
        for content in (rows, "BM,BN,T\n32\n,4\n64\n,,float\n32,,\n"):
            sizes = [row["bytes"] for row in self.fit(content, "-D", "TWICE=1")["all"]]
            self.assertEqual(sizes, [2048, 1024, 8192, 16384, 2048])
        self.assertEqual(self.fit(rows)["all"][3]["params"], {"T": "float"})
        table = self.smemplan(*self.command(rows), "-f", "csv").stdout
        self.assertEqual(table.splitlines()[2], "sm_86,,4,,512,6,true,")
        self.assertIn("the layout as it is takes", self.smemplan(*self.command([{}])).stdout)

    def test_standard_input(self):
        flags = ["fit", self.write(LAYOUT), "-t", "sm_86", "--candidates", "-"]
        self.assertEqual(self.answer(*flags, input="BM\n8\n16\n")["candidates"], 2)

    def test_a_name_stays_text_in_a_table(self):
        layout = LAYOUT | {"types": {"T": "half", '=a,"b': "float"}}
        flags = ["--candidates", self.write([{"T": '=a,"b'}], "list"), "-t", "sm_86", "-f", "csv"]
        table = self.smemplan("fit", self.write(layout), *flags).stdout
        self.assertEqual(table.splitlines()[1], 'sm_86,"\'=a,""b",8192,6,true,')

    def test_bad_lists(self):
        for content, words in [
            ("", "lists no candidate"),
            ("BM,BN\n", "lists no candidate"),
            ([], "lists no candidate"),
            ('" "\nBM\n64\n', "names no param or type"),
            ({"BM": [64, 128]}, "must be a list"),
            ([64], "a candidate must be an object"),
            ([{"BM": 1}, {"bn": 2}], "did you mean 'BN'"),
            ('[{"BM": 1, "BM": 2}]', "duplicate key 'BM'"),
            ('[{"BM": 1},]', "comma"),
            ([{"BM": 1.5}], "integer"),
            ([{"BM": -(2**63)}], "above"),
            ([{"T": 2}], "a type must be a name"),
            ([{"T": "flaot"}], "did you mean 'float'"),
            ([{"BM": -1}, {"BN": -1}], "every candidate has an error"),
            ("64,128\n", "must be a header"),
            ("BM,time\n64,1.5\n", "list:1:4: error: the layout has no param or type 'time'"),
            ("BM,bm\n1,2\n", "appears twice"),
            ("BM" + ",x" * 64, "more than 64 columns"),
            ("# tiles\nBM\n1\n", "no comments"),
            ("```csv\nBM\n1\n```\n", "code fence"),
            ("BM\n1,2\n", "list:2:3: error: the header has no name"),
            ('BM\n"1\n', "never closed"),
            ("BM\nTotal\n", "list:2:1: error: BM must be"),
            *[
                (f"BM{mark}BN\n{cell}{mark}1\n", "whole number")
                for mark, cell in [
                    (",", "1.02E+03"),
                    (",", "1.024"),
                    (",", "1.000"),
                    (",", '"0,128"'),
                    (",", '"1,02"'),
                    (",", "1/2"),
                    (",", "9223372036854775808"),
                    (";", "1.000"),
                    (";", "1,024"),
                    ("\t", "1,000"),
                ]
            ],
        ]:
            self.assertIn(words, self.refused(*self.command(content)), content)

    def test_the_limit_on_values(self):
        if SANITIZED:
            self.skipTest("too slow under the sanitizers")
        names = [f"P{i}" for i in range(50)]
        layout = self.write(LAYOUT | {"params": LAYOUT["params"] | dict.fromkeys(names, 0)})
        flags = ["fit", layout, "-t", "sm_86", "--candidates", "list"]
        self.write(",".join(names) + "\n" + "1\n" * 40_000, "list")
        self.assertEqual(self.answer(*flags)["candidates"], 40_000)
        self.write(",".join(names) + "\n" + "1\n" * 40_001, "list")
        self.assertIn("limit of 2,000,000", self.refused(*flags))
        self.write([{}] * 40_000 + [dict.fromkeys(names, 1)], "list")
        self.assertIn("limit of 2,000,000", self.refused(*flags))


class OutOfMemory(CliTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_every_allocation_may_fail(self):
        fit = ["fit", self.write(LAYOUT), "-t", "sm_86"]
        self.fail_each(*fit, "--candidates", self.write(CLEAN, "list.json"), "--all")
        self.fail_each(*fit, "--candidates", self.write("BM,T\n1,int\n", "list.csv"), "-f", "csv")
        self.fail_each(*fit, "--vary", "T=half,float", "--vary", "BM=1..99", "--maximize", "bytes")
