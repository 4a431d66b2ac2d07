"""Files on disk and files in a zip archive, read alike."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lfviewer.errors import FileError
from lfviewer.formats.limits import check_expansion, check_memory

Entry = Path | zipfile.Path
"""A file or a folder. Within an archive, its text is `archive.zip/folder/name`."""


@contextmanager
def reading(entry: Entry) -> Iterator[None]:
    """Turn a failure to read `entry` into a message that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileError(str(entry), "does not exist") from error
    except OSError as error:
        raise FileError(str(entry), f"cannot be read ({error.strerror or error})") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(str(entry), f"is damaged or cut short ({error})") from error


def read_bytes(entry: Entry) -> bytes:
    with reading(entry):
        if isinstance(entry, zipfile.Path):
            member = entry.root.getinfo(entry.at)
            check_expansion(str(entry), member.compress_size, member.file_size)
        check_memory(str(entry), size_of(entry))
        return entry.read_bytes()


def size_of(file: Entry) -> int:
    with reading(file):
        if isinstance(file, zipfile.Path):
            return file.root.getinfo(file.at).file_size
        return file.stat().st_size


def children(folder: Entry) -> list[Entry]:
    """What a folder holds, without hidden files and the litter of file managers."""
    with reading(folder):
        entries: list[Entry] = list(folder.iterdir())
    return [entry for entry in entries if not entry.name.startswith((".", "__MACOSX", "@eaDir"))]


def suffix(entry: Entry) -> str:
    return entry.suffix.lower()
