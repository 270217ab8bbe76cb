"""Whether the catalog knows the opsets that a move starts from and passes through."""

from collections.abc import Mapping

from opforge import model as m
from opforge._base.diagnostics import Location, error_at
from opforge._base.phrases import code
from opforge._catalog.selection import left_out_opsets
from opforge._onnx import structure as s
from opforge._onnx.graph import Owner
from opforge._onnx.io.reading import ModelFile


def require_known_opsets(
    file: ModelFile, root: Owner, targets: Mapping[str, int], catalog: m.Catalog
) -> None:
    if not s.imports_of(root):
        hint = 'start it with a header such as <ir_version: 10, opset_import: ["" : 21]>'
        message = (
            f"it imports no opset of {code(m.DEFAULT_DOMAIN)}, so it has no opset to move from"
        )
        raise error_at(Location(file.name), message, hint)
    left_out, place = left_out_opsets(catalog), file.locate(("opset_import", 0))
    owners = {(): root} | dict(s.functions_of(root))
    imports = {entry for owner in owners.values() for entry in s.imports_of(owner).items()}
    for name, opset in sorted(imports):
        if name not in targets or (domain := catalog.domain(name)) is None:
            continue
        if opset > domain.opsets[-1]:
            newest = f"the newest that is known is {domain.opsets[-1]}"
            message = f"it imports opset {opset} of {name}, and {newest}"
            raise error_at(place, message, "upgrade what defines it")
        first, last = sorted((opset, targets[name]))
        if any((name, between) in left_out for between in range(first, last + 1)):
            message = f"the sources leave out opsets of {name} from {first} to {last}"
            raise error_at(place, message, "drop `-i` and `-x`")
    for start, owner in owners.items():
        missing = targets.keys() - s.imports_of(owner).keys()
        for path, block in s.blocks_in(owner) if missing else ():
            for index, node in enumerate(block.node):
                if (name := s.domain_name(node.domain)) in missing:
                    message = f"no opset of {code(name)} is imported, so there is none to move from"
                    raise error_at(file.locate((*start, *path, "node", index)), message)
