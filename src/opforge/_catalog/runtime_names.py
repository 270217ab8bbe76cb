"""How people name operators for a runtime, and what a name in `without` takes away."""

import re
from collections.abc import Iterable

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._catalog.onnx_names import RUNTIME_ADDITIONS, RUNTIME_DOMAINS

ONNXRUNTIME = "onnxruntime"
# The runtime files that come with opforge.
SHIPPED = ("openvino", "opencv", "tract", "tensorrt", "onnxruntime-web", "onnxruntime-1.15")
_QUALIFIED = re.compile(r"(.*?)(?:/|::?)(.+)|(.+)\.(.+)")

Key = tuple[str, str]


class UnknownName(Exception):
    def __init__(self, message: str, hint: str = "") -> None:
        self.message, self.hint = message, hint


def spelt(domain: str, name: str) -> str:
    """`Relu`, `com.microsoft/Gelu`."""
    return name if domain == m.DEFAULT_DOMAIN else f"{domain}/{name}"


def is_standard_domain(domain: str) -> bool:
    return domain == m.DEFAULT_DOMAIN or domain.startswith(f"{m.DEFAULT_DOMAIN}.")


def is_onnxruntimes(domain: str, name: str, revision: m.Revision | None) -> bool:
    """Whether ONNX Runtime adds this to the standard."""
    if domain in RUNTIME_DOMAINS:
        return True
    if revision is not None:
        return revision.origin == ONNXRUNTIME
    return domain == m.DEFAULT_DOMAIN and name in RUNTIME_ADDITIONS


def takes_away(names: Iterable[str], domain: str, name: str, revision: m.Revision | None) -> bool:
    """`names` are as `Names.removal` gives them."""
    return any(
        is_onnxruntimes(domain, name, revision)
        if each == ONNXRUNTIME
        else each in (name, f"{domain}/", f"{domain}/{name}")
        for each in names
    )


class Names:
    """Reads names against a catalog, and against `others` that a model or a runtime has."""

    def __init__(self, catalog: m.Catalog, others: Iterable[Key] = ()) -> None:
        self.operators = {(d.name, op.name): op for d, op in catalog.operators()}
        # Other runtimes list some of these too, and a file must read without ONNX Runtime.
        beside = ((m.DEFAULT_DOMAIN, name) for name in sorted(RUNTIME_ADDITIONS))
        self._keys = dict.fromkeys([*self.operators, *beside, *others])
        self.domains = dict.fromkeys(
            [*(domain for domain, _ in self._keys), *sorted(RUNTIME_DOMAINS)]
        )

    def operator(self, text: str) -> Key:
        """A name outside the standard's domains need not be known. Raises UnknownName."""
        if parts := _QUALIFIED.fullmatch(text):
            domain, name = (parts[1] or parts[3] or m.DEFAULT_DOMAIN), parts[2] or parts[4]
            if (domain, name) in self._keys or not is_standard_domain(domain):
                return domain, name
            known = (other for owner, other in self._keys if owner == domain)
            raise UnknownName(f"{code(domain)} has no operator {code(name)}", suggest(name, known))
        if (m.DEFAULT_DOMAIN, text) in self._keys:
            return m.DEFAULT_DOMAIN, text
        owners = [domain for domain, name in self._keys if name == text]
        if not owners:
            hint = "name an operator of another domain as `com.acme/Name`"
            close = suggest(text, (name for _, name in self._keys))
            raise UnknownName(f"unknown operator {code(text)}", close or hint)
        # ONNX Runtime repeats its operators in the domains of its internal layouts.
        first = min(owners, key=len)
        if owners[1:] and not RUNTIME_DOMAINS.issuperset(owners):
            hint = f"say which, as in {code(spelt(first, text))}"
            raise UnknownName(f"several domains have an operator {code(text)}", hint)
        return first, text

    def removal(self, text: str) -> str:
        """`onnxruntime`, `domain/`, `domain/Name`, or `Name` for any domain. Raises UnknownName."""
        if text == ONNXRUNTIME or any(name == text for _, name in self._keys):
            return text
        if (domain := text.removesuffix("/")) in self.domains:
            return f"{domain}/"
        # Operators start with a capital, and the parts of a domain do not.
        is_known = any(text == f"{owner}.{name}" for owner, name in self._keys)
        if not is_known and re.fullmatch(r"[^A-Z/:]+", domain):
            if close := suggest(domain, [ONNXRUNTIME, *self.domains]):
                raise UnknownName(f"unknown domain {code(domain)}", close)
            if "." in domain or domain != text:
                return f"{domain}/"
        return "/".join(self.operator(text))
