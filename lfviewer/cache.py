"""Results kept within a size bound: arrays on disk by content, and any value in memory."""

import hashlib
import threading
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary
from zipfile import BadZipFile

import numpy as np

from lfviewer.errors import FileError
from lfviewer.locations import cache_folder
from lfviewer.outputs import atomic_output

Value = TypeVar("Value")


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
        entries = cache_folder(self.name).glob("*.npz")
        kept_bytes = 0
        for entry in sorted(entries, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            kept_bytes += entry.stat().st_size
            if kept_bytes > self.max_bytes:
                entry.unlink()


class MemoryCache:
    """Lets go of the least recently used values, but finds any that is still in use elsewhere."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._alive: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._held: dict[Hashable, tuple[Any, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._held:
                self._held[key] = self._held.pop(key)
            return self._alive.get(key)

    def put(self, key: Hashable, value: Value, size: int) -> Value:
        """Returns the value to use, which is another thread's if that one came first."""
        with self._lock:
            value = self._alive.setdefault(key, value)
            self._held[key] = value, size
            while len(self._held) > 1 and sum(n for _, n in self._held.values()) > self._max_bytes:
                del self._held[next(iter(self._held))]
        return value
