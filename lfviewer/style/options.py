"""What the user chooses about a stylisation."""

from dataclasses import dataclass
from typing import Literal, get_args

from lfviewer.errors import InputError, check_range

Method = Literal["centre-out", "centre-out-full", "independent", "snake", "spiral", "network"]
Quality = Literal["draft", "standard", "best"]
Vgg = Literal["vgg16", "vgg19"]

METHODS: dict[Method, str] = {
    "centre-out": "Paints the centre, then only what each ring of views sees anew",
    "centre-out-full": "Optimises every view in full, ring after ring (slow)",
    "independent": "Paints each view by itself, and so flickers (slow)",
    "snake": "Paints the views like the frames of a video, row by row (slow)",
    "spiral": "Paints the views like the frames of a video, spiralling outwards (slow)",
    "network": "Applies a trained style network in one pass",
}
QUALITIES: tuple[Quality, ...] = get_args(Quality)
VGGS: tuple[Vgg, ...] = get_args(Vgg)
STRENGTH_RANGE = (0.0, 2.0)
STROKE_SIZE_RANGE = (0.25, 3.0)

NETWORK_STEPS = 1000
NETWORK_DEPTH_WEIGHT = 0.25
"""With the steps above, the defaults for training a style network."""


@dataclass(frozen=True)
class StyleOptions:
    """Plain values only, so that they can be stored as JSON.

    Strength up to 1, `keep_colours` and `depth_range` are settings of the painting's layer.
    """

    method: Method = "centre-out"
    quality: Quality = "standard"
    strength: float = 1.0
    """Below 1 the photograph shows through; above 1 the painting follows it more loosely."""
    stroke_size: float = 1.0
    """At 1 the painting is scaled to the area of a view."""
    keep_colours: bool = False
    depth_range: tuple[float, float] | None = None
    """Paint only between these disparities (far, near)."""
    seed: int = 0
    passes: int = 1
    """Times that `snake` and `spiral` go over the views."""
    evaluations: int | None = None
    """Most loss evaluations for a view in the slow methods, in place of the quality's."""
    vgg: Vgg = "vgg16"
    vgg_file: str | None = None
    """VGG weights to use in place of the model hub's."""

    def __post_init__(self) -> None:
        _check_choice("method", self.method, tuple(METHODS))
        _check_choice("quality", self.quality, QUALITIES)
        _check_choice("vgg", self.vgg, VGGS)
        check_range("strength", self.strength, *STRENGTH_RANGE)
        check_range("stroke size", self.stroke_size, *STROKE_SIZE_RANGE)
        check_range("seed", self.seed, 0, 2**32 - 1)
        check_range("passes", self.passes, 1, 100)
        if self.evaluations is not None:
            check_range("evaluations", self.evaluations, 1, 100_000)
        if self.depth_range is not None:
            if len(self.depth_range) != 2 or not self.depth_range[0] <= self.depth_range[1]:
                raise InputError(f"depth range must be (far, near), not {self.depth_range}")
            vars(self)["depth_range"] = tuple(map(float, self.depth_range))


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
