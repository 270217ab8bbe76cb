import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base of everything in a catalog. Fields at their default are left out of JSON."""


class Variant(Record, frozen=True, tag_field="kind"):
    """One of several shapes that a field may take; in JSON, `kind` tells which."""
