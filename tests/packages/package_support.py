"""What the tests of the packages share."""

import shutil

from project_support import run

RACY_PROGRAM = """
__global__ void reverse(int *out)
{
    __shared__ int row[64];
    row[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = row[63 - threadIdx.x];
}

int main()
{
    int *out;
    cudaMalloc(&out, 256);
    reverse<<<1, 64>>>(out);
    return cudaDeviceSynchronize();
}
"""


def assert_simulates(test, smemplan, folder):
    """An installed program must hold the stand-in for CUDA, and find a race in a user's program."""
    with test.subTest("simulate"):
        if not shutil.which("nvcc"):
            test.skipTest("needs nvcc")
        if not (folder / "racy").exists():
            (folder / "racy.cu").write_text(RACY_PROGRAM)
            run("nvcc", "-cudart", "shared", "racy.cu", "-o", "racy", cwd=folder)
        said = run(smemplan, "simulate", "--", "./racy", cwd=folder, status=1)
        test.assertIn("[race]", said.stdout + said.stderr)
