"""launch_random.py FIRST END: runs the sound kernels of these seeds through CUDA's driver, on a
GPU or under `smemplan simulate --`. It prints for each "agrees", or where the model differs.

The kernels are compiled without optimisation. Otherwise ptxas 13.0 takes lanes that were together
before a call through a pointer to be together after it, though the callee may part them. A vote,
shuffle or barrier after the call then lacks lanes, and the kernel may hang.

launch_random.py SEED prints that kernel's PTX.
"""

import ctypes
import struct
import sys

from random_kernel import RESULTS, RandomKernel


def results_of(kernel):
    import cuda_driver as cuda  # noqa: PLC0415 - only a launch needs the driver

    count = kernel.threads * len(RESULTS)
    cuda.start()
    out = cuda.write(cuda.allocate(4 * count), bytes(4 * count))
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(out))
    function = cuda.load(kernel.ptx, optimised=False)(kernel.name)
    cuda.call("cuLaunchKernel", function, 1, 1, 1, *kernel.shape, 0, None, arguments, None)
    return struct.unpack(f"{count}I", cuda.read(out, 4 * count))


def differences(kernel):
    registers = kernel.model().registers
    places = [(t, name) for t in range(kernel.threads) for name in RESULTS]
    return [
        f"{name} of thread {t} is {got:#x}, not {registers[t][name]:#x}"
        for (t, name), got in zip(places, results_of(kernel), strict=True)
        if got != registers[t][name]
    ]


if __name__ == "__main__":
    first, *end = map(int, sys.argv[1:])
    if not end:
        print(RandomKernel(first).ptx, end="")
    for seed in range(first, *end) if end else ():
        kernel = RandomKernel(seed)
        print(f"seed {seed}: ", end="", flush=True)
        wrong = differences(kernel)
        print(f"{len(wrong)} differ: {'; '.join(wrong[:4])}" if wrong else "agrees", flush=True)
