"""Finds the programs in a .pt2, and decodes them."""

import json
import re
import zipfile
import zlib
from typing import Any, NamedTuple, TypeVar

import msgspec

from opforge._base import limits
from opforge._base.diagnostics import Location, OpforgeError, error_at
from opforge._base.phrases import code
from opforge._readers.pt2 import layout

_Part = TypeVar("_Part")

# Before release 2.8 there was one program, at the top.
_PROGRAM = re.compile(r"((?:[^/]+/)?)models/([^/]+)\.json|serialized_exported_program\.json")
_EXPORT = "save the result of `torch.export.export` with `torch.export.save`"
_OTHER_ARCHIVES = {
    "/aotinductor/": "it is an AOTInductor package, which holds compiled code and no graph",
    "/constants.pkl": "it is a TorchScript archive",
    "/data.pkl": "it is a pickle that `torch.save` wrote",
}


class Exported(NamedTuple):
    """`payloads` say where each weight is stored, in the releases that say so in JSON."""

    name: str
    program: layout.Program
    payloads: dict[str, layout.Payload]


def read_programs(file: str) -> list[Exported]:
    try:
        with zipfile.ZipFile(file) as archive:
            return _Archive(file, archive).programs()
    except OSError as error:
        raise error_at(Location(file), f"cannot read it: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
        message = (
            "this is not an exported program: it is no zip archive, or is cut short or damaged"
        )
        hint = "if it is a Git LFS pointer, run `git lfs pull`"
        raise error_at(Location(file), message, hint) from None


class _Archive:
    def __init__(self, file: str, archive: zipfile.ZipFile) -> None:
        self._place, self._archive = Location(file), archive
        self._members = {member.filename: member for member in archive.infolist()}
        self._room = limits.PROGRAM_BYTES

    def programs(self) -> list[Exported]:
        found = []
        for parts in filter(None, map(_PROGRAM.fullmatch, sorted(self._members))):
            root, name = parts[1] or "", parts[2] or "model"
            payloads: dict[str, layout.Payload] = {}
            document = self._json(parts[0])
            self._check_version(document)
            for kind in ("weights", "constants"):
                if (member := f"{root}data/{kind}/{name}_{kind}_config.json") in self._members:
                    payloads |= self._typed(member, self._json(member), layout.Payloads).config
            found.append(Exported(name, self._typed(parts[0], document, layout.Program), payloads))
        if found:
            return found
        whys = (why for mark, why in _OTHER_ARCHIVES.items() if mark in "\n".join(self._members))
        why = next(whys, "it has no models/model.json")
        raise error_at(self._place, f"this is not an exported program: {why}", _EXPORT)

    def _json(self, name: str) -> Any:
        member = self._members[name]
        self._room -= member.file_size
        if self._room < 0:
            limit = limits.PROGRAM_BYTES // limits.MIB
            raise error_at(self._place, f"its JSON is larger than the limit of {limit} MiB")
        # zipfile unpacks the other methods without a bound, whatever size the archive states.
        is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & 1 or not is_plain:
            raise self._error(name, "is encrypted, or packed in a way that PyTorch does not read")
        with self._archive.open(member) as stream:
            data = stream.read(member.file_size + 1)
        try:
            # Older releases write a bare `Infinity`, which only this parser takes.
            return json.loads(data)
        except ValueError as error:
            raise self._error(name, f"is not valid JSON: {error}") from None
        except RecursionError:
            raise self._error(name, "is nested too deeply") from None

    def _check_version(self, document: Any) -> None:
        match document:
            case {"schema_version": {"major": int(major)}} if major > layout.NEWEST_SCHEMA:
                message = f"its schema has version {major}; this opforge reads up to"
                raise error_at(self._place, f"{message} {layout.NEWEST_SCHEMA}", "upgrade opforge")

    def _typed(self, name: str, document: Any, part: type[_Part]) -> _Part:
        try:
            return msgspec.convert(document, part)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise self._error(name, f"is not as torch.export writes it: {error}") from None
        except RecursionError:
            raise self._error(name, "is nested too deeply") from None

    def _error(self, name: str, predicate: str) -> OpforgeError:
        return error_at(self._place, f"{code(name)} in it {predicate}")
