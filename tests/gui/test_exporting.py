import numpy as np
import pytest

from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.gui.model.exports import GROUPS


def export(user, title, path):
    user.will_pick(path)
    user.click(user.control("Export", f"{title}…"))


def test_exports_match_the_screen(user, tmp_path, scene):
    user.type_number(user.control("Adjust", "Saturation"), "50")
    user.type_number(user.control("Camera", "Tilt"), "0.8")
    user.settle()
    export(user, "Picture", tmp_path / "tilted")
    export(user, "Disparity as PFM", tmp_path / "depth.pfm")
    export(user, "Coloured Depth", tmp_path / "depth.png")
    user.settle()
    assert np.array_equal(read_image(tmp_path / "tilted.png"), user.state.picture.pixels)
    assert np.array_equal(read_pfm(tmp_path / "depth.pfm"), user.state.depth.disparity)
    assert np.allclose(read_image(tmp_path / "depth.png"), user.state.depth_picture.pixels, atol=3)

    user.state.show_view(0, 3)
    export(user, "Picture", tmp_path / "view.png")
    user.settle()
    assert np.array_equal(read_image(tmp_path / "view.png"), user.state.picture.pixels)


def test_every_export_writes_its_file(user, tmp_path):
    for number, kind in enumerate(kind for group in GROUPS.values() for kind in group):
        export(user, kind.title, tmp_path / f"{number}" / f"card{kind.ending}")
        user.settle()
        (written,) = (tmp_path / f"{number}").iterdir()
        assert user.message == f"Exported {written}"


@pytest.mark.parametrize("answer", ["Cancel", "Replace"])
def test_a_file_is_replaced_only_with_consent(user, tmp_path, answer):
    (tmp_path / "mine.png").write_text("precious")
    with user.answering(answer):
        export(user, "Picture", tmp_path / "mine")
    user.settle()
    assert ((tmp_path / "mine.png").read_bytes() == b"precious") == (answer == "Cancel")


def test_a_cancelled_export_leaves_nothing(user, tmp_path):
    user.window.crew.tasks.give_way(True)
    export(user, "Focus Pull", tmp_path / "out" / "pull.mp4")
    user.wait(user.window.status.cancel.isVisible)
    user.click(user.window.status.cancel)
    user.settle()
    assert not list(tmp_path.glob("out/*"))
    assert user.message is None


def test_quitting_asks_while_an_export_runs(user, tmp_path):
    user.window.crew.tasks.give_way(True)
    export(user, "Focal Stack", tmp_path / "stack.gif")
    with user.answering("Cancel"):
        user.window.close()
    user.window.crew.tasks.give_way(False)
    user.settle()
    assert (tmp_path / "stack.gif").exists()
