"""The changes that `diff` is told to pass over, by flags and by `[tool.opforge.diff]`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, suggest
from opforge._base.phrases import code
from opforge._diff.catalogs import Finding
from opforge._diff.changes import RULES
from opforge._settings.project import Project, find_project

_KEYS = ("ignore-rules", "ignore-operators")


class Ignores(NamedTuple):
    """An operator is `Name` or `domain/Name`, and may hold `*` and `?`."""

    rules: frozenset[str]
    operators: tuple[str, ...]

    def cover(self, finding: Finding) -> bool:
        domain, name = finding.domain, finding.operator
        spellings = (name, f"{domain}/{name}")
        return finding.change.rule in self.rules or any(
            pattern in (*spellings, f"{domain}.{name}")
            or fnmatchcase(spellings["/" in pattern], pattern)
            for pattern in self.operators
        )


def read_ignores(rules: Sequence[str], operators: Sequence[str]) -> Ignores:
    """The flags add to the settings."""
    rules = [rule.strip() for given in rules for rule in given.split(",")]
    _require_rules(rules, None)
    if project := find_project():
        settings = _settings(project)
        _require_rules(settings["ignore-rules"], project.locate("ignore-rules"))
        rules += settings["ignore-rules"]
        operators = [*operators, *settings["ignore-operators"]]
    return Ignores(frozenset(rules), tuple(operators))


def _settings(project: Project) -> dict[str, list[str]]:
    table = project.table.get("diff", {})
    if not isinstance(table, dict):
        raise project.error("diff", "`diff` must be a table: [tool.opforge.diff]")
    settings: dict[str, list[str]] = {key: [] for key in _KEYS}
    for key, value in table.items():
        name = key.replace("_", "-")
        if name not in settings:
            hint = suggest(name, _KEYS) or f"the settings are {' and '.join(_KEYS)}"
            raise project.error(key, f"[tool.opforge.diff] has no setting {code(key)}", hint)
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise project.error(key, f"{code(key)} must be a list of strings")
        settings[name] += items
    return settings


def _require_rules(rules: Sequence[str], place: Location | None) -> None:
    for rule in rules:
        if rule not in RULES:
            hint = suggest(rule, RULES) or "a report names the rule of each change"
            raise OpforgeError(Diagnostic(f"there is no rule {code(rule)}", place, hint=hint))
