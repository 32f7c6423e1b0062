"""A fault is certain only if nothing made up can have caused it."""

from simulation_support import LOAD, STORE, SimulateTest, declare, kernel, load, store

# Only the first word of `tile` is written. %r5 is 1, and %r6 has the unwritten second word.
START = """st.shared.u32 [tile], 7; bar.sync 0; ld.shared.u32 %r6, [tile+4]; mov.u32 %r1, tile;
mov.u32 %r3, 0; {one}
"""
ONE = {
    "given": "mov.u32 %r5, 1;",
    "by an argument": "or.b32 %r5, %n, 1; and.b32 %r5, %r5, 1;",
    "by memory": "ld.global.u32 %r5, [%out]; or.b32 %r5, %r5, 1; and.b32 %r5, %r5, 1;",
}
WAYS_TO_UNWRITTEN_BYTES = {
    "an index": "mad.lo.u32 %r1, %r5, 4, %r1; ld.shared.u32 %r3, [%r1];",
    "a choice": "setp.ne.u32 %p, %r5, 0; selp.u32 %r3, %r6, 0, %p;",
    "a mask": "and.b32 %r3, %r6, %r5;",
    "a guard": "setp.ne.u32 %p, %r5, 0; @%p mov.u32 %r3, %r6;",
    "a branch": "setp.eq.u32 %p, %r5, 0; @%p bra past; ld.shared.u32 %r3, [tile+4];\npast:",
    "a lane": "shfl.sync.idx.b32 %r3, %r6, %r5, 31, -1;",
}


class Doubts(SimulateTest):
    def judged(self, body):
        self.ptx(kernel("k", body, arrays=declare(tile=256)))
        launch = self.launch("k.ptx", "--threads", "64", status=1)
        return launch["verdict"], {finding["code"] for finding in launch["findings"]}

    def test_what_leads_to_unwritten_bytes(self):
        for way, text in WAYS_TO_UNWRITTEN_BYTES.items():
            for source, one in ONE.items():
                with self.subTest(way=way, source=source):
                    body = f"{START.format(one=one)}{text} st.global.u32 [%out], %r3;"
                    verdict = "fail" if source == "given" else "inconclusive"
                    self.assertEqual(self.judged(body), (verdict, {"unwritten-read"}))

    def test_no_data_would_have_cleared_a_histogram(self):
        body = """ld.global.u32 %r5, [%out]; and.b32 %r5, %r5, 4; mov.u32 %r1, tile;
add.u32 %r1, %r1, %r5; red.shared.add.u32 [%r1], 1; bar.sync 0;
"""
        self.assertEqual(self.judged(body + load("tile", LOAD)), ("fail", {"unwritten-read"}))

    def test_a_barriers_count(self):
        for source, one in ONE.items():
            with self.subTest(source):
                barrier = f"{one} shl.b32 %r5, %r5, 5; bar.sync 1, %r5;\n"
                body = store("tile", STORE) + barrier + load("tile", LOAD)
                verdict = "fail" if source == "given" else "inconclusive"
                self.assertEqual(self.judged(body), (verdict, {"race"}))
