"""Bulk and tensor copies, st.async and wgmma."""

import json
import sys
from pathlib import Path

from async_support import (
    CLUSTER_SYNC,
    COUNTED,
    DRAIN,
    FENCE,
    SYNC,
    AsyncTest,
    descriptor,
    expect,
    fill,
    must_be,
    put,
    send,
    wait,
)
from support import ROOT, CliTest


def load(size, offset=0):
    return (
        f"@%first cp.async.bulk.shared::cluster.global.{COUNTED} "
        f"[tile+{offset}], [%far], {size}, [full];"
    )


def store(size):
    return f"@%first cp.async.bulk.global.shared::cta.bulk_group [%far], [tile], {size};"


def load_box(offset=0, tensor_map="%map"):
    return (
        f"@%first cp.async.bulk.tensor.2d.shared::cluster.global.{COUNTED} "
        f"[tile+{offset}], [{tensor_map}, {{0, 0}}], [full];"
    )


def peer(register, address):
    return f"xor.b32 %v, %rank, 1; mapa.shared::cluster.u32 {register}, {address}, %v;"


class BulkCopies(AsyncTest):
    def test_a_load_must_be_waited_for(self):
        self.twins("race", SYNC, expect(512), load(512), (wait(), ""), send(), wait())

    def test_a_warp_that_could_be_lapped_is_only_a_warning(self):
        """As in CUTLASS's tutorials: one thread loads again and again, and all others just wait."""
        trips = (expect(512) + load(512, 512 * trip) + wait(trip % 2) for trip in range(6))
        self.gives("pass", ["hang"], SYNC, *trips, SYNC)

    def test_the_bytes_must_agree(self):
        finding = self.twins("hang", SYNC, (expect(512), expect(256)), load(512), wait(), send())
        self.assertIn("256 bytes too many", finding["message"])

    def test_a_copy_stays_in_its_array_and_is_aligned(self):
        for code, faulty in ("out-of-bounds", load(512, 16000)), ("misaligned", load(512, 8)):
            self.twins(code, SYNC, expect(512), (load(512), faulty), wait(), send())
        self.twins("misaligned", put(), FENCE, SYNC, (store(512), store(504)), DRAIN)

    def test_a_store_needs_a_fence_before_and_a_wait_after(self):
        self.twins("missing-fence", put(), (FENCE, ""), SYNC, store(512), DRAIN)
        self.twins("race", put(), FENCE, SYNC, store(512), (DRAIN, ""), SYNC, put(), DRAIN)

    def test_an_exit_before_a_store_has_read_its_bytes_is_a_warning(self):
        for too_little in "", DRAIN.replace("read 0", "read 1"), DRAIN.split(";")[1] + ";":
            self.twins(
                "early-exit", put(), FENCE, SYNC, store(512), (DRAIN, too_little), verdict="pass"
            )

    def test_unwritten_bytes_may_not_leave(self):
        self.twins("unwritten-read", put(), FENCE, SYNC, (store(512), store(528)), DRAIN)

    def test_a_reduction_adds_to_what_was_stored(self):
        add = "@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 "
        add += "[%far], [tile], 512;"
        self.sound(
            put(),
            FENCE,
            SYNC,
            store(512),
            DRAIN,
            add,
            DRAIN,
            SYNC,
            expect(512),
            load(512, 512),
            wait(),
            "ld.shared.u32 %v, [%own+512]; add.u32 %r0, %t, %t;",
            must_be("%v", "%r0"),
        )

    def test_a_multicast_needs_every_block_to_be_ready_and_to_expect_it(self):
        def multicast(mask):
            return (
                f"mov.b16 %h, {mask}; @%leader cp.async.bulk.shared::cluster.global.{COUNTED}"
                ".multicast::cluster [tile], [%far], 512, [full], %h;"
            )

        for code, mask in ("hang", 1), ("out-of-bounds", 7):
            self.twins(
                code,
                CLUSTER_SYNC,
                expect(512),
                (multicast(3), multicast(mask)),
                wait(),
                send(),
                CLUSTER_SYNC,
                cluster=2,
            )
        self.twins(
            "race",
            CLUSTER_SYNC,
            (put(512), put()),
            FENCE,
            SYNC,
            expect(512),
            multicast(3),
            wait(),
            CLUSTER_SYNC,
            cluster=2,
        )

    def test_a_copy_to_a_peer_moves_values_and_reads_until_its_phase_ends(self):
        for reduces, factor in ("", 1), (".add.u32", 2):
            copy = (
                f"@%first cp{'.reduce' * (factor - 1)}.async.bulk.shared::cluster.shared::cta"
                f".{COUNTED}{reduces}"
                " [%r0+512], [tile], 512, [%r1];"
            )
            check = f"ld.shared.u32 %v, [%own+512]; mul.lo.u32 %r2, %t, {factor};" + must_be(
                "%v", "%r2"
            )
            self.twins(
                "race",
                put(),
                put(512),
                FENCE,
                CLUSTER_SYNC,
                expect(512),
                peer("%r0", "%tile"),
                peer("%r1", "%full"),
                copy,
                wait(),
                check,
                ("", put()),
                CLUSTER_SYNC,
                cluster=2,
            )

    def test_asynchronous_stores_are_counted(self):
        start = put(), CLUSTER_SYNC, peer("%r0", "%own"), peer("%r1", "%full"), expect(512)
        for line, factor in ("st.async", 1), ("red.async.relaxed.cluster.add", 2):
            line += f".shared::cluster.{COUNTED}.u32 [%r0], %t, [%r1];"
            check = f"ld.shared.u32 %r3, [%own]; mul.lo.u32 %r2, %t, {factor};"
            self.twins(
                "race",
                *start,
                line,
                (wait(), ""),
                check,
                wait(),
                "ld.shared.u32 %r3, [%own];",
                must_be("%r3", "%r2"),
                CLUSTER_SYNC,
                cluster=2,
            )


def replace(field, *values):
    operands = ", ".join(map(str, ("[tile+8192]", *values)))
    return f"@%first tensormap.replace.tile.{field}.shared::cta.b1024.b32 {operands};"


BUILD_MAP = (
    "st.shared.u32 [%own+8192], 0;",
    SYNC,
    replace("rank", 1),
    replace("elemtype", 7),
    replace("box_dim", 0, 32),
    replace("box_dim", 1, 4),
)
PUBLISH_MAP = (
    f"{SYNC} @%warp0 tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
    f".sync.aligned [%far], [tile+8192], 128; {SYNC}"
)


class MadeUpMaps(AsyncTest):
    def boxes(self, launch):
        return [each["value"] for each in launch["made_up"] if "tensor map" in each["value"]]

    def test_one_count_is_shared_out_by_the_room_of_each_tile(self):
        launch = self.sound(
            SYNC, expect(3072), load_box(), load_box(2048, "%other"), wait(), send(2560)
        )
        self.assertEqual(
            self.boxes(launch),
            [f"a tensor map with a box of {size} bytes" for size in ("2,048", "1,024")],
        )

    def test_a_box_that_one_count_settles_gives_a_certain_race(self):
        self.twins("race", SYNC, expect(1024), load_box(), (put(1024), send(512)), wait())

    def test_one_map_cannot_have_two_sizes(self):
        again = (expect(1024), expect(2048)), load_box(), wait(1)
        self.twins("hang", SYNC, expect(1024), load_box(), wait(), SYNC, *again)

    def test_a_map_that_the_kernel_builds_has_its_own_box(self):
        self.twins(
            "hang",
            *BUILD_MAP[:-1],
            (replace("box_dim", 1, 4), replace("box_dim", 1, 8)),
            PUBLISH_MAP,
            expect(512),
            load_box(0, "%far"),
            wait(),
            send(),
        )

    def test_a_replace_is_an_access_to_the_whole_map(self):
        other = "setp.eq.u32 %first, %t, 64;" + replace("global_dim", 0, 64)
        self.twins("race", *BUILD_MAP, (SYNC, ""), other)
        self.sound("mov.pred %first, %warp0;", *BUILD_MAP)
        self.twins(
            "out-of-bounds", tuple(BUILD_MAP[2].replace("8192", at) for at in ("16256", "16264"))
        )

    def test_a_box_starts_where_the_isa_lets_it(self):
        def copies(corner):
            store_box = "@%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group "
            store_box += f"[%far, {{{corner}}}], [tile];" + DRAIN
            return expect(512) + load_box(0, "%far").replace("0, 0", corner) + wait(), store_box

        start = *BUILD_MAP, PUBLISH_MAP
        self.sound(*start, copies("-4, -1")[0], copies("4, 1")[1])
        self.undefined("16 bytes", *start, copies("1, 0")[0])
        self.undefined("negative", *start, copies("0, -1")[1])

    def test_a_later_modifier_is_not_guessed_at(self):
        unknown = load_box().replace(".global", ".global.override::global_address")
        launch = self.gives("inconclusive", [], SYNC, expect(512), unknown, wait())
        self.assertIn("override::global_address", str(launch["unseen"]))


PRODUCT = """mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r2, 0; mov.u32 %r3, 0;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %a, %b, 1, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned;"""
PRODUCT_WAIT = "wgmma.wait_group.sync.aligned 0;"
OPERANDS = descriptor("%a") + descriptor("%b", 2048)


class Wgmma(AsyncTest):
    def test_operands_need_a_fence_and_are_read_until_the_wait(self):
        self.twins("missing-fence", fill(2560), (FENCE, ""), SYNC, OPERANDS, PRODUCT, PRODUCT_WAIT)
        waits = PRODUCT_WAIT, "wgmma.wait_group.sync.aligned 1;"
        self.twins("race", fill(2560), FENCE, SYNC, OPERANDS, PRODUCT, waits, SYNC, put(2048))

    def test_copies_that_a_warpgroup_has_waited_for_draw_only_a_warning(self):
        copies = "".join(
            f"cp.async.ca.shared.global [%own+{offset}], [%far], 4;"
            for offset in range(0, 2560, 512)
        )
        waited, product = "cp.async.wait_all;", (OPERANDS, PRODUCT)
        self.gives("pass", [], copies, waited, FENCE, SYNC, *product, PRODUCT_WAIT)
        self.gives("pass", ["warp-race"], copies, waited, *product, PRODUCT_WAIT)
        self.gives("fail", ["race"], copies, *product, PRODUCT_WAIT)
        self.gives("fail", ["race"], copies, *product, waited, PRODUCT_WAIT)
        self.gives("fail", ["race"], copies, f"@%warp0 {waited}", *product, PRODUCT_WAIT)
        self.gives("fail", ["race"], fill(2560), FENCE, *product, PRODUCT_WAIT)

    def test_stores_that_are_handed_over_as_copies_draw_only_a_warning(self):
        stores, tie = fill(2560), "cp.async.mbarrier.arrive.shared.b64 [full];"
        rest = SYNC, expect(0), wait(), OPERANDS, PRODUCT, PRODUCT_WAIT
        self.gives("pass", ["missing-fence"], SYNC, stores, tie, *rest)
        self.gives("fail", ["missing-fence"], SYNC, tie, stores, *rest)
        waited = "cp.async.wait_all;"
        self.gives("fail", ["missing-fence"], stores, waited, *rest)

    def test_the_bytes_between_an_operands_pieces_are_free(self):
        spread = descriptor("%a", stride=1024) + descriptor("%b", 8192)
        self.twins(
            "race", fill(8704), FENCE, SYNC, spread, PRODUCT, (put(256), put(1024)), PRODUCT_WAIT
        )

    def test_a_warp_reads_only_its_own_rows_of_a(self):
        def rows(shift):
            return (
                f"xor.b32 %v, %t, {shift}; mad.lo.u32 %v, %v, 16, %tile;"
                "st.shared.v4.u32 [%v], {%t, %t, %t, %t};"
            )

        self.twins(
            "race",
            fill(2560),
            FENCE,
            SYNC,
            (rows(1), rows(32)),
            FENCE,
            "bar.warp.sync -1;",
            OPERANDS,
            PRODUCT,
            PRODUCT_WAIT,
        )

    def test_one_thread_may_release_the_stage_for_its_warpgroup(self):
        self.twins(
            "race",
            SYNC,
            expect(2560),
            load(2560),
            wait(),
            SYNC,
            OPERANDS,
            PRODUCT,
            (PRODUCT_WAIT, ""),
            expect(2560),
            load(2560),
            wait(1),
            PRODUCT_WAIT,
        )

    def test_all_four_warps_run_it_with_one_descriptor(self):
        start = fill(2560, threads=64), FENCE, SYNC, OPERANDS
        self.undefined("warp 2 never ran", *start, PRODUCT, PRODUCT_WAIT, threads=64)
        start = fill(2560), FENCE, SYNC, OPERANDS
        self.undefined("warp 0 never ran", *start, "@%warp0 ret;", PRODUCT, PRODUCT_WAIT)
        self.undefined("another descriptor", *start, "@%first add.u64 %b, %b, 1;", PRODUCT)

    def test_only_the_selected_lanes_have_metadata(self):
        sparse = PRODUCT.replace("async", "async.sp").replace("k16", "k32")
        self.twins(
            "unwritten-read",
            fill(4096),
            FENCE,
            SYNC,
            OPERANDS,
            "ld.shared.u32 %r8, [slot]; setp.eq.u32 %p, %t, 2; selp.u32 %r8, %r8, 0x44444444, %p;",
            tuple(sparse.replace("%b,", f"%b, %r8, {selector},") for selector in (0, 1)),
            PRODUCT_WAIT,
            "st.global.u32 [%far], %r0;",
            verdict="pass",
        )

    def test_an_operand_stays_in_its_array(self):
        operands = OPERANDS, descriptor("%a") + descriptor("%b", 2432)
        self.twins(
            "out-of-bounds", fill(2560), FENCE, SYNC, operands, PRODUCT, PRODUCT_WAIT, tile=2560
        )

    def test_unwritten_rows_are_a_warning_once_their_results_leave(self):
        stores = (
            "setp.lt.u32 %p, %t, 96; @%p st.global.u32 [%far], %r0;",
            "st.global.u32 [%far], %r0;",
        )
        finding = self.twins(
            "unwritten-read",
            fill(1536),
            put(2048),
            FENCE,
            SYNC,
            OPERANDS,
            PRODUCT,
            PRODUCT_WAIT,
            stores,
            verdict="pass",
        )
        self.assertIn("by way of a tensor core", finding["message"])


class AgainstHardware(CliTest):
    def test_copies_and_descriptors_are_those_of_a_hopper_gpu(self):
        """tests/gpu/test_hopper_rules.py holds a GPU to the same file."""
        probes = Path(__file__).with_name("hopper_probes.py")
        done = self.smemplan(
            "simulate", "-t", "H100", "-o", "report", "--", sys.executable, probes, status=1
        )
        seen = {
            name: crc for line in done.stdout.splitlines() for name, crc in json.loads(line).items()
        }
        self.assertEqual(seen, json.loads((ROOT / "tests/data/hopper_probes.json").read_text()))
