"""smemplan pack: its CSV as tools and spreadsheets save it, its output, and its limits."""

import csv
import io
import random

from support import ROOT, CliTest, on_terminal

HEAD = "id,lower,upper,size"
CLEAN = f"{HEAD},alignment\na,0,2,100,1\nb,1,3,64,64\nc,2,4,90,2\n"


def hard_problem():
    """Greedy packing leaves it well over its bound, and no search settles it soon."""
    draw = random.Random(1)
    starts = [draw.randrange(60) for _ in range(300)]
    rows = [
        f"b{i},{t},{t + draw.randint(1, 20)},{draw.randint(1, 999)}" for i, t in enumerate(starts)
    ]
    return "\n".join([f"{HEAD},alignment", *(f"{row},{draw.choice([1, 7, 64])}" for row in rows)])


class PackTest(CliTest):
    def pack(self, text, *flags, **options):
        return self.answer("pack", self.write(text, "p.csv"), *flags, **options)

    def says(self, text, *parts):
        message = self.refused("pack", self.write(text, "p.csv"))
        for part in parts:
            self.assertIn(part, message)


class Packing(PackTest):
    def test_two_nearly_full_sets_prove_the_padding(self):
        got = self.answer("pack", ROOT / "tests/data/coupled_sets.csv", "--effort", 2000)
        self.assertTrue(got["optimal"], got["lower_bound"])

    def test_the_minimum_counts_padding(self):
        got = self.pack(f"{HEAD},alignment\na,0,1,65,64\nb,0,1,66,64\n")
        self.assertEqual((got["bytes"], got["lower_bound"], got["optimal"]), (193, 193, True))
        self.assertEqual(got["buffers"], [{"name": "a", "offset": 128}, {"name": "b", "offset": 0}])

    def test_upper_is_exclusive(self):
        self.assertEqual(self.pack(f"{HEAD}\na,-5,2,8\nb,2,4,8\n")["bytes"], 8)
        self.assertEqual(self.pack(f"{HEAD}\na,-5,3,8\nb,2,4,8\n")["bytes"], 16)

    def test_no_buffers_and_empty_ones(self):
        self.assertEqual(self.pack(HEAD)["bytes"], 0)
        self.assertEqual(self.pack(f"{HEAD}\na,0,1,0\nb,0,1,3\n")["bytes"], 3)

    def test_the_output_keeps_the_files_columns_and_rows(self):
        done = self.smemplan("pack", "-", input="size,id,upper,lower\n4,z,2,0\n8,y,3,1\n")
        self.assertEqual(done.stdout, "size,id,upper,lower,offset\n4,z,2,0,8\n8,y,3,1,0\n")
        self.assertEqual(done.stderr, "")

    def test_ids_stay_text(self):
        ids = ['a,"b"', " c ", "=1+1", "@x", "-7", "\x1b[2J", "ядро"]
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
            [HEAD.split(","), *([name, 0, 1, 1] for name in ids)]
        )
        self.assertEqual([b["name"] for b in self.pack(text.getvalue())["buffers"]], ids)
        written = self.smemplan("pack", "p.csv").stdout
        names = [row["id"] for row in csv.DictReader(io.StringIO(written))]
        self.assertEqual(names[:5] + names[6:], ['a,"b"', " c ", "'=1+1", "'@x", "-7", "ядро"])
        self.assertNotIn("\x1b", written)

    def test_a_capacity_is_met_refuted_or_undecided(self):
        self.assertEqual(self.pack(CLEAN, "--capacity", 164)["bytes"], 164)
        done = self.smemplan("pack", "p.csv", "--capacity", 163, status=1)
        self.assertIn("no packing within 163 bytes exists", done.stderr)
        bound = self.pack(hard_problem(), "--effort", 0)["lower_bound"]
        done = self.smemplan("pack", "p.csv", "--effort", 0, "--capacity", bound, status=1)
        self.assertIn("the effort ran out", done.stderr)

    def test_effort_buys_bytes_and_the_answer_repeats(self):
        greedy, searched, again = (self.pack(hard_problem(), "--effort", n) for n in (0, 40, 40))
        self.assertLess(searched["bytes"], greedy["bytes"])
        self.assertFalse(searched["optimal"])
        self.assertEqual(searched, again)
        self.assertIn("not proved optimal", self.smemplan("pack", "p.csv", "--effort", 0).stderr)

    def test_a_long_run_shows_progress_on_a_terminal(self):
        path = self.dir / self.write(hard_problem(), "p.csv")
        self.assertIn("lower bound", on_terminal(["pack", path, "--effort", "1000000"], "used"))


class Reading(PackTest):
    def test_as_people_save_it(self):
        want = self.pack(CLEAN)
        rows = [line.split(",") for line in CLEAN.splitlines()]
        forms = {
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "a BOM": "\ufeff" + CLEAN,
            "no last newline": CLEAN.rstrip(),
            "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n"),
            "capitals": CLEAN.replace(HEAD, "ID,Lower,UPPER,Size"),
            "semicolons": CLEAN.replace(",", ";"),
            "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
            "tabs": CLEAN.replace(",", "\t"),
            "spaces": CLEAN.replace(",", " , "),
            "empty columns": CLEAN.replace("\n", ",,\n"),
            "quotes": "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows),
            "another order": "\n".join(",".join(reversed(row)) for row in rows),
            "fractions of 0": CLEAN.replace("100", "100.0").replace("90", "90.00"),
            "a blank alignment": CLEAN.replace("100,1", "100,"),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.pack(text), want)

    def test_errors_name_the_place_and_the_cause(self):
        cases = [
            ("", "p.csv:1:1", "empty"),
            ("a,0,1,4\n", "p.csv:1:1", "must be a header"),
            ("id,lower,upper\n", "p.csv:1:1", "'size' is missing"),
            (f"{HEAD},gaps\n", "p.csv:1:21", "cannot honour the column 'gaps'"),
            (f"{HEAD},aligment\n", "p.csv:1:21", "'alignment'"),
            (f"{HEAD},SIZE\n", "p.csv:1:21", "twice"),
            (f"{HEAD}\na,0,1\n", "p.csv:2:", "size is missing"),
            (f"{HEAD}\n,0,1,4\n", "p.csv:2:1", "id is missing"),
            (f"{HEAD}\na,0,1,4\na,1,2,4\n", "p.csv:3:1", "duplicate id"),
            (f"{HEAD}\na,1,1,4\n", "p.csv:2:5", "greater than lower"),
            (f"{HEAD}\na,0,1,-4\n", "p.csv:2:7", "from 0 to"),
            (f"{HEAD},alignment\na,0,1,4,0\n", "p.csv:2:9", "from 1 to"),
            (f"{HEAD}\na,0,{2**63},4\n", "p.csv:2:5", "64 bits"),
            (f"{HEAD}\na,0,1,1,024\n", "p.csv:2:9", "no column"),
            (f'{HEAD}\n"a,0,1,4\n', "p.csv:2:1", "never closed"),
            (f'{HEAD}\n"a"b,0,1,4\n', "p.csv:2:4", "after a closing quote"),
            (f"```csv\n{CLEAN}```\n", "p.csv:1:1", "code fence"),
            (f"# sizes, in bytes\n{CLEAN}", "p.csv:1:1", "no comments"),
            (f"{HEAD}\n// tiles\na,0,1,4\n", "p.csv:2:1", "no comments"),
            ("sep=;\n", "p.csv:1:", "needs a header"),
            (CLEAN.encode("utf-16"), "p.csv", "UTF-16"),
        ]
        for text, *parts in cases:
            with self.subTest(text):
                self.says(text, *parts)

    def test_ambiguous_or_rounded_numbers_are_refused(self):
        for size in "1.000", '"1,024"', "1.5", "1.05E+06", "4KB", "0x10":
            with self.subTest(size):
                self.says(f"{HEAD}\na,0,1,{size}\n", "p.csv:2:7", "whole number")

    def test_a_row_of_totals_is_never_packed(self):
        clean = f"{HEAD}\n#1,0,1,4\n#2,1,2,8\n"
        for row in "Total,1,3,12", "Grand Total,,,12", ",,,12.0":
            self.assertEqual(self.pack(f"{clean}{row}\n"), self.pack(clean))
        self.says(f"{clean}Sum,0,2,12\n", "p.csv:4:1", "looks like the total")
        self.says(f"{clean}Total,,,13\n", "p.csv:4:", "lower is missing")
        self.assertNotEqual(self.pack(f"{clean}Total,1,3,13\n"), self.pack(clean))

    def test_a_column_of_remarks_is_passed_over_but_not_one_of_numbers(self):
        text = "id,lower,{},upper,size\na,0,{},2,4\nb,1,{},3,8\n".format
        clean = self.pack(f"{HEAD}\na,0,2,4\nb,1,3,8\n")
        for cells in ("Notes", "2nd pass", ""), ("Notes", "", ""), ("owner", "ann", "bo"):
            self.assertEqual(self.pack(text(*cells)), clean)
        for cells in ("align", "16", ""), ("pad", "16B", "4 KiB"), ("aligment", "16", "none"):
            self.says(text(*cells), "p.csv:1:10", "cannot honour")

    def test_several_errors_come_in_one_run(self):
        self.says(f"{HEAD}\na,0,1,x\nb,0,1,4\nc,3,1,4\n", "p.csv:2:", "p.csv:4:")
