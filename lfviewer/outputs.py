"""Writing outputs whole or not at all.

Each is drafted in a hidden scratch folder, which is locked for as long as its writer lives.
"""

import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lfviewer.errors import FileError, OutputExistsError

SCRATCH_PREFIX = ".lfviewer-"

_SCRATCH_NAME = re.compile(re.escape(SCRATCH_PREFIX) + "[a-z0-9_]{8}")
# The lock file exists a moment before it is held, so a second file says that it has been.
_LOCK, _WAS_LOCKED, _INCOMING = (SCRATCH_PREFIX + name for name in ("lock", "locked", "incoming"))
_NEW, _PREVIOUS = "new", "previous"
_UNLOCKED_LIFE_S = 3600

# Listing a large folder before each of many small writes would take quadratic time.
_LARGE_FOLDER, _REST_S_PER_ENTRY = 100, 5e-5
_next_listing: dict[Path, float] = {}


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
    The output gets the permissions of anything new in its folder, or on POSIX of what it replaces.
    """
    target = path.resolve()
    if folder or time.monotonic() >= _next_listing.get(target.parent, 0):
        remove_abandoned_drafts(target.parent)
    check_output(path, overwrite=overwrite)
    if path.exists() and path.is_dir() != folder:
        raise FileError(path, "is a file, not a folder" if folder else "is a folder, not a file")
    with _scratch(target.parent, path) as scratch:
        draft = scratch / (target.name if folder else path.name)
        if folder:
            draft.mkdir()
            _keep_permissions(target, draft)  # first, since its files may inherit its group
        yield draft
        check_output(path, overwrite=overwrite)
        if not folder:
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            _keep_permissions(target, draft)
        elif target.exists():  # no system call swaps folders everywhere
            target.rename(f"{draft}.{_PREVIOUS}")
        draft.replace(target)


@contextmanager
def draft_within(folder: Path) -> Iterator[Path]:
    """Yield an empty hidden directory in `folder`, whose files `replace_files` moves in."""
    with _scratch(folder, folder) as scratch:
        (scratch / _PREVIOUS).mkdir()
        (scratch / _NEW).mkdir()
        yield scratch / _NEW


def replace_files(draft: Path, old: Sequence[str], new: Sequence[str]) -> None:
    """Take `old` out of the folder, then move in `new`, which is all that `draft` holds."""
    scratch, folder = draft.parents[0], draft.parents[1]
    for name in old:
        (folder / name).rename(scratch / _PREVIOUS / name)
    (scratch / _INCOMING).write_text("".join(f"{name}\n" for name in new), "utf-8")
    for name in new:
        (draft / name).rename(folder / name)


def remove_abandoned_drafts(folder: Path) -> None:
    """Remove what killed saves left in `folder`, and put back what they had moved aside."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (paths take ten times as long)
    except OSError:
        return
    if len(names) > _LARGE_FOLDER:
        _next_listing[folder] = time.monotonic() + len(names) * _REST_S_PER_ENTRY
    for scratch in (folder / name for name in filter(_SCRATCH_NAME.fullmatch, names)):
        with suppress(OSError, NotImplementedError):  # a lock that is held raises an OSError
            if not scratch.is_symlink() and _may_be_abandoned(scratch):
                with _lock(scratch):
                    _roll_back(scratch)
                shutil.rmtree(scratch)


def _may_be_abandoned(scratch: Path) -> bool:
    if (scratch / _WAS_LOCKED).exists():
        return True
    # Release 0.1.0 took no lock. A folder that holds more than a draft could is someone else's.
    is_old = time.time() - scratch.stat().st_mtime > _UNLOCKED_LIFE_S
    return is_old and sum(not one.name.startswith(SCRATCH_PREFIX) for one in scratch.iterdir()) <= 2


@contextmanager
def _scratch(folder: Path, output: Path) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = _make_scratch(folder)
        lock = _lock(scratch)
        try:
            with suppress(OSError, NotImplementedError):  # not every file system has locks
                lock.acquire()
                (scratch / _WAS_LOCKED).touch()
            yield scratch
        finally:
            try:
                _roll_back(scratch)
            finally:
                lock.release()
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise FileError(output, f"cannot be written ({error.strerror or error})") from error


def _make_scratch(folder: Path) -> Path:
    # On Windows, mkdtemp's mode 700 sets an owner-only ACL, which drafts inherit and keep.
    mode = 0o777 if sys.platform == "win32" else 0o700
    while True:
        scratch = folder / f"{SCRATCH_PREFIX}{secrets.token_hex(4)}"
        with suppress(FileExistsError):
            scratch.mkdir(mode)
            return scratch


def _keep_permissions(old: Path, draft: Path) -> None:
    """Give `draft` the group and the mode of `old`, if that exists and the file system allows."""
    if sys.platform != "win32" and old.exists():
        before = old.stat()
        with suppress(OSError):
            os.chown(draft, -1, before.st_gid)
        with suppress(OSError):
            draft.chmod(stat.S_IMODE(before.st_mode) | (stat.S_IRWXU if draft.is_dir() else 0))


def _lock(scratch: Path) -> FileLock:
    return FileLock(scratch / _LOCK, blocking=False, thread_local=False)


def _roll_back(scratch: Path) -> None:
    """Undo a replacement that did not finish. It can itself be interrupted and run again."""
    folder, draft, previous = scratch.parent, scratch / _NEW, scratch / _PREVIOUS
    for aside in scratch.glob(f"*.{_PREVIOUS}"):
        if aside.with_suffix("").exists():
            # Should something else have taken its place, the old folder goes beside that.
            aside.rename(folder / (aside.name if (folder / aside.stem).exists() else aside.stem))
    waiting = {file.name for file in draft.iterdir()} if draft.is_dir() else set()
    if not (waiting and previous.is_dir()):
        return
    if (incoming := scratch / _INCOMING).exists():
        moved_in = set(incoming.read_text("utf-8", "replace").split("\n")[:-1]) - waiting
        for file in [file for file in folder.iterdir() if file.name in moved_in]:
            file.unlink()
        incoming.unlink()
    files = list(previous.iterdir())
    if any((folder / file.name).exists() for file in files):
        previous.rename(folder / _PREVIOUS)
        return
    for file in files:
        file.rename(folder / file.name)
