"""What the recorder declares of NVIDIA's APIs, against their headers where those are installed."""

import os
import re
import sys
import unittest
from pathlib import Path

from project_support import run
from support import ROOT

# Our structure, theirs, and the members as "ours=theirs".
STRUCTURES = [
    ("sp_call_data", "Sanitizer_CallbackData", "site=callbackSite parameters=functionParams"),
    (
        "sp_launch_call",
        "cuLaunchKernel_params",
        "function=f dynamic_bytes=sharedMemBytes stream=hStream",
    ),
    (
        "sp_launch_call",
        "cuLaunchCooperativeKernel_params",
        "function=f dynamic_bytes=sharedMemBytes stream=hStream",
    ),
    ("sp_launch_config", "CUlaunchConfig", "dynamic_bytes=sharedMemBytes stream=hStream"),
    ("sp_launch_ex_call", "cuLaunchKernelEx_params", "config=config function=f"),
    ("sp_context_data", "Sanitizer_ResourceContextData", "context=context"),
    (
        "sp_module_data",
        "Sanitizer_ResourceModuleData",
        "context=context module=module cubin_size=cubinSize cubin=pCubin",
    ),
    (
        "sp_launch_data",
        "Sanitizer_LaunchData",
        "context=context stream=hStream module=module function=function name=functionName "
        "grid=gridDim_x block=blockDim_x launch=hLaunch device=device",
    ),
    ("sp_graph_launch_data", "Sanitizer_GraphLaunchData", "stream=hStream"),
    ("sp_graph_node_data", "Sanitizer_GraphNodeLaunchData", "type=nodeType launch=launchData"),
]
CHECKS = """
#include <sanitizer.h>
#include "recorder/device_log.h"
#include "recorder/injected/api.h"
#define SAME(ours, theirs, ...) static_assert((int)(ours) == (int)(theirs), #theirs);
SP_API_CONSTANTS(SAME)
SAME(SP_MBARRIER_INIT, SANITIZER_CUDA_BARRIER_INIT)
SAME(SP_MBARRIER_WAIT, SANITIZER_CUDA_BARRIER_WAIT)
SAME(SP_MBARRIER_INVALIDATE, SANITIZER_CUDA_BARRIER_INVALIDATE)
// Functions must take arguments of the same sizes.
template <size_t...> struct Sizes {};
template <typename R, typename... A> Sizes<sizeof(R), sizeof(A)...> sizes(R (*)(A...));
#define TAKES(name, ...) decltype(sizes(name)) name##_check = sizes(sp_api().name);
SP_SANITIZER_FUNCTIONS(TAKES)
SP_DRIVER_FUNCTIONS(TAKES)
"""


def installed_headers():
    packages = [*sys.path, *ROOT.glob(".tools/**/site-packages")]
    found = [header for path in packages for header in Path(path).glob("nvidia/cu*/**/sanitizer.h")]
    return found + list(Path(os.environ["CUDA_HOME"]).glob("compute-sanitizer/include/sanitizer.h"))


class Declarations(unittest.TestCase):
    def test_they_match(self):
        headers = installed_headers() if os.environ.get("CUDA_HOME") else []
        if not headers:
            self.skipTest("needs a CUDA Toolkit and the Sanitizer API's headers")
        ours = (ROOT / "src/recorder/device_log.h").read_text()
        for header in headers:
            known = header.with_name("sanitizer_patching.h").read_text()
            code = CHECKS + "".join(
                f"SAME({number}, SANITIZER_INSTRUCTION_{name})\n"
                for name, number in re.findall(r"X\((\w+), (\d+)\)", ours)
                if name != "TMA_LOAD" or name in known
            )
            # That header as a whole needs the cuda.h of its own version.
            calls = header.with_name("generated_cuda_meta.h").read_text()
            launches = r"typedef struct cuLaunch(?:Cooperative)?Kernel(?:Ex)?_params_st {.*?} \w+;"
            code += "\n".join(re.findall(launches, calls, re.DOTALL))
            for mine, theirs, members in STRUCTURES:
                for a, b in re.findall(r"(\w+)=(\w+)", members):
                    code += f"SAME(offsetof({mine}, {a}), offsetof({theirs}, {b}))\n"
            folders = header.parent, ROOT / "src", f"{os.environ['CUDA_HOME']}/include"
            run("c++", "-fsyntax-only", *(f"-I{f}" for f in folders), "-xc++", "-", stdin=code)
