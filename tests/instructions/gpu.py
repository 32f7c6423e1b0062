"""Runs the forms on the first GPU, through ptxas and the driver's own library."""

import ctypes
import subprocess
from concurrent.futures import ThreadPoolExecutor

from kernels import THREADS, module
from operands import CASES, packed

FORMS_IN_A_MODULE = 100


def assemble(ptxas, forms, path):
    path.with_suffix(".ptx").write_text(module(forms))
    subprocess.run([ptxas, "-arch=sm_90", path.with_suffix(".ptx"), "-o", path], check=True)
    return path.read_bytes()


def run_on_gpu(ptxas, forms, folder):
    """Each form's results, as bytes."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *args):
        if status := getattr(driver, name)(*args):
            raise RuntimeError(f"{name} gave error {status}")

    def made(name, *args):
        handle = ctypes.c_void_p()
        call(name, ctypes.byref(handle), *args)
        return handle

    groups = [forms[i : i + FORMS_IN_A_MODULE] for i in range(0, len(forms), FORMS_IN_A_MODULE)]
    paths = [folder / f"{i}.cubin" for i in range(len(groups))]
    with ThreadPoolExecutor() as pool:
        cubins = list(pool.map(assemble, [ptxas] * len(groups), groups, paths))
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
    buffers = [made("cuMemAlloc_v2", ctypes.c_size_t(4 * 8 * CASES)) for _ in range(2)]
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, buffers))
    results = []
    for group, cubin in zip(groups, cubins, strict=True):
        loaded = made("cuModuleLoadData", cubin)
        for index, form in enumerate(group):
            sources, data = packed(form.sources), ctypes.create_string_buffer(form.result_bytes)
            kernel = made("cuModuleGetFunction", loaded, f"k{index}".encode())
            call("cuMemcpyHtoD_v2", buffers[0], sources, ctypes.c_size_t(len(sources)))
            shape = CASES // THREADS, 1, 1, THREADS, 1, 1
            call("cuLaunchKernel", kernel, *shape, 0, None, arguments, None)
            call("cuMemcpyDtoH_v2", data, buffers[1], ctypes.c_size_t(len(data)))
            results.append(data.raw)
    return results
