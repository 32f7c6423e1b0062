"""Whatever PTX does, it touches only simulated memory, and ends within its budget. Each kernel runs
under a cap on memory and time."""

import resource

from simulation_support import SimulateTest
from support import SANITIZED

MIB = 1 << 20
BUDGET = "the budget of 1,000,000 instructions was spent"


def caps():
    seconds = 200 if SANITIZED else 20
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if not SANITIZED:  # which reserves terabytes
        resource.setrlimit(resource.RLIMIT_AS, (1500 * MIB, 1500 * MIB))


def ptx(body, top=""):
    """The body has its thread in %t, the dynamic bytes at %s, and an mbarrier m."""
    return f""".version 8.8
.target sm_100a
.address_size 64
.extern .shared .align 1024 .b8 s[];
{top}
.entry k(.param .u64 out) {{
.reg .b32 %t, %s, %r<4>; .reg .b64 %out, %d<4>; .reg .pred %first, %p;
.shared .align 8 .b64 m;
ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %s, s; setp.eq.u32 %first, %t, 0;
@%first mbarrier.init.shared.b64 [m], 1; fence.proxy.async; bar.sync 0;
{body}
}}
"""


def forever(body):
    return f"AGAIN: {body} add.u32 %r3, %r3, 1; st.global.u32 [%out], %r3; bra AGAIN;"


def lines(pattern, count):
    """In the pattern, # is the line's number and $ the next one's."""
    return "".join(
        pattern.replace("#", str(i)).replace("$", str(i + 1)) + "\n" for i in range(count)
    )


def bulk_load(size):
    return (
        f"cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [s], [%out], {size}, [m];"
    )


class Limits(SimulateTest):
    def ends(self, why, body, *flags, top="", threads=32, status=1):
        """Asserts that the kernel's report, or its refusal, says why."""
        file = self.write(ptx(body, top), "k.ptx")
        flags = "--threads", threads, "--budget", 1, "-j", 1, *flags
        done = self.smemplan("simulate", file, *flags, status=status, preexec_fn=caps)
        self.assertRegex(" ".join((done.stdout + done.stderr).split()), why)
        return done

    def test_wild_pointers(self):
        accesses = "ld{0}.v4.u32 {{%r0, %r1, %r2, _}}, [%d0]; st{0}.v2.u64 [%d0], {{%d0, %d0}};"
        body = "mul.wide.u32 %d1, %t, 16;"
        for address in 0, -16, -512, 1 << 27, 1 << 32, 1 << 56, 2 << 56, 0x7FFFFFFFE000, 1 << 63:
            body += f"add.s64 %d0, %d1, {address}; atom.exch.b64 %d2, [%d0], %d0;\n"
            body += "\n".join(map(accesses.format, ["", ".global", ".local", ".shared"]))
        self.ends("out-of-bounds", body)
        self.ends("leads to no function", "p: .callprototype _ (); call %out, (), p;")
        self.ends("past its list of targets", "w: .branchtargets A; brx.idx %t, w; A:")

    def test_endless_loops(self):
        self.ends(f"hang|{BUDGET}", "AGAIN: bra AGAIN;")
        self.ends(BUDGET, forever("st.shared.u32 [s], %t;"), threads=1024)
        self.ends(BUDGET, forever("bar.sync 0;"), "--cluster", 8, threads=1024)
        self.ends(BUDGET, forever("add.u64 %out, %out, 4096; red.global.add.u32 [%out], 1;"))

    def test_endless_recursion(self):
        self.ends("255 calls deep", "call f;", top=".func f() { call f; }")
        deep = ".func f() { .local .b8 l[100000]; st.local.u8 [l+99999], 1; call f; }"
        self.ends(f"ran out of stack|{BUDGET}", "call f;", top=deep, threads=1024)
        self.ends("ran out of stack", forever("alloca.u64 %d0, 4096;"))

    def test_calls_that_copy_much(self):
        body = ".param .b8 a[200000];" + forever("call f, (a);")
        self.ends(BUDGET, body, top=".func f(.param .b8 x[200000]) { ret; }")

    def test_huge_arrays(self):
        self.ends("too-large", ".shared .b8 a[4000000000]; st.shared.u8 [a], 1;")
        self.ends("of local memory", ".local .b8 a[4000000000]; st.local.u8 [a], 1;", status=2)
        self.ends("too-large", "st.shared.u8 [s], 1;", "--dynamic", 2**31 - 1)
        top = ".global .b8 g[1000000000000];"
        self.ends("pass", "st.global.u8 [g+999999999999], 1;", top=top, status=0)
        top, body = lines(".global .b8 g#[1000000];", 2000), lines("st.global.u8 [g#], 1;", 2000)
        self.ends(f"MiB here|{BUDGET}", body, top=top)

    def test_huge_grids(self):
        grid = "--grid", "2147483647x65535x65535"
        self.ends("2 of 9,223,090,559,730,712,575 blocks", "", *grid, status=0)
        self.ends(BUDGET, "", *grid, "--blocks", 100000000, threads=1024)
        spin = "AGAIN: ld.volatile.global.u32 %r0, [g]; setp.eq.u32 %p, %r0, 0; @%p bra AGAIN;"
        self.ends(BUDGET, spin, *grid, top=".global .u32 g = 0;", threads=1024)

    def test_huge_register_files(self):
        self.ends("pass", ".reg .b64 %x<2000000000>; mov.u64 %x1999999999, 1;", status=0)
        body = ".reg .b64 %x<20000>;" + lines("@%p mov.u64 %x#, 1;", 20000)
        self.ends(f"MiB here|{BUDGET}", body, "--cluster", 8, threads=1024)

    def test_a_flood_of_printf(self):
        text = ", ".join(map(str, b"%999999999d%*.*f%s" * 200))
        top = f".extern .func vprintf(.param .b64 f, .param .b64 v); .global .b8 f[] = {{{text}}};"
        done = self.ends(BUDGET, forever("call vprintf, (f, f);"), "-f", "json", top=top)
        self.assertLess(len(done.stdout), 4 * MIB)

    def test_copies_of_absurd_size(self):
        self.ends("out-of-bounds", bulk_load(0xFFFFFFF0))
        self.ends("out-of-bounds", "st.bulk.weak.shared::cta [s], 0xfffffffffffffff8, 0;")
        self.ends(
            f"misaligned|{BUDGET}",
            "wmma.load.a.sync.aligned.row.m8n8k32.shared.s4 {%r0}, [s+1], -1;",
        )

    def test_a_long_run_of_large_copies(self):
        for copy in (
            bulk_load(200000),
            "cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 200000;",
            "st.bulk.weak.shared::cta [s], 200000, 0;",
        ):
            self.ends(BUDGET, forever(copy * 2000))

    def test_a_tensor_map_of_absurd_size(self):
        def box(*sizes):
            field = "tensormap.replace.tile.{}.global.b1024.b32 [map], {};".format
            body = field("rank", 1) + "".join(
                field("box_dim", f"{i}, {n}") for i, n in enumerate(sizes)
            )
            copy = "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes"
            return body + f"mov.u64 %d0, map; {copy} [s], [%d0, {{-2147483648, 2147483647}}], [m];"

        top = ".global .align 64 .b8 map[128] = {0};"
        self.ends("a size that no GPU copies", box(65520, 65535), top=top)
        self.ends("out-of-bounds", box(2048, 65535), top=top)

    def test_accesses_that_are_costly_to_judge(self):
        copy = "cp.async.ca.shared.global [s], [%out], 4;"
        for body, cluster in [
            (lines("ld.shared.u32 %r1, [s]; st.shared.u32 [s], %t;", 5000), 1),
            (copy + "cp.async.commit_group;", 1),
            (copy + "cp.async.mbarrier.arrive.shared.b64 [m];", 1),
            ("red.release.cta.shared.add.u32 [s], 1; ld.acquire.cta.shared.u32 %r0, [s];", 8),
        ]:
            why = "the search for races spent its budget"
            self.ends(why, forever(body), "--cluster", cluster, threads=1024)

    def test_lifetimes_that_are_costly_to_judge(self):
        buffers = [{"name": name, "type": "uint64_t", "live": name} for name in "ms"]
        layout = self.write({"block": 1024, "phases": ["m", "s"], "buffers": buffers})
        body = "red.release.cta.shared.add.u32 [s], 1; ld.acquire.cta.shared.u32 %r0, [s];"
        flags = "--layout", layout, "--cluster", 8, "-t", "sm_100a"
        self.ends("the search for races spent its budget", forever(body), *flags, threads=1024)
        self.ends("<svg", forever(body), *flags, "-f", "svg", threads=1024)
        flags = "--emit-layout", "--cluster", 8
        self.ends("live throughout", forever(body), *flags, threads=1024, status=0)

    def test_accesses_that_take_much_memory_to_judge(self):
        body = "mad.lo.u32 %r0, %r3, 1021, %t; rem.u32 %r0, %r0, 200000; add.u32 %r0, %r0, %s;"
        body += lines("ld.shared.u8 %r1, [%r0];", 20) + "@%first " + bulk_load(200000)
        self.ends("for races", forever(body), threads=1024)
        body = "mad.lo.u32 %r0, %r3, 1024, %t; mad.wide.u32 %d0, %r0, 4, %out;"
        body += "red.release.gpu.global.add.u32 [%d0], 1; fence.sc.gpu; st.shared.u32 [s], 1;"
        self.ends("for races", forever(body), "--cluster", 8, threads=1024)
        body = "and.b32 %r0, %r3, 16383; mad.lo.u32 %r0, %r0, 8, %s;"
        self.ends("4,096 mbarriers", forever(body + "@%first mbarrier.init.shared.b64 [%r0], 1;"))

    def test_more_reads_than_can_be_kept_are_judged_if_a_barrier_follows(self):
        body = "mov.u32 %r3, 0; AGAIN: mad.lo.u32 %r0, %r3, 1021, %t; rem.u32 %r0, %r0, 50000;"
        body += "mad.lo.u32 %r0, %r0, 4, %s;" + lines("ld.shared.u32 %r1, [%r0];", 4)
        body += "add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 1200; @%p bra AGAIN;"
        store = "mad.lo.u32 %r0, %t, 4, %s; st.shared.u32 [%r0+190000], %t;"
        flags = "--budget", 100
        self.ends("^pass", body + "bar.sync 0;" + store, *flags, threads=1024, status=0)
        self.ends("160 MiB", body + store, *flags, threads=1024)

    def test_long_lists_of_branch_targets(self):
        labels = lines("L#:", 30000)
        self.ends(
            "branch targets",
            "w: .branchtargets L<30000>;" + "brx.idx %t, w;" * 30000 + labels,
            status=2,
        )
        self.ends("branch targets", lines("w#: .branchtargets L<30000>;", 30000) + labels, status=2)

    def test_code_that_is_costly_to_draw(self):
        def draws(body, top=""):
            self.ends(
                "buffers",
                f"@%first st.shared.u32 [s], 0; @!%p exit; {body}",
                "--emit-layout",
                top=top,
                status=0,
            )

        count = 40000
        draws(
            f".reg .b32 %x<{count + 1}>;"
            + lines("mov.u32 %x#, %x$;", count)
            + f"mov.u32 %x{count}, s;"
        )
        draws(f"bra L{count}; L0: ret;" + lines("L$: bra L#;", count))
        count = 15000
        calls = lines("mov.u64 %d0, f#; call %d0, (), p;", count)
        draws("p: .callprototype _ ();" + calls, top=lines(".func f#() { ret; }", count))
        count = 200000
        abbreviation = ".b8 1, 52, 0\n" + ".b8 63, 25\n" * count + ".b8 0, 0, 0\n"
        info = ".b8 1\n" * count
        draws(
            "",
            f".section\t.debug_abbrev\n{{\n{abbreviation}}}\n.section\t.debug_info\n{{\n{info}}}",
        )
