"""CUDA's driver through ctypes, for scripts that run on a GPU or under `smemplan simulate --`."""

import ctypes

driver = ctypes.CDLL("libcuda.so.1")
JIT_OPTIMIZATION_LEVEL = 7


class CudaError(Exception):
    """Its argument is the error's name."""


def call(name, *args):
    if status := getattr(driver, name)(*args):
        text = ctypes.c_char_p()
        driver.cuGetErrorName(status, ctypes.byref(text))
        raise CudaError(text.value.decode())


def made(name, *args):
    """The handle or address that a call gives through its first argument."""
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *args)
    return handle


def start():
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))


def load(ptx, optimised=True):
    """A function from a name to the kernel."""
    if optimised:
        module = made("cuModuleLoadData", ptx.encode())
    else:
        option, level = ctypes.c_int(JIT_OPTIMIZATION_LEVEL), ctypes.c_void_p(0)
        module = made("cuModuleLoadDataEx", ptx.encode(), 1, *map(ctypes.byref, (option, level)))
    return lambda name: made("cuModuleGetFunction", module, name.encode())


def allocate(size):
    return made("cuMemAlloc_v2", ctypes.c_size_t(size))


def write(address, data):
    call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
    return address


def read(address, size):
    data = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", data, address, ctypes.c_size_t(size))
    return data.raw


def launch(kernel, *arguments, blocks=1, threads=32, dynamic=0):
    """An argument is a ctypes value, or an int for 32 bits."""
    values = [ctypes.c_int(a) if isinstance(a, int) else a for a in arguments]
    addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, dynamic, None, addresses, None)
