"""Scores of single pictures, which are uint8, uint16, or floats in 0..1."""

import math

import cv2
import numpy as np

from lfviewer.errors import InputError
from lfviewer.pixels import to_float, to_grey

_SSIM_WINDOW = 11
_SSIM_SIGMA = 1.5


def decibels(squared_error: float) -> float:
    """A mean squared error of values in 0..1 as a peak signal-to-noise ratio."""
    return -10 * math.log10(squared_error) if squared_error else math.inf


def psnr(image: np.ndarray, reference: np.ndarray, border: int = 0) -> float:
    """Peak signal-to-noise ratio in dB, leaving out `border` pixels on each side."""
    first, second = inner_pair(to_float(image), to_float(reference), border)
    return decibels(float(np.mean((first - second) ** 2, dtype=np.float64)))


def ssim(image: np.ndarray, reference: np.ndarray, border: int = 0) -> float:
    """Structural similarity with the Gaussian window of Wang et al., averaged over channels."""
    x, y = inner_pair(to_float(image), to_float(reference), border)

    def local_mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (_SSIM_WINDOW, _SSIM_WINDOW), _SSIM_SIGMA)

    mean_x, mean_y = local_mean(x), local_mean(y)
    squared_means = mean_x**2 + mean_y**2
    variances = local_mean(x**2 + y**2) - squared_means
    covariance = local_mean(x * y) - mean_x * mean_y
    luminance = (2 * mean_x * mean_y + 0.01**2) / (squared_means + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    whole_windows, _ = inner_pair(luminance * structure, structure, _SSIM_WINDOW // 2)
    return float(whole_windows.mean(dtype=np.float64))


def detail(image: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Sharpness of an RGB picture: the deviation of its Laplacian, in levels of 255."""
    laplacian = cv2.Laplacian(to_grey(image), cv2.CV_32F)
    return 255 * float((laplacian if mask is None else laplacian[mask]).std())


def inner_pair(first: np.ndarray, second: np.ndarray, border: int) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of one shape, each without its border."""
    if first.shape != second.shape:
        raise InputError(f"shapes {first.shape} and {second.shape} cannot be compared")
    height, width = first.shape[:2]
    if min(height, width) <= 2 * border:
        raise InputError(f"nothing of {width}×{height} pixels lies inside a border of {border}")
    inside = np.s_[border : height - border, border : width - border]
    return first[inside], second[inside]
