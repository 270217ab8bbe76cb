"""Reads a runtime file: YAML, or a list of operators' names. docs/runtimes.md has the format."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import Location, error_at, suggest
from opforge._base.phrases import code
from opforge._catalog.runtime_names import (
    ONNXRUNTIME,
    Key,
    Names,
    UnknownName,
    is_standard_domain,
    spelt,
    takes_away,
)
from opforge._readers import yaml_file
from opforge._readers.file_kinds import BACK_ENDS, kind_of
from opforge._readers.runtimes import layout
from opforge._readers.runtimes.supports import (
    OperatorReader,
    as_list,
    read_dtypes,
    read_note,
    read_opsets,
)
from opforge._readers.yaml_file import Mapping, Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry, number_in

# YAML has a key or a brace outside its comments, and a list of names has neither.
_YAML_MARK = re.compile(r"(?m)^[^#\n]*?(?::(?:\s|$)|\{)")
_LISTED_NAME = re.compile(r"[^\s,;]+")

Operators = dict[Key, m.RuntimeOperator]


def read_file(
    path: Path,
    catalog: m.Catalog,
    find_base: Callable[[Scalar], m.Runtime] | None = None,
    others: Sequence[Key] = (),
    *,
    is_shipped: bool = False,
    data: bytes | None = None,
) -> m.Runtime:
    """`find_base` gives the runtime that `extends` names. `others` are as for `Names`.

    A file that `is_shipped` with opforge may name what an older onnx lacks, which is left out.
    """
    data = files.read_bytes(path, limits.YAML_BYTES) if data is None else data
    if not is_shipped and (kind := kind_of(path, data)) in BACK_ENDS:
        message = f"this is {BACK_ENDS[kind]}, and no ONNX runtime"
        raise error_at(Location(str(path)), message, "`opforge impact` takes it with a .pt2")
    text = files.decode(data, str(path))
    problems = Problems()
    if _YAML_MARK.search(text):
        runtime = _Reading(_document(path, data, problems), catalog, problems).runtime(
            path.stem, find_base, others
        )
    else:
        runtime = _read_list(path, text, Names(catalog, others), problems)
    if not is_shipped:
        problems.raise_any()
    return runtime


def standard_operators(catalog: m.Catalog) -> tuple[m.RuntimeOperator, ...]:
    return tuple(
        m.RuntimeOperator(domain=domain.name, name=operator.name, supports=(m.Support(),))
        for domain, operator in catalog.operators()
        if is_standard_domain(domain.name) and operator.latest.origin != ONNXRUNTIME
    )


def _read_list(path: Path, text: str, names: Names, problems: Problems) -> m.Runtime:
    keys: dict[Key, None] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for word in _LISTED_NAME.finditer(line.partition("#")[0]):
            try:
                if word[0] not in ("-", "*"):
                    keys[names.operator(word[0].strip("\"'`"))] = None
            except UnknownName as error:
                problems.add(
                    Location(str(path), number, word.start() + 1), error.message, error.hint
                )
    if not keys and not problems.count:
        problems.add(Location(str(path), 1, 1), "the file names no operator")
    operators = (m.RuntimeOperator(domain=d, name=n, supports=(m.Support(),)) for d, n in keys)
    return m.Runtime(name=path.stem, operators=tuple(operators))


def _document(path: Path, data: bytes, problems: Problems) -> Entry:
    root = yaml_file.load(path, data)
    values = root.values if isinstance(root, Mapping) else {}
    # A later format's keys would each be reported as unknown.
    if "format" in values and (number_in(values["format"]) or 0) > m.RUNTIME_FORMAT_VERSION:
        message = f"this opforge reads runtime files up to format {m.RUNTIME_FORMAT_VERSION}"
        raise error_at(values["format"].location, message, "upgrade opforge")
    if "domain" in values and "runtime" not in values:
        message = "this is an operator file, and not a runtime file"
        raise error_at(root.location, message, "give it with --source")
    document: Entry | None = layout.FILE.read(root, "a runtime file", problems)
    if document is None:
        problems.raise_any()
    assert document is not None
    return document


class _Reading:
    def __init__(self, document: Entry, catalog: m.Catalog, problems: Problems) -> None:
        self._document, self._catalog, self._problems = document, catalog, problems

    def runtime(
        self, stem: str, find_base: Callable[[Scalar], m.Runtime] | None, others: Sequence[Key]
    ) -> m.Runtime:
        document = self._document
        if find_base and (extends := document.get("extends")):
            base = find_base(extends)
            if base.operators is None:
                message = f"{base.title} does not show its operators, so it cannot be extended"
                raise error_at(extends.location, message)
        else:
            # A file that states only opsets or dtypes is about the standard's operators.
            is_open = "operators" not in document.nodes
            base = m.Runtime(name="", operators=standard_operators(self._catalog) * is_open)
        inherited = {(op.domain, op.name): op for op in base.operators or ()}
        self._names = Names(self._catalog, [*inherited, *others])
        dtypes = read_dtypes(document.get("dtypes"), self._problems)
        max_rank = document.get("max_rank")
        without = list(self._removals())
        operators = {
            key: _narrowed(operator, dtypes, max_rank)
            for key, operator in inherited.items()
            if not takes_away(without, *key, self._latest(key, base))
        }
        operators |= self._operators()
        for key, _ in self._keys(as_list(document.get("untested"))):
            listed = operators.get(key) or m.RuntimeOperator(domain=key[0], name=key[1])
            operators[key] = replace(listed, untested=True)
        ranges = {each.domain: each for each in (*base.opsets, *self._opsets())}
        return replace(
            base,
            name=document.get("runtime", stem),
            version=document.get("version", ""),
            evidence=document.get("evidence", "stated"),
            note=read_note(document),
            opsets=tuple(ranges.values()),
            ir_version=document.get("ir_version", base.ir_version),
            local_functions=document.get("local_functions", base.local_functions),
            dtypes=dtypes or base.dtypes,
            max_rank=base.max_rank if max_rank is None else max_rank,
            static=document.get("static", base.static),
            folds_sizes=document.get("folds_sizes", base.folds_sizes),
            operators=tuple(operators.values()),
            schemas=_schemas_without(base.schemas, without),
        )

    def _latest(self, key: Key, base: m.Runtime) -> m.Revision | None:
        own = (domain.operator(key[1]) for domain in base.schemas if domain.name == key[0])
        operator = self._names.operators.get(key) or next(own, None)
        return operator.latest if operator else None

    def _removals(self) -> Iterator[str]:
        for scalar in as_list(self._document.get("without")):
            try:
                yield self._names.removal(scalar.text)
            except UnknownName as error:
                self._problems.add(scalar, error.message, error.hint)

    def _keys(self, scalars: list[Scalar]) -> Iterator[tuple[Key, Scalar]]:
        for scalar in scalars:
            try:
                yield self._names.operator(scalar.text), scalar
            except UnknownName as error:
                self._problems.add(scalar, error.message, error.hint)

    def _operators(self) -> Operators:
        written = self._document.get("operators", ())
        is_mapping = isinstance(self._document.at("operators"), Mapping)
        entries = dict(written) if is_mapping else dict.fromkeys(written)
        operators: Operators = {}
        for key, scalar in self._keys(list(entries)):
            if key in operators and is_mapping:
                hint = "give it a list, with one entry for each alternative"
                self._problems.add(scalar, f"{code(spelt(*key))} is listed twice", hint)
            reader = OperatorReader(self._names.operators.get(key), self._problems)
            supports = reader.supports(entries[scalar])
            operators[key] = m.RuntimeOperator(domain=key[0], name=key[1], supports=supports)
        return operators

    def _opsets(self) -> Iterator[m.OpsetRange]:
        node, written = self._document.at("opsets"), self._document.get("opsets")
        if written is None:
            return
        is_mapping = isinstance(node, Mapping)
        for key, value in written if is_mapping else [(node, written)]:
            domain = (
                key.text if is_mapping and isinstance(key, Scalar) else ""
            ) or m.DEFAULT_DOMAIN
            standard = [name for name in self._names.domains if is_standard_domain(name)]
            if domain not in self._names.domains and (close := suggest(domain, standard)):
                self._problems.add(key, f"unknown domain {code(domain)}", close)
            first, last = read_opsets(value, key, self._problems)
            if last:
                yield m.OpsetRange(domain=domain, first=first or 1, last=last)
            elif value is not None:
                self._problems.add(key, f"{code(domain)} has no newest opset")


def _narrowed(
    operator: m.RuntimeOperator, dtypes: tuple[str, ...], max_rank: int | None
) -> m.RuntimeOperator:
    """What a file says of the whole runtime also limits the operators that it inherits."""

    def narrow(limit: m.Limit) -> m.Limit:
        if limit.kind != "dtypes" or not dtypes:
            return limit
        return replace(limit, values=tuple(value for value in limit.values if value in dtypes))

    def limits_of(support: m.Support) -> tuple[m.Limit, ...]:
        has_own = max_rank is not None and any(each.kind == "max_rank" for each in support.limits)
        ranks = [m.Limit(kind="max_rank", values=(max_rank or 0,))] * has_own
        return (*map(narrow, support.limits), *ranks)

    supports = (replace(support, limits=limits_of(support)) for support in operator.supports)
    return replace(operator, supports=tuple(supports))


def _schemas_without(schemas: tuple[m.Domain, ...], without: list[str]) -> tuple[m.Domain, ...]:
    """ONNX Runtime's earlier forms of standard operators go with their schemas."""
    is_taken = ONNXRUNTIME in without
    return tuple(d for d in schemas if not (is_taken and is_standard_domain(d.name)))
