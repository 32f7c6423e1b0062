"""What the recorder reads in a kernel's code, as this toolkit compiles it."""

import struct

from recorder_support import (
    CUBIN,
    END,
    FUNCTION,
    LAUNCH,
    PROGRAM,
    RECORDS,
    REPLAY,
    START,
    RecorderTest,
    spool_of,
)
from support import SANITIZED

PRELUDE = r"""
#define PTX(code) asm volatile(code :: "r"(at), "l"(global), "r"(n) : "memory");
#define KERNEL(k, ...) extern "C" __global__ void k(int *global, int at, int n) { __VA_ARGS__ }
#define STORE PTX("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 16;")
#define COMMIT PTX("cp.async.bulk.commit_group;")
#define WAIT PTX("cp.async.bulk.wait_group.read 1;")
"""
ARRIVE = 'PTX("{ .reg .b64 s; mbarrier.arrive.shared.b64 s, [%0]; }")'
POLL = "global[1] = *(volatile int *)global;"
TENSOR = 'PTX("cp.{}async.bulk.tensor.1d.global.shared::cta{}.bulk_group [%1, {{0}}], [%0];")'
# Each kernel's code, the first architecture to try it on, and what must be listed as unseen.
KERNELS = {
    "plain": ("__syncthreads(); global[0] = __syncthreads_or(global[1]); __syncwarp();", 75, []),
    "named": ('PTX("bar.sync %2, 64;")', 75, []),
    "arrive": ('PTX("bar.arrive 3, %2;")', 75, ["barrier-arrive"]),
    "arrive_any": ('PTX("bar.arrive %2, 64;")', 75, ["barrier-arrive"]),
    "fence_alone": ("global[0] = 1; __threadfence(); global[1] = 2;", 80, []),
    "poll_alone": (POLL, 75, []),
    "flag": (POLL + "__threadfence_block(); global[2] = 1;", 75, ["fence"]),
    "ticket": ("__threadfence(); global[1] = atomicAdd(global, n);", 75, ["fence"]),
    "cluster": (POLL + 'PTX("barrier.cluster.arrive;") PTX("fence.proxy.async;")', 90, []),
    "mbarrier": (ARRIVE, 80, ["mbarrier", "access"]),
    "complete": ('PTX("mbarrier.complete_tx.shared.b64 [%0], %2;")', 90, ["mbarrier"]),
    "tensor_load": (
        'PTX("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes'
        ' [%0], [%1, {0}], [%2];")',
        90,
        ["tensor-load"],
    ),
    "tensor_store": (TENSOR.format("", ""), 90, ["tensor-store"]),
    "tensor_reduce": (TENSOR.format("reduce.", ".add"), 90, ["tensor-store"]),
    "tensor_copy": ('PTX("tcgen05.cp.cta_group::1.128x256b [%0], %1;")', 100, ["access"]),
    "mma": ('PTX("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %1, %2, 1;")', 100, ["access"]),
    "zero": ('PTX("st.bulk.weak.shared::cta [%0], 64, 0;")', 100, ["access"]),
}
# Whether the code shows which stores each commit takes, and how many stores end a group.
GROUPS = {
    "each": ("STORE COMMIT STORE COMMIT WAIT", True, 2),
    "pair": ("STORE STORE COMMIT WAIT", True, 1),
    "empty_group": ("STORE COMMIT COMMIT WAIT", False, 1),
    "guarded": ("if (global[threadIdx.x]) { STORE } COMMIT WAIT", False, 1),
    "loop": ('_Pragma("unroll 1") for (int i = 0; i < n; i++) { STORE } COMMIT WAIT', False, 1),
    "too_late": ("STORE __syncthreads(); WAIT __syncthreads(); COMMIT", False, 0),
}


def source(kernels):
    return PRELUDE + "".join(f"KERNEL({name}, {row[0]})\n" for name, row in kernels.items())


def code_of(cubin, kernel):
    """A kernel's instructions, as numbers."""
    (table,) = struct.unpack_from("Q", cubin, 0x28)
    count, names = struct.unpack_from("HH", cubin, 0x3C)
    sections = [struct.unpack_from("I20xQQ", cubin, table + 64 * i) for i in range(count)]
    wanted = f".text.{kernel}\0".encode()
    (_, start, size) = next(
        s for s in sections if cubin.startswith(wanted, sections[names][1] + s[0])
    )
    return [int.from_bytes(cubin[at : at + 16], "little") for at in range(start, start + size, 16)]


def record_of(callback, offset, *arguments):
    """As src/recorder/device_log.h has it, from a block of one thread."""
    return struct.pack(
        f"4B4I{len(arguments)}I", callback, len(arguments), 0, 0, 1, 0, offset, 0, *arguments
    )


class Code(RecorderTest):
    def check_unseen(self, arch):
        if SANITIZED and arch != 90:
            self.skipTest("one architecture is enough under the sanitizers")
        kernels = {name: row for name, row in KERNELS.items() if row[1] <= arch}
        cubin = self.compile(source(kernels), f"{arch}a" if arch >= 90 else arch)
        launches = [word for name in kernels for word in ("launch", name, 1, 128)]
        found = self.record(PROGRAM, "load", cubin, *launches, env={"FAKE_ARCH": str(arch)})
        wanted = {name: row[2] for name, row in kernels.items()}
        if arch == 90:
            wanted["mbarrier"] = []
        self.assertEqual({x["kernel"]: list(x["unseen"]) for x in found}, wanted)

    def test_unseen_on_turing(self):
        self.check_unseen(75)

    def test_unseen_on_ampere(self):
        self.check_unseen(80)

    def test_unseen_on_hopper(self):
        self.check_unseen(90)

    def test_unseen_on_blackwell(self):
        self.check_unseen(100)

    def run_in_order(self, kernels, reports):
        """Logs the instructions in the order of the code, each as `reports` has it by its name."""
        cubin = (self.dir / self.compile(source(kernels), 90)).read_bytes()
        chunks = [(START, 0, b""), (CUBIN, 1, cubin)]
        for n, name in enumerate(kernels, 2):
            log = record_of(1, 0, *[1] * 9, 128)
            for i, instruction in enumerate(code_of(cubin, name)):
                for callback, *arguments in reports.get(instruction & 0xFFF, []):
                    log += record_of(callback, 16 * i, *arguments)
            chunks += [
                (LAUNCH, n, struct.pack("Q8I96x", 0, 1, 90, *[1] * 6) + name.encode()),
                (FUNCTION, n, bytes(16) + name.encode()),
                (RECORDS, n, log + record_of(2, 0)),
                (END, n, b""),
            ]
        self.write(spool_of(chunks), "spool")
        return self.record(*REPLAY)

    def test_an_mbarriers_count_is_the_constant_in_the_code_or_else_its_first_arrivals(self):
        init = 'PTX("mbarrier.init.shared.b64 [%0], {};")'
        kernels = {
            "constant": (init.format(3) + ARRIVE, 3),
            "argument": (init.format("%2") + ARRIVE, 8),
            "either": ("n = n ? 3 : 5;" + init.format("%2") + ARRIVE, 8),
            "stages": (f"for (n = 4; n; n--, at += 8) {{ {init.format(2)} }}" + ARRIVE, 2),
        }
        reports = {0x5B2: [(13, 1024, 1, 0)], 0x9A7: [(13, 1024, 2, 1)] * 8 + [(13, 1024, 6, 0)]}
        counts = {
            launch["kernel"]: {
                e["count"] for e in launch["clusters"][0]["events"] if e["kind"] == "mbarrier-init"
            }
            for launch in self.run_in_order(kernels, reports)
        }
        self.assertEqual(counts, {name: {row[1]} for name, row in kernels.items()})

    def test_bulk_groups(self):
        for launch in self.run_in_order(GROUPS, {0x3BA: [(35, 1024, 1)], 0x91A: [(16, 1)]}):
            _, is_countable, commits = GROUPS[launch["kernel"]]
            kinds = [event["kind"] for event in launch["clusters"][0]["events"]]
            self.assertEqual(
                (list(launch["unseen"]), "bulk-wait" in kinds, kinds.count("bulk-commit")),
                ([] if is_countable else ["bulk-wait"], is_countable, commits),
                launch["kernel"],
            )

    def test_figures_and_lines(self):
        body = "__shared__ int s[8]; s[*out] = 1; __syncthreads(); *out = s[1];"
        code = 'extern "C" __global__ void k(int *out) {' + body + "}"
        for arch, flags, start in (80, ["-lineinfo"], 32), (90, ["-G"], 1056), (90, [], 1056):
            cubin = self.compile("\n\n" + code, arch, *flags)
            command = PROGRAM, "load", cubin, "launch", "k", 1, 128
            (launch,) = self.record(*command, env={"FAKE_ARCH": str(arch)})
            self.assertEqual((launch["static_bytes"], launch["dynamic_start"]), (32, start))
            store = launch["clusters"][0]["events"][0]
            wanted = (str(self.dir.resolve() / "k.cu"), 3) if flags else (None, 0)
            self.assertEqual((store["file"], store["line"]), wanted)
