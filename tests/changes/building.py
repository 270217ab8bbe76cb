"""Short ways to write revisions, catalogs and models."""

import onnx.parser

from opforge import model as m

INT, FLOAT, STRING = (m.ScalarType(dtype) for dtype in ("int64", "float32", "string"))


def operand(name, variable="T", **fields):
    return m.Parameter(name=name, role="operand", type=m.VariableType(variable), **fields)


def result(name, variable="T", **fields):
    return m.Parameter(name=name, role="result", type=m.VariableType(variable), **fields)


def attribute(name, type=INT, **fields):
    presence = "optional" if "default" in fields else "required"
    return m.Parameter(name=name, role="attribute", type=type, **{"presence": presence} | fields)


def revision(*parts, since=1, types=None, **fields):
    """`types` maps each variable to its dtypes; T and U allow float32 and float64 otherwise."""
    types = {"T": "float32 float64", "U": "float32 float64"} | (types or {})
    return m.Revision(
        since=since,
        parameters=tuple(part for part in parts if part.role != "result"),
        results=tuple(part for part in parts if part.role == "result"),
        type_variables=tuple(
            m.TypeVariable(name=name, allowed=tuple(map(m.TensorType, dtypes.split())))
            for name, dtypes in types.items()
        ),
        **fields,
    )


def catalog(*revisions, name="Op", omitted=(), backend="onnx"):
    last = max((r.since for r in revisions), default=1)
    domain = m.Domain(
        name="com.acme",
        backend=backend,
        opsets=tuple(range(1, last + 1)) if backend == "onnx" else (),
        operators=(m.Operator(name=name, revisions=revisions),) if revisions else (),
    )
    omissions = tuple(m.Omission(domain="com.acme", operator=name, reason=r) for r in omitted)
    return m.Catalog(domains=(domain,), omitted=omissions)


def model_text(opset, nodes, inputs="float[2,3] x", functions="", imports=""):
    header = f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>'
    return f"{header}\ng ({inputs}) => () {{\n{nodes}\n}}\n{functions}"


def model(*arguments, **options):
    return onnx.parser.parse_model(model_text(*arguments, **options))
