import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog

from lfviewer.export import EXPORTS
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm


def test_exports_match_the_screen(user, tmp_path, scene):
    user.type_number(user.control("Adjust", "Saturation"), "50")
    user.type_number(user.control("Camera", "Tilt"), "0.8")
    user.settle()
    user.export("Picture", tmp_path / "tilted")
    user.export("Disparity as PFM", tmp_path / "depth.pfm")
    user.export("Coloured Depth", tmp_path / "depth.png")
    user.settle()
    assert np.array_equal(read_image(tmp_path / "tilted.png"), user.state.canvas.picture().pixels)
    assert np.array_equal(read_pfm(tmp_path / "depth.pfm"), user.state.work.depth().disparity)
    assert np.allclose(
        read_image(tmp_path / "depth.png"), user.state.depth.picture().pixels, atol=3
    )

    user.state.canvas.show_view(0, 3)
    user.export("Picture", tmp_path / "view.png")
    user.settle()
    assert np.array_equal(read_image(tmp_path / "view.png"), user.state.canvas.picture().pixels)


def test_every_export_writes_its_file(user, tmp_path):
    for number, kind in enumerate(kind for kind in EXPORTS if kind.title):
        user.export(kind.title, tmp_path / f"{number}" / f"card{kind.ending}")
        user.settle()
        (written,) = (tmp_path / f"{number}").iterdir()
        assert user.message == f"Exported {written}"


@pytest.mark.parametrize("answer", ["Cancel", "Replace"])
def test_a_file_is_replaced_only_with_consent(user, tmp_path, answer):
    (tmp_path / "mine.png").write_text("precious")
    with user.answering(answer):
        user.export("Picture", tmp_path / "mine")
    user.settle()
    assert ((tmp_path / "mine.png").read_bytes() == b"precious") == (answer == "Cancel")


def test_a_cancelled_export_leaves_nothing(user, tmp_path):
    user.window.controllers.tasks.give_way(True)
    user.export("Focus Pull", tmp_path / "out" / "pull.mp4")
    user.wait(user.window.status.cancel.isVisible)
    user.click(user.window.status.cancel)
    user.settle()
    assert not list(tmp_path.glob("out/*"))
    assert user.message is None


def test_quitting_asks_while_an_export_runs(user, tmp_path):
    user.window.controllers.tasks.give_way(True)
    user.export("Focal Stack", tmp_path / "stack.gif")
    with user.answering("Cancel"):
        user.window.close()
    user.window.controllers.tasks.give_way(False)
    user.settle()
    assert (tmp_path / "stack.gif").exists()


def test_export_remembers_its_folder_even_in_the_next_window(
    user, launch, folder, tmp_path, monkeypatch
):
    (prints := tmp_path / "prints").mkdir()
    user.export("Picture", prints / "a.png")
    user.settle()
    (later := launch()).open(folder)
    offered = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *a: offered.append(a[2]) or ("", ""))
    later.click(later.control("Export", "Focus Pull…"))
    assert offered == [str(prints / "card_pull.mp4")]


def test_an_option_of_the_table_reaches_its_job(user, tmp_path):
    user.type_number(user.control("Export", "Pictures"), "3")
    user.export("Focal Stack", tmp_path / "stack.gif")
    user.settle()
    with Image.open(tmp_path / "stack.gif") as stack:
        assert stack.n_frames == 3
