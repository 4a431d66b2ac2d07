"""How much work each quality does, which is the same on every machine, and how long it takes."""

import math
from dataclasses import dataclass
from time import perf_counter

from lfviewer.lightfield import LightField
from lfviewer.style.options import Quality, StyleOptions

Shape = tuple[int, int]

_COARSEST_SIDE = 170
_REFERENCE_SIDE = 512
_FINE_SIDE = 362
_SKETCH_STEPS = 10
_MOST_STEPS = 6  # times those at the reference side

# Multiply-adds for a pixel, forwards and back, through VGG-16 up to the start of each block.
_EVALUATION_COST = {3: 2 * 112_000, 4: 2 * 205_000, 5: 2 * 288_000}
_VGG19_FACTOR = {3: 1.0, 4: 1.18, 5: 1.26}
_NETWORK_COST = 100_000  # its narrow layers run at under half VGG's pace

SECONDS_PER_DRAWN_PIXEL = 2.5e-7
"""A guess, used until a view has been drawn."""

_LEAST_RECORDS = 3


@dataclass(frozen=True)
class _Budget:
    steps: int
    """For a picture of the reference side. One of half the side gets twice as many."""
    fine_blocks: int
    """Blocks of VGG used on large pictures, whose coarser levels have matched the deep ones."""
    hidden_steps: int
    slow_steps: int


_BUDGETS: dict[Quality, _Budget] = {
    "draft": _Budget(steps=7, fine_blocks=3, hidden_steps=6, slow_steps=50),
    "standard": _Budget(steps=32, fine_blocks=4, hidden_steps=20, slow_steps=200),
    "best": _Budget(steps=120, fine_blocks=5, hidden_steps=60, slow_steps=900),
}


@dataclass(frozen=True)
class Level:
    """Up to `steps` of the optimiser on a picture reduced to `shape`, through `blocks` of VGG."""

    shape: Shape
    steps: int
    blocks: int = 5


@dataclass(frozen=True)
class Work:
    multiply_adds: float = 0
    drawn_pixels: float = 0


NO_WORK = Work()


def centre_levels(shape: Shape, quality: Quality) -> list[Level]:
    """Coarse to fine, each twice the size of the one before."""
    budget = _BUDGETS[quality]
    side = math.sqrt(shape[0] * shape[1])
    steps = round(budget.steps * min(max(_REFERENCE_SIDE / side, 1), _MOST_STEPS))
    if side <= _COARSEST_SIDE:
        return [Level(shape, steps)]
    level = Level(shape, steps, budget.fine_blocks if side > _FINE_SIDE else 4)
    return [*centre_levels(((shape[0] + 1) // 2, (shape[1] + 1) // 2), quality), level]


def sketch_level(shape: Shape) -> Level:
    """A first coarse pass, which every view shows before depth is known."""
    return Level(centre_levels(shape, "draft")[0].shape, _SKETCH_STEPS)


def hidden_level(shape: Shape, quality: Quality) -> Level:
    """Hidden surfaces are narrow strips, too small for VGG's deep blocks."""
    return Level(shape, _BUDGETS[quality].hidden_steps, blocks=3)


def slow_level(shape: Shape, options: StyleOptions) -> Level:
    return Level(shape, options.evaluations or _BUDGETS[options.quality].slow_steps)


def evaluation_cost(pixels: int, blocks: int, options: StyleOptions) -> float:
    factor = _VGG19_FACTOR[blocks] if options.vgg == "vgg19" else 1
    return pixels * _EVALUATION_COST[blocks] * factor


def level_cost(level: Level, options: StyleOptions) -> float:
    return level.steps * evaluation_cost(math.prod(level.shape), level.blocks, options)


def network_cost(shape: Shape, options: StyleOptions) -> float:
    return math.prod(shape) / options.stroke_size**2 * _NETWORK_COST


def passes(options: StyleOptions) -> int:
    return options.passes if options.method in ("snake", "spiral") else 1


def planned_work(lf: LightField, options: StyleOptions) -> Work:
    """The most that a stylisation does. It does less where the loss converges early."""
    shape, views = lf.view_shape, int(lf.valid.sum())
    pixels = views * math.prod(shape)
    if options.method == "network":
        return Work(views * network_cost(shape, options))
    if options.method != "centre-out":
        return Work(views * passes(options) * level_cost(slow_level(shape, options), options))
    quality = options.quality
    levels = [sketch_level(shape), *centre_levels(shape, quality), hidden_level(shape, quality)]
    return Work(sum(level_cost(level, options) for level in levels), pixels)


class Eta:
    """How long the rest of a stylisation will take, judged by the work timed so far."""

    def __init__(self, planned: Work) -> None:
        self._left = [planned.multiply_adds, planned.drawn_pixels]
        self._done = [0.0, 1.0]
        self._seconds = [0.0, SECONDS_PER_DRAWN_PIXEL]
        self._elapsed = self._fraction = 0.0
        self._records = 0
        self.resume()

    def resume(self) -> None:
        self._since = perf_counter()

    def tick(self, work: Work) -> None:
        """Charge the time since `resume` to `work`."""
        seconds = perf_counter() - self._since
        self._elapsed += seconds
        self._records += work.multiply_adds > 0
        for kind, amount in enumerate((work.multiply_adds, work.drawn_pixels)):
            if amount:
                self._left[kind] -= amount
                self._done[kind] += amount
                self._seconds[kind] += seconds

    def skip(self, multiply_adds: float) -> None:
        """Drop work that convergence or an earlier run has made needless."""
        self._left[0] -= multiply_adds

    def leave(self, multiply_adds: float) -> None:
        """Correct the plan: so much optimisation remains."""
        self._left[0] = multiply_adds

    def seconds_left(self) -> float | None:
        if self._records < _LEAST_RECORDS:
            return None
        kinds = zip(self._left, self._seconds, self._done, strict=True)
        return sum(max(left, 0) * seconds / done for left, seconds, done in kinds)

    def fraction(self, done: bool) -> float:
        """The share of the time that has passed. It never falls."""
        left = 0 if done else self.seconds_left()
        if left is not None:
            self._fraction = max(self._fraction, self._elapsed / (self._elapsed + left))
        return self._fraction
