import errno
import os
from pathlib import Path

import pytest

from lfviewer.errors import FileError, OutputExistsError
from lfviewer.outputs import atomic_output, check_output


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
    rename = Path.rename

    def refuse_the_draft(path, target):
        if (path / "new.txt").exists():
            raise PermissionError(errno.EACCES, "in use")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_the_draft)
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
