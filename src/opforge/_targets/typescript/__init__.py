"""The `typescript` target: an npm package with a typed function for each operator.

The folder `package` holds the hand-written part, laid out as it is in the output.
"""

from collections.abc import Iterator
from pathlib import Path

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._codegen.names import module_names
from opforge._codegen.node_form import in_node_form
from opforge._targets.output import File, Skip, TargetOptions, lost_in_node_form
from opforge._targets.typescript import dtypes, manifest
from opforge._targets.typescript.bodies import Bodies
from opforge._targets.typescript.modules import domain_modules
from opforge._targets.typescript.trace_table import table_module

_HAND_WRITTEN = Path(__file__).with_name("package")


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File | Skip]:
    yield from lost_in_node_form(catalog)
    catalog = in_node_form(catalog)
    roots = module_names(catalog)
    frameworks = {domain.backend for domain in catalog.domains}
    bodies = Bodies(catalog)
    traceable = [d for d in catalog.domains if convention_of(d).builds_onnx_nodes]
    files = {
        "package.json": manifest.package_json(options, frameworks, roots),
        ".npmrc": manifest.NPMRC,
        "src/index.ts": manifest.index_module(catalog, roots, traces=bool(traceable)),
        "src/families.ts": dtypes.families_module(catalog),
        "src/runtime/common-dtypes.ts": dtypes.common_dtypes_module(),
    }
    patterns = ["tsconfig.json", "src/runtime/*.ts"]
    if traceable:
        files["src/backends/onnx/codes.ts"] = dtypes.onnx_codes_module()
        files["src/trace/table.ts"] = table_module(traceable, bodies)
        patterns.append("src/trace/*.ts")
    for framework, (module, _) in manifest.BACKENDS.items():
        if framework in frameworks:
            patterns += [f"src/backends/{p}.ts" for p in ("protobuf", module, f"{framework}/*")]
    for path in sorted({path for pattern in patterns for path in _HAND_WRITTEN.glob(pattern)}):
        files[path.relative_to(_HAND_WRITTEN).as_posix()] = path.read_text("utf-8")
    for name, content in files.items():
        yield File(f"typescript/{name}", content)
    for domain in catalog.domains:
        own_roots = {opset: root for (name, opset), root in roots.items() if name == domain.name}
        yield from domain_modules(domain, own_roots, bodies)
