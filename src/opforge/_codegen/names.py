"""Safe names for identifiers, modules and files. Targets and pages agree by asking here."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

from opforge import model as m
from opforge._catalog.conventions import convention_of

_TYPESCRIPT_WORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield
"""
_TYPESCRIPT_RESERVED = frozenset(_TYPESCRIPT_WORDS.split())
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_STEM = 60


def _identifier(name: str) -> str:
    # Python compares identifiers in this normal form. Letters past the first plane are too new
    # for some compilers.
    normal = unicodedata.normalize("NFKC", name)
    word = "".join(c if f"_{c}".isidentifier() and c <= "\uffff" else "_" for c in normal)
    word = unicodedata.normalize("NFKC", word)
    # Two leading underscores are mangled in classes, and clash with either language's own names.
    word = re.sub(r"^__+", "_", word)
    return word if word.isidentifier() else f"_{word.lstrip('_')}"


def python_identifier(name: str) -> str:
    word = _identifier(name)
    return f"{word}_" if keyword.iskeyword(word) else word


def typescript_identifier(name: str) -> str:
    word = _identifier(name)
    return f"{word}_" if word in _TYPESCRIPT_RESERVED else word


def file_stem(name: str) -> str:
    """A name that is one path segment on every system, and needs no escaping in a URL."""
    stem = re.sub(r"[^\w.-]|^[.-]|\.$", "_", unicodedata.normalize("NFC", name))
    stem = stem[: 3 * _LONGEST_STEM if stem.isascii() else _LONGEST_STEM].rstrip(".") or "_"
    return f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem


class Namespace:
    """Hands out safe names, each once. Names that are equal after `fold` clash."""

    def __init__(
        self,
        taken: Iterable[str] = (),
        make_safe: Callable[[str], str] = python_identifier,
        fold: Callable[[str], str] = str,
    ) -> None:
        self._make_safe = make_safe
        self._fold = fold
        self._taken = set(map(fold, taken))
        self._attempts: dict[str, int] = {}

    def fresh(self, wanted: str, avoid: Collection[str] = ()) -> str:
        """A name that is taken, or to be avoided, gets a trailing underscore, and then a number."""
        base = name = self._make_safe(wanted)
        while self._fold(name) in self._taken or name in avoid:
            attempt = self._attempts[base] = self._attempts.get(base, 0) + 1
            plain = attempt == 1 and not base.endswith("_")
            name = f"{base}_" if plain else f"{base.rstrip('_')}_{attempt + 1}"
        self._taken.add(self._fold(name))
        return name


def unique(
    names: Iterable[str],
    make_safe: Callable[[str], str],
    *,
    taken: Collection[str] = (),
    fold: Callable[[str], str] = str,
) -> list[str]:
    """A distinct safe name for each of `names`, in order. Those that are safe choose first."""
    names = list(names)
    safe = [make_safe(name) for name in names]
    namespace = Namespace(taken, str, fold)
    for index in sorted(range(len(names)), key=lambda i: safe[i] != names[i]):
        safe[index] = namespace.fresh(safe[index])
    return safe


def file_stems(names: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """Stems that stay apart where the file system ignores case."""
    names = list(names)
    return dict(zip(names, unique(names, file_stem, taken=taken, fold=str.casefold), strict=True))


def module_names(catalog: m.Catalog) -> dict[tuple[str, int | None], str]:
    """The module for each domain and opset: `opset21`, `opset_ai_onnx_ml3`, or `ops`.

    The opset is None for a domain without opsets. Of several such domains the first is `ops`,
    and the others are `ops_<domain>`. One that its framework has in Python keeps its name: `aten`.
    """
    wanted: dict[tuple[str, int | None], str] = {}
    for domain in catalog.domains:
        word = re.sub(r"[^A-Za-z0-9]", "_", domain.name)[:_LONGEST_STEM]
        if convention_of(domain).python_objects:
            wanted[domain.name, None] = python_identifier(word)
        elif not domain.opsets:
            wanted[domain.name, None] = f"ops_{word}" if "ops" in wanted.values() else "ops"
        prefix = "opset" if domain.name == m.DEFAULT_DOMAIN else f"opset_{word}"
        wanted.update({(domain.name, opset): f"{prefix}{opset}" for opset in domain.opsets})
    return dict(
        zip(
            wanted,
            unique(wanted.values(), str, taken=["_definitions"], fold=str.casefold),
            strict=True,
        )
    )


def python_functions(domain: m.Domain) -> dict[str, str]:
    """The Python name of each operator of a domain: the graph's own, where that is possible."""
    names = [operator.name for operator in domain.operators]
    return dict(zip(names, unique(names, python_identifier), strict=True))


def typescript_functions(domain: m.Domain) -> dict[str, tuple[str, ...]]:
    """The dotted paths under which TypeScript exports each operator, its main one first.

    They are its endpoints, or else its name. Where two operators want one path, a visible one
    wins and the other falls back to its graph name. No path is also a namespace.
    """

    def paths(operator: m.Operator) -> list[str]:
        dotted = [endpoint.split(".") for endpoint in operator.latest.surface.endpoints]
        safe = (".".join(map(typescript_identifier, parts)) for parts in dotted)
        return list(dict.fromkeys(safe))

    def precedence(operator: m.Operator) -> tuple[bool, bool]:
        latest = operator.latest
        obscure = latest.surface.visibility != "visible" or latest.lifecycle == "removed"
        return obscure, typescript_identifier(operator.name) != operator.name

    ranked = sorted(domain.operators, key=precedence)
    wanted = {op.name: paths(op) or [typescript_identifier(op.name)] for op in ranked}
    used = {p[: dot.start()] for ps in wanted.values() for p in ps for dot in re.finditer(r"\.", p)}
    granted: dict[str, tuple[str, ...]] = {}
    for name, candidates in wanted.items():
        granted[name] = tuple(path for path in candidates if path not in used)
        used.update(granted[name])
    losers = [name for name, kept in granted.items() if not kept]
    for name, path in zip(losers, unique(losers, typescript_identifier, taken=used), strict=True):
        granted[name] = (path,)
    return {operator.name: granted[operator.name] for operator in domain.operators}
