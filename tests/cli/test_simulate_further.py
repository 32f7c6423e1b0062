"""A kernel alone runs again on other made-up arguments, where one choice cannot show it all."""

from simulation_support import SimulateTest, declare, kernel, load, store

BARRIER = "bar.sync 0;\n"
CASES = (0, 1, 2)


def swap(case, barrier=True):
    """Each case has lines of its own: 10 and 11, 20 and 21, and so on."""
    line = 10 * (case + 1)
    return store("tile", line) + BARRIER * barrier + load("tile", line + 1)


def switch(*ways):
    """Argument 1 chooses one of the ways."""
    tests = (f"setp.eq.u32 %p, %n, {case}; @%p bra way{case};\n" for case in range(len(ways) - 1))
    bodies = (f"way{case}:\n{ways[case]}ret;\n" for case in reversed(range(len(ways))))
    return "".join([*tests, *bodies])


def ring(stages, reused):
    """Each trip writes and reads its stage. At the end one stage is written with no barrier, which
    races only if the last trip had that stage."""
    return f"""shr.u32 %n, %n, 5; max.u32 %n, %n, 1; mov.u32 %r4, 0; mov.u32 %r6, %other;
again: rem.u32 %r5, %r4, {stages}; mad.lo.u32 %other, %r5, 256, %r6; mad.lo.u32 %r5, %r5, 256, %own;
{store("tile", 10, "%r5")}{BARRIER}{load("tile", 11)}
add.u32 %r4, %r4, 1; setp.lt.u32 %p, %r4, %n; @%p bra again;
add.u32 %r5, %own, {256 * reused}; add.u32 %t, %t, 64;
{store("tile", 12, "%r5")}"""


def lines_of(launch):
    return [sorted(access["line"] for access in f["accesses"]) for f in launch["findings"]]


class FurtherRuns(SimulateTest):
    def judged(self, body, *flags, status=1, size=256):
        self.ptx(kernel("k", body, arrays=declare(tile=size)))
        return self.launch("k.ptx", "--threads", "64", *flags, status=status)

    def test_a_race_is_found_on_whichever_way_it_is(self):
        for racy in CASES:
            with self.subTest(racy):
                launch = self.judged(switch(*(swap(case, case != racy) for case in CASES)))
                self.assertEqual(launch["verdict"], "fail")
                self.assertEqual(lines_of(launch), [[10 * racy + 10, 10 * racy + 11]])

    def test_every_way_counts_as_run(self):
        launch = self.judged(switch(*map(swap, CASES)), status=0)
        self.assertEqual((launch["findings"], launch["unrun"]), ([], []))

    def test_a_given_argument_is_never_changed(self):
        launch = self.judged(switch(swap(0), swap(1, False)), "--arg", "1=0", status=0)
        self.assertEqual([place["line"] for place in launch["unrun"]], [20, 21])

    def test_the_finding_names_its_run_and_a_recording_keeps_it(self):
        launch = self.judged(switch(swap(0, False), swap(1, False)), "--save", "k.rec")
        first, further = (finding["message"] for finding in launch["findings"])
        self.assertNotIn("on a run with", first)
        self.assertRegex(further, r"^on a run with argument 1 = 0, nothing orders")
        (saved,) = self.answer("trace", "--load", "k.rec", status=1)["launches"]
        self.assertEqual(lines_of(saved), lines_of(launch))

    def test_an_overrun_on_another_way_is_no_pass(self):
        launch = self.judged(switch("add.u32 %own, %own, 4;\n" + store("tile", 10), swap(1)))
        self.assertEqual(launch["verdict"], "inconclusive")
        self.assertEqual([finding["code"] for finding in launch["findings"]], ["out-of-bounds"])

    def test_a_loop_ends_at_each_of_its_stages(self):
        for stages in 2, 3, 4, 5:
            for reused in range(stages):
                with self.subTest(stages=stages, reused=reused):
                    launch = self.judged(ring(stages, reused), size=256 * stages)
                    self.assertEqual(lines_of(launch), [[11, 12]])

    def test_a_loop_that_only_later_blocks_enter(self):
        for axis, block in ("x", "(7, 0, 0)"), ("y", "(0, 7, 0)"), ("z", "(0, 0, 7)"):
            later = f"{BARRIER}mov.u32 %r7, %ctaid.{axis}; setp.lt.u32 %p, %r7, 2; @%p ret;\n"
            racy = swap(0) + later + swap(1, False)
            with self.subTest(axis):
                (finding,) = self.judged(racy)["findings"]
                self.assertIn(f"on a run with blockIdx = {block}", finding["message"])
                self.assertEqual(self.judged(swap(0) + later + swap(1), status=0)["unrun"], [])
                for flag in "--grid", "--blocks":
                    self.assertEqual(len(self.judged(racy, flag, "1", status=0)["unrun"]), 2)

    def test_an_overrun_in_a_block_that_was_made_up_is_undecided(self):
        later = "mov.u32 %r7, %ctaid.x; setp.eq.u32 %p, %r7, 0; @%p ret; shl.b32 %r7, %r7, 6;\n"
        launch = self.judged(
            swap(0) + BARRIER + later + store("tile", 20, "%r7").replace("%t;", "0;")
        )
        self.assertEqual(launch["verdict"], "inconclusive")
        self.assertIn("give --grid", launch["findings"][0]["cure"])

    def test_a_sound_ring_passes_for_each_number_of_trips(self):
        self.assertEqual(self.judged(ring(3, 3), size=1024, status=0)["findings"], [])

    def test_a_loop_that_is_the_only_barrier_is_not_run_for_no_trip(self):
        loop = "setp.eq.u32 %p, %n, 0; @%p bra done;\nagain: bar.sync 0; sub.u32 %n, %n, 1;\n"
        loop += "setp.ne.u32 %p, %n, 0; @%p bra again;\ndone:\n"
        body = store("tile", 10) + loop + load("tile", 11)
        self.assertEqual(self.judged(body, status=0)["findings"], [])


class EndlessLoops(SimulateTest):
    def launch_of(self, body, status):
        self.ptx(kernel("k", body, arrays=declare(tile=256)))
        return self.launch("k.ptx", "--threads", "64", status=status)

    def test_a_stride_that_was_shifted_to_nothing_is_not_chosen(self):
        loop = f"""shl.b32 %r4, 1, %n; mov.u32 %r5, 0;
again: {load("tile", 11)} add.u32 %r5, %r5, %r4; setp.lt.u32 %p, %r5, 4; @%p bra again;"""
        self.assertEqual(self.launch_of(store("tile", 10) + BARRIER + loop, 0)["findings"], [])

    def test_a_spin_that_the_compiler_hoisted_is_not_dodged(self):
        spin = """setp.lt.u32 %p, %n, 32; @%p bra past;
.loc 1 11 0
ld.shared.u32 %r4, [tile]; setp.eq.u32 %p, %r4, 0;
again: @%p bra again;
past:"""
        launch = self.launch_of(store("tile", 10) + BARRIER + spin, 1)
        self.assertEqual([finding["code"] for finding in launch["findings"]], ["hang"])


class Guards(SimulateTest):
    def test_a_size_that_is_the_difference_of_two_offsets_in_memory(self):
        for first in range(0, 32, 4):
            with self.subTest(first):
                guard = f"""ld.global.u32 %r4, [%out+{first}];
ld.global.u32 %r5, [%out+{first + 4}];
setp.le.s32 %p, %r5, %r4; @%p ret; setp.eq.u32 %p, %n, 0; @%p ret;
"""
                self.ptx(kernel("k", guard + swap(0), arrays=declare(tile=256)))
                self.assertEqual(self.launch("k.ptx", "--threads", "64")["unrun"], [])

    def test_a_member_that_is_read_through_a_sum_is_chosen_and_can_be_given(self):
        guard = """.reg .b64 %at<2>; mov.b64 %at0, big; add.s64 %at1, %at0, 40;
ld.param.u32 %r4, [%at1+-16]; setp.ne.u32 %p, %r4, 777; @%p ret;
"""
        text = kernel("k", guard + swap(0, False), arrays=declare(tile=256))
        self.ptx(text.replace(".u32 n)", ".u32 n, .param .align 8 .b8 big[64])"))
        launch = self.launch("k.ptx", "--threads", "64", status=1)
        self.assertEqual(launch["verdict"], "fail")
        self.assertEqual(launch["made_up"][2]["value"], "a struct with +24=777")

    def test_only_the_first_tile_waits_for_no_other(self):
        others = "".join(
            f"ld.param.u32 %r6, [more{i}]; setp.eq.u32 %p, %r6, 0; @%p ret;\n" for i in range(5)
        )
        look_back = """ld.param.u32 %r7, [first]; setp.eq.u32 %p, %r7, 0; @%p bra past;
again: ld.volatile.global.u32 %r4, [%out+64]; add.u32 %r5, %r5, 1; st.global.u32 [%out], %r5;
setp.eq.u32 %p, %r4, 0; @%p bra again;
past:"""
        text = kernel("k", others + swap(0) + look_back, arrays=declare(tile=256))
        more = "".join(f", .param .u32 more{i}" for i in range(5))
        self.ptx(text.replace(".u32 n)", f".u32 n{more}, .param .u32 first)"))
        launch = self.launch("k.ptx", "--threads", "64", "--budget", "1")
        self.assertEqual(launch["made_up"][7]["value"], "0")
