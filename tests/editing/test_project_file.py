import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lfviewer
from lfviewer.editing.edits import Edits
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project, save_project_job
from lfviewer.errors import FileError, OutputExistsError
from lfviewer.jobs import finish
from lfviewer.pipeline import SourceError, open_job
from lfviewer.style.options import StyleOptions
from tests import stored
from tests.synthetic import card_scene, painted

VERSION_1 = stored.VERSION_1 / "project.lfproj"


@pytest.fixture
def saved(project):
    path = project.source.with_name("my project.lfproj")
    save_project(project, path)
    return path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["project.json"])
    change(manifest)
    members["project.json"] = json.dumps(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_project_reads_back_identical(project, saved):
    read = read_project(saved)
    assert read == project
    for one, other in zip(read.assets, project.assets, strict=True):
        np.testing.assert_array_equal(one.array, other.array)


def test_it_survives_being_moved_with_its_source_and_its_painting(project, source, tmp_path):
    (picture := project.source.with_name("painting.jpg")).touch()
    save_project(project.with_painting(str(picture), StyleOptions()), picture.with_name("a.lfproj"))
    moved = picture.parent.rename(tmp_path / "elsewhere")
    read = read_project(moved / "a.lfproj")
    assert read.layers[-1].paint.style == str(moved / "painting.jpg")
    np.testing.assert_array_equal(finish(open_job(read)).source.views, source.views)


def test_a_namesake_beside_a_moved_project_is_passed_over(saved, project, tmp_path):
    lfviewer.save(card_scene((3, 3), (32, 40), seed=1), tmp_path / "other" / project.source.name)
    assert read_project(saved.rename(tmp_path / "other" / saved.name)).source == project.source


def test_a_source_replaced_by_another_scene_of_its_size_is_refused(saved, project):
    lfviewer.save(card_scene((3, 3), (32, 40), seed=1), project.source, overwrite=True)
    with pytest.raises(SourceError, match="not the light field that the project was made from"):
        lfviewer.load(saved)


def test_a_version_1_project_between_two_namesakes_asks_which(tmp_path):
    for seed, folder in enumerate(("monday", "tuesday")):
        lfviewer.save(card_scene((5, 5), (32, 40), seed=seed), tmp_path / folder / "card.npz")
    path = Path(shutil.copy(stored.VERSION_1 / "bright.lfproj", tmp_path / "tuesday"))
    rewrite(path, lambda m: m["source"].update(absolute=str(tmp_path / "monday/card.npz")))
    with pytest.raises(SourceError, match="either may be its own"):
        lfviewer.load(path)
    chosen = read_project(path).relocated(tmp_path / "monday/card.npz")
    assert finish(open_job(chosen)).source.origin.path.parent.name == "monday"


def test_a_copy_of_both_uses_its_own_source(saved, tmp_path):
    copy = shutil.copytree(saved.parent, tmp_path / "copy")
    assert read_project(copy / saved.name).source == copy / "scène 1"


def test_it_survives_being_moved_alone(saved, project, tmp_path):
    assert read_project(saved.rename(tmp_path / saved.name)).source == project.source


def test_a_source_put_beside_it_is_found(project, tmp_path):
    save_project(project, tmp_path / "projects" / "a.lfproj")
    beside = project.source.rename(tmp_path / "projects" / project.source.name)
    assert read_project(tmp_path / "projects" / "a.lfproj").source == beside


def test_a_missing_source_is_named_and_can_be_replaced(saved, project, source, tmp_path):
    renamed = project.source.rename(tmp_path / "renamed")
    read = read_project(saved)
    with pytest.raises(SourceError, match="scène 1"):
        finish(open_job(read))
    found = finish(open_job(read.relocated(renamed))).source
    np.testing.assert_array_equal(found.views, source.views)


def test_paint_of_another_size_than_its_source_is_refused(project, source):
    wrong = painted(project, source, source.views[:, :, :9])
    with pytest.raises(SourceError, match="paint"):
        finish(open_job(wrong, needs_source=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=7, novelty=1), "is a version 7 project.*update lfviewer"),
        (lambda m: m.update(format="other"), "is not an lfviewer project"),
        (lambda m: m["edits"].update(scale=-1), "scale must be from"),
        (lambda m: m["edits"]["tone"].update(exposur=1), r"edits\.tone\.exposur"),
        (lambda m: m["camera"].update(focus="near"), r"camera\.focus"),
        (lambda m: m["layers"][1]["effect"]["finished"].append([9, 9]), "no views that fit"),
        (lambda m: m["layers"][1]["effect"].update(views=m["depth"]), "no views that fit"),
        (lambda m: m["layers"][1]["effect"].update(views="../a.npy"), "lacks ../a.npy"),
        (lambda m: m["layers"][1]["effect"].update(kind="removal"), r"layers\.1\.effect"),
        (lambda m: m.update(depth=m["layers"][1]["effect"]["views"]), "must be a finite"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(FileError, match=message) as refusal:
        read_project(saved)
    assert refusal.value.path.name == saved.name


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path, data):
    content = bytearray(VERSION_1.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1) | st.integers(-200, 60))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    (tmp_path / "damaged.lfproj").write_bytes(content)
    try:
        read = read_project(tmp_path / "damaged.lfproj")
    except FileError:
        return
    whole = read_project(VERSION_1)
    assert (read.edits, read.camera) == (whole.edits, whole.camera)
    np.testing.assert_array_equal(read.assets[0].array, whole.assets[0].array)


def test_replacing_needs_consent(saved):
    with pytest.raises(OutputExistsError):
        save_project(Project(None), saved)
    save_project(Project(None), saved, overwrite=True)
    assert read_project(saved) == Project(None)


def test_a_cancelled_save_leaves_the_previous_file_and_nothing_else(project, saved):
    before, files = saved.read_bytes(), set(saved.parent.iterdir())
    job = save_project_job(replace(project, edits=Edits()), saved, overwrite=True)
    next(job)
    job.close()
    assert (saved.read_bytes(), set(saved.parent.iterdir())) == (before, files)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX resource limits")
def test_a_full_disk_leaves_the_previous_file_whole(project, saved):
    import resource

    before, files = saved.read_bytes(), set(saved.parent.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(FileError, match="cannot be written"):
            save_project(replace(project, edits=Edits()), saved, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (saved.read_bytes(), set(saved.parent.iterdir())) == (before, files)


def test_a_kill_during_a_save_leaves_the_previous_file_whole(saved):
    before = saved.read_bytes()
    script = """
import sys
from lfviewer.editing.project_file import read_project, save_project_job
job = save_project_job(read_project(sys.argv[1]), sys.argv[1], overwrite=True)
print(next(job).stage, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, saved], **pipes) as child:
        assert child.stdout.readline() == "Saving the project\n"
        child.kill()
    assert saved.read_bytes() == before


def test_a_project_that_is_given_another_source_takes_it(project, tmp_path):
    lfviewer.save(other := card_scene((3, 3), (32, 40), seed=1), tmp_path / "other")
    save_project(replace(project, source=tmp_path / "other"), tmp_path / "a.lfproj")
    np.testing.assert_array_equal(finish(open_job(tmp_path / "a.lfproj")).source.views, other.views)


def test_a_damaged_array_header_is_refused(saved):
    saved.write_bytes(saved.read_bytes().replace(b"'shape': (3", b"'shape': ((", 1))
    with pytest.raises(FileError, match="is damaged"):
        read_project(saved)


def test_a_source_that_was_tried_and_does_not_fit_is_not_remembered(project, tmp_path):
    lfviewer.save(card_scene((3, 3), (20, 20)), tmp_path / "small")
    with pytest.raises(SourceError) as refusal:
        finish(open_job(replace(project, source=tmp_path / "small", depth=None)))
    assert not refusal.value.may_accept
    assert finish(open_job(refusal.value.project.relocated(project.source))).source.grid == (3, 3)
