"""Masks as picture files, in which white is selected."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lfviewer.formats.images import read_header, read_pixels
from lfviewer.pixels import to_float, to_grey


def read_mask(path: str | Path) -> np.ndarray:
    """float32 (height, width) in 0..1. In a file with transparency, what is opaque is selected."""
    file = Path(path).expanduser()
    header = read_header(file)
    pixels = read_pixels(
        file,
        replace(header, has_alpha=file.suffix.lower() == ".png" or header.has_alpha),
        alpha=True,
    )
    colours = pixels[..., :3]
    # Arrays of labels are often saved as they are, with 1 for the object.
    grey = to_grey(colours.astype(np.float32) if colours.max() == 1 else colours).round(6)
    if pixels.shape[2] == 3 or pixels[..., 3].min() == pixels[..., 3].max():
        return np.nan_to_num(grey).clip(0, 1)
    alpha = to_float(pixels[..., 3])
    drawn = grey[alpha > 0.5]
    is_black_and_white = drawn.size and np.mean(np.abs(drawn - 0.5) > 0.45) > 0.9
    return alpha * grey if is_black_and_white and np.ptp(drawn) > 0.9 else alpha
