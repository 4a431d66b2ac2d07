import queue
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing import project_file
from lfviewer.editing import recovery as autosaving
from lfviewer.editing.document import Document
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.framing import Framing, carry_camera
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import ProjectChangedError, read_project, save_project
from lfviewer.editing.recovery import find_recoveries
from lfviewer.errors import OutputExistsError
from lfviewer.focus.camera import Camera
from lfviewer.jobs import finish
from lfviewer.lightfield import Orientation
from lfviewer.locations import cache_folder
from tests.stored import VERSION_1
from tests.synthetic import card_scene, painted


def exposed(stops):
    return Edits(tone=Tone(exposure=stops))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def autosaved(pattern="project.json"):
    return sorted(cache_folder("recovery").glob(f"*/{pattern}"))


def autosaved_project():
    (manifest,) = autosaved()
    return finish(project_file.read_members_job(manifest.parent, manifest))


@pytest.fixture
def document():
    with closing(Document(Project(None))) as document:
        yield document


def test_a_drag_is_one_step(document):
    for drag in ([0.1, 0.2, 0.3], [0.4, 0.5]):
        for stops in drag:
            document.edit(exposed(stops), "Exposure", dragging=True)
        document.edit(exposed(drag[-1]), "Exposure")
    document.undo()
    assert document.edits == exposed(0.3)
    document.undo()
    assert (document.edits, document.undo_label, document.redo_label) == (Edits(), None, "Exposure")


def test_a_drag_back_to_its_start_is_no_step_and_keeps_the_redo(document):
    document.edit(Edits(scale=2), "Resize")
    document.undo()
    document.edit(exposed(1), "Exposure", dragging=True)
    document.edit(Edits(), "Exposure")
    assert (document.undo_label, document.redo_label) == (None, "Resize")


@given(st.lists(st.sampled_from(["undo", "redo"]) | st.integers(-5, 5), max_size=30))
def test_history_is_a_list_with_a_cursor(actions):
    document, values, cursor = Document(Project(None)), [0], 0
    for action in actions:
        if isinstance(action, str):
            getattr(document, action)()
            cursor = min(max(cursor + (1 if action == "redo" else -1), 0), len(values) - 1)
        else:
            document.edit(exposed(action), "Exposure")
            if action != values[cursor]:
                values, cursor = [*values[: cursor + 1], action], cursor + 1
        assert document.edits == exposed(values[cursor])
    document.close()


def test_refocusing_keeps_what_can_be_redone(document):
    document.edit(exposed(1), "Exposure")
    document.undo()
    document.set_camera(Camera(0.5))
    document.redo()
    assert document.edits == exposed(1)


def test_undo_goes_back_through_whole_projects(project, source):
    steps = [Project.of(source)]
    for name in ("camera", "depth", "layers"):
        steps.append(replace(steps[-1], **{name: getattr(project, name)}))
    steps.append(replace(steps[-1], orientation=Orientation(swap_axes=True)))
    with closing(Document(steps[0])) as document:
        for step in steps[1:]:
            document.change(step, "Step")
        for step in reversed(steps):
            assert document.project == step
            document.undo()


def test_the_same_surface_stays_in_focus_through_edits_and_undo():
    with closing(Document(Project(None, camera=Camera(focus=1.5)))) as document:
        document.edit(Edits(zero_plane=0.5, scale=0.25), "Resize")
        assert document.project.camera.focus == 0.25
        document.undo()
        assert document.project.camera.focus == 1.5


def test_the_camera_turns_with_the_light_field():
    turned = Edits(quarter_turns=1)
    frames = map(Framing.nominal, (Edits(), turned))
    camera = carry_camera(Camera(viewpoint=(1, 2), tilt=(0.5, 0)), *frames)
    view = 2 + int(camera.viewpoint[0]), 2 + int(camera.viewpoint[1])
    assert Framing(card_scene((5, 5), (8, 8)), turned).camera(view) == (1, 2)
    assert camera.tilt == (0, -0.5)  # the nearer bottom edge is now on the left


def test_what_counts_as_unsaved_work(source, tmp_path):
    with closing(Document(Project.of(source))) as document:
        document.set_camera(Camera(focus=1))
        assert not document.modified
        document.edit(exposed(1), "Exposure")
        assert document.modified
        document.undo()
        assert not document.modified
        finish(document.save_job(tmp_path / "a.lfproj"))
        document.set_camera(Camera(focus=2))
        assert document.modified
        finish(document.save_job())
        assert not document.modified
    assert read_project(tmp_path / "a.lfproj").camera.focus == 2


def test_saving_over_another_file_needs_consent(project, tmp_path):
    (tmp_path / "theirs.lfproj").write_text("theirs")
    with closing(Document(project, tmp_path / "mine.lfproj")) as document:
        with pytest.raises(OutputExistsError):
            finish(document.save_job(tmp_path / "theirs.lfproj"))
        assert document.path.name == "mine.lfproj"


def test_an_edit_made_during_a_save_is_still_unsaved(project, tmp_path):
    with closing(Document(project)) as document:
        job = document.save_job(tmp_path / "a.lfproj")
        next(job)
        document.edit(exposed(2), "Exposure")
        finish(job)
        assert document.modified


def test_work_is_offered_back_after_a_kill_and_not_before(project, tmp_path):
    path = tmp_path / "a.lfproj"
    save_project(project, path)
    script = """
import sys, pathlib
from lfviewer.editing.document import Document, Edits
from lfviewer.editing.project_file import read_project
document = Document(read_project(sys.argv[1]), pathlib.Path(sys.argv[1]))
document.edit(Edits(scale=0.5), "Resize")
input()
"""
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE) as child:
        wait_until(lambda: autosaved())
        assert find_recoveries() == []
        child.kill()

    (recovery,) = find_recoveries()
    recovered = finish(recovery.read_job())
    assert (recovery.name, recovered.source) == ("a.lfproj", project.source)
    assert (recovered.edits, recovered.camera.focus) == (Edits(scale=0.5), 0.25)
    assert recovered.paintings == project.paintings
    np.testing.assert_array_equal(recovered.assets[1].array, project.assets[1].array)

    with closing(Document(recovered, recovered=recovery)) as document:
        assert (document.modified, document.path) == (True, path)
        wait_until(lambda: not recovery.folder.exists())
        assert len(autosaved("assets/*.npy")) == 2  # a second crash would lose nothing either


def test_saving_or_closing_leaves_nothing_behind(project, tmp_path):
    threads = threading.active_count()
    with closing(Document(project)) as document:
        document.edit(exposed(1), "Exposure")
        wait_until(lambda: autosaved())
        finish(document.save_job(tmp_path / "a.lfproj"))
        wait_until(lambda: not autosaved())
        document.edit(exposed(2), "Exposure")
        wait_until(lambda: autosaved())
    assert list(cache_folder("recovery").iterdir()) == []
    assert threading.active_count() == threads


def test_autosave_writes_each_painting_once(project, source):
    with closing(Document(project)) as document:
        document.edit(exposed(1), "Exposure")
        wait_until(autosaved)
        written = {file: file.stat().st_mtime_ns for file in autosaved("assets/*.npy")}
        document.change(painted(document.project, source, source.views // 2), "Stylise")
        wait_until(lambda: len(autosaved_project().paintings) == 2)
        assert len(autosaved("assets/*.npy")) == 3
        assert {file: file.stat().st_mtime_ns for file in written} == written


def test_an_edit_made_as_a_save_ends_keeps_its_autosave(project, tmp_path, monkeypatch):
    keep, edits = autosaving.Autosave.keep, []
    with closing(Document(project)) as document:

        def late_keep(autosave, unsaved, path):
            if unsaved is None and not edits:  # the save has seen that nothing is unsaved
                edits.append(threading.Thread(target=document.edit, args=(exposed(2), "Exposure")))
                edits[0].start()
                edits[0].join(0.2)
            keep(autosave, unsaved, path)

        monkeypatch.setattr(autosaving.Autosave, "keep", late_keep)
        finish(document.save_job(tmp_path / "a.lfproj"))
        edits[0].join()
        wait_until(lambda: not document._autosave._busy)
        assert autosaved_project().edits == exposed(2)


def test_a_second_window_cannot_erase_the_first_ones_painting(source, tmp_path):
    save_project(Project.of(source), path := tmp_path / "a.lfproj")
    stale = read_project(path)
    with closing(Document(read_project(path), path)) as first:
        first.change(painted(first.project, source), "Stylise")
        finish(first.save_job())
        first.set_camera(Camera(0.1))
        finish(first.save_job())
    with closing(Document(stale, path)) as second:
        second.set_camera(Camera(0.3))
        with pytest.raises(ProjectChangedError):
            finish(second.save_job())
        assert (second.modified, len(read_project(path).paintings)) == (True, 1)
        finish(second.save_job(overwrite=True))
    assert read_project(path).camera.focus == 0.3


def test_unsaved_work_of_the_first_release_is_offered_back():
    (folder := cache_folder("recovery") / "killed").mkdir(parents=True)
    shutil.copy(VERSION_1 / "bright.lfproj", folder / "work.lfproj")
    shutil.copy(VERSION_1 / "painted.lfproj", folder / "stylisations.lfproj")
    (recovery,) = find_recoveries()
    project = finish(recovery.read_job())
    assert (project.edits.tone.exposure, len(project.paintings)) == (1.5, 3)
    assert not any(layer.visible for layer in project.paintings)  # as they were made on other edits


def test_a_failing_autosave_is_reported(project):
    cache_folder("recovery").write_text("a file in the folder's place")
    failures = queue.Queue()
    with closing(Document(project, autosave_failed=failures.put)) as document:
        document.edit(exposed(1), "Exposure")
        assert "cannot be written" in str(failures.get(timeout=30))
