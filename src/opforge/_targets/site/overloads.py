"""The site's part for names with overloads: their pages, and what the index is narrowed by."""

from collections.abc import Iterator

import jinja2

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._pages.addresses import Addresses
from opforge._pages.overloads import OverloadPages
from opforge._targets.output import File


def overload_files(
    domain: m.Domain, pages: OverloadPages, template: jinja2.Template, addresses: Addresses
) -> Iterator[File]:
    for family in pages.families(domain).values():
        html = template.render(root="../", domain=domain, page=pages.page(domain, family))
        yield File(f"site/{addresses.page(domain, family[0])}", html)


def narrowings(catalog: m.Catalog, pages: OverloadPages) -> dict[str, list[str]]:
    """The tags, devices and other kernels that a reader can choose. `core` is asked for most.

    Empty for a catalog without overloads.
    """
    tags: set[str] = set()
    providers: set[str] = set()
    devices: dict[str, None] = {}
    composites: set[str] = set()
    for domain in catalog.domains:
        if (convention := convention_of(domain)).declared:
            for operator in domain.operators:
                tags.update(operator.latest.tags)
                providers.update(pages.providers(domain, operator))
            devices.update(dict.fromkeys(convention.devices))
            composites.update(convention.composite_kernels)
    if not devices:
        return {}
    return {
        "tags": sorted(tags, key=lambda tag: (tag != "core", tag)),
        "devices": [device for device in devices if device in providers],
        "others": sorted(providers - devices.keys()),
        "composites": sorted(providers & composites),
    }
