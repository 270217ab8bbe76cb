"""The names in an API that several operators claim, and which operator has each."""

from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._base.diagnostics import Diagnostic
from opforge._base.phrases import code
from opforge._codegen.names import typescript_functions, typescript_identifier


class Clash(NamedTuple):
    """`loser` claims `name`, but is exported as `instead`. No `winner` means it is a namespace."""

    name: str
    loser: str
    winner: str | None
    instead: str


def clashes(domain: m.Domain) -> Iterator[Clash]:
    if not any(operator.latest.surface.endpoints for operator in domain.operators):
        return
    granted = typescript_functions(domain)
    owners = {path: operator for operator, paths in granted.items() for path in paths}
    for operator in domain.operators:
        endpoints = operator.latest.surface.endpoints
        for name in endpoints or (operator.name,):
            parts = name.split(".") if endpoints else [name]
            winner = owners.get(".".join(map(typescript_identifier, parts)))
            if winner != operator.name:
                yield Clash(name, operator.name, winner, granted[operator.name][0])


def aliases(domain: m.Domain) -> dict[str, list[str]]:
    """The other names under which bindings do export each operator."""
    lost = {(clash.loser, clash.name) for clash in clashes(domain)}
    return {
        op.name: [
            n for n in op.latest.surface.endpoints if n != op.name and (op.name, n) not in lost
        ]
        for op in domain.operators
    }


def clash_warnings(catalog: m.Catalog) -> Iterator[Diagnostic]:
    for domain in catalog.domains:
        for clash in clashes(domain):
            name, loser = code(clash.name), code(clash.loser)
            if clash.winner is None:
                message = f"{loser} claims the endpoint {name}, which is also a namespace"
            else:
                winner = code(clash.winner)
                message = f"{winner} and {loser} both claim the endpoint {name}; {winner} has it"
            hint = f"{loser} is exported as {code(clash.instead)}; an ApiDef can rename either"
            yield Diagnostic(message, severity="warning", hint=hint, rule="endpoint-clash")
