"""--ptxas against the driver's own attributes and occupancy, for kernels compiled here."""

import json
import subprocess

from gpu_support import ROOT, GpuTest


class PtxasTest(GpuTest):
    def call(self, *command):
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_a_log_gives_what_the_driver_says(self):
        source = ROOT / "tests/data/ptxas_kernels.cu"
        build = self.call(self.tool("nvcc"), f"-arch={self.arch}", "-Xptxas=-v", source, "-o", "k")
        self.write(build.stdout + build.stderr, "build.log")
        # Saved, so that the driver is not started again for each launch.
        device = self.write(self.device, "device.json")
        launches = [json.loads(line) for line in self.call(self.dir / "k").stdout.splitlines()]
        self.assertEqual(len(launches), 32)

        for driver in launches:
            flags = ["--threads", driver["threads"], "--dynamic", driver["dynamic_bytes"]]
            flags += ["-t", device, "--ptxas", "build.log", "--kernel", driver["kernel"]]
            with self.subTest(**driver):
                got = self.answer("occupancy", *flags, status=int(driver["blocks"] == 0))
                usage, occupancy = got["targets"][0]["ptxas"], got["targets"][0]["occupancy"]
                for figure in ("registers", "static_bytes", "stack_bytes"):
                    self.assertEqual(usage[figure], driver[figure], figure)
                self.assertEqual(occupancy["calculator_blocks_per_sm"], driver["blocks"])
                self.assertEqual(occupancy["max_threads"], driver["max_threads"])

        driver = next(each for each in launches if each["kernel"] == "tiled_static")
        arena = {"name": "arena", "type": "float", "count": 2048}
        layout = {"storage": "static", "block": driver["threads"], "buffers": [arena]}
        flags = ["--ptxas", "build.log", "--kernel", "tiled_static"]
        plan = self.plan(layout, *flags, target="native")
        self.assertEqual(plan["static_bytes"] + plan["bytes"], driver["static_bytes"])
        self.assertEqual(plan["occupancy"]["calculator_blocks_per_sm"], driver["blocks"])
