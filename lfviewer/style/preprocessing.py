"""Pictures as style transfer needs them: resized, recoloured, as tensors."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from lfviewer.geometry.resampling import resize
from lfviewer.pixels import to_float

# Added to each colour's variance, so that the noise of a flat or grey picture is not stretched.
_COLOUR_VARIANCE_FLOOR = 1e-3


def to_tensor(pictures: np.ndarray, device: torch.device) -> Tensor:
    """One or several (height, width, channels) pictures as (batch, channels, height, width)."""
    batch = to_float(pictures).reshape(-1, *pictures.shape[-3:])
    return torch.tensor(np.ascontiguousarray(batch), device=device).permute(0, 3, 1, 2)


def to_pictures(images: Tensor) -> np.ndarray:
    """float32 (batch, height, width, 3)"""
    return images.detach().permute(0, 2, 3, 1).float().contiguous().cpu().numpy()


def scaled_to_area(picture: np.ndarray, area: float) -> np.ndarray:
    height, width = picture.shape[:2]
    scale = math.sqrt(area / (height * width))
    return resize(picture, (max(round(height * scale), 1), max(round(width * scale), 1)))


def colour_transfer(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The 3×4 affine map that gives `source` the colour mean and covariance of `target`."""
    source_mean, source_spread = _colour_statistics(source)
    target_mean, target_spread = _colour_statistics(target)
    matrix = target_spread @ np.linalg.inv(source_spread)
    return np.column_stack([matrix, target_mean - matrix @ source_mean])


def recoloured(picture: np.ndarray, transfer: np.ndarray) -> np.ndarray:
    return cv2.transform(to_float(picture), transfer).clip(0, 1)


def _colour_statistics(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the square root of the covariance."""
    colours = to_float(scaled_to_area(picture, 256**2)).reshape(-1, 3).astype(np.float64)
    variances, axes = np.linalg.eigh(np.cov(colours.T, bias=True))
    return colours.mean(axis=0), axes * np.sqrt(variances + _COLOUR_VARIANCE_FLOOR) @ axes.T
