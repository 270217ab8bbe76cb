"""The function bodies that a package carries, for operators that ONNX Runtime does not know."""

import base64

import onnx

from opforge import model as m
from opforge._targets.typescript.syntax import Code, Group, string


class UnusableBody(Exception):
    pass


class Bodies:
    def __init__(self, catalog: m.Catalog) -> None:
        pass

    def literal(self, domain: m.Domain, name: str, revision: m.Revision) -> Code:
        return ""
