"""Imports the Python package from where `make wheel-files` lays it out."""

import importlib
import sys

from support import BINARY

WHEEL_FILES = BINARY.with_name("wheel")

sys.path.insert(0, str(WHEEL_FILES))
smemplan = importlib.import_module("smemplan")
