"""What a target wrote, so that a later build removes its own stale files and no one else's.

A build can be killed while it moves its files into place. So its record is first kept as pending,
beside the earlier one, and takes that one's place last. The next build reads them all.
"""

import glob
import json
import os
from collections.abc import Mapping
from pathlib import Path


class Manifest:
    """Call `draft`, then `announce`, move the files, and `settle`. Only `draft` needs disk space."""

    def __init__(self, folder: Path, target: str) -> None:
        self._settled = folder / f"{target}.json"
        self._pending = sorted(folder.glob(f"{glob.escape(target)}.pending-*.json"))
        self._records = [_read(file) for file in (self._settled, *self._pending)]
        self._draft: Path | None = None

    def written(self) -> dict[str, set[str]]:
        """Each file that an earlier build may have left, with the digests that it may have."""
        digests: dict[str, set[str]] = {}
        for record in self._records:
            for name, digest in record.items():
                digests.setdefault(name, set()).add(str(digest))
        return digests

    def draft(self, digests: Mapping[str, str], drafts: Path) -> None:
        if digests != self._records[0]:
            drafts.mkdir(parents=True, exist_ok=True)
            self._draft = drafts / f"{self._settled.stem}.pending-{os.urandom(6).hex()}.json"
            text = json.dumps({"files": digests}, indent=0, sort_keys=True)
            self._draft.write_bytes(text.encode() + b"\n")

    def announce(self) -> None:
        if self._draft:
            self._draft = self._draft.replace(self._settled.with_name(self._draft.name))

    def settle(self) -> None:
        if self._draft:
            self._draft.replace(self._settled)
        for file in self._pending:
            file.unlink()


def _read(file: Path) -> dict[str, str]:
    try:
        return dict(json.loads(file.read_bytes())["files"].items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
