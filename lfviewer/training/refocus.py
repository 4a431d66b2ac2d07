"""RefocusNet's recipe."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.devices import to_device
from lfviewer.focus.patterns import PATTERNS
from lfviewer.focus.refocusnet import RefocusNet, make_conditions
from lfviewer.geometry.warping import shift_view
from lfviewer.pixels import to_float
from lfviewer.scenes.generator import log_uniform
from lfviewer.training.augment import Noise, turned_picture, turned_step, uneven_gain
from lfviewer.training.examples import DENSE_APERTURE, SQUARE, Example
from lfviewer.training.loop import Recipe

_PATCH = 112
_BATCH = 6
_MOST_NOISE = 0.1
_INVISIBLE_ERROR = 1e-3  # 60 dB: nothing is gained below it
_APERTURE = np.array(DENSE_APERTURE)


def refocus_recipe(
    training: Sequence[Example],
    validation: Sequence[Example],
    steps: int,
    device: torch.device,
    pattern: str,
    noisy_share: float,
) -> Recipe:
    """`noisy_share` of the patches get heavy noise, which the network learns to remove."""
    torch.manual_seed(0)
    model, noise = to_device(RefocusNet(len(PATTERNS[pattern])), device), Noise()

    def errors(rng: np.random.Generator, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Each patch's mean squared error: the network's, and that of the views' plain mean."""
        patches = [_patch(rng, e, pattern, rng.random() < noisy_share, noise) for e in examples]
        views, conditions, wanted = (
            torch.from_numpy(np.stack(part)).to(device) for part in zip(*patches, strict=True)
        )
        ours = (model(views, conditions) - wanted).square().mean((1, 2, 3))
        return ours, (views.mean(1).permute(0, 2, 3, 1) - wanted).square().mean((1, 2, 3))

    def loss(rng: np.random.Generator) -> Tensor:
        chosen = [training[index] for index in rng.integers(len(training), size=_BATCH)]
        return (errors(rng, chosen)[0] + _INVISIBLE_ERROR**2).log().mean()

    def validate() -> dict[str, float]:
        rounds = [
            torch.stack(errors(np.random.default_rng(seed), validation)) for seed in range(12)
        ]
        ours, plain = (-10 * torch.cat(rounds, 1).log10()).mean(1).tolist()
        return {"PSNR": ours, "PSNR of the views' mean": plain}

    return Recipe(model, loss, steps, 2e-3, validate)


def _patch(
    rng: np.random.Generator, example: Example, pattern: str, noisy: bool, noise: Noise
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shifted views, their conditioning inputs, and the full aperture's picture."""
    index, symmetry = rng.integers(len(example["focuses"])), int(rng.integers(8))
    focus, spacing = float(example["focuses"][index]), float(example["spacing"])
    shape = example["pictures"].shape[1:3]
    top, left = (int(np.clip(rng.integers(-8, n - _PATCH + 9), 0, n - _PATCH)) for n in shape)
    # Softening and recolouring are linear, so they change views and their average alike.
    softness = rng.uniform(0.3, 1.1) * (rng.random() < 0.45)
    colours = _colour_change(rng)

    def augmented(stored: np.ndarray) -> np.ndarray:
        picture = cv2.transform(to_float(stored), colours)
        picture = cv2.GaussianBlur(picture, (7, 7), softness) if softness else picture
        return turned_picture(picture, symmetry)

    if symmetry & 4:
        top, left = left, top
    stored = {turned_step(s, symmetry): v for s, v in zip(SQUARE, example["square"], strict=True)}
    offsets = [(row * spacing, col * spacing) for row, col in PATTERNS[pattern]]
    deviation = rng.uniform(0.01, _MOST_NOISE) if noisy else log_uniform(rng, 0.0007, 0.012)
    grain = int(rng.integers(4)) * (not noisy or rng.random() < 0.2)
    # A camera's noise is partly the same in all colours; the paper's is not.
    grey_share = rng.random() * (not noisy or grain > 0)
    weights = np.hstack([np.eye(3) * np.sqrt(1 - grey_share), np.full((3, 1), np.sqrt(grey_share))])
    clipped = noisy and rng.random() < 0.7
    views = np.empty((len(offsets), 3, _PATCH, _PATCH), np.float32)
    for view, step, offset in zip(views, PATTERNS[pattern], offsets, strict=True):
        picture = augmented(stored[step])
        samples = cv2.merge(list(noise.planes(rng, 4, picture.shape[:2], grain)))
        picture += cv2.transform(samples, weights * deviation)
        picture = shift_view(picture.clip(0, 1) if clipped else picture, offset, focus)
        view[:] = picture[top : top + _PATCH, left : left + _PATCH].transpose(2, 0, 1)
    if rng.random() < 0.4:
        gain = uneven_gain(rng, len(views), (_PATCH, _PATCH))
        views *= (1 + 2 * (gain - gain.mean(0)))[:, None]
    noise_level = deviation * rng.uniform(0.9, 1.1) if noisy else 0
    conditions = make_conditions(focus, offsets, _APERTURE, spacing / 2, noise_level)
    wanted = augmented(example["pictures"][index])[top : top + _PATCH, left : left + _PATCH]
    return views, np.array(conditions, np.float32), wanted


def _colour_change(rng: np.random.Generator) -> np.ndarray:
    """A 3×4 matrix that keeps colours within 0..1."""
    saturation = rng.uniform(0.3, 1)
    mixing = np.eye(3)[rng.permutation(3)] * saturation + (1 - saturation) / 3
    contrast = rng.uniform(0.5, 1)
    lift = np.full((3, 1), (1 - contrast) * rng.random() ** 2)
    change = np.hstack([mixing * contrast, lift])
    return np.array([0, 0, 0, 1]) - change if rng.random() < 0.25 else change
