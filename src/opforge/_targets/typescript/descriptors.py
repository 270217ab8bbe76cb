"""The constant that describes a revision to the runtime: an `Operator` of runtime/operator.ts."""

from collections.abc import Container, Sequence

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.parameters import is_vector, shared_variable
from opforge._catalog.type_variables import origins
from opforge._codegen.signature import Option, typescript_signature
from opforge._codegen.typescript_layout import Code, Group, enclose, lay_out, literal, string
from opforge._targets.typescript.dtypes import COMMON_DTYPES, USUAL_DTYPES
from opforge._targets.typescript.generics import (
    allowed_dtypes,
    attribute_kind,
    string_choices,
    value_kind,
)
from opforge._targets.typescript.refinements import BodyCase, refinements


def descriptor(
    constant: str,
    domain: m.Domain,
    name: str,
    revision: m.Revision,
    opset: int | None,
    bodies: list[BodyCase],
) -> str:
    """There are no `bodies` for an operator that the runtime is trusted to know."""
    refined, choosers = refinements(domain, revision, bodies), bodies[0][0] if bodies else {}
    signature = typescript_signature(revision)
    arguments = [id(given.parameter) for given in signature.inputs]
    positions = [arguments.index(id(operand)) for operand in revision.operands]
    attributes = [_option(revision, option, choosers) for option in signature.options]
    attributes += [_derived(revision, a) for a in revision.attributes if a.presence == "derived"]
    inputs = [
        _slot(
            revision,
            operand,
            checked=bool(bodies),
            vector=is_vector(name, revision, operand),
            exact=position == 0 and name in ("Cast", "CastLike", "cast"),
            check=position == 1 and name in ("Pow", "elementwise_pow") and "$checkExponent",
        )
        for position, operand in enumerate(revision.operands)
    ]
    has_graphs = any(attribute_kind(a.type)[0] == "graph" for a in revision.attributes)
    fields = _record(
        framework=string(domain.backend),
        domain=string(domain.name),
        name=string(name),
        opset=opset is not None and str(opset),
        inputs=Group("[", inputs, "]"),
        positions=positions != sorted(positions) and str(positions),
        attributes=Group("[", attributes, "]"),
        results=Group("[", [_slot(revision, result) for result in revision.results], "]"),
        body=bodies[0][1] if bodies and not choosers else None,
        subgraphs=has_graphs and convention_of(domain).builds_onnx_nodes and "$subgraphs",
        refinements=refined,
        refine=bool(refined) and "$refine",
    )
    return lay_out(enclose(f"const {constant}: Operator = ", fields, ";")) + "\n"


def _record(**fields: Code | bool | None) -> Group:
    """An object literal. What is false or empty is left out."""
    given = {name: "true" if code is True else code for name, code in fields.items() if code}
    return Group("{", [enclose(f"{name}: ", code) for name, code in given.items()], "}")


def _strings(texts: Sequence[str]) -> Group | None:
    return Group("[", list(map(string, texts)), "]", fill=True) if texts else None


def _dtypes(dtypes: Sequence[str]) -> Code | None:
    name = COMMON_DTYPES.get(tuple(dtypes))
    return f"${name}" if name else _strings(dtypes)


def _slot(
    revision: m.Revision, slot: m.Parameter, *, checked: bool = False, **literal_rules: bool | str
) -> Group:
    """A `checked` one lists its dtypes, since a body may well run on others too."""
    dtypes = allowed_dtypes(revision.allowed_types(slot)) if checked else None
    kind = "reference" if "ref" in slot.traits else value_kind(revision, slot)
    many = slot.many or m.Many()
    is_result = slot.role == "result"
    return _record(
        name=string(slot.name if is_result else slot.api_name or slot.name),
        optional=slot.presence == "optional",
        list=slot.many is not None,
        minimum=not is_result and many.minimum > 0 and str(many.minimum),
        dtypes=_strings(sorted(dtypes or ())),
        variable=not is_result and _is_shared(revision, slot) and string(shared_variable(slot)),
        literals=not is_result and kind == "tensor" and _dtypes(_literal_dtypes(revision, slot)),
        **literal_rules,
        countFrom=is_result and _strings(many.count_from),
        kind=kind != "tensor" and string(kind),
    )


def _is_shared(revision: m.Revision, operand: m.Parameter) -> bool:
    sharing = origins(revision, shared_variable(operand)).operands
    return len(sharing) > 1 or bool(sharing and operand.many)


def _literal_dtypes(revision: m.Revision, operand: m.Parameter) -> list[str]:
    """Best first. Empty where any will do, and where an earlier input has them."""
    found = origins(revision, shared_variable(operand))
    allowed = allowed_dtypes(revision.allowed_types(operand))
    if allowed is None or (found.operands and found.operands[0] is not operand):
        return []
    # A default that a call can fall back on is what the compiler takes a literal for.
    default = found.default if operand.presence == "optional" else ""
    usual = [dtype for dtype in dict.fromkeys([default, *USUAL_DTYPES]) if dtype in allowed]
    return usual or [min(allowed)]


def _option(revision: m.Revision, option: Option, choosers: Container[str]) -> Group:
    attribute = option.parameter
    kind, is_list = attribute_kind(attribute.type)
    choices = [] if attribute.any_case else string_choices(attribute)
    private = attribute.type.private_results if isinstance(attribute.type, m.GraphType) else 0
    fields = _record(
        name=string(attribute.name),
        key=option.name != attribute.name and string(option.name),
        kind=string(kind),
        list=is_list,
        required=option.required,
        choices=_strings(choices),
        tolerated=_strings([str(item) for item in attribute.tolerated if choices]),
        toleratesCase=bool(choices) and attribute.tolerates_case,
        tolerates=bool(choices and (attribute.tolerated or attribute.tolerates_case))
        and "$tolerates",
        privateResults=private > 0 and str(private),
    )
    # The framework fills in its own defaults, but too late to count results by.
    counts = any(r.many and attribute.name in r.many.count_from for r in revision.results)
    is_sent = counts or attribute.name in choosers or attribute.api_default is not None
    default = literal(option.default) if is_sent and option.default is not None else None
    if default is None:
        return fields
    # A getter, because making a tensor on import would keep it in every bundle.
    is_made = "$tensor(" in default
    entry = f"get default() {{ return {default}; }}" if is_made else f"default: {default}"
    return fields._replace(items=[*fields.items, entry])


def _derived(revision: m.Revision, attribute: m.Parameter) -> Group:
    kind, is_list = attribute_kind(attribute.type)
    sources = [
        position
        for position, operand in enumerate(revision.operands)
        if operand.type == m.VariableType(attribute.binds)
        or (operand.many and attribute.name in operand.many.count_from)
    ]
    fields = _record(name=string(attribute.name), kind=string(kind), list=is_list)
    return fields._replace(items=[*fields.items, f"from: {sources}"])
