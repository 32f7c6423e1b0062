"""`simulate` on programs that nvcc builds, and the stand-in for CUDA against the toolkit."""

import json
import shutil
from pathlib import Path

from project_support import needs, run
from support import BINARY, ROOT, CliTest

TOUR = ROOT / "tests/programs/tour.cu"
RULES = ROOT / "tests/programs/rules.cu"
ONE_KERNEL = """
#include <cstdio>
extern __device__ int step;
__global__ void k(int *out) {
    __shared__ int s[32];
    s[threadIdx.x * step] = 7;
    __syncthreads();
    *out = s[0];
}
int main() {
    int *out, value = 0;
    cudaMalloc(&out, 4);
    k<<<1, 32>>>(out);
    cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost);
    printf("%d %s\\n", value, cudaGetErrorName(cudaGetLastError()));
}
"""


def exported(library, kinds="TW"):
    """A call that the stand-in lacks is weak: W."""
    lines = run("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[2].partition("@")[0] for line in lines if line.split()[1] in kinds}


@needs("nvcc")
class Programs(CliTest):
    def report(self, *args, status=0):
        done = self.smemplan("simulate", "-f", "json", "-o", "r.json", *args, status=status)
        report = json.loads((self.dir / "r.json").read_text())
        return done.stdout, [f for launch in report["launches"] for f in launch["findings"]]

    def build(self, *flags):
        self.write(
            ONE_KERNEL.replace("extern __device__ int step", "__device__ int step = 1"), "k.cu"
        )
        run("nvcc", "k.cu", "-o", "k", *flags, cwd=self.dir)

    def test_a_program_that_only_sm_90a_can_run(self):
        fence = 'asm volatile("wgmma.fence.sync.aligned;");\n    __syncthreads();'
        text = ONE_KERNEL.replace("extern __device__ int step", "__device__ int step = 1")
        self.write(text.replace("__syncthreads();", fence), "k.cu")
        self.assertEqual(self.report("k.cu"), ("7 cudaSuccess\n", []))

    def test_the_tour(self):
        run("nvcc", "-arch=compute_90", "-cudart=shared", TOUR, "-o", self.dir / "tour")
        printed, _ = self.report("--", "./tour")
        refusals, found = self.report("--", "./tour", "refusals", status=1)
        self.assertEqual(printed + refusals, TOUR.with_suffix(".txt").read_text())
        self.assertEqual(
            " ".join(finding["code"] for finding in found),
            "no-opt-in too-many-threads bad-grid bad-grid too-many-threads "
            "grid-not-resident bad-cluster bad-cluster",
        )

    def test_the_edges_of_the_rules(self):
        if "release 12." in run("nvcc", "--version").stdout:
            self.skipTest("this needs CUDA 13")
        driver = BINARY.parent / "src/runtime/standin/libcuda.so"
        run("nvcc", "-arch=compute_90", "-cudart=shared", RULES, driver, "-o", self.dir / "rules")
        printed, _ = self.report("-t", "H100", "--", "./rules", status=1)
        self.assertEqual(printed, RULES.with_suffix(".txt").read_text())

    def test_no_call_lacks_only_its_twin_for_per_thread_streams(self):
        library = BINARY.parent / "src/runtime/standin/libcuda.so"
        twins = {name for name in exported(library, "W") if name.endswith(("_ptsz", "_ptds"))}
        self.assertTrue(twins)
        self.assertEqual({name[:-5] for name in twins} & exported(library, "T"), set())

    def test_a_source_with_a_main_is_built_and_run_and_leaves_nothing(self):
        self.write(
            ONE_KERNEL.replace("extern __device__ int step", "__device__ int step = STEP"), "k.cu"
        )
        (self.dir / "tmp").mkdir()
        env = {"TMPDIR": str(self.dir / "tmp")}
        self.assertIn(
            "7 cudaSuccess\n",
            self.smemplan("simulate", "k.cu", "--nvcc-flags=-DSTEP=1", env=env).stdout,
        )
        self.assertEqual(sorted(path.name for path in self.dir.rglob("*")), ["k.cu", "tmp"])
        _, (finding,) = self.report("k.cu", "--nvcc-flags=-DSTEP=2", status=1)
        self.assertEqual((finding["code"], finding["accesses"][0]["line"]), ("out-of-bounds", 6))

    def test_relocatable_code_per_thread_streams_and_a_sanitizer(self):
        self.write(ONE_KERNEL, "k.cu")
        self.write("__device__ int step = 1;", "step.cu")
        flags = "-arch=sm_80 -rdc=true -cudart=shared --default-stream=per-thread"
        flags += " -Xcompiler=-fsanitize=address"
        run("nvcc", *flags.split(), "k.cu", "step.cu", "-o", "k", cwd=self.dir)
        self.assertEqual(self.report("--", "./k"), ("7 cudaSuccess\n", []))

    def test_a_static_runtime_is_refused_with_the_cure(self):
        self.build("-arch=sm_80")
        self.assertIn("-cudart shared", self.smemplan("simulate", "--", "./k", status=2).stderr)

    def test_machine_code_alone(self):
        self.build("-gencode=arch=compute_90,code=sm_90", "-cudart=shared")
        self.assertIn(
            "only as machine code", self.smemplan("simulate", "--", "./k", status=2).stderr
        )
        printed, (finding,) = self.report("-t", "A100", "--", "./k", status=1)
        self.assertEqual(
            (printed, finding["code"]), ("0 cudaErrorNoKernelImageForDevice\n", "no-image")
        )

    def test_ptx_that_is_older_than_the_machine_code(self):
        codes = "-gencode=arch=compute_90a,code=sm_90a", "-gencode=arch=compute_80,code=compute_80"
        self.build(*codes, "-cudart=shared")
        self.smemplan("simulate", "-t", "A100", "--", "./k")
        done = self.smemplan("simulate", "-t", "H100", "--", "./k", status=1)
        self.assertIn("-arch=sm_90a", done.stdout)

    def test_every_function_of_the_real_libraries_is_exported(self):
        toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
        real = [*toolkit.glob("lib*/libcudart.so.1[23]"), *toolkit.glob("lib*/stubs/libcuda.so")]
        if not real or "release 13.0" not in run("nvcc", "--version").stdout:
            self.skipTest("the list of names is that of CUDA 13.0")
        ours = set().union(*map(exported, (BINARY.parent / "src/runtime/standin").glob("*.so")))
        self.assertEqual(set().union(*map(exported, real)) - ours, set())
