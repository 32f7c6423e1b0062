"""What the recorder reads in a kernel's code, as this toolkit compiles it."""

import itertools
import struct

from recorder_support import (
    ALL,
    MAY_BE_STRONG,
    MAY_NOT_HAVE_RUN,
    PROGRAM,
    RecorderTest,
    events_of,
    record_of,
)
from support import SANITIZED

PRELUDE = r"""
#define PTX(code) asm volatile(code :: "r"(at), "l"(global), "r"(n) : "memory");
#define KERNEL(k, ...) extern "C" __global__ void k(int *global, int at, int n) { __VA_ARGS__ }
#define STORE PTX("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 16;")
#define COMMIT PTX("cp.async.bulk.commit_group;")
#define WAIT PTX("cp.async.bulk.wait_group.read 1;")
extern __shared__ int s[];
__device__ __noinline__ int fenced(int n) { __threadfence_block(); return n * n; }
"""
LOOP = ' _Pragma("unroll 1") for (int i = 0; i < n; i++) '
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
# What is told of bulk groups, in order, and whether some commit may be missing from that.
GROUPS = {
    "each": ("STORE COMMIT STORE COMMIT WAIT", "read commit read commit wait", False),
    "pair": ("STORE STORE COMMIT WAIT", "read read commit wait", False),
    "empty_group": ("STORE COMMIT COMMIT WAIT", "read commit commit wait", False),
    "guarded": ("if (global[threadIdx.x]) { STORE } COMMIT WAIT", "read commit wait", False),
    "loop": (LOOP + "{ STORE } COMMIT WAIT", "read commit wait", False),
    "too_late": ("STORE __syncthreads(); WAIT __syncthreads(); COMMIT", "read wait", False),
    "elsewhere": ("if (n) { STORE } else { *global = 1; COMMIT } WAIT", "read wait", False),
    "sometimes": ("STORE if (global[1]) { *global = 1; COMMIT } WAIT", "read wait", True),
    "commit_loop": ("STORE COMMIT" + LOOP + "{ COMMIT } WAIT", "read commit wait", True),
}
# What a warp passes between a store and a load of shared memory; "?" marks what it may not have.
FENCE, PROXY = "__threadfence_block();", 'PTX("fence.proxy.async.shared::cta;")'
PASSED = {
    "nothing": ("*global = 1;", ""),
    "fence": (FENCE, "fence"),
    "either_way": (
        "if (*global) { __threadfence(); *global = 0; } else { global[n] = 1; __threadfence(); }",
        "fence",
    ),
    "one_way": ("if (*global) { " + FENCE + " }", "fence?"),
    "in_loop": (LOOP + "{ global[i] = 1; " + FENCE + " }", "fence?"),
    "in_call": ("*global = fenced(n);", "fence"),
    "before_exit": ("if (*global) { " + FENCE + " *global = 0; return; }", ""),
    "proxy": (PROXY, "fence proxy-fence"),
    "vote": ("at += __ballot_sync(~0U, *global);", "lanes-meet"),
    "active_mask": ("at += __activemask();", ""),
}
# Whether a load that runs once may be a flag's.
READ = "((volatile int *)s)[at]"
LOADS = {
    "spin": (f"while (!{READ}) {{}}", True),
    "sleep": (f"while (!{READ}) __nanosleep(20);", True),
    "work": (f"while (!{READ}) n = n * n + 1; *global = n;", True),
    "once": (f"if ({READ}) *global = 1;", False),
    "sum": (LOOP + "at += s[i]; *global = at;", False),
}

# The swizzle's bytes, the leading offset, the stride offset, and whether M and N run fastest.
OPERANDS = [
    (swizzle, leading, stride, is_transposed)
    for swizzle, leading, stride in (
        (16, 128, 256),
        (16, 2048, 128),
        (32, 256, 2048),
        (64, 2048, 512),
        (128, 2048, 1024),
        (128, 16, 1152),
    )
    for is_transposed in (0, 1)
]
WGMMA = (
    "float d[4] = {{}}; long long a = (at + i * 64 & 0x3fff) | {}LL;"
    ' asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16'
    " {{%0, %1, %2, %3}}, %4, %4, 1, 1, 1, {t}, {t};"
    ' wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"'
    ' : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a)); global[i] = d[0];'
)


def chunks_of_operand(start, rows, swizzle, leading, stride, is_transposed):
    """Its 16-byte chunks, element by element as the PTX ISA lays them out."""
    for row, k in itertools.product(range(rows), range(16)):
        line, byte = (k, 2 * row) if is_transposed else (row, 2 * k)
        outer, inner = (leading, stride) if is_transposed and swizzle == 16 else (stride, leading)
        at = (
            start
            + line % 8 * swizzle
            + line // 8 * outer
            + byte // swizzle * inner
            + byte % swizzle
        )
        yield (at ^ (at >> 7) % (swizzle // 16) << 4) // 16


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

    def run_in_order(self, kernels, reports, arch=90, **lanes):
        """Logs the instructions in the order of the code, each as `reports` has it by its name."""
        cubin = (
            self.dir / self.compile(source(kernels), "90a" if arch == 90 else arch)
        ).read_bytes()
        logs = {
            name: [
                record_of(callback, *arguments, pc=16 * i, **lanes)
                for i, instruction in enumerate(code_of(cubin, name))
                for callback, *arguments in reports.get(instruction & 0x1FF, [])
            ]
            for name in kernels
        }
        return self.record_logs(logs, cubin, arch)

    def test_an_mbarriers_count_is_the_constant_in_the_code_or_else_its_first_arrivals(self):
        init = 'PTX("mbarrier.init.shared.b64 [%0], {};")'
        kernels = {
            "constant": (init.format(3) + ARRIVE, 3),
            "argument": (init.format("%2") + ARRIVE, 8),
            "either": ("n = n ? 3 : 5;" + init.format("%2") + ARRIVE, 8),
            "stages": (f"for (n = 4; n; n--, at += 8) {{ {init.format(2)} }}" + ARRIVE, 2),
        }
        reports = {0x1B2: [(13, 1024, 1, 0)], 0x1A7: [(13, 1024, 2, 1)] * 8 + [(13, 1024, 6, 0)]}
        counts = {
            launch["kernel"]: {
                e["count"] for e in launch["clusters"][0]["events"] if e["kind"] == "mbarrier-init"
            }
            for launch in self.run_in_order(kernels, reports)
        }
        self.assertEqual(counts, {name: {row[1]} for name, row in kernels.items()})

    def test_an_mbarrier_that_starts_in_phase_1(self):
        """Its waits are told as if it had started in phase 0."""
        kernel = {"k": ('PTX("mbarrier.init.shared.b64 [%0], %2;")' + ARRIVE,)}
        arrive, even, odd = (13, 1024, 2, 1), (13, 1024, 6, 0), (13, 1024, 6, 1)
        for life, waits, unseen in (
            ([odd, arrive, arrive, even, arrive, arrive, odd], [2, 1, 2], []),
            ([even, arrive, arrive, odd, arrive, arrive, even], [2, 1, 2], []),
            ([arrive, arrive, odd], [1], ["access"]),
        ):
            (launch,) = self.run_in_order(kernel, {0x1B2: [(13, 1024, 1, 0)], 0x1A7: life})
            counts = [e["count"] for e in events_of(launch) if e["kind"][9:] in ("init", "wait")]
            self.assertEqual((counts, list(launch["unseen"])), ([2, *waits], unseen))

    def test_the_bytes_of_wgmma_operands(self):
        kernels = {"unknown": (LOOP + "{" + WGMMA.format("*(long long *)global | 0", t=0) + "}",)}
        for n, (swizzle, leading, stride, is_transposed) in enumerate(OPERANDS):
            bits = leading << 12 | stride << 28 | [16, 128, 64, 32].index(swizzle) << 62
            kernels[f"k{n}"] = (LOOP + "{" + WGMMA.format(hex(bits), t=is_transposed) + "}",)
        report = 23, 1024, 2048, 16384, 256, 0, ALL
        unknown, *launches = self.run_in_order(kernels, {0x1F0: [report]}, lanes=ALL)
        self.assertEqual([e["flags"] for e in events_of(unknown)[:2]], [6, 6])
        for launch, layout in zip(launches, OPERANDS, strict=True):
            found = {
                (piece + byte) // 16
                for event in events_of(launch)
                for piece in event["pieces"]
                for byte in range(0, event["bytes"], 16)
            }
            wanted = {*chunks_of_operand(1024, 64, *layout), *chunks_of_operand(16384, 8, *layout)}
            self.assertEqual(found, wanted, layout)

    def test_bulk_groups(self):
        found = {
            launch["kernel"]: (
                " ".join(e["kind"][5:] for e in events_of(launch) if e["kind"].startswith("bulk")),
                "bulk-wait" in launch["unseen"],
            )
            for launch in self.run_in_order(
                GROUPS, {0x1BA: [(35, 1024, 1)], 0x11A: [(16, 1)], 0x11D: [(6, 0, 0)]}
            )
        }
        self.assertEqual(found, {name: row[1:] for name, row in GROUPS.items()})

    def test_what_lies_between_two_records(self):
        around = "*(volatile int *)s = n; {} global[9] = " + READ + ";"
        reports = {0x188: [(4, 4, 2, 0)], 0x184: [(4, 4, 1, 0)]}
        for arch in (90,) if SANITIZED else (75, 90):
            rows = {name: row for name, row in PASSED.items() if arch == 90 or name != "proxy"}
            kernels = {name: (around.format(row[0]),) for name, row in rows.items()}
            found = {
                launch["kernel"]: " ".join(
                    e["kind"] + "?" * bool(e["flags"] & MAY_NOT_HAVE_RUN)
                    for e in events_of(launch)[1:-2]
                )
                for launch in self.run_in_order(kernels, reports, arch, lanes=3, columns=[[0, 4]])
            }
            self.assertEqual(found, {name: row[1] for name, row in rows.items()}, arch)

    def test_a_load_that_could_spin_may_be_strong(self):
        found = {
            launch["kernel"]: bool(events_of(launch)[0]["flags"] & MAY_BE_STRONG)
            for launch in self.run_in_order(LOADS, {0x184: [(4, 4, 1, 0)]}, columns=[[1024]])
        }
        self.assertEqual(found, {name: row[1] for name, row in LOADS.items()})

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
