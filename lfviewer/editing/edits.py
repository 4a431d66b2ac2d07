"""What the user has changed, as plain values that suit any light field."""

import math
from dataclasses import dataclass, field, replace

from lfviewer.errors import InputError

LIMITS = {
    "exposure": (-5.0, 5.0),
    "temperature": (-1.0, 1.0),
    "tint": (-1.0, 1.0),
    "contrast": (-1.0, 1.0),
    "saturation": (-1.0, 1.0),
    "softness": (0.0, 100.0),
    "straighten": (-45.0, 45.0),
    "scale": (0.01, 4.0),
    "zero_plane": (-1000.0, 1000.0),
}
"""The lowest and highest value of each number, by its field's name."""

WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Tone:
    """Exposure in stops. Above 0 the rest are warmer, more magenta, harder and more colourful."""

    exposure: float = 0.0
    temperature: float = 0.0
    tint: float = 0.0
    contrast: float = 0.0
    saturation: float = 0.0

    def __post_init__(self) -> None:
        _check_limits(self)


@dataclass(frozen=True)
class Zone:
    """A tone for the surfaces from disparity `far` to `near`, fading out over `softness` beyond.

    These are disparities of the source, so that other edits never change what is selected.
    """

    far: float
    near: float
    tone: Tone = field(default_factory=Tone)
    softness: float = 0.1

    def __post_init__(self) -> None:
        _check_limits(self)
        if not -math.inf < self.far <= self.near < math.inf:
            raise InputError(f"a depth range runs from far to near, not {self.far} to {self.near}")


@dataclass(frozen=True)
class Edits:
    """Every edit of a light field, in the order in which they take effect."""

    even_out: bool = False
    """Match each view's brightness and colour to the centre view's."""
    quarter_turns: int = 0
    """Clockwise, 0 to 3. The grid turns with the pictures."""
    straighten: float = 0.0
    """Further degrees clockwise. The frame shrinks to leave no empty corners."""
    grid: tuple[int, int] | None = None
    """The angular crop: keep at most so many (rows, cols) of the turned grid."""
    grid_shift: tuple[int, int] = (0, 0)
    """(Δrow, Δcol) from the centre view to the middle of the angular crop."""
    zero_plane: float = 0.0
    """The source's disparity that becomes 0. The frame shrinks to what all views still cover."""
    crop: tuple[float, float, float, float] = WHOLE_PICTURE
    """(left, top, right, bottom), as fractions of the frame that the edits above leave."""
    scale: float = 1.0
    tone: Tone = field(default_factory=Tone)
    zones: tuple[Zone, ...] = ()

    def __post_init__(self) -> None:
        _check_limits(self)
        left, top, right, bottom = self.crop
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise InputError(f"a crop is (left, top, right, bottom) within 0 to 1, not {self.crop}")
        if self.quarter_turns not in range(4):
            raise InputError(f"quarter_turns must be 0, 1, 2 or 3, not {self.quarter_turns}")
        if self.grid is not None and min(self.grid) < 1:
            raise InputError(f"an angular crop keeps at least one row and column, not {self.grid}")

    @property
    def active_zones(self) -> list[Zone]:
        return [zone for zone in self.zones if zone.tone != Tone()]

    @property
    def needs_depth(self) -> bool:
        """Whether editing the whole light field takes the source's disparity map."""
        return bool(self.even_out or self.straighten or self.active_zones)

    def turned(self, quarters: int) -> "Edits":
        """These edits turned further clockwise, with both crops keeping what they hold."""
        edits = self
        for _ in range(quarters % 4):
            left, top, right, bottom = edits.crop
            edits = replace(
                edits,
                quarter_turns=(edits.quarter_turns + 1) % 4,
                crop=(round(1 - bottom, 9), left, round(1 - top, 9), right),
                grid=edits.grid and (edits.grid[1], edits.grid[0]),
                grid_shift=(edits.grid_shift[1], -edits.grid_shift[0]),
            )
        return edits

    def edited_disparity(self, source_disparity: float) -> float:
        return (source_disparity - self.zero_plane) * self.scale

    def source_disparity(self, edited_disparity: float) -> float:
        return edited_disparity / self.scale + self.zero_plane


def _check_limits(values: object) -> None:
    for name, value in vars(values).items():
        if name in LIMITS and not LIMITS[name][0] <= value <= LIMITS[name][1]:
            raise InputError(
                "{} must be from {:g} to {:g}, not {}".format(name, *LIMITS[name], value)
            )
