"""What the user has changed, as plain values that suit any light field."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from lfviewer.errors import InputError, check_range
from lfviewer.geometry.depth_map import DepthRange

LIMITS = {
    "exposure": (-5.0, 5.0),
    "temperature": (-1.0, 1.0),
    "tint": (-1.0, 1.0),
    "contrast": (-1.0, 1.0),
    "saturation": (-1.0, 1.0),
    "highlights": (-1.0, 1.0),
    "shadows": (-1.0, 1.0),
    "hue": (-180.0, 180.0),
    "fill": (0.0, 1.0),
    "straighten": (-45.0, 45.0),
    "scale": (0.01, 4.0),
    "zero_plane": (-1000.0, 1000.0),
}
"""The lowest and highest value of each number, by its field's name."""

Colour = tuple[float, float, float]
Crop = tuple[float, float, float, float]
WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)


def _check_limits(values: object) -> None:
    for name, value in vars(values).items():
        if name in LIMITS:
            check_range(name, value, *LIMITS[name])


@dataclass(frozen=True)
class Tone:
    """Exposure is in stops, and hue in degrees from red towards yellow.

    Above 0 the rest are warmer, more magenta, harder, more colourful and brighter.
    """

    exposure: float = 0.0
    temperature: float = 0.0
    tint: float = 0.0
    contrast: float = 0.0
    saturation: float = 0.0
    highlights: float = 0.0
    shadows: float = 0.0
    hue: float = 0.0
    fill: float = 0.0
    """How far all is tinted with `fill_colour`, which middle grey becomes. Shading stays."""
    fill_colour: Colour = (0.2, 0.45, 0.95)

    def __post_init__(self) -> None:
        _check_limits(self)
        if len(self.fill_colour) != 3 or not all(0 <= part <= 1 for part in self.fill_colour):
            raise InputError(f"a colour is (red, green, blue) in 0 to 1, not {self.fill_colour}")
        vars(self)["fill_colour"] = tuple(map(float, self.fill_colour))

    def since(self, earlier: "Tone") -> "Tone":
        """What takes a picture that has the `earlier` tone on to this one."""
        change = {n: value - vars(earlier)[n] for n, value in vars(self).items() if n in LIMITS}
        if self.fill and self.fill_colour != earlier.fill_colour:
            change["fill"] = self.fill
        elif change["fill"]:  # colour that is lost cannot be brought back
            change["fill"] = max(change["fill"], 0) / max(1 - earlier.fill, 1e-6)
        if change["fill"]:
            change["fill_colour"] = self.fill_colour
        if change["saturation"] < 0:  # so that −1 is still grey
            change["saturation"] /= 1 + earlier.saturation
        between = Tone()
        vars(between).update(change)  # a difference may pass the limits of a setting
        return between


NEUTRAL = Tone()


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
        DepthRange(self.far, self.near, self.softness)  # refuses what is no range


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
    crop: Crop = WHOLE_PICTURE
    """(left, top, right, bottom), as fractions of the frame that the edits above leave."""
    scale: float = 1.0
    tone: Tone = field(default_factory=Tone)
    zones: tuple[Zone, ...] = ()

    def __post_init__(self) -> None:
        _check_limits(self)
        for name in ("grid", "grid_shift", "crop", "zones"):  # a list would be no cache key
            if (values := getattr(self, name)) is not None:
                vars(self)[name] = tuple(values)
        left, top, right, bottom = self.crop
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise InputError(f"a crop is (left, top, right, bottom) within 0 to 1, not {self.crop}")
        if self.quarter_turns not in range(4):
            raise InputError(f"quarter_turns must be 0, 1, 2 or 3, not {self.quarter_turns}")
        if self.grid is not None and min(self.grid) < 1:
            raise InputError(f"an angular crop keeps at least one row and column, not {self.grid}")

    @cached_property
    def frame(self) -> "Edits":
        """Only the edits that move pixels."""
        return replace(self, even_out=False, tone=NEUTRAL, zones=())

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

    def rotated(self, degrees: float) -> "Edits":
        """These edits turned further clockwise by any angle."""
        check_range("rotate", degrees, -360, 360)
        quarters, rest = divmod(self.straighten + degrees + 45, 90)
        turned = replace(self.turned(int(quarters)), straighten=round(rest - 45, 9))
        return turned if degrees else self

    def edited_disparity(self, source_disparity: float) -> float:
        return (source_disparity - self.zero_plane) * self.scale

    def source_disparity(self, edited_disparity: float) -> float:
        return edited_disparity / self.scale + self.zero_plane
