"""The occupancy command. tests/unit holds the model against its references."""

from support import CliTest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


class OccupancyTest(CliTest):
    def row(self, flags, **options):
        return self.answer("occupancy", *flags.split(), **options)["targets"][0]

    def test_every_field(self):
        row = self.row("-t rtx3090 --threads 256 --dynamic 50496")
        self.assertEqual((row["target"], row["arch"]), ("RTX 3090", "sm_86"))
        self.assertEqual((row["fits"], row["needs_opt_in"], row["registers"]), (True, True, None))
        self.assertAlmostEqual(row["occupancy"].pop("fraction"), 1 / 6)
        self.assertEqual(
            row["occupancy"],
            {
                "blocks_per_sm": 1,
                "calculator_blocks_per_sm": 1,
                "warps_per_sm": 8,
                "limiters": ["shared_memory"],
                "resident_blocks": 82,
                "resident_exact": True,
                "max_bytes_same_blocks": 101376,
                "max_bytes_more_blocks": 50176,
                "max_registers_same_blocks": 255,
                "max_threads": 1024,
            },
        )

    def test_a_block_that_cannot_launch_says_what_would(self):
        for flags, limiter, field, want in [
            ("--threads 512 --registers 162", "registers", "max_threads", 384),
            ("--threads 1025", "warps", "max_threads", 1024),
            ("--threads 32 --dynamic 101377", "shared_memory", "max_bytes_more_blocks", 101376),
            ("--threads 32 --static 49153", "shared_memory", "max_bytes_more_blocks", None),
        ]:
            row = self.row(f"-t L4 {flags}", status=1)
            got = row["occupancy"]
            self.assertEqual((row["fits"], got["blocks_per_sm"]), (False, 0))
            self.assertEqual((got["limiters"], got[field]), ([limiter], want))

    def test_hopper_keeps_more_than_the_calculator_says_under_a_hint(self):
        for target, want in [("sm_90", (16, 8)), ("sm_100", (8, 8))]:
            got = self.row(f"-t {target} --threads 32 --dynamic 1024 --carveout 7")["occupancy"]
            self.assertEqual((got["blocks_per_sm"], got["calculator_blocks_per_sm"]), want)

    def test_every_named_target_must_launch(self):
        flags = ["--threads", 32, "--dynamic", 120_000]
        self.assertFalse(self.answer("occupancy", *flags, "-t", "A100,L4", status=1)["ok"])

    def test_with_no_target_and_no_gpu_one_of_seven_is_enough(self):
        flags = ["occupancy", "--threads", 32, "--dynamic"]
        rows = self.answer(*flags, 200_000, env=NO_GPU)["targets"]
        self.assertEqual(len(rows), 7)
        self.assertEqual([row["arch"] for row in rows if row["fits"]], ["sm_90", "sm_100"])
        self.smemplan(*flags, 300_000, env=NO_GPU, status=1)

    def test_a_sweeps_steps_agree_with_single_answers(self):
        base = {"threads": 192, "registers": 48, "dynamic": 9000}
        for axis, flag, ends in [
            ("threads", "threads", (1, 1024)),
            ("registers", "registers", (1, 255)),
            ("shared", "dynamic", (0, 101376)),
        ]:

            def ask(values, more=""):
                flags = " ".join(f"--{name} {value}" for name, value in values.items())
                return self.row(f"-t sm_86 {flags} {more}")

            sweep = ask(base, f"--sweep {axis}")["sweep"]
            steps = sweep["steps"]
            self.assertEqual((sweep["axis"], steps[0]["from"], steps[-1]["to"]), (axis, *ends))
            for step in steps:
                single = ask(base | {flag: step["to"]})["occupancy"]
                self.assertEqual(step["blocks_per_sm"], single["blocks_per_sm"])

    def test_bad_usage(self):
        self.assertIn("--threads", self.refused("occupancy", "-t", "T4"))
        self.assertIn("--threads", self.refused("occupancy", "-t", "T4", "--threads", 0))
        flags = ["occupancy", "-t", "T4", "--threads", 32]
        self.assertIn("registers", self.refused(*flags, "--sweep", "regs"))
        self.assertIn("--carveout", self.refused(*flags, "--carveout", 101))
        self.assertIn("--barriers", self.refused(*flags, "--barriers", 17))
