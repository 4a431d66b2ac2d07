"""The decoder against the simulated camera's truth: `python -m tests.formats.lytro.scores`."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lfviewer.formats.lytro import decode_job
from lfviewer.formats.lytro.colour import rolled_off
from lfviewer.jobs import finish
from lfviewer.pixels import linear_to_srgb, srgb_to_linear, to_float
from tests.formats.lytro.camera import Camera
from tests.formats.lytro.containers import GAINS, MODELS

MID_TONES = 0.6
"""An exposure that keeps the whole scene under the shoulder."""

_BORDER = np.s_[2:-2, 2:-2]


@dataclass(frozen=True)
class RampCamera(Camera):
    """It looks at a `tint` that brightens from 0 on the left to 1 on the right."""

    tint: tuple[float, float, float] = (1, 1, 1)

    def scene(self, along, across, d_col, d_row):
        return linear_to_srgb((along / self.shape[1] + 0.5)[..., None] * np.float32(self.tint))


def decoded(camera, has_white):
    with TemporaryDirectory() as folder:
        path = Path(folder, "home/photos/2015/trip/a.lfr")
        path.parent.mkdir(parents=True)
        path.write_bytes(camera.file(camera.packed_white if has_white else None))
        return finish(decode_job(path))


def developed(truth):
    """A true view under the decoder's shoulder."""
    return linear_to_srgb(rolled_off(srgb_to_linear(truth), max(GAINS.values())))


def central_and_outer_psnr(lf, camera):
    """Of the views within 0.22 lenslets of the centre, and of those beyond 0.35."""
    offsets = np.argwhere(lf.valid) - lf.centre
    radii = np.hypot(*offsets.T) / camera.pitch

    def psnr(chosen):
        errors = [
            to_float(lf.views[*(offset + lf.centre)]) - developed(camera.true_view(*offset))
            for offset in chosen
        ]
        return -10 * np.log10(np.mean([error[_BORDER] ** 2 for error in errors]))

    return psnr(offsets[radii < 0.22]), psnr(offsets[radii > 0.35])


def mid_tone_scores(model, has_white, **settings):
    # Without a white image, the main lens's dark corners are not meant to be corrected.
    camera = Camera(model, falloff=0.3 * has_white, exposure=MID_TONES, **settings)
    return central_and_outer_psnr(decoded(camera, has_white), camera)


if __name__ == "__main__":
    print("Central / outer views: read noise alone, 4000 photons, 500 photons")
    for model, has_white in product(MODELS, (True, False)):
        scores = (mid_tone_scores(model, has_white, photons=n) for n in (np.inf, 4000, 500))
        cells = ("{:.1f} / {:.1f}".format(*pair) for pair in scores)
        print(model, "with" if has_white else "without", *cells, sep=" | ")
    for exposure in (2, 4):
        camera = Camera(exposure=exposure, photons=4000)
        lf = decoded(camera, True)
        scores, blank = central_and_outer_psnr(lf, camera), (lf.views[lf.centre] > 65400).mean()
        print("Exposure {}: {:.1f} / {:.1f}, {:.1%} white".format(exposure, *scores, blank))
