"""The C library's requests, through ctypes. smemplan(3) describes each call."""

import ctypes
import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libsmemplan.so"))


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(_library, f"smemplan_{name}")
    function.restype, function.argtypes = result, arguments
    return function


_request_new = _bind("request_new", c_void_p, c_char_p)
_request_free = _bind("request_free", None, c_void_p)
_request_set = _bind("request_set", None, c_void_p, c_char_p, c_char_p)
_request_add_file = _bind("request_add_file", None, c_void_p, c_char_p)
_request_supply = _bind("request_supply", None, c_void_p, c_char_p, c_char_p, c_size_t)
_run = _bind("run", c_int, c_void_p, ctypes.POINTER(c_void_p))
_result_status = _bind("result_status", c_int, c_void_p)
_result_output = _bind("result_output", c_char_p, c_void_p)
_result_messages = _bind("result_messages", c_char_p, c_void_p)
_result_free = _bind("result_free", None, c_void_p)

VERSION: str = _bind("version", c_char_p)().decode()


class Output(NamedTuple):
    """What the program would give: its exit status, standard output and standard error."""

    status: int
    text: str
    messages: str


def _c_string(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"embedded null byte in {text!r}")
    return os.fsencode(text)


def call(
    command: str,
    files: Iterable[str],
    flags: Iterable[tuple[str, str | None]],
    texts: Mapping[str, bytes],
) -> Output:
    """`texts` stand in for the files of those names."""
    request, result = _request_new(_c_string(command)), c_void_p()
    try:
        for path in files:
            _request_add_file(request, _c_string(path))
        for flag, value in flags:
            _request_set(request, _c_string(flag), None if value is None else _c_string(value))
        for name, text in texts.items():
            _request_supply(request, _c_string(name), text, len(text))
        _run(request, result)
        if not result:
            raise MemoryError
        return Output(
            _result_status(result),
            _result_output(result).decode(errors="replace"),
            _result_messages(result).decode(errors="replace"),
        )
    finally:
        _result_free(result)
        _request_free(request)
