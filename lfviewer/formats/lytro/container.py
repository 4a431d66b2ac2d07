"""The chunked container of .lfp, .lfr and data.C.n files."""

import hashlib
import struct
from dataclasses import dataclass
from typing import IO

from lfviewer.errors import FileError
from lfviewer.formats.files import Entry, reading, size_of
from lfviewer.formats.lytro.metadata import MAX_JSON_BYTES, Metadata

MAX_CHUNKS = 10_000

_SIGNATURE = b"\x89LFP\r\n\x1a\n"
_FILE_HEADER_BYTES = 16
_TABLE_MARK, _DATA_MARK = b"\x89LFM\r\n\x1a\n", b"\x89LFC\r\n\x1a\n"
_CHUNK_HEADER = struct.Struct(">8s4xI45s35x")
_MAX_PADDING = 4096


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
