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

from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.project import MissingSourceError, Project, load_source_job
from lfviewer.editing.project_file import read_project, save_project, save_project_job
from lfviewer.editing.rendering import light_field_job
from lfviewer.errors import FileError, InputError, OutputExistsError
from lfviewer.focus.camera import Camera
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField, Orientation
from lfviewer.style.options import StyleOptions

# Written by the first release. Never write it again: every later release must open it as it is.
VERSION_1 = Path(__file__).with_name("version_1") / "project.lfproj"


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
    assert replace(read, stylisations=()) == replace(project, stylisations=())
    np.testing.assert_equal(vars(read.stylisation), vars(project.stylisation))


def test_a_version_1_file_opens():
    project = read_project(VERSION_1)
    assert project.source == VERSION_1.resolve().with_name("scene.npy")
    assert project.orientation == Orientation(reverse_columns=True)
    assert project.edits == Edits(
        even_out=True,
        quarter_turns=1,
        straighten=2.5,
        grid=(3, 2),
        grid_shift=(0, 1),
        zero_plane=0.25,
        crop=(0.125, 0.0, 1.0, 0.75),
        scale=0.5,
        tone=Tone(0.5, 0.1, -0.2, 0.3, -0.4),
        zones=(Zone(-1.0, 0.5, Tone(exposure=-1.0), 0.2),),
    )
    assert project.camera == Camera(
        0.75, "all-views", 0.5, 6, (1, -1), (0.1, 0.2), 0.3, False, True
    )
    (painted,) = project.stylisations
    assert painted.options == StyleOptions("snake", "draft", 0.8, 1.5, True, (-1, 1), 7, 2)
    assert painted.finished.tolist() == np.eye(3, dtype=bool).tolist()
    source = finish(load_source_job(project))
    np.testing.assert_array_equal(painted.light_field(source).views, ~source.views)


def test_it_survives_being_moved_with_its_source(saved, source, tmp_path):
    moved = saved.parent.rename(tmp_path / "elsewhere")
    project = read_project(moved / saved.name)
    assert project.stylisation.style == str(moved / "painting.jpg")
    np.testing.assert_array_equal(finish(load_source_job(project)).views, source.views)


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
    with pytest.raises(MissingSourceError, match="scène 1"):
        finish(load_source_job(read))
    found = finish(load_source_job(replace(read, source=renamed)))
    np.testing.assert_array_equal(found.views, source.views)


def test_a_stylisation_refuses_another_light_field(project, source):
    with pytest.raises(InputError, match="another light field"):
        project.stylisation.light_field(LightField(source.views[:2]))


def test_a_finished_stylisation_shows_only_with_its_own_edits(project, source):
    painted = replace(project.stylisation, finished=np.ones((3, 3), bool))
    project = replace(project, stylisations=(painted,))
    assert finish(light_field_job(project, source)).views is painted.views
    assert finish(light_field_job(replace(project, edits=Edits()), source)) is source


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=7, novelty=1), "is a version 7 project.*update lfviewer"),
        (lambda m: m.update(format="other"), "is not an lfviewer project"),
        (lambda m: m["edits"].update(scale=-1), "edits: scale must be from"),
        (lambda m: m["edits"]["tone"].update(exposur=1), r"edits\.tone\.exposur"),
        (lambda m: m["camera"].update(focus="near"), r"camera\.focus"),
        (lambda m: m["stylisations"][0]["finished"].append([9, 9]), "stylisation 1"),
        (lambda m: m["stylisations"].append(m["stylisations"][0]), "stylisation 2"),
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
    np.testing.assert_array_equal(read.stylisations[0].views, whole.stylisations[0].views)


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
