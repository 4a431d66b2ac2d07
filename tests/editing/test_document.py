import queue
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

from lfviewer.editing.document import Document, carry_camera
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.framing import Framing
from lfviewer.editing.history import History
from lfviewer.editing.project import Project
from lfviewer.editing.project_file import read_project, save_project
from lfviewer.editing.recovery import find_recoveries
from lfviewer.errors import OutputExistsError
from lfviewer.focus.camera import Camera
from lfviewer.jobs import finish
from lfviewer.locations import cache_folder
from tests.synthetic import card_scene


def exposed(stops):
    return Edits(tone=Tone(exposure=stops))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def autosaved(name):
    return list(cache_folder("recovery").glob(f"*/{name}.lfproj"))


def test_a_drag_is_one_step():
    history = History(Edits())
    for drag in ([0.1, 0.2, 0.3], [0.4, 0.5]):
        for stops in drag:
            history.record(exposed(stops), "Exposure", dragging=True)
        history.record(exposed(drag[-1]), "Exposure")
    history.undo()
    assert history.edits == exposed(0.3)
    history.undo()
    assert (history.edits, history.undo_label, history.redo_label) == (Edits(), None, "Exposure")


def test_a_drag_back_to_its_start_is_no_step_and_keeps_the_redo():
    history = History(Edits())
    history.record(Edits(scale=2), "Resize")
    history.undo()
    history.record(exposed(1), "Exposure", dragging=True)
    history.record(Edits(), "Exposure")
    assert (history.undo_label, history.redo_label) == (None, "Resize")


@given(st.lists(st.sampled_from(["undo", "redo"]) | st.integers(-5, 5), max_size=30))
def test_history_is_a_list_with_a_cursor(actions):
    history, values, cursor = History(Edits()), [0], 0
    for action in actions:
        if isinstance(action, str):
            getattr(history, action)()
            cursor = min(max(cursor + (1 if action == "redo" else -1), 0), len(values) - 1)
        else:
            history.record(exposed(action), "Exposure")
            if action != values[cursor]:
                values, cursor = [*values[: cursor + 1], action], cursor + 1
        assert history.edits == exposed(values[cursor])


def test_the_same_surface_stays_in_focus_through_edits_and_undo():
    with closing(Document(Project(None, camera=Camera(focus=1.5)))) as document:
        document.edit(Edits(zero_plane=0.5, scale=0.25), "Resize")
        assert document.project.camera.focus == 0.25
        document.undo()
        assert document.project.camera.focus == 1.5


def test_the_camera_turns_with_the_light_field():
    turned = Edits(quarter_turns=1)
    camera = carry_camera(Camera(viewpoint=(1, 2), tilt=(0.5, 0)), Edits(), turned)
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
        wait_until(lambda: autosaved("stylisations"))
        assert find_recoveries() == []
        child.kill()

    (recovery,) = find_recoveries()
    recovered = finish(recovery.read_job())
    assert (recovery.name, recovered.source) == ("a.lfproj", project.source)
    assert (recovered.edits, recovered.camera.focus) == (Edits(scale=0.5), 0.25)
    np.testing.assert_equal(vars(recovered.stylisations[0]), vars(project.stylisation))

    with closing(Document(recovered, recovered=recovery)) as document:
        assert (document.modified, document.path) == (True, path)
        wait_until(lambda: not recovery.folder.exists())
        assert len(autosaved("stylisations")) == 1  # a second crash would lose nothing either


def test_saving_or_closing_leaves_nothing_behind(project, tmp_path):
    threads = threading.active_count()
    with closing(Document(project)) as document:
        document.edit(exposed(1), "Exposure")
        wait_until(lambda: autosaved("stylisations"))
        finish(document.save_job(tmp_path / "a.lfproj"))
        wait_until(lambda: not autosaved("work"))
        document.edit(exposed(2), "Exposure")
        wait_until(lambda: autosaved("stylisations"))
    assert list(cache_folder("recovery").iterdir()) == []
    assert threading.active_count() == threads


def test_an_edit_does_not_write_the_stylisations_again(project):
    with closing(Document(replace(project, edits=Edits()))) as document:
        document.edit(exposed(1), "Exposure")
        wait_until(lambda: autosaved("stylisations"))
        written = autosaved("stylisations")[0].stat().st_mtime_ns
        document.edit(exposed(2), "Exposure")
        wait_until(lambda: read_project(autosaved("work")[0]).edits == exposed(2))
        assert autosaved("stylisations")[0].stat().st_mtime_ns == written


def test_a_failing_autosave_is_reported(project):
    cache_folder("recovery").write_text("a file in the folder's place")
    failures = queue.Queue()
    with closing(Document(project, autosave_failed=failures.put)) as document:
        document.edit(exposed(1), "Exposure")
        assert "cannot be written" in str(failures.get(timeout=30))
