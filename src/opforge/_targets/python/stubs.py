"""The module of a domain whose framework has a Python object for each operator.

The module hands out those very objects, so a call costs what it always did, and tracers and
compilers know them. A stub beside it tells type checkers what each one takes and returns.
"""

from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog import schemas
from opforge._catalog.overloads import by_base_name, memory_sentences
from opforge._codegen import python_layout as layout
from opforge._codegen.declared_calls import arguments, attribute_name, overload_attribute
from opforge._codegen.names import Namespace, unique
from opforge._codegen.python_layout import INDENT, Code, Group
from opforge._pages.summary import summary

# Overloads are the framework's, whatever a checker thinks of them, and so are names and docs.
_CHECKER_SETTINGS = """\
# mypy: disable-error-code="assignment, misc, overload-cannot-match, overload-overlap, override"
# pyright: reportOverlappingOverload=false, reportSelfClsParameterName=false
# ruff: noqa
"""
# For each type of a schema: what a call may give, and what it gets back.
_HINTS = {
    "Tensor": ("{rt}.Tensor", "{rt}.Tensor"),
    "Scalar": ("{rt}.Scalar", "{rt}.Number"),
    "int": ("{int}", "{int}"),
    "float": ("{float}", "{float}"),
    "complex": ("{complex}", "{complex}"),
    "bool": ("{bool}", "{bool}"),
    "str": ("{str}", "{str}"),
    "SymInt": ("{rt}.Int", "{int}"),
    "SymFloat": ("{rt}.Float", "{float}"),
    "SymBool": ("{rt}.Bool", "{bool}"),
    "ScalarType": ("{rt}.DType", "{int}"),
    "Layout": ("{rt}.Layout", "{int}"),
    "MemoryFormat": ("{rt}.MemoryFormat", "{int}"),
    "QScheme": ("{rt}.QScheme", "{int}"),
    "Device": ("{rt}.Device | {str}", "{rt}.Device"),
    "Generator": ("{rt}.Generator", "{rt}.Generator"),
    "Storage": ("{rt}.Storage", "{rt}.Storage"),
    "Stream": ("{rt}.Stream", "{rt}.Stream"),
    "Dimname": ("{str}", "{str}"),
    "NoneType": ("None", "None"),
}
_BUILTINS = ("bool", "complex", "float", "int", "list", "str", "tuple")
# In a list of a fixed length, one of these stands for all the elements. A SymInt does not.
_REPEATED = (schemas.NAMED_TYPES["int"], schemas.NAMED_TYPES["float"])


class DomainStub:
    def __init__(self, domain: m.Domain) -> None:
        self._domain = domain
        self._families = by_base_name(domain)
        self._names = dict(zip(self._families, unique(self._families, attribute_name), strict=True))
        taken = {*self._names.values(), *map(overload_attribute, domain.operators)}
        self._namespace = Namespace(taken, attribute_name)
        self._rt, builtins = map(self._namespace.fresh, ("rt", "builtins"))
        self._typing = self._namespace.fresh("typing")
        self._imports = {"builtins": builtins, "typing": self._typing}
        # `aten.complex` and `aten.add.int` would hide the types of these names.
        self._words = {name: f"{builtins}.{name}" if name in taken else name for name in _BUILTINS}

    def module(self) -> str:
        docs = (
            f"{layout.string(name)}: {layout.string(doc)}"
            for family in self._families.values()
            for name, doc in self._docs(family)
        )
        names: list[Code] = [layout.string(self._domain.name), Group("{", list(docs), "}")]
        parts = [
            f"# ruff: noqa\n{self._title()}",
            f"from opforge.runtime.v1.{self._domain.backend} import bind as __bind__",
            layout.lines(layout.call("__bind__", "__name__", *names)),
        ]
        return "\n\n".join(parts) + "\n"

    def _docs(self, family: list[m.Operator]) -> Iterator[tuple[str, str]]:
        yield family[0].base_name, self._family_doc(family)
        for operator in family:
            yield f"{operator.base_name}.{operator.overload or 'default'}", self._doc(operator)

    def stub(self) -> str:
        imports = [f"import {m}" + f" as {n}" * (m != n) for m, n in self._imports.items()]
        parts = [
            _CHECKER_SETTINGS + self._title(),
            "\n".join(imports),
            f"from opforge.runtime.v1 import {self._domain.backend} as {self._rt}",
            layout.exports(self._names.values()),
            *(block for family in self._families.values() for block in self._family(family)),
        ]
        return "\n\n".join(parts) + "\n"

    def _title(self) -> str:
        return layout.docstring(f"The operators of {self._domain.name}.")

    def _family(self, family: list[m.Operator]) -> Iterator[str]:
        name, members, calls = self._names[family[0].base_name], [], []
        attributes = unique(map(overload_attribute, family), str)
        for operator, attribute in zip(family, attributes, strict=True):
            class_ = self._namespace.fresh(f"_{name.strip('_')}_{attribute}")
            call = self._call(operator)
            yield f"class {class_}({self._rt}.Overload):\n{call}"
            members.append(f"{INDENT}{attribute}: {class_}")
            members.append(layout.docstring(self._doc(operator), INDENT))
            calls.append(f"{INDENT}@{self._typing}.overload\n" * (len(family) > 1) + call)
        class_ = self._namespace.fresh(f"_{name.strip('_')}")
        yield "\n".join([f"class {class_}({self._rt}.Packet):", *members, *calls])
        declaration = layout.union(f"{name}: ", [class_])
        yield f"{declaration}\n{layout.docstring(self._family_doc(family))}"

    def _call(self, operator: m.Operator) -> str:
        revision = operator.latest
        given = arguments(revision)
        fresh = Namespace(argument.name for argument in given).fresh
        # A name that Python cannot spell, such as `from`, is given by position or through `**`.
        positional = [argument for argument in given if not argument.parameter.keyword_only]
        unnamed = max((at + 1 for at, a in enumerate(positional) if not a.nameable), default=0)
        keywords = [a for a in given if a.parameter.keyword_only and a.nameable]
        texts = [
            f"{a.name}: {self._argument(a.parameter)}" + (a.default and f" = {a.default}")
            for a in (*positional, *keywords)
        ]
        anything = f"{self._rt}.Any"
        rest = [f"*{fresh('args')}: {anything}"] if "any_arguments" in revision.traits else []
        parameters: list[Code] = [
            *(fresh("_"), *texts[:unnamed], "/", *texts[unnamed : len(positional)]),
            *(rest or ["*"] * bool(keywords)),
            *texts[len(positional) :],
            *[f"**{fresh('kwargs')}: {anything}"] * (len(texts) < len(given)),
        ]
        head = layout.function_head("__call__", parameters, self._returns(revision), indent=INDENT)
        return f"{head}\n{layout.docstring(self._doc(operator), INDENT * 2)}"

    def _argument(self, parameter: m.Parameter) -> str:
        hint = self._hint(parameter.type, is_result=False)
        return f"{hint} | {self._rt}.Scalar" if "takes_number" in parameter.traits else hint

    def _returns(self, revision: m.Revision) -> Code:
        if "any_results" in revision.traits:
            return f"{self._rt}.Any"
        hints = [self._hint(result.type, is_result=True) for result in revision.results]
        return (
            Group(f"{self._words['tuple']}[", hints, "]") if hints[1:] else "".join(hints) or "None"
        )

    def _hint(self, type_: m.Type, *, is_result: bool) -> str:
        match type_:
            case m.OptionalType(element):
                return f"{self._hint(element, is_result=is_result)} | None"
            case m.ListType(element, length):
                item = self._hint(element, is_result=is_result)
                if is_result:
                    return f"{self._words['list']}[{item}]"
                one = f" | {item}" if length and element in _REPEATED else ""
                return f"{self._rt}.Sequence[{item}]{one}"
        hints = _HINTS.get(schemas.spelt_type(type_))
        return (hints[is_result] if hints else "{rt}.Any").format(rt=self._rt, **self._words)

    def _schemas(self, operators: Iterable[m.Operator]) -> str:
        prefix = f"{self._domain.name}::"
        return "\n".join(schemas.schema_text(prefix + op.name, op.latest) for op in operators)

    def _doc(self, operator: m.Operator) -> str:
        revision = operator.latest
        parts = [
            summary(revision.doc),
            f"```\n{self._schemas([operator])}\n```",
            " ".join(memory_sentences(revision)),
        ]
        return "\n\n".join(filter(None, parts))

    def _family_doc(self, family: list[m.Operator]) -> str:
        revision = next((op.latest for op in family if op.latest.doc), family[0].latest)
        source = revision.doc_from and f"The doc above is that of `{revision.doc_from}`."
        parts = [revision.doc, source, f"```\n{self._schemas(family)}\n```"]
        return "\n\n".join(filter(None, parts))
