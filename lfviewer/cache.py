"""Arrays kept on disk by content, within a size bound."""

import hashlib
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lfviewer.errors import FileError
from lfviewer.locations import cache_folder
from lfviewer.outputs import SCRATCH_PREFIX, atomic_output

_ABANDONED_SECONDS = 600  # a draft this old was left by a killed process


def content_key(*parts: np.ndarray | bytes | str) -> str:
    """A name that changes whenever any of `parts` does."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.shape}{part.dtype}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{len(part)}:".encode())
            digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()[:32]


@dataclass(frozen=True)
class ArrayCache:
    """Drops the least recently used entries. A damaged or unwritable cache is only a miss."""

    name: str
    max_bytes: int

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        path = self._path(key)
        try:
            with path.open("rb") as file, np.load(file) as stored:
                arrays = dict(stored)
            path.touch()
        except (OSError, ValueError, EOFError, BadZipFile):
            return None
        return arrays

    def put(self, key: str, arrays: Mapping[str, Any]) -> None:
        with suppress(FileError, OSError):
            with atomic_output(self._path(key), overwrite=True) as draft:
                np.savez(draft, **arrays)
            self._trim()

    def _path(self, key: str) -> Path:
        return cache_folder(self.name) / f"{key}.npz"

    def _trim(self) -> None:
        for draft in cache_folder(self.name).glob(f"{SCRATCH_PREFIX}*"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(draft)
        entries = cache_folder(self.name).glob("*.npz")
        kept_bytes = 0
        for entry in sorted(entries, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            kept_bytes += entry.stat().st_size
            if kept_bytes > self.max_bytes:
                entry.unlink()
