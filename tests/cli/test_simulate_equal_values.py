"""Writes of one value do not race, unless made-up values are equal only by chance."""

from simulation_support import SimulateTest, declare, kernel

START = """.reg .b64 %own64; .reg .b32 %m; .reg .pred %first;
ld.param.u32 %m, [m]; setp.eq.u32 %first, %t, 0;
"""
STORE = ".loc 1 5 0\nst.shared.u32 [word], %r1;\n"
IS_LARGE = "setp.gt.u32 %p, %r1, 1000; selp.u32 %r1, 1, 0, %p;\n"


def load(index):
    return (
        f"mad.wide.u32 %own64, {index}, 4, %out; ld.global.u32 %r1, [%own64];\n"
        + "setp.eq.u32 %p, %r1, 5000; @%p trap;\n"
    )


class EqualValues(SimulateTest):
    def run_with(self, body, *flags):
        text = kernel("k", START + body, arrays=declare(word=4, tile=256))
        path = self.ptx(text.replace(".u32 n)", ".u32 n, .param .u32 m)"))
        return self.launch(path, "--threads", 64, *flags, status=(0, 1))

    def verdict(self, *args):
        return self.run_with(*args)["verdict"]

    def test_two_arguments(self):
        for body in (
            "selp.u32 %r1, %n, %m, %first;" + STORE,
            "@%first st.shared.u32 [word], %n;\n.loc 1 6 0\n@!%first st.shared.u32 [word], %m;",
        ):
            launch = self.run_with(body)
            (finding,) = launch["findings"]
            self.assertEqual((launch["verdict"], finding["code"]), ("inconclusive", "race"))
            self.assertIn("which happen to be equal", finding["message"])
            self.assertIn("--arg 2=N", finding["cure"])
            self.assertEqual(self.verdict(body, "--arg", "1=7", "--arg", "2=7"), "pass")
            self.assertEqual(self.verdict(body, "--arg", "1=7", "--arg", "2=8"), "fail")

    def test_one_argument_and_what_follows_from_it(self):
        self.assertEqual(self.verdict("mad.lo.u32 %r1, %n, %m, 3;" + STORE), "pass")
        both_ways = "add.u32 %r2, %n, %m; add.u32 %r3, %m, %n; selp.u32 %r1, %r2, %r3, %first;"
        self.assertEqual(self.verdict(both_ways + STORE), "pass")

    def test_an_argument_and_the_thread(self):
        body = "setp.lt.u32 %p, %t, %n; selp.u32 %r1, 1, 0, %p;" + STORE
        self.assertEqual(self.verdict(body), "inconclusive")

    def test_one_address_or_several(self):
        self.assertEqual(self.verdict(load("%ctaid.x") + IS_LARGE + STORE), "pass")
        self.assertEqual(self.verdict(load("%t") + IS_LARGE + STORE), "inconclusive")

    def test_pairs_of_threads_that_share_an_address(self):
        body = "and.b32 %r2, %t, 31;" + load("%r2") + IS_LARGE
        body += "mov.u32 %r3, tile; mad.lo.u32 %r3, %r2, 4, %r3; st.shared.u32 [%r3], %r1;"
        self.assertEqual(self.verdict(body), "pass")

    def test_by_way_of_shared_memory(self):
        for index, verdict in ("%t", "inconclusive"), ("%ctaid.x", "pass"):
            body = load(index) + "mov.u32 %r3, tile; add.u32 %r3, %r3, %own;"
            body += "st.shared.u32 [%r3], %r1; bar.sync 0; ld.shared.u32 %r1, [%r3];"
            self.assertEqual(self.verdict(body + IS_LARGE + STORE), verdict)

    def test_all_lanes_store_their_warps_sum(self):
        body = load("%t")
        for step in 1, 2, 4, 8, 16:
            body += f"shfl.sync.bfly.b32 %r2, %r1, {step}, 31, -1; add.u32 %r1, %r1, %r2;\n"
        self.assertEqual(self.verdict(body + "setp.ge.u32 %p, %t, 32; @%p ret;" + STORE), "pass")

    def test_a_constant_that_made_up_values_lead_to(self):
        body = load("%t") + "setp.lt.u32 %p, %r1, 64; @%p ret; mov.u32 %r1, 1;" + STORE
        self.assertEqual(self.verdict(body), "pass")
