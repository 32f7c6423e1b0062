"""How a value's marks travel: its array, its unwritten bits, and what was made up."""

from simulation_support import SimulateTest, declare, kernel

ARRAYS = declare(a=64, b=256).replace(".align 4", ".align 16")
REGISTERS = "\n.reg .b64 %d<3>; .reg .b16 %h<4>; .local .b32 slot;"
PASS = "pass", set()
OVERRUN = "fail", {"out-of-bounds"}
UNWRITTEN = "fail", {"unwritten-read"}


class MarksTest(SimulateTest):
    def judged(self, body, functions=""):
        self.ptx(functions + kernel("k", body, arrays=ARRAYS + REGISTERS))
        launch = self.launch("k.ptx", "--threads", "32", status=(0, 1))
        return launch["verdict"], {finding["code"] for finding in launch["findings"]}


# Each leaves `a` in %r3 of the first 16 lanes, and `b` in that of the rest.
WAYS_TO_TWO_ARRAYS = {
    "a choice": "selp.b32 %r3, %r1, %r2, %p;",
    "a guard": "mov.b32 %r3, %r2; @%p mov.b32 %r3, %r1;",
    "a branch": "mov.b32 %r3, %r2; @!%p bra past; mov.b32 %r3, %r1;\npast:",
    "64 bits": "selp.b32 %r4, %r1, %r2, %p; cvt.u64.u32 %d0, %r4; cvta.shared.u64 %d0, %d0;"
    "mov.b64 %d1, %d0; cvta.to.shared.u64 %d1, %d1; cvt.u32.u64 %r3, %d1;",
    "the stack": "st.local.b32 [slot], %r2; @%p st.local.b32 [slot], %r1; mov.b32 %r3, %r2;"
    "@%p ld.local.b32 %r3, [slot];",
}
ARRAYS_AND_HALF = "mov.b32 %r1, a; mov.b32 %r2, b; setp.lt.u32 %p, %t, 16;"
PUT = ".func put(.reg .b32 to) { st.shared.u32 [to], 1; ret; }\n"


class Arrays(MarksTest):
    def test_each_lane_is_held_to_its_own_array(self):
        for way, text in WAYS_TO_TWO_ARRAYS.items():
            for offset, wanted in (0, PASS), (4, OVERRUN):
                with self.subTest(way=way, offset=offset):
                    store = f"add.u32 %r3, %r3, %own; st.shared.u32 [%r3+{offset}], %t;"
                    self.assertEqual(self.judged(ARRAYS_AND_HALF + text + store), wanted)

    def test_a_function_forgets_the_arrays_of_earlier_calls(self):
        for offset, wanted in (0, PASS), (4, OVERRUN):
            body = f"""{ARRAYS_AND_HALF} add.u32 %r1, %r1, %own; add.u32 %r2, %r2, %own;
add.u32 %r2, %r2, 64; add.u32 %r1, %r1, {offset}; @%p call put, (%r2); @%p call put, (%r1);"""
            self.assertEqual(self.judged(body, PUT), wanted)

    def test_a_difference_of_pointers_is_an_index(self):
        body = ARRAYS_AND_HALF + "add.u32 %r3, %r2, %own; sub.u32 %r3, %r3, %r2;"
        self.assertEqual(
            self.judged(body + "add.u32 %r3, %r3, %r1; st.shared.u32 [%r3], %t;"), OVERRUN
        )

    def test_a_pointer_that_is_rounded_down_keeps_its_array(self):
        body = ARRAYS_AND_HALF + "add.u32 %r3, %r2, 3; and.b32 %r4, %r3, 15; sub.u32 %r3, %r3, %r4;"
        self.assertEqual(self.judged(body + "st.shared.u32 [%r3+-4], 1;"), OVERRUN)

    def test_a_global_instruction_cannot_reach_shared_memory(self):
        body = "st.shared.u32 [a], 1; bar.sync 0; cvta.shared.u64 %d0, a;"
        self.assertEqual(self.judged(body + "ld.u32 %r1, [%d0];"), PASS)
        self.assertEqual(self.judged(body + "ld.global.nc.u32 %r1, [%d0];"), OVERRUN)

    def test_warpid_is_not_the_warps_number_in_its_block(self):
        body = "mov.u32 %r1, %warpid; mov.b32 %r2, {}; mad.lo.u32 %r1, %r1, 4, %r2;"
        body += "st.shared.u32 [%r1], 1;"
        self.assertEqual(self.judged(body.format("b")), PASS)
        self.assertEqual(self.judged(body.format("a")), ("inconclusive", {"out-of-bounds"}))


# %r1 has a written low half, %r2 is unwritten, and %r4 is 0.
PARTLY_WRITTEN = """st.shared.u16 [a], 5; bar.sync 0; ld.shared.u32 %r1, [a];
ld.shared.u32 %r2, [a+4]; mov.u32 %r4, 0;
"""
# The bits of %r3 that are unwritten afterwards.
SPOILT_BITS = {
    "add.u32 %r3, %r1, 1;": 0xFFFF0000,
    "sub.u32 %r3, 1, %r1;": 0xFFFF0000,
    "neg.s32 %r3, %r1;": 0xFFFF0000,
    "mad.lo.u32 %r3, %r1, 3, %t;": 0xFFFF0000,
    "mul.hi.u32 %r3, %r1, 3;": 0xFFFFFFFF,
    "add.cc.u32 %r3, %r1, 1; addc.u32 %r3, 0, 0;": 0xFFFFFFFF,
    "shr.u32 %r3, 16, %r2;": 0xFFFFFFFF,
    "shf.l.wrap.b32 %r3, 1, 1, %r1;": 0,
    "shf.l.clamp.b32 %r3, 1, 1, %r1;": 0xFFFFFFFF,
    "bfe.u32 %r3, 16, %r2, 8;": 0xFFFFFFFF,
    "bfi.b32 %r3, 0, 0, %r1, 4;": 0,
    "shr.u32 %r5, %r1, 8; prmt.b32 %r3, 0, 0, %r5;": 0xFFFF0000,
    "lop3.b32 %r3, %r2, %r2, %r2, 0x40;": 0xFFFFFFFF,
    "slct.b32.s32 %r3, %r1, %r2, %r4;": 0xFFFF0000,
    "slct.b32.s32 %r3, 0, 0x10, %r1;": 0xFFFFFFFF,
    "dp4a.u32.u32 %r3, %r1, 0x0201, 0;": 0,
    "dp4a.u32.u32 %r3, %r1, 0x010201, 0;": 0xFFFFFFFF,
    "dp2a.hi.u32.u32 %r3, %r1, 0x010101, 0;": 0,
    "cvt.rn.f16x2.f32 %r3, %r2, %r4;": 0xFFFF0000,
    "cvt.rn.satfinite.e4m3x2.f16x2 %h0, %r1; cvt.u32.u16 %r3, %h0;": 0xFF00,
    "cvt.pack.sat.u8.s32.b32 %r3, %r2, %r4, 0;": 0xFF00,
    "mov.b64 %d0, {%r4, %r2}; add.f32x2 %d1, %d0, %d0; mov.b64 {%r3, _}, %d1;": 0,
    "setp.ne.u32 %p, %r4, 0; setp.lt.and.u32 %p, %r2, 9, %p; selp.u32 %r3, 1, 0, %p;": 0,
    "setp.ne.u32 %p, %r4, 0; setp.lt.or.u32 %p, %r2, 9, %p; selp.u32 %r3, 1, 0, %p;": 0xFFFFFFFF,
}


class Unwritten(MarksTest):
    def test_which_bits_each_instruction_spoils(self):
        for text, spoilt in SPOILT_BITS.items():
            for mask, wanted in (~spoilt & 0xFFFFFFFF, PASS), (spoilt & -spoilt, UNWRITTEN):
                if mask:
                    with self.subTest(text, mask=mask):
                        out = f"and.b32 %r3, %r3, {mask}; st.global.u32 [%out], %r3;"
                        self.assertEqual(self.judged(PARTLY_WRITTEN + text + out), wanted)

    def test_surfaces_and_other_gpus_are_global_memory(self):
        for text in (
            "sust.b.1d.b32.trap [%out, {%t}], VALUE;",
            "sured.b.add.1d.u32.trap [%out, {VALUE}], %t;",
            "multimem.st.global.b32 [%out], VALUE;",
            "multimem.red.global.add.u32 [%out], VALUE;",
            "tex.level.1d.v4.s32.s32 {%r3, %r5, %r6, %r7}, [%out, {%t}], VALUE;"
            "st.global.u32 [%out], %r3;",
        ):
            for value, wanted in ("%r4", PASS), ("%r2", UNWRITTEN):
                with self.subTest(text, value=value):
                    body = PARTLY_WRITTEN + text.replace("VALUE", value)
                    self.assertEqual(self.judged(body), wanted)


WIDE = ".reg .b64 %w, %u; ld.shared.u64 %w, [a];"


class JoinedLoads(MarksTest):
    def test_only_the_bytes_in_use_race(self):
        loads = {
            "ld.shared.v4.u32 {%r1, %r2, %r3, %r4}, [a]; st.global.v2.u32 [%out], {%r2, %r4};": (
                0xF0F0
            ),
            "ld.shared.v4.u16 {%h0, %h1, %h2, %h3}, [a]; st.global.v2.u16 [%out], {%h0, %h2};": (
                0x33
            ),
            '.pragma "used_bytes_mask 7"; ld.shared.u32 %r1, [a]; st.global.u32 [%out], %r1;': 7,
            f"{WIDE} st.global.u32 [%out], %w;": 0x0F,
            f"{WIDE} cvt.u16.u64 %h0, %w; st.global.u16 [%out], %h0;": 0x03,
            f"{WIDE} cvt.sat.u16.u64 %h0, %w; st.global.u16 [%out], %h0;": 0xFF,
            f"{WIDE} mov.b64 {{%r6, %r7}}, %w; st.global.u32 [%out], %r7;": 0xF0,
            f"{WIDE} shr.u64 %u, %w, 26; st.global.u64 [%out], %u;": 0xF8,
            f"{WIDE} and.b64 %u, %w, 0x10000000f0; st.global.u64 [%out], %u;": 0x11,
            f"{WIDE} st.global.u8 [%out], %w; st.global.u8 [%w], 0;": 0xFF,
            "ld.shared.u32 %r1, [a]; st.global.u8 [%out], %r1;": 0x01,
            "ld.shared.s32 %r1, [a]; shr.s32 %r2, %r1, 24; st.global.u32 [%out], %r2;": 0x08,
        }
        fill = "st.shared.v4.u32 [a], {0, 0, 0, 0}; bar.sync 0; setp.eq.u32 %p, %t, 0;"
        for load, used in loads.items():
            for byte in 0, 2, 3, 5, 7, 11, 12:
                with self.subTest(load, byte=byte):
                    body = f"{fill} {load} @%p st.shared.u8 [a+{byte}], 1;"
                    wanted = ("fail", {"race"}) if used >> byte & 1 else PASS
                    self.assertEqual(self.judged(body), wanted)

    def test_the_bytes_in_use_keep_their_values(self):
        fill = "st.shared.u64 [a], 0x8877665544332211; bar.sync 0;"
        for cut, value in [
            ("cvt.u16.u64 %h0, %w; cvt.u64.u16 %u, %h0;", 0x2211),
            ("cvt.s8.s64 %h0, %w; cvt.u64.u16 %u, %h0;", 0x11),
            ("shr.s64 %u, %w, 52;", 0xFFFFFFFFFFFFF887),
            ("and.b64 %u, %w, 0xff00ff0000;", 0x5500330000),
            ("and.b64 %u, %w, 0xff0000;", 0x330000),
        ]:
            with self.subTest(cut):
                body = f"{fill} {WIDE} {cut} setp.ne.u64 %p, %u, {value:#x}; @%p trap;"
                self.assertEqual(self.judged(body), PASS)


# Real data would set the index in `a`, which starts outside `b`.
CLEARED = "st.shared.u32 [a], 1000; bar.sync 0; ld.global.u32 %r1, [%out];"
USED = """bar.sync 0; ld.shared.u32 %r2, [a]; mov.u32 %r3, b; add.u32 %r3, %r3, %r2;
st.shared.u32 [%r3], 1;"""
STORES_THAT_MISS = {
    "a guard": "setp.eq.u32 %p, %r1, 777; @%p st.shared.u32 [ARRAY], 0;",
    "a branch": "setp.ne.u32 %p, %r1, 777; @%p bra past; st.shared.u32 [ARRAY], 0;\npast:",
    "an atomic": "setp.eq.u32 %p, %r1, 777; @%p red.shared.min.u32 [ARRAY], 0;",
    "an argument": "and.b32 %r1, %n, 0; setp.ne.u32 %p, %r1, 0; @%p st.shared.u32 [ARRAY], 0;",
    "an address": "and.b32 %r1, %r1, 0; mov.u32 %r2, ARRAY; add.u32 %r2, %r2, %r1;"
    "st.shared.u32 [%r2+4], 0;",
}


class MadeUp(MarksTest):
    def test_what_a_store_might_have_changed_is_in_doubt(self):
        for way, text in STORES_THAT_MISS.items():
            for array, verdict in ("a", "inconclusive"), ("b", "fail"):
                with self.subTest(way=way, array=array):
                    body = CLEARED + text.replace("ARRAY", array) + USED
                    self.assertEqual(self.judged(body), (verdict, {"out-of-bounds"}))
