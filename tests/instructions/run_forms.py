"""run_forms.py FAMILY FILE: writes the results of a family's forms, one after another.

It uses the driver's API, so it runs alike on a GPU and under `smemplan simulate --`.
"""

import sys

import cuda_driver as cuda
from forms import FAMILIES
from kernels import THREADS, module
from operands import CASES, packed

MOST_BYTES = 4 * 8 * CASES

forms = FAMILIES[sys.argv[1]]
cuda.start()
kernel_named = cuda.load(module(forms))
sources, results = cuda.allocate(MOST_BYTES), cuda.allocate(MOST_BYTES)
with open(sys.argv[2], "wb") as out:
    for index, form in enumerate(forms):
        cuda.write(sources, packed(form.sources))
        kernel = kernel_named(f"k{index}")
        cuda.launch(kernel, sources, results, blocks=CASES // THREADS, threads=THREADS)
        out.write(cuda.read(results, form.result_bytes))
