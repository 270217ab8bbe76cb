"""A project's catalog, with the document and the labels of each operator."""

from pathlib import Path

from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment

from opforge import model as m
from opforge._codegen.names import file_stem, unique
from opforge._pages.bodies import Callees
from opforge._pages.overloads import OverloadPages, as_listed
from opforge._pages.page import Pages


class Reference:
    """Names follow ONNX's own extension, so that links into a published site keep working."""

    def __init__(self, catalog: m.Catalog, folder: str, builder: Builder) -> None:
        self.builder = builder
        self.catalog = catalog
        self.folder = folder
        self.pages = Pages(catalog, builder.config.opforge_package)
        self.callees = Callees(catalog)
        self.overloads = OverloadPages(catalog, builder.config.opforge_package)
        self.listing = as_listed(catalog)
        self.operators = list(self.listing.operators())
        self._position = {(d.name, op.name): at for at, (d, op) in enumerate(self.operators)}
        stems = (_stem(domain, operator) for domain, operator in self.operators)
        self.stems = unique(stems, file_stem, taken=["index"], fold=str.casefold)
        # Sphinx ignores the case of labels.
        keys = (f"{_dashed(d)}-{file_stem(op.name)}" for d, op in self.operators)
        self._keys = unique(keys, str.lower, fold=str.lower)
        self._by_stem = dict(zip(self.stems, self.operators, strict=True))

    def operator_of(self, stem: str) -> tuple[m.Domain, m.Operator] | None:
        return self._by_stem.get(stem)

    def docname(self, domain: str, operator: str) -> str | None:
        at = self._position.get((domain, operator))
        return None if at is None else f"{self.folder}/{self.stems[at]}"

    def label(self, domain: m.Domain, operator: m.Operator, *sinces: int) -> str:
        """Of the operator's page, of one revision, or of the comparison of an older and a newer."""
        key = self._keys[self._position[domain.name, operator.base_name]]
        if not sinces:
            return f"l-onnx-doc{key}"
        return f"l-onnx-op{key}-{'d' if sinces[1:] else ''}{'-'.join(map(str, sinces))}"

    def overload_label(self, domain: m.Domain, operator: m.Operator) -> str:
        family = self.overloads.families(domain)[operator.base_name]
        words = unique((each.overload or "default" for each in family), _anchor_word)
        return f"{self.label(domain, operator)}.{words[family.index(operator)]}"


def _anchor_word(name: str) -> str:
    return file_stem(name).lower()


def _dashed(domain: m.Domain) -> str:
    return "" if domain.name == m.DEFAULT_DOMAIN else file_stem(domain.name).replace(".", "-")


def _stem(domain: m.Domain, operator: m.Operator) -> str:
    word = "" if domain.name == m.DEFAULT_DOMAIN else domain.name.replace(".", "")
    return f"{'onnx_' if domain.opsets else ''}{word}_{operator.name}"


# Not kept on the environment, which Sphinx would pickle. Parallel workers inherit it by forking.
_BY_PROJECT: dict[Path, Reference] = {}


def register(env: BuildEnvironment, reference: Reference) -> None:
    _BY_PROJECT[Path(env.srcdir)] = reference


def reference_of(env: BuildEnvironment) -> Reference:
    return _BY_PROJECT[Path(env.srcdir)]
