"""DetailNet's examples and recipe: views reduced to a quarter, and the centre at every size."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.depth.estimate import depth_job
from lfviewer.devices import to_device
from lfviewer.errors import InputError
from lfviewer.focus.camera import SCALES
from lfviewer.focus.detailnet import DetailNet
from lfviewer.focus.fusion import Fusion, PlacedView
from lfviewer.geometry.resampling import reduced, resize
from lfviewer.geometry.warping import Step, warp_view
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.pixels import LUMA, to_float, to_integer
from lfviewer.scenes.generator import log_uniform, random_stage
from lfviewer.training import augment
from lfviewer.training.examples import Example
from lfviewer.training.loop import Recipe

_SIDE, _LARGEST = 88, SCALES[-1]
# In pixels of the largest size. The network learns to keep this blur, and to undo a lenslet's.
_MOST_SOFTNESS = {"reduced": 1.2, "lenslets": 0.6, "noisy": 2.5}
_BATCH, _PATCH = 5, 44
_SCALE_WEIGHTS = (0.2, 0.6, 0.2)
_CHROMA_WEIGHT = 0.3
_INVISIBLE_ERROR = 2e-3


def detail_example(rng: np.random.Generator, photos: Sequence[np.ndarray]) -> Example:
    source = rng.choice(["reduced", "lenslets", "noisy"], p=[0.52, 0.3, 0.18])
    radius = int(rng.choice([2, 4], p=[0.7, 0.3] if source == "reduced" else [0.2, 0.8]))
    steps = list(product(range(-radius, radius + 1), range(-radius, radius + 1)))
    depth = log_uniform(rng, 0.4, 1.8 if source == "lenslets" else 4) * _LARGEST
    far = -depth * rng.uniform(0, 1)
    shape = _SIDE * _LARGEST, _SIDE * _LARGEST
    if photos and rng.random() < 0.4:
        large = _photograph(rng, photos, (far, far + depth), steps)
    else:
        scene = random_stage(rng, shape, (far, far + depth), photos, radius)
        large = [scene.render(step, 1 if any(step) else 2) for step in steps]
    exposure = np.float32(log_uniform(rng, 0.4, 1.5))
    softness = log_uniform(rng, 0.3, _MOST_SOFTNESS[source])
    large = [cv2.GaussianBlur(np.minimum(view * exposure, 1), (0, 0), softness) for view in large]
    if source == "reduced":
        # Grain this faint is part of the picture, and is kept.
        grain = np.float32(log_uniform(rng, 1e-3, 0.015))
        large = [view + grain * rng.standard_normal((*shape, 1), np.float32) for view in large]
    small = np.stack([reduced(view, _LARGEST) for view in large])
    wanted = [reduced(large[len(steps) // 2], _LARGEST // scale) for scale in SCALES]
    if source == "lenslets":
        small = _through_lenslets(rng, small, steps)
    elif source == "noisy":
        small += np.float32(log_uniform(rng, 0.006, 0.12)) * rng.standard_normal(
            small.shape, np.float32
        )
    if source != "noisy" and rng.random() < 0.1:
        small = np.stack([augment.compressed(view, int(rng.integers(85, 98))) for view in small])
    return _example(to_integer(small), wanted)


def _photograph(
    rng: np.random.Generator,
    photos: Sequence[np.ndarray],
    span: tuple[float, float],
    steps: Sequence[Step],
) -> list[np.ndarray]:
    """The views of a slanted print, whose detail is a real scene's."""
    photo, side = to_float(photos[int(rng.integers(len(photos)))]), _SIDE * _LARGEST
    cut = round(min(*photo.shape[:2], side * rng.uniform(0.6, 1.6)))
    top, left = (rng.integers(extent - cut + 1) for extent in photo.shape[:2])
    photo = resize(photo[top : top + cut, left : left + cut], (side, side))[..., rng.permutation(3)]
    slope = rng.dirichlet([1, 1]) * rng.uniform(0.1, 1)
    ramp = np.tensordot(slope, np.indices((side, side)) / side, 1)
    plane = (span[0] + (span[1] - span[0]) * ramp).astype(np.float32)
    return [warp_view(photo, step, -plane, cv2.INTER_CUBIC).clip(0, 1) for step in steps]


def _through_lenslets(
    rng: np.random.Generator, views: np.ndarray, steps: Sequence[Step]
) -> np.ndarray:
    """The blur, the zipper, the stray light and the noise that a decoded lenslet picture has."""
    tall = rng.uniform(0.3, 0.95)
    wide = math.hypot(tall, rng.uniform(0, 0.45))
    views = np.stack([cv2.GaussianBlur(v, (7, 7), sigmaX=wide, sigmaY=tall) for v in views])
    # Every other row of a hexagonal grid is interpolated.
    error, between = rng.normal(0, 0.08), rng.uniform(0, 0.2)
    taps = np.array([[between + error, 1 - 2 * between, between - error]], np.float32)
    for view in views:
        view[::2] = cv2.filter2D(view[::2], -1, taps)
    if rng.random() < 0.5:
        views = augment.cross_talk(rng, views, steps, 0.3)
    views = augment.misaligned(rng, views, len(steps) // 2, 0.25)
    views *= augment.uneven_gain(rng, len(views), views.shape[1:3])[..., None]
    grain = rng.standard_normal((*views.shape[:3], 4), np.float32)
    grain = grain[..., :3] * rng.uniform(0.3, 1) + grain[..., 3:] * rng.uniform(0.3, 1)
    grain = augment.spread_over_views(rng, grain, steps)
    grain = np.stack([cv2.GaussianBlur(g, (3, 3), sigmaX=0.7, sigmaY=0.4) for g in grain])
    strength = log_uniform(rng, 0.003, 0.04) * np.sqrt(views.clip(0.02) / 0.3) ** rng.uniform(0, 1)
    return views + strength * grain


def captured_detail_examples(lf: LightField) -> list[Example]:
    """One example from a light field, which is its own truth once it is reduced."""
    radius = min(lf.aperture_radius, 2)
    if not radius or min(lf.view_shape) < _LARGEST * _PATCH:
        raise InputError(f"has no 3×3 views of {_LARGEST * _PATCH} pixels each way to train on")
    (row, col), (height, width) = lf.centre, np.array(lf.view_shape) // _LARGEST * _LARGEST
    grid = lf.views[row - radius : row + radius + 1, col - radius : col + radius + 1]
    large = [to_float(view[:height, :width]) for line in grid for view in line]
    wanted = [reduced(large[len(large) // 2], _LARGEST // scale) for scale in SCALES]
    return [_example(to_integer(np.stack([reduced(view, _LARGEST) for view in large])), wanted)]


def _example(views: np.ndarray, wanted: Sequence[np.ndarray]) -> Example:
    """The depth is estimated, so that the network learns where to distrust it."""
    side = math.isqrt(len(views))
    views = views.reshape(side, side, *views.shape[1:])
    disparity = finish(depth_job(LightField(views), cached=False)).disparity
    fusion = Fusion(to_float(views[side // 2, side // 2]), disparity)
    places = np.ndindex(side, side)
    motions = [fusion.placed(views[r, c], (r - side // 2, c - side // 2)).motion for r, c in places]
    pictures = zip(SCALES, wanted, strict=True)
    return {
        "views": views,
        "motions": np.reshape(motions, (side, side, 2, 2)),
        "disparity": disparity,
    } | {f"{scale}×": to_integer(picture, np.uint16) for scale, picture in pictures}


def detail_recipe(
    training: Sequence[Example], validation: Sequence[Example], steps: int, device: torch.device
) -> Recipe:
    torch.manual_seed(0)
    model = to_device(DetailNet(), device)

    def errors(patches: Sequence[list[np.ndarray]]) -> list[Tensor]:
        parts = zip(*patches, strict=True)
        features, amplitude, *wanted = (torch.from_numpy(np.stack(p)).to(device) for p in parts)
        found = model(features, amplitude, SCALES)
        return [ours - truth for ours, truth in zip(found, wanted, strict=True)]

    def loss(rng: np.random.Generator) -> Tensor:
        chosen = [training[index] for index in rng.integers(len(training), size=_BATCH)]
        terms = []
        for weight, error in zip(
            _SCALE_WEIGHTS, errors([_patch(rng, e) for e in chosen]), strict=True
        ):
            luma = (error @ error.new_tensor(LUMA)).square().mean((1, 2))
            power = torch.lerp(luma, error.square().mean((1, 2, 3)), _CHROMA_WEIGHT)
            terms.append(weight * (power + _INVISIBLE_ERROR**2).log().mean())
        return torch.stack(terms).sum()

    def validate() -> dict[str, float]:
        patches = [_patch(np.random.default_rng(i), e) for i, e in enumerate([*validation] * 4)]
        return {
            f"PSNR at {scale}×": -10 * error.square().mean((1, 2, 3)).log10().mean().item()
            for scale, error in zip(SCALES, errors(patches), strict=True)
        }

    return Recipe(model, loss, steps, 2e-3, validate)


def _patch(rng: np.random.Generator, example: Example) -> list[np.ndarray]:
    """The features, their amplitude, and at each scale what the enlarged mean lacks."""
    symmetry = int(rng.integers(8))
    turned = partial(augment.turned_picture, symmetry=symmetry)
    grid, disparity = example["views"], turned(example["disparity"])
    radius, steps = len(grid) // 2, _random_steps(rng, len(grid) // 2)
    turn = np.transpose([augment.turned_step(axis, symmetry) for axis in ((1, 0), (0, 1))])
    places = [(radius + row, radius + col) for row, col in steps]
    views = [PlacedView(turned(grid[at]), turn @ example["motions"][at]) for at in places]
    if rng.random() < (0.6 if len(steps) < 9 else 0.15):
        disparity = _spoilt(rng, disparity)
    reference = to_float(turned(grid[radius, radius]))
    top, left = (int(rng.integers(side - _PATCH + 1)) for side in disparity.shape)
    window = np.s_[top : top + _PATCH, left : left + _PATCH]
    fused = Fusion(reference, disparity).fused(views, window)
    lacking = []
    for scale in SCALES:
        truth = turned(example[f"{scale}×"])[top * scale :, left * scale :]
        truth = to_float(truth[: _PATCH * scale, : _PATCH * scale])
        lacking.append(truth - resize(fused.mean, truth.shape))
    return [fused.features, fused.amplitude, *lacking]


def _random_steps(rng: np.random.Generator, radius: int) -> list[Step]:
    """Mostly the whole grid; else a smaller one, a row, a pair or no other view. Nearest first."""
    rows = cols = range(-radius, radius + 1)
    if rng.random() < 0.25:
        spacing = int(rng.integers(1, radius + 1))
        three, two, one = (
            range(-spacing, spacing + 1, spacing),
            range(-spacing, 1, spacing),
            range(1),
        )
        grids = [(three, three), (three, three), (two, two), (one, cols), (one, two), (one, one)]
        rows, cols = grids[rng.integers(len(grids))]
    return sorted(filter(any, product(rows, cols)), key=lambda step: math.hypot(*step))


def _spoilt(rng: np.random.Generator, disparity: np.ndarray) -> np.ndarray:
    """With errors as a sparse grid, a mirror or a user's own map would bring."""
    cells = rng.integers(3, 16)
    errors = resize(rng.standard_normal((cells, cells), np.float32), disparity.shape)
    return disparity + np.float32(log_uniform(rng, 0.01, 1)) * errors**3
