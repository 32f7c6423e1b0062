"""`trace` on recordings that are written by hand: its flags, statuses and reports."""

import json
from xml.etree import ElementTree

import test_out_of_memory
from trace_support import (
    COMMIT,
    COPY,
    LOAD,
    STORE,
    UNSEEN_LAUNCH,
    UNSEEN_TENSOR_STORE,
    WAIT,
    Kernel,
    TraceTest,
    handover,
)


def codes(launch):
    return [finding["code"] for finding in launch["findings"]]


def one_line(text):
    return " ".join(text.split())


def two_regions(waits=True):
    """Two regions with a barrier between their uses, the first filled by cp.async."""
    kernel = Kernel(1024, name="_ZN2ns5tilesILi4EEEvv").access(COPY, 3, 0, 0).both_warps(COMMIT)
    if waits:
        kernel.both_warps(WAIT)
    return kernel.sync(5).access(STORE, 6, 1, 512).sync(7).access(LOAD, 8, 0, 512)


class Verdicts(TraceTest):
    def test_a_finding_has_both_buffers_both_lines_and_the_cure(self):
        args = self.loading(self.traced_kernel(handover()))
        (finding,) = self.answer(*args, status=1)["launches"][0]["findings"]
        self.assertEqual((finding["code"], finding["buffers"]), ("wrong-lifetime", ["a", "b"]))
        places = [(a["buffer"], a["file"], a["line"], a["writes"]) for a in finding["accesses"]]
        self.assertEqual(places, [("a", "src/k.cu", 12, False), ("b", "src/k.cu", 14, True)])
        said = one_line(self.smemplan(*args, status=1).stdout)
        self.assertRegex(said, r"^fail: 1 error .* src/k.cu:12: load .* src/k.cu:14: store")
        self.assertIn("between k.cu:12 and k.cu:14", said)
        self.assertRegex(said, "smemplan explain wrong-lifetime$")

    def test_the_cure_in_the_layout_cures(self):
        kernel = self.traced_kernel(layout := handover())
        cure = self.answer(*self.loading(kernel), status=1)["launches"][0]["findings"][0]["cure"]
        self.assertIn("""add "conflicts": ["a"] to 'b'""", cure)
        layout["buffers"][1]["conflicts"] = ["a"]
        self.write(layout)
        self.assertEqual(codes(self.answer(*self.loading(kernel))["launches"][0]), [])

    def test_a_pass_speaks_for_the_inputs_that_ran(self):
        args = self.loading(self.traced_kernel(handover(), barrier=True))
        self.assertRegex(self.smemplan(*args, "--strict").stdout, r"(?s)^pass: .*for the inputs")

    def test_inconclusive_is_status_1_unless_it_is_allowed(self):
        kernel = self.traced_kernel(handover(), barrier=True, unseen=UNSEEN_TENSOR_STORE)
        launch = self.answer(*self.loading(kernel), status=1)["launches"][0]
        self.assertEqual(launch["verdict"], "inconclusive")
        self.assertEqual(launch["unseen"], ["for some reason"])
        self.assertEqual(launch["unjudged"][0]["buffers"], ["a", "b"])
        allowed = self.answer(*self.loading(kernel), "--allow", "inconclusive")
        self.assertEqual(allowed["verdict"], "inconclusive")

    def test_other_kernels_count_only_if_they_fail(self):
        own = self.traced_kernel(handover(), barrier=True)
        other = Kernel(128, name="other", unseen=UNSEEN_TENSOR_STORE)
        got = self.answer(*self.loading(other, own), "--strict")
        self.assertEqual([launch["judged"] for launch in got["launches"]], [False, True])
        other.access(STORE, 1, 0, 4)
        self.smemplan(*self.loading(other, own), status=1)
        self.smemplan(*self.loading(other, own), "--kernel", "k")

    def test_a_launch_that_was_not_recorded_is_no_pass(self):
        own = self.traced_kernel(handover(), barrier=True)
        for kernels in ([], [own]):
            args = self.loading(Kernel(128, unseen=UNSEEN_LAUNCH), *kernels)
            self.assertEqual(self.answer(*args, status=1)["verdict"], "inconclusive")

    def test_the_shipped_header_gives_the_real_offsets(self):
        args = self.loading(self.traced_kernel(handover()))
        self.smemplan("header", "k.smem.json", "-o", "packed.h")
        self.smemplan(*args, "--header", "packed.h", status=1)
        self.smemplan("header", "k.smem.json", "--no-overlap", "-o", "apart.h")
        launch = self.answer(*args, "--header", "apart.h")["launches"][0]
        self.assertEqual(codes(launch), ["latent-lifetime"])
        self.smemplan("header", "k.smem.json", "--trace", "-o", "traced.h")
        self.assertIn("traced.h", self.refused(*args, "--header", "traced.h"))


class Recognition(TraceTest):
    def assert_judged(self, kernel, *flags):
        launch = self.answer(*self.loading(kernel), *flags, status=1)["launches"][0]
        self.assertEqual(codes(launch), ["wrong-lifetime"])
        return launch

    def test_a_program_with_the_plain_header_is_an_error(self):
        self.write(handover())
        said = self.refused(*self.loading(Kernel(256).access(STORE, 1, 0, 0)))
        self.assertIn("smemplan header k.smem.json --trace", said)

    def test_a_header_of_another_layout_or_size_is_an_error(self):
        kernel = self.traced_kernel(handover())
        self.assertIn("other sizes", self.refused(*self.loading(kernel), "-DN=32"))
        self.write(handover(name="renamed"))
        self.assertIn("another layout", self.refused(*self.loading(kernel)))

    def test_a_kernel_that_declares_its_own_arena_is_known_by_its_size(self):
        kernel = self.traced_kernel(handover())
        del kernel.events[:20]
        self.assert_judged(kernel)

    def test_static_storage(self):
        self.assert_judged(self.traced_kernel(handover(storage="static", static_bytes=16)))

    def test_runtime_params(self):
        kernel = self.traced_kernel(handover(runtime=["N"]), count=128, exact=False)
        self.assertIn("1,408 dynamic bytes, against 896", self.refused(*self.loading(kernel)))
        self.assert_judged(kernel, "-DN=128")

    def test_the_instances_of_a_template(self):
        layout = handover(template=["N"], instances=[{"N": 32}, {"N": 128}])
        for exact in (True, False):
            for count, instance in ((64, None), (128, 1)):
                kernel = self.traced_kernel(layout, count=count, exact=exact)
                self.assertEqual(self.assert_judged(kernel)["instance"], instance)
        unlisted = self.traced_kernel(layout, count=256)
        self.assert_judged(unlisted, "-DN=256")

    def test_a_launch_of_the_layout_that_is_not_judged_is_no_pass(self):
        layout = handover(template=["N"])
        kernels = self.traced_kernel(layout, barrier=True), self.traced_kernel(layout, count=256)
        got = self.answer(*self.loading(*kernels), status=1)
        self.assertEqual(got["verdict"], "inconclusive")
        self.assertEqual([x["verdict"] for x in got["launches"]], ["pass", "inconclusive"])
        self.assertIn("other sizes", got["launches"][1]["unseen"][0])

    def test_a_kernel_with_two_arenas_is_no_pass(self):
        layout = handover(storage="static")
        kernel = self.traced_kernel(layout, barrier=True)
        kernel.mark(*kernel.marked)
        self.smemplan(*self.loading(kernel), "--strict")
        kernel.static *= 2
        kernel.base += kernel.static // 2
        kernel.mark(*kernel.marked)
        (launch,) = self.answer(*self.loading(kernel), status=1)["launches"]
        self.assertIn("several arenas", launch["unseen"][0])


class WithNoLayout(TraceTest):
    def test_the_figures(self):
        kernel = Kernel(4096, static=16, file=None).access(STORE, 1, 0, 0).sync()
        kernel.access(LOAD, 2, 0, 0, stride=8).access(LOAD, 3, 1, 0, stride=32)
        args = self.loading(kernel, layout=False)
        launch = self.answer(*args)["launches"][0]
        keys = ("threads", "registers", "static_bytes", "dynamic_bytes", "touched_bytes")
        self.assertEqual([launch[key] for key in keys], [64, 32, 16, 4096, 128 + 64 + 96])
        self.assertEqual(launch["untouched_bytes"], 4112 - 288)
        largest = {"storage": "dynamic", "offset": 996, "bytes": 3100}
        self.assertEqual(launch["untouched"][0], largest)
        conflicts = [(c["code_offset"], c["wavefronts"]) for c in launch["bank_conflicts"]]
        self.assertEqual(conflicts, [(48, 8), (32, 2)])
        self.assertRegex(self.smemplan(*args).stdout, r"(?s)\+0x30 .*-lineinfo")

    def test_an_access_past_the_launch(self):
        args = self.loading(Kernel(120).access(STORE, 1, 0, 0), layout=False)
        (finding,) = self.answer(*args, status=1)["launches"][0]["findings"]
        self.assertEqual(finding["accesses"][0]["thread"], 31)
        self.assertIn("at least 128 bytes", finding["cure"])

    def test_many_launches_are_a_table(self):
        kernels = [Kernel(128, name=f"k{i}").access(STORE, 1, 0, 0) for i in range(30)]
        said = self.smemplan(*self.loading(*kernels, Kernel(0), layout=False)).stdout
        self.assertLess(len(said.splitlines()), 40)
        self.assertIn("\nk29 ", said)

    def emitted(self, kernel):
        done = self.smemplan(*self.loading(kernel, Kernel(0), layout=False), "--emit-layout")
        return json.loads(done.stdout), done.stderr

    def test_the_emitted_layout_plans_to_what_it_says(self):
        layout, said = self.emitted(two_regions())
        self.assertEqual(layout["name"], "tiles")
        self.assertIn("From one run", layout["description"])
        lives = [(buffer["count"], buffer["live"]) for buffer in layout["buffers"]]
        self.assertEqual(lives, [(128, "start"), (128, "after_line_5..after_line_7")])
        self.assertEqual(self.plan(layout)["launch_bytes"], 128)
        self.assertIn("save 896 of", said)

    def test_a_gpu_that_is_not_in_the_table_is_no_target(self):
        self.assertEqual(self.emitted(kernel := two_regions())[0]["targets"], ["sm_90"])
        kernel.arch = 190
        self.assertNotIn("targets", self.emitted(kernel)[0])

    def test_a_copy_that_is_not_waited_for_stays_live(self):
        self.assertEqual(self.plan(self.emitted(two_regions(waits=False))[0])["launch_bytes"], 256)

    def test_nothing_is_saved_on_what_was_not_seen(self):
        kernel = two_regions()
        kernel.unseen = UNSEEN_TENSOR_STORE
        self.assertEqual(self.plan(self.emitted(kernel)[0])["launch_bytes"], 1024)

    def test_a_layout_is_for_one_kernel(self):
        args = self.loading(two_regions(), Kernel(16, name="other"), layout=False)
        self.assertIn("ns::tiles<4>, other", self.refused(*args, "--emit-layout"))
        self.smemplan(*args, "--emit-layout", "--kernel", "tiles")


class Output(TraceTest):
    def picture(self, kernel, status):
        done = self.smemplan(*self.loading(kernel), "-f", "svg", status=status)
        groups = ElementTree.fromstring(done.stdout).findall(".//{*}g")
        bars = [g for g in groups if g.get("class").startswith("accesses")]
        return [(g.get("class"), one_line(g[0].text)) for g in bars]

    def test_the_picture_shows_what_is_outside_its_lifetime(self):
        bars = self.picture(self.traced_kernel(handover(), barrier=True), 0)
        self.assertEqual([kind for kind, _ in bars], ["accesses"] * 3)
        self.assertEqual(
            bars[2][1], "b is written between offsets 0 and 128 in q, first at k.cu:14"
        )
        bars = self.picture(self.traced_kernel(handover()), 1)
        (outside,) = (title for kind, title in bars if kind == "accesses outside")
        self.assertRegex(outside, "^a is read .* in q, first at k.cu:12")

    def test_users_text_stays_text(self):
        kernel = self.traced_kernel(handover(), name="k\x1b[2J</svg>", file="<a>&\x1b.cu")
        self.assertNotIn("\x1b", self.smemplan(*self.loading(kernel), status=1).stdout)
        self.assertEqual(len(self.picture(kernel, 1)), 3)

    def test_save_keeps_the_recording_and_overwrites_no_input(self):
        args = self.loading(self.traced_kernel(handover(), barrier=True))
        self.smemplan(*args, "--save", "copy.rec")
        self.assertEqual(self.answer(*args), self.answer(*args[:2], "copy.rec", *args[3:]))
        before = (self.dir / "k.rec").read_bytes()
        for flags in (["--save", "k.smem.json"], ["-o", "k.rec"], ["--save", "x", "-o", "x"]):
            self.assertIn("overwrite", self.refused(*args, *flags))
        self.assertEqual((self.dir / "k.rec").read_bytes(), before)

    def test_flags_that_do_not_go_together(self):
        load = self.loading(Kernel(16), layout=False)
        for args, words in [
            (["trace"], "needs a program"),
            ([*load, "--", "true"], "not both"),
            ([*load, "--blocks", 2], "what to record"),
            ([*load, "--header", "k.h"], "--header needs --layout"),
            ([*load, "-DN=1"], "-D needs --layout"),
            ([*load, "-f", "svg"], "needs --layout"),
            ([*load, "--emit-layout", "--layout", "k.smem.json"], "does not go with"),
            ([*load, "--kernel", "gemm"], "no kernel of the recording matches 'gemm'"),
            (["trace", "--load", "absent"], "cannot read 'absent'"),
        ]:
            self.assertIn(words, self.refused(*args))


class Limits(TraceTest):
    def test_the_size_of_a_recording(self):
        for over, words in (0, "is not a recording"), (1, "larger than the limit of 4096 MiB"):
            with (self.dir / "sparse").open("wb") as file:
                file.truncate((4096 << 20) + over)
            self.assertIn(words, self.refused("trace", "--load", "sparse"))

    def test_launches_and_blocks(self):
        for flag in "--launches", "--blocks":
            for count, is_taken in (0, False), (1, True), (10**6, True), (10**6 + 1, False):
                said = self.refused("trace", flag, count)
                self.assertEqual("needs a program" in said, is_taken, said)

    def emitted(self, kernel):
        layout = self.answer(*self.loading(kernel, layout=False), "--emit-layout")
        self.plan(layout)
        return layout

    def test_an_emitted_layouts_regions(self):
        for count in 256, 257:
            kernel = Kernel(count * 256, lines=count)
            for line in range(count):
                kernel.access(STORE, line, 0, 256 * line - 64 * (line == 256))
            self.assertEqual(len(self.emitted(kernel)["buffers"]), 256)

    def test_an_emitted_layouts_phases(self):
        """Past the limit, nothing is guessed: every buffer lives throughout."""
        for barriers, live in (999, "after_line_998"), (1000, None):
            kernel = Kernel(256, lines=barriers).access(STORE, 0, 0, 0)
            for line in range(barriers):
                kernel.sync(line)
            layout = self.emitted(kernel.access(STORE, 1, 0, 128))
            self.assertEqual(len(layout["phases"]), 1000)
            self.assertEqual(layout["buffers"][1].get("live"), live)

    def test_an_emitted_layout_of_untouched_memory(self):
        self.assertEqual(self.plan(self.emitted(Kernel(256)))["launch_bytes"], 0)

    def test_the_launches_in_a_picture(self):
        kernel = self.traced_kernel(handover(), barrier=True)
        for count in 4, 5:
            picture = self.smemplan(*self.loading(*[kernel] * count), "-f", "svg").stdout
            self.assertEqual(picture.count("The traced build ran"), 4)
            self.assertEqual("has all 5 launches" in picture, count == 5)


class OutOfMemory(TraceTest):
    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_each_allocation_fails_in_turn(self):
        args = self.loading(self.traced_kernel(handover()).access(LOAD, 15, 0, 300))
        for form in ("text", "json", "svg", "sarif"):
            self.fail_each(*args, "-f", form, status=1)
        self.smemplan("header", "k.smem.json", "-o", "k.h")
        self.fail_each(*args, "--header", "k.h", status=1)

    def test_with_no_layout(self):
        args = self.loading(two_regions().access(LOAD, 9, 0, 0, stride=64), layout=False)
        for form in ("text", "json"):
            self.fail_each(*args, "-f", form, status=1)
        self.fail_each(*args, "--emit-layout")
