"""Holds the simulator's results to a GPU's, live or as tests/data/instructions.json keeps them.

Run on a Hopper GPU, with tests/cli in PYTHONPATH, it writes that file again. The file has a CRC of
each form's results, and a sample of the results themselves for the approximate forms.
"""

import base64
import json
import math
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from forms import FAMILIES
from operands import CASES, cases, number
from support import BINARY, ROOT

KEPT = ROOT / "tests/data/instructions.json"
SAMPLE = range(0, CASES, 16)


def results_of(family, *launcher):
    """Each form's results, as bytes."""
    with tempfile.NamedTemporaryFile() as out:
        script = Path(__file__).with_name("run_forms.py")
        command = [*launcher, sys.executable, script, family, out.name]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise AssertionError(done.stderr + done.stdout[-2000:])
        return [form.cleaned(out.read(form.result_bytes)) for form in FAMILIES[family]]


def simulated(family):
    """Some forms leave out barriers on purpose, so only the bits count."""
    return results_of(
        family, BINARY, "simulate", "-t", "H100", "--allow", "inconclusive,race", "--"
    )


def crc(data):
    return f"{zlib.crc32(data):08x}"


def summary(family, results):
    forms = FAMILIES[family]
    if family != "approximate":
        return {"forms": crc(repr(forms).encode()), "results": " ".join(map(crc, results))}
    samples = (
        b"".join(data[i * form.widths[0] :][: form.widths[0]] for i in SAMPLE)
        for form, data in zip(forms, results, strict=True)
    )
    return {
        "forms": crc(repr(forms).encode()),
        "samples": [base64.b64encode(s).decode() for s in samples],
    }


def sampled(form, text):
    """The case numbers and results of a kept sample."""
    data, width = base64.b64decode(text), form.widths[0]
    return {
        case: int.from_bytes(data[i * width :][:width], "little") for i, case in enumerate(SAMPLE)
    }


def is_near(opcode, kind, source, ours, theirs):
    """Whether two results of an approximate instruction are as near as its error allows."""
    if kind.endswith("x2"):
        halves = [
            [value >> shift & 0xFFFF for value in (source, ours, theirs)] for shift in (0, 16)
        ]
        return all(is_near(opcode, kind[:-2], *half) for half in halves)
    x, a, b = (number(kind, bits) for bits in (source, ours, theirs))
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    if opcode[:3] in ("sin", "cos"):  # The error grows with the angle.
        return abs(a - b) <= 2**-20 * max(1, abs(x))
    if opcode.startswith("lg2") and abs(a - b) <= 2**-22:
        return True
    if ".ftz" in opcode and kind == "f32" and not a * b:  # One of them may have been flushed.
        return abs(a + b) <= 2**-126 * (1 + 2**-21)
    units = {"tanh.approx.f32": 2**8}.get(opcode, 2)
    if kind == "f64" and ".ftz" in opcode:  # It gives only the high 32 bits.
        units <<= 32
    return abs(ours - theirs) <= units


def first_difference(family, form, ours, theirs):
    """`theirs` maps case numbers to a GPU's results. None if they agree."""
    opcode, mine = form.text.split()[0], form.unpack(ours)
    for index, wanted in theirs.items():
        case, got = cases(form.sources)[index], mine[index]
        if got != wanted and not (
            family == "approximate" and is_near(opcode, form.results[0], case[0], got[0], wanted[0])
        ):
            shown = (", ".join(map(hex, values)) for values in (case, got, wanted))
            return "{}: of {} we give {}, and the GPU {}".format(form.text, *shown)
    return None


if __name__ == "__main__":
    kept = {family: summary(family, results_of(family)) for family in FAMILIES}
    KEPT.write_text(json.dumps(kept, indent=1) + "\n")
