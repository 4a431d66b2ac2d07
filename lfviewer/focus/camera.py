"""The virtual camera's controls."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from lfviewer.errors import InputError, check_range

if TYPE_CHECKING:
    import numpy as np

Engine = Literal["refocusnet", "all-views", "detail"]
ENGINE_NAMES: dict[Engine, str] = {
    "refocusnet": "RefocusNet",
    "all-views": "All views",
    "detail": "Detail",
}
SCALES = (1, 2, 4)
MOST_PIXELS = 100_000_000
"""Of an enlarged picture."""
MAX_APERTURE = 4.0
MAX_BLADES = 12
MAX_DISPARITY = 1000.0


@dataclass(frozen=True)
class Camera:
    """Everything that decides one refocused picture. Pairs are (vertical, horizontal)."""

    focus: float = 0.0
    """The disparity that comes out sharp, in the middle of the picture."""
    engine: Engine = "refocusnet"
    """The engine to use where it can serve the other controls."""
    aperture: float = 1.0
    """From 0, a pinhole, through 1, the largest disc of valid views, to 4 times as wide."""
    blades: int = 0
    """Sides of a polygonal aperture, or 0 for a round one."""
    viewpoint: tuple[float, float] = (0.0, 0.0)
    """(Δrow, Δcol) from the centre view, in view steps. It stops at the edge of the grid."""
    tilt: tuple[float, float] = (0.0, 0.0)
    """How much nearer the focus is at the bottom edge, and at the right edge, than mid-picture."""
    depth_of_field: float = 0.0
    """Width of the range of disparities, centred on the focus, that stays fully sharp."""
    all_in_focus: bool = False
    linear_light: bool = False
    """Average light rather than sRGB values, so that highlights bloom as they do in a lens."""
    scale: int = 1
    """The picture's size against a view's. Above 1, the engine is "detail"."""

    def __post_init__(self) -> None:
        if self.engine not in ENGINE_NAMES:
            raise InputError(
                f"engine must be one of {', '.join(ENGINE_NAMES)}, not {self.engine!r}"
            )
        if self.scale not in SCALES:
            raise InputError(f"scale must be 1, 2 or 4, not {self.scale}")
        vars(self).update(scale=int(self.scale), engine="detail" if self.scale > 1 else self.engine)
        if self.blades not in (0, *range(3, MAX_BLADES + 1)):
            raise InputError(f"blades must be 0 (round) or 3 to {MAX_BLADES}, not {self.blades}")
        check_range("focus", self.focus, -MAX_DISPARITY, MAX_DISPARITY)
        check_range("aperture", self.aperture, 0, MAX_APERTURE)
        check_range("depth of field", self.depth_of_field, 0, MAX_DISPARITY)
        object.__setattr__(self, "focus", float(self.focus))
        for name in ("viewpoint", "tilt"):
            pair = tuple(getattr(self, name))
            if len(pair) != 2:
                raise InputError(f"{name} must be a (vertical, horizontal) pair, not {pair}")
            for value in pair:
                check_range(name, value, -MAX_DISPARITY, MAX_DISPARITY)
            object.__setattr__(self, name, (float(pair[0]), float(pair[1])))

    @property
    def quick(self) -> "Camera":
        """What stands in for it while a control moves, since the detail engine cannot keep pace."""
        return replace(self, engine="refocusnet", scale=1) if self.engine == "detail" else self

    def focus_at(self, y: "np.ndarray", x: "np.ndarray", shape: tuple[int, ...]) -> "np.ndarray":
        """The disparity in focus at these pixels of a picture of `shape`."""
        down, across = (2 * y + 1) / shape[0] - 1, (2 * x + 1) / shape[1] - 1
        return self.focus + self.tilt[0] * down + self.tilt[1] * across

    @property
    def network_obstacle(self) -> str:
        """Why RefocusNet cannot serve these controls, or "" if it can."""
        beyond_the_network = {
            "all-in-focus": self.all_in_focus,
            "a smaller aperture": self.aperture < 1,
            "a wider aperture": self.aperture > 1,
            "a polygonal aperture": self.blades,
            "a moved viewpoint": any(self.viewpoint),
            "a tilted focus plane": any(self.tilt),
            "a widened depth of field": self.depth_of_field,
            "linear light": self.linear_light,
        }
        control = next((name for name, used in beyond_the_network.items() if used), None)
        return f"RefocusNet cannot render {control}" if control else ""
