"""`select`, with and without the model."""

import cv2
import numpy as np
import pytest
from safetensors.numpy import save_file

import lfviewer
from lfviewer.cli import main
from lfviewer.errors import FileError, InputError
from lfviewer.formats.masks import read_mask
from lfviewer.jobs import finish
from lfviewer.pipeline import Pipeline
from lfviewer.pipeline.selecting import finder_job
from lfviewer.selection import sam
from lfviewer.selection.combining import Combine
from tests.synthetic import card_mask, card_scene

SCENE = card_scene((5, 5), (48, 64))


def iou(mask, truth):
    return ((mask > 0.5) & truth).sum() / ((mask > 0.5) | truth).sum()


@pytest.fixture(scope="module")
def cotton(real):
    finder = finish(finder_job(Pipeline.of(real("hci/cotton"))))
    if not finder.encoded:
        pytest.skip("SAM cannot be downloaded")
    return finder


@pytest.fixture
def bust(data):
    ids = cv2.imread(data / "hci/cotton/objectids_lowres.png", cv2.IMREAD_UNCHANGED)
    return ids == ids[256, 256]


@pytest.mark.parametrize("pixel", [(256, 256), (100, 400), (300, 60), (400, 330)])
def test_one_click_takes_the_whole_bust(cotton, bust, real, pixel):
    mask = lfviewer.select(real("hci/cotton"), points=[pixel], model=sam.weights_path().parent)
    assert (mask.dtype, mask.shape) == (np.float32, (512, 512))
    assert iou(mask, bust) > 0.99


def test_a_box_a_second_reading_and_a_subtracted_part(cotton, bust):
    nothing = np.zeros(bust.shape, np.float32)
    assert iou(cotton.find(None, (0, 10, 495, 511), nothing, Combine.ADD), bust) > 0.98
    part = cotton.find((330, 150), None, nothing, Combine.ADD, rank=1)
    assert part[150, 330] == 1
    assert part[400, 100] == 0
    rest = cotton.find((330, 150), None, bust.astype(np.float32), Combine.SUBTRACT)
    assert (rest[150, 330], rest[400, 100]) == (0, 1)


def test_without_a_connection_a_click_takes_its_surface_and_says_so(offline):
    with pytest.warns(UserWarning, match="connected surface.*could not be downloaded"):
        mask = lfviewer.select(SCENE, points=[(32, 24)])
    assert iou(mask, card_mask(SCENE)) > 0.95
    np.testing.assert_array_equal(lfviewer.select(SCENE, np.array([[32, 24]]), model=False), mask)
    assert iou(lfviewer.select(SCENE, box=(12, 8, 52, 40), model=False), card_mask(SCENE)) > 0.95


def test_a_folder_without_the_right_weights_is_an_error(tmp_path):
    with pytest.raises(FileError, match="does not exist"):
        lfviewer.select(SCENE, [(3, 3)], model=tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(FileError, match="is not the weights"):
        lfviewer.select(SCENE, [(3, 3)], model=tmp_path)
    save_file({"other": np.zeros(3)}, tmp_path / "model.safetensors")
    with pytest.raises(FileError, match="is not the weights"):
        lfviewer.select(SCENE, [(3, 3)], model=tmp_path)


@pytest.mark.parametrize(
    "prompts", [{}, {"points": [(64, 0)]}, {"points": (3, 4)}, {"box": (9, 9, 3, 20)}]
)
def test_what_points_at_nothing_is_refused(prompts):
    with pytest.raises(InputError):
        lfviewer.select(SCENE, **prompts, model=False)


def test_the_command_takes_many_clicks_and_speaks_of_a_projects_frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lfviewer.save(SCENE, "scene")

    def run(line):
        assert main(line.split()) == 0

    run("select scene --at 32 24 --at 3 3 --without 32 24 --invert --no-model -o card.png")
    assert iou(read_mask("card.png"), card_mask(SCENE)) > 0.9
    run("edit scene --rotate 90 --crop 0 0 1 0.5 -o turned.lfproj")
    run("select turned.lfproj --at 24 28 --no-model -o turned.png")
    assert iou(read_mask("turned.png"), np.rot90(card_mask(SCENE), -1)[:32]) > 0.93
    assert main(["select", "scene", "--at", "1", "1", "--no-model", "-o", "mask.jpg"]) == 1
