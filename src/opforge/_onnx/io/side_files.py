"""Names the files that are written beside an output, so that none replaces another's data."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opforge._base.atomic import hidden_beside, is_file, resolved
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError
from opforge._base.files import decode_verbatim
from opforge._base.phrases import code
from opforge._onnx.io.forms import FORM_BY_SUFFIX, form_of_content
from opforge._onnx.io.reading import contents, read_model
from opforge._onnx.io.references import Tensors, entries_of
from opforge._onnx.io.weights import Stamp, can_be_spelled

# Whether the first file gets data from the second.
Reads = Callable[[Path, Path], bool]

# In any encoding. Text without this word has no external data, and need not be parsed.
_LOCATION = re.compile(rb"\0*".join(bytes([letter]) for letter in b"location"))
# The key of `ir_version`, with which a binary model starts.
_FIRST_BYTE = b"\x08"


def reads_as_model(file: Path, side: Path) -> bool:
    """Whether `file` is a model that has external data in `side`."""
    is_named_as_model = any(suffix.lower() in FORM_BY_SUFFIX for suffix in file.suffixes)
    try:
        with contents(str(file)) as data:
            if not is_named_as_model and data[:1] != _FIRST_BYTE:
                return False
            is_text = form_of_content(data, str(file)) != "binary"
            if is_text and not _LOCATION.search(data):
                return False
            try:
                root = read_model(str(file), positions=False).root
            except OpforgeError:
                # Text that someone is editing still needs its weights.
                return is_text and f'{side.name}"' in decode_verbatim(data, "", "replace")
    except OpforgeError:
        return False
    locations = {entries_of(tensor).get("location", "") for tensor in Tensors(root).external()}
    usable = (one for one in locations if can_be_spelled(one) and "\0" not in one)
    return resolved(side) in {resolved(file.parent / location) for location in usable}


def objection(side: Path, output: Path, reads: Reads = reads_as_model) -> str:
    """Why writing `output` must not write `side`, or "" if it may.

    A file may be replaced only if the output that is being replaced reads it, and no other does.
    """
    if resolved(side) == resolved(output):
        return "is the output itself"
    if not os.path.lexists(side):
        return ""
    if side.is_symlink() or not is_file(side):
        return "is a link" if side.is_symlink() else "is not a file"
    if not (is_file(output) and reads(output, side)):
        return f"exists, and does not belong to {code(output.name)}"
    folders = {output.parent, *(one for one in side.parents if one.is_relative_to(output.parent))}
    # A model's data lies in its folder or below, so only the folders above can hold other readers.
    above = resolved(output.parent).parents if reads is reads_as_model else ()
    for folder in (*sorted(folders), *above):
        try:
            neighbours = sorted(folder.iterdir())
        except OSError:
            if folder not in folders:
                continue
            return "may belong to another model, in a folder that cannot be listed"
        for other in neighbours:
            is_another = resolved(other) not in (resolved(output), resolved(side))
            if is_another and is_file(other) and reads(other, side):
                return f"is also read by {code(other.name if folder in folders else str(other))}"
    return ""


def free_name(wanted: Path, objection_to: Callable[[Path], str]) -> tuple[Path, list[Diagnostic]]:
    """`m.data`, or else `m.1.data`, `m.2.data` and so on, with a warning that says why."""
    if not (reason := objection_to(wanted)):
        return wanted, []
    names = (wanted.with_name(f"{wanted.stem}.{n}{wanted.suffix}") for n in itertools.count(1))
    fresh = next(name for name in names if not objection_to(name))
    message = f"this {reason}, so the weights are in {code(fresh.name)}"
    return fresh, [Diagnostic(message, Location(str(wanted)), "warning")]


@contextmanager
def kept_with(output: Path) -> Iterator[Callable[[Path], None]]:
    """Gives a function to call on each side file before it is replaced.

    Two files cannot be replaced in one step. If the output's turn never comes, they are put back.
    """
    before, backups = _stamp(output), dict[Path, Path]()

    def keep(side: Path) -> None:
        backup = hidden_beside(side)
        with suppress(OSError):
            backup.hardlink_to(side)
            backups[side] = backup

    try:
        yield keep
    except BaseException:
        for side, backup in backups.items() if _stamp(output) == before else ():
            backup.replace(side)
        raise
    finally:
        for backup in backups.values():
            backup.unlink(missing_ok=True)


def _stamp(path: Path) -> Stamp | None:
    return Stamp.of(path.stat()) if is_file(path) else None
