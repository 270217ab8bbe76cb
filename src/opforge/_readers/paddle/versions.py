"""Words Paddle's version checkpoints as notes, for the live registry and op_version.yaml alike."""

from collections.abc import Iterable
from typing import NamedTuple

_VERBS = {"add": "Adds", "modify": "Changes", "delete": "Removes", "fix": "Fixes"}
_NOUNS = {"attr": "the attribute", "input": "the input", "output": "the output", "bug": "a bug"}


class Update(NamedTuple):
    """`action` is spelt as in op_version.yaml: `add_attr`, `delete_input`, `fix_bug`."""

    action: str
    name: str
    remark: str
    default: str


def note(version: int, summary: str, updates: Iterable[Update]) -> str:
    sentences = (f"Version {version}: {summary}", *map(_sentence, updates))
    return " ".join(f"{' '.join(sentence.split()).removesuffix('.')}." for sentence in sentences)


def _sentence(update: Update) -> str:
    verb, _, noun = update.action.partition("_")
    text = f"{_VERBS.get(verb, verb)} {_NOUNS.get(noun, noun)}"
    if update.name and noun != "bug":
        text += f" `{update.name}`"
    if update.default:
        text += f" (default `{update.default}`)"
    return f"{text}: {update.remark}" if update.remark.strip() else text
