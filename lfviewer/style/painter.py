"""One painting, and the means to apply it to a picture."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from lfviewer.jobs import Job
from lfviewer.style import pictures
from lfviewer.style.descent import Descent
from lfviewer.style.losses import Grams
from lfviewer.style.objective import Objective, Window, build_patches, measure_grams, tiles
from lfviewer.style.run import StyleRun
from lfviewer.style.schedule import Level, Work, evaluation_cost
from lfviewer.style.vgg import VggFeatures

# By the blocks in use. A shallow content layer holds the photograph's detail more tightly.
_CONTENT_WEIGHTS = {3: 0.04, 4: 0.06, 5: 0.09}


class Painter:
    def __init__(self, run: StyleRun, painting: np.ndarray, vgg: VggFeatures) -> None:
        self.run, self.device, self._vgg = run, vgg.device, vgg
        lf = run.original
        photograph = lf.views[lf.reference_view]
        self.painting = painting
        self.fidelity = 1 / run.options.strength**2
        self._transfer = pictures.colour_transfer(photograph, painting)
        self._grams: dict[tuple[int, int], Grams] = {}

    def recoloured(self, picture: np.ndarray) -> np.ndarray:
        """Part of the light field in the painting's palette."""
        return pictures.recoloured(picture, self._transfer)

    def tensor(self, picture: np.ndarray) -> Tensor:
        return pictures.to_tensor(picture, self.device)

    def mask(self, weights: np.ndarray) -> Tensor:
        return self.tensor(weights[..., None].astype(np.float32))

    def rng(self, *task: int) -> np.random.Generator:
        """Random numbers of a task's own, so that a resumed run draws the same ones."""
        return np.random.default_rng([self.run.options.seed, *task])

    def objective(
        self,
        level: Level,
        start: Tensor,
        content: Tensor,
        stage: str,
        groups: Sequence[Sequence[Window]] | None = None,
    ) -> Job[Objective]:
        """The objective of `groups` of windows, or of the whole picture."""
        style = yield from self.run.follow(self._style(level), stage)
        groups = groups or tiles((start.shape[2], start.shape[3]))
        building = build_patches(self._vgg, groups, start, content, style)
        patches = yield from self.run.follow(building, stage)
        weight = _CONTENT_WEIGHTS[level.blocks] * self.fidelity
        return Objective(self._vgg, weight, patches)

    def step(self, descent: Descent, level: Level, stage: str) -> Job[None]:
        """One step of `descent`, reported after each evaluation."""
        cost = evaluation_cost(math.prod(level.shape), level.blocks, self.run.options)
        planned = descent.steps_left - 1
        for loss in descent.step():
            yield from self.run.report(stage, loss, Work(cost / descent.evaluations_per_step))
        self.run.eta.skip(cost * (planned - descent.steps_left))

    def _style(self, level: Level) -> Job[Grams]:
        area = math.prod(level.shape)
        if (area, level.blocks) not in self._grams:
            scaled = pictures.scaled_to_area(self.painting, area * self.run.options.stroke_size**2)
            grams = yield from measure_grams(self._vgg, self.tensor(scaled), level.blocks)
            self._grams[area, level.blocks] = grams
        return self._grams[area, level.blocks]
