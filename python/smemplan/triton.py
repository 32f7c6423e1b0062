"""Which configs of a Triton kernel fit which GPUs.

survey() compiles them to find out, and needs no GPU. prune() predicts it from a layout, so that an
autotuner need not compile those that cannot run. Triton is imported only when one of them runs.
"""

import copy
import functools
import inspect
import json
import operator
import os
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict

from ._commands import Error, InputWarning, Layout, Params, Path, Targets, device, fit, scan
from ._isolated import Outcome, run_apart

_ALIGNMENT = 16  # Triton compiles anew for addresses and integers that are multiples of this
_OPTIONS = {"num_warps", "num_ctas", "num_stages", "maxnreg"}  # every triton.Config has these


class Row(TypedDict):
    """One config on one target. Its figures are None if it does not compile."""

    config: Any
    target: str
    fits: bool
    bytes: int | None  # of shared memory, static and dynamic
    registers: int | None
    stack_bytes: int | None  # of a thread's local memory: above 0, its registers have spilled
    blocks_per_sm: int
    limiters: list[str]
    error: str | None  # the compiler's


class _Type:
    """Stands for an argument of which only the type is known, so a heuristic cannot read it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __bool__(self) -> bool:
        raise TypeError(f"{self.name} is a type, not a value")

    def __eq__(self, other: object) -> bool:
        return bool(self)


def _map(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Applies a function to an argument, or to each item of one that is a tuple."""
    if not isinstance(first, tuple):
        return function(first, *others)
    items = [_map(function, *item) for item in zip(first, *others, strict=True)]
    return type(first)(*items) if hasattr(first, "_fields") else tuple(items)


def _layers(kernel: Any) -> list[Any]:
    """From the outermost decorator, such as triton.autotune, down to triton.jit."""
    from triton.runtime import JITFunction

    if isinstance(kernel, JITFunction):
        return [kernel]
    if not hasattr(kernel, "fn"):
        raise Error(f"{kernel!r} is not a kernel made by triton.jit")
    return [kernel, *_layers(kernel.fn)]


def _arguments(layers: list[Any], config: Any, signature: Mapping[str, Any]) -> dict[str, Any]:
    """What the decorators pass to the kernel: its arguments, and options such as num_warps."""
    from triton.runtime import Heuristics

    function = layers[-1]
    params = {param.name: param for param in function.params}
    stated = {}
    for name, given in signature.items():
        if name not in params:
            raise Error(f"the signature has '{name}', which is no argument of {function.__name__}")
        if isinstance(given, str) and given == "constexpr":
            continue
        if not params[name].is_constexpr:
            given = _map(lambda item: _Type(item) if isinstance(item, str) else item, given)
        stated[name] = given
    values = {name: param.default for name, param in params.items() if param.has_default}
    values |= stated | config.all_kwargs()
    # A config's pre_hook is how a tensor descriptor gets that config's block shape.
    descriptors = {k: copy.copy(v) for k, v in values.items() if hasattr(v, "block_shape")}
    values |= descriptors
    reader = "the config's pre_hook"
    try:
        if descriptors and config.pre_hook:
            config.pre_hook(dict(values))
        for layer in layers:
            for name, rule in layer.values.items() if isinstance(layer, Heuristics) else ():
                reader = f"the heuristic for '{name}'"
                values[name] = stated[name] if name in stated else rule(dict(values))
    except (AttributeError, KeyError, TypeError) as error:
        raise Error(f"{reader} needs example values in the signature ({error})") from error
    for name in params:
        if name not in values:
            raise Error(f"neither the signature nor the config has the argument '{name}'")
    return values


def _with_types(given: Any, kind: Any, hint: Any) -> tuple[Any, Any]:
    """Puts each _Type of an argument into what Triton made of the integer that stood for it."""

    def hint_of(item: Any, found: Any) -> Any:
        aligned = not isinstance(item, _Type) or re.match(r"\*|[iu](8|16|32|64)$", item.name)
        return found if aligned else None

    kind = _map(lambda item, found: item.name if isinstance(item, _Type) else found, given, kind)
    return kind, _map(hint_of, given, hint)


def _compile(function: Any, values: Mapping[str, Any], arch: int) -> Any:
    """The steps of JITFunction.run(), which cannot be called without a GPU. It is Triton's own code
    that decides which arguments become constants and which count as aligned."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.experimental.gluon._runtime import GluonASTSource
    from triton.runtime.jit import create_function_from_signature

    target = GPUTarget("cuda", arch, 32)
    backend = make_backend(target)
    examples = {
        name: _map(lambda item: _ALIGNMENT if isinstance(item, _Type) else item, values[name])
        for name in function.arg_names
    }
    call = inspect.BoundArguments(function.signature, OrderedDict(examples))
    bind = create_function_from_signature(function.signature, function.params, backend)
    bound, kinds, _ = bind(*call.args, **call.kwargs)
    # A tl.constexpr that is named like an option, as num_stages often is, sets that option too.
    options = {"debug": function.debug or triton.knobs.runtime.debug, **values}
    for param in function.params:
        if not param.is_constexpr:
            del options[param.name]
            if not param.annotation_type:
                kinds[param.num] = _with_types(values[param.name], *kinds[param.num])
    parsed, *specialization = function._pack_args(backend, options, bound, kinds, None)
    source = (GluonASTSource if function.is_gluon() else ASTSource)(function, *specialization)
    return triton.compile(source, target, vars(parsed))


def _cubin(function: Any, values: Mapping[str, Any], arch: int) -> str:
    """Its path, in Triton's cache."""
    files = _compile(function, values, arch).metadata_group.values()
    return next(str(path) for path in files if path.endswith(".cubin"))


def _measure(config: Any, target: Path, compiled: Outcome) -> Row:
    row = Row(
        config=config,
        target=os.fspath(target),
        fits=False,
        bytes=None,
        registers=None,
        stack_bytes=None,
        blocks_per_sm=0,
        limiters=[],
        error=None if compiled.returned else compiled.text,
    )
    if compiled.returned:
        (kernel,) = scan(compiled.text, target)["kernels"]
        (verdict,) = kernel["targets"]
        row["fits"] = verdict["fits"]
        row["bytes"] = kernel["static_bytes"] + kernel["dynamic_bytes"]
        row["registers"] = kernel["registers"]
        row["stack_bytes"] = kernel["stack_bytes"]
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
    from triton.runtime.cache import triton_key

    layers = _layers(kernel)
    if configs is None:
        configs = [config for layer in layers for config in getattr(layer, "configs", [])]
        if not configs:
            raise Error(f"{layers[-1].__name__} has no triton.autotune, so give its configs")
    names = [targets] if isinstance(targets, str | os.PathLike) else list(targets)
    archs = [int(device(name)["arch"].removeprefix("sm_").rstrip("af")) for name in names]
    configs = list(configs)
    arguments = [_arguments(layers, config, signature) for config in configs]
    builds = list(dict.fromkeys((i, arch) for i in range(len(configs)) for arch in archs))
    triton_key()  # it hashes all of Triton, which each process would otherwise do again
    calls = [functools.partial(_cubin, layers[-1], arguments[i], arch) for i, arch in builds]
    compiled = dict(zip(builds, run_apart(calls), strict=True))
    return [
        _measure(config, name, compiled[i, arch])
        for i, config in enumerate(configs)
        for name, arch in zip(names, archs, strict=True)
    ]


def _active_gpu() -> Any:
    """The GPUTarget that Triton would compile for; None with no Triton or no GPU."""
    try:
        from triton.runtime import driver

        return driver.active.get_current_target()
    except (ImportError, RuntimeError):
        return None


def _target_of(gpu: Any) -> str | None:
    """None for another maker's GPU, or one that is newer than this release."""
    try:
        return str(device(f"sm_{gpu.arch}")["arch"]) if gpu.backend == "cuda" else None
    except Error:
        return None


def _load(layout: Layout) -> Any:
    if isinstance(layout, Mapping):
        return layout
    with open(layout, encoding="utf-8-sig") as file:
        return json.load(file)


def _type_name(value: Any) -> str:
    """Of a tensor, a tensor descriptor, or a dtype of PyTorch or Triton."""
    tensor = value.base if hasattr(value, "block_shape") else value
    name = str(getattr(tensor, "dtype", tensor)).removeprefix("torch.")
    return "fp8" if re.match(r"float8|fp8|float4_.*_x2$|int1$", name) else name  # all are a byte


def _candidate(layout: Any, values: Mapping[str, Any]) -> dict[str, int | str]:
    """The values that the layout has a param or a type for."""
    chosen: dict[str, int | str] = {}
    for name, given in values.items():
        value = given.value if type(given).__name__ == "constexpr" else given
        if name in layout.get("params", {}) and hasattr(value, "__index__"):
            chosen[name] = operator.index(value)
        elif name in layout.get("types", {}) and value is not None:
            chosen[name] = _type_name(value)
    return chosen


def _check_names(
    layout: Any, configs: list[Any], given: Mapping[str, Any], keywords: Mapping[str, Any]
) -> None:
    """A layout that spells a tile size differently would judge every config at its own value. The
    sign is a number of the layout's that nothing sets, and one of the kernel's that sets nothing.
    """
    values = [config.all_kwargs() for config in configs]
    tuned = {name for each in values for name in _candidate(layout, each)}
    if not tuned:
        raise Error(f"the layout has no param of any name in the config ({configs[0]})")
    params = layout.get("params", {})
    per_target = [
        each.get("params", {}) for each in layout.get("targets", []) if isinstance(each, dict)
    ]
    settled = tuned.union(given, *per_target)
    unset = [name for name in params if name not in settled and _is_number(params[name])]
    unused = {
        name
        for each in [*values, keywords]
        for name, value in each.items()
        if name not in params
        and _is_number(value)
        and (name not in _OPTIONS or len({other.get(name) for other in values}) > 1)
    }
    if unset and unused:
        raise Error(
            f"nothing sets the layout's {', '.join(unset)}, and it has no param for the kernel's "
            f"{', '.join(sorted(unused))}; rename them, or give constants in `params`"
        )


def _is_number(value: Any) -> bool:
    return not isinstance(value, bool) and str(getattr(value, "value", value)).isdigit()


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
        chosen = _target_of(gpu) if gpu else targets
        if not configs or (gpu and not chosen):
            return configs
        arguments = {**named_args, **kwargs}
        _check_names(described, configs, {**arguments, **(params or {})}, kwargs)
        candidates = [_candidate(described, arguments | c.all_kwargs()) for c in configs]
        found = fit(layout, chosen, params, candidates=candidates, all=True)["targets"]
        # Where the layout's expressions fail or leave a doubt, it says nothing about the config.
        kept = [
            config
            for i, config in enumerate(configs)
            if all(
                target["all"][i]["problem"] in (None, "bad-input", "not-judged") for target in found
            )
        ]
        if not kept:
            warnings.warn(
                "no config fits by the layout, so all are kept", InputWarning, stacklevel=2
            )
        return kept or configs

    return early_config_prune
