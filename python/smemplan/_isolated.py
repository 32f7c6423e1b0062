"""Runs calls side by side, each in a forked process, since a compiler may end the one it is in."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple


class Outcome(NamedTuple):
    returned: bool
    text: str  # what the call returned; or else its exception, or its last words on stderr


class _Child(NamedTuple):
    pid: int
    answer: IO[bytes]
    errors: IO[bytes]


def _start(call: Callable[[], str]) -> _Child:
    import tempfile  # it brings in bz2 and lzma, which `import smemplan` does without

    answer, errors = tempfile.TemporaryFile(buffering=0), tempfile.TemporaryFile(buffering=0)
    if pid := os.fork():
        return _Child(pid, answer, errors)
    status = 1
    try:
        os.dup2(errors.fileno(), 2)
        answer.write(os.fsencode(call()))
        status = 0
    except Exception as error:  # Triton refuses with many kinds, from ValueError to AssertionError
        answer.write(os.fsencode(f"{error}\n{error.__cause__ or ''}".strip() or repr(error)))
    finally:
        os._exit(status)


def _finish(child: _Child) -> Outcome:
    status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
    with child.answer, child.errors:
        child.answer.seek(0)
        child.errors.seek(0)
        text, said = os.fsdecode(child.answer.read()), os.fsdecode(child.errors.read())
    if status == 0:
        sys.stderr.write(said)
    return Outcome(status == 0, text or f"{said}the compiler ended with status {status}")


def run_apart(calls: Iterable[Callable[[], str]]) -> Iterator[Outcome]:
    running: deque[_Child] = deque()
    try:
        for call in calls:
            if len(running) == len(os.sched_getaffinity(0)):
                yield _finish(running.popleft())
            running.append(_start(call))
        while running:
            yield _finish(running.popleft())
    finally:
        for child in running:
            _finish(child)
