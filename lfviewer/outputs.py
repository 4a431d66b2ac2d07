"""Writing outputs whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lfviewer.errors import FileError, OutputExistsError

SCRATCH_PREFIX = ".lfviewer-"


def check_output(path: Path, *, overwrite: bool, source: Path | None = None) -> None:
    """Refuse, before long work, an output that cannot or may not be written, or holds `source`."""
    above = next((folder for folder in path.resolve().parents if folder.exists()), path)
    if not above.is_dir():
        raise FileError(path, f"cannot be written ({above} is a file, not a folder)")
    if not os.access(above, os.W_OK):
        raise FileError(path, f"cannot be written (no permission to write in {above})")
    if not path.exists():
        return
    if source is not None and source.resolve().is_relative_to(path.resolve()):
        raise FileError(path, "holds the source light field, which is never replaced")
    if not overwrite and not (path.is_dir() and not any(path.iterdir())):
        raise OutputExistsError(path)


@contextmanager
def atomic_output(path: Path, *, overwrite: bool = False, folder: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, which becomes `path` if the block ends normally.

    With `folder` the scratch path is an empty directory. A file never replaces a folder.
    """
    check_output(path, overwrite=overwrite)
    if path.exists() and path.is_dir() != folder:
        raise FileError(path, "is a file, not a folder" if folder else "is a folder, not a file")
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target.parent) as scratch:
            draft = Path(scratch, path.name or target.name)
            if folder:
                draft.mkdir()
            yield draft
            check_output(path, overwrite=overwrite)
            if folder:
                _replace_folder(draft, target)
            else:
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
                draft.replace(target)
    except OSError as error:
        raise FileError(path, f"cannot be written ({error.strerror or error})") from error


def _replace_folder(draft: Path, target: Path) -> None:
    # No system call swaps folders everywhere, so the old one steps aside until the new one is in.
    previous = draft.with_name(f"{draft.name}.previous")
    if target.exists():
        target.rename(previous)
    try:
        draft.rename(target)
    except BaseException:
        if previous.exists():
            previous.rename(target)
        raise
