"""Reads and compiles the templates of a folder."""

import functools
import re
from dataclasses import dataclass
from types import CodeType
from typing import Any

import jinja2
from jinja2 import nodes

from opforge._base import files
from opforge._base.limits import TEMPLATE_BYTES
from opforge._targets.templates.folder import Folder

# Jinja would keep a line that has only a tag, for the sake of blanks that nobody can see.
_BLANKS_AFTER_TAG = re.compile(r"^([ \t]*\{[%#].*[%#]\})[ \t]+$", re.MULTILINE)


@dataclass
class _Compiled:
    tree: nodes.Template | None = None
    code: CodeType | None = None


@functools.lru_cache(maxsize=256)
def compiled_forms(name: str, file: str, text: str) -> _Compiled:
    """Compiling is most of a small build. All sandboxes compile alike, so they share the work."""
    return _Compiled()


class Loader(jinja2.BaseLoader):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def tree(self, environment: jinja2.Environment, name: str) -> nodes.Template:
        forms, text = self._read(name)
        forms.tree = forms.tree or environment.parse(text, name, str(self._folder.files[name]))
        return forms.tree

    def load(
        self, environment: jinja2.Environment, name: str, globals: Any = None
    ) -> jinja2.Template:
        forms, _ = self._read(name)
        file = str(self._folder.files[name])
        forms.code = forms.code or environment.compile(self.tree(environment, name), name, file)
        return environment.template_class.from_code(environment, forms.code, globals)

    def _read(self, name: str) -> tuple[_Compiled, str]:
        if name not in self._folder.files:
            raise jinja2.TemplateNotFound(name)
        file = self._folder.files[name]
        text = _BLANKS_AFTER_TAG.sub(r"\1", files.read_text(file, TEMPLATE_BYTES))
        return compiled_forms(name, str(file), text), text
