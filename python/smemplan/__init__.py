"""Plans the shared memory and the launch of CUDA kernels, in this process and with no GPU.

    >>> layout = {"params": {"N": 1}, "buffers": [{"name": "a", "type": "float", "count": "N"}]}
    >>> plan(layout, targets=["H100"], params={"N": 4096})["targets"][0]["launch_bytes"]
    16384

A layout is a dict or a path. A result is the program's JSON output, as a dict. Any other flag of a
command is a keyword: `min_blocks=2` for --min-blocks 2, `all=True` for --all.
"""

from . import triton as triton
from ._commands import (
    Error,
    InputWarning,
    Layout,
    Result,
    check,
    device,
    fit,
    header,
    occupancy,
    plan,
    run,
    scan,
    simulate,
)
from ._library import VERSION, Output

__version__ = VERSION
__all__ = [
    "Error",
    "InputWarning",
    "Layout",
    "Output",
    "Result",
    "check",
    "device",
    "fit",
    "header",
    "occupancy",
    "plan",
    "run",
    "scan",
    "simulate",
]
Error.__module__ = InputWarning.__module__ = __name__
