import errno
import os
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from lfviewer import outputs
from lfviewer.errors import FileError, OutputExistsError
from lfviewer.outputs import (
    atomic_output,
    check_output,
    draft_within,
    remove_abandoned_drafts,
    replace_files,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    return path


def write(path, then=lambda: None, **options):
    with atomic_output(path, **options) as draft:
        (draft / "new.txt" if draft.is_dir() else draft).write_text("new")
        then()


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_a_new_output_makes_its_folders_and_leaves_no_scratch(tmp_path):
    write(tmp_path / "b" / "a.txt")
    assert contents(tmp_path) == {"b": False, "a.txt": "new"}


def test_replacing_needs_consent(old):
    with pytest.raises(OutputExistsError):
        write(old)
    assert old.read_text() == "old"
    write(old, overwrite=True)
    assert old.read_text() == "new"


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(OutputExistsError):
        write(path, lambda: path.write_text("theirs"))
    assert contents(tmp_path) == {"a.txt": "theirs"}


def test_a_full_disk_is_named_and_leaves_the_old_file(old):
    def fill():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(FileError, match=r"a\.txt: cannot be written \(No space"):
        write(old, fill, overwrite=True)
    assert contents(old.parent) == {"a.txt": "old"}


def test_files_and_folders_never_replace_each_other(old):
    with pytest.raises(FileError, match="is a folder"):
        write(old.parent, overwrite=True)
    with pytest.raises(FileError, match="is a file"):
        write(old, overwrite=True, folder=True)


def test_a_folder_that_cannot_move_in_brings_the_old_one_back(old, monkeypatch):
    def refuse_the_draft(path, target):
        raise PermissionError(errno.EACCES, "in use")

    monkeypatch.setattr(Path, "replace", refuse_the_draft)
    with pytest.raises(FileError, match="in use"):
        write(old.parent, overwrite=True, folder=True)
    assert contents(old.parent) == {"a.txt": "old"}


def test_an_empty_folder_needs_no_consent(tmp_path):
    write(tmp_path, folder=True)
    assert contents(tmp_path) == {"new.txt": "new"}


def test_no_consent_covers_the_source(old):
    for path in (old, old.parent):
        with pytest.raises(FileError, match="never replaced"):
            check_output(path, overwrite=True, source=old)


def test_a_place_that_cannot_be_written_is_refused_before_the_work(old, monkeypatch):
    with pytest.raises(FileError, match="is a file, not a folder"):
        check_output(old / "b" / "c.txt", overwrite=True)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(FileError, match="no permission"):
        check_output(old.with_name("b.txt"), overwrite=True)


@pytest.fixture
def umask():
    before = os.umask(0o027)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_on_windows_no_folder_is_made_with_the_mode_that_stops_inheritance(tmp_path, monkeypatch):
    modes, mkdir = {}, os.mkdir
    monkeypatch.setattr(outputs, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(os, "mkdir", lambda path, mode: mkdir(path, modes.setdefault(path, mode)))
    write(tmp_path / "a.txt")
    write(tmp_path / "views", folder=True)
    with draft_within(tmp_path):
        pass
    assert sum(Path(path).name.startswith(outputs.SCRATCH_PREFIX) for path in modes) == 3
    assert set(modes.values()) == {0o777}


@posix_only
def test_new_outputs_follow_the_umask(tmp_path, umask):
    write(tmp_path / "a.txt")
    write(tmp_path / "views", folder=True)
    with draft_within(tmp_path) as draft:
        (draft / "b.txt").touch()
        replace_files(draft, [], ["b.txt"])
    modes = {path.name: mode(path) for path in tmp_path.rglob("*")}
    assert modes == {"a.txt": 0o640, "b.txt": 0o640, "views": 0o750, "new.txt": 0o640}


@posix_only
@pytest.mark.parametrize(("folder", "before"), [(False, 0o600), (False, 0o664), (True, 0o700)])
def test_a_replaced_output_keeps_its_mode(tmp_path, umask, folder, before):
    write(path := tmp_path / "output", folder=folder)
    path.chmod(before)
    write(path, folder=folder, overwrite=True)
    assert mode(path) == before


@posix_only
@pytest.mark.parametrize("name", [".", "views"])
def test_outputs_in_a_setgid_folder_get_its_group(tmp_path, name):
    others = {1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not others:
        pytest.skip("needs a second group")
    (shared := tmp_path / "shared").mkdir()
    os.chown(shared, -1, group := others.pop())
    shared.chmod(0o2770)
    write(shared / name, folder=True)
    assert {path.stat().st_gid for path in tmp_path.rglob("*")} == {group}


def write_and_be_killed(path, **options):
    """The process dies just before its draft would move in."""
    script = f"""
import os, pathlib
from lfviewer.outputs import atomic_output
pathlib.Path.replace = lambda *_: os._exit(9)
with atomic_output(pathlib.Path({str(path)!r}), overwrite=True, **{options}) as draft:
    (draft / "new.txt" if draft.is_dir() else draft).write_text("killed")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9


def test_the_next_save_removes_a_killed_ones_draft(old):
    write_and_be_killed(old)
    assert "killed" in contents(next(old.parent.glob(".*"))).values()
    write(old.with_name("b.txt"))
    assert sorted(path.name for path in old.parent.iterdir()) == ["a.txt", "b.txt"]


def test_a_running_save_keeps_its_draft_however_old(tmp_path):
    def save_another():
        for path in tmp_path.rglob("*"):
            os.utime(path, (0, 0))
        write(tmp_path / "b.txt")

    write(tmp_path / "a.txt", save_another)
    assert contents(tmp_path) == {"a.txt": "new", "b.txt": "new"}


@pytest.mark.parametrize("place_is_taken", [False, True])
def test_a_folder_that_a_killed_save_moved_aside_comes_back(tmp_path, place_is_taken):
    write(folder := tmp_path / "views", folder=True)
    write_and_be_killed(folder, folder=True)
    assert not folder.exists()
    if place_is_taken:
        folder.mkdir()
        (folder / "theirs.txt").write_text("theirs")
    with pytest.raises(OutputExistsError):
        write(folder, folder=True)
    beside = {"views.previous": False, "theirs.txt": "theirs"} if place_is_taken else {}
    assert contents(tmp_path) == {"views": False, "new.txt": "new", **beside}


def test_drafts_without_a_lock_are_abandoned_after_an_hour(tmp_path):
    for name in (
        ".lfviewer-abcd_123/new/b.txt",
        ".lfviewer-abcd_123/previous/a.txt",
        ".lfviewer-cache/mine.txt",
    ):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("old")
    before = contents(tmp_path)
    for age, expected in [
        (3500, before),
        (3700, {"a.txt": "old", ".lfviewer-cache": False, "mine.txt": "old"}),
    ]:
        for path in tmp_path.glob(".*"):
            os.utime(path, (time.time() - age,) * 2)
        remove_abandoned_drafts(tmp_path)
        assert contents(tmp_path) == expected


def test_a_large_folder_is_not_listed_for_every_write(tmp_path, monkeypatch):
    listed = []
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or ["a"] * 10**5)
    for index in range(5):
        write(tmp_path / f"{index}.txt")
    assert listed == [tmp_path]


def test_saving_works_where_files_cannot_be_locked(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(FileLock, "acquire", refuse)
    write(tmp_path / "a.txt", lambda: write(tmp_path / "b.txt"))
    assert contents(tmp_path) == {"a.txt": "new", "b.txt": "new"}
