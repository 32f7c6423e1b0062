"""Which configs of a Triton kernel fit which GPUs.

survey() compiles them to find out, and needs no GPU. prune() predicts it from a layout, so that an
autotuner need not compile those that cannot run. Triton is imported only when one of them runs.
"""

import json
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from ._commands import Error, InputWarning, Layout, Params, Path, Targets, device, fit, scan

_ALIGNMENT = 16  # Triton compiles anew for addresses and integers that are multiples of this


class Row(TypedDict):
    """One config on one target. Its figures are None if it does not compile."""

    config: Any
    target: str
    fits: bool
    bytes: int | None  # of shared memory, static and dynamic
    registers: int | None
    blocks_per_sm: int
    limiters: list[str]
    error: str | None  # the compiler's


def _specialize(param: Any, given: Any) -> tuple[str, bool]:
    """An argument's type and whether it is aligned, as a launch would decide them."""
    from triton.runtime.jit import mangle_type

    if param.is_constexpr or given is None:
        return "constexpr", False
    if type(given) is int and given == 1 and not param.do_not_specialize:
        return "constexpr", False
    if isinstance(given, str):
        kind, aligned = given, given.startswith(("*", "i", "u")) and given not in ("i1", "u1")
    elif hasattr(given, "data_ptr"):
        kind, aligned = mangle_type(given), given.data_ptr() % _ALIGNMENT == 0
    else:
        kind = param.annotation_type or mangle_type(given)
        aligned = type(given) is int and given % _ALIGNMENT == 0
    return kind, aligned and not (param.do_not_specialize or param.do_not_specialize_on_alignment)


def _layers(kernel: Any) -> list[Any]:
    """From the outermost decorator, such as triton.autotune, down to triton.jit."""
    from triton.runtime import JITFunction

    if isinstance(kernel, JITFunction):
        return [kernel]
    if not hasattr(kernel, "fn"):
        raise Error(f"{kernel!r} is not a kernel made by triton.jit")
    return [kernel, *_layers(kernel.fn)]


def _source(layers: list[Any], config: Any, signature: Mapping[str, Any]) -> tuple[Any, Any]:
    """What to compile, and with which options."""
    from triton.compiler import ASTSource
    from triton.runtime import Heuristics

    function = layers[-1]
    values = {param.name: param.default for param in function.params if param.has_default}
    stated = {k: v for k, v in signature.items() if not isinstance(v, str) or v != "constexpr"}
    for name in stated.keys() - set(function.arg_names):
        raise Error(f"the signature has '{name}', which is no argument of {function.__name__}")
    values |= stated | config.all_kwargs()
    for layer in layers:
        for name, rule in layer.values.items() if isinstance(layer, Heuristics) else ():
            try:
                values[name] = stated[name] if name in stated else rule(dict(values))
            except (AttributeError, KeyError, TypeError) as error:
                raise Error(
                    f"the heuristic for '{name}' needs real arguments: put example values in the "
                    f"signature, or '{name}' itself"
                ) from error
    kinds, constants, attributes = {}, {}, {}
    for param in function.params:
        if param.name not in values:
            raise Error(f"neither the signature nor the config has the argument '{param.name}'")
        given = values.pop(param.name)
        kinds[param.name], aligned = _specialize(param, given)
        if kinds[param.name] == "constexpr":
            constants[param.name] = given
        if aligned:
            attributes[(param.num,)] = [["tt.divisibility", _ALIGNMENT]]
    return ASTSource(function, kinds, constants, attributes), values


def _measure(config: Any, source: Any, options: Any, target: Path, arch: int) -> Row:
    """Triton's cache makes this cheap for a second target of one architecture."""
    import triton
    from triton.backends.compiler import GPUTarget

    row = Row(
        config=config,
        target=os.fspath(target),
        fits=False,
        bytes=None,
        registers=None,
        blocks_per_sm=0,
        limiters=[],
        error=None,
    )
    try:
        compiled = triton.compile(source, GPUTarget("cuda", arch, 32), options)
    except (triton.TritonError, RuntimeError) as error:
        row["error"] = f"{error}\n{error.__cause__ or ''}".strip()
        return row
    (cubin,) = (path for path in compiled.metadata_group.values() if path.endswith(".cubin"))
    (kernel,) = scan(cubin, target)["kernels"]
    (verdict,) = kernel["targets"]
    row["fits"] = verdict["fits"]
    row["bytes"] = kernel["static_bytes"] + kernel["dynamic_bytes"]
    row["registers"] = kernel["registers"]
    row["blocks_per_sm"] = verdict["blocks_per_sm"]
    row["limiters"] = verdict["limiters"]
    return row


def survey(
    kernel: Any,
    configs: Iterable[Any] | None,
    signature: Mapping[str, Any],
    targets: "Path | Iterable[Path]",
) -> list[Row]:
    """Compiles each triton.Config for each target, and gives a row for each pair, by config.

    `configs` may be None for those of an autotuned kernel. `signature` has each argument that the
    configs do not: its type, such as "*fp16" or "i32", or an example of its value. A type stands
    for a multiple of 16. Give the value 1 for a unit stride: Triton pipelines only such loads.
    """
    from concurrent.futures import ThreadPoolExecutor

    layers = _layers(kernel)
    if configs is None:
        configs = [config for layer in layers for config in getattr(layer, "configs", [])]
    names = [targets] if isinstance(targets, str | os.PathLike) else list(targets)
    archs = [int(device(name)["arch"].removeprefix("sm_").rstrip("af")) for name in names]

    def compile_config(config: Any) -> list[Row]:
        source, options = _source(layers, config, signature)
        return [_measure(config, source, options, *pair) for pair in zip(names, archs, strict=True)]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return [row for rows in pool.map(compile_config, configs) for row in rows]


def _active_gpu() -> Any:
    """The GPUTarget that Triton would compile for; None with no Triton or no GPU."""
    try:
        from triton.runtime import driver

        return driver.active.get_current_target()
    except (ImportError, RuntimeError):
        return None


def _load(layout: Layout) -> Any:
    if isinstance(layout, Mapping):
        return layout
    with open(layout, encoding="utf-8-sig") as file:
        return json.load(file)


def _candidate(layout: Any, values: Mapping[str, Any]) -> dict[str, int | str]:
    """The values that the layout has a param or a type for."""
    chosen: dict[str, int | str] = {}
    for name, value in values.items():
        if name in layout.get("params", {}) and hasattr(value, "__index__"):
            chosen[name] = operator.index(value)
        elif name in layout.get("types", {}) and value is not None:
            dtype = str(getattr(value, "dtype", value)).removeprefix("torch.")
            chosen[name] = "fp8" if dtype.startswith(("float8", "fp8")) else dtype
    return chosen


def prune(
    layout: Layout, targets: Targets = None, params: Params = None
) -> Callable[..., list[Any]]:
    """An `early_config_prune` for triton.autotune, which drops the configs that do not fit.

    A param of the layout takes the value of that name in the config, such as BLOCK_M, num_warps or
    num_stages, or among the kernel's arguments. A type takes the dtype of the argument of its name.
    With no `targets` it is for the GPU in use, or with none for the layout's own.
    """
    if targets is not None and not isinstance(targets, str | os.PathLike):
        targets = list(targets)
    # A mistake in the layout is better found now than at the first launch.
    fit(layout, targets, params, candidates=[{}])
    described = _load(layout)

    def early_config_prune(
        configs: Iterable[Any], named_args: Mapping[str, Any], /, **kwargs: Any
    ) -> list[Any]:
        configs = list(configs)
        gpu = _active_gpu() if targets is None else None
        if not configs or (gpu and gpu.backend != "cuda"):
            return configs
        if not any(_candidate(described, config.all_kwargs()) for config in configs):
            raise Error(f"the layout has no param of any name in the config ({configs[0]})")
        arguments = {**named_args, **kwargs}
        candidates = [_candidate(described, arguments | c.all_kwargs()) for c in configs]
        chosen = f"sm_{gpu.arch}" if gpu else targets
        found = fit(layout, chosen, params, candidates=candidates, all=True)["targets"]
        # Where the layout's expressions fail, it says nothing about the config.
        kept = [
            config
            for i, config in enumerate(configs)
            if all(target["all"][i]["problem"] in (None, "bad-input") for target in found)
        ]
        if not kept:
            warnings.warn(
                "no config fits by the layout, so all are kept", InputWarning, stacklevel=2
            )
        return kept or configs

    return early_config_prune
