"""Stylisations, finished or under way."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    from lfviewer.editing.project import Stylisation


@dataclass(frozen=True, eq=False)
class Result:
    """A stylisation as a light field, which is a new object whenever its pixels have changed."""

    stylisation: "Stylisation"
    lf: LightField
    serial: int = field(default_factory=count().__next__)

    @property
    def name(self) -> str:
        options = self.stylisation.options
        return f"{Path(self.stylisation.style).stem}, {options.method}, {options.quality}"

    @property
    def is_complete(self) -> bool:
        return bool(self.stylisation.finished[self.lf.valid].all())


@dataclass(frozen=True)
class Run:
    """A stylisation or a training that is under way."""

    stage: str
    seconds_left: float | None = None
