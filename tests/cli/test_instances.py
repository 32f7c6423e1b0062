"""`template` and `instances` in `plan`, and the launch keys that go with them."""

from support import CliTest

TEMPLATE = {
    "types": {"T": "half"},
    "params": {"BM": 64, "BN": "2 * BM", "STAGES": 1},
    "template": ["T", "BM"],
    "instances": [{"T": "float"}, {"T": "double", "BM": 128}],
    "buffers": [{"name": "a", "type": "T", "shape": ["BM", "BN"], "stages": "STAGES"}],
}


class Instances(CliTest):
    def targets(self, layout, *args, status):
        return self.answer("plan", self.write(layout), *args, status=status)["targets"]

    def test_each_instance_is_planned_for_each_target(self):
        targets = self.targets(TEMPLATE, "-t", "sm_80,sm_90", status=1)
        self.assertEqual(
            [(t["instance"], t["target"], t["types"]["T"], t["bytes"], t["fits"]) for t in targets],
            [
                (instance, target, name, size, instance != 1)
                for instance, name, size in [
                    (None, "half", 16384),
                    (0, "float", 32768),
                    (1, "double", 262144),
                ]
                for target in ("sm_80", "sm_90")
            ],
        )

    def test_an_instance_is_laid_over_a_targets_params_and_over_flags(self):
        layout = TEMPLATE | {"targets": [{"target": "sm_90", "params": {"BM": 8, "STAGES": 2}}]}
        for flags, sizes in [
            ((), [(8, 2), (8, 2), (128, 2)]),
            (("-D", "BM=4"), [(4, 2), (4, 2), (128, 2)]),
        ]:
            targets = self.targets(layout, *flags, status=1)
            self.assertEqual([(t["params"]["BM"], t["params"]["STAGES"]) for t in targets], sizes)

    def test_the_text_and_the_picture_name_the_instance_that_fails(self):
        for form in ("text", "svg"):
            done = self.smemplan(self.write(TEMPLATE), "-t", "sm_90", "-f", form, status=1)
            shown = " ".join(done.stdout.replace("&lt;", "<").replace("&gt;", ">").split())
            self.assertIn("at most 256 threads; problems in 1 of 2 instances", shown)
            self.assertRegex(shown, "<double, 128>.* needs 262,144 bytes")
        fine = self.write(TEMPLATE | {"instances": [{"BM": 32}]})
        self.assertIn(
            "at most 256 threads; 1 instance ok\n", self.smemplan(fine, "-t", "sm_90").stdout
        )

    def test_an_error_in_an_instance_says_which(self):
        said = self.refused(self.write(TEMPLATE | {"instances": [{}, {"BM": -1}]}), "-t", "sm_90")
        self.assertIn("cannot be negative", said)
        self.assertIn("that is with the values of instance 1", said)

    def test_bad_values_name_the_key_and_the_rule(self):
        for keys, words in [
            ({"template": "T"}, "'template' must be a list"),
            ({"template": ["T", "BK"]}, "'BK' is in 'template', but not under 'params' or 'types'"),
            ({"template": ["T", "T"]}, "listed twice in 'template'"),
            ({"template": []}, "'instances' needs 'template'"),
            ({"types": {"T": "half", "BM": "int"}}, "both a param and a type"),
            ({"runtime": ["BM"]}, "both 'template' and 'runtime'"),
            ({"runtime": ["STAGES"], "instances": [{"BM": "STAGES"}]}, "'BM' is in 'template', so"),
            ({"instances": [["float", 64]]}, "an item of 'instances' must be an object"),
            ({"instances": [{"STAGES": 2}]}, "gives 'STAGES', which 'template' does not list"),
            ({"instances": [{"T": "flaot"}]}, "did you mean 'float'"),
            ({"instances": [{"T": "T"}]}, "'T' depends on itself"),
            ({"instances": [{"BM": "BN"}]}, "depends on itself"),
            ({"warpgroups": 240}, "'warpgroups' must be a list"),
            ({"warpgroups": [24, -8]}, "'warpgroups' is -8, but cannot be negative"),
            ({"cooperative": [1]}, "'cooperative' must be an integer or an expression"),
        ]:
            self.assertIn(words, self.refused(self.write(TEMPLATE | keys), "-t", "sm_90"))

    def test_limits_just_under_and_just_over(self):
        def arguments(count):
            names = [f"N{i}" for i in range(count)]
            return {"params": dict.fromkeys(names, 1), "template": names}

        def accesses(count):
            access = [{"index": ["warp"]}] * count
            return {
                "block": 64,
                "buffers": [{"name": "a", "type": "int", "count": 2, "access": access}],
            }

        for most, said, keys in [
            (64, "64", arguments),
            (256, "256", lambda n: arguments(1) | {"instances": [{}] * n}),
            (
                1998,
                "500,000",
                lambda n: (
                    arguments(1) | {"instances": [{}] * 249, "phases": list(map(str, range(n + 1)))}
                ),
            ),
            (8, "8", lambda n: {"block": 1024, "warpgroups": [0] * n}),
            (3125, "100,000", accesses),
        ]:
            self.smemplan(self.write({"buffers": []} | keys(most)), "-t", "sm_90")
            over = self.write({"buffers": []} | keys(most + 1))
            self.assertIn(f"limit of {said}", self.refused(over, "-t", "sm_90"))
