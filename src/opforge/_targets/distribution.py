"""What pip and npm need to know about a generated package."""

import json
import re
from collections.abc import Sequence

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.phrases import code
from opforge._codegen.python_layout import WIDTH
from opforge._targets.output import TargetOptions

_PYPROJECT = """\
[build-system]
requires = ["setuptools>=69"]
build-backend = "setuptools.build_meta"

[project]
name = "{distribution}"
version = "{version}"
description = "Typed functions for machine-learning operators."
requires-python = ">=3.11"
{remark}dependencies = {dependencies}

[tool.setuptools]
packages = ["{package}", "{package}.{subpackage}"]
package-data = {{ "*" = ["py.typed", "*.json"] }}

[tool.ruff]
line-length = {width}
"""
_NUMBER = "(?:0|[1-9][0-9]*)"
_LABEL = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][\w-]*)"
_SEMANTIC_VERSION = re.compile(
    rf"{_NUMBER}(?:\.{_NUMBER}){{2}}(?:-{_LABEL}(?:\.{_LABEL})*)?(?:\+[\w-]+(?:\.[\w-]+)*)?", re.A
)
_STAGES = {"a": "alpha", "b": "beta", "rc": "rc"}


def pyproject(
    options: TargetOptions, subpackage: str, requirements: Sequence[str], remark: str = ""
) -> str:
    version = options.package_version
    return _PYPROJECT.format(
        distribution=re.sub(r"[^A-Za-z0-9]+", "-", options.package).strip("-") or "ops",
        version="0.1.0" if version is None else _parsed(version, "a Python"),
        remark=remark and f"# {remark}\n",
        dependencies=json.dumps(list(map(_checked, requirements)), ensure_ascii=False),
        package=options.package,
        subpackage=subpackage,
        width=WIDTH,
    )


def npm_version(version: str | None) -> str:
    return semantic_version(version, "an npm")


def semantic_version(version: str | None, kind: str = "a Cargo or npm") -> str:
    """Python's `1.2rc1` is `1.2.0-rc.1`."""
    if version is None or (_SEMANTIC_VERSION.fullmatch(version) and "_" not in version):
        return version or "0.0.0"
    parsed = _parsed(version, kind)
    if parsed.epoch or parsed.is_postrelease or len(parsed.release) > 3:
        raise _not_a_version(version, kind)
    labels = [_STAGES[parsed.pre[0]], parsed.pre[1]] if parsed.pre else []
    labels += [] if parsed.dev is None else ["dev", parsed.dev]
    text = f"{parsed.major}.{parsed.minor}.{parsed.micro}"
    text += f"-{'.'.join(map(str, labels))}" if labels else ""
    return f"{text}+{parsed.local}" if parsed.local else text


def _parsed(version: str, kind: str) -> Version:
    try:
        return Version(version)
    except InvalidVersion:
        raise _not_a_version(version, kind) from None


def _not_a_version(version: str, kind: str) -> OpforgeError:
    message = f"--package-version: {code(version)} cannot be the version of {kind} package"
    return OpforgeError(Diagnostic(message, hint="write one such as `1.4.0` or `2.0.0rc1`"))


def _checked(requirement: str) -> str:
    try:
        Requirement(requirement)
    except InvalidRequirement:
        message = f"--opforge-requirement: pip cannot read {code(requirement)}"
        hint = "write `opforge @ URL`, or `opforge>=VERSION` if your own index has it"
        raise OpforgeError(Diagnostic(message, hint=hint)) from None
    return requirement
