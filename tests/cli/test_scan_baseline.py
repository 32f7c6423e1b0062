"""`scan --baseline`. Every comparison is made against a binary and against its saved scan."""

import random
from dataclasses import replace

from scan_support import (
    Kernel,
    ScanTest,
    built,
    cubin,
    fatbin,
    image,
    library,
    pick,
    ptx,
    static_library,
    triton_files,
    wheel,
)
from support import ROOT

K = Kernel("_Z1kPf", registers=32, static=4000)


class Baseline(ScanTest):
    def changes(self, old, new, *flags, status=0, keys=("field", "before", "after")):
        self.write_all({"old/lib": old, "new/lib": new})
        self.smemplan("scan", "old/lib", "-o", "old.json")
        of_binary, of_json = (
            self.answer("scan", "new/lib", "--baseline", baseline, *flags, status=status)
            for baseline in ("old/lib", "old.json")
        )
        self.assertEqual(pick(of_binary["changes"], *keys), pick(of_json["changes"], *keys))
        self.assertEqual("regression" in pick(of_binary["findings"], "code"), status == 1)
        return pick(of_binary["changes"], *keys)

    def changed(self, *flags, status=0, **figures):
        return self.changes(cubin(86, K), cubin(86, replace(K, **figures)), *flags, status=status)

    def test_what_fails(self):
        self.assertEqual(self.changed(), [])
        lost = [("static_bytes", 4000, 40000), ("blocks_per_sm", 6, 2)]
        self.assertEqual(self.changed(static=40000, status=1), lost)
        self.assertEqual(self.changed("--fail-on", "none", static=40000), lost)
        self.assertEqual(self.changed(stack=8, status=1), [("stack_bytes", 0, 8)])
        self.assertEqual(self.changed(stack=-1, status=1), [("stack_bytes", 0, None)])
        self.changed("--fail-on", "registers,shared", stack=8)
        for word, figure in [("registers", {"registers": 33}), ("shared", {"static": 4001})]:
            self.assertEqual(len(self.changed(**figure)), 1)
            self.changed("--fail-on", word, **figure, status=1)
        self.changed("--fail-on", "registers,shared", registers=31, static=1)

    def test_both_builds_get_the_same_assumption(self):
        self.assertEqual(self.changed(bounds=1024), [("max_threads", None, 1024)])

    def test_smaller_blocks_are_no_loss(self):
        old, new = (cubin(86, replace(K, bounds=threads)) for threads in (128, 256))
        self.assertIn(("blocks_per_sm", 12, 6), self.changes(old, new))
        self.assertIn(
            ("warps_per_sm", 48, 32),
            self.changes(old, cubin(86, replace(K, bounds=1024)), status=1),
        )

    def test_a_saved_scan_keeps_its_launch(self):
        self.smemplan("scan", self.write(cubin(86, K), "a"), "--dynamic", 20000, "-o", "a.json")
        self.assertEqual(self.answer("scan", "a", "--baseline", "a.json")["changes"], [])
        found = self.answer("scan", "a", "--baseline", "a.json", "--dynamic", 40000, status=1)
        self.assertEqual(pick(found["changes"], "field"), ["dynamic_bytes", "blocks_per_sm"])

    def test_kernels_that_came_and_went(self):
        old, new = cubin(86, K, Kernel("gone")), cubin(86, Kernel("fresh"), K)
        found = self.changes(old, new, keys=("name", "field", "before", "after"))
        self.assertEqual(
            found, [("fresh", "present", False, True), ("gone", "present", True, False)]
        )
        self.assertEqual(self.changes(old, new, "--kernel", "k"), [])

    def test_targets_rule_out_the_same_builds_on_both_sides(self):
        old, new = built("75 80 86", K), built("75 80 86", replace(K, static=40000))
        found = self.changes(old, new, "-t", "sm_86,sm_89", status=1, keys=("arch", "target"))
        self.assertEqual(found, [("sm_86", None), ("sm_86", "sm_86"), ("sm_86", "sm_89")])

    def test_a_target_that_picks_another_architecture(self):
        heavy = replace(K, registers=128)
        both = library(fatbin(image(80, heavy), image(86, K)))
        keys = ("field", "target", "before", "after")
        lost = [("arch", "sm_89", 86, 80), ("registers", None, 32, 128)]
        lost += [("blocks_per_sm", "sm_89", 6, 2)]
        for old in (built("86", K), both):
            for targets in ("sm_89", "sm_80,sm_89"):
                found = self.changes(old, built("80", heavy), "-t", targets, status=1, keys=keys)
                self.assertEqual(found, lost)
        found = self.answer("scan", "new/lib", "--baseline", "old/lib", "-t", targets, status=1)
        self.assertEqual(pick(found["findings"], "targets"), [["sm_89"]])
        gained = self.changes(built("80", heavy), both, "-t", "sm_89")
        self.assertEqual(gained, [(field, new, old) for field, _, old, new in lost])

    def test_a_build_that_another_fatbin_outranks_still_pairs(self):
        both = library(fatbin(image(80, K)), fatbin(image(86, K)))
        self.assertEqual(self.changes(both, both, "-t", "sm_86"), [])

    def test_names_that_move(self):
        pairs = [
            ("_ZN15_GLOBAL__N__aaa1kEv", "_ZN15_GLOBAL__N__bbb1kEv"),
            ("__nv_static_3__aaa__Z1kv", "__nv_static_3__bbb__Z1kv"),
            ("_Z1kIN13_INTERNAL_aaa1TEEvv", "_Z1kIN13_INTERNAL_bbb1TEEvv"),
            ("_Z1kPf", "_Z1kPfi"),
        ]
        for old, new in pairs:
            found = self.changes(cubin(90, Kernel(old, 30)), cubin("90a", Kernel(new, 31)))
            self.assertEqual(found, [("registers", 30, 31)], old)

    def test_shuffled_namesakes_pair_with_themselves(self):
        dice = random.Random(4)

        def overloads(tag, registers):
            kernels = [Kernel(f"_ZN15_GLOBAL__N__{tag}1kE{t}", n) for t, n in registers.items()]
            return cubin(86, *dice.sample(kernels, len(kernels)))

        for _ in range(4):
            old = dict(zip("cdfils", dice.sample(range(16, 40), 6), strict=True))
            new = old | {kind: dice.randrange(16, 40) for kind in dice.sample(sorted(old), 3)}
            found = self.changes(
                overloads("aaa", old), overloads("bbb", new), keys=("before", "after")
            )
            self.assertCountEqual(found, [(old[t], new[t]) for t in old if old[t] != new[t]])

    def test_tritons_variants(self):
        def cache(**sizes):
            return wheel(
                {
                    k: v
                    for name, size in sizes.items()
                    for k, v in triton_files(name, shared=size).items()
                }
            )

        found = self.changes(cache(A=100, B=200), cache(C=300, D=200, E=150))
        self.assertEqual(found, [("dynamic_bytes", 100, 150), ("present", False, True)])

    def test_a_bad_baseline_is_no_pass(self):
        self.write(cubin(86, K), "a")
        kernel = {"name": "k", "mangled": "k", "file": "a"}
        cases = [({}, "not a scan"), ("{", "error"), ({"version": 2, "kernels": []}, "version 2")]
        cases += [({"kernels": []}, "no CUDA kernel"), ({"kernels": [1]}, "'name'")]
        cases += [({"kernels": [kernel | {key: "x"}]}, key) for key in ("arch", "registers")]
        for baseline, words in cases:
            said = self.smemplan("scan", "a", "--baseline", self.write(baseline, "b"), status=2)
            self.assertIn(words, said.stderr)
            self.assertNotIn("no regressions", said.stdout)
        self.assertIn("--baseline", self.refused("scan", "a", "--fail-on", "stack"))
        self.refused("scan", "a", "--baseline", "a", "--fail-on", "none,stack")


class Gates(ScanTest):
    """What a comparison of figures alone would let through, or invent."""

    def errors(self, old, new, *flags, saved_with=()):
        self.write_all({"old/lib": old, "new/lib": new})
        self.smemplan("scan", "old/lib", "-o", "old.json", *saved_with)
        found = []
        for baseline in ["old.json"] + ["old/lib"] * (not saved_with):
            answer = self.answer("scan", "new/lib", "--baseline", baseline, *flags, status=(0, 1))
            errors = [f for f in answer["findings"] if f["severity"] == "error"]
            self.assertEqual(answer["ok"], not errors)
            found.append(pick(errors, "code", "targets"))
        self.assertEqual(found[0], found[-1])
        return found[0]

    def test_nothing_is_paired(self):
        old, new = cubin(86, K), cubin(86, Kernel("other"))
        self.assertEqual(self.errors(old, new), [("not-judged", [])])
        self.assertEqual(self.errors(old, new, "--fail-on", "none"), [])

    def test_figures_that_are_not_final(self):
        unlinked = library(fatbin(image(80, K, linked=False)), section="__nv_relfatbin")
        for old, new in ((unlinked, built("80", K)), (built("80", K), unlinked)):
            self.assertEqual(self.errors(old, new), [("not-judged", [])])

    def test_lost_code(self):
        base, other = image(80, K), fatbin(image(80, Kernel("b")), image(90, Kernel("b")))
        old = library(fatbin(base, image(90, K), ptx(80, K)), other)
        for rest in ([ptx(80, K)], [], [image(90, replace(K, stub=True))]):
            new = library(fatbin(base, *rest), other)
            for flags in ([], ["-t", "sm_80,sm_90"], ["--fail-on", "registers"]):
                self.assertEqual(self.errors(old, new, *flags), [("regression", ["sm_90"])], flags)
            self.assertEqual(self.errors(old, new, "-t", "sm_80"), [])
            self.assertEqual(self.errors(old, new, "--fail-on", "none"), [])
            self.assertEqual(self.errors(new, old), [])
        lost = [("regression", ["sm_90"])]
        self.assertEqual(self.errors(fatbin(base, ptx(90, K)), fatbin(base)), lost)
        self.assertEqual(self.errors(built("80 86", K), built("80", K)), [])
        kept = {"a.so": built("80", K)}
        self.assertEqual(self.errors(wheel(kept | {"b.so": built("90", K)}), wheel(kept)), lost)

    def test_a_scan_that_was_saved_for_less(self):
        content = built("80 90", K, Kernel("b"))
        gap = [("not-judged", [])]
        for saved, same, more in [
            (["-t", "A100"], ["-t", "sm_80"], ["-t", "A100,H100"]),
            (["--kernel", "k"], ["--kernel", "k"], ["--kernel", "*"]),
        ]:
            for flags, wanted in ((saved, []), (same, []), (more, gap), ([], gap)):
                self.assertEqual(self.errors(content, content, *flags, saved_with=saved), wanted)

    def test_a_scan_that_failed_or_is_a_summary(self):
        self.write_all({"good": cubin(80, K), "cut": cubin(80, K)[:99]})
        for args, words in ((["cut"], "could not read all"), (["--summary"], "without --summary")):
            self.write(
                self.smemplan("scan", "good", *args, "-f", "json", status=(0, 2)).stdout, "b"
            )
            self.assertIn(words, self.smemplan("scan", "good", "--baseline", "b", status=2).stderr)

    def test_libraries_pair_with_themselves(self):
        light, heavy = built("80", K), built("80", replace(K, registers=128))
        worse = [("regression", ["sm_80"])]
        cases = [
            ({"x_cuda118.so": light}, {"x_cuda130.so": heavy}, []),
            ({}, {"new.so": heavy}, []),
            ({"a/_C.so": light, "b/_C.so": heavy}, {"a/_C.so": heavy, "b/_C.so": light}, worse),
            ({"libx-0123abcd.so.1": light}, {"libx-4567cdef.so.2": heavy}, worse),
            ({"before.so": light}, {"renamed.so": heavy}, worse),
        ]
        for old, new, wanted in cases:
            old, new = (wheel(side | {"x_cuda128.so": light}) for side in (old, new))
            self.assertEqual(self.errors(old, new), wanted)

    def test_a_scan_of_release_0_2(self):
        saved = ROOT / "tests/data/release-0.2/scan.json"

        def package(archs, kernel):
            objects = static_library({"b.o": built("80 90", Kernel("b"))})
            return self.write(wheel({"p/_C.so": built(archs, kernel), "p/b.a": objects}), "p.whl")

        self.assertEqual(
            self.answer("scan", package("80 90", K), "--baseline", saved)["changes"], []
        )
        for worse in (("80", K), ("80 90", replace(K, stack=8))):
            found = self.answer("scan", package(*worse), "--baseline", saved, status=1)
            self.assertEqual(set(pick(found["findings"], "code")), {"regression"})
