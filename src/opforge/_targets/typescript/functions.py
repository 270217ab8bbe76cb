"""One revision as TypeScript: the interface of its options, its overloads and their docs."""

from collections.abc import Iterator, Sequence

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._catalog.wording import type_text, value_text
from opforge._codegen.signature import Input, Option, typescript_signature
from opforge._codegen.typescript_layout import (
    Code,
    Group,
    comment,
    continued,
    enclose,
    flat,
    key,
    lay_out,
    literal,
    union,
)
from opforge._pages.summary import summary
from opforge._targets.typescript.generics import Generics, ImpliedDType

# A callback shows the compiler the dtypes of the results, which the schema leaves open.
_CALLBACK_OVERLOADS = {
    "If": """\
/** Gives the results of one of two callbacks. In a trace, each becomes a subgraph. */
export function If<const Ds extends readonly DType[], M extends Tracing = never>(
  cond: Operand<"bool", M>,
  options: Branches<Ds, M>,
): Promise<ResultsOf<Ds, NoInfer<M>>>;
""",
    "Loop": """\
/** Calls a callback in each round. In a trace, it is called once and becomes a subgraph. */
export function Loop<
  const Ds extends readonly DType[],
  M extends Tracing = never,
  N extends Tracing = never,
>(
  rounds: Omissible<Operand<"int64", M>>,
  cond: Omissible<Operand<"bool", M>>,
  v_initial: OperandsOf<Ds, M>,
  options: LoopBody<NoInfer<Ds>, NoInfer<M>, N>,
): Promise<[...ResultsOf<Ds, NoInfer<M | N>>, ...MaybeTraced<DType, NoInfer<M | N>>[]]>;
""",
}


class Function:
    """`name` and `options_name` are safe identifiers."""

    def __init__(
        self, domain: m.Domain, operator: str, revision: m.Revision, name: str, options_name: str
    ) -> None:
        self._revision = revision
        self._name = name
        self._options_name = options_name
        self._title = f"The operator `{operator}` of `{domain.name}`."
        is_standard = domain.name == m.DEFAULT_DOMAIN and revision.origin == "onnx"
        self._with_callbacks = _CALLBACK_OVERLOADS.get(operator, "") if is_standard else ""
        self._signature = typescript_signature(revision)
        traces = convention_of(domain).builds_onnx_nodes
        self._generics = Generics(revision, self._signature, [options_name], traces=traces)
        self._chooses_results = len(self._signature.results) < len(revision.results)

    @property
    def has_options(self) -> bool:
        return bool(self._signature.options)

    def declarations(self, descriptor: str) -> str:
        """`descriptor` names the constant that describes the operator to the runtime."""
        interface = self._interface() + "\n" if self.has_options else ""
        head = f"export function {self._name}(...args: unknown[]): Promise<unknown> {{"
        callee = "$callWithCallbacks" if self._with_callbacks else "$call"
        body = Group(f"return {callee}(", [descriptor, "args"], ");")
        # The compiler reads a callback once, for the first overload that it tries.
        overloads = self._with_callbacks + "".join(self._overloads())
        return f"{interface}{overloads}{head}\n{lay_out(body, '  ')}\n}}\n"

    def _interface(self) -> str:
        parameters = [*self._generics.option_parameters(), *self._count_parameter()]
        head = _with_parameters(f"export interface {self._options_name}", parameters)
        members = "".join(map(self._member, self._signature.options))
        doc = comment(f"The attributes of `{self._name}`.")
        return f"{doc}{head} extends {self._outputs_type()} {{\n{members}}}\n"

    def _member(self, option: Option) -> str:
        attribute = option.parameter
        doc = attribute.doc or f"The {type_text(attribute.type)} attribute `{attribute.name}`."
        tags = []
        names_no_dtype = attribute.type == m.DTypeType() and option.default == "undefined"
        if option.default is not None and not names_no_dtype:
            shown = value_text(option.default)
            plain = isinstance(option.default, m.Binary | m.ShapeValue)
            tags.append(("@defaultValue", f"`{literal(option.default) if plain else shown}`"))
        opening = f"readonly {key(option.name)}{'' if option.required else '?'}: "
        member = enclose(opening, self._generics.option(attribute), ";")
        return f"{comment(doc, tags, '  ')}{lay_out(member, '  ')}\n"

    def _outputs_type(self) -> str:
        if self._chooses_results:
            return f"Outputs<{self._generics.count_name}>"
        results = self._revision.results
        return f"Outputs<{'number' if any(result.many for result in results) else len(results)}>"

    def _count_parameter(self) -> list[Code]:
        if not self._chooses_results:
            return []
        usual = len(self._signature.results)
        counts = union([str(count) for count in range(usual, len(self._revision.results) + 1)])
        return [enclose(f"{self._generics.count_name} extends ", counts, f" = {usual}")]

    def _overloads(self) -> Iterator[str]:
        """One for each number of inputs, since the options follow whichever comes last."""
        inputs = self._signature.inputs
        least = sum(not given.omissible for given in inputs)
        doc = self._doc(self._revision.doc, inputs, self._returns())
        for count in range(least, len(inputs) + 1):
            for implied in [*self._generics.implied_dtypes, None]:
                yield doc or self._doc(summary(self._revision.doc), inputs[least:count][-1:], [])
                yield self._overload(inputs[:count], implied)
                doc = ""

    def _overload(self, inputs: Sequence[Input], implied: ImpliedDType | None) -> str:
        generics = self._generics
        options = self._outputs_type()
        if self.has_options:
            arguments = generics.option_arguments(implied)
            arguments += [generics.count_name] if self._chooses_results else []
            options = self._options_name + (f"<{', '.join(arguments)}>" if arguments else "")
        if implied:
            either = " | ".join(f"{{ {key(name)}: {{}} }}" for name in implied.keys)
            options += f" & ({either})" if implied.keys[1:] else f" & {either}"
        required = implied or any(each.required for each in self._signature.options)
        parameters = [enclose(f"{i.name}: ", generics.input(i.parameter)) for i in inputs]
        parameters.append(f"options{'' if required else '?'}: {options}")
        type_parameters = generics.parameters(implied) + self._count_parameter()
        type_parameters += generics.tracing_parameter()
        head = _with_parameters(f"export function {self._name}", type_parameters)
        result = enclose(": Promise<", self._result(implied), ">;")
        called = continued(head, Group("(", parameters, ")"), reserve=len(flat(result)))
        return continued(called, result) + "\n"

    def _result(self, implied: ImpliedDType | None) -> Code:
        results = [self._generics.result(result, implied) for result in self._revision.results]
        if self._chooses_results:
            return Group(f"First<{self._generics.count_name}, [", results, "]>")
        if len(results) > 1:
            return Group("[", results, "]")
        return results[0] if results else "void"

    def _doc(self, text: str, inputs: Sequence[Input], returns: list[tuple[str, str]]) -> str:
        tags = [(f"@param {i.name} -", i.parameter.doc) for i in inputs if i.parameter.doc]
        tags += returns
        if self._revision.lifecycle != "active":
            tags.append(("@deprecated", self._revision.lifecycle_note))
        return comment(text.strip() or self._title, tags)

    def _returns(self) -> list[tuple[str, str]]:
        results, usual = self._revision.results, len(self._signature.results)
        if len(results) == 1:
            return [("@returns", results[0].doc)] if results[0].doc else []
        rows = [
            f"{position}. `{result.api_name or result.name}`"
            + (f" (with `_outputs: {position}`)" if position > usual else "")
            + (f": {result.doc}" if result.doc else "")
            for position, result in enumerate(results, 1)
        ]
        return [("@returns", "\n".join(["These, in order:", *rows]))] if rows else []


def _with_parameters(head: str, parameters: Sequence[Code]) -> str:
    if not parameters:
        return head
    return lay_out(Group(f"{head}<", parameters, ">"), reserve=len(" extends Outputs<1> {"))
