"""The faults that can be planted in a kernel's PTX, each by rewriting one instruction."""

import re

WAIT_GROUP = r"((?:cp\.async(?:\.bulk)?|wgmma)\.wait_group\S*\s+)(\d+)"
TRY_WAIT = r"(mbarrier\.try_wait\.parity\S*)\s+([%\w]+),\s*(\[.*?\]),\s*([%\w]+)"
SHARED_ACCESS = r"((?:ld|st|ldmatrix|stmatrix|cp\.async\.c[ag])\b\S*\.shared\S*)([^[]*\[)([^]]*)\]"
BARRIER = r"bar(?:rier|\.warp)?\.sync\b"


def shift(found):
    """By the access's own size, which keeps it aligned."""
    opcode, before, address = found.groups()
    if opcode.startswith("cp"):
        size = int(re.search(r"\], (\w+)[^]]*$", found.string)[1], 0)
    elif "matrix" in opcode:
        size = 16
    else:
        vector = re.search(r"\.v(\d)", opcode)
        size = int(re.search(r"\d+$", opcode)[0]) // 8 * int(vector[1] if vector else 1)
    return f"{opcode}{before}{address}+{size}]"


def flip(found):
    opcode, done, address, parity = found.groups()
    return f"{{ .reg .b32 other; xor.b32 other, {parity}, 1; {opcode} {done}, {address}, other; }}"


# The kind, the start of the instruction, and what takes its place. None drops all of it.
RULES = [
    ("drop-barrier", BARRIER, None),
    ("shift-index", SHARED_ACCESS, shift),
    ("weaken-wait", WAIT_GROUP, lambda found: f"{found[1]}{int(found[2]) + 1}"),
    ("drop-wait", WAIT_GROUP + r"|cp\.async\.wait_all|tcgen05\.wait::", None),
    ("drop-wait", TRY_WAIT, r"setp.eq.u32 \2, 0, 0"),
    ("drop-commit", r"(cp\.async(\.bulk)?|wgmma)\.commit_group", None),
    ("drop-fence", r"fence\.proxy\.async", None),
    ("drop-arrival", r"mbarrier\.arrive|tcgen05\.commit", None),
    ("change-count", r"(mbarrier\.init.*, )(\d+)", lambda found: f"{found[1]}{int(found[2]) + 1}"),
    ("change-count", r"(mbarrier\.init.*, )([2-9]|\d\d+)\b", lambda f: f"{f[1]}{int(f[2]) // 2}"),
    ("change-bytes", r"(mbarrier\S*expect_tx.*, )(\d+)", lambda f: f"{f[1]}{int(f[2]) // 2}"),
    ("change-bytes", r"(mbarrier\S*expect_tx.*, )(\d+)", lambda f: f"{f[1]}{int(f[2]) + 16}"),
    ("flip-parity", TRY_WAIT, flip),
]


class Body:
    """A kernel's instructions by their line, from 0. Compilers write one to a line."""

    def __init__(self, text, entry):
        self.lines = text.split("\n")
        first = next(i for i, line in enumerate(self.lines) if f".entry {entry}(" in line)
        self.code, self.guards, depth = {}, {}, 0
        for i in range(first, len(self.lines)):
            line = self.lines[i].split("//")[0].strip()
            self.guards[i], self.code[i] = re.match(r"(@\S+\s+|)(.*)", line).groups()
            depth += line.count("{") - line.count("}")
            if line == "}" and not depth:
                break
        labels = {code[:-1]: i for i, code in self.code.items() if re.fullmatch(r"\$\w+:", code)}
        self.after = {i: [] for i in self.code}
        self.before = {i: [] for i in self.code}
        for i, code in self.code.items():
            ends = re.match(r"(bra|ret|exit|trap)\b", code) and not self.guards[i]
            targets = [labels[name] for name in re.findall(r"(\$\w+)[;,]", code) if name in labels]
            for target in targets + ([i + 1] if not ends and i + 1 in self.code else []):
                self.after[i].append(target)
                self.before[target].append(i)

    def uses_until(self, start, edges, fences):
        """Whether shared memory may be read, and whether anything else may be done to it, on the
        ways from a line to the next of these barriers."""
        seen, waiting, reads, others = set(), list(edges[start]), False, False
        while waiting:
            i = waiting.pop()
            code = self.code[i]
            if i in seen or (
                i != start and not self.guards[i] and " ".join(code.split()) in fences
            ):
                continue
            seen.add(i)
            waiting += edges[i]
            if re.match(r"ld\S*\.shared", code):
                reads = True
            elif re.match(r"\S*(shared|async|wgmma|tcgen05)|st\.[bufv]|ld\.[bufv]", code):
                others = True
        return reads, others

    def is_idle_barrier(self, i):
        """Triton writes many with no use of shared memory on one side, or only reads on both."""
        code = " ".join(self.code[i].split())
        if not code.startswith("bar."):
            return False
        sides = [
            self.uses_until(i, way, {code, "bar.sync 0;"}) for way in (self.before, self.after)
        ]
        return not all(map(any, sides)) or not any(others for _, others in sides)

    def mutations(self):
        """Each is its kind, its line, and the new text of that line."""
        for i, code in self.code.items():
            for kind, pattern, new in RULES:
                if re.match(pattern, code) and not self.is_idle_barrier(i):
                    changed = self.guards[i] + re.sub(pattern, new, code, count=1) if new else ""
                    yield kind, i, changed

    def with_line(self, i, text):
        return "\n".join([*self.lines[:i], text, *self.lines[i + 1 :]])
