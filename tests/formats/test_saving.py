import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lfviewer.cli import main
from lfviewer.errors import FileError, OutputExistsError
from lfviewer.formats import load, protect_source, save, save_job
from lfviewer.lightfield import Calibration, LightField
from tests.formats.helpers import contents, scene, write_picture, write_views

NAMES = ["views v1.2", "a_eslf.png", "a.PNG", "a.mat", "a.npz"]
LF = LightField(scene((3, 3)))
SMALLER = LightField(255 - scene((2, 2)))


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=15)
@given(
    shape=st.tuples(*[st.integers(1, 5)] * 4),
    dtype=st.sampled_from([np.uint8, np.uint16]),
    seed=st.integers(0, 999),
)
def test_anything_reads_back_identical(tmp_path_factory, name, shape, dtype, seed):
    rng = np.random.default_rng(seed)
    views = rng.integers(0, np.iinfo(dtype).max, (*shape, 3), dtype, endpoint=True)
    views[rng.random(shape[:2]) < 0.3] = 0
    valid = rng.random(shape[:2]) < 0.7
    valid[-1, -1] = True
    truth = rng.standard_normal(shape[2:], np.float32)
    lf = LightField(views, valid, Calibration(1234.5, 0.025, 4.25), truth)
    save(lf, path := tmp_path_factory.mktemp("saved") / name)
    back = load(path)
    assert_array_equal(back.views, views, strict=True)
    assert_array_equal(back.valid, valid)
    assert back.calibration == lf.calibration
    if not name.lower().endswith(".png"):
        assert_array_equal(back.ground_truth, truth, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_a_recorded_orientation_is_never_second_guessed(tmp_path, name):
    save(LightField(scene()[::-1]), tmp_path / name)
    assert_array_equal(load(tmp_path / name).views, scene()[::-1])


def test_a_folder_of_the_first_version_still_opens(tmp_path):
    record = {
        "version": 1,
        "format": "view folder",
        "grid": [2, 2],
        "view_shape": [48, 64],
        "orientation": {"swap_axes": False, "reverse_rows": False, "reverse_columns": False},
        "valid": ["11", "01"],
        "calibration": None,
        "files": [],
    }
    write_views(tmp_path, SMALLER.views, "view_{r:02}_{c:02}.png")
    (tmp_path / "lfviewer-views.json").write_text(json.dumps(record), "utf-16")
    (tmp_path / "view_00_00.png").unlink()
    assert load(tmp_path).valid.tolist() == [[False, True], [False, True]]


@pytest.mark.parametrize("name", NAMES)
def test_an_output_is_replaced_only_with_consent(tmp_path, name):
    save(LF, tmp_path / name)
    with pytest.raises(OutputExistsError):
        save(SMALLER, tmp_path / name)
    assert_array_equal(load(tmp_path / name).views, LF.views)
    save(SMALLER, tmp_path / name, overwrite=True)
    assert_array_equal(load(tmp_path / name).views, SMALLER.views)


def test_replacing_a_folder_keeps_what_lfviewer_did_not_write(tmp_path):
    (tmp_path / "drafts").mkdir()
    for name in ("notes.txt", ".hidden", "drafts/view_00_00.png"):
        (tmp_path / name).write_text("mine")
    mine = contents(tmp_path)
    save(LF, tmp_path, overwrite=True)
    save(SMALLER, tmp_path, overwrite=True)
    assert mine.items() <= contents(tmp_path).items()
    assert len(contents(tmp_path)) == len(mine) + 4 + 1


@pytest.mark.parametrize("name", ["input_Cam{n:03}.png", "view_00_00.png"])
def test_the_views_of_other_programs_are_never_replaced_or_hidden(tmp_path, name):
    before = contents(write_views(tmp_path, scene(), name))
    with pytest.raises(FileError, match="did not write"):
        save(LF, tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_the_source_is_never_replaced(tmp_path):
    save(LF, tmp_path / "own")
    write_views(tmp_path / "hci", LF.views)
    save(LF, tmp_path / "a.npz")
    before = contents(tmp_path)
    for source, output in [
        ("own", "own"),
        ("own/view_01_01.png", "own"),
        ("own", "."),
        ("own", "own/view_00_00.png"),
        ("hci", "hci/../hci/input_Cam003.png"),
        ("a.npz", "a.npz"),
    ]:
        with pytest.raises(FileError, match="source light field"):
            save(load(tmp_path / source), tmp_path / output, overwrite=True)
    assert contents(tmp_path) == before
    protect_source(write_picture(tmp_path / "hci/refocused.png", LF.views[0, 0]), tmp_path / "hci")


@pytest.mark.parametrize("name", NAMES)
def test_cancelling_leaves_the_destination_as_it_was(tmp_path, name):
    save(LF, tmp_path / name)
    before = contents(tmp_path), sorted(tmp_path.rglob("*"))
    for path in (tmp_path / name, tmp_path / f"new {name}"):
        job = save_job(SMALLER, path, overwrite=True)
        next(job), next(job), job.close()
    assert (contents(tmp_path), sorted(tmp_path.rglob("*"))) == before


def test_a_failure_while_swapping_the_files_is_undone(tmp_path, monkeypatch):
    save(LF, tmp_path)
    before, rename = contents(tmp_path), Path.rename

    def failing(source, target):
        if source.parts[-2:] == ("new", "view_01_00.png"):
            raise PermissionError(13, "in use")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(FileError, match="in use"):
        save(SMALLER, tmp_path, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [0, 4, 10, 12])
def test_a_save_killed_while_swapping_the_files_is_undone_by_the_next(tmp_path, moves):
    save(SMALLER, tmp_path)
    before = contents(tmp_path)
    script = f"""
import os, pathlib, numpy, lfviewer
rename, left = pathlib.Path.rename, iter(range({moves}, -1, -1))
pathlib.Path.rename = lambda *both: rename(*both) if next(left) else os._exit(9)
lfviewer.save(lfviewer.LightField(numpy.ones((3, 3, 4, 4, 3), "u1")), {str(tmp_path)!r}, True)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with pytest.raises(OutputExistsError):
        save(LF, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ending", [".jpg", ".h5", ".exr", ".AVI", ".lfproj", ".tar.gz", ".mp4"])
def test_other_file_endings_are_refused(tmp_path, ending):
    with pytest.raises(FileError, match=r"saved as a folder, or as \.png, \.mat or \.npz"):
        save(LF, tmp_path / f"a{ending}")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["scene.v2", "take.01", "f2.8", "lego.knights", "existing.old"])
def test_a_folder_may_have_a_dot_in_its_name(tmp_path, name):
    (tmp_path / "existing.old").mkdir()
    save(LF, tmp_path / name)
    assert_array_equal(load(tmp_path / name / "view_00_00.png").views, LF.views)


def test_convert_and_info(tmp_path, capsys):
    views, out = scene((3, 5)), str(tmp_path / "a.mat")
    source = str(write_views(tmp_path / "source", views[:, ::-1]))
    assert main(["info", source]) == 0
    assert "columns reversed" in capsys.readouterr().out
    assert main(["convert", source, "-o", out]) == 0
    assert_array_equal(load(out).views, views)
    assert main(["convert", source, "-o", out]) == 1
    assert main(["convert", source, "-o", out, "--force", "--orientation", "swap-axes"]) == 0
    capsys.readouterr()
    assert main(["info", out, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [facts[key] for key in ("rows", "cols", "width", "height")] == [5, 3, 64, 48]


def test_info_shows_the_camera_and_the_valid_views(tmp_path, capsys):
    lf = replace(LF, valid=np.eye(3) == 0, calibration=Calibration(200, 0.025, 4.25))
    save(lf, tmp_path)
    assert main(["info", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert "baseline 0.025 m" in shown
    assert ". # #" in shown
