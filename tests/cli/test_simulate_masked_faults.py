"""Faults that could be hidden: by a trap, another finding, or the arguments chosen."""

from simulation_support import SimulateTest, declare, kernel, load, store

MMA = """.reg .b32 %a;
mov.u32 %a, %t;
mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r4, %r5}, {%a}, {%a}, {%a, %a};
"""


class MaskedFaults(SimulateTest):
    def faults(self, body, *args):
        self.ptx(kernel("k", body, arrays=declare(tile=1024)))
        launch = self.launch("k.ptx", "--threads", "64", *args, status=1)
        errors = [f["code"] for f in launch["findings"] if f["severity"] == "error"]
        return launch["verdict"], errors

    def test_a_race_that_makes_a_thread_trap(self):
        """Whichever warp runs first reads a stale word, and traps before the other one stores."""
        stale = store("tile", 3) + "bar.sync 0;\nadd.u32 %t, %t, 64;\n"
        check = "setp.lt.u32 %p, %r3, 64;\n@%p trap;\n"
        body = stale + store("tile", 4) + load("tile", 6) + check
        self.assertEqual(self.faults(body), ("fail", ["race"]))

    def test_a_hang_that_a_small_argument_would_stop_short_of(self):
        """The third trip's arrival is missing, and so all that follows the loop would not run."""
        loop = """.shared .align 8 .b64 full;
.reg .pred %first, %gives;
setp.eq.u32 %first, %t, 0;
@%first mbarrier.init.shared.b64 [full], 1;
mov.u32 %r4, 0;
trip: bar.sync 0;
setp.ne.and.u32 %gives, %r4, MISSING, %first;
@%gives mbarrier.arrive.shared.b64 _, [full];
and.b32 %r5, %r4, 1;
again: mbarrier.try_wait.parity.shared.b64 %p, [full], %r5;
@!%p bra again;
add.u32 %r4, %r4, 1;
setp.lt.u32 %p, %r4, %n;
@%p bra trip;
""" + store("tile", 6)
        self.ptx(
            kernel("k", loop.replace("MISSING", "2"), arrays=declare(tile=256)), target="sm_90"
        )
        self.assertEqual(self.codes("k.ptx", "--threads", "64"), ["hang"])
        self.ptx(
            kernel("k", loop.replace("MISSING", "-1"), arrays=declare(tile=256)), target="sm_90"
        )
        self.assertEqual(self.codes("k.ptx", "--threads", "64", status=0), [])

    def test_a_trap_is_no_hang(self):
        body = store("tile", 4) + "setp.eq.u32 %p, %t, 40;\n@%p trap;\nbar.sync 0;\n"
        self.assertEqual(self.faults(body), ("inconclusive", []))

    def test_an_unwritten_read_on_the_line_of_a_doubtful_race(self):
        made_up = "ld.global.u32 %r4, [%out];\nand.b32 %r4, %r4, 4;\nadd.u32 %r4, %r4, 512;\n"
        body = made_up + store("tile", 4, "%r4") + load("tile", 4)
        self.ptx(kernel("k", body, arrays=declare(tile=1024)))
        self.assertCountEqual(self.codes("k.ptx", "--threads", "64"), ["race", "unwritten-read"])

    def test_a_product_stored_under_a_copy(self):
        body = f"""{MMA}mov.u32 %r1, tile;
add.u32 %r1, %r1, %own;
cp.async.ca.shared.global [%r1], [%out], 4;
st.shared.u32 [%r1], %r4;
"""
        self.assertEqual(self.faults(body), ("fail", ["race"]))

    def test_copies_that_collide_only_past_a_large_bound(self):
        """With a smaller n both would write zeros."""
        body = """mul.wide.u32 %far, %t, 4;
add.u64 %far, %far, %out;
add.u32 %r1, %t, 2000;
setp.lt.s32 %p, %r1, %n;
selp.b32 %r1, 4, 0, %p;
cp.async.ca.shared.global [tile], [%far], 4, %r1;
cp.async.wait_all;
"""
        self.assertEqual(self.faults(".reg .b64 %far;\n" + body), ("fail", ["race"]))
