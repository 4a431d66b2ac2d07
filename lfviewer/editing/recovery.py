"""Unsaved work kept on disk, to be offered back after a crash.

Each open document has a folder and holds a lock beside it. The system drops the lock however
the process ends, so a folder whose lock is free has been orphaned.
"""

import json
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lfviewer.editing import project_file
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import ASSETS, MANIFEST, read_project_job
from lfviewer.errors import FileError, LfviewerError
from lfviewer.jobs import Job, Progress, finish
from lfviewer.locations import cache_folder
from lfviewer.outputs import atomic_output

# The folder is an unpacked project file, so that each large asset is written only once.
_NOTE = "note.json"
_RELEASE_1 = "work.lfproj", "stylisations.lfproj", "saved-as"
_SHORTEST_REST_S = 0.5


@dataclass(frozen=True)
class Recovery:
    """The unsaved work of a window that never closed."""

    folder: Path
    name: str
    path: Path | None
    """Its project file, if it had been saved before."""
    written: datetime
    revision: str | None = None

    def read_job(self) -> Job[Project]:
        if (manifest := self.folder / MANIFEST).exists():
            project = yield from project_file.read_members_job(self.folder, manifest)
            return replace(project, revision=self.revision)
        work, painted, _ = (self.folder / name for name in _RELEASE_1)
        project = yield from read_project_job(work)
        paintings = (yield from read_project_job(painted)).paintings if painted.exists() else []
        layers = (
            replace(one, visible=one.paint.made_with == project.edits)
            for one in paintings
            if one.paint
        )
        return replace(project.with_layers([*project.layers, *layers]), revision=None)

    def discard(self) -> None:
        _remove(self.folder)


def find_recoveries() -> list[Recovery]:
    """Newest first. The work of windows that are still open is left alone."""
    found = []
    for folder in cache_folder("recovery").glob("*/"):
        # A held lock raises an OSError. Work that cannot be read is kept: it may be a newer
        # release's.
        with suppress(OSError, ValueError, LookupError):
            with _lock(folder):
                written = (folder / MANIFEST).exists() or (folder / _RELEASE_1[0]).exists()
            if written:
                found.append(_describe(folder))
            else:
                _remove(folder)
    return sorted(found, key=lambda recovery: recovery.written, reverse=True)


class Autosave:
    """Writes the newest state it was given, on a thread that lives only while there is one."""

    def __init__(
        self, failed: Callable[[LfviewerError], object] | None, supersedes: Recovery | None
    ) -> None:
        self._folder = cache_folder("recovery") / uuid4().hex
        self._folder_lock = _lock(self._folder)
        self._failed, self._supersedes = failed, supersedes
        self._failing = False
        self._on_disk = False
        self._pending: list[tuple[Project | None, Path | None]] = []
        self._guard = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._busy = False

    def keep(self, project: Project | None, path: Path | None) -> None:
        """Returns at once. None means that nothing is unsaved."""
        with self._guard:
            if self._closed.is_set() or not (project or self._on_disk or self._busy):
                return
            self._pending = [(project, path)]
            if not self._busy:
                self._busy = True
                self._thread = threading.Thread(target=self._work, name="autosave")
                self._thread.start()

    def close(self) -> None:
        """The work has been saved or given up: forget it."""
        with self._guard:
            self._closed.set()
        if self._thread:
            self._thread.join()
        self._clear()

    def _work(self) -> None:
        while state := self._next_state():
            project, path = state
            start = time.monotonic()
            try:
                self._write(project, path) if project else self._clear()
            except _ClosedError:
                return
            except LfviewerError as error:
                if self._failed and not self._failing:
                    self._failed(error)
                self._failing = True
            else:
                self._failing = False
            # Most of the time is left to the user, however slow the disk.
            self._closed.wait(max(_SHORTEST_REST_S, 4 * (time.monotonic() - start)))

    def _next_state(self) -> tuple[Project | None, Path | None] | None:
        with self._guard:
            self._busy = bool(self._pending) and not self._closed.is_set()
            return self._pending.pop() if self._busy else None

    def _write(self, project: Project, path: Path | None) -> None:
        self._claim_folder()
        self._on_disk = True
        files = {self._folder / project_file.asset_name(one): one for one in project.assets}
        for file, asset in files.items():
            if not file.exists():
                with atomic_output(file) as draft, draft.open("wb") as stream:
                    finish(project_file.write_array_job(stream, asset.array), self._stop_if_closed)
        name = Path(path or project.source or "Sample").name
        note = json.dumps({"name": name, "path": path and str(path), "revision": project.revision})
        manifest = project_file.encode(project, self._folder / MANIFEST)
        for name, text in ((_NOTE, note), (MANIFEST, manifest)):
            with atomic_output(self._folder / name, overwrite=True) as draft:
                draft.write_text(text, "utf-8")
        for unused in set(self._folder.glob(f"{ASSETS}/*.npy")) - set(files):
            unused.unlink()
        self._drop_superseded()

    def _claim_folder(self) -> None:
        try:
            if not self._folder_lock.is_locked:
                self._folder.parent.mkdir(parents=True, exist_ok=True)
                self._folder_lock.acquire()
        except OSError as error:
            raise FileError(self._folder, f"cannot be written ({error.strerror})") from error

    def _stop_if_closed(self, _: Progress) -> None:
        if self._closed.is_set():
            raise _ClosedError

    def _clear(self) -> None:
        self._on_disk = False
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder_lock.release()
        _remove(self._folder)
        self._drop_superseded()

    def _drop_superseded(self) -> None:
        if self._supersedes:
            self._supersedes.discard()
            self._supersedes = None


class _ClosedError(Exception):
    """Unwinds a write that is no longer wanted."""


def _describe(folder: Path) -> Recovery:
    written = datetime.fromtimestamp(folder.stat().st_mtime)
    if (folder / MANIFEST).exists():
        note = json.loads((folder / _NOTE).read_bytes())
        return Recovery(
            folder, note["name"], note["path"] and Path(note["path"]), written, note["revision"]
        )
    saved_as = folder / _RELEASE_1[2]
    path = Path(os.fsdecode(saved_as.read_bytes())) if saved_as.exists() else None
    return Recovery(folder, path.name if path else "an earlier project", path, written)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()
