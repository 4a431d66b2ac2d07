"""Lytro's JSON, read with a message for whatever is missing or absurd."""

import json
from dataclasses import dataclass
from typing import Any

from lfviewer.errors import FileError

MAX_JSON_BYTES = 2**23


@dataclass(frozen=True)
class Metadata:
    """A JSON value from `file`. Keys are dotted paths, such as `frames.0.frame`."""

    file: str
    value: Any

    @classmethod
    def parse(cls, file: str, text: bytes) -> "Metadata":
        try:
            return cls(file, json.loads(text.rstrip(b"\0")))
        except (ValueError, RecursionError) as error:
            raise FileError(file, "is damaged: its metadata is not JSON") from error

    def part(self, *keys: str) -> "Metadata":
        """What lies under the first of `keys` that exists. The two cameras spell some apart."""
        found = (value for key in keys if (value := self._find(key)) is not None)
        return Metadata(self.file, next(found, None))

    def parts(self, key: str) -> list["Metadata"]:
        found = self._find(key)
        return [Metadata(self.file, item) for item in found] if isinstance(found, list) else []

    def text(self, key: str) -> str:
        """Empty where there is none."""
        found = self._find(key)
        return found if isinstance(found, str) else ""

    def number(
        self, key: str, low: float = -1e9, high: float = 1e9, default: float | None = None
    ) -> float:
        found = self._find(key)
        if found is None and default is not None:
            return default
        if not isinstance(found, int | float):
            raise FileError(self.file, f"is damaged: its metadata gives no number for {key}")
        if not low <= found <= high:
            raise FileError(
                self.file, f"its metadata gives {key} as {found}, outside {low:g} to {high:g}"
            )
        return found

    def _find(self, key: str) -> Any:
        value = self.value
        for name in key.split("."):
            if isinstance(value, list) and name.isdigit() and int(name) < len(value):
                value = value[int(name)]
            elif isinstance(value, dict):
                value = value.get(name)
            else:
                return None
        return value
