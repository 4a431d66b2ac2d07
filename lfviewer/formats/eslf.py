"""The pitch of an ESLF, in which each block of pixels holds one pixel of every view."""

import numpy as np

from lfviewer.formats.parallax import fit_parallax
from lfviewer.formats.thumbnails import sample_lines
from lfviewer.formats.tracks import Tracker

LYTRO_PITCHES = (14, 15)
"""Lytro's tools may end a picture with part of a block."""

_JPEG_PERIOD = 4
"""The blocks of a JPEG show in every pitch that is a multiple of this."""

_MAX_PITCH = 33
_MIN_BLOCKS = 12
_ESLF_LINES = 384
_FAINT_LINES = 160  # fewer, since every mosaic is searched too
_MIN_CONTRAST = 0.4  # logarithm of the ratio between the largest and the smallest squared step
_JPEG_CONTRAST = 1.0  # the blocks of a picture that once was a JPEG give less
_FAINT_CONTRAST = 0.1
_MIN_SIGNIFICANCE = 12
_FAINT_SIGNIFICANCE = 3
_SURE_PARALLAX = 6  # standard errors
_ALIKE = 0.7  # a multiple of the pitch along one axis would halve the disparity there
_EXPLAINED = 0.8
_MIN_SHARE = 0.25  # of the corners
_OWN_DISPARITY = 0.12  # pixels per view step


def find_pitch(picture: np.ndarray, is_jpeg: bool = False) -> tuple[int, int] | None:
    """The grid, from the period of the steps between pixels. None for an ordinary picture.

    A strongly compressed JPEG's own blocks look like lenslets, so there they give none.
    """
    pitch = _periods(picture, faint=False)
    return None if pitch and is_jpeg and may_be_blocks(pitch) else pitch


def may_be_blocks(pitch: tuple[int, int]) -> bool:
    return any(n % _JPEG_PERIOD == 0 for n in pitch)


def confirmed_pitch(picture: np.ndarray) -> tuple[int, int] | None:
    """Even a period so faint that compression could have left it, if parallax bears it out."""
    pitch = _periods(picture, faint=True)
    if pitch is None or min(np.floor_divide(picture.shape[:2], pitch)) <= max(pitch):
        return None
    places = (np.array(pitch) // 2 + [(0, 0), (0, -1), (-1, 0), (-1, -1), (1, 1)]) % pitch
    tracker = Tracker(split_eslf(picture, pitch)[*places.T, ..., :3], 0)
    tracker.track(range(len(places)))
    parallax = fit_parallax(tracker.tracks, places[tracker.tracks.views])
    if parallax is None or parallax.significance < _SURE_PARALLAX:
        return None
    # Any picture splits into "views" that move by one of its pixels per step.
    own = parallax.slopes * parallax.factor + np.diag(1 / np.array(pitch[::-1]))
    is_own = abs(own[:, (0, 1), (0, 1)]).max(axis=1) > _OWN_DISPARITY
    least, most = np.sort(np.linalg.norm(parallax.slopes, axis=2)).T
    is_parallax = (least > _ALIKE * most) & (parallax.explained > _EXPLAINED)
    return pitch if np.mean(is_own & is_parallax) > _MIN_SHARE else None


def split_eslf(picture: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """(rows, cols, height, width, channels) view of the whole blocks of `picture`."""
    (rows, cols), height, width = grid, picture.shape[0] // grid[0], picture.shape[1] // grid[1]
    whole = picture[: height * rows, : width * cols]
    return whole.reshape(height, rows, width, cols, -1).transpose(1, 3, 0, 2, 4)


def join_eslf(views: np.ndarray) -> np.ndarray:
    rows, cols, height, width, _ = views.shape
    return views.transpose(2, 0, 3, 1, 4).reshape(height * rows, width * cols, 3)


def _periods(picture: np.ndarray, faint: bool) -> tuple[int, int] | None:
    cols = _period(picture, faint)
    rows = cols and _period(picture.swapaxes(0, 1), faint)
    return (rows, cols) if rows and cols else None


def _period(picture: np.ndarray, faint: bool) -> int | None:
    """The shortest period across the picture that explains nearly as much as any."""
    width = picture.shape[1]
    lines = _FAINT_LINES if faint else _ESLF_LINES
    steps = np.log(np.square(np.diff(sample_lines(picture, lines))).mean(axis=0) + 1e-7)
    explained = {}
    for pitch in range(2, min(_MAX_PITCH, width // _MIN_BLOCKS) + 1):
        if width % pitch and pitch not in LYTRO_PITCHES:
            continue
        blocks = steps[: len(steps) // pitch * pitch].reshape(-1, pitch)
        blocks = blocks - blocks.mean(axis=1, keepdims=True)
        profile = blocks.mean(axis=0)
        by_chance = blocks.var(axis=0).mean() / len(blocks)
        least = _MIN_CONTRAST if pitch % _JPEG_PERIOD else _JPEG_CONTRAST
        least, odds = (
            (_FAINT_CONTRAST, _FAINT_SIGNIFICANCE) if faint else (least, _MIN_SIGNIFICANCE)
        )
        if np.ptp(profile) > least and profile.var() > odds * by_chance:
            explained[pitch] = profile.var() - by_chance
    most = max(explained.values(), default=0)
    enough = (0.5 if faint else 0.75) * most
    return next((pitch for pitch, share in explained.items() if share > enough), None)
