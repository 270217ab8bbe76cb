"""A Sphinx extension that writes operator pages. Add "opforge.sphinx" to `extensions`."""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

from opforge import __version__
from opforge._pages.drawing import STYLE_SHEET as _DRAWINGS
from opforge._pages.lexer import OnnxTextLexer
from opforge.sphinx import _deferred, _directives, _folders, _links

__all__ = ["setup"]
_STATIC = Path(__file__).parent / "_static"


def setup(app: Sphinx) -> ExtensionMetadata:
    # Few of these need a full rebuild: a page's stub changes when its content does.
    app.add_config_value("onnx_doc_folder", "operators", "env", types=(str, Path, type(Path())))
    app.add_config_value("onnx_md_folder", "repo-docs", "")
    app.add_config_value("onnx_md_source", None, "")
    app.add_config_value("onnx_md_exclude", _folders.NOT_COPIED, "", types=(list, set, tuple))
    app.add_config_value("onnx_repo_url", None, "env", types=(str, type(None)))
    app.add_config_value("max_opsets", {}, "", types=(dict, type(None)))
    app.add_config_value("opforge_sources", ["onnx"], "", types=(list, tuple, str))
    app.add_config_value("opforge_options", {}, "")
    app.add_config_value("opforge_package", "ops", "env")
    app.connect("config-inited", _configure)
    app.connect("builder-inited", _folders.write_pages)
    app.connect("builder-inited", _folders.copy_markdown)
    app.connect("source-read", _links.mend_own_page)
    app.add_role("op", _directives.OperatorRole())
    app.add_directive("operator", _directives.EmbeddedOperator)
    app.add_directive("opforge-page", _directives.OperatorPage)
    app.add_directive("opforge-index", _directives.OperatorIndex)
    app.add_post_transform(_deferred.Resolve)
    for alias in OnnxTextLexer.aliases:
        app.add_lexer(alias, OnnxTextLexer)
    app.add_css_file("opforge.css")
    app.add_css_file(_DRAWINGS.name)
    return {"version": __version__, "parallel_read_safe": True, "parallel_write_safe": True}


def _configure(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(_STATIC), str(_DRAWINGS)]
    # What ONNX's own extension left in the folder would shadow these pages.
    folder = _folders.pages_folder(app)
    leftovers = [f"{folder}/onnx_*.md", f"{folder}/text_diff_*.rst"]
    config.exclude_patterns = [*config.exclude_patterns, *leftovers]
