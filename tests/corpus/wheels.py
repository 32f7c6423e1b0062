"""Counts the verdicts of a large run, with the reasons of those that are no pass. A
fail makes the status 1:

smemplan simulate some.whl --format json | python3 tests/corpus/wheels.py
"""

import json
import re
import sys
from collections import Counter, defaultdict


def reasons(launch):
    for finding in launch["findings"]:
        kind = "undecided" if finding.get("undecided") else finding["severity"]
        yield f"{kind} {finding['code']}"
    for reason in launch["unseen"]:
        yield re.sub(r"`.*`|\d[\d,]*", "_", reason.split(";")[0])


def main():
    report = json.load(sys.stdin)
    print(dict(Counter(launch["verdict"] for launch in report["launches"])), *report["notes"])
    kernels = defaultdict(list)
    for launch in report["launches"]:
        for reason in set(reasons(launch)):
            kernels[launch["verdict"], reason].append(re.sub(r"<.*", "", launch["kernel"]))
    for (verdict, reason), names in sorted(kernels.items(), key=lambda item: -len(item[1])):
        print(f"{len(names):5} {verdict}: {reason}")
        print("     ", ", ".join(f"{n} {name}" for name, n in Counter(names).most_common(8)))
    return int(report["verdict"] == "fail")


if __name__ == "__main__":
    sys.exit(main())
