"""Makes a generated module hand out the objects of `torch.ops`."""

import importlib
import keyword
import sys
from collections.abc import Mapping
from typing import Any

from opforge._base.diagnostics import suggest


def bind(module: str, namespace: str, docs: Mapping[str, str]) -> None:
    """`docs` has each operator's name, and each of its overloads as `name.overload`.

    An operator is looked up on its first use. That keeps the import quick, and lets a custom
    operator be registered after it.
    """
    members = vars(sys.modules[module])
    names = {_spelt(name): name for name in docs if "." not in name}

    def look_up(attribute: str) -> Any:
        if attribute not in names:
            hint = "" if attribute.startswith("__") else _hint(attribute, names)
            raise AttributeError(f"{module} has no operator {attribute!r}{hint}")
        members[attribute] = _packet(namespace, names[attribute], docs)
        return members[attribute]

    members.update(__getattr__=look_up, __dir__=lambda: list(names), __all__=list(names))


def _spelt(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _hint(attribute: str, names: Mapping[str, str]) -> str:
    if attribute.startswith("_"):
        return "; a package has the internal ones only if it was built with --hidden"
    close = suggest(attribute, names)
    return f"; {close}" if close else ""


def _packet(namespace: str, name: str, docs: Mapping[str, str]) -> Any:
    torch = importlib.import_module("torch")
    packet = getattr(getattr(torch.ops, namespace), name, None)
    if packet is None:
        raise AttributeError(
            f"PyTorch {torch.__version__} has no operator {namespace}::{name}; if it is a custom "
            "one, first import the module or load the library that registers it"
        )
    packet.__doc__ = docs[name]
    for overload in packet.overloads():
        if doc := docs.get(f"{name}.{overload}"):
            getattr(packet, overload).__doc__ = doc
            setattr(packet, _spelt(overload), getattr(packet, overload))
    return packet
