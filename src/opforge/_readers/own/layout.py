"""The operator file's format. The reader and the JSON Schema for editors both come from here."""

import json

from opforge._readers import spellings
from opforge._readers.yaml_records import Key, Record
from opforge._readers.yaml_shapes import (
    Anything,
    Either,
    Flag,
    ListOf,
    MapOf,
    Name,
    Number,
    Placed,
    Spelling,
    Text,
    Whole,
)

_NO_PATH = r"(?![A-Za-z]:|\.+$|\s+$)[^/\\\x00-\x1f\x7f]"
_NO_PATH_RULE = "it must be a name, not a path, on one line and without `/` or `\\`"
_OPERATOR_NAME = Name(f"{_NO_PATH}+", _NO_PATH_RULE)
# An empty one is ONNX's default domain.
_DOMAIN_NAME = Name(f"{_NO_PATH}*", _NO_PATH_RULE)
_PARAMETER_NAME = Name(r"[^\x00-\x1f\x7f]+", "it must be one line of text")

_DOC = Key(Text(), "What it is or does, in Markdown.", mistaken="description desc help summary")
_DTYPE = Spelling("a dtype", spellings.DTYPES)
_VALUE_TYPE = Spelling("a type", spellings.USUAL_VALUE_TYPES)
_VALUE_TYPES = ListOf(_VALUE_TYPE, may_be_empty=False)
_OPTIONAL = Key(Flag(), "Whether a node may leave it out.")

_SLOT_KEYS = {
    "name": Key(_PARAMETER_NAME, "Its name.", required=True),
    "type": Key(
        Either(_VALUE_TYPE, _VALUE_TYPES),
        "A type variable from `types`, a type, or a list of the types that it may have.",
        required=True,
    ),
    "shape": Key(
        ListOf(Either(Whole(0), Spelling("a name or an expression", ["...", "N", "H-k+1"]))),
        "Its sizes: numbers, names, int attributes, expressions of those, and `...` for any axes.",
        mistaken="dims dimensions sizes",
    ),
    "doc": _DOC,
    "optional": _OPTIONAL,
    "variadic": Key(Flag(), "Whether it stands for several values.", mistaken="repeated many"),
    "min_count": Key(
        Whole(0),
        "The fewest values of a variadic: 1, or 0 if it is optional.",
        mistaken="min min_arity minimum",
    ),
    "homogeneous": Key(Flag(), "Whether a variadic's values share one type, as by default."),
    "differentiable": Key(Flag(), "Whether gradients pass through it."),
}
_INPUT = Record("input", **_SLOT_KEYS)
_OUTPUT = Record(
    "output",
    **_SLOT_KEYS,
    count_from=Key(Text(), "The attribute or variadic input that gives a variadic's count."),
)

_ATTRIBUTE = Record(
    "attribute",
    name=_SLOT_KEYS["name"],
    type=Key(
        Spelling("an attribute type, such as `int` or `ints`", spellings.USUAL_ATTRIBUTE_TYPES),
        "The kind of value that it holds.",
        required=True,
        mistaken="kind",
    ),
    doc=_DOC,
    default=Key(Anything(), "Its value where a node gives none.", mistaken="value default_value"),
    optional=_OPTIONAL,
    choices=Key(
        ListOf(Anything(), may_be_empty=False),
        "The values that it, or each of its items, may have.",
        mistaken="enum allowed values options allowed_values",
    ),
    any_case=Key(
        Flag(),
        "Whether a node may write the choices in any letter case.",
        mistaken="case_insensitive ignore_case ignorecase",
    ),
    minimum=Key(
        Number(), "The least value of an int or a float, or length of a list.", mistaken="min"
    ),
    maximum=Key(
        Number(), "The greatest value of an int or a float, or length of a list.", mistaken="max"
    ),
    item_minimum=Key(Number(), "The least value of each item of a list.", mistaken="item_min"),
    item_maximum=Key(Number(), "The greatest value of each item of a list.", mistaken="item_max"),
    binds=Key(Text(), "The type variable whose dtype this attribute sets."),
)

TENSOR = Record(
    "tensor",
    dtype=Key(_DTYPE, "Its dtype.", required=True),
    shape=Key(ListOf(Whole(0)), "Its sizes; one axis by default.", mistaken="dims"),
    values=Key(ListOf(Anything()), "Its elements, row by row.", required=True, mistaken="data"),
)

_TYPE_VARIABLE = Record(
    "type variable",
    allowed=Key(
        Either(_VALUE_TYPE, _VALUE_TYPES),
        "The types that it may stand for.",
        required=True,
        mistaken="types choices",
    ),
    doc=_DOC,
    like=Key(Text(), "The type variable whose dtype it has when nothing else sets it."),
    default=Key(_DTYPE, "Its dtype when nothing else sets it."),
)

_EXAMPLE = Either(
    Text(),
    Record(
        "example",
        title=Key(Text(), "Its heading.", mistaken="name"),
        code=Key(Text(), "The code.", required=True),
        language=Key(Text(), "The language of the code; python by default.", mistaken="lang"),
        doc=_DOC,
    ),
)

_FUNCTION = Placed(Text())

_OPERATOR = Record(
    "operator",
    name=Key(_OPERATOR_NAME, "Its name in a graph.", required=True, mistaken="op op_type"),
    since=Key(
        Whole(1),
        "The opset in which this version starts; 1 by default. Each version is listed in full.",
        mistaken="version since_version opset",
    ),
    doc=_DOC,
    types=Key(
        MapOf(Either(_VALUE_TYPE, _VALUE_TYPES, _TYPE_VARIABLE)),
        "Type variables, each with the types that it may stand for.",
        mistaken="type_constraints constraints",
    ),
    inputs=Key(ListOf(_INPUT), "Its inputs, in order.", mistaken="operands args"),
    attributes=Key(
        ListOf(_ATTRIBUTE),
        "Its attributes. One is required unless it has a default or is optional.",
        mistaken="attrs",
    ),
    outputs=Key(ListOf(_OUTPUT), "Its outputs, in order.", mistaken="results returns"),
    body=Key(
        Either(_FUNCTION, MapOf(MapOf(_FUNCTION, "a mapping from each value to its body"))),
        "An ONNX function in the textual syntax, or an .onnxtxt file that holds one. With it the "
        "operator runs on any ONNX runtime. Or `{attribute: {value: body}}`, for each choice.",
        mistaken="function bodies body_file",
    ),
    examples=Key(Either(ListOf(_EXAMPLE), _EXAMPLE), "Code that shows the operator in use."),
    meaning_change=Key(Text(), "How this version differs from the last where no other key shows."),
    experimental=Key(Flag(), "Whether it may still change without a new version."),
    deprecated=Key(Either(Flag(), Text()), "It works, but should be avoided: true, or advice."),
    removed=Key(Either(Flag(), Text()), "It is invalid from this opset on: true, or advice."),
)

FILE = Record(
    "file",
    domain=Key(_DOMAIN_NAME, "The operators' domain, such as com.acme.", required=True),
    aliases=Key(
        Either(ListOf(Placed(_OPERATOR_NAME)), Placed(_OPERATOR_NAME)),
        "Other names by which models call this domain.",
        mistaken="alias domain_aliases other_names also",
    ),
    doc=_DOC,
    operators=Key(
        ListOf(_OPERATOR, may_be_empty=False),
        "One entry for each version of each operator.",
        required=True,
        mistaken="ops",
    ),
    **{"$schema": Key(Text(), "Where an editor finds this JSON Schema.")},
)


def json_schema() -> str:
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "opforge operator file",
    }
    return json.dumps(header | FILE.schema(), indent=1) + "\n"
