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
        self.assertEqual((len(archs), len(listed)), (21, 21 + len(products)))
        for want in archs:
            got = listed[want["arch"]]
            self.assertEqual(got["max_cluster_size"] > 1, want.pop("clusters"))
            self.assertEqual({key: got[key] for key in want}, want)
        for want in products:
            names = [want["name"], *want["driver_names"]]
            of_the_card = {key: want[key] for key in ("name", "sm_count")}
            for got in self.answer("device", "--list", "-t", ",".join(names))["targets"]:
                self.assertEqual(
                    bool(got.pop("resident_clusters", None)), want["name"] == "H100 SXM"
                )
                self.assertEqual(got, listed[want["arch"]] | of_the_card)

    def names(self, text):
        return [each["name"] for each in self.answer("device", "--list", "-t", text)["targets"]]

    def test_lists_as_build_files_spell_them(self):
        for text, want in {
            "80-real;90a-real;90a-virtual;": "sm_80 sm_90a",
            "8.0 8.6  9.0+PTX": "sm_80 sm_86 sm_90",
            "7.5;8.6+PTX,T4": "sm_75 sm_86 T4",
            "Ampere;Hopper": "sm_80 sm_86 sm_90",
            "all-major": "sm_50 sm_60 sm_70 sm_80 sm_90 sm_100 sm_110 sm_120",
            "A100; L4": "A100 L4",
        }.items():
            self.assertEqual(self.names(text), want.split())
        for text, wrong in {"80;9x": "9x", "sm_80,": "", ";": "", "8.0 RTX": "8.0 RTX"}.items():
            self.assertIn(f"unknown target '{wrong}'", self.refused("device", "-t", text))

    def test_a_mig_slice_has_no_count_of_sms(self):
        got = self.device("NVIDIA H100 80GB HBM3 MIG 1g.10gb")
        self.assertEqual(got, self.device("sm_90") | {"name": "H100 SXM MIG 1g.10gb"})

    def test_a_hint_never_crosses_generations(self):
        for name in (
            *("RTX 2050 Ti", "RTX 2050", "GTX 1060", "RTX 4000", "RTX 6000", "Quadro RTX 5000"),
            *("RTX A2000", "Titan X", "Titan Xp", "M60", "A200", "B100", "P4", "T400", "K80"),
            *("Jetson Nano", "RTX 5000 Max", "RTX PRO 5000"),
        ):
            self.assertNotIn("did you mean", self.refused("device", "-t", name))

    def test_spellings(self):
        spellings = {
            "sm_86": ["sm86", "SM_86", "sm-86", "sm 86", "8.6", "86", "compute_86", " sm_86 "],
            "sm_90a": ["sm_90a", "SM90A", "9.0a", "compute_90a"],
            "sm_100f": ["sm_100f", "10.0f"],
            "sm_120": ["12.0", "120"],
            "RTX 4090": ["rtx4090", "rtx-4090", "Rtx_4090", "4090", "NVIDIA GeForce RTX 4090"],
            "H100 SXM": ["H100", "h100sxm", "h100sxm5", "H100-SXM5-80GB", "NVIDIA H100 80GB HBM3"],
            "H100 PCIe": ["h100pcie", "NVIDIA H100 PCIe", "H100 80GB PCIe"],
            "A100": ["a100", "a100pcie", "NVIDIA A100-SXM4-40GB", "NVIDIA A100 80GB PCIe"],
            "RTX A6000": ["A6000"],
            "RTX 6000 Ada": ["6000 ada"],
            "GTX 1080 Ti": ["1080ti"],
            "T4": ["Tesla T4", "teslat4"],
            "H200": ["h200nvl", "NvidiaH200"],
            "RTX PRO 6000 Blackwell": ["pro6000"],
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
            "H100 PCI": "did you mean 'H100 PCIe'",
            "RXT 3080": "did you mean 'RTX 3080'",
            "sn_86": "did you mean 'sm_86'",
            "natvie": "did you mean 'native'",
            "sm_91": "sm_90, sm_100, sm_103, sm_107, sm_110, sm_120, sm_121. ",
            "sm_101": "'sm_110'",
            "sm_86a": "did you mean 'sm_86'",
            "sm_90f": "starts with sm_100",
            "RTX 1080": "unknown target",
            "RTX 4090 Ti": "unknown target",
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
        absent = dict.fromkeys(["shared_per_block_oversized", "exclusive_tensor_columns"])
        self.assertEqual(self.device(self.saved(future)), future | absent | {"tensor_columns": 0})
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

    def test_saved_devices_of_one_name_keep_their_own_params(self):
        for file, sms in (("a.json", 132), ("b.json", 132), ("c.json", 114), ("copy.json", 114)):
            self.write({"name": "one GPU", "arch": "sm_90", "sm_count": sms}, f"gpus/{file}")
        targets = [{"target": "a.json", "params": {"N": 100}}, "b.json"]
        targets.append({"target": "c.json", "params": {"N": 300}})
        buffers = [{"name": "a", "type": "char", "count": "N"}]
        layout = self.write({"params": {"N": 1}, "targets": targets, "buffers": buffers}, "gpus/k")
        files = "gpus/a.json,./gpus/b.json,gpus/c.json,gpus/copy.json"
        planned = self.answer("plan", layout, "-t", files)["targets"]
        self.assertEqual([each["bytes"] for each in planned], [100, 1, 300, 300])

    def sizes_by_target(self, entries, targets):
        buffers = [{"name": "a", "type": "char", "count": "N"}]
        layout = self.write({"params": {"N": 1}, "targets": entries, "buffers": buffers}, "k")
        return [each["bytes"] for each in self.answer("plan", layout, "-t", targets)["targets"]]

    def test_a_copy_of_a_device_without_params_takes_none(self):
        for file, sms in (("a.json", 132), ("b.json", 114), ("copy.json", 114)):
            self.write({"name": "one GPU", "arch": "sm_90", "sm_count": sms}, file)
        entries = ["missing.json", {"target": "a.json", "params": {"N": 100}}, "b.json"]
        self.assertEqual(self.sizes_by_target(entries, "copy.json"), [1])

    def test_a_device_takes_the_params_of_its_own_product(self):
        self.write({"name": "NVIDIA H100 80GB HBM3", "arch": "sm_90"}, "sxm.json")
        self.write({"name": "NVIDIA H100 80GB HBM3 MIG 1g.10gb", "arch": "sm_90"}, "mig.json")
        pcie = {"target": "H100 PCIe", "params": {"N": 100}}
        for entry, targets in (("H100", "sxm.json,mig.json"), ("sxm.json", "H100,H200")):
            entries = [pcie, {"target": entry, "params": {"N": 200}}]
            self.assertEqual(self.sizes_by_target(entries, targets), [200, 100])

    def resident(self, device):
        flags = ["--threads", 128, "--cluster", 8, "--dynamic", 200000, "-f", "json"]
        done = self.smemplan("occupancy", "-t", self.saved(device), *flags)
        got = json.loads(done.stdout)["targets"][0]["occupancy"]
        return got["resident_blocks"], got["resident_exact"], "ignoring it" in done.stderr

    def test_it_remembers_its_clusters_unless_it_was_edited_to_another_chip(self):
        h100 = self.device("H100")
        self.assertEqual(self.resident(h100), (120, True, False))
        self.assertEqual(self.resident(h100 | {"sm_count": 114}), (112, False, True))
        self.assertEqual(self.resident(h100 | {"max_cluster_size": 17}), (128, False, True))
        self.assertEqual(self.resident(data("device_v1.json")), (128, False, False))

    def test_the_table_of_clusters_is_bounded(self):
        device = {"arch": "sm_90", "sm_count": 1, "max_cluster_size": 32}
        most = [[1] * 32] * 32
        self.assertEqual(
            self.device(self.saved(device | {"resident_clusters": most}))["resident_clusters"], most
        )
        for wrong in (
            [[1] * 33],
            [[1]] * 33,
            [],
            [[]],
            [[1, 1], [1]],
            [[-1]],
            [[2**21 + 1]],
            [1],
            1,
        ):
            said = self.refused("device", "-t", self.saved(device | {"resident_clusters": wrong}))
            self.assertRegex(said, "error: .*clusters")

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
