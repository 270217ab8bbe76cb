"""Turns an operator's entry into a revision, and reports what does not add up in it."""

from collections.abc import Iterator
from typing import Literal

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._catalog.parameters import element_dtype
from opforge._readers import spellings
from opforge._readers.own.attributes import read_attribute
from opforge._readers.own.stated_shapes import check_output_names, read_shape
from opforge._readers.yaml_file import Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry, number_in

_Variables = dict[str, m.TypeVariable]
_Role = Literal["operand", "result"]
_DIFFERENTIATION = {None: (), True: ("differentiable",), False: ("nondifferentiable",)}


def read_revision(entry: Entry, origin: str, problems: Problems) -> m.Revision:
    """Everything but the body. After a reported mistake, the result is only a stand-in."""
    for key in ("inputs", "attributes", "outputs"):
        _check_distinct(entry.get(key, ()), key.removesuffix("s"), problems)
    variables = _type_variables(entry, problems)
    attributes = [read_attribute(a, variables, problems) for a in entry.get("attributes", ())]
    parameters = (*_slots(entry, "operand", variables, attributes, problems), *attributes)
    results = tuple(_slots(entry, "result", variables, attributes, problems))
    for output in entry.get("outputs", ()):
        _check_count_source(output, parameters, problems)
    check_output_names(entry, problems)
    removed, deprecated = entry.get("removed"), entry.get("deprecated")
    _check_advice(entry, problems)
    advice = next((note for note in (removed, deprecated) if isinstance(note, str)), "")
    change = entry.get("meaning_change", "").strip()
    return m.Revision(
        since=entry.get("since", 1),
        parameters=parameters,
        results=results,
        type_variables=tuple(variables.values()),
        doc=entry.get("doc", "").strip(),
        lifecycle="removed" if removed else "deprecated" if deprecated else "active",
        lifecycle_note=advice.strip(),
        examples=tuple(_examples(entry.get("examples", []))),
        meaning_changes=(m.MeaningChange(text=change),) if change else (),
        origin=origin,
        traits=("experimental",) if entry.get("experimental") else (),
    )


def _check_advice(entry: Entry, problems: Problems) -> None:
    """`removed: 3` reads as "in opset 3", but would end the very version that it stands in."""
    for key in ("removed", "deprecated"):
        if isinstance(entry.get(key), str) and number_in(entry.at(key)) is not None:
            hint = f"list the operator again, with `since: {entry.get(key)}` and `{key}: true`"
            problems.add(entry.at(key), f"`{key}` is true or advice, not a version", hint)


def _check_distinct(entries: list[Entry], noun: str, problems: Problems) -> None:
    seen: dict[str, Entry] = {}
    for entry in entries:
        name = entry.get("name")
        if name in seen:
            hint = f"it is also on line {seen[name].at('name').location.line}"
            problems.add(entry.at("name"), f"duplicate {noun} {code(name)}", hint)
        elif name is not None:
            seen[name] = entry


def _type_variables(operator: Entry, problems: Problems) -> _Variables:
    declared = operator.get("types", ())
    names = dict.fromkeys(key.text for key, _ in declared)
    variables = {}
    for key, value in declared:
        if not key.text.strip() or key.text in spellings.DTYPES:
            message = f"{code(key.text)} cannot name a type variable"
            problems.add(key, message, "use a name such as `T`")
        if isinstance(value, Entry):
            variables[key.text] = _detailed_variable(key.text, value, names, problems)
        else:
            variables[key.text] = m.TypeVariable(name=key.text, allowed=_allowed(value, problems))
    return variables


def _detailed_variable(
    name: str, entry: Entry, names: dict[str, None], problems: Problems
) -> m.TypeVariable:
    allowed = _allowed(entry.get("allowed"), problems)
    like = entry.get("like", "")
    if like and (like == name or like not in names):
        hint = suggest(like, (other for other in names if other != name))
        problems.add(entry.at("like"), f"`types` has no other type variable {code(like)}", hint)
    dtype = ""
    if written := entry.get("default"):
        try:
            dtype = spellings.dtype(written.text)
        except spellings.Misspelt as error:
            problems.add(written, error.message, error.hint)
    if dtype and allowed and dtype not in map(element_dtype, allowed):
        problems.add(written, f"the type variable {code(name)} does not allow {dtype}")
    doc = entry.get("doc", "").strip()
    return m.TypeVariable(name=name, allowed=allowed, doc=doc, like=like, default_dtype=dtype)


def _allowed(written: Scalar | list[Scalar] | None, problems: Problems) -> tuple[m.Type, ...]:
    """Empty for any tensor, and after a mistake, since then nothing else can look wrong."""
    scalars = [written] if isinstance(written, Scalar) else written or []
    types = [_value_type(scalar, {}, problems) for scalar in scalars]
    if types == [m.TensorType()] or m.UnknownType() in types:
        return ()
    return tuple(dict.fromkeys(one for type_ in types for one in _for_each_dtype(type_)))


def _for_each_dtype(type_: m.Type) -> list[m.Type]:
    """Spells out `tensor`, which ONNX can only state as a list."""
    match type_:
        case m.TensorType(None):
            return [m.TensorType(dtype) for dtype in spellings.every_dtype()]
        case m.SequenceType(element) | m.OptionalType(element):
            return [type(type_)(one) for one in _for_each_dtype(element)]
        case m.MapType(key, value):
            return [m.MapType(key, one) for one in _for_each_dtype(value)]
    return [type_]


def _value_type(written: Scalar, variables: _Variables, problems: Problems) -> m.Type:
    try:
        return spellings.value_type(written.text, variables)
    except spellings.Misspelt as error:
        problems.add(written, error.message, error.hint)
        return m.UnknownType()


def _slots(
    operator: Entry,
    role: _Role,
    variables: _Variables,
    attributes: list[m.Parameter],
    problems: Problems,
) -> Iterator[m.Parameter]:
    noun = "input" if role == "operand" else "output"
    entries = operator.get(f"{noun}s", ())
    for position, entry in enumerate(entries, 1):
        many = _many(entry, problems)
        if many and position < len(entries):
            problems.add(entry.at("variadic"), f"only the last {noun} can be variadic")
        # Where `types` itself is unreadable, every use of a variable would look wrong.
        blind = "types" in operator.faulty and "types" not in operator.values
        yield m.Parameter(
            name=entry.get("name", ""),
            role=role,
            type=m.UnknownType() if blind else _slot_type(entry, variables, problems),
            many=many,
            shape=read_shape(entry, attributes, problems),
            # As in ONNX, an optional variadic is one that may have no values.
            presence="optional" if entry.get("optional") and not many else "required",
            doc=entry.get("doc", "").strip(),
            traits=_DIFFERENTIATION[entry.get("differentiable")],
        )


def _slot_type(entry: Entry, variables: _Variables, problems: Problems) -> m.Type:
    """Adds a type variable of the slot's own where it may have more than one type."""
    written = entry.get("type")
    if isinstance(written, Scalar):
        name = written.text.strip().removeprefix("tensor(").removesuffix(")")
        if written.text in variables or name in variables:
            return m.VariableType(written.text if written.text in variables else name)
        type_ = _value_type(written, variables, problems)
        if _for_each_dtype(type_) == [type_]:
            return type_
    allowed = _allowed(written, problems)
    if len(allowed) == 1:
        return allowed[0]
    name = f"T_{entry.get('name', '')}"
    while name in variables:
        name += "_"
    variables[name] = m.TypeVariable(name=name, allowed=allowed)
    return m.VariableType(name)


def _many(entry: Entry, problems: Problems) -> m.Many | None:
    if not entry.get("variadic"):
        for key in ("min_count", "homogeneous", "count_from"):
            if key in entry.values and "variadic" not in entry.faulty:
                problems.add(entry.at(key), f"`{key}` needs `variadic: true`")
        return None
    if entry.get("optional") and entry.get("min_count"):
        problems.add(entry.at("min_count"), "an optional variadic has a `min_count` of 0")
    return m.Many(
        minimum=entry.get("min_count", 0 if entry.get("optional") else 1),
        homogeneous=entry.get("homogeneous", True),
        count_from=(entry.get("count_from"),) if "count_from" in entry.values else (),
    )


def _check_count_source(
    output: Entry, parameters: tuple[m.Parameter, ...], problems: Problems
) -> None:
    name = output.get("count_from")
    if name is None:
        return
    countable = [p.name for p in parameters if p.many or _gives_count(p)]
    if name not in countable:
        message = f"{code(name)} is not a variadic input, or an int, list or graph attribute"
        problems.add(output.at("count_from"), message, suggest(name, countable))


def _gives_count(parameter: m.Parameter) -> bool:
    counted = isinstance(parameter.type, m.ListType | m.GraphType | m.UnknownType)
    return parameter.role == "attribute" and (counted or parameter.type == m.ScalarType("int64"))


def _examples(written: str | Entry | list[str | Entry]) -> Iterator[m.Example]:
    for example in written if isinstance(written, list) else [written]:
        if isinstance(example, str):
            yield m.Example(code=example.strip("\n"))
        else:
            yield m.Example(
                title=example.get("title", "").strip(),
                code=example.get("code", "").strip("\n"),
                language=example.get("language", "python"),
                doc=example.get("doc", "").strip(),
            )
