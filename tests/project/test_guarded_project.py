"""A project as a user would lay it out, in which `check . --simulate` catches each mistake."""

import json
import re
import shutil

from project_support import needs, run
from support import BINARY, ROOT, CliTest

KERNEL = """\
#pragma once
#include "smooth_smem.h"
#define TILE 256

__global__ void smooth(const float *in, float *out)
{
    SMOOTH_SMEM_DECLARE(smem);
    float *raw = smooth_raw(smem), *mean = smooth_mean(smem), *edge = smooth_edge(smem);
    int t = threadIdx.x;
    raw[t] = in[t];
    __syncthreads(); // filled
    mean[t] = raw[t] + raw[(t + 1) % TILE];
    __syncthreads(); // averaged
    edge[t] = mean[t] - mean[t ^ 64];
    __syncthreads();
    out[t] = edge[t ^ 32];
}
"""
PROGRAM = """\
#include "kernels/smooth.cuh"

int main()
{
    float *in, *out;
    cudaMalloc(&in, 1024 * sizeof(float));
    cudaMalloc(&out, 1024 * sizeof(float));
    cudaMemset(in, 0, 1024 * sizeof(float));
    smooth<<<1, SMOOTH_THREADS, SMOOTH_LAUNCH_BYTES>>>(in, out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
"""
LAYOUT = """\
{
  "header": "../include/kernels/smooth_smem.h",
  "kernel": "smooth",
  "source": "../tests/smooth_test.cu",
  "targets": ["A100"],
  "params": {"TILE": 256},
  "block": "TILE",
  "phases": ["fill", "average", "edges", "write"],
  "buffers": [
    {"name": "raw", "type": "float", "count": "TILE", "live": "fill..average"},
    {"name": "mean", "type": "float", "count": "TILE", "live": "average..edges"},
    {"name": "edge", "type": "float", "count": "TILE", "live": "edges..write"}
  ]
}
"""
CUH, CU, JSON = "include/kernels/smooth.cuh", "tests/smooth_test.cu", "layouts/smooth.smem.json"
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(smooth CUDA)
enable_testing()
find_package(smemplan REQUIRED)
add_executable(smooth_test tests/smooth_test.cu)
target_include_directories(smooth_test PRIVATE include)
smemplan_add_simulation(smooth_test LAYOUTS layouts)
"""


@needs("nvcc")
class Guarded(CliTest):
    def setUp(self):
        super().setUp()
        self.dir /= "my project"
        for name, text in {CUH: KERNEL, CU: PROGRAM, JSON: LAYOUT}.items():
            self.write(text, name)
        self.smemplan("header", JSON)

    def edit(self, name, old, new):
        text = (self.dir / name).read_text()
        self.assertIn(old, text)
        self.write(text.replace(old, new), name)

    def check(self, *flags, status):
        return self.smemplan(
            "check", ".", "--simulate", "--nvcc-flags=-Iinclude", *flags, status=status
        )

    def assert_caught(self, code, name, words):
        """An error with this code stands at the line of that file which has these words."""
        (file,) = json.loads(self.check("-f", "json", status=1).stdout)["files"]
        lines = [
            (self.dir / found["file"]).read_text().splitlines()[found["line"] - 1]
            for found in file["findings"]
            if (found["code"], found["severity"]) == (code, "error")
            and (self.dir / found["file"]).samefile(self.dir / name)
        ]
        self.assertTrue(any(re.search(words, line) for line in lines), file["findings"])

    def test_all_is_well_and_nothing_is_written(self):
        before = sorted(self.dir.rglob("*"))
        done = self.check(status=0)
        self.assertEqual((done.stdout, done.stderr, sorted(self.dir.rglob("*"))), ("", "", before))

    def test_a_wrong_lifetime(self):
        self.edit(JSON, '"live": "fill..average"', '"live": "fill"')
        self.edit(JSON, '"live": "edges..write"', '"live": "fill..write"')
        self.smemplan("header", JSON)
        self.assert_caught("wrong-lifetime", CUH, r"mean\[t\] = raw")

    def test_a_lost_barrier(self):
        self.edit(CUH, "__syncthreads(); // filled", "")
        self.assert_caught("race", CUH, r"raw\[t\]")

    def test_an_index_past_its_buffer(self):
        self.edit(CUH, "mean[t ^ 64]", "mean[t + 300]")
        self.assert_caught("out-of-bounds", CUH, r"t \+ 300")

    def test_too_few_launch_bytes(self):
        self.edit(CU, "SMOOTH_LAUNCH_BYTES", "1024")
        self.assert_caught("layout-mismatch", CU, "<<<")
        self.assert_caught("out-of-bounds", CUH, r"\[t\] =")

    def test_launch_bytes_that_are_typed_out_and_right(self):
        self.edit(CU, "SMOOTH_LAUNCH_BYTES", "2048")
        self.check(status=0)

    def test_another_block_size(self):
        self.edit(CU, "SMOOTH_THREADS", "128")
        self.assert_caught("layout-mismatch", CU, "<<<1, 128")

    def test_a_stale_header(self):
        self.edit(JSON, '"mean", "type": "float"', '"mean", "align": 64, "type": "float"')
        self.assert_caught("stale-header", JSON, ".")

    def test_a_macro_that_has_drifted(self):
        self.edit(CUH, "#define TILE 256", "#define TILE 128")
        self.assert_caught("layout-mismatch", CUH, "#define TILE")

    def test_sources_as_windows_saves_them(self):
        self.edit(CUH, "__syncthreads(); // filled", "")
        wanted = self.check(status=1).stdout
        for name in (CUH, CU, JSON, "include/kernels/smooth_smem.h"):
            self.write("\ufeff" + (self.dir / name).read_text().replace("\n", "\r\n"), name)
        self.assertEqual(self.check(status=1).stdout, wanted)

    @needs("cmake", "make")
    def test_cmake_adds_it_as_a_test(self):
        self.write(CMAKE, "CMakeLists.txt")
        found = f"-Dsmemplan_DIR={ROOT / 'share/cmake'}", f"-DSMEMPLAN_EXECUTABLE={BINARY}"
        cuda = f"-DCMAKE_CUDA_COMPILER={shutil.which('nvcc')}", "-DCMAKE_CUDA_ARCHITECTURES=80"
        run("cmake", "-S", ".", "-B", "out", *found, *cuda, cwd=self.dir)
        gate = "ctest", "--test-dir", "out", "--output-on-failure", "--no-tests=error"
        run(*gate, cwd=self.dir)
        self.edit(CUH, "__syncthreads(); // filled", "")
        self.assertIn("[race]", run(*gate, cwd=self.dir, status=8).stdout)
