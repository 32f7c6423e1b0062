"""The rules of the PTX ISA for barriers, mbarriers, fences and copies, one by one."""

from async_support import (
    CLUSTER_SYNC,
    COUNTED,
    SYNC,
    AsyncTest,
    expect,
    must_be,
    put,
    send,
    wait,
)
from simulation_support import kernel

ARRIVE = "mbarrier.arrive.shared.b64 _, [full];"
RELAXED_SYNC = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
PEER = """xor.b32 %v, %rank, 1;
mapa.shared::cluster.u32 %r0, %own, %v; mapa.shared::cluster.u32 %r1, %full, %v;"""
SEND_PEERS = "ld.shared::cluster.u32 %v, [%r0]; st.global.u32 [%far], %v;"


def counting(arrivals):
    inval = "@%first mbarrier.inval.shared.b64 [full];"
    return f"{inval} @%first mbarrier.init.shared.b64 [full], {arrivals}; {SYNC}"


def in_warp(warp, *lines):
    body = " ".join(lines)
    return f"{{ shr.u32 %v, %t, 5; setp.ne.u32 %p, %v, {warp}; @%p bra past; {body} past: }}"


def load(offset=0):
    copy = f"cp.async.bulk.shared::cluster.global.{COUNTED}"
    return f"@%first {copy} [tile+{offset}], [%far], 512, [full];"


class Phases(AsyncTest):
    def test_more_warps_arrive_than_the_init_counts(self):
        """The run pairs warp 0 with warp 1. Had 1 and 2 come first, the store would not be seen."""
        finding = self.twins(
            "race",
            (counting(96), counting(64)),
            in_warp(0, put(), ARRIVE),
            in_warp(1, ARRIVE),
            in_warp(2, ARRIVE),
            in_warp(3, wait(), send(-384)),
        )
        self.assertIn("may count for the same phase of 'full'", finding["message"])

    def test_arrivals_that_nobody_waits_for_may_fall_in_any_phase(self):
        self.sound(counting(64), ARRIVE)

    def test_a_surplus_copy_may_end_the_phase_in_the_place_of_another(self):
        self.twins("race", SYNC, (expect(1024), expect(512)), load(), load(512), wait(), send())

    def test_the_next_phase_starts_only_when_the_copies_are_over(self):
        first, second = expect(512) + load(), expect(512) + load(512)
        self.twins("race", SYNC, first, (wait(), ""), SYNC, second, wait(1), send(512))

    def test_a_relaxed_signal_tells_that_a_phase_has_ended(self):
        start = counting(32), in_warp(2, ARRIVE), in_warp(0, wait())
        self.twins("race", *start, (RELAXED_SYNC, ""), in_warp(1, ARRIVE), threads=96)

    def test_bytes_are_expected_before_the_arrival(self):
        bytes_only = "@%first mbarrier.expect_tx.shared.b64 [full], 512;" + load()
        order = bytes_only + ARRIVE, ARRIVE + bytes_only
        finding = self.twins("race", counting(128), order, wait(), send())
        self.assertIn("may end the phase of 'full' before", finding["message"])

    def test_bytes_that_are_still_to_come_hold_the_phase_open(self):
        more = "@%first mbarrier.expect_tx.shared.b64 [full], 512;"
        self.sound(SYNC, expect(512), more, load(), load(512), wait(), send(512))

    def test_cp_async_is_tied_to_the_phase_before_the_arrival(self):
        copy = "cp.async.ca.shared.global [%own], [%far], 4;"
        tie = "cp.async.mbarrier.arrive.shared.b64 [full];"
        start = counting(64), in_warp(1, copy)
        order = in_warp(1, tie, ARRIVE), in_warp(1, ARRIVE, tie)
        self.twins("race", *start, order, in_warp(0, ARRIVE, wait(), send(128)), threads=64)

    def test_a_wait_that_skips_a_phase_may_pass_at_once(self):
        """Only because warp 1 runs first has it ended both phases when warp 0 comes to wait."""
        finding = self.twins(
            "race",
            counting(32),
            in_warp(1, ARRIVE, wait()),
            (SYNC, ""),
            in_warp(1, put(), ARRIVE),
            in_warp(0, wait(1), send(128)),
            threads=64,
        )
        self.assertIn("would then pass at once", finding["message"])

    def test_a_made_up_count_leaves_it_open(self):
        count = "ld.global.u32 %r2, [%far]; and.b32 %r2, %r2, 0; add.u32 %r2, %r2, 64;"
        arrivals = (in_warp(warp, ARRIVE) for warp in range(3))
        self.gives("inconclusive", ["race"], count, counting("%r2"), *arrivals, in_warp(3, wait()))


class Mbarriers(AsyncTest):
    def test_a_block_waits_for_its_copies_before_it_exits(self):
        start = SYNC, expect(512), load(), wait(), SYNC, expect(512), load(512)
        finding = self.twins("early-exit", *start, (wait(1), ""), verdict="pass")
        self.assertEqual(finding["buffers"], ["full"])

    def test_only_the_owner_waits(self):
        start = CLUSTER_SYNC, f"@%first {ARRIVE}", CLUSTER_SYNC, "xor.b32 %v, %rank, 1;"
        address = "cvta.shared.u64 %a, full;"
        spin = "{ again: mbarrier.try_wait.parity.b64 %p, [%a], 0; @!%p bra again; }"
        mapped = "", "mapa.u64 %a, %a, %v;"
        self.twins("bad-mbarrier", *start, address, mapped, spin, CLUSTER_SYNC, cluster=2)

    def test_an_arrival_that_may_not_complete(self):
        arrive = "@%first mbarrier.arrive.noComplete.shared.b64 %a, [full], 2;"
        self.twins("bad-mbarrier", (counting(3), counting(2)), arrive)

    def test_bytes_are_counted_in_the_block_that_gets_them(self):
        for line in (
            f"st.async.shared::cluster.{COUNTED}.v4.b32 [%r0], {{%t, %t, %t, %t}}, [BAR];",
            f"cp.async.bulk.shared::cluster.global.{COUNTED} [%r0], [%far], 16, [BAR];",
        ):
            twins = line.replace("BAR", "%r1"), line.replace("BAR", "%full")
            lines = CLUSTER_SYNC, PEER, expect(16), twins, wait(), CLUSTER_SYNC
            self.twins("bad-mbarrier", *lines, cluster=2, threads=1)

    def test_the_end_of_an_asynchronous_store_is_a_release(self):
        signal = f"st.async.shared::cluster.{COUNTED}.b32 [%r0+16], %t, [%r1];"
        order = put() + signal, signal + put()
        lines = CLUSTER_SYNC, PEER, expect(4), order, wait(), SEND_PEERS, CLUSTER_SYNC
        self.twins("race", *lines, cluster=2, threads=1)

    def test_a_fence_lends_its_force_to_complete_tx(self):
        self.twins(
            "race",
            expect(32),
            SYNC,
            in_warp(0, put()),
            ("fence.acq_rel.cta;", ""),
            in_warp(0, "mbarrier.complete_tx.shared.b64 [full], 1;"),
            in_warp(1, wait(), send(-128)),
        )


class Barriers(AsyncTest):
    def test_all_who_meet_give_one_count(self):
        arrive = in_warp(0, "bar.arrive 1, 64;"), in_warp(0, "bar.arrive 1, 128;")
        finding = self.twins("race", arrive, in_warp(1, "bar.sync 1, 64;"))
        self.assertIn("with counts of 128 and 64", finding["message"])
        self.sound(in_warp(0, "bar.sync 0, 64;"), in_warp(1, SYNC), threads=64)

    def test_all_who_meet_reduce_or_none(self):
        count = "bar.red.popc.u32 %r2, 0, %first;"
        self.twins("race", in_warp(0, count), (in_warp(1, count), in_warp(1, SYNC)), threads=64)

    def test_a_fence_before_a_relaxed_barrier_must_reach_the_reader(self):
        fence = "fence.acq_rel.cluster;", "fence.acq_rel.cta;"
        lines = PEER, put(), fence, RELAXED_SYNC, SEND_PEERS, CLUSTER_SYNC
        self.twins("race", *lines, cluster=2)
        own_block = "xor.b32 %own, %own, 128;", send()
        self.sound(put(), fence[1], RELAXED_SYNC, *own_block, cluster=2)

    def test_proxy_fences_that_release_and_acquire_around_a_relaxed_barrier(self):
        fence = "fence.proxy.async::generic.{}.sync_restrict::shared::{}.cluster;"
        self.twins(
            "race",
            SYNC,
            put(),
            (fence.format("release", "cta"), ""),
            RELAXED_SYNC,
            fence.format("acquire", "cluster"),
            expect(512),
            load(),
            wait(),
        )

    def test_lanes_meet_only_at_the_same_kind_of_shuffle(self):
        shuffle = "shfl.sync.{}.b32 %v, %t, 1, 31, -1;".format
        other = (f"@!%first {shuffle(mode)}" for mode in ("bfly", "down"))
        self.twins("hang", f"@%first {shuffle('bfly')}", tuple(other), threads=32)


class Forms(AsyncTest):
    target = "sm_100a"

    def test_the_size_of_st_bulk_is_whole_words(self):
        clear = "@%first st.bulk.shared::cta [%tile], {}, 0;".format
        self.twins("misaligned", (clear(64), clear(60)))

    def test_the_source_of_cp_async_is_no_longer_than_the_copy(self):
        copy = "cp.async.shared.global.ca [%own], [%far], 4, %v;"
        sizes = "and.b32 %v, %t, 4;", "sub.s32 %v, 4, %t;"
        finding = self.twins("out-of-bounds", sizes, copy)
        self.assertIn("thread 5 gives a copy of 4 bytes a source of -1", finding["message"])

    def test_a_match_may_drop_its_predicate(self):
        self.sound("match.all.sync.b32 %v|_, %rank, -1;", must_be("%v", -1))

    def test_the_least_and_greatest_of_halves(self):
        for form, old, own, new in (
            ("min.noftz.v2.f16x2", 0x3C00C000, 0xBC004000, 0xBC00C000),
            ("max.noftz.v2.bf16x2", 0x3F807FFF, 0xBF804000, 0x3F804000),
        ):
            self.sound(
                f"mov.b32 %r0, {old}; mov.b32 %r1, {own}; st.global.v2.b32 [%far], {{%r0, %r1}};",
                f"red.global.{form} [%far], {{%r1, %r0}}; ld.global.v2.b32 {{%r2, %r3}}, [%far];",
                must_be("%r2", new),
                must_be("%r3", new),
                threads=1,
            )

    def test_shuffles_and_votes_of_old_targets_take_the_active_lanes(self):
        body = f"""setp.ge.u32 %p, %t, 8; @%p bra past; setp.ne.u32 %p, %t, 1;
vote.ballot.b32 %r1, %p; {must_be("%r1", 0xFD)}
shfl.bfly.b32 %r1, %t, 1, 31; xor.b32 %r2, %t, 1; {must_be("%r1", "%r2")}
past:"""
        path = self.ptx(kernel("k", body), target="sm_60")
        self.assertEqual(self.launch(path, "--threads", 32, "-t", "sm_80")["verdict"], "pass")
