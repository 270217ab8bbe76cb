"""The `op` role, the `operator` directive, and the two directives that generated stubs hold."""

import functools
from collections.abc import Iterable, Iterator
from itertools import pairwise

from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import ReferenceRole, SphinxDirective

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._pages.lookup import Found, find
from opforge._pages.page import NO_DOC, Page, catalog_title, operator_summary
from opforge._pages.standing import parts, status
from opforge.sphinx import _deferred as deferred
from opforge.sphinx import _nodes as make
from opforge.sphinx._overloads import doc_nodes, overload_nodes
from opforge.sphinx._reference import reference_of
from opforge.sphinx._revision import change_nodes, doc_change_nodes, revision_nodes

_LOGGER = logging.getLogger(__name__)
# A page of ONNX's own manual that its operator index has always listed.
_EXAMPLE_HELPER_PAGE = "expect_onnxruntime"
# With more revisions, an anchor for each pair would make a page grow with their square.
_MOST_WITH_OWN_ANCHORS = 12


def _find(env: BuildEnvironment, name: str, location: str) -> Found | None:
    reference = reference_of(env)
    # The index's stub changes whenever any operator does.
    env.note_dependency(str(env.doc2path(f"{reference.folder}/index")))
    try:
        return find(reference.catalog, name)
    except OpforgeError as error:
        problem = error.diagnostics[0]
        message = "; ".join(filter(None, [problem.message, problem.hint]))
        _LOGGER.warning("%s", message, location=location, type="opforge", subtype="operator")
        return None


def _link_to(env: BuildEnvironment, found: Found, name: str, text: str) -> nodes.Element:
    sinces = [found.revision.since] if "@" in name and found.domain.opsets else []
    label = reference_of(env).label(found.domain, found.operator, *sinces)
    if len(found.overloads) == 1:
        label = reference_of(env).overload_label(found.domain, found.operator)
    return make.link(label, text, env.docname)


class OperatorRole(ReferenceRole):
    """:op:`Conv`, :op:`Conv@11` or :op:`a title <ai.onnx.ml.ZipMap>`"""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        found = _find(self.env, self.target, self.get_location())
        if found is None:
            return [make.literal(self.title)], []
        return [_link_to(self.env, found, self.target, self.title)], []


class EmbeddedOperator(SphinxDirective):
    """.. operator:: Conv@11"""

    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        name = self.arguments[0]
        found = _find(self.env, name, self.get_location())
        if found is None:
            return []
        if found.overloads:
            return [nodes.container("", *self._overloads(found), classes=["opforge-operator"])]
        page = reference_of(self.env).pages.page(found.domain, found.operator)
        view = next(view for view in page.revisions if view.revision is found.revision)
        heading = nodes.rubric("", "", _link_to(self.env, found, name, found.operator.name))
        content = revision_nodes(view, found.domain.doc_url)
        return [nodes.container("", heading, *content, classes=["opforge-operator"])]

    def _overloads(self, found: Found) -> Iterator[nodes.Node]:
        reference = reference_of(self.env)
        page = reference.overloads.page(found.domain, list(found.overloads))
        for view in page.overloads:
            label = reference.overload_label(found.domain, view.operator)
            yield nodes.rubric("", "", make.link(label, view.title, self.env.docname))
            yield from overload_nodes(self.env, found.domain, view)
        yield from doc_nodes(page)


class _Stub(SphinxDirective):
    """Its argument is a digest, there only to make the file change."""

    required_arguments = 1

    def labelled(
        self, node: nodes.Element, label: str, title: str, anchor: str = ""
    ) -> nodes.Element:
        anchor = anchor or nodes.make_id(label)
        if anchor not in node["ids"]:
            node["ids"].append(anchor)
        self.state.document.ids[anchor] = node
        self.env.domains.standard_domain.note_hyperlink_target(
            label, self.env.docname, anchor, title
        )
        return node

    def section(self, title: str, content: Iterable[nodes.Node], label: str = "") -> nodes.Element:
        heading = nodes.title("", title, support_smartquotes=False)
        section = nodes.section("", heading, *content, names=[nodes.fully_normalize_name(title)])
        self.state.document.note_implicit_target(section)
        return self.labelled(section, label, title) if label else section


class OperatorPage(_Stub):
    def run(self) -> list[nodes.Node]:
        reference = reference_of(self.env)
        found = reference.operator_of(self.env.docname.rpartition("/")[2])
        if found is None:
            raise self.error("no source has this operator any more; delete this file")
        domain, operator = found
        if family := reference.overloads.families(domain).get(operator.name):
            title = f"{domain.name}::{operator.name}"
            sections = self._overloads(domain, family)
            return [self.section(title, sections, reference.label(domain, operator))]
        page = reference.pages.page(domain, operator)
        bare = domain.name == m.DEFAULT_DOMAIN or not domain.opsets
        title = operator.name if bare else f"{domain.name} - {operator.name}"
        content = [*self._revisions(page), *self._comparisons(page)]
        others = {"In APIs": page.aliases, "Other names of the domain": list(domain.aliases)}
        for label, names in others.items():
            if names:
                spelt = make.joined(map(make.literal, names))
                content.insert(0, make.paragraph(f"{label}: ", *spelt))
        return [self.section(title, content, reference.label(domain, operator))]

    def _overloads(self, domain: m.Domain, family: list[m.Operator]) -> Iterator[nodes.Node]:
        reference = reference_of(self.env)
        page = reference.overloads.page(domain, family)
        yield make.paragraph(*make.sentence(page.summary if page.doc else NO_DOC))
        for view in page.overloads:
            label = reference.overload_label(domain, view.operator)
            yield self.section(view.title, overload_nodes(self.env, domain, view), label)
        if page.doc:
            yield self.section(page.doc_title, doc_nodes(page))

    def _revisions(self, page: Page) -> Iterator[nodes.Node]:
        domain, operator = page.domain, page.operator
        suffix = "" if domain.name == m.DEFAULT_DOMAIN else f" ({domain.name})"
        for view in page.revisions:
            content = revision_nodes(view, domain.doc_url)
            if domain.opsets:
                label = reference_of(self.env).label(domain, operator, view.since)
                yield self.section(f"{operator.name} - {view.since}{suffix}", content, label)
            else:
                yield from content

    def _comparisons(self, page: Page) -> list[nodes.Node]:
        """A section for each step. The label of a longer jump leads to its first step."""
        label = functools.partial(reference_of(self.env).label, page.domain, page.operator)
        name, views = page.operator.name, page.revisions[::-1]
        steps = []
        for at, (old, new) in enumerate(pairwise(views)):
            content = [change_nodes(new.changes), *doc_change_nodes(old, new)]
            title = f"{name} - {old.since} vs {new.since}"
            step = self.section(title, content, label(old.since, new.since))
            shared = "" if len(views) <= _MOST_WITH_OWN_ANCHORS else step["ids"][-1]
            for later in views[at + 2 :]:
                title = f"{name} - {old.since} vs {later.since}"
                self.labelled(step, label(old.since, later.since), title, shared)
            steps.append(step)
        hint = "Oldest first. To compare versions further apart, read the steps between them."
        intro = [make.paragraph(hint)] if steps[1:] else []
        return [self.section("Comparisons", [*intro, *steps])] if steps else []


class OperatorIndex(_Stub):
    def run(self) -> list[nodes.Node]:
        reference = reference_of(self.env)
        documents = [f"{reference.folder}/{stem}" for stem in reference.stems]
        helper = "/".join([*reference.folder.split("/")[:-1], _EXAMPLE_HELPER_PAGE])
        documents[:0] = [helper] if helper in self.env.found_docs else []
        contents = addnodes.toctree(
            parent=self.env.docname,
            entries=[(None, document) for document in documents],
            includefiles=documents,
            maxdepth=1,
            caption=None,
            glob=False,
            hidden=True,
            includehidden=False,
            numbered=0,
            titlesonly=True,
        )
        domains = [self.section(d.name, self._domain(d)) for d in reference.listing.domains]
        content = [nodes.compound("", contents, classes=["toctree-wrapper"]), *domains]
        return [self.section(catalog_title(reference.catalog), content, "l-onnx-operators")]

    def _domain(self, domain: m.Domain) -> list[nodes.Node]:
        header = (
            ["Operator", "Versions", "Differences"] if domain.opsets else ["Operator", "Summary"]
        )
        content = deferred.doc(domain.doc, domain.doc_url)
        for part in parts(domain):
            if part.added_by:
                content.append(nodes.rubric("", f"Not standard: added by {part.added_by}"))
            if rows := [self._row(domain, *member) for member in part.operators]:
                content.append(make.table(header, rows))
        return content

    def _row(
        self, domain: m.Domain, operator: m.Operator, revisions: list[m.Revision]
    ) -> list[nodes.Node]:
        def link(text: str, *sinces: int) -> nodes.Node:
            label = reference_of(self.env).label(domain, operator, *sinces)
            return make.link(label, text, self.env.docname)

        standing = status(domain, operator, revisions[-1])
        name = make.paragraph(link(operator.name), f" ({standing})" if standing else "")
        if not domain.opsets:
            return [name, make.paragraph(*make.sentence(operator_summary(operator)))]
        sinces = [revision.since for revision in reversed(revisions)]
        versions = (link(str(since), since) for since in sinces)
        steps = (link(f"{old}→{new}", old, new) for new, old in pairwise(sinces))
        return [name, make.paragraph(*make.joined(versions)), make.paragraph(*make.joined(steps))]
