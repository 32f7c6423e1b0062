"""Each function spells its arguments as the program's flags, and reads the JSON that comes back."""

import json
import operator
import os
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ._library import Output, call

Path: TypeAlias = "str | os.PathLike[str]"
Layout: TypeAlias = "Mapping[str, Any] | Path"
Targets: TypeAlias = "Path | Iterable[Path] | None"
Params: TypeAlias = Mapping[str, int | str] | None
Result: TypeAlias = dict[str, Any]

_FLAGS = {"targets": "--target", "params": "-D", "args": "--arg", "build": "-p"}
_JSON_FILES = {"candidates", "launches", "launch_file", "baseline"}
_DIMENSIONS = {"threads", "grid", "cluster"}
_BAD_INPUT = 2


class Error(Exception):
    """Bad input. The text is the program's diagnostic. `result` has what was found all the same,
    as when one file of a scan is damaged, or else is None."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


class InputWarning(UserWarning):
    """What the program would print as a warning."""


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _word(value: Any) -> str:
    """Of an integer, a truth value, a text or a path."""
    return os.fsdecode(value) if _is_path(value) else str(int(operator.index(value)))


def _plain(value: Any) -> Any:
    """For JSON, of what is not a dict, a list or an int but acts as one, such as NumPy's."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else operator.index(value)


_to_json = json.JSONEncoder(default=_plain).encode


def _values(values: Any) -> str:
    """What follows NAME= in -D or --vary."""
    if isinstance(values, range) and values and values.step > 0:
        return f"{values[0]}..{values[-1]}:{values.step}"
    if isinstance(values, str) or not isinstance(values, Iterable):
        return _word(values)
    return ",".join(map(_word, values))


def _words(option: str, value: Any) -> Iterator[str | None]:
    """A value for each time that the flag is given."""
    if value is True:
        yield None
    elif isinstance(value, int) or _is_path(value):
        yield _word(value)
    elif isinstance(value, Mapping):
        yield from (f"{name}={_values(values)}" for name, values in value.items())
    elif not isinstance(value, Iterable):
        yield _word(value)
    elif option == "nvcc_flags":
        yield shlex.join(map(_word, value))
    elif option in _DIMENSIONS:
        yield "x".join(map(_word, value))
    else:
        yield from map(_word, value)


def run(command: str, *files: Layout, **options: Any) -> Output:
    """Any command that needs no GPU, in any `format`. Bad input is a status here, not an Error."""
    texts: dict[str, bytes] = {}

    def named(file: Any, name: str) -> str:
        if _is_path(file):
            return _word(file)
        texts[name] = _to_json(file).encode()
        return name

    paths = [named(file, f"layout{i or ''}.smem.json") for i, file in enumerate(files)]
    flags: list[tuple[str, str | None]] = []
    for option, value in options.items():
        if value is None or value is False:
            continue
        flag = _FLAGS.get(option) or "--" + option.replace("_", "-")
        value = named(value, f"<{option}>") if option in _JSON_FILES else value
        value = named(value, "layout.smem.json") if option == "layout" else value
        flags += [(flag, word) for word in _words(option, value)]
    return call(command, paths, flags, texts)


def _diagnostic(output: Output, result: Result | None) -> str:
    """`scan` gives its errors among its findings."""
    found = [
        ":".join(str(finding[key]) for key in ("file", "line", "column") if finding.get(key))
        + f": error: {finding['message']}\n"
        for finding in (result or {}).get("findings", [])
        if finding["code"] == "bad-input" and finding["severity"] == "error"
    ]
    return (output.messages if ": error: " in output.messages else "".join(found)).rstrip()


def _answer(command: str, files: Iterable[Layout], options: dict[str, Any]) -> Any:
    if "format" in options or "output" in options:
        raise TypeError("the answer is returned; use smemplan.run() for another format")
    output = run(command, *files, **options)
    is_json = bool(output.text) and command != "header"
    result = json.loads(output.text) if is_json else None
    if output.status >= _BAD_INPUT or not output.text:
        raise Error(_diagnostic(output, result), result)
    if ": warning: " in output.messages:
        warnings.warn(output.messages.rstrip(), InputWarning, stacklevel=3)
    return result if is_json else output.text


def _several(files: Any) -> Any:
    return [files] if _is_path(files) or isinstance(files, Mapping) else files


def plan(layout: Layout, targets: Targets = None, params: Params = None, **options: Any) -> Result:
    """Offsets, launch bytes, fit and occupancy for each target: smemplan-plan(1)."""
    result: Result = _answer("plan", [layout], dict(options, targets=targets, params=params))
    return result


def fit(
    layout: Layout,
    targets: Targets = None,
    params: Params = None,
    *,
    vary: Mapping[str, str | Iterable[int | str]] | Sequence[str] | None = None,
    candidates: "Iterable[Mapping[str, int | str]] | Path | None" = None,
    **options: Any,
) -> Result:
    """The best candidate that still fits, for each target: smemplan-fit(1)."""
    options.update(targets=targets, params=params, vary=vary, candidates=candidates)
    result: Result = _answer("fit", [layout], options)
    return result


def occupancy(targets: Targets = None, **options: Any) -> Result:
    """The calculator, from `threads`, `registers`, `dynamic` and so on: smemplan-occupancy(1)."""
    result: Result = _answer("occupancy", [], dict(options, targets=targets))
    return result


def check(
    layouts: "Layout | Iterable[Layout]",
    targets: Targets = None,
    params: Params = None,
    **options: Any,
) -> Result:
    """The findings of some layouts, or of folders of them: smemplan-check(1)."""
    options.update(targets=targets, params=params)
    result: Result = _answer("check", _several(layouts), options)
    return result


def header(layout: Layout, targets: Targets = None, params: Params = None, **options: Any) -> str:
    """The text of a header: smemplan-header(1). A layout that does not fit has none, so that is an
    Error here."""
    text: str = _answer("header", [layout], dict(options, targets=targets, params=params))
    return text


def scan(paths: "Path | Iterable[Path]", targets: Targets = None, **options: Any) -> Result:
    """The kernels of binaries, wheels, logs or Triton caches: smemplan-scan(1)."""
    result: Result = _answer("scan", _several(paths), dict(options, targets=targets))
    return result


def simulate(
    paths: "Path | Iterable[Path]" = (),
    target: "Path | None" = None,
    params: Params = None,
    *,
    args: Mapping[int | str, int | float | str] | None = None,
    **options: Any,
) -> Result:
    """The races, overruns and hangs of kernels, with no GPU: smemplan-simulate(1)."""
    given = {at: str(x) if isinstance(x, float) else x for at, x in (args or {}).items()}
    options.update(targets=target, params=params, args=given)
    result: Result = _answer("simulate", _several(paths), options)
    return result


def device(target: Path) -> Result:
    """The limits of an architecture, a product or a saved device: smemplan-device(1)."""
    result: Result = _answer("device", [], {"targets": target})
    return result
