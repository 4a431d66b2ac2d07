"""Conversions between stored pixels, floats in 0..1, grey and linear light."""

import numpy as np
from numpy.typing import DTypeLike

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_float(pixels: np.ndarray) -> np.ndarray:
    """uint8 or uint16 pixels as float32 in 0..1. Floats pass through."""
    if pixels.dtype.kind == "f":
        return pixels.astype(np.float32, copy=False)
    return np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32)


def to_integer(pixels: np.ndarray, dtype: DTypeLike = np.uint8) -> np.ndarray:
    """Floats in 0..1, or integers of another depth, rounded to uint8 or uint16."""
    if pixels.dtype == dtype:
        return pixels
    scaled = np.clip(to_float(pixels), 0, 1)
    scaled *= np.iinfo(np.dtype(dtype).name).max
    scaled += 0.5
    return scaled.astype(dtype)


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """The float32 luma of (..., 3) RGB pixels."""
    return np.einsum("...c,c->...", to_float(pixels), LUMA)


def srgb_to_linear(encoded: np.ndarray) -> np.ndarray:
    curved = ((np.maximum(encoded, 0) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    curved = 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curved)
