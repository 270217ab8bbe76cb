"""Operators that have a body for each value of an attribute.

While a graph is built, each body goes by the name of its case, and the nodes by the operator's.
"""

import copy
import functools
from collections.abc import Mapping

import onnx

from opforge._onnx.attributes import attribute_items
from opforge._onnx.settings import with_defaults
from opforge.runtime._onnx.definitions import Definition, definition_of
from opforge.runtime._schema import Operator


@functools.cache
def definitions_of_cases(operator: Operator) -> list[Definition]:
    definitions = []
    for case in operator.cases:
        served = copy.copy(operator)
        served.functions = case.functions
        definitions.append(definition_of(served))
        definitions[-1].functions[0].name = case.name
    return definitions


def chosen(operator: Operator, given: Mapping[str, onnx.AttributeProto]) -> Definition | None:
    """The operator with the body for these attributes. None for a value that it does not have."""
    definitions = definitions_of_cases(operator)
    given = with_defaults(definitions[0].functions[0], given)
    loose = {attribute.name for attribute in operator.attributes.values() if attribute.any_case}

    def has(name: str, value: object) -> bool:
        items = attribute_items(given[name]) if name in given else ()
        if not items or given[name].ref_attr_name:
            return False
        return str(items[0]).lower() == str(value).lower() if name in loose else items[0] == value

    pairs = zip(operator.cases, definitions, strict=True)
    return next((found for case, found in pairs if all(has(*pair) for pair in case.values)), None)
