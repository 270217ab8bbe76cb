"""Jinja's sandbox, set up so that every mistake is an error at its line."""

import copy
import functools
import posixpath
import re
import traceback
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NoReturn

import jinja2
from jinja2 import meta, nodes
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code
from opforge._base.record import Record
from opforge._targets.templates.folder import Folder
from opforge._targets.templates.loader import Loader

Expression = Callable[[Mapping[str, Any]], Any]

_NEEDS_PATH = ("domain", "opset", "operator", "revision")
# Jinja's own filters and tests that would take a misspelt name without a word.
_LENIENT_FILTERS = ("items", "tojson", "pprint", "attr")
_ABOUT_UNDEFINED = ("defined", "undefined")


class _Misspelt(jinja2.UndefinedError):
    """`owner` is what was asked for `name`; `missing` for a variable."""

    def __init__(self, name: object, owner: object) -> None:
        super().__init__(str(name))
        self.name, self.owner = str(name), owner


class _Undefined(jinja2.StrictUndefined):
    __slots__ = ()

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        if self._undefined_hint is None:
            name, owner = self._undefined_name, self._undefined_obj
            self._undefined_exception = lambda message: _Misspelt(name, owner)  # type: ignore[assignment]

    # Otherwise a list that holds one would print it as `Undefined`.
    def __repr__(self) -> NoReturn:
        self._fail_with_undefined_error()

    def __index__(self) -> NoReturn:
        self._fail_with_undefined_error()


def _strict(function: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for value in (*arguments, *keywords.values()) if keywords else arguments:
            if type(value) is _Undefined:
                value._fail_with_undefined_error()
        return function(*arguments, **keywords)

    return checked


def _printable(value: object) -> object:
    """Python would print these with their address in memory, which changes at every build."""
    if type(value) is str or isinstance(value, jinja2.Undefined):
        return value
    if callable(value):
        raise OpforgeError(Diagnostic("this is a function", hint="call it with `()`"))
    if isinstance(value, Iterator):
        raise OpforgeError(Diagnostic("this is an iterator", hint="add `| join` or `| list`"))
    return value


@functools.cache
def _public_data(kind: type) -> frozenset[str]:
    """The fields and properties of a record or a loop, which need none of the sandbox's checks."""
    if kind is LoopContext:
        return frozenset(("index", "index0", "first", "last"))
    if not kind.__module__.startswith("opforge.") or not issubclass(kind, Record | tuple):
        return frozenset()
    names = (name for name in dir(kind) if not name.startswith("_"))
    return frozenset(name for name in names if not callable(getattr(kind, name)))


class Sandbox(SandboxedEnvironment):
    def __init__(self, folder: Folder) -> None:
        loader = Loader(folder)
        super().__init__(
            loader=loader,
            undefined=_Undefined,
            finalize=_printable,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            cache_size=-1,
        )
        self.folder = folder
        self._tree = functools.partial(loader.tree, self)
        self._expressions: dict[tuple[str, str], tuple[Expression, set[str]]] = {}
        # The same catalog must give the same files.
        del self.filters["random"], self.globals["lipsum"]
        self.filters.update({name: _strict(self.filters[name]) for name in _LENIENT_FILTERS})
        self.tests["instance"] = isinstance
        self.tests.update(
            {n: _strict(t) for n, t in self.tests.items() if n not in _ABOUT_UNDEFINED}
        )

    def add_filters(self, filters: Mapping[str, Callable[..., Any]]) -> None:
        """Each is also a function, since Windows allows no `|` in a file's name."""
        self.filters.update({name: _strict(function) for name, function in filters.items()})
        self.globals.update({name: self.filters[name] for name in filters})

    def add_names(self, names: Mapping[str, Any]) -> None:
        for name, value in names.items():
            is_function = callable(value) and not isinstance(value, type)
            self.globals[name] = _strict(value) if is_function else value

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a ChainMap, which is slow to copy for each of many outputs."""
        return self.globals

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute not in _public_data(obj.__class__):
            return super().getattr(obj, attribute)
        return _unshared(getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(argument) is _Undefined:
            argument._fail_with_undefined_error()
        if isinstance(argument, str) and argument in _public_data(obj.__class__):
            return _unshared(getattr(obj, argument))
        return super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if type(function) is Macro:
            # Jinja adds these for functions that ask for the context, which a macro never does.
            keywords.pop("_loop_vars", None)
            keywords.pop("_block_vars", None)
            return function(context.eval_ctx, *arguments, **keywords)
        # `operator.at(opest)` and `names.get(nmae)` must not pass for a look-up that found nothing.
        for value in arguments:
            if type(value) is _Undefined:
                value._fail_with_undefined_error()
        return super().call(context, function, *arguments, **keywords)

    def references(self, name: str) -> set[str]:
        """The templates that this one includes, imports or extends by a written-out name."""
        try:
            found = meta.find_referenced_templates(self._tree(name))
            return {self.join_path(other, name) for other in found if other}
        except Exception as error:
            raise self._located(error, name) from None

    def join_path(self, template: str, parent: str) -> str:
        """A name leads from the template folder, or else from the file that holds it."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(parent), template))
        names = (posixpath.normpath(template), beside)
        return next((name for name in names if name in self.folder.files), template)

    def render(self, name: str, variables: Mapping[str, Any]) -> str:
        try:
            return self.get_template(name).render(variables)
        except Exception as error:
            raise self._located(error, name) from None

    def expression(self, text: str, name: str) -> tuple[Expression, set[str]]:
        """A `{{ }}` in the name of a file, and the variables that it uses."""

        def run(variables: Mapping[str, Any]) -> Any:
            try:
                return _strict(_printable)(compiled(variables))
            except Exception as error:
                raise self._located(error, name) from None

        if (text, name) not in self._expressions:
            try:
                compiled = self.compile_expression(text, undefined_to_none=False)
                used = meta.find_undeclared_variables(self.parse(f"{{{{ {text} }}}}"))
            except Exception as error:
                raise self._located(error, name) from None
            self._expressions[text, name] = run, used
        return self._expressions[text, name]

    def _located(self, error: Exception, name: str) -> OpforgeError:
        if isinstance(error, OpforgeError) and any(d.location for d in error.diagnostics):
            return error
        names = {str(file): each for each, file in self.folder.files.items()}
        # Jinja puts a frame into the traceback for each template's line.
        frames = traceback.walk_tb(error.__traceback__)
        places = [Location(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, jinja2.TemplateSyntaxError) and error.filename:
            places.append(Location(error.filename, error.lineno))
        whole = Location(str(self.folder.files[name]))
        place = next((place for place in reversed(places) if place.file in names), whole)
        return error_at(place, *self._explained(error, names[place.file], not place.line))

    def _explained(self, error: Exception, name: str, in_path: bool) -> tuple[str, str]:
        match error:
            case OpforgeError():
                return error.diagnostics[0].message, error.diagnostics[0].hint
            case _Misspelt() if error.owner is not missing:
                return _lacking(error.owner, error.name)
            case _Misspelt():
                if error.name in _NEEDS_PATH:
                    hint = f"put `{{{{{error.name}}}}}` in the file's path, or loop over `catalog`"
                else:
                    own = _NEEDS_PATH if in_path else self._variables_of(name)
                    hint = suggest(error.name, [*self.globals, *own]) or "start from `catalog`"
                return f"{code(error.name)} is not defined", hint
            case jinja2.TemplateNotFound():
                hint = suggest(str(error.name), self.folder.files)
                return f"the template folder has no file {code(str(error.name))}", hint
            case RecursionError():
                return "templates, macros or brackets are nested without end, or too deeply", ""
        message = str(getattr(error, "message", None) or error)
        if unknown := re.match(r"No (filter|test) named '(.*?)'", message):
            known = self.filters if unknown[1] == "filter" else self.tests
            return f"there is no {unknown[1]} {code(unknown[2])}", suggest(unknown[2], known)
        if unknown := re.match(
            r"the template '(.*?)' .* export the requested name '(.*?)'", message
        ):
            macros = [node.name for node in self._tree(unknown[1]).find_all(nodes.Macro)]
            hint = suggest(unknown[2], self._variables_of(unknown[1])) or _offer(macros)
            return f"{code(unknown[1])} has no {code(unknown[2])}", hint
        is_jinjas = isinstance(error, jinja2.TemplateError)
        return message if is_jinjas else f"{type(error).__name__}: {message}", ""

    def _variables_of(self, name: str) -> Iterator[str]:
        yield from ("path", *_NEEDS_PATH)
        for node in self._tree(name).find_all(nodes.Node):
            match node:
                case nodes.Name(ctx="store" | "param") | nodes.Macro():
                    yield node.name
                case nodes.Import():
                    yield node.target
                case nodes.FromImport():
                    yield from (n if isinstance(n, str) else n[1] for n in node.names)


def _lacking(owner: object, name: str) -> tuple[str, str]:
    if owner is None:
        return f"`None` has no {code(name)}", "what stands before it is empty, or was not found"
    public = (each for each in dir(owner) if not each.startswith("_"))
    known = list(map(str, owner) if isinstance(owner, Mapping) else public)
    noun = "imported template" if isinstance(owner, TemplateModule) else type(owner).__name__
    return f"this {noun} has no {code(name)}", suggest(name, known) or _offer(known)


def _offer(names: list[str]) -> str:
    return f"it has {', '.join(map(code, names))}" if 0 < len(names) <= 40 else ""


def _unshared(value: Any) -> Any:
    """A record is frozen but its `extras` are not, and later targets get the same catalog."""
    return copy.deepcopy(value) if type(value) is dict else value
