"""wmma, mma and ldmatrix: alignment, what they ask of a warp, and what unwritten bytes spoil."""

from async_support import SYNC, AsyncTest, fill, put


def registers(count, first=0, name="%r"):
    return "{" + ", ".join(f"{name}{i}" for i in range(first, first + count)) + "}"


def wmma_load(form, count, place="tile", first=0):
    name = "%d" if "f64" in form else "%r"
    matrix, rest = form.split(".", 1)
    return (
        f"wmma.load.{matrix}.sync.aligned.shared.{rest} {registers(count, first, name)}, [{place}];"
    )


def send_if(test, value, register="%r0"):
    return f"setp.{test}.u32 %p, %t, {value}; @%p st.global.u32 [%far], {register};"


# %r8 is unwritten, and %r9 is so in lane 5 alone.
UNWRITTEN = "ld.shared.u32 %r8, [slot]; setp.eq.u32 %p, %t, 5; selp.u32 %r9, %r8, 1, %p;"


class Alignment(AsyncTest):
    def test_wmma_needs_that_of_the_accesses_which_ptxas_makes(self):
        for form, count, alignment in (
            ("a.col.m16n16k16.f16", 8, 16),
            ("a.row.m16n16k16.s8", 2, 16),
            ("b.col.m8n8k32.s4", 1, 16),
            ("b.row.m16n16k16.s8", 2, 4),
            ("a.row.m16n16k8.tf32", 4, 4),
            ("a.row.m8n8k4.f64", 1, 8),
            ("c.row.m16n16k16.f16", 4, 4),
            ("c.row.m16n16k16.f32", 8, 8),
            ("c.col.m16n16k16.f32", 8, 4),
            ("c.row.m8n32k16.f32", 8, 4),
            ("c.col.m8n32k16.f32", 8, 8),
            ("c.row.m8n8k4.f64", 2, 16),
        ):
            loads = tuple(wmma_load(form, count, f"tile+{alignment // by}") for by in (1, 2))
            with self.subTest(form):
                self.twins("misaligned", ".reg .b64 %d<2>;", loads, threads=32)


class WholeWarps(AsyncTest):
    def test_no_lane_may_have_exited(self):
        for line in (
            wmma_load("c.row.m16n16k16.f32", 8),
            "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r8];",
            "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r8], {%t};",
        ):
            rows = "mad.lo.u32 %r8, %t, 16, %tile;"
            self.sound(rows, line, threads=32)
            self.undefined("with only 31", rows, "@%first ret;", line, threads=32)
            self.undefined("with only 16", rows, line, threads=16)

    def test_wmma_takes_one_address_and_one_stride(self):
        load = wmma_load("c.row.m16n16k16.f16", 4, "%own")
        self.undefined("another address", load)
        self.undefined("another stride", load.replace("[%own]", "[tile], %t"))

    def test_the_rows_of_ldmatrix_are_in_shared_memory(self):
        load = "ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [%a];"
        self.sound("cvta.shared.u64 %a, tile;", load, threads=32)
        self.undefined("not in shared memory", "mov.u64 %a, %far;", load)


class Spoiling(AsyncTest):
    target = "sm_120a"

    def leaves(self, *lines):
        self.twins("unwritten-read", *lines, verdict="pass", threads=32)

    def test_a_row_or_a_column_of_8_by_8(self):
        product = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {{%r0, %r1}}, {}, {{0, 0}};"
        by_row = send_if("ge", 8), send_if("eq", 7)
        self.leaves(UNWRITTEN, product.format("{%r9}, {%t}"), by_row)
        by_column = send_if("ge", 0), send_if("eq", 28, "%r1")
        self.leaves(UNWRITTEN, product.format("{%t}, {%r9}"), by_column)

    def test_only_the_selected_lanes_have_metadata(self):
        product = "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r0, %r1}, {%t, %t}, "
        product += "{%t, %t}, {%t, %t}, %r9, "
        self.leaves(UNWRITTEN, (product + "0;", product + "1;"), send_if("ge", 0))

    def test_only_the_selected_lanes_and_bytes_have_scales(self):
        def product(scales):
            return (
                "mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32"
                f".ue8m0 {registers(4)}, {{%t, %t, %t, %t}}, {{%t, %t}}, {{%t, %t, %t, %t}}, "
                f"{scales}; st.global.v4.u32 [%far], {registers(4)};"
            )

        start = UNWRITTEN + "and.b32 %r9, %r9, 0xff00;"
        for sound, faulty in (
            ("%r9, {1, 1}, %t, {0, 0}", "%r9, {1, 0}, %t, {0, 0}"),
            ("%t, {0, 0}, %r9, {1, 0}", "%t, {0, 0}, %r9, {1, 1}"),
            ("%t, {0, 0}, %r9, {2, 1}", "%t, {0, 0}, %r9, {1, 1}"),
        ):
            self.leaves(start, (product(sound), product(faulty)))

    def test_wmma_keeps_a_ragged_tile_apart(self):
        """The first 8 lines of 32 bytes are written: rows of A, or columns of B."""
        zeros = "{" + ", ".join(["%t"] * 8) + "}"
        for matrix, layout in ("a", "row"), ("b", "col"):
            operands = [registers(8), zeros][:: 1 if matrix == "a" else -1]
            for stored, written, unwritten in (
                (layout, 7 * 64 + 60, 8 * 64),
                ("col" if layout == "row" else "row", 15 * 64 + 28, 32),
            ):
                self.leaves(
                    fill(256, threads=32),
                    SYNC,
                    wmma_load(f"{matrix}.{layout}.m16n16k16.f16", 8),
                    f"wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {registers(8, 8)}, "
                    f"{', '.join(operands)}, {zeros};",
                    f"wmma.store.d.sync.aligned.{stored}.m16n16k16.shared.f32 [tile+1024], "
                    f"{registers(8, 8)};",
                    SYNC,
                    tuple(f"ld.shared.u32 %v, [tile+{1024 + at}];" for at in (written, unwritten)),
                    "st.global.u32 [%far], %v;",
                )

    def test_each_half_of_an_accumulator_stays_in_its_place(self):
        for shape in "m16n16k16", "m8n32k16", "m32n8k16":
            self.leaves(
                fill(384, threads=32),
                put(384, "setp.ne.u32 %p, %t, 0; @%p"),
                "@%first st.shared.u16 [tile+384], 0;",
                SYNC,
                wmma_load(f"c.row.{shape}.f16", 4),
                f"wmma.store.d.sync.aligned.row.{shape}.shared.f16 [tile+512], {registers(4)};",
                SYNC,
                ("ld.shared.u16 %h, [tile+896];", "ld.shared.u16 %h, [tile+898];"),
                "st.global.u16 [%far], %h;",
            )
