"""tcgen05 and the rest of Blackwell. No GPU has run these: their answers follow the PTX ISA."""

from async_support import (
    CLUSTER_SYNC,
    COUNTED,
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

LOAD_WAIT, STORE_WAIT = "tcgen05.wait::ld.sync.aligned;", "tcgen05.wait::st.sync.aligned;"
VERSION = 1 << 46
OPERANDS = descriptor("%a", high=VERSION) + descriptor("%b", 4096, high=VERSION)


def begin(columns=64, group=1):
    """%base is the first column, and %lanes that of the warp's own lanes."""
    return (
        f"@%warp0 tcgen05.alloc.cta_group::{group}.sync.aligned.shared::cta.b32 [slot], {columns};"
        f"{SYNC} ld.shared.u32 %base, [slot]; and.b32 %v, %t, 96; shl.b32 %v, %v, 16;"
        "add.u32 %lanes, %base, %v;"
    )


def free(columns=64, group=1):
    return f"@%warp0 tcgen05.dealloc.cta_group::{group}.sync.aligned.b32 %base, {columns};"


def end(columns=64):
    return SYNC + free(columns)


def set_column(column, value="%t"):
    return f"tcgen05.st.sync.aligned.32x32b.x1.b32 [%lanes+{column}], {{{value}}};"


def get_column(column):
    return f"tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%v}}, [%lanes+{column}]; {LOAD_WAIT}"


def send_column(column):
    return get_column(column) + "st.global.u32 [%far], %v;"


def mma(m=128, n=16, form="cta_group::1.kind::f16", a="%a", before="", after="", adds=0, bits=16):
    shape = bits | n // 8 << 17 | m // 16 << 24
    return f"@%leader tcgen05.mma.{form} [%base], {a}, %b, {before} {shape}, {after} {adds};"


COMMIT = "@%leader tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [full];"
READY = begin(), fill(8192), FENCE, SYNC, OPERANDS


class BlackwellTest(AsyncTest):
    target = "sm_100a"


class Allocation(BlackwellTest):
    def test_all_must_be_freed_once(self):
        self.twins("tensor-leak", begin(), (end(), end(32)))
        self.twins("out-of-bounds", begin(), end(), ("", end()))

    def test_only_allocated_columns_may_be_used(self):
        self.twins("out-of-bounds", begin(), (set_column(63), set_column(64)), STORE_WAIT, end())
        self.twins(
            "out-of-bounds",
            begin(),
            set_column(0),
            STORE_WAIT,
            (get_column(0) + end(), end() + get_column(0)),
            threads=32,
        )

    def test_an_alloc_that_cannot_be_met_hangs(self):
        self.twins(
            "hang",
            (begin(256), begin(512)),
            SYNC,
            begin(256),
            end(256),
            "mov.u32 %base, 0;",
            end(256),
        )

    def test_a_dealloc_before_a_proven_end_is_a_warning(self):
        last_warp_frees = "setp.ge.u32 %warp0, %t, 96;"
        self.twins(
            "race", begin(), set_column(0), (STORE_WAIT, ""), last_warp_frees, end(), verdict="pass"
        )

    def test_a_dealloc_starts_where_an_alloc_did(self):
        second_half = "add.u32 %base, %base, 32;" + free(32)
        self.sound(
            begin(32),
            "mov.u32 %r0, %base;",
            SYNC,
            begin(32),
            end(32),
            "mov.u32 %base, %r0;",
            end(32),
        )
        launch = self.gives("fail", ["out-of-bounds"], begin(), end(32), second_half)
        self.assertIn("where no allocation starts", launch["findings"][0]["message"])

    def test_an_alloc_that_is_larger_than_the_last_is_a_warning(self):
        second = tuple(begin(columns) + end(columns) for columns in (64, 128))
        self.twins("hang", begin(), end(), second, verdict="pass")

    def test_a_pair_frees_between_the_same_barriers(self):
        """As in the ISA's table of a dealloc that may hang."""
        both = CLUSTER_SYNC + free(group=2)
        crossed = (
            "setp.eq.u32 %p, %rank, 1; @%p bra late;"
            f"{free(group=2)} {CLUSTER_SYNC} ret; late: {both}"
        )
        finding = self.twins("hang", CLUSTER_SYNC, begin(group=2), (both, crossed), cluster=2)
        self.assertIn("the pair's other block", finding["message"])

    def test_a_whole_warp_gives_one_address(self):
        by_thread = "mad.lo.u32 %lanes, %t, 65536, %base;"
        self.undefined("another address", begin(), by_thread, get_column(0), end())
        alone = "@!%first ret;" + free()
        self.undefined("with only 1", begin(), SYNC, alone)

    def test_a_warp_reaches_only_its_own_lanes(self):
        wrong = "xor.b32 %lanes, %lanes, 0x400000;"
        self.twins("out-of-bounds", begin(), ("", wrong), set_column(0), STORE_WAIT, end())


class LoadsAndStores(BlackwellTest):
    def test_a_store_must_be_waited_for(self):
        self.twins(
            "race", begin(), set_column(0), (STORE_WAIT, ""), get_column(0), STORE_WAIT, end()
        )

    def test_unwritten_columns_may_not_leave(self):
        finding = self.twins(
            "unwritten-read",
            begin(),
            set_column(0),
            STORE_WAIT,
            (send_column(0), send_column(1)),
            end(),
        )
        self.assertIn("column 1 of tensor memory", finding["message"])

    def test_each_shape_gives_a_thread_the_cell_that_the_isa_draws(self):
        """A cell holds 256 * its column + its lane."""
        numbered = "and.b32 %r8, %t, 31;" + "".join(
            f"add.u32 %v, %r8, {256 * c};" + set_column(c, "%v") for c in range(16)
        )
        for shape, split, cells in (
            ("16x64b.x2", "", [(0x009, 0x209), (0x101, 0x301)]),
            ("16x128b.x1", "", [(0x101, 0x109), (0x201, 0x209)]),
            ("16x256b.x1", "", [(0x201, 0x301, 0x209, 0x309), (0x401, 0x501, 0x409, 0x509)]),
            ("16x32bx2.x2", ", 8", [(0x005, 0x105), (0x006, 0x106), (0x801, 0x901)]),
            ("32x32b.x1.pack::16b", "", [(0x1050005,), (0x1060006,)]),
        ):
            registers = ", ".join(f"%r{i}" for i in range(len(cells[0])))
            load = (
                f"tcgen05.ld.sync.aligned.{shape}.b32 {{{registers}}}, [%lanes]{split}; {LOAD_WAIT}"
            )
            checks = "".join(
                f"setp.eq.u32 %p, %t, {thread}; setp.ne.and.u32 %p, %r{i}, {cell}, %p; @%p trap;"
                for thread, own in zip((5, 6, 17), cells, strict=False)
                for i, cell in enumerate(own)
            )
            back = f"tcgen05.st.sync.aligned.{shape.replace('pack', 'unpack')}.b32 "
            back += f"[%lanes+32]{split}, {{{registers}}};"
            same = (
                get_column(33)
                + "add.u32 %r9, %r8, 256; setp.lt.u32 %p, %r8, 16; @%p st.global.u32 [%far], %v;"
            )
            same += "selp.u32 %v, %v, %r9, %p;" + must_be("%v", "%r9")
            with self.subTest(shape):
                self.sound(
                    begin(), numbered, STORE_WAIT, load, checks, back, STORE_WAIT, same, end()
                )

    def test_a_copy_brings_rows_to_every_quarter(self):
        copy = "@%leader tcgen05.cp.cta_group::1.32x128b.warpx4 [%base], %a;"
        check = (
            get_column(1) + "and.b32 %r0, %t, 31; mad.lo.u32 %r0, %r0, 4, 1;" + must_be("%v", "%r0")
        )
        rows = descriptor("%a", stride=128, high=VERSION)
        self.twins(
            "race",
            begin(),
            put(),
            FENCE,
            SYNC,
            rows,
            copy,
            COMMIT,
            (wait(), ""),
            get_column(0),
            wait(),
            check,
            end(),
        )

    def test_a_shift_is_under_way_until_its_commit(self):
        shift = "@%leader tcgen05.shift.cta_group::1.down [%base];"
        self.twins("race", begin(), shift, COMMIT, (get_column(8), get_column(7)), wait(), end())


class Mma(BlackwellTest):
    def test_operands_and_results_are_in_use_until_the_commit(self):
        for use in put(), put(4096), get_column(15):
            self.twins("race", *READY, mma(), COMMIT, (wait(), ""), use, wait(), end())

    def test_operands_need_a_fence(self):
        self.twins(
            "missing-fence",
            begin(),
            fill(8192),
            (FENCE, ""),
            SYNC,
            OPERANDS,
            mma(),
            COMMIT,
            wait(),
            end(),
        )

    def test_results_stay_in_the_allocation(self):
        self.twins("out-of-bounds", *READY, (mma(n=64), mma(n=72)), COMMIT, wait(), end())

    def test_adding_to_unwritten_results_is_a_warning(self):
        self.twins(
            "unwritten-read",
            *READY,
            (mma(), mma(adds=1)),
            COMMIT,
            wait(),
            send_column(0),
            end(),
            verdict="pass",
        )

    def test_each_layout_fills_its_own_cells(self):
        for m, columns in (128, 64), (64, 32), (32, 16):
            product = mma(m, 64, "ws.cta_group::1.kind::f16")
            last = send_column(columns - 1), send_column(columns)
            self.twins(
                "unwritten-read", begin(128), *READY[1:], product, COMMIT, wait(), last, end(128)
            )
        lower_half = "and.b32 %r0, %t, 16; setp.eq.u32 %p, %r0, 0; @%p "
        leaves = lower_half + "st.global.u32 [%far], %v;", "st.global.u32 [%far], %v;"
        self.twins("unwritten-read", *READY, mma(64), COMMIT, wait(), get_column(0), leaves, end())

    def test_what_it_reads_in_tensor_memory_is_exact(self):
        scaled = "cta_group::1.kind::mxf8f6f4.block_scale.scale_vec::1X"
        sparse = "sp.cta_group::1.kind::f16"
        for product, last in (
            (mma(a="[%base+32]"), 39),
            (mma(form=scaled, after="[%base+32], [%base+48],", bits=1 << 23), 35),
            (mma(form=scaled, after="[%base+32], [%base+48],", bits=1 << 23), 48),
            (mma(form=sparse, before="[%base+32],", bits=21), 33),
        ):
            stores = set_column(last + 1), set_column(last)
            self.twins("race", *READY, product, COMMIT, stores, STORE_WAIT, wait(), end())

    def test_a_matrix_starts_at_a_lane_that_its_layout_has(self):
        def at_lane(lane, line):
            return line.replace("[%base]", f"[%base+{lane << 16}]")

        copy = "@%leader tcgen05.cp.cta_group::1.{} [%base], %a;"
        shift = "@%leader tcgen05.shift.cta_group::1.down [%base];"
        for sound, faulty in (
            (mma(), at_lane(32, mma())),
            (at_lane(16, mma(64)), at_lane(16, mma())),
            (mma(64, a="[%base+32]"), at_lane(16, mma(64, a="[%base+32]"))),
            (at_lane(31, copy.format("4x256b")), at_lane(31, copy.format("128x256b"))),
            (at_lane(32, shift), at_lane(16, shift)),
        ):
            self.twins("out-of-bounds", *READY, (sound, faulty), COMMIT, wait(), end())

    def test_descriptors_that_the_isa_lacks_are_not_guessed_at(self):
        self.undefined("does not list", *READY, mma(bits=20))
        transposed = mma(form="cta_group::1.kind::tf32", bits=16 | 2 << 7 | 2 << 10 | 1 << 16)
        self.undefined("swizzle", *READY, transposed)
        wide_atoms = descriptor("%b", 4096, stride=512, high=VERSION | 1 << 61)
        self.sound(*READY, wide_atoms, transposed, COMMIT, wait(), end())

    def test_only_the_selected_byte_of_a_scale_must_be_written(self):
        form = "cta_group::1.kind::mxf8f6f4.block_scale.scale_vec::1X"
        products = tuple(
            mma(form=form, after="[%base+32], [%base+32],", bits=1 << 23 | byte << 29)
            for byte in (0, 1)
        )
        self.twins(
            "unwritten-read",
            *READY,
            "ld.shared.u32 %r0, [slot+4]; and.b32 %r0, %r0, 0xff00;",
            *(set_column(column, "%r0") for column in range(32, 36)),
            STORE_WAIT,
            SYNC,
            products,
            COMMIT,
            wait(),
            send_column(0),
            end(),
            verdict="pass",
        )

    def test_a_pair_uses_both_blocks(self):
        def commit(mask):
            return (
                f"mov.b16 %h, {mask}; @%leader tcgen05.commit.cta_group::2.mbarrier::arrive::one"
                ".shared::cluster.multicast::cluster.b64 [full], %h;"
            )

        start = (
            begin(group=2),
            fill(8192),
            FENCE,
            CLUSTER_SYNC,
            OPERANDS,
            mma(256, 32, "cta_group::2.kind::f16"),
        )
        finish = send_column(31), CLUSTER_SYNC, free(group=2)
        self.twins("hang", *start, (commit(3), commit(1)), wait(), *finish, cluster=2)
        second_block = "setp.eq.u32 %p, %rank, 1; @%p"
        stores = put(4608, second_block), put(4096, second_block)
        self.twins("race", *start, commit(3), stores, wait(), *finish, cluster=2)


class Others(BlackwellTest):
    def test_launch_control_takes_over_clusters_from_the_end(self):
        def ask(parity):
            return (
                f"{expect(16)} @%first clusterlaunchcontrol.try_cancel.async.shared::cta"
                f".{COUNTED}.b128 [slot], [full];"
                f"{wait(parity)} {{ .reg .b128 %q; ld.shared.b128 %q, [slot];"
                "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p, %q;"
                "selp.u32 %r0, 1, 0, %p;"
                "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r1, %q; }" + FENCE
            )

        first = SYNC, ask(0), must_be("%r0", 1), must_be("%r1", 1)
        self.sound(*first, SYNC, ask(1), must_be("%r0", 0), grid=2)
        self.assertIn("race", [f["code"] for f in self.report(*first, ask(1), grid=2)["findings"]])

    def test_a_boxs_mbarrier_is_in_its_block_or_its_pair(self):
        copy = (
            "mapa.shared::cluster.u32 %r0, %tile, 1;"
            f"@%leader cp.async.bulk.tensor.1d.shared::cluster.global.{COUNTED}"
            ".cta_group::{} [%r0], [%map, {{0}}], [%full];"
        )
        self.twins(
            "bad-mbarrier",
            CLUSTER_SYNC,
            "setp.ne.u32 %p, %rank, 0; @%p bra done;",
            expect(512),
            (copy.format(2), copy.format(1)),
            wait(),
            "done:" + CLUSTER_SYNC,
            cluster=2,
        )

    def test_a_bulk_store_writes_zeros(self):
        zeros = "@%first st.bulk.weak.shared::cta [tile], {}, 0;"
        self.twins("unwritten-read", (zeros.format(512), zeros.format(504)), SYNC, send())

    def test_matrices_of_bytes(self):
        """Row r holds the bytes 16r to 16r + 15."""
        start = (
            "mad.lo.u32 %v, %t, 0x04040404, 0x03020100; st.shared.u32 [%own], %v;"
            "add.u32 %v, %v, 0x80808080; st.shared.u32 [%own+128], %v; bar.warp.sync -1;"
            "mad.lo.u32 %r8, %t, 16, %tile; setp.eq.u32 %first, %t, 5;"
        )
        for line, value in (
            ("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r1, %r0}, [%r8];", 0x79695949),
            ("ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {%r0}, [%r8];", 0x01030102),
            (
                "ld.shared.u32 %r0, [%own]; bar.warp.sync -1;"
                "stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%r8+512], {%r0}; bar.warp.sync -1;"
                "ld.shared.u32 %r0, [%own+512];",
                0x71615141,
            ),
        ):
            self.sound(
                start, line, f"setp.ne.and.u32 %p, %r0, {value}, %first; @%p trap;", threads=32
            )
