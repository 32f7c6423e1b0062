"""The faults that the simulator finds itself, each beside a sound twin, in a kernel alone."""

import re

from simulation_support import SimulateTest

# %own is the address of the thread's word of `a`. Each line of a body is a line of the source.
KERNEL = """\
.version 8.7
.target {target}
.address_size 64
{functions}
.visible .entry k(.param .u64 data, .param .u32 n, .param .align 8 .b8 more[24])
{{
.reg .b32 %t, %n, %own, %v, %r<12>;
.reg .b64 %data, %d<4>;
.reg .b16 %h<4>;
.reg .pred %p<4>;
.shared .align 16 .b8 a[256];
.shared .align 16 .b8 b[1024];
ld.param.u64 %data, [data];
ld.param.u32 %n, [n];
mov.u32 %t, %tid.x;
mov.u32 %own, a;
mad.lo.u32 %own, %t, 4, %own;
{body}
ret;
}}
.file 1 "k.cu"
"""
OUT = "st.global.u32 [%data], %v;"
FILL = "st.shared.u32 [%own], %t; bar.sync 0;"
# Only the first four words of `a` are written, and each thread reads its own.
RAGGED = "setp.lt.u32 %p0, %t, 4; @%p0 st.shared.u32 [%own], %t; ld.shared.u32 %v, [%own];"
INIT = "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [b], {}; bar.sync 0;"
WAIT = "{ w: mbarrier.try_wait.parity.shared.b64 %p3, [b], 0; @!%p3 bra w; }"


class Kernels(SimulateTest):
    def run_body(self, body, *args, status, threads=64, functions="", target="sm_90"):
        lines = body.split("\n")
        body = "\n".join(f".loc 1 {number} 0\n{line}" for number, line in enumerate(lines, 1))
        path = self.write(KERNEL.format(body=body, functions=functions, target=target), "k.ptx")
        return self.launch(path, "--threads", str(threads), *args, status=status)

    def sound(self, body, *args, **options):
        launch = self.run_body(body, *args, status=0, **options)
        self.assertEqual(launch["findings"], [])
        return launch

    def finding(self, body, code, line, *args, verdict="fail", **options):
        launch = self.run_body(body, *args, status=int(verdict != "pass"), **options)
        self.assertEqual([found["code"] for found in launch["findings"]], [code])
        self.assertEqual(launch["verdict"], verdict)
        self.assertIn(line, [access["line"] for access in launch["findings"][0]["accesses"]])
        return launch["findings"][0]

    def twins(self, body, code, line, *args, verdict="fail", **options):
        """In the body, <sound|faulty> marks where the two differ."""
        self.sound(re.sub(r"<(.*?)\|(.*?)>", r"\1", body), *args, **options)
        faulty = re.sub(r"<(.*?)\|(.*?)>", r"\2", body)
        return self.finding(faulty, code, line, *args, verdict=verdict, **options)


class Bounds(Kernels):
    def test_an_address_keeps_its_array_on_every_way(self):
        keep_b = "st.shared.u32 [b], 0;\n"
        ways = {
            "a swizzle": "xor.b32 %r0, %own, 16; st.shared.u32 [%r0+<0|256>], 0;",
            "a generic address": "cvt.u64.u32 %d0, %own; cvta.shared.u64 %d0, %d0;"
            "st.u32 [%d0+<0|0x500000000>], 0;",
            "local memory": ".local .b32 x; st.local.u32 [x], %own; ld.local.u32 %r0, [x];"
            "red.shared.or.b32 [%r0+<0|512>], 0;",
            "shared memory": "st.shared.u32 [%own], %own; ld.shared.u32 %r0, [%own];"
            "st.shared.u32 [%r0+<0|512>], 0;",
            "a shuffle": "shfl.sync.bfly.b32 %r0, %own, 1, 31, -1;"
            "cp.async.ca.shared.global [%r0+<0|512>], [%data], 4; cp.async.wait_all;",
            "backwards": "st.shared.u32 [%own+<0|-4>], 0;",
        }
        for way, body in ways.items():
            with self.subTest(way):
                found = self.twins(keep_b + body, "out-of-bounds", 2)
                self.assertEqual(found["buffers"], ["a"])

    def test_through_a_call(self):
        store = ".func f(.param .b32 p) { .reg .b32 r; ld.param.b32 r, [p];\n.loc 1 9 0\n"
        store += "st.shared.u32 [r], 0; ret; }"
        body = "st.shared.u32 [b], 0; add.u32 %r0, %own, <0|512>; call f, (%r0);"
        self.twins(body, "out-of-bounds", 9, functions=store)

    def test_lanes_may_choose_between_arrays(self):
        body = "mov.u32 %r0, b; setp.lt.u32 %p0, %t, 9; selp.b32 %r0, %own, %r0, %p0;\n"
        store = "@!%p0 add.u32 %r0, %r0, <0|1024>; st.shared.u32 [%r0], 0;"
        self.assertEqual(self.twins(body + store, "out-of-bounds", 2)["buffers"], ["b"])

    def test_a_widened_load_may_end_past_the_array(self):
        body = ".shared .align 16 .b8 c[12]; st.shared.u32 [c+8], 1; bar.sync 0;\n"
        body += "ld.shared.v4.u32 {%r0, %r1, <%v, %r2|%r2, %v>}, [c];" + OUT
        self.twins(body, "out-of-bounds", 2)

    def test_the_rows_of_a_matrix(self):
        load = "wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 "
        load += "{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [b], "
        self.twins(load + "<32|40>;", "out-of-bounds", 1, threads=32)
        self.twins(load + "<24|20>;", "misaligned", 1, threads=32)
        rows = "mov.u32 %r0, b; mad.lo.u32 %r0, %t, <16|24>, %r0;\n"
        rows += "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%r0];"
        self.twins(rows, "misaligned", 2, threads=32)

    def test_a_block_that_the_cluster_lacks(self):
        meet = "barrier.cluster.arrive; barrier.cluster.wait;"
        body = f"{meet} mapa.shared::cluster.u32 %r0, %own, <1|2>;\n"
        body += f"ld.shared::cluster.u32 %v, [%r0]; {meet}"
        self.twins(body, "out-of-bounds", 2, "--cluster", "2")

    def test_cooperative_groups_may_use_the_reserved_bytes(self):
        for target in ("sm_80", "sm_90"):
            body = FILL + "mov.u32 %r0, %reserved_smem_offset_1; ld.shared.u32 %v, [%r0+<0|4096>];"
            body += OUT
            self.twins(body, "out-of-bounds", 1, target=target)


class Unwritten(Kernels):
    def test_where_it_counts(self):
        uses = {
            "global memory": OUT,
            "an address": "cvt.u64.u32 %d0, %v; add.u64 %d0, %d0, %data; ld.global.u8 %v, [%d0];",
            "a branch": "setp.eq.u32 %p1, %v, 99; @%p1 bra on; bar.warp.sync -1; on:",
        }
        for reached, use in uses.items():
            with self.subTest(reached):
                body = f"{RAGGED}\n<selp.b32 %v, %v, 0, %p0;|> {use}"
                found = self.twins(body, "unwritten-read", 1)
                self.assertIn(f"reaches {reached}", found["message"])

    def test_what_is_dropped(self):
        drops = [
            "selp.b32 %r0, -1, 0, %p0; <and|or>.b32 %v, %v, %r0;",
            "selp.b32 %r0, 1, 0, %p0; mul.<lo.u32|f32> %v, %v, %r0;",
            "setp.gt.u32 %p1, %v, 1; <and|or>.pred %p1, %p1, %p0; selp.b32 %v, 1, 0, %p1;",
            "shfl.sync.idx.b32 %v, %v, <3|4>, 31, -1;",
            "setp.gt.u32 %p1, %v, 1; vote.sync.ballot.b32 %v, %p1, -1; and.b32 %v, %v, <15|16>;",
            "<@!%p0|@%p0> mov.u32 %v, 0;",
        ]
        for drop in drops:
            with self.subTest(drop):
                self.twins(f"{RAGGED}\n{drop} {OUT}", "unwritten-read", 1, threads=32)

    def test_half_a_word(self):
        read = "st.shared.u16 [%own], 7; ld.shared.u32 %v, [%own];\n"
        for keep in [
            "<shl|shr>.b32 %v, %v, 16;",
            "prmt.b32 %v, %v, 0, <0x4410|0x4420>;",
            "add.f16x2 %v, %v, %v; mov.b32 {<%h0, _|_, %h0>}, %v; cvt.u32.u16 %v, %h0;",
        ]:
            with self.subTest(keep):
                self.twins(read + keep + OUT, "unwritten-read", 1)

    def test_a_copy_leads_back_to_the_first_read(self):
        body = RAGGED + "\nmov.u32 %r0, b; mad.lo.u32 %r0, %t, 4, %r0; st.shared.u32 [%r0], %v;"
        body += "bar.sync 0;\nld.shared.u32 %v, [b+<12|16>];" + OUT
        self.assertEqual(self.twins(body, "unwritten-read", 1)["buffers"], ["a"])

    def test_a_counter_that_was_never_cleared(self):
        body = "<st.shared.u32 [a], 0;|> bar.sync 0;\nred.shared.add.u32 [a], 1; bar.sync 0;\n"
        self.twins(body + "ld.shared.u32 %v, [a];" + OUT, "unwritten-read", 2)

    def test_only_some_rows_of_a_product_are_spoilt(self):
        body = RAGGED + "\nmma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%v, %r1, %r2, %r3},"
        body += "{%v, %t}, {%t}, {%n, %n, %n, %n}; <@%p0|> " + OUT
        found = self.twins(body, "unwritten-read", 1, threads=32, verdict="pass")
        self.assertEqual(found["severity"], "warning")


class Hangs(Kernels):
    def test_a_barrier_that_counts_too_many(self):
        found = self.twins("bar.sync 2, <64|96>;", "hang", 1)
        self.assertIn("64 of 96", found["message"])

    def test_a_mask_with_lanes_that_never_come(self):
        body = (
            "setp.lt.u32 %p0, %t, 8;\n@%p0 shfl.sync.idx.b32 %v, %t, 0, 31, <255|-1>;\nbar.sync 0;"
        )
        self.twins(body, "hang", 2)

    def test_a_flag_that_nobody_sets(self):
        body = FILL + "setp.eq.u32 %p0, %t, <5|99>; @%p0 bra set;\n"
        body += "w: nanosleep.u32 20; ld.volatile.shared.u32 %v, [a]; setp.eq.u32 %p0, %v, 0;"
        self.twins(body + "@%p0 bra w; ret;\nset: st.volatile.shared.u32 [a], 1;", "hang", 2)

    def test_a_loop_that_reads_nothing(self):
        self.twins(FILL + "setp.eq.u32 %p0, %t, <99|40>;\nw: @%p0 bra w;", "hang", 2)

    def test_a_loop_that_reads_one_word_many_times_is_none(self):
        body = FILL + "mov.u32 %r0, 0; w: ld.volatile.shared.u32 %v, [a]; add.u32 %r0, %r0, 1;"
        self.sound(body + "setp.lt.u32 %p0, %r0, 6000; @%p0 bra w;")

    def test_an_arrival_is_missing_though_the_wait_reads_the_clock(self):
        body = INIT.format("<64|65>") + "mbarrier.arrive.shared.b64 _, [b];\n"
        body += WAIT.replace("w:", "w: mov.u64 %d0, %globaltimer;")
        self.assertIn("64 of 65 arrivals", self.twins(body, "hang", 2)["message"])

    def test_bytes_are_missing(self):
        body = INIT.format(1) + "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [b], <32|48>;"
        body += "@%p0 mbarrier.complete_tx.shared.b64 [b], 32;\n" + WAIT
        self.assertIn("16 bytes too few", self.twins(body, "hang", 2)["message"])

    def test_a_made_up_flag_in_global_memory_comes(self):
        spin = "w: ld.acquire.gpu.u32 %v, [%data]; setp.ne.u32 %p0, %v, 700; @%p0 bra w;"
        self.sound(spin + FILL)


class Mbarriers(Kernels):
    def test_before_its_init(self):
        self.twins(INIT.format(64) + "\nmbarrier.arrive.shared.b64 _, [b<|+8>];", "bad-mbarrier", 2)

    def test_too_many_arrivals_at_once(self):
        body = INIT.format(2) + "\n@%p0 mbarrier.arrive.shared.b64 _, [b], <2|3>;"
        self.twins(body, "bad-mbarrier", 2)

    def test_its_bytes_are_used_again(self):
        body = (
            INIT.format(1) + "<@%p0 mbarrier.inval.shared.b64 [b];|>\n@%p0 st.shared.u8 [b+5], 0;"
        )
        self.twins(body, "bad-mbarrier", 2, verdict="pass")


class MadeUp(Kernels):
    def test_an_argument_may_be_the_cause(self):
        body = "mad.lo.u32 %r0, %n, 4096, %own; st.shared.u32 [%r0+1024], 0;"
        found = self.finding(body, "out-of-bounds", 1, verdict="inconclusive")
        self.assertIn("--arg 1=N", found["cure"])
        self.finding(body, "out-of-bounds", 1, "--arg", "1=0")

    def test_the_doubt_ends_where_the_ways_meet(self):
        loop = "mov.u32 %r0, 0; w: add.u32 %r0, %r0, 1; setp.lt.s32 %p0, %r0, %n; @%p0 bra w;\n"
        self.finding(loop + "st.shared.u32 [%own+4], 0;", "out-of-bounds", 2)
        count = "mad.lo.u32 %r0, %r0, 256, %own; st.shared.u32 [%r0], 0;"
        self.finding(loop + count, "out-of-bounds", 2, verdict="inconclusive")

    def test_a_value_that_another_way_would_have_changed(self):
        body = "mov.u32 %r0, 512; setp.ne.u32 %p0, %n, 7777; @%p0 bra on; mov.u32 %r0, 0;\n"
        body += "on: add.u32 %r0, %r0, %own; st.shared.u32 [%r0], 0;"
        self.finding(body, "out-of-bounds", 2, verdict="inconclusive")

    def test_memory_may_be_the_cause(self):
        body = (
            "ld.global.u32 %r0, [%data]; mad.lo.u32 %r0, %r0, 4, %own; st.shared.u32 [%r0+256], 0;"
        )
        found = self.finding(body, "out-of-bounds", 1, verdict="inconclusive")
        self.assertIn("made-up memory", found["cure"])

    def test_an_index_that_goes_through_shared_memory_is_small(self):
        body = "ld.global.u32 %r0, [%data]; st.shared.u32 [%own], %r0; ld.shared.u32 %r1, [%own];"
        self.sound(body + "mov.u32 %r2, b; mad.lo.u32 %r1, %r1, 4, %r2; ld.shared.u32 %v, [%r1];")

    def test_a_flag_in_global_memory_starts_clear(self):
        body = "setp.eq.u32 %p0, %t, 63; @%p0 bra set; w: ld.acquire.gpu.u32 %v, [%data];"
        body += "setp.eq.u32 %p0, %v, 0; @%p0 bra w;\nld.shared.u32 %v, [a]; ret;\n"
        body += "set: add.u32 %v, %v, 1; setp.lt.u32 %p0, %v, 9000; @%p0 bra set;"
        body += "st.shared.u32 [a], 1; st.<release|relaxed>.gpu.u32 [%data], 1;"
        self.twins(body, "race", 2)

    def test_a_count_of_64_bits_that_only_a_callee_uses(self):
        loop = ".func f(.reg .b64 n) { .reg .pred p; w: sub.u64 n, n, 1; setp.gt.s64 p, n, 0;"
        launch = self.sound("call f, (%data);" + FILL, functions=loop + "@p bra w; }")
        self.assertEqual(launch["made_up"][0]["value"], "16")

    def test_guards_are_opened(self):
        body = "ld.param.u32 %r0, [more+12]; setp.ne.u32 %p0, %n, 12345; @%p0 bra next;\n"
        body += FILL + "next: setp.ge.s32 %p0, %r0, -70; @%p0 exit;\n" + FILL
        launch = self.sound(body)
        self.assertEqual(launch["unrun"], [])
        values = [argument["value"] for argument in launch["made_up"]]
        self.assertEqual(values, ["a pointer", "12345", "a struct with +12=-71"])

    def test_a_ring_wraps_around(self):
        body = (
            "mov.u32 %r0, 0; mov.u32 %r3, b; w: rem.u32 %r1, %r0, 4; mad.lo.u32 %r1, %r1, 256, %r3;"
        )
        body += "mad.lo.u32 %r1, %t, 4, %r1;\nst.shared.u32 [%r1], %r0; xor.b32 %r1, %r1, 128;"
        body += "setp.lt.u32 %p1, %r0, 4; <|@%p1> bar.sync 0;\nld.shared.u32 %v, [%r1];"
        body += "add.u32 %r0, %r0, 1; setp.lt.s32 %p0, %r0, %n; @%p0 bra w;"
        self.twins(body, "race", 3)

    def test_what_never_ran_is_listed(self):
        launch = self.sound(FILL + "setp.eq.u32 %p0, %t, 64;\n@%p0 st.shared.u32 [b], 0;")
        self.assertEqual([place["line"] for place in launch["unrun"]], [2])

    def test_bad_arguments(self):
        self.sound(FILL + "mad.lo.u32 %r0, %n, 0, %own; st.shared.u32 [%r0], 0;")
        for argument, words in {
            "3=1": "there is no argument 3",
            "1=5000000000": "does not fit",
            "1=1.5": "whole number",
            "2+24=1": "has 24 bytes",
            "0+4=1": "is inside the 8 bytes",
        }.items():
            with self.subTest(argument):
                launch = ["k.ptx", "--threads", "64", "--arg", argument]
                self.assertIn(words, self.smemplan("simulate", *launch, status=2).stderr)
