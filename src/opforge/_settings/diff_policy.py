"""The changes that `diff` passes over or fails on, by its flags and `[tool.opforge.diff]`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, suggest
from opforge._base.phrases import code, listed
from opforge._diff.catalogs import Finding
from opforge._diff.changes import RULES
from opforge._settings.project import Project, find_project

_KEYS = ("ignore-rules", "ignore-operators", "fail-on")
# After a rule in `fail-on`, it spares new versions, and counts only edits to released ones.
_IN_PLACE = ":in-place"


class Policy(NamedTuple):
    """An operator is `Name` or `domain/Name`, and may hold `*` and `?`."""

    ignored_rules: frozenset[str]
    ignored_operators: tuple[str, ...]
    fail_on: frozenset[str]

    def forbids(self, finding: Finding) -> bool:
        rule = finding.change.rule
        return rule in self.fail_on or (finding.in_place and rule + _IN_PLACE in self.fail_on)

    def ignores(self, finding: Finding) -> bool:
        domain, name = finding.domain, finding.operator
        spellings = (name, f"{domain}/{name}")
        by_rule = finding.change.rule in self.ignored_rules and not self.forbids(finding)
        return by_rule or any(
            pattern in (*spellings, f"{domain}.{name}")
            or fnmatchcase(spellings["/" in pattern], pattern)
            for pattern in self.ignored_operators
        )


def read_policy(rules: Sequence[str], operators: Sequence[str], fail_on: Sequence[str]) -> Policy:
    """The flags add to the settings."""
    rules, fail_on = (
        [rule.strip() for given in flags for rule in given.split(",")] for flags in (rules, fail_on)
    )
    _require_rules(rules, None)
    _require_rules(fail_on, None, _IN_PLACE)
    if project := find_project():
        settings = _settings(project)
        _require_rules(settings["ignore-rules"], project.locate("ignore-rules"))
        _require_rules(settings["fail-on"], project.locate("fail-on"), _IN_PLACE)
        rules += settings["ignore-rules"]
        fail_on += settings["fail-on"]
        operators = [*operators, *settings["ignore-operators"]]
    return Policy(frozenset(rules), tuple(operators), frozenset(fail_on))


def _settings(project: Project) -> dict[str, list[str]]:
    table = project.table.get("diff", {})
    if not isinstance(table, dict):
        raise project.error("diff", "`diff` must be a table: [tool.opforge.diff]")
    settings: dict[str, list[str]] = {key: [] for key in _KEYS}
    for key, value in table.items():
        name = key.replace("_", "-")
        if name not in settings:
            hint = suggest(name, _KEYS) or f"the settings are {listed(_KEYS)}"
            raise project.error(key, f"[tool.opforge.diff] has no setting {code(key)}", hint)
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise project.error(key, f"{code(key)} must be a list of strings")
        settings[name] += items
    return settings


def _require_rules(rules: Sequence[str], place: Location | None, suffix: str = "") -> None:
    for rule in rules:
        if rule.removesuffix(suffix) not in RULES:
            hint = suggest(rule, RULES) or "a report names the rule of each change"
            raise OpforgeError(Diagnostic(f"there is no rule {code(rule)}", place, hint=hint))
