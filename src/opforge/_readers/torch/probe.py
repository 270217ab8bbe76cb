"""Dumps PyTorch's dispatcher, or what a user's code adds to it. See `child` for a probe's rules."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

_KEY = re.compile(r"^(\w+)(?:\[alias\])?: registered", re.MULTILINE)
# In the order in which they are searched for the function that an operator is named after.
_PUBLIC = ("torch", "torch.nn.functional", "torch.Tensor")
_PREFIXES = ("linalg", "special", "fft")


def _keys(torch: Any) -> dict[str, list[str]]:
    """The dispatch keys of each operator. A kernel can be registered for one that has no schema."""
    dumps = {name: torch._C._dispatch_dump(name) for name in torch._C._dispatch_get_all_op_names()}
    return {
        name: [key for key in _KEY.findall(dump) if key != "debug"]
        for name, dump in dumps.items()
        if "\nschema: (none)" not in dump
    }


def _tags(torch: Any, base_name: str, overload: str) -> list[str]:
    if base_name.startswith("aten::"):
        known = torch._C._get_operation_overload(base_name, overload)
        return [tag.name for tag in known[2]] if known else []
    # `torch.ops` is much slower, but has the tags that are set in Python, as those of `prims` are.
    found = torch.ops
    for part in (*base_name.split("::"), overload or "default"):
        found = getattr(found, part, None)
    return [tag.name for tag in getattr(found, "tags", ())]


def _operators(torch: Any, names: list[str]) -> dict[str, dict[str, Any]]:
    module = importlib.import_module("torch._decomp")
    decomposed, by_export = (
        {overload.name() for overload in table if hasattr(overload, "_schema")}
        for table in (module.decomposition_table, module.core_aten_decompositions())
    )
    operators = {}
    for name in names:
        base_name, _, overload = name.partition(".")
        schema = torch._C._dispatch_find_schema_or_throw(base_name, overload).schema()
        text = str(schema)
        # A printed schema garbles the strings that are not ASCII.
        defaults = {a.name: a.default_value for a in schema.arguments} if "\\" in text else {}
        operators[name] = {
            "schema": text,
            "strings": {key: value for key, value in defaults.items() if isinstance(value, str)},
            "tags": _tags(torch, base_name, overload),
            "decomposes": name in decomposed,
            "export_decomposes": name in by_export,
        }
    return operators


def _public_doc(torch: Any, name: str) -> list[str] | None:
    """The path and the docstring of the public function that has this name."""
    prefix, _, rest = name.partition("_")
    paths = [f"torch.{prefix}.{rest}"] if prefix in _PREFIXES else []
    for path in [*paths, *(f"{owner}.{name}" for owner in _PUBLIC)]:
        found = torch
        for part in path.split(".")[1:]:
            found = getattr(found, part, None)
        if callable(found) and not inspect.isclass(found) and (found.__doc__ or "").strip():
            # `torch.conv2d` is there too, but only the one in `functional` is documented.
            if found is getattr(torch.nn.functional, name, None):
                path = f"torch.nn.functional.{name}"
            return [path, inspect.cleandoc(found.__doc__)]
    return None


def dump_stock(torch: Any) -> dict[str, Any]:
    keys = _keys(torch)
    names = {name[len("aten::") :].partition(".")[0] for name in keys if name.startswith("aten::")}
    docs = {f"aten::{name}": _public_doc(torch, name) for name in names}
    packaged = Path(torch.__file__).parent.parent / "torchgen" / "packaged"
    return {
        "version": str(torch.__version__),
        "operators": _operators(torch, list(keys)),
        "keys": keys,
        "docs": {name: doc for name, doc in docs.items() if doc},
        "native_functions": str(packaged / "ATen" / "native" / "native_functions.yaml"),
    }


def _watch_torch(torch: Any, modules: list[str]) -> set[str]:
    """Collects the operators that parts of torch define as a user's module imports them."""
    incidental = set()
    define = torch.library.Library.define

    def watched(library: Any, schema: str, *arguments: Any, **keywords: Any) -> Any:
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        importing = frame.f_globals.get("__name__", "")
        if importing.startswith("torch.") and importing not in modules:
            incidental.add(f"{library.ns}::{schema.partition('(')[0].rpartition('::')[2].strip()}")
        return define(library, schema, *arguments, **keywords)

    torch.library.Library.define = watched
    return incidental


def _import(module: str) -> None:
    """It stays in `sys.modules`: operators go when the object that defined them is collected."""
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        sys.path.insert(0, str(file.parent))
        name = f"_{file.stem}" if file.stem in sys.modules else file.stem
        if Path(getattr(sys.modules.get(file.stem), "__file__", None) or "") != file:
            spec: Any = importlib.util.spec_from_file_location(name, file)
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    else:
        importlib.import_module(module)


def dump_custom(torch: Any, libraries: list[str], modules: list[str]) -> dict[str, Any]:
    before = _keys(torch)
    incidental = _watch_torch(torch, modules)
    sys.path.insert(0, str(Path.cwd()))
    for library in libraries:
        try:
            torch.ops.load_library(library)
        except OSError as error:
            reason = str(error.__cause__ or error).replace(f"{library}: ", "")
            return {"error": f"PyTorch {torch.__version__} cannot load {library}: {reason}"}
    for module in modules:
        try:
            _import(module)
        except (Exception, SystemExit) as error:
            return {"error": f"importing {module} failed: {type(error).__name__}: {error}"}
    now = {name: keys for name, keys in _keys(torch).items() if name not in incidental}
    definitions = getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {})
    added = [name for name in now if name not in before]
    return {
        "operators": _operators(torch, added),
        # A backend adds kernels to operators that were there.
        "keys": {
            name: [key for key in keys if key not in before.get(name, ())]
            for name, keys in now.items()
        },
        "docs": {
            name: ["", inspect.getdoc(definitions[name]._init_fn) or ""]
            for name in added
            if name in definitions
        },
    }


if __name__ == "__main__":
    asked = json.loads(sys.argv[2])
    where = importlib.util.find_spec("torch")
    answer: dict[str, Any] = {"missing": True}
    # A bare folder named `torch` on the path has no origin.
    if where and where.origin:
        framework = importlib.import_module("torch")
        answer = dump_custom(framework, **asked) if asked else dump_stock(framework)
    Path(sys.argv[1]).write_text(json.dumps(answer), "ascii")
    # Unloading torch would take another half second.
    os._exit(0)
