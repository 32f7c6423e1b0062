"""What each kernel of races.cu must be judged to be, on a GPU or from a saved run."""

import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = re.findall(r"BOTH\((\w+)\)[,}]", (FOLDER / "races.cu").read_text())

# A sound kernel passes with no finding, and a faulty one fails with a race, but for these.
OTHER_CODES = {"unfenced_store": "missing-fence"}
# Within a warp the recorder cannot tell a race from a warp-race, since it does not see `volatile`.
WARNINGS = {
    *("one_value_in_a_warp", "nothing_between", "tile_barrier"),
    *("shuffle_between", "shuffle_before", "vote_between", "mma_between"),
}
UNDECIDED = {
    # A flag cannot be proved to order anything.
    *(f"{name}<false>" for name in ("released_flag", "volatile_flag", "atomic_flag", "lock")),
    *("relaxed_counter<false>", "global_flag<false>"),
    "last_block<true>",  # a fence and an atomic in global memory could order any threads
    *("one_matrix<false>", "one_matrix<true>"),  # the data of stmatrix is not reported
    *("too_few_arrivals<false>", "too_few_arrivals<true>"),
    "warp_then_store<true>",  # the whole warp reports the store
}


def marked_lines(name):
    """The places in a kernel that say HERE."""
    for path in FOLDER.glob("races_*.cuh"):
        text = path.read_text()
        if kernel := re.search(rf"(?s)(KERNEL\({name}\)| {name}\(const).*?\n}}", text):
            marks = re.compile("// HERE").finditer(text, *kernel.span())
            return {(path.name, text.count("\n", 0, mark.start()) + 1) for mark in marks}
    raise LookupError(name)


def check_races(test, report, knows_unused_words):
    """The library of CUDA 13.0 does not say which words of a load are used."""
    launches = {launch["kernel"]: launch for launch in report["launches"]}
    test.assertEqual(len(launches), 2 * len(NAMES))
    for kernel, launch in launches.items():
        if kernel == "unused_words<false>" and not knows_unused_words:
            continue
        with test.subTest(kernel):
            name, verdict = kernel.split("<")[0], launch["verdict"]
            if kernel in UNDECIDED:
                test.assertEqual(verdict, "inconclusive")
            elif kernel.endswith("<false>"):
                test.assertEqual((verdict, launch["findings"]), ("pass", []))
            else:
                test.assertEqual(verdict, "pass" if name in WARNINGS else "fail")
                code = "warp-race" if name in WARNINGS else OTHER_CODES.get(name, "race")
                named = {
                    (Path(access["file"]).name, access["line"])
                    for finding in launch["findings"]
                    if finding["code"] == code
                    for access in finding["accesses"]
                }
                test.assertTrue(named & marked_lines(name), launch["findings"])
