"""Tells Paddle's sparse and string operators from the dense ones, whose names they share."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.conventions import PADDLE

# What the kernels of each family look like in its YAML.
_KERNELS = {"sparse": re.compile(r"\bsparse_(?:coo|csr)\b"), "strings": re.compile(r"'strings_")}


def domain_of(revisions: Iterable[m.Revision]) -> str:
    """Of one file's operators. Their kernels tell where the file's name does not, as in a pipe."""
    marks = [(r.origin, str(r.extras.get("kernel", ""))) for r in revisions]
    for family, pattern in _KERNELS.items():
        files = f"{family}_ops", f"{family}_backward"
        members = sum(file.startswith(files) or bool(pattern.search(k)) for file, k in marks)
        if 2 * members > len(marks):
            return f"{PADDLE.main_domain}.{family}"
    return PADDLE.main_domain


def regrouped(catalog: m.Catalog) -> m.Catalog:
    """A catalog of format 1 has every family in the main domain."""
    domains = (
        replace(domain, name=domain_of(operator.latest for operator in domain.operators))
        if domain.name == PADDLE.main_domain
        else domain
        for domain in catalog.domains
    )
    return replace(catalog, domains=tuple(domains))
