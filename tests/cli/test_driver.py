"""How the program meets the driver: absent, old, odd, and failing at every call."""

import os
import re
import shutil
import subprocess
import unittest

from support import CliTest
from verify_support import FakeGpuTest, every_probe, not_passed, one_buffer, probes_of

RELEASES = {"cuMemFree", "cuEventDestroy", "cuModuleUnload", "cuDevicePrimaryCtxRelease"}
FEW_CALLS = "largest_cluster=2"
UNKNOWN, OUT_OF_MEMORY, INVALID_VALUE = 999, 2, 1


class NoGpu(CliTest):
    def test_the_real_program_says_what_is_missing(self):
        for command in (["device"], ["verify", self.write(one_buffer(1))]):
            done = self.smemplan(*command, env={"CUDA_VISIBLE_DEVICES": ""}, status=3)
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, "no NVIDIA driver|finds no GPU|too old|without CUDA")

    def test_a_bad_file_is_reported_before_a_missing_gpu(self):
        self.assertIn("k.smem.json:1:", self.refused("verify", self.write("{")))


class Devices(FakeGpuTest):
    def device(self, fake, *args):
        return self.answer("device", *args, env={"FAKE_CUDA": fake})

    def test_each_lack_has_its_message(self):
        name = self.write(one_buffer(1))
        for fake, target, words in (
            ("driver=0", "native", "no NVIDIA driver is installed"),
            ("driver=11080", "native", "too old: it supports CUDA 11.8"),
            ("newest_function=11999", "native", "too old: it lacks cuTensorMapEncodeTiled"),
            ("devices=0", "native", "finds no GPU"),
            ("devices=2", "native:2", "there is no GPU 2"),
        ):
            for command in (["device"], ["verify", name]):
                with self.subTest((fake, command)):
                    done = self.smemplan(*command, "-t", target, env={"FAKE_CUDA": fake}, status=3)
                    self.assertIn(words, done.stderr)
        self.smemplan("verify", name, "-t", "sm_90", env={"FAKE_CUDA": "devices=0"}, status=3)

    def test_limits_come_from_the_driver(self):
        device = self.device("arch=86 optin=90000")
        self.assertEqual((device["name"], device["arch"]), ("Fake GPU 0", "sm_86"))
        self.assertEqual(device["shared_per_block_optin"], 90000)
        self.assertEqual(device["reserved_shared_per_block"], 1024)

    def test_verify_runs_on_the_gpu_that_is_named(self):
        name = self.write(one_buffer(1))
        result = self.answer("verify", name, "-t", "native:1", env={"FAKE_CUDA": "devices=2"})
        self.assertEqual(result["device"]["name"], "Fake GPU 1")

    def test_an_architecture_that_the_table_lacks(self):
        fake = "arch=130 like=90 shared_per_sm=200704 optin=199680"
        device = self.device(fake)
        self.assertEqual((device["arch"], device["carveouts_kib"][-2:]), ("sm_130", [100, 196]))
        self.assertEqual(not_passed(self.verify(one_buffer(190000), fake=fake)), {})
        saved = self.write(device, "gpu.json")
        self.assertEqual(not_passed(self.verify(one_buffer(190000), "-t", saved, fake=fake)), {})

    def test_a_gpu_older_than_the_probes(self):
        name = self.write(one_buffer(1))
        done = self.smemplan("verify", name, env={"FAKE_CUDA": "arch=37 like=50"}, status=3)
        self.assertIn(".target is too high", done.stderr)

    def test_nothing_starts_the_driver_unasked(self):
        name = self.write(one_buffer(1, targets=["sm_90"]))
        log = self.dir / "calls"
        for command in (
            ["plan", name],
            ["check", name],
            ["header", self.write(one_buffer(1), "bare.smem.json")],
            ["fit", self.write(one_buffer("N", params={"N": 1}), "n.json"), "--vary=N=1,2", "-tT4"],
            ["occupancy", "--threads", "32", "-t", "H100"],
            ["device", "--list"],
        ):
            self.smemplan(*command, env={"FAKE_CUDA_LOG": str(log)})
            self.assertFalse(log.exists(), command)
        self.smemplan("plan", name, "-t", "native", env={"FAKE_CUDA_LOG": str(log)})
        self.assertNotIn("Ctx", log.read_text())

    def test_a_local_gpu_is_asked_for_its_clusters(self):
        """The fake answers from measured launches, and the table from the chip's groups of SMs."""
        asked, built_in = self.device(""), self.answer("device", "-t", "H100")
        self.assertEqual(asked, built_in | {"name": "Fake GPU 0"})
        small = self.device("largest_cluster=12")
        self.assertEqual((small["max_cluster_size"], len(small["resident_clusters"][0])), (12, 12))
        layout = self.write(one_buffer(200000, cluster=8, targets=["native"]))
        for command in (
            ["plan", layout],
            ["occupancy", "--threads=32", "--dynamic=200K", "--cluster=8"],
        ):
            got = self.answer(*command)["targets"][0]["occupancy"]
            self.assertEqual((got["resident_blocks"], got["resident_exact"]), (120, True))


class FailingCalls(FakeGpuTest):
    def calls_of(self, *command):
        self.smemplan(*command, env={"FAKE_CUDA": FEW_CALLS, "FAKE_CUDA_LOG": "calls"})
        return list(enumerate((self.dir / "calls").read_text().split(), 1))

    def fail_call(self, command, number, code, status):
        env = {"FAKE_CUDA": f"{FEW_CALLS} fail_call={number} fail_with={code}"}
        return self.smemplan(*command, env=env, status=status)

    def fail_each(self, layout):
        command = ["verify", self.write(layout), "-f", "json"]
        calls = self.calls_of(*command)
        self.assertGreater(len(calls), 100)
        for number, name in calls:
            with self.subTest((number, name)):
                done = self.fail_call(command, number, UNKNOWN, (0, 3) if name in RELEASES else 3)
                if done.returncode == 3:
                    self.assertEqual(done.stdout, "")
                    self.assertIn(f"{name.removesuffix('ByVersion')} failed: the fake", done.stderr)

    def test_every_call_of_every_probe(self):
        self.fail_each(every_probe())

    def test_every_call_with_static_storage(self):
        self.fail_each(one_buffer(64, storage="static"))

    def test_a_refusal_out_of_turn_is_never_taken_for_a_pass(self):
        command = ["verify", self.write(every_probe())]
        launches = [n for n, name in self.calls_of(*command) if name == "cuLaunchKernelEx"]
        for code in (INVALID_VALUE, OUT_OF_MEMORY):
            passed = 0
            for number in launches:
                text = self.fail_call(command, number, code, (0, 1, 3)).stdout
                passed += "9 probes passed" in text
            # Refused anyway: without the opt-in, one byte too many and the plan itself; and a
            # cooperative grid of one cluster too many.
            self.assertEqual(passed, 3 if code == INVALID_VALUE else 0)

    def test_a_kernel_that_does_nothing_does_not_pass(self):
        name = self.write(every_probe())
        for kernel, probe in enumerate(["limit", "cluster", "integrity", "banks", "banks"]):
            env = {"FAKE_CUDA": f"idle_kernel={kernel}"}
            result = self.answer("verify", name, env=env, status=(0, 1))
            self.assertIn(probe, not_passed(probes_of(result)))

    def test_a_gpu_that_cannot_be_asked_for_its_clusters_is_still_saved(self):
        calls = self.calls_of("device")
        context = next(n for n, name in calls if name == "cuDevicePrimaryCtxRetain")
        for number, name in calls[context - 1 :]:
            if name not in RELEASES:
                done = self.fail_call(["device", "-f", "json"], number, UNKNOWN, 0)
                self.assertRegex(done.stderr, f"warning: cannot ask .* {name} failed")
                self.assertNotIn("resident_clusters", done.stdout)

    def test_an_error_that_the_driver_cannot_name(self):
        number = next(n for n, name in self.calls_of("device") if name == "cuDeviceGet")
        self.assertIn("error 1234", self.fail_call(["device"], number, 1234, 3).stderr)


class Ptx(FakeGpuTest):
    """What the driver would be given, through the toolkit's own assembler."""

    def assemble(self, layout, arch):
        home = os.environ.get("CUDA_HOME") or "/usr/local/cuda"
        ptxas = shutil.which("ptxas", path=f"{home}/bin") or shutil.which("ptxas")
        if not ptxas:
            self.skipTest("ptxas is not installed")
        env = {"FAKE_CUDA_PTX": ".", "FAKE_CUDA": f"arch={arch[3:].rstrip('a')}"}
        self.smemplan("verify", self.write(layout), env=env)
        logs = []
        for path in sorted(self.dir.glob("*.ptx")):
            # The oldest version that a driver can ask for.
            path.write_text(re.sub(r"\.version .*", ".version 8.0", path.read_text()))
            limit = f"-maxrregcount={path.stem.split('-')[1]}"
            command = [ptxas, "-v", f"-arch={arch}", limit, path, "-o", self.dir / "cubin"]
            logs.append(subprocess.run(command, capture_output=True, text=True).stderr)
            path.unlink()
        return logs

    def test_every_probe_assembles(self):
        logs = self.assemble(every_probe(), "sm_90")
        self.assertEqual([bool(re.search(r"Used \d+ registers", log)) for log in logs], [True] * 7)

    def test_the_replica_has_exactly_the_plans_resources(self):
        for arch, registers in (("sm_75", 33), ("sm_80", 255), ("sm_86", 97), ("sm_90", 168)):
            layout = one_buffer(8, align=128, registers=registers, barriers=5, static_bytes=17)
            log = self.assemble(layout, arch)[0]
            self.assertRegex(
                log, rf"Used {registers} registers(, used 5 barriers)?,.* 128 bytes smem"
            )

    def test_a_large_static_arena(self):
        logs = self.assemble(one_buffer(100000, storage="static", targets=["sm_90a"]), "sm_90a")
        self.assertIn("100000 bytes smem", logs[0])


if __name__ == "__main__":
    unittest.main()
