"""Seeded light fields and other sets of pictures, stored as people store them.

`python -m tests.formats.corpus FOLDER FIRST_SEED COUNT [PHOTOS]` writes COUNT of each into FOLDER,
unless they are there, and lists those that `load` judges wrongly.
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from lfviewer import formats
from lfviewer.errors import FileError
from lfviewer.formats.images import read_image
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_integer
from lfviewer.scenes.generator import log_uniform, random_stage
from tests.formats.helpers import ORIENTATIONS, interleaved, tiled, write_picture

SHAPES = [(32, 40), (64, 80), (96, 128), (128, 128), (160, 120), (160, 208), (240, 320)]
GRIDS = [(1, 2), (1, 5), (1, 9), (1, 16), (2, 2), (2, 6), (3, 3), (3, 5), (4, 4), (4, 6), (5, 5)]
GRIDS += [(5, 5), (6, 4), (7, 7), (9, 9)]
SLIPS = ["doubled", "skipped", "lost", "wrapped"]
STORES = ["indices", "hci", "counter", "serpentine", "stack", "array", "mosaic", "quilt", "eslf"]
STORES += ["indices", "counter", *SLIPS]
OTHERS = ["album", "repeats", "focus", "exposure", "still", "moving", "shaky", "zoom"]
AXES = [(0, 1, 2, 3, 4), (0, 2, 1, 3, 4), (2, 0, 3, 1, 4), (2, 3, 4, 0, 1), (0, 1, 4, 2, 3)]


def write_light_field(folder, seed, photos=(), shapes=SHAPES, grids=GRIDS):
    """Returns the path to open, a description, and the views and valid views to expect."""
    rng = np.random.default_rng([seed, 0])
    store = STORES[seed % len(STORES)]
    if store in ("serpentine", "eslf", *SLIPS):
        grids = [grid for grid in grids if min(grid) > 2]
    grid = (1, 12) if store == "quilt" else _pick(rng, grids)
    shape = _pick(rng, shapes)
    depth = min(log_uniform(rng, 0.15, 8), min(shape) / 3 / max(grid))
    depth = min(depth, 2) if store == "eslf" else depth
    far = depth * rng.uniform(-1, 0.5)
    span = (depth / 2, depth / 2 + 1e-3) if rng.random() < 0.08 else (far, far + depth)
    stage = random_stage(rng, shape, span, photos, reach=max(grid) // 2)
    offsets = np.argwhere(np.ones(grid)) - np.array(grid) // 2
    pictures = np.array([stage.render(tuple(offset), samples=2) for offset in offsets])
    if rng.random() < 0.3:  # vignetting, and cameras that differ
        falloff = 0.25 * np.square(offsets).sum(axis=1) / np.square(offsets).sum(axis=1).max()
        pictures *= rng.normal(1 - falloff, 0.015, (3, len(offsets))).T[:, None, None]
    noise = _pick(rng, [0, 1, 2, 5, 10])
    views = _noisy(rng, pictures, noise).reshape(*grid, *shape, 3)
    path, valid = _store(rng, folder, views, store)
    return path, f"{store} {grid} {shape} {span[0]:.2f}..{span[1]:.2f} ±{noise}", views, valid


def _store(rng, folder, views, store):
    grid, valid = views.shape[:2], np.ones(views.shape[:2], bool)
    folder.mkdir(parents=True)
    if store in ("stack", "array"):
        stack = views.reshape(-1, *views.shape[2:])
        stack = stack.transpose(_pick(rng, [(0, 1, 2, 3), (0, 3, 1, 2), (1, 2, 3, 0)]))
        np.save(folder / "a.npy", stack if store == "stack" else views.transpose(_pick(rng, AXES)))
        return folder / "a.npy", valid
    if store in ("mosaic", "quilt", "eslf"):
        tiles = views.reshape(4, 3, *views.shape[2:])[::-1] if store == "quilt" else views
        picture = interleaved(views) if store == "eslf" else tiled(tiles)
        return write_picture(folder / "a.png", picture), valid
    shots = [(r, grid[1] - 1 - c if r % 2 and store == "serpentine" else c) for r, c in _all(grid)]
    slip, first = int(rng.integers(len(shots))), int(rng.integers(1, 9000))
    if store == "doubled":
        shots.insert(slip, shots[slip])
    if store in ("skipped", "lost"):
        valid[shots[slip]] = False
    if store == "skipped":
        del shots[slip]
    suffix = _pick(rng, [".png", ".jpg"])
    for n, view in enumerate(shots):
        number = (9998 - min(slip, len(shots) - 2) + n) % 9999 + 1
        name = {
            "indices": f"view_{view[0]}_{view[1]}",
            "hci": f"input_Cam{n:03}",
            "wrapped": f"IMG_{number:04}",
        }.get(store, f"DSC{first + n:04}")
        if valid[view]:
            again = n and shots[n - 1] == view
            file = folder / (name + suffix)
            write_picture(file, _noisy(rng, views[view] / 255, 1) if again else views[view])
            views[view] = views[view] if again else read_image(file)
    return folder, valid


def write_other_set(folder, seed, photos=(), shapes=SHAPES[1:]):
    """Returns the path to open and a description, whose first word is the kind."""
    rng = np.random.default_rng([seed, 1])
    kind, shape = OTHERS[seed % len(OTHERS)], _pick(rng, shapes)
    grid = _pick(rng, [(1, 3), (1, 5), (1, 7), (3, 3), (3, 4), (4, 4), (5, 5)])
    count = grid[0] * grid[1]

    def subject():
        if len(photos) and rng.random() < 0.6:
            photo = _pick(rng, photos)
            share = rng.uniform(0.5, 1)
            crop = photo[: int(share * photo.shape[0]), -int(share * photo.shape[1]) :]
            return linear_to_srgb(cv2.resize(crop, shape[::-1], interpolation=cv2.INTER_AREA))
        return random_stage(rng, shape, photos=photos).render((0, 0), samples=2)

    times = np.linspace(-1, 1, count)
    if kind == "album":
        pictures = [subject() for _ in times]
    elif kind == "repeats":
        subjects = [subject() for _ in range(count // 3 + 1)]
        pictures = [_shaken(rng, subjects[(n + 1) // 3], 1) for n in range(count)]
    elif kind == "focus":
        pictures = _focal_stack(rng, random_stage(rng, shape, (-1, 1), photos), times)
    elif kind == "exposure":
        light, stops = srgb_to_linear(subject()), rng.uniform(1, 3)
        order = rng.permutation(times) if rng.random() < 0.3 else times
        pictures = [linear_to_srgb((light * 2 ** (stops * t)).clip(0, 1)) for t in order]
    elif kind == "still":
        pictures = subject() * rng.normal(1, 0.01, (count, 1, 1, 1))
    elif kind == "moving":
        pictures = _passers_by(rng, subject(), subject(), times)
    elif kind == "shaky":
        stage = random_stage(rng, shape, photos=photos, reach=max(grid) // 2)
        shake = rng.uniform(0.01, 0.03) * max(shape)
        offsets = np.argwhere(np.ones(grid)) - np.array(grid) // 2
        pictures = [_shaken(rng, stage.render(tuple(o), samples=2), shake) for o in offsets]
    else:
        picture, zoom, turn = subject(), rng.uniform(0.04, 0.2), rng.normal(0, 3)
        pictures = [_moved(picture, (0, 0), turn * t, 1 + zoom * (t + 1)) for t in times]
    noise = _pick(rng, [0, 1, 2, 5])
    pictures = _noisy(rng, np.array(pictures), noise)
    # Names that state a grid are believed where nothing moves, so those sets get none.
    stated = kind not in ("still", "moving") and grid[0] > 1
    store = _pick(rng, ["counter", "counter", "stack", "indices" if stated else "counter"])
    path, _ = _store(rng, folder, pictures.reshape(*grid, *shape, 3), store)
    return path, f"{kind} {store} {grid} {shape} ±{noise}"


def _focal_stack(rng, stage, times):
    sharp, blur = stage.render((0, 0), samples=2), rng.uniform(0.005, 0.02) * max(stage.rig.shape)
    levels = np.array([cv2.GaussianBlur(sharp, (0, 0), 1e-3 + blur * n / 4) for n in range(9)])
    breathing = _pick(rng, [0, 0.01])
    pictures = []
    for time in times:
        level = 4 * abs(stage.disparity - time)
        weights = (1 - abs(level - np.arange(9)[:, None, None])).clip(0)
        picture = (weights[..., None] * levels).sum(axis=0).astype(np.float32)
        pictures.append(_moved(picture, (0, 0), 0, 1 + breathing * (time + 1)))
    return pictures


def _passers_by(rng, background, texture, times):
    pictures, size = np.repeat(background[None], len(times), 0), np.array(background.shape[1::-1])
    y, x = np.indices(background.shape[:2])
    for _ in range(rng.integers(1, 4)):
        start, radius = rng.uniform(0.2, 0.8, 2) * size, rng.uniform(0.06, 0.2) * size.min()
        velocity, bend = rng.normal(0, 0.15, 2) * size, rng.normal(0, 0.05, 2) * size
        for picture, time in zip(pictures, times, strict=True):
            shift = velocity * time + bend * time**2 * (radius > 0.1 * size.min())
            inside = np.hypot(x - start[0] - shift[0], y - start[1] - shift[1]) < radius
            picture[inside] = _moved(texture, shift)[inside]
    return pictures


def _shaken(rng, picture, pixels):
    return _moved(picture, rng.normal(0, pixels, 2), rng.normal(0, 0.15 * pixels))


def _moved(picture, shift, degrees=0, scale=1):
    height, width = picture.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    matrix[:, 2] += shift
    return cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _noisy(rng, pictures, levels):
    noise = rng.standard_normal(pictures.shape, np.float32) * (levels / 255)
    return to_integer((pictures + noise).astype(np.float32))


def _pick(rng, options):
    return options[rng.integers(len(options))]


def _all(grid):
    return list(np.ndindex(grid))


def misjudged_light_field(path, views, valid):
    """What is wrong, or "". Any swap or mirroring of the right grid is right."""
    try:
        lf = formats.load(path)
    except FileError as error:
        return error.cause
    for orientation in ORIENTATIONS:
        turned, kept = (formats.turn_grid(grid, orientation) for grid in (views, valid))
        if turned.shape == lf.views.shape and (kept == lf.valid).all():
            same = (turned == lf.views).all(axis=(2, 3, 4))[kept]
            # Either shot of a doubled view will do.
            if (~same).sum() <= 1 and abs(turned[kept] - lf.views[kept].astype(int)).max() < 40:
                return ""
    return f"opens as {lf}, {lf.valid.sum()} valid"


def refusal(path):
    """The cause for which `path` is refused, or ""."""
    try:
        formats.load(path)
    except FileError as error:
        return error.cause
    return ""


def read_photos(folder):
    files = sorted(Path(folder).iterdir())
    return [srgb_to_linear(read_image(file) / np.float32(255)) for file in files]


def main(folder, first, count, photo_folder=None):
    photos = read_photos(photo_folder) if photo_folder else []
    wrong = Counter()
    for seed in range(int(first), int(first) + int(count)):
        stored = Path(folder, f"{seed}.npz")
        if not stored.exists():
            path, name, views, valid = write_light_field(Path(folder, f"field{seed}"), seed, photos)
            other = write_other_set(Path(folder, f"other{seed}"), seed, photos)
            np.savez(stored, views=views, valid=valid, texts=[*map(str, (path, name, *other))])
        with np.load(stored) as case:
            path, name, other, other_name = case["texts"]
            fault = misjudged_light_field(path, case["views"], case["valid"])
        if fault:
            wrong["light fields"] += 1
            print(seed, name, fault)
        if not refusal(other):
            wrong["other sets"] += 1
            print(seed, other_name, "opens")
    print(f"Judged wrongly, of {count} each: {dict(wrong)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
