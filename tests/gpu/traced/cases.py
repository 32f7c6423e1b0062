"""What each kernel of handovers.cu must be judged to be, on a GPU or from a saved run."""

import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
LAYOUT = FOLDER / "handover.smem.json"
NAMES = re.findall(r"BOTH\((\w+)\),", (FOLDER / "handovers.cu").read_text())

# Flags cannot be proved to order anything, and no library reports tensor stores.
NEVER_DECIDED = {"flag<false>", "global_flag<false>", "tensor_store<false>", "tensor_store<true>"}
# It copies over what was read with no proxy fence, as CUTLASS does: a warning.
UNFENCED = {"producer_consumer"}
# What the library of CUDA 13.0 does not report.
NEED_A_NEWER_LIBRARY = {
    f"{name}<{fault}>" for name in ("barrier_arrive", "tensor_load") for fault in ("false", "true")
}


def marked_lines(name):
    """The places of a fault's two accesses, by buffer."""
    places = {}
    for path in FOLDER.glob("*.cuh"):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if (mark := re.search(r"// ([\w, ]+): ([ab])$", line)) and name in mark[1].split(", "):
                places[mark[2]] = (path.name, number + (line.strip() == mark[0]))
    return places


def check_verdicts(test, report, undecided):
    """`undecided` are the kernels, beyond NEVER_DECIDED, that must be inconclusive."""
    launches = {launch["kernel"]: launch for launch in report["launches"]}
    test.assertEqual(len(launches), 2 * len(NAMES))
    for kernel, launch in launches.items():
        with test.subTest(kernel):
            name, faulty = kernel.split("<")[0], kernel.endswith("<true>")
            if kernel in NEVER_DECIDED | undecided:
                test.assertEqual(launch["verdict"], "inconclusive")
                continue
            test.assertEqual(launch["verdict"], "fail" if faulty else "pass")
            named = [
                {a["buffer"]: (Path(a["file"]).name, a["line"]) for a in finding["accesses"]}
                for finding in launch["findings"]
                if finding["code"] == "wrong-lifetime"
            ]
            if faulty:
                test.assertIn(marked_lines(name), named)
            else:
                # A handover within a warp holds only while both buffers start at the same byte.
                allowed = {"missing-fence" if name in UNFENCED else "latent-lifetime"}
                test.assertLessEqual({f["code"] for f in launch["findings"]}, allowed)
