"""The built-in targets, their names, and saved device files."""

import json

from support import ROOT, CliTest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def data(name):
    return json.loads((ROOT / "tests/data" / name).read_text())


class DeviceTest(CliTest):
    def device(self, target):
        return self.answer("device", "-t", target)

    def saved(self, content):
        return self.write(content, "gpu.json")


class BuiltInTest(DeviceTest):
    def test_the_table_has_the_published_figures(self):
        listed = {each["name"]: each for each in self.answer("device", "--list")["targets"]}
        archs, products = data("archs.json"), data("gpus.json")
        self.assertEqual((len(archs), len(listed)), (20, 20 + len(products)))
        for want in archs:
            got = listed[want["arch"]]
            self.assertEqual(got["max_cluster_size"] > 1, want.pop("clusters"))
            self.assertEqual({key: got[key] for key in want}, want)
        for want in products:
            self.assertEqual(self.device(want["name"]), listed[want["arch"]] | want)

    def test_spellings(self):
        spellings = {
            "sm_86": ["sm86", "SM_86", "sm-86", "sm 86", "8.6", "86", "compute_86", " sm_86 "],
            "sm_90a": ["sm_90a", "SM90A", "9.0a", "compute_90a"],
            "sm_100f": ["sm_100f", "10.0f"],
            "sm_120": ["12.0", "120"],
            "RTX 4090": ["rtx4090", "rtx-4090", "Rtx_4090", "NVIDIA GeForce RTX 4090"],
            "H100 SXM": ["H100", "h100sxm", "H100-SXM5-80GB", "NVIDIA H100 80GB HBM3"],
            "H100 PCIe": ["h100pcie", "NVIDIA H100 PCIe", "H100 80GB PCIe"],
            "A100": ["a100", "NVIDIA A100-SXM4-40GB", "NVIDIA A100 80GB PCIe"],
            "T4": ["Tesla T4"],
            "A10": ["a10"],
            "GB10": ["NVIDIA GB10"],
        }
        for name, forms in spellings.items():
            got = self.answer("device", "--list", "-t", ",".join(forms))["targets"]
            self.assertEqual([each["name"] for each in got], [name] * len(forms))

    def test_a_suffix_is_in_the_name_and_not_in_the_arch(self):
        for name, arch, specific in [("sm_90a", "sm_90", True), ("sm_100f", "sm_100", False)]:
            got = self.device(name)
            self.assertEqual((got["arch"], got["arch_specific"]), (arch, specific))

    def test_wrong_names(self):
        for name, words in {
            "rtx4900": "did you mean 'RTX 4090'",
            "H1000": "did you mean 'H100",
            "natvie": "did you mean 'native'",
            "sm_91": "sm_90, sm_100, sm_103, sm_110, sm_120, sm_121. ",
            "sm_101": "'sm_110'",
            "sm_86a": "did you mean 'sm_86'",
            "sm_90f": "starts with sm_100",
            "H100 NVL": "unknown target",
            "RTX 3090 Ti": "unknown target",
            "NVIDIA": "unknown target",
            "8.60": "unknown target",
            "sm_" + "9" * 30: "unknown target",
            "x" * 500: "--list",
        }.items():
            self.assertIn(words, self.refused("device", "-t", name))

    def test_text(self):
        text = self.smemplan("device", "-t", "H100,sm_86").stdout
        self.assertRegex(text, r"(?s)H100 SXM.*opted in +232,448.*sm_86.*SMs +unknown.*101,376")
        listing = self.smemplan("device", "--list").stdout
        self.assertRegex(listing, r"RTX 4090 +sm_89 +128 +101,376")

    def test_the_default_is_the_local_gpu(self):
        self.assertEqual(self.smemplan("device", status=3, env=NO_GPU).stdout, "")

    def test_a_device_file_holds_one_target(self):
        self.assertIn("--list", self.refused("device", "-t", "T4,L4", "-f", "json"))


class SavedTest(DeviceTest):
    def test_what_is_written_reads_back_whole_and_with_no_warning(self):
        for want in [*self.answer("device", "--list")["targets"], self.device("sm_120a")]:
            done = self.smemplan("device", "-t", self.saved(want), "-f", "json")
            self.assertEqual((json.loads(done.stdout), done.stderr), (want, ""))

    def test_a_version_1_file_keeps_working(self):
        want = data("device_v1.json")
        got = self.device(ROOT / "tests/data/device_v1.json")
        self.assertEqual({key: got[key] for key in want}, want)

    def test_absent_fields_take_the_architectures(self):
        got = self.device(self.saved({"arch": "9.0a", "sm_count": 60}))
        self.assertEqual(got, self.device("sm_90a") | {"name": "gpu.json", "sm_count": 60})
        self.assertEqual(self.device(self.saved({"arch": "9.0", "name": ""}))["name"], "gpu.json")

    def test_a_future_architecture_needs_every_limit(self):
        future = data("device_v1.json") | {"arch": "sm_130", "shared_per_sm": 400_000}
        self.assertEqual(self.device(self.saved(future)), future)
        row = self.answer("occupancy", "-t", "gpu.json", "--threads", 32, "--dynamic", 98_000)
        self.assertEqual(row["targets"][0]["occupancy"]["blocks_per_sm"], 4)
        del future["shared_per_sm"]
        said = self.refused("device", "-t", self.saved(future))
        self.assertRegex(said, "gpu.json:4:10: error: sm_130 .* give 'shared_per_sm'\n")

    def test_a_limit_that_differs_is_used_with_a_warning(self):
        file = self.saved({"arch": "sm_86", "shared_per_block_optin": 65536})
        flags = ["-t", file, "--threads", 32, "--dynamic", 65537]
        said = self.smemplan("occupancy", *flags, status=1).stderr
        self.assertRegex(said, "warning: .*shared_per_block_optin 65,536.*101,376")

    def test_an_absurd_opt_in_limit_lets_no_block_outgrow_its_sm(self):
        file = self.saved({"arch": "sm_120", "shared_per_block_optin": 4294967297})
        layout = self.write({"buffers": [{"name": "a", "type": "char", "count": 101_377}]})
        done = self.smemplan("plan", layout, "-t", file, "-f", "json", status=1)
        self.assertIn("4,294,967,297", done.stderr)
        self.assertEqual(json.loads(done.stdout)["targets"][0]["spare_bytes"], -1)

    def test_a_layout_names_a_file_relative_to_itself(self):
        self.write({"name": "ours", "arch": "sm_80"}, "src/gpus/ours.json")
        layout = self.write({"targets": ["gpus/ours.json"], "buffers": []}, "src/k.smem.json")
        self.assertEqual(self.answer("plan", layout)["targets"][0]["target"], "ours")

    def test_a_name_stays_text(self):
        file = self.saved({"name": "a\x1b[2J\nb", "arch": "sm_80", "max_blocks_per_sm": 8})
        done = self.smemplan("device", "-t", file)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        self.assertEqual(self.device(file)["name"], "a\x1b[2J\nb")

    def test_every_limit_is_bounded(self):
        for key, value in data("device_v1.json").items():
            for wrong in (-1, 2**41, 1.5, []) if type(value) is int else ():
                said = self.refused("device", "-t", self.saved({"arch": "sm_90", key: wrong}))
                self.assertRegex(said, r"gpu.json:3:\d+: error: ")

    def test_bad_files(self):
        for content, words in [
            ("{", "error"),
            ([], "a device file"),
            ({}, "needs 'arch'"),
            ({"arch": "H100"}, "such as 'sm_90'"),
            ({"arch": 90}, "'arch'"),
            ({"arch": "sm_86a"}, "suffix"),
            ({"arch": "sm_90", "version": 2}, "version 1"),
            ({"arch": "sm_90", "name": 5}, "'name'"),
            ({"arch": "sm_90", "sm_cuont": 1}, "did you mean 'sm_count'"),
            ({"arch": "sm_90", "shared_granularity": 0}, "from 16 to 65,536, not 0"),
            ({"arch": "sm_90", "max_block_dims": [1, 1]}, "three"),
            ({"arch": "sm_90", "carveouts_kib": [8, 8]}, "ascending"),
            ({"arch": "sm_90", "carveouts_kib": [*range(17)]}, "at most 16"),
        ]:
            self.assertIn(words, self.refused("device", "-t", self.saved(content)))
        self.assertIn("absent.json", self.refused("device", "-t", "absent.json"))
