"""What the tests of the build, the install and the docs share."""

import os
import re
import shutil
import subprocess
import unittest

from support import BINARY, ROOT

# What an outer `make` would otherwise pass down.
BUILD_VARIABLES = {"MAKEFLAGS", "MAKELEVEL", "MFLAGS", "CFLAGS", "CUDA", "DESTDIR", "WERROR"}


def run(*command, cwd=ROOT, status=0, env=None, stdin=""):
    """Runs a command and asserts its exit status (None for any)."""
    outer = {name: value for name, value in os.environ.items() if name not in BUILD_VARIABLES}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=outer | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(f"{command}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def make(*args, **options):
    """Without optimisation, which is several times quicker to compile."""
    return run("make", f"-j{min(os.cpu_count(), 8)}", "CFLAGS=-O0", *args, **options)


def needs(*programs):
    absent = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(absent, f"needs {' and '.join(absent)}")


def commands_and_flags():
    """Each command's flags, from the help that the program's one table of them writes."""

    def rows(*command):
        text = run(BINARY, *command, "--help", env={"COLUMNS": "1000"}).stdout
        return [row.split("  ")[1] for row in text.splitlines() if row.startswith("  ")]

    found = {name: set(re.findall(r"(?<!\S)-[\w-]+", " ".join(rows(name)))) for name in rows()}
    assert "--no-overlap" in found["plan"] and "-o" in found["pack"], found
    return found


def keys_of(schema):
    """Every key that a JSON Schema names, at any depth."""
    if isinstance(schema, list):
        return set().union(*map(keys_of, schema))
    if not isinstance(schema, dict):
        return set()
    named = schema.get("properties", {})
    others = [value for key, value in schema.items() if key != "properties"]
    return set(named) | keys_of([*named.values(), *others])
