"""`simulate` on PTX: its inputs, flags, defaults, refusals and reports."""

import json
import zipfile
from xml.etree import ElementTree

import test_out_of_memory
from simulation_support import (
    LOAD,
    SOURCE,
    STORE,
    SimulateTest,
    declare,
    exchange,
    kernel,
    load,
    module,
    store,
)
from support import ROOT, on_terminal

BLOCK = ("--threads", 64)


def lines(finding):
    return sorted(access["line"] for access in finding["accesses"])


class Reports(SimulateTest):
    def test_a_race_is_quoted_with_its_array_and_its_cure(self):
        self.write(SOURCE, "k.cu")
        said = self.smemplan("simulate", self.ptx(exchange(barrier=False)), *BLOCK, status=1).stdout
        self.assertRegex(said, r"^fail: 1 error in 1 launch\n")
        self.assertRegex(said, r"k.cu:4: store by thread \d+\n +4 \| tile\[t\] = t;\n")
        self.assertRegex(said, r"k.cu:6: load by thread \d+\n +6 \| out\[t\] = tile\[t \^ 32\];\n")
        self.assertRegex(said, r"(?s)'tile'.*cure: .*smemplan explain race\n$")

    def test_the_cure_says_which_barrier_of_a_loop_is_missing(self):
        barrier = ".loc 1 5 0\nbar.sync 0;\n"
        again = "add.u32 %t, %t, 1000;\nsetp.lt.u32 %p, %t, 3000;\n@%p bra again;"
        for body, words in [
            (store("s", STORE) + barrier + load("s", LOAD), "after k.cu:6, before the next trip"),
            (barrier + store("s", 7) + load("s", 8), "between k.cu:7 and k.cu:8"),
        ]:
            file = self.ptx(kernel("k", f"again:\n{body}{again}", arrays=declare(s=256)))
            (finding,) = self.launch(file, *BLOCK, status=1)["findings"]
            self.assertIn(words, finding["cure"])

    def test_a_pass_says_what_was_made_up_and_what_never_ran(self):
        guarded = "setp.eq.u32 %p, %t, 5000;\n@!%p bra end;\n" + store("tile", 9) + "end:"
        file = self.ptx(kernel("k", store("tile", STORE) + guarded, arrays=declare(tile=256)))
        launch = self.launch(file, *BLOCK, "--arg", "1=0x10")
        self.assertEqual([place["line"] for place in launch["unrun"]], [9])
        self.assertEqual([argument["argument"] for argument in launch["made_up"]], [0])
        self.assertRegex(self.smemplan("simulate", file, *BLOCK).stdout, "never ran: k.cu:9")

    def test_with_no_source_lines_the_places_are_in_the_ptx(self):
        text = module(exchange(barrier=False), file=None)
        (finding,) = self.launch(self.write(text, "k.ptx"), *BLOCK, status=1)["findings"]
        quoted = {text.splitlines()[line - 1][:9] for line in lines(finding)}
        self.assertEqual(quoted, {"st.shared", "ld.shared"})
        self.write(text.replace("[%r2];", "[%r2]; // smemplan: allow race"), "k.ptx")
        self.assertEqual(self.launch("k.ptx", *BLOCK)["findings"][0]["accepted"], "comment")

    def test_ptx_as_windows_saves_it(self):
        text = module(exchange(barrier=False))
        wanted = self.launch(self.write(text, "k.ptx"), *BLOCK, status=1)
        self.write("\ufeff" + text.replace("\n", "\r\n"), "k.ptx")
        self.assertEqual(self.launch("k.ptx", *BLOCK, status=1), wanted)

    def test_names_from_the_ptx_stay_text(self):
        file = self.ptx(exchange(barrier=False), file="<a>&\x1b[2J::x,%.cu", name="\x1b.ptx")
        for form in ("text", "github", "sarif", "json"):
            said = self.smemplan("simulate", file, *BLOCK, "-f", form, status=1).stdout
            self.assertNotIn("\x1b", said, form)

    def test_a_refusal_is_annotated_where_the_kernel_starts(self):
        args = "simulate", self.ptx(exchange()), "--threads", 2048, "-f", "github"
        said = self.smemplan(*args, status=1).stdout
        self.assertRegex(said, "^::error file=k.cu,line=3,title=smemplan too-many-threads::k: ")

    def test_a_saved_simulation_gives_trace_the_same_findings(self):
        file = self.ptx(exchange(barrier=False))
        simulated = self.launch(file, *BLOCK, "--grid", 3, "--save", "k.rec", status=1)
        (loaded,) = self.answer("trace", "--load", "k.rec", status=1)["launches"]
        for key in ("findings", "events", "recorded_blocks", "instructions"):
            self.assertEqual(loaded[key], simulated[key])

    def test_the_output_does_not_depend_on_the_threads(self):
        file = self.ptx(*(exchange(f"k{i}", barrier=i % 3 > 0) for i in range(20)))
        said = {
            self.smemplan("simulate", file, *BLOCK, "-j", n, status=1).stdout for n in (1, 2, 9)
        }
        self.assertEqual(len(said), 1)
        self.assertIn("7 errors in 7 launches", said.pop())

    def test_long_work_shows_progress(self):
        args = ["simulate", self.dir / self.ptx(exchange()), "--threads", "64"]
        shown = on_terminal([*args, "--grid", "100000000", "--blocks", "100000000"], " of 100,000")
        self.assertIn("simulating block", shown)


class Inputs(SimulateTest):
    def triton(self, folder, shared):
        self.ptx(exchange(array="pool"), name=f"{folder}/k.ptx")
        target = {"backend": "cuda", "arch": 80}
        metadata = {"hash": "1", "target": target, "name": "k", "num_warps": 2, "shared": shared}
        self.write(json.dumps(metadata), f"{folder}/k.json")

    def test_a_triton_cache_needs_no_flags(self):
        self.triton("cache/a", 256)
        self.triton("cache/b", 252)
        with zipfile.ZipFile(self.dir / "cache.zip", "w") as archive:
            for path in sorted(self.dir.glob("cache/*/*")):
                archive.write(path, path.relative_to(self.dir))
        for name in ("cache", "cache.zip"):
            launches = self.answer("simulate", name, status=1)["launches"]
            figures = [(x["threads"], x["dynamic_bytes"], x["verdict"]) for x in launches]
            self.assertEqual(figures, [(64, 256, "pass"), (64, 252, "fail")])
        for name in ("k.ptx", "k.json"):
            self.assertEqual(set(self.codes(f"cache/b/{name}")), {"out-of-bounds"})

    def test_a_cache_for_a_later_gpu_is_not_judged(self):
        self.triton("cache/a", 256)
        self.assertEqual(self.launch("cache", "-t", "T4", status=1)["verdict"], "inconclusive")

    def test_standard_input(self):
        got = self.answer("simulate", "-", *BLOCK, input=module(exchange()))
        self.assertEqual(got["verdict"], "pass")

    def test_kernel_chooses(self):
        file = self.ptx(exchange("_Z4scanILi1EEvPii"), exchange("_Z4scanILi2EEvPii"), exchange())
        for name, count in [("scan", 2), ("scan<2>", 1), ("*", 3)]:
            got = self.answer("simulate", file, *BLOCK, "--kernel", name)
            self.assertEqual(len(got["launches"]), count)
        self.assertIn("did you mean 'scan'", self.refused("simulate", file, "--kernel", "scna"))

    def test_bad_input_is_named(self):
        good = self.ptx(exchange())
        cubin = ROOT / "tests/fuzz/seeds/cubin/new.cubin"
        damaged = self.ptx(exchange().replace("%own, %t", "%own, %u"), name="bad.ptx")
        for args, words in [
            ([], "needs a .cu or .ptx file"),
            (["absent.ptx"], "absent.ptx"),
            ([damaged, *BLOCK], "bad.ptx:14:"),
            ([self.ptx(name="none.ptx")], "has no kernel"),
            ([cubin, *BLOCK], "only machine code"),
            ([good], "--threads"),
            ([good, *BLOCK, "--arg", "n=3"], "--arg 2=96"),
            ([good, *BLOCK, "--arg", "2=3"], "cannot simulate 'k'"),
            ([good, *BLOCK, "--arg", "1=many"], "many"),
            ([good, *BLOCK, "-t", "A100,H100"], "one target"),
            ([good, *BLOCK, "--nvcc-flags", "-DX"], "none is given"),
            ([good, *BLOCK, "-o", good], "overwrite"),
        ]:
            self.assertIn(words, self.refused("simulate", *args), args)

    def test_a_kernel_with_no_ptx_beside_others_is_no_pass(self):
        cubin = ROOT / "tests/fuzz/seeds/cubin/new.cubin"
        got = self.answer("simulate", self.ptx(exchange()), cubin, *BLOCK, status=1)
        self.assertEqual((got["verdict"], got["launches"][0]["verdict"]), ("inconclusive", "pass"))
        self.assertIn("with no PTX", got["unseen"][0])


class Launches(SimulateTest):
    def test_attributes_give_the_block_and_the_cluster(self):
        attributes = ".reqntid 64, 1, 1 .reqnctapercluster 2, 1, 1"
        launch = self.launch(self.ptx(exchange(attributes=attributes), target="sm_90"))
        shapes = [launch[key] for key in ("block", "cluster", "grid", "device", "assumed")]
        self.assertEqual(shapes, [[64, 1, 1], [2, 1, 1], [2, 1, 1], "sm_90", None])

    def test_launch_bounds_are_no_proof_of_an_overrun(self):
        self.assertIn(
            "launch bounds", self.launch(self.ptx(exchange(attributes=".maxntid 64")))["assumed"]
        )
        file = self.ptx(exchange(attributes=".maxntid 128"))
        self.assertEqual(self.launch(file, status=1)["verdict"], "inconclusive")
        self.assertEqual(self.launch(file, "--threads", 128, status=1)["verdict"], "fail")
        self.ptx(exchange(attributes=".maxntid 64").replace("%tid.x", "%tid.y"))
        self.assertIn("--threads", self.refused("simulate", file))

    def test_a_kernel_whose_block_is_unknown_is_no_pass(self):
        known = exchange("known", attributes=".reqntid 64")
        got = self.answer("simulate", self.ptx(known, exchange(), kernel("idle", "")), status=1)
        self.assertEqual([x["verdict"] for x in got["launches"]], ["pass", "inconclusive"])
        self.assertIn("1 kernel", got["notes"][0])
        self.assertIn("block is unknown: k;", self.smemplan("simulate", "k.ptx", status=1).stdout)

    def test_the_dynamic_bytes_that_it_needs(self):
        file = self.ptx(exchange(array="pool"))
        self.assertEqual(self.launch(file, *BLOCK)["needed_dynamic_bytes"], 256)
        self.assertIn("needs 256 dynamic bytes", self.smemplan("simulate", file, *BLOCK).stdout)
        self.assertEqual(set(self.codes(file, *BLOCK, "--dynamic", 128)), {"out-of-bounds"})

    def test_blocks(self):
        args = self.ptx(exchange()), *BLOCK, "--grid", "3x2"
        self.assertEqual(self.launch(*args)["recorded_blocks"], 6)
        self.assertIn("2 of 6 blocks", self.smemplan("simulate", *args, "--blocks", 2).stdout)

    def test_what_the_target_would_refuse(self):
        plain, bounded = exchange(array="pool"), exchange(attributes=".maxntid 32")
        clustered = exchange(attributes=".reqnctapercluster 2")
        for code, text, flags in [
            ("too-large", plain, ["--dynamic", "100K", "-t", "RTX4090"]),
            ("too-large", plain, ["--dynamic", "1024M"]),
            ("too-many-threads", plain, ["--threads", "1024x2"]),
            ("too-many-threads", bounded, []),
            ("too-many-threads", exchange(attributes=".reqntid 32, 2"), ["--threads", "2x32"]),
            ("bad-cluster", plain, ["--cluster", 2, "-t", "A100"]),
            ("bad-cluster", plain, ["--cluster", 32, "-t", "H100"]),
            ("bad-cluster", clustered, ["--grid", 3, "-t", "H100"]),
            ("bad-cluster", clustered, ["--cluster", 4, "-t", "H100"]),
            ("bad-grid", plain, ["--grid", "1x70000"]),
            ("no-image", plain, ["-t", "T4"]),
        ]:
            self.assertEqual(self.codes(self.ptx(text), *BLOCK, *flags), [code], flags)

    def test_to_accept_a_refusal_or_a_hang_is_no_pass(self):
        args = self.ptx(exchange()), "--threads", 2048, "--allow", "too-many-threads"
        self.assertEqual(self.launch(*args, status=1)["verdict"], "inconclusive")
        file = self.ptx(kernel("k", "bar.sync 1, 128;"))
        self.assertEqual(self.codes(file, *BLOCK), ["hang"])
        self.assertEqual(
            self.launch(file, *BLOCK, "--allow", "hang", status=1)["verdict"], "inconclusive"
        )


def two_arrays(barrier):
    body = store("a", STORE) + "bar.sync 0;\n" + load("a", LOAD) + "bar.sync 0;\n" * barrier
    body += store("other", 7) + store("b", 8)
    return kernel("k", body, arrays=declare(a=256, other=256, b=256))


def layout(b="b", count=64, **keys):
    buffers = [
        {"name": "a", "type": "int", "count": 64, "live": "p"},
        {"name": b, "type": "int", "count": count, "live": "q"},
    ]
    return {"block": 64, "targets": ["A100"], "phases": ["p", "q"], "buffers": buffers} | keys


class BeforeThePort(SimulateTest):
    def args(self, barrier=True, **keys):
        others = exchange("unrelated")
        return self.ptx(others, two_arrays(barrier)), "--layout", self.write(layout(**keys))

    def test_buffers_are_the_arrays_of_their_names(self):
        launch = self.launch(*self.args())
        self.assertEqual(
            [launch[key] for key in ("kernel", "judged", "device")], ["k", True, "A100"]
        )
        (finding,) = self.launch(*self.args(barrier=False), status=1)["findings"]
        self.assertEqual((finding["code"], finding["buffers"]), ("wrong-lifetime", ["a", "b"]))
        self.assertEqual(lines(finding), [LOAD, 8])

    def test_trace_matches_a_saved_simulation_by_its_arrays(self):
        self.launch(self.ptx(two_arrays(False)), *BLOCK, "--save", "k.rec")
        load = "trace", "--load", "k.rec", "--layout", self.write(layout())
        self.assertIn("[wrong-lifetime]", self.smemplan(*load, status=1).stdout)

    def test_the_arrays_of_a_template(self):
        own = "_ZZ1kILN2ns4KindE0EEvPiE"
        text = two_arrays(False)
        for name, symbol in [("a", "1a"), ("b", "1a_0")]:
            text = text.replace(f" {name}[", f" {own}{symbol}[").replace(
                f" {name};", f" {own}{symbol};"
            )
        (finding,) = self.launch(self.ptx(text), "--layout", self.write(layout("a_2")), status=1)[
            "findings"
        ]
        self.assertEqual((finding["code"], finding["buffers"]), ("wrong-lifetime", ["a", "a_2"]))

    def test_parts_of_dynamic_memory(self):
        body = store("pool", STORE) + "bar.sync 0;\n" + load("pool", LOAD)
        body += "add.u32 %r4, %own, 256;\n" + store("pool", 8, "%r4")
        parts = layout("pool_at_256")
        parts["buffers"][0]["name"] = "pool_at_0"
        args = self.ptx(kernel("k", body)), "--layout", self.write(parts)
        self.assertEqual(self.codes(*args), ["wrong-lifetime"])

    def test_what_differs_from_the_layout_is_an_error_at_its_line(self):
        for keys, flags, words in [
            ({"count": 32}, [], '"name": "b"'),
            ({"b": "bb"}, ["--kernel", "k"], '"name": "bb"'),
            ({"block": 128}, BLOCK, '"block"'),
        ]:
            (finding,) = self.launch(*self.args(**keys), *flags, status=1)["findings"]
            self.assertEqual(finding["code"], "layout-mismatch")
            text = (self.dir / finding["file"]).read_text().splitlines()
            self.assertIn(words, "".join(text[finding["line"] - 1 :][:2]))

    def test_a_layout_of_no_kernel_is_refused(self):
        args = self.ptx(exchange()), "--layout", self.write(layout())
        self.assertIn("no kernel uses the header", self.refused("simulate", *args))

    def test_the_layout_names_its_kernel_its_source_and_its_runs(self):
        guarded = "setp.ge.u32 %p, %t, %n;\n@%p bra end;\n" + store("a", STORE) + "end:\n"
        text = kernel("k", guarded + "bar.sync 0;\n" + store("b", 8), arrays=declare(a=200, b=256))
        self.ptx(text, text.replace(".entry k", ".entry twin"), name="src/k.ptx")
        runs = [{"args": {"1": "N"}, "grid": 2}, {"args": {"1": "N"}, "params": {"N": 51}}]
        keys = layout(source="..\\src\\k.ptx", kernel="k", runs=runs, params={"N": 50})
        keys["buffers"][0]["count"] = 50
        got = self.answer("simulate", "--layout", self.write(keys, "plans/k.smem.json"), status=1)
        verdicts = [(x["verdict"], x["recorded_blocks"]) for x in got["launches"]]
        self.assertEqual(verdicts, [("pass", 2), ("fail", 1)])
        self.smemplan("check", ".")
        said = self.smemplan("check", ".", "--simulate", status=1).stdout
        self.assertRegex(said, r"^k.cu:4: error: run 1: k: .*\[out-of-bounds\]\n")
        said = self.smemplan("check", ".", "--simulate", "--allow", "out-of-bounds").stdout
        self.assertRegex(said, r"^k.cu:4: note: accepted: ")

    def test_the_picture(self):
        done = self.smemplan("simulate", *self.args(barrier=False), "-f", "svg", status=1)
        classes = [g.get("class") for g in ElementTree.fromstring(done.stdout).findall(".//{*}g")]
        self.assertIn("accesses outside", classes)

    run_failing = test_out_of_memory.OutOfMemory.run_failing
    fail_each = test_out_of_memory.OutOfMemory.fail_each

    def test_each_allocation_fails_in_turn(self):
        self.fail_each("simulate", *self.args(barrier=False), status=1)
