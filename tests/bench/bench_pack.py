"""The packer on public problems, beside its peers (see peers.py).

PACKING is a folder with real/, hard/ and large/. ALIGNED is a folder of problems with alignment,
whose expected.json has each one's `best_known`.
"""

import csv
import json
import random

import peers
from measure import BINARY, SCRATCH, given_path, measure, print_table, verdict

PACKING, ALIGNED = given_path("PACKING"), given_path("ALIGNED")
PROVABLE = "ABCEFGHIK"
LARGE = {"G_1": 1, "resnet50": 1, "pangu_2.6B": 1.001, "S_1": 1.001}
PEER_SECONDS = 10
REORDERINGS = 5
ABSENT = "-"


def pack(path, *flags, repeat=1):
    cost = measure([BINARY, "pack", path, "-f", "json", *flags], repeat)
    return json.loads(cost.stdout) | {"cpu": cost.cpu, "mib": cost.mib}


def real():
    paths = sorted(PACKING.glob("real/*.csv"))
    ours = [pack(path, repeat=3) for path in paths]
    proved, slowest = sum(got["optimal"] for got in ours), max(got["cpu"] for got in ours)
    mini = ABSENT
    if peers.MINIMALLOC:
        runs = [peers.minimalloc(p, g["bytes"], 2) for p, g in zip(paths, ours, strict=True)]
        found, longest = sum(bool(fits) for fits, _ in runs), max(cpu for _, cpu in runs)
        mini = f"{found} found, slowest {longest * 1000:.0f} ms"
    text = f"{proved} proved, slowest {slowest * 1000:.1f} ms"
    met = proved == len(paths) and slowest < 0.005
    return [f"real ({len(paths)})", text, mini, ABSENT, verdict(met)]


def minimalloc_proves(path, got):
    """Told the answer, it must find that packing and refute one a byte lower, in 2 s together."""
    lower, spent = peers.minimalloc(path, got["bytes"] - 1, 2)
    if lower and got["optimal"]:
        raise SystemExit(f"{path}: MiniMalloc beats a proved packing")
    if lower is not False:
        return False
    found, more = peers.minimalloc(path, got["bytes"], 2)
    return bool(found) and spent + more <= 2


def aligned():
    known = json.loads((ALIGNED / "expected.json").read_text())
    proved = better = worse = theirs = slowest = 0
    for name, want in known.items():
        path = ALIGNED / f"{name}.csv"
        got = pack(path, "--effort", 2000)
        proved += got["optimal"] and got["cpu"] <= 2
        better += got["bytes"] < want["best_known"]
        worse += got["bytes"] > want["best_known"]
        slowest = max(slowest, got["cpu"])
        theirs += bool(peers.MINIMALLOC) and minimalloc_proves(path, got)
    text = f"{proved} proved, slowest {slowest:.2f} s; {better} records, {worse} worse"
    mini = f"{theirs} proved" if peers.MINIMALLOC else ABSENT
    met = proved >= 0.9 * len(known) and not worse
    return [f"aligned ({len(known)}), 2 s each", text, mini, ABSENT, verdict(met)]


def generated(count=2000, buffers=40, phases=20):
    """The hardest kind of the aligned problems: many buffers, and sizes that are not round."""
    gaps, path = [], SCRATCH / "generated.csv"
    for seed in range(count):
        rng, rows = random.Random(seed), ["id,lower,upper,size,alignment"]
        for i in range(buffers):
            lower, width = rng.randrange(phases), rng.choice([1, 2, 4, 8])
            upper = min(phases, lower + rng.randint(1, phases // 2))
            size, align = rng.randint(1, 2048) * width, rng.choice([width, 16, 128])
            rows.append(f"b{i},{lower},{upper},{size},{align}")
        path.write_text("\n".join(rows))
        got = pack(path, "--effort", 2000)
        gaps.append(got["bytes"] - got["lower_bound"])
    text = f"{gaps.count(0):,} proved, the rest within {max(gaps)} bytes"
    return [f"generated ({count:,})", text, ABSENT, ABSENT, ABSENT]


def reordered(path, seed, mirror):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    random.Random(seed).shuffle(rows)
    end = max(int(row["upper"]) for row in rows)
    for row in rows if mirror else []:
        row["lower"], row["upper"] = end - int(row["upper"]), end - int(row["lower"])
    copy = SCRATCH / f"{seed}-{mirror}-{path.name}"
    with copy.open("w") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return copy


def hard(label, paths, with_minimalloc=False):
    ours = [pack(path, repeat=3) for path in paths]
    proved, cpu = sum(got["optimal"] for got in ours), sum(got["cpu"] for got in ours)
    mini = best = goal = ABSENT
    if peers.MINIMALLOC and with_minimalloc:
        runs = [peers.minimalloc(p, g["bytes"], 60) for p, g in zip(paths, ours, strict=True)]
        mini = f"{sum(bool(fits) for fits, _ in runs)} found in {sum(s for _, s in runs):.1f} s"
    if peers.SUPERMALLOC:
        runs = [peers.supermalloc(path, PEER_SECONDS) for path in paths]
        theirs = sum(run.cpu for run in runs)
        best = f"{sum(run.proved for run in runs)} proved in {theirs:.1f} s ({theirs / cpu:.0f}x)"
        goal = verdict(proved == len(paths) and cpu <= theirs / 2)
    return [f"{label} ({len(paths)})", f"{proved} proved in {cpu:.2f} s", mini, best, goal]


def hard_rows():
    paths = [PACKING / f"hard/{name}.csv" for name in PROVABLE]
    yield hard("hard", paths, with_minimalloc=True)
    for label, mirror in ("hard, shuffled", False), ("hard, mirrored too", True):
        yield hard(
            label, [reordered(p, seed, mirror) for seed in range(REORDERINGS) for p in paths]
        )
    for name in "DJ":
        path = PACKING / f"hard/{name}.csv"
        got, best = pack(path), ABSENT
        if peers.SUPERMALLOC:
            run = peers.supermalloc(path, PEER_SECONDS)
            best = f"{run.bytes:,} in {run.cpu:.0f} s"
        text = f"{got['bytes']:,} in {got['cpu']:.1f} s; bound {got['lower_bound']:,}"
        yield [
            f"hard {name}",
            text,
            ABSENT,
            best,
            verdict(got["bytes"] <= 1.005 * got["lower_bound"]),
        ]


def large_rows():
    for name, most in LARGE.items():
        path = PACKING / f"large/{name}.csv"
        got, best = pack(path), ABSENT
        bound = got["lower_bound"]
        if peers.SUPERMALLOC:
            run = peers.supermalloc(path, PEER_SECONDS)
            best = f"{run.bytes / bound:.4f} in {run.cpu:.2f} s"
        text = (
            f"{got['bytes'] / bound:.4f} of the bound in {got['cpu']:.2f} s, {got['mib']:.0f} MiB"
        )
        met = got["bytes"] <= most * bound and got["cpu"] <= 10 and got["mib"] <= 256
        yield [f"{name} ({len(got['buffers']):,} buffers)", text, ABSENT, best, verdict(met)]


def main():
    rows = [generated(), *([aligned()] if ALIGNED else [])]
    if PACKING:
        rows = [real(), *rows, *hard_rows(), *large_rows()]
    heads = ["problems", "smemplan", "MiniMalloc", "SuperMalloc", "goal"]
    print_table("pack, in CPU time", heads, rows)


if __name__ == "__main__":
    main()
