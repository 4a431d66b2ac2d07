import numpy as np
import pytest
import torch

import lfviewer
from lfviewer.cli import main
from lfviewer.errors import FileError
from lfviewer.lightfield import LightField
from lfviewer.style.network import StyleNetwork, load_network
from lfviewer.style.paintings import builtin_styles, load_painting
from lfviewer.style.preprocessing import to_tensor
from lfviewer.training.examples import STAR
from lfviewer.training.style import depth_loss
from tests.style.judging import corner_style_loss
from tests.synthetic import card_scene


def test_the_shipped_network_paints_its_style(vgg_file, device):
    lf = card_scene((1, 1), (131, 150))
    result = lfviewer.stylize(lf, builtin_styles()["nocturne"], "network", device=device)
    assert corner_style_loss(result, 320**2) < 0.7 * corner_style_loss(lf, 320**2)


def test_a_painting_is_no_network(tiny):
    with pytest.raises(FileError, match="lfviewer train style"):
        lfviewer.stylize(tiny, "meadow", "network")


def test_the_depth_loss_sees_flicker_and_its_gradient_reaches_the_network():
    lf = card_scene(shape=(32, 32), near=0.5, far=-0.5)
    star = to_tensor(
        np.array([lf.views[4 + row, 4 + col] for row, col in STAR]), torch.device("cpu")
    )
    assert depth_loss(star, star) == 0
    assert depth_loss(star.flip(0), star) > 0.3
    network = StyleNetwork()
    depth_loss(network(star), star).backward()
    assert next(network.parameters()).grad.abs().sum() > 0


def test_a_network_trained_by_the_command_can_be_applied(vgg_file, tmp_path, tiny):
    output = tmp_path / "meadow.safetensors"
    command = ["train", "style", "--style", "meadow", "--steps", "2", "-o", str(output)]
    assert main(command) == 0
    assert main(command) == 1
    assert load_network(output).palette.mean() == pytest.approx(
        load_painting("meadow").mean() / 255, abs=0.02
    )
    result = lfviewer.stylize(LightField(tiny.views[:1, :2]), output, "network", stroke_size=2)
    assert result.views.shape == (1, 2, 32, 32, 3)
    assert not np.array_equal(result.views[0, 0], tiny.views[0, 0])
