"""The runtime file's format. The reader and the JSON Schema for editors both come from here."""

import json

from opforge._readers import spellings
from opforge._readers.yaml_file import Node, Scalar, is_null
from opforge._readers.yaml_records import Key, Record
from opforge._readers.yaml_shapes import (
    Either,
    Flag,
    ListOf,
    MapOf,
    Name,
    Schema,
    Shape,
    Spelling,
    Text,
    Whole,
)

# A rank past this is a slip, and the ranks up to it are listed one by one.
_RANK = Whole(0, 64)


class _Nothing(Shape):
    noun = "nothing"

    def fits(self, node: Node) -> bool:
        return is_null(node)

    def schema(self) -> Schema:
        return {"type": "null"}


class _Value(Shape):
    """Gives the Scalar."""

    noun = "a number or a word"

    def fits(self, node: Node) -> bool:
        return isinstance(node, Scalar)

    def schema(self) -> Schema:
        return {"type": ["string", "number", "boolean", "null"]}


def _some(item: Shape) -> Either:
    return Either(ListOf(item, may_be_empty=False), item)


def _word(*words: str) -> Name:
    return Name("|".join(words), f"it is one of {', '.join(words)}")


_NAME = Spelling("a name", ())
_NAMES = _some(_NAME)
_DTYPES = _some(Spelling("a dtype", spellings.DTYPES))
_RANKS = _some(_RANK)
_OPSETS = Either(ListOf(Either(Whole(1), _Nothing()), may_be_empty=False), Whole(1))
_NOTE = Key(Text(), "A remark for people.", mistaken="notes doc comment comments description")
_END = "A number, or the name of another parameter."

_BOUNDS = Record(
    "range",
    min=Key(_Value(), f"The least value. {_END}", mistaken="minimum from"),
    max=Key(_Value(), f"The greatest value. {_END}", mistaken="maximum to"),
    above=Key(_Value(), f"Values are greater than this. {_END}"),
    below=Key(_Value(), f"Values are less than this. {_END}"),
    step=Key(Whole(1), "Only every such number, from `min` or else 0.", mistaken="multiple_of"),
)

LIMIT_KEYS = {
    "dtypes": Key(
        Either(_DTYPES, MapOf(_DTYPES)),
        "The dtypes of its data, or those of each input, output or type variable that is named.",
        mistaken="types dtype",
    ),
    "same_dtype": Key(_NAMES, "Inputs and outputs that have one dtype."),
    "same_shape": Key(_NAMES, "Inputs and outputs that have one shape: none is broadcast."),
    "ranks": Key(
        Either(_RANKS, MapOf(_RANKS)),
        "The ranks of its data, or those of each input or output that is named.",
        mistaken="rank dims",
    ),
    "max_rank": Key(_RANK, "The highest rank of any input or output."),
    "choices": Key(
        MapOf(_some(_Value())),
        "The values of each attribute or constant input that is named.",
        mistaken="values attributes attrs enum",
    ),
    "bounds": Key(
        MapOf(Either(ListOf(_Value()), _BOUNDS)),
        "The least and greatest value of each attribute or constant input that is named.",
        mistaken="range ranges limits",
    ),
    "constant": Key(_NAMES, "Inputs that are constants.", mistaken="const initializers"),
    "absent": Key(_NAMES, "Inputs, outputs and attributes that are left out.", mistaken="without"),
    "present": Key(_NAMES, "Optional inputs and attributes that are given.", mistaken="required"),
    "static": Key(
        Either(Flag(), _NAMES),
        "True if all sizes are fixed, or the inputs and outputs whose sizes are.",
        mistaken="static_shapes fixed",
    ),
    "max_inputs": Key(Whole(0), "The most inputs of a node."),
}

_FAULT = Record(
    "exception",
    **LIMIT_KEYS,
    unless=Key(Record("limits", **LIMIT_KEYS), "Limits that spare a node which keeps them all."),
    values=Key(
        _word("large", "small", "offset", "empty", "containers"),
        "The only data for which it shows. Containers are sequences, maps and optionals.",
    ),
    outcome=Key(
        _word("refused", "wrong", "crash", "hang"),
        "What the runtime does with such a node; refused by default.",
    ),
    note=_NOTE,
    case=Key(Text(), "The file of a model that shows it."),
)

_SUPPORT = Record(
    "operator",
    opsets=Key(
        _OPSETS,
        "The oldest and newest opset for which this entry holds. Either may be null.",
        mistaken="opset versions since",
    ),
    **LIMIT_KEYS,
    note=_NOTE,
    **{
        "except": Key(
            _some(_FAULT),
            "Nodes that it does not run rightly: those of which all that an entry says holds.",
            mistaken="exceptions unless wrong faults",
        )
    },
)

FILE = Record(
    "runtime file",
    format=Key(Whole(1), "The version of this file format; 1 by default."),
    runtime=Key(Name(r".*\S.*", "it must be one line of text"), "Its name.", mistaken="name"),
    version=Key(Text(), "The release that the file describes."),
    evidence=Key(
        _word("stated", "measured"),
        "Whether its makers state this, as by default, or it was measured.",
    ),
    note=_NOTE,
    extends=Key(
        Spelling("a runtime", ["onnxruntime", "onnx@17"]),
        "What to start from: a runtime file, onnxruntime, or an opset such as onnx@17.",
        mistaken="base inherits from",
    ),
    without=Key(
        Either(ListOf(_NAME), _NAME),
        "Operators or domains to take away, or onnxruntime for all that it adds to the standard.",
        mistaken="exclude remove unsupported",
    ),
    opsets=Key(
        Either(MapOf(_OPSETS), _OPSETS),
        "For each domain, the oldest and the newest opset, or the newest alone.",
        mistaken="opset opset_import",
    ),
    ir_version=Key(Whole(3), "The newest IR version."),
    local_functions=Key(Flag(), "Whether it calls local functions; by default from IR version 8."),
    dtypes=Key(_DTYPES, "The dtypes of every input and output; any by default.", mistaken="types"),
    max_rank=LIMIT_KEYS["max_rank"],
    static=Key(Flag(), "Whether all sizes must be fixed.", mistaken="static_shapes"),
    folds_sizes=Key(Flag(), "Whether what follows from the sizes of tensors counts as a constant."),
    operators=Key(
        Either(MapOf(Either(_Nothing(), _some(_SUPPORT))), ListOf(_NAME)),
        "Its operators, as Name or domain/Name, each with its limits or a list of alternatives.",
        mistaken="ops supported",
    ),
    untested=Key(Either(ListOf(_NAME), _NAME), "Operators that a measurement did not cover."),
    **{"$schema": Key(Text(), "Where an editor finds this JSON Schema.")},
)


def json_schema() -> str:
    header = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "opforge runtime file",
    }
    return json.dumps(header | FILE.schema(), indent=1) + "\n"
