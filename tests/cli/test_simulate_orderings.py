"""What looks like an ordering or a bound in one schedule, and is none in another."""

import json

from simulation_support import LOAD, STORE, SimulateTest, declare, kernel, load, store

TILE = declare(tile=1024)
IN_WARP = "xor.b32 %other, %own, 64;\n"


def swap(between):
    return store("tile", STORE) + ".loc 1 5 0\n" + between + load("tile", LOAD)


class Orderings(SimulateTest):
    def findings(self, body, *flags, threads=128, arrays=TILE, before=""):
        self.ptx(before + kernel("k", body, arrays=arrays))
        flags = "--threads", str(threads), "--allow", "inconclusive", *flags
        done = self.smemplan("simulate", "k.ptx", "-f", "json", *flags, status=(0, 1))
        (launch,) = json.loads(done.stdout)["launches"]
        return launch["findings"]

    def found(self, *args, **options):
        return [finding["code"] for finding in self.findings(*args, **options)]

    def test_two_groups_of_warps_on_one_barrier(self):
        own_number = "shr.u32 %r4, %t, 6; add.u32 %r4, %r4, 1; bar.sync %r4, 64;\n"
        self.assertEqual(self.found(swap(own_number)), [])
        (finding,) = self.findings(swap("bar.sync 1, 64;\n"))
        self.assertEqual((finding["code"], finding["severity"]), ("race", "error"))
        self.assertIn("may be at barrier 1 at once, from k.cu:5,", finding["message"])

    def test_groups_that_take_turns_at_one_barrier(self):
        turns = """setp.lt.u32 %p, %t, 64;
@%p bar.sync 1, 64; @%p bar.arrive 2, 128; @!%p bar.sync 2, 128; @!%p bar.sync 1, 64;
"""
        self.assertEqual(self.found(swap(turns)), [])

    def test_a_group_on_the_barrier_of_syncthreads(self):
        body = "setp.lt.u32 %p, %t, 64; @%p bar.sync {}, 64;\n.loc 1 6 0\nbar.sync 0;\n"
        self.assertEqual(self.found(swap(body.format(1))), [])
        self.assertEqual(self.found(swap(body.format(0))), ["race"])

    def test_lanes_that_their_own_mask_leaves_out(self):
        self.assertEqual(self.found(IN_WARP + swap("bar.warp.sync -1;\n")), [])
        self.assertEqual(self.found(IN_WARP + swap("bar.warp.sync 0xffff;\n")), ["race"])

    def test_a_wait_whose_answer_is_ignored(self):
        body = f"""setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [full], 32; bar.sync 0;
setp.ge.u32 %p, %t, 32; @%p bra again;
{store("tile", STORE)}mbarrier.arrive.shared.b64 _, [full]; ret;
again: mbarrier.test_wait.parity.shared.b64 %p, [full], 0; selp.u32 %r4, 1, 0, %p;
LOOP
{load("tile", LOAD)}"""
        options = {"threads": 64, "arrays": TILE + "\n.shared .b64 full;"}
        loop = "setp.eq.u32 %p, %r4, 0; @%p bra again;"
        self.assertEqual(self.found(body.replace("LOOP", loop), **options), [])
        self.assertEqual(self.found(body.replace("LOOP", ""), **options), ["race"])

    def test_a_flag_that_is_read_only_once(self):
        body = f"""st.shared.u32 [ready], 0; bar.sync 0; setp.ge.u32 %p, %t, 32; @%p bra again;
{store("tile", STORE)}bar.warp.sync -1; setp.eq.u32 %p, %t, 0;
@%p st.release.cta.shared.u32 [ready], 1; ret;
again: ld.acquire.cta.shared.u32 %r4, [ready]; setp.eq.u32 %p, %r4, 0; @%p IF_NOT_SET;
{load("tile", LOAD)}"""
        options = {"threads": 64, "arrays": declare(tile=256, ready=4)}
        self.assertEqual(self.found(body.replace("IF_NOT_SET", "bra again"), **options), [])
        self.assertEqual(
            self.found(body.replace("IF_NOT_SET", "nanosleep.u32 9"), **options), ["race"]
        )

    def test_a_spin_that_backs_off_hangs_unless_it_gives_up(self):
        body = """st.shared.u32 [tile], 0; bar.sync 0; mov.u32 %r5, 0;
again: ld.acquire.cta.shared.u32 %r4, [tile]; add.u32 %r5, %r5, 1; nanosleep.u32 %r5;
{} setp.eq.u32 %q, %r4, 0; @%q bra again;
"""
        options = {"threads": 1, "arrays": TILE + ".reg .pred %q;"}
        self.assertEqual(self.found(body.format(""), **options), ["hang"])
        gives_up = "setp.gt.u32 %p, %r5, 9000; @%p ret;"
        self.assertEqual(self.found(body.format(gives_up), **options), [])

    def test_the_first_guess_of_a_swap_may_wait_on_the_stack(self):
        body = """.local .align 4 .b8 depot[4]; .reg .b64 %sp;
mov.u64 %sp, depot; cvta.local.u64 %sp, %sp; st.shared.u32 [tile], 0; bar.sync 0;
ld.shared.u32 %r4, [tile]; st.u32 [%sp], %r4;
again: ld.u32 %r5, [%sp]; add.u32 %r6, %r5, 1; atom.shared.cas.b32 %r7, [tile], %r5, %r6;
st.u32 [%sp], %r7; setp.ne.u32 %p, %r7, %r5; @%p bra again;
"""
        self.assertEqual(self.found(body), [])

    def test_the_fence_for_an_mbarriers_init_releases_no_store(self):
        between = """setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [full], 128;
fence.{}.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;
mbarrier.arrive.shared.b64 _, [full];
"""
        options = {"arrays": TILE + "\n.shared .b64 full;"}
        for fence, codes in ("acq_rel", []), ("mbarrier_init.release", ["race"]):
            self.assertEqual(
                self.found(swap(between.format(fence)), "-t", "sm_90", **options), codes
            )

    def test_an_init_with_no_fence_before_a_relaxed_barrier(self):
        init = "setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [full], 128;\n"
        wait = "again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again;"
        steps = {
            "i": ".loc 1 5 0\n" + init,
            "f": "fence.mbarrier_init.release.cluster;\n",
            "a": "barrier.cluster.arrive.relaxed;\n",
            "w": "barrier.cluster.wait;\n",
            "u": ".loc 1 6 0\nmbarrier.arrive.shared.b64 _, [full];\n",
            "t": ".loc 1 7 0\n" + wait,
            "s": store("tile", STORE),
            "l": load("tile", LOAD),
        }
        warning, error = ("missing-fence", "warning"), ("bad-mbarrier", "error")
        for order, expected in {
            "ifawut": [],
            "fiawut": [warning],
            "iawut": [warning],
            "faiwu": [error],
            "iauw": [error],
            "awiu": [error],
            "siawlu": [("race", "error"), warning],
        }.items():
            with self.subTest(order):
                body = "".join(steps[step] for step in order)
                found = self.findings(body, "-t", "sm_90", arrays=TILE + "\n.shared .b64 full;")
                self.assertEqual([(f["code"], f["severity"]) for f in found], expected)

    def test_bulk_loads_that_race_where_nothing_reads(self):
        copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
        body = f"""mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 96;
.loc 1 5 0
{copy} [tile], [%out], 16, [full]; {copy} [tile], [%out+64], 16, [full];
{copy} [tile+32], [%out+128], 32, [full]; {copy} [tile+32], [%out+256], 32, [full];
.loc 1 6 0
again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again;
ld.shared.u32 %r3, [tile+OFFSET];
"""
        options = {"threads": 1, "arrays": ".shared .align 16 .b8 tile[80];\n.shared .b64 full;"}
        for offset, severity in ("0", "error"), ("60", "error"), ("64", "warning"):
            found = self.findings(body.replace("OFFSET", offset), "-t", "sm_90", **options)
            self.assertEqual([(f["code"], f["severity"]) for f in found], [("race", severity)])

    def in_a_pair(self, body):
        """%r6 is the other block's `tile`, and %r7 its mbarrier, which expects one arrival."""
        start = """mov.u32 %r4, %cluster_ctarank; xor.b32 %r4, %r4, 1;
mov.u32 %r6, tile; mapa.shared::cluster.u32 %r6, %r6, %r4;
mov.u32 %r7, full; mapa.shared::cluster.u32 %r7, %r7, %r4;
mbarrier.init.shared.b64 [full], 1; barrier.cluster.arrive; barrier.cluster.wait;
"""
        wait = "again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again;"
        arrays = ".shared .align 16 .b8 tile[32];\n.shared .b64 full;"
        flags = "-t", "sm_90", "--cluster", "2"
        found = self.findings(start + body.replace("WAIT", wait), *flags, threads=1, arrays=arrays)
        return [(finding["code"], finding["severity"]) for finding in found]

    def test_an_arrival_with_block_scope_that_publishes_a_store(self):
        body = """st.shared::cluster.u32 [%r6], %t; mbarrier.arrive{}.shared::cluster.b64 _, [%r7];
WAIT ld.shared.u32 %r3, [tile]; st.global.u32 [%out], %r3;
"""
        self.assertEqual(self.in_a_pair(body.format(".release.cluster")), [])
        self.assertEqual(self.in_a_pair(body.format("")), [("missing-fence", "warning")])

    def test_a_block_that_exits_under_its_copy_to_another(self):
        body = """mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r6+16], [tile], 16, [%r7];
WAIT
"""
        self.assertEqual(self.in_a_pair(body + "barrier.cluster.arrive; barrier.cluster.wait;"), [])
        self.assertEqual(self.in_a_pair(body), [("early-exit", "warning")])

    def test_unwritten_bytes_that_are_printed(self):
        declared = """.extern .func (.param .b32 status) vprintf(.param .b64 f, .param .b64 v);
.global .b8 text[3] = {37, 100, 0};
"""
        call = """{ .reg .b64 %x; .param .b64 f; .param .b64 v; .param .b32 status;
cvta.global.u64 %x, text; st.param.b64 [f], %x; cvta.shared.u64 %x, tile; st.param.b64 [v], %x;
call (status), vprintf, (f, v); }
"""
        self.assertEqual(self.found(call, threads=1, before=declared), ["unwritten-read"])

    def test_a_chosen_pointer_keeps_the_bounds_of_its_array(self):
        body = """mov.u32 %r1, ping; mov.u32 %r2, pong; setp.eq.u32 %p, %n, 0;
selp.u32 %r3, %r1, %r2, %p; add.u32 %r3, %r3, %own; st.shared.u32 [%r3+{}], %t;
"""
        flags, arrays = ("--arg", "1=0"), declare(ping=512, pong=512)
        self.assertEqual(self.found(body.format(0), *flags, arrays=arrays), [])
        self.assertEqual(self.found(body.format(4), *flags, arrays=arrays), ["out-of-bounds"])

    def test_the_reserved_bytes_are_open_to_code_that_asks_where_they_are(self):
        use = (
            "red.shared.and.b32 [%r1], %t; ld.shared.u32 %r3, [%r1+4]; st.global.u32 [%out], %r3;\n"
        )
        body = "mov.u32 %r1, %reserved_smem_offset_1;\n" + use + swap("bar.sync 0;\n")
        for target in "sm_80", "sm_90":
            self.assertEqual(self.found(body, "-t", target), [])
        self.assertIn("out-of-bounds", self.found("mov.u32 %r1, 0;\n" + use, "-t", "sm_90"))

    # Only a second trip of this loop races, and %r5 says how many it makes.
    TRIPS = f"""again: add.u32 %t, %t, 1000;
{swap("bar.sync 0;")}sub.s32 %r5, %r5, 1; setp.gt.s32 %p, %r5, 0; @%p bra again;
"""

    def test_an_argument_that_comes_by_shared_memory_is_searched(self):
        body = "st.shared.u32 [count], %n; bar.sync 0; ld.shared.u32 %r5, [count];\n" + self.TRIPS
        self.assertEqual(self.found(body, arrays=declare(tile=512, count=4)), ["race"])

    def test_an_argument_that_comes_by_a_call_is_searched(self):
        same = """.func (.param .b32 answer) same(.param .b32 given) {
.reg .b32 %v; ld.param.b32 %v, [given]; st.param.b32 [answer], %v; ret; }
"""
        call = """{ .param .b32 a; .param .b32 b; st.param.b32 [a], %n;
call (b), same, (a); ld.param.b32 %r5, [b]; }
"""
        self.assertEqual(self.found(call + self.TRIPS, before=same), ["race"])
