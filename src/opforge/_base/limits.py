"""Bounds on input, far above real use. docs/limits.md states them."""

import contextlib
import os
from typing import Literal

from opforge._base.diagnostics import OpforgeError

MIB = 1 << 20

REGISTRY_BYTES = 256 * MIB
YAML_BYTES = 32 * MIB
TEMPLATE_BYTES = 4 * MIB
# Of the JSON in a .pt2, which has no weights in it.
PROGRAM_BYTES = 256 * MIB
SAVED_CASE_BYTES = 1 * MIB
# protobuf cannot hold a larger model, and its text is about three times the size.
MODEL_BYTES = 2048 * MIB
TEXT_BYTES = 3 * MODEL_BYTES
# An editor has its text analysed again at every key.
EDITOR_CHARACTERS = 4_000_000

# Of YAML, JSON and pbtxt documents, and of types.
NESTING = 64
# Nodes that aliases may add to one YAML document.
YAML_ALIAS_NODES = 1_000_000
# Each opset of a domain, gaps included, becomes a module.
OPSETS_IN_DOMAIN = 1000
# Each combination of the attributes that choose an operator's body becomes a function.
BODY_CASES = 256
# Counting folders, and what links lead to.
TEMPLATE_FILES = 10_000

# For a framework to load, and for models to run: a made-up input can keep a Loop going for ever.
_SECONDS = {"PROBE": 300, "VERIFY": 900}
# A longer timeout overflows the system call that waits.
_LONGEST_WAIT = 2**31 // 1000


def seconds(task: Literal["PROBE", "VERIFY"]) -> float:
    """How long a child process may take. `OPFORGE_<task>_SECONDS` sets it."""
    variable = f"OPFORGE_{task}_SECONDS"
    with contextlib.suppress(ValueError):
        if (given := float(os.environ.get(variable, _SECONDS[task]))) > 0:
            return min(given, _LONGEST_WAIT)
    raise OpforgeError(f"{variable} must be a positive number")
