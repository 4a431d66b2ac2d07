"""Files on disk and files in a zip archive, read alike."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from lfviewer.errors import FileError
from lfviewer.formats.limits import check_expansion, check_memory

Entry = Path | zipfile.Path
"""A file or a folder. Within an archive, its text is `archive.zip/folder/name`."""

_ENCRYPTED = 0x1
_ARCHIVE_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


@contextmanager
def reading(entry: Entry) -> Iterator[None]:
    """Turn a failure to read `entry` into a message that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileError(str(entry), "does not exist") from error
    except OSError as error:
        raise FileError(str(entry), f"cannot be read ({error.strerror or error})") from error
    except _ARCHIVE_DAMAGE as error:
        raise FileError(str(entry), f"is damaged or cut short ({error})") from error


def read_bytes(entry: Entry) -> bytes:
    with reading(entry):
        check_memory(str(entry), size_of(entry))
        return entry.read_bytes()


def size_of(file: Entry) -> int:
    """The length in bytes. A member of an archive that is a decompression bomb is refused."""
    with reading(file):
        if isinstance(file, zipfile.Path):
            member = file.root.getinfo(file.at)
            check_expansion(str(file), member.compress_size, member.file_size)
            return member.file_size
        return file.stat().st_size


def children(folder: Entry) -> list[Entry]:
    """What a folder holds, without hidden files and file managers' own."""
    with reading(folder):
        entries: list[Entry] = list(folder.iterdir())
    shown = (entry for entry in entries if not entry.name.startswith((".", "__MACOSX", "@eaDir")))
    return sorted(shown, key=natural_order)


def contents(folder: Entry) -> tuple[list[Entry], list[Entry]]:
    """The `children` that are files, and those that are folders."""
    entries = children(folder)
    with reading(folder):
        return [one for one in entries if one.is_file()], [one for one in entries if one.is_dir()]


def parent(entry: Entry) -> Entry:
    return cast(Entry, entry.parent)


def suffix(entry: Entry) -> str:
    return entry.suffix.lower()


def child_named(folder: Entry, name: str) -> Entry | None:
    """The entry called `name`, in any letter case."""
    with reading(folder):
        return next((entry for entry in folder.iterdir() if entry.name.lower() == name), None)


@contextmanager
def located(path: Path) -> Iterator[Entry]:
    """The entry at `path`, where a zip archive counts as a folder."""
    with reading(path):
        archive = next(
            (p for p in (path, *path.parents) if suffix(p) == ".zip" and p.is_file()), None
        )
        if archive is None:
            path.stat()
        opened = zipfile.ZipFile(archive) if archive else None
    if archive is None or opened is None:
        yield path
        return
    with opened:
        if any(member.flag_bits & _ENCRYPTED for member in opened.infolist()):
            raise FileError(archive, "is protected by a password: unpack it first")
        entry = zipfile.Path(opened).joinpath(*path.relative_to(archive).parts)
        if entry.at and not entry.exists():
            raise FileError(path, "does not exist")
        yield entry


def natural_order(entry: Entry) -> tuple[str, str]:
    """Sorts `2` before `10`. Fingerprints in project files depend on it: never change it."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), entry.name.lower()), entry.name
