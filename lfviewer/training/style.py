"""The style network's recipe: VGG's style and content losses, and EPINET's depth loss."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor

from lfviewer.cache import content_key
from lfviewer.depth.estimate import differentiable_disparity
from lfviewer.devices import pick_device, to_device
from lfviewer.errors import FileError, InputError
from lfviewer.gpu_lock import exclusive
from lfviewer.jobs import Job, finish, portion
from lfviewer.locations import cache_folder
from lfviewer.outputs import check_output
from lfviewer.pixels import to_float, to_integer
from lfviewer.scenes.generator import random_stage
from lfviewer.style.network import PALETTE_SIDE, StyleNetwork
from lfviewer.style.objective import Grams, content_layer, content_loss, measure_grams, style_loss
from lfviewer.style.options import NETWORK_DEPTH_WEIGHT, NETWORK_STEPS
from lfviewer.style.paintings import NETWORK_SUFFIX, Style, load_painting
from lfviewer.style.preprocessing import colour_transfer, recoloured, scaled_to_area, to_tensor
from lfviewer.style.vgg import VggFeatures, vgg_job
from lfviewer.training.examples import STAR, Example, generated_examples_job
from lfviewer.training.loop import Recipe, training_job
from lfviewer.weights import write_tensors

_SCENE_SHAPE = (128, 128)
_SPAN = (-0.95, 0.95)  # narrow, so that EPINET needs few shears
_STEPS_FOR_A_SCENE = 20
_PAINTING_AREA = 320**2
_BLOCKS = 4
_BATCH, _PATCH = 4, 88
_STAR_PATCH, _STAR_BORDER = 48, 8
_DEPTH_SHARE = 0.5  # of the steps, since the depth loss paints 33 views
_CONTENT_WEIGHT = 0.025
_PALETTE_WEIGHT = 0.8
_MOST_NOISE = 0.015
_LEARNING_RATE = 3e-3


def train_style_job(
    style: Style,
    output: str | Path,
    steps: int = NETWORK_STEPS,
    overwrite: bool = False,
    *,
    depth_weight: float = NETWORK_DEPTH_WEIGHT,
    vgg_file: str | Path | None = None,
    device: torch.device | str | None = None,
) -> Job[Path]:
    """Train a network to paint like `style`. Run again, a stopped training carries on."""
    output = Path(output)
    if output.suffix.lower() != NETWORK_SUFFIX:
        raise FileError(output, f"a style network's name must end in {NETWORK_SUFFIX}")
    if steps < 1 or not 0 <= depth_weight < np.inf:
        raise InputError("training needs at least one step, and a depth weight of 0 or more")
    check_output(output, overwrite=overwrite)
    painting = load_painting(style)
    vgg = yield from portion(vgg_job("vgg16", vgg_file, pick_device(device)), 0, 0.01)
    seeds = range(steps // _STEPS_FOR_A_SCENE + 1)
    scenes = yield from portion(generated_examples_job(style_example, seeds, ()), 0.01, 0.06)
    with exclusive(vgg.device):
        recipe = style_recipe(painting, vgg, scenes, steps, depth_weight)
    key = content_key(painting, f"{steps} {depth_weight}")
    checkpoint = cache_folder("style-training") / f"{key}{NETWORK_SUFFIX}"
    yield from portion(training_job(recipe, checkpoint), 0.06, 1)
    with exclusive(vgg.device):
        write_tensors(output, recipe.model.state_dict(), overwrite)
    checkpoint.unlink()
    return output


def style_example(rng: np.random.Generator, photos: Sequence[np.ndarray]) -> Example:
    stage = random_stage(rng, _SCENE_SHAPE, _SPAN, photos)
    return {"star": to_integer(np.stack([stage.render(offset) for offset in STAR]))}


def style_recipe(
    painting: np.ndarray,
    vgg: VggFeatures,
    scenes: Sequence[Example],
    steps: int,
    depth_weight: float,
) -> Recipe:
    torch.manual_seed(0)
    network = StyleNetwork()
    palette = cv2.resize(painting, (PALETTE_SIDE,) * 2, interpolation=cv2.INTER_NEAREST)
    network.palette.copy_(torch.from_numpy(to_float(palette)))
    to_device(network, vgg.device)
    scaled = to_tensor(scaled_to_area(painting, _PAINTING_AREA), vgg.device)
    grams = finish(measure_grams(vgg, scaled, _BLOCKS))
    transfers = [colour_transfer(s["star"][len(STAR) // 2], palette) for s in scenes]

    def patches(rng: np.random.Generator, views: slice, side: int) -> Tensor:
        """Some views of one scene, as a camera and then the change of palette would give them."""
        scene = int(rng.integers(len(scenes)))
        top, left = rng.integers(np.subtract(_SCENE_SHAPE, side) + 1)
        crops = to_float(scenes[scene]["star"][views, top : top + side, left : left + side])
        crops += rng.uniform(0, _MOST_NOISE) * rng.standard_normal(crops.shape, np.float32)
        colours = recoloured(crops.reshape(-1, side, 3), transfers[scene])
        return to_tensor(colours.reshape(crops.shape), vgg.device)

    def loss(rng: np.random.Generator) -> Tensor:
        views = rng.integers(len(STAR), size=_BATCH)
        photographs = torch.cat([patches(rng, slice(v, v + 1), _PATCH) for v in views])
        total = _perceptual_loss(vgg, network(photographs), photographs, grams)
        if depth_weight and rng.random() < _DEPTH_SHARE:
            star = patches(rng, slice(None), _STAR_PATCH)
            total = total + depth_weight * depth_loss(network(star), star)
        return total

    return Recipe(network, loss, steps, _LEARNING_RATE)


def _perceptual_loss(
    vgg: VggFeatures, painted: Tensor, photographs: Tensor, grams: Grams
) -> Tensor:
    layer = content_layer(_BLOCKS)
    responses = vgg(painted, [*grams, layer])
    content = content_loss(responses[layer], vgg(photographs, [layer])[layer])
    # The batch as a whole has the painting's colours, but every patch needs its brushwork.
    first, *deeper = grams
    palette = style_loss(responses, {first: grams[first]})
    brushwork = [
        style_loss(
            {key: responses[key][patch, None] for key in deeper},
            {key: grams[key] for key in deeper},
        )
        for patch in range(len(painted))
    ]
    return torch.stack(brushwork).mean() + _PALETTE_WEIGHT * palette + _CONTENT_WEIGHT * content


def depth_loss(painted: Tensor, original: Tensor) -> Tensor:
    """The mean difference between EPINET's disparities of two stars of (33, 3, height, width)."""

    def disparity(star: Tensor) -> Tensor:
        views = star.new_zeros(9, 9, *star.shape[1:])
        views[tuple(torch.tensor(STAR).T + 4)] = star
        inner = slice(_STAR_BORDER, -_STAR_BORDER)
        return differentiable_disparity(views, *_SPAN)[inner, inner]

    return fn.l1_loss(disparity(painted), disparity(original))
