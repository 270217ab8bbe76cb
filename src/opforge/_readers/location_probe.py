"""Says where packages lie, without importing them. See `child` for a probe's rules."""

from __future__ import annotations

import importlib.util
import json
import sys
from collections.abc import Iterable
from pathlib import Path


def folders_of(packages: Iterable[str]) -> list[str]:
    """An editable install can spread one package over several folders."""
    specs = filter(None, map(importlib.util.find_spec, packages))
    return [folder for spec in specs for folder in spec.submodule_search_locations or ()]


if __name__ == "__main__":
    answer = {"folders": folders_of(json.loads(sys.argv[2])["packages"])}
    Path(sys.argv[1]).write_text(json.dumps(answer), "ascii")
