"""The chunked container of .lfp, .lfr and data.C.n files, and the JSON metadata in it."""

import hashlib
import json
import struct
from dataclasses import dataclass
from typing import IO, Any

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, reading, size_of

MAX_JSON_BYTES = 2**23

MAX_CHUNKS = 10_000

_SIGNATURE = b"\x89LFP\r\n\x1a\n"
_FILE_HEADER_BYTES = 16
_TABLE_MARK, _DATA_MARK = b"\x89LFM\r\n\x1a\n", b"\x89LFC\r\n\x1a\n"
_CHUNK_HEADER = struct.Struct(">8s4xI45s35x")
_MAX_PADDING = 4096


@dataclass(frozen=True)
class Metadata:
    """A JSON value from `file`. Keys are dotted paths, such as `frames.0.frame`."""

    file: str
    value: Any

    @classmethod
    def parse(cls, file: str, text: bytes) -> "Metadata":
        """Whatever follows the JSON value is ignored: calibration files end in stray bytes."""
        try:
            decoded = text.decode(json.detect_encoding(text), "replace")
            return cls(file, json.JSONDecoder().raw_decode(decoded.lstrip())[0])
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


@dataclass(frozen=True)
class Span:
    """Bytes within a file, not yet read. `reference` is the hash that they must have, if known."""

    file: Entry
    start: int
    length: int
    reference: str = ""

    def read(self) -> bytes:
        with reading(self.file), self.file.open("rb") as stream:
            stream.seek(self.start)
            data = stream.read(self.length)
        if len(data) < self.length:
            raise FileError(str(self.file), "is cut short")
        if self.reference and self.reference != f"sha1-{hashlib.sha1(data).hexdigest()}":
            raise FileError(str(self.file), "is damaged: a part does not match its checksum")
        return data

    def read_metadata(self) -> Metadata:
        if self.length > MAX_JSON_BYTES:
            raise FileError(
                str(self.file), f"its metadata passes the limit of {MAX_JSON_BYTES:,} bytes"
            )
        return Metadata.parse(str(self.file), self.read())


@dataclass(frozen=True)
class Container:
    """The table of contents, and the chunks that it refers to by hash."""

    table: Metadata
    chunks: dict[str, Span]

    def chunk(self, owner: Metadata, key: str) -> Span | None:
        """The chunk that `key` of `owner` refers to. Tables also name chunks that are absent."""
        return self.chunks.get(owner.text(key).lower())

    def metadata(self, owner: Metadata, key: str) -> Metadata:
        """The JSON that `owner` refers to by `key` + "Ref", or else holds inline under `key`."""
        span = self.chunk(owner, f"{key}Ref")
        return span.read_metadata() if span else owner.part(key)


def read_container(file: Entry) -> Container:
    """Index the chunks of `file`. Only the table, which may come first or last, is read."""
    size = size_of(file)
    with reading(file), file.open("rb") as stream:
        if size == 0:
            raise FileError(str(file), "is empty")
        if not stream.read(_FILE_HEADER_BYTES).startswith(_SIGNATURE):
            raise FileError(str(file), "is not a Lytro picture")
        chunks: list[tuple[bytes, Span]] = []
        while header := _next_header(file, stream):
            mark, length, reference = _CHUNK_HEADER.unpack(header)
            if mark not in (_TABLE_MARK, _DATA_MARK):
                raise FileError(str(file), "is damaged: a part has no proper header")
            span = Span(file, stream.tell(), length, reference.decode("latin-1").lower())
            if (missing := span.start + length - size) > 0:
                raise FileError(str(file), f"is cut short by at least {missing:,} bytes")
            chunks.append((mark, span))
            if len(chunks) > MAX_CHUNKS:
                raise FileError(str(file), f"passes the limit of {MAX_CHUNKS:,} parts")
            stream.seek(span.start + length)
    table = next((span for mark, span in chunks if mark == _TABLE_MARK), None)
    if table is None:
        raise FileError(str(file), "is cut short or damaged: it has no table of contents")
    return Container(table.read_metadata(), {span.reference: span for _, span in chunks})


def _next_header(file: Entry, stream: IO[bytes]) -> bytes:
    """The header that follows the padding. Empty where the chunks end."""
    size = _CHUNK_HEADER.size
    for _ in range(_MAX_PADDING // size):
        if header := stream.read(size).lstrip(b"\0"):
            header += stream.read(size - len(header))
            if len(header) < size:
                raise FileError(str(file), "is cut short within the header of a part")
            return header
    return b""
