"""Reads the registries of onnx and ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._base.limits import OPSETS_IN_DOMAIN
from opforge._readers import registered
from opforge._readers.child import run_probe
from opforge._readers.onnx import overlay, probe, schemas
from opforge._readers.onnx.examples import read_examples
from opforge._readers.onnx.schemas import Dump
from opforge._readers.options import ReadOptions

_SPEC = "https://github.com/onnx/onnx/blob/main/docs/"
# Layouts that ONNX Runtime's optimiser switches to; no exporter writes them.
_INTERNAL_DOMAINS = ("com.microsoft.nchwc", "com.ms.internal.nhwc")
_OPEN_ENDED = 2**31 - 1


def read_onnx(options: ReadOptions, *, brief: bool = False) -> m.Catalog:
    """`brief` leaves out examples and the text of bodies."""
    request = {
        "framework": "onnx",
        "modules": options.modules,
        "brief": brief,
        "contexts": overlay.overlay().context,
    }
    # A user's modules register schemas globally, which must not happen in this process.
    dump = (
        _probe(request, options) if options.python or options.modules else probe.dump_onnx(request)
    )
    dump["schemas"] = [
        s for s in dump["schemas"] if (s["domain"], s["name"], s["since"]) not in registered.keys
    ]
    standard = {schema["name"] for schema in dump["schemas"] if not schema["custom"]}
    examples = {} if brief else read_examples(Path(dump["examples"]), standard)
    domains = _domains(dump, "onnx", m.DEFAULT_DOMAIN, examples)
    return m.Catalog(
        sources=(m.Source(name="onnx", version=dump["version"]),),
        domains=domains,
    )


def read_onnxruntime(options: ReadOptions) -> m.Catalog:
    dump = _probe({"framework": "onnxruntime"}, options)
    return m.Catalog(
        sources=(m.Source(name="onnxruntime", version=dump["version"]),),
        domains=tuple(map(_with_bodies, _domains(dump, "onnxruntime", "com.microsoft", {}))),
        kernels=tuple(sorted(map(_kernel, dump["kernels"]), key=_kernel_order)),
    )


def _with_bodies(domain: m.Domain) -> m.Domain:
    """ONNX Runtime defines no operator by a body. The pages draw those that `migrate` uses."""
    # Imported here, so that reading a cached catalog does not wait for onnx.
    from opforge._onnx.rewrite.patterns import onnxruntime

    def with_body(operator: m.Operator) -> m.Operator:
        *earlier, latest = operator.revisions
        found = onnxruntime.patterns.decompositions(domain.name, operator.name)
        bodies = tuple(m.Body(opset=latest.since, text=each.body) for each in found if each.body)
        return replace(
            operator, revisions=(*earlier, replace(latest, bodies=latest.bodies or bodies))
        )

    return replace(domain, operators=tuple(map(with_body, domain.operators)))


def _probe(request: Dump, options: ReadOptions) -> Dump:
    name = request["framework"]
    return run_probe(
        Path(probe.__file__), request, python=options.python, framework=name, package=name
    )


def _domains(
    dump: Dump, origin: str, main: str, examples: Mapping[str, tuple[m.Example, ...]]
) -> tuple[m.Domain, ...]:
    histories: dict[str, dict[str, list[m.Revision]]] = {}
    for schema in sorted(dump["schemas"], key=lambda s: (s["name"], s["since"])):
        domain, name = schema["domain"] or m.DEFAULT_DOMAIN, schema["name"]
        revision = schemas.revision(schema, "module" if schema.get("custom") else origin)
        if domain in _INTERNAL_DOMAINS:
            revision = replace(revision, surface=m.Surface(visibility="internal"))
        history = histories.setdefault(domain, {}).setdefault(name, [])
        history.append(overlay.apply(domain, name, revision))
    last_opsets = {name or m.DEFAULT_DOMAIN: last for name, (_, last) in dump["opsets"].items()}
    return tuple(
        _domain(name, histories[name], last_opsets.get(name, 1), examples)
        for name in sorted(histories, key=lambda name: (name != main, name))
    )


def _domain(
    name: str,
    histories: dict[str, list[m.Revision]],
    last_opset: int,
    examples: Mapping[str, tuple[m.Example, ...]],
) -> m.Domain:
    operators = []
    for operator, (*earlier, latest) in histories.items():
        if latest.origin == "onnx":
            latest = replace(latest, examples=examples.get(operator, ()))
        operators.append(m.Operator(name=operator, revisions=(*earlier, latest)))
    sinces = [revision.since for history in histories.values() for revision in history]
    opsets = range(min(sinces), max(last_opset, *sinces) + 1)
    if len(opsets) > OPSETS_IN_DOMAIN:
        raise OpforgeError(
            f"{name} has the opsets {opsets[0]} to {opsets[-1]}, "
            f"more than the limit of {OPSETS_IN_DOMAIN}"
        )
    return m.Domain(
        name=name,
        backend="onnx",
        opsets=tuple(opsets),
        operators=tuple(operators),
        doc_url=_SPEC if name.startswith(m.DEFAULT_DOMAIN) else "",
    )


def _kernel(kernel: Dump) -> m.Kernel:
    first, last = kernel["versions"]
    return m.Kernel(
        domain=kernel["domain"] or m.DEFAULT_DOMAIN,
        operator=kernel["name"],
        provider=kernel["provider"],
        first=first,
        last=None if last == _OPEN_ENDED else last,
        types=tuple(
            schemas.type_variable(name, sorted(allowed))
            for name, allowed in sorted(kernel["types"].items())
        ),
    )


def _kernel_order(kernel: m.Kernel) -> tuple[str, str, str, int, str]:
    return kernel.domain, kernel.operator, kernel.provider, kernel.first, repr(kernel)
