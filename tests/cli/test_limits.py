"""Each limit of a layout or CSV file, just under and just over, with memory and CPU time capped."""

import json
import resource

from support import SANITIZED, CliTest

MIB = 1 << 20


def cap():
    """Far above what is needed: it only turns a blow-up into a failure. ASan reserves terabytes."""
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))


def names(count):
    return [f"n{i}" for i in range(count)]


def top(**keys):
    return {"buffers": [], **keys}


def one(**keys):
    return {"buffers": [{"name": "a", "type": "char", **keys}]}


def many(count, /, **keys):
    return [{"name": name, "type": "char", **keys} for name in names(count)]


def chain(count, last):
    return {f"n{i}": f"n{i + 1}" for i in range(count - 1)} | {f"n{count - 1}": last}


def nested(depth):
    return '{"buffers": [], "description": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def inherited(count):
    host = {"name": "host", "type": "char", "live": ["p"] * 1000}
    aliases = many(-(-count // 1000), count=0, alias={"of": "host"})
    return {"phases": ["p"], "buffers": [host, *aliases]}


def wrapped(count):
    return top(phases=["a", "b", "c"], loops=["a..c"], concurrent=[["c", "a"]] * count)


LIMITS = [
    (16 * MIB, "16 MiB", lambda n: json.dumps(top()).ljust(n)),
    (100000, "100,000", lambda n: {"buffers": many(n)}),
    (10000, "10,000", lambda n: top(phases=names(n))),
    (10000, "10,000", lambda n: top(params=dict.fromkeys(names(n), 1))),
    (10000, "10,000", lambda n: top(types=dict.fromkeys(names(n), "int"))),
    (256, "256", lambda n: top(phases=["p"], loops=["p..p"] * n)),
    (256, "256", lambda n: top(targets=["sm_90"] * n)),
    (256, "256", wrapped),
    (4096, "4,096", lambda n: one(count=("1+" * 2047 + "1").ljust(n))),
    (64, "64", lambda n: one(count="(" * n + "1" + ")" * n)),
    (64, "64", lambda n: one(count="!" * n + "1")),
    (64, "64", lambda n: one(count="min(1," * n + "1" + ")" * n)),
    (64, "64", lambda n: top(params=chain(n, 1))),
    (64, "64", lambda n: top(params=dict(reversed(chain(n, 1).items())))),
    (64, "64", lambda n: top(types=chain(n, "int"))),
    (64, "64", lambda n: one(shape=[1] * n)),
    (64, "64", nested),
    (1 << 40, "2^40", lambda n: one(count=n)),
    (1 << 40, "2^40", lambda n: one(stages=n)),
    (1 << 40, "2^40", lambda n: one(offset=n)),
    (1 << 40, "2^40", lambda n: top(static_bytes=n)),
    (1 << 40, "2^40", lambda n: top(types={"T": {"fields": [{"type": "char", "count": n}]}})),
    (2, "2^40", lambda n: {"buffers": many(n, count=1 << 40)}),
    (100000, "100,000", lambda n: one(access=[{"index": [0]}] * n)),
    (1000000, "1,000,000", inherited),
]

HEAD = "id,lower,upper,size"
CSV_LIMITS = [
    (16 * MIB, "16 MiB", lambda n: HEAD.ljust(n, "\n")),
    (200000, "200,000", lambda n: HEAD + "".join(f"\n{i},{i},{i + 9},{i % 77}" for i in range(n))),
    (64, "64", lambda n: "," * (n - 4) + HEAD),
    (1024, "1,024", lambda n: f"{HEAD}\n{'x' * n},0,1,1"),
    (1 << 40, "1,099,511,627,776", lambda n: f"{HEAD}\na,0,1,{n}"),
    (1 << 40, "1,099,511,627,776", lambda n: f"{HEAD},alignment\na,0,1,1,{n}\nb,0,1,1,3"),
]


class Limits(CliTest):
    def write(self, content, name="k.smem.json"):
        return super().write(content if isinstance(content, str) else json.dumps(content), name)

    def test_just_under_and_just_over(self):
        for index, (limit, named, make) in enumerate(LIMITS):
            with self.subTest(index=index, limit=named):
                flags = ["-t", "sm_90", "-f", "json"]
                self.smemplan(self.write(make(limit)), *flags, status=(0, 1), preexec_fn=cap)
                said = self.refused(self.write(make(limit + 1)), *flags, preexec_fn=cap)
                self.assertIn(f"limit of {named}", said)

    def test_csv_just_under_and_just_over(self):
        for limit, named, make in CSV_LIMITS:
            with self.subTest(named):
                command = ["pack", "p.csv", "--effort", 10]
                self.write(make(limit), "p.csv")
                self.smemplan(*command, preexec_fn=cap)
                self.write(make(limit + 1), "p.csv")
                self.assertIn(named, self.refused(*command, preexec_fn=cap))

    def test_buffers_times_targets(self):
        for count, status in [(15625, 0), (15626, 2)]:
            name = self.write({"buffers": many(count), "targets": ["sm_90"] * 256})
            said = self.smemplan("check", name, status=status, preexec_fn=cap).stderr
            self.assertEqual("limit of 4,000,000" in said, bool(status))

    def test_an_endless_input(self):
        self.assertIn("16 MiB", self.refused("/dev/zero", preexec_fn=cap))
