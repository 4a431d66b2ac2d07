"""Tone and colour: exposure and white balance, highlights and shadows, contrast and colour.

Float pictures keep what lies above white, so that a later tone can bring it back.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.editing.edits import NEUTRAL, Tone
from lfviewer.editing.highlights import (
    odds_table,
    recovered_level,
    relight,
    shoulder_bend,
    through_shoulder,
)
from lfviewer.kernels import kernel
from lfviewer.pixels import LUMA, linear_to_srgb, srgb_to_linear, to_float

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # of linear sRGB
# Floats are read from a table of so many steps to white, and of so many whites.
_STEPS, _WHITES = 4096, 4
_UNUSED = np.empty(0, np.float32)


class _Steps(NamedTuple):
    """A tone as the kernel takes it. An unused step is empty: None would compile it anew."""

    curves: np.ndarray
    odds: np.ndarray
    bend: np.float32
    contrast: np.ndarray
    """Its curve, where highlights and shadows come between it and the other `curves`."""
    matrix: np.ndarray
    colour: np.float32


def apply_tone(
    picture: np.ndarray,
    tone: Tone,
    ceiling: np.ndarray | None = None,
    as_float: bool = False,
    peak: float = 1.0,
) -> np.ndarray:
    """`picture` in its own type, or `as_float`. A neutral tone may return it as it is.

    Each pixel of a float result clips at its `ceiling`, by default at white. `peak` is the level
    to which an earlier tone has lifted white, and which highlights can bring back.
    """
    if tone == NEUTRAL:
        return to_float(picture) if as_float else picture
    result = np.empty(picture.shape, np.float32 if as_float else picture.dtype)
    white = _white(result)
    _tone(np.ascontiguousarray(picture), *_steps(tone, picture, peak), ceiling, None, white, result)
    return result


def blend_tone(
    picture: np.ndarray, tone: Tone, ceiling: np.ndarray | None, weights: np.ndarray, peak: float
) -> None:
    """`apply_tone` under a map of `weights`, in place on a contiguous picture."""
    _tone(picture, *_steps(tone, picture, peak), ceiling, weights, _white(picture), picture)


def peak_level(tone: Tone) -> float:
    """The level, at least 1, to which `tone` lifts white."""
    return max(through_shoulder(_lifted(tone, 1.0), _bend(tone, 1.0)), 1.0)


def highlight_ceiling(tones: Iterable[tuple[Tone, np.ndarray]], peak: float) -> np.ndarray | None:
    """The level that `tones`, each under its map of weights, bring down to white, if any do."""
    factors = [(_headroom(tone, peak), weights) for tone, weights in tones]
    lifts = [1 + (factor - 1) * weights for factor, weights in factors if factor > 1]
    # Above its toe the sRGB curve is a power, so a gain in light is a gain about its offset.
    return 1.055 * reduce(np.multiply, lifts) - 0.055 if lifts else None


def _white(picture: np.ndarray) -> np.float32 | None:
    return None if picture.dtype.kind == "f" else np.float32(np.iinfo(picture.dtype).max)


def _headroom(tone: Tone, peak: float) -> float:
    recovered = recovered_level(_bend(tone, peak))
    return float(_gains(tone).min()) ** (-1 / 2.4) * (recovered + 0.055) / (1 + 0.055)


def _lifted(tone: Tone, level: float) -> float:
    return max(float(linear_to_srgb(srgb_to_linear(np.array(level)) * _gains(tone).max())), 1.0)


def _bend(tone: Tone, peak: float) -> float:
    return shoulder_bend(tone.highlights, _lifted(tone, peak)) if tone.highlights else 0.0


def _steps(tone: Tone, picture: np.ndarray, peak: float) -> _Steps:
    table = (_STEPS, _WHITES) if picture.dtype.kind == "f" else (np.iinfo(picture.dtype).max, 1)
    relights = bool(tone.highlights or tone.shadows)
    return _Steps(
        _curves(tone, *table, with_contrast=not relights),
        odds_table(tone.highlights, tone.shadows) if relights else _UNUSED,
        np.float32(_bend(tone, peak)),
        _contrast_curve(tone.contrast) if relights and tone.contrast else _UNUSED,
        _colour_matrix(tone) if tone.hue or tone.fill else _UNUSED,
        np.float32(1 + tone.saturation),
    )


@lru_cache(maxsize=16)
def _gains(tone: Tone) -> np.ndarray:
    """What the red, green and blue light are multiplied by."""
    stops = np.array([tone.temperature, -tone.tint, -tone.temperature], float)
    return (2**tone.exposure * 2**stops / (_LUMINANCE @ 2**stops)).astype(np.float32)


@lru_cache(maxsize=16)
def _curves(tone: Tone, steps: int, whites: int, with_contrast: bool) -> np.ndarray:
    levels = linear_to_srgb(_linear_levels(steps, whites) * _gains(tone)[:, None])
    return _contrasted(levels, tone.contrast) if with_contrast and tone.contrast else levels


@lru_cache(maxsize=16)
def _contrast_curve(contrast: float) -> np.ndarray:
    return _contrasted(np.linspace(0, _WHITES, _STEPS * _WHITES + 1, dtype=np.float32), contrast)


def _contrasted(levels: np.ndarray, contrast: float) -> np.ndarray:
    """An S-curve through black, middle grey and white: it never clips."""
    slope, below = 2**contrast, levels.clip(0, 1)
    rising = below**slope
    return levels + (rising / (rising + (1 - below) ** slope) - below)


def _colour_matrix(tone: Tone) -> np.ndarray:
    """The flat 3×3 matrix of hue and fill. Hue turns colours about the greys, at constant luma."""
    turn = cv2.Rodrigues(np.full(3, np.radians(tone.hue) / np.sqrt(3)))[0]
    turned, filled = turn + LUMA - LUMA @ turn, 2 * np.outer(tone.fill_colour, LUMA)
    return (turned + tone.fill * (filled - turned)).astype(np.float32).ravel()


@lru_cache
def _linear_levels(steps: int, whites: int) -> np.ndarray:
    return srgb_to_linear(np.linspace(0, whites, steps * whites + 1, dtype=np.float32))


@kernel
def _clipped(level: np.float32, top: np.float32) -> np.float32:
    return min(max(level, np.float32(0)), top)


@kernel
def _interpolated(curve: np.ndarray, below: np.uint32, value: np.float32) -> np.float32:
    # Past the table's end the curve is a straight line, as sRGB's is under a gain.
    low, high = curve[below], curve[below + np.uint32(1)]
    return low + (value * np.float32(_STEPS) - np.float32(below)) * (high - low)


@kernel
def _look_up(row: np.ndarray, curves: np.ndarray, below: np.ndarray, planes: np.ndarray) -> None:
    """A flat row of pixels through the curves. Done apart, the rest of the sums vectorise."""
    if isinstance(row[0], np.float32):
        last = np.float32(curves.shape[1] - 2)
        for n in range(len(row)):
            below[n] = np.int32(_clipped(row[n] * np.float32(_STEPS), last))
    for channel in range(3):
        curve, plane = curves[channel], planes[channel]
        for x in range(len(plane)):
            at = np.uint64(3 * x + channel)
            if isinstance(row[0], np.float32):
                plane[x] = _interpolated(curve, below[at], row[at])
            else:
                plane[x] = curve[row[at]]


@kernel
def _through(levels: np.ndarray, curve: np.ndarray) -> None:
    last = np.float32(len(curve) - 2)
    for n in range(len(levels)):
        below = np.uint32(_clipped(levels[n] * np.float32(_STEPS), last))
        levels[n] = _interpolated(curve, below, levels[n])


@kernel
def _mix(planes: np.ndarray, matrix: np.ndarray) -> None:
    reds, greens, blues = planes[0], planes[1], planes[2]
    rr, rg, rb, gr, gg, gb, br, bg, bb = matrix
    for x in range(len(reds)):
        r, g, b = reds[x], greens[x], blues[x]
        reds[x] = rr * r + rg * g + rb * b
        greens[x] = gr * r + gg * g + gb * b
        blues[x] = br * r + bg * g + bb * b


@kernel
def _tone(
    picture: np.ndarray,
    curves: np.ndarray,
    odds: np.ndarray,
    bend: np.float32,
    contrast: np.ndarray,
    matrix: np.ndarray,
    colour: np.float32,
    ceiling: np.ndarray | None,
    weights: np.ndarray | None,
    white: np.float32 | None,
    result: np.ndarray,
) -> None:
    height, width, _ = picture.shape
    planes, below = np.empty((3, width), np.float32), np.empty(3 * width, np.uint32)
    reds, greens, blues = planes[0], planes[1], planes[2]
    of_red, of_green, of_blue = (np.float32(1) - colour) * LUMA
    for y in range(height):
        if weights is not None and not weights[y].any():
            continue
        _look_up(picture[y].reshape(-1), curves, below, planes)
        if len(odds):
            relight(planes, odds, bend)
        if len(contrast):
            _through(planes.reshape(-1), contrast)
        if len(matrix):
            _mix(planes, matrix)
        row = result[y].reshape(-1)
        for x in range(width):
            top = np.float32(1) if ceiling is None else ceiling[y, x]
            r, g, b = _clipped(reds[x], top), _clipped(greens[x], top), _clipped(blues[x], top)
            grey = of_red * r + of_green * g + of_blue * b
            r = _clipped(colour * r + grey, top)
            g = _clipped(colour * g + grey, top)
            b = _clipped(colour * b + grey, top)
            if white is not None:
                r, g, b = r * white, g * white, b * white
            if weights is not None:
                rest = np.float32(1) - weights[y, x]
                r += rest * (row[3 * x] - r)
                g += rest * (row[3 * x + 1] - g)
                b += rest * (row[3 * x + 2] - b)
            if white is None:
                row[3 * x], row[3 * x + 1], row[3 * x + 2] = r, g, b
            else:
                row[3 * x] = np.int32(r + np.float32(0.5))
                row[3 * x + 1] = np.int32(g + np.float32(0.5))
                row[3 * x + 2] = np.int32(b + np.float32(0.5))
