import os
import shutil
from hashlib import sha256

import numpy as np
import pytest

from lfviewer.errors import FileError
from lfviewer.formats import SeveralScenesError, fingerprint
from tests.formats.helpers import scene, write_picture, write_views


@pytest.fixture
def views(tmp_path):
    return write_views(tmp_path / "views", scene((3, 4)), "v{n}.png")


def test_the_definition_that_project_files_rely_on(views, tmp_path):
    digests = (sha256((views / f"v{n}.png").read_bytes()).digest() for n in range(12))
    assert fingerprint(views) == sha256(b"".join(digests)).hexdigest()
    np.save(file := tmp_path / "a.npy", scene())
    assert fingerprint(file) == sha256(file.read_bytes()).hexdigest()


def test_place_dates_and_other_files_do_not_count(views, tmp_path):
    expected = fingerprint(views)
    moved = views.rename(tmp_path / "moved")
    os.utime(moved / "v3.png", (1e9, 1e9))
    for name in ("refocused.png", "mask_1.png", "mask_2.png", "v3.jpg"):
        write_picture(moved / name, scene()[0, 0])
    for name in ("parameters.cfg", "gt_disp_lowres.pfm", "work.lfproj", "out.npz"):
        (moved / name).write_text("other")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "moved")
    for path in (moved, moved / "v7.png", archive, f"{archive}/moved", f"{archive}/moved/v0.png"):
        assert fingerprint(path) == expected


def test_each_view_and_its_place_count(views):
    seen = {fingerprint(views)}
    (views / "v1.png").rename(views / "held")
    (views / "v2.png").rename(views / "v1.png")
    (views / "held").rename(views / "v2.png")
    seen.add(fingerprint(views))
    with (views / "v11.png").open("ab") as file:
        file.write(b"\0")
    assert len(seen | {fingerprint(views)}) == 3


def test_what_does_not_open_has_none(views, tmp_path):
    (tmp_path / "a.txt").write_text("notes")
    for name, cause in [("gone", "does not exist"), ("a.txt", "is not a light field")]:
        with pytest.raises(FileError, match=cause):
            fingerprint(tmp_path / name)
    shutil.copytree(views, tmp_path / "more")
    with pytest.raises(SeveralScenesError):
        fingerprint(tmp_path)
