"""A measurement beside its baseline, and how times are taken."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter

_HIGHER_IS_BETTER = ("dB", "fps", "SSIM", "IoU")


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    baseline_name: str = ""
    baseline: float | None = None

    @property
    def advantage(self) -> str:
        """How the value compares with the baseline, in words."""
        if self.baseline is None or not self.value:
            return ""
        if self.unit in ("s", "ms"):
            ratio = self.baseline / self.value
            return f"{ratio:.1f}× faster" if ratio >= 1 else f"{1 / ratio:.1f}× slower"
        gain = self.value - self.baseline
        better = gain >= 0 if self.unit in _HIGHER_IS_BETTER else gain <= 0
        return f"{abs(gain):.3g} {self.unit} {'better' if better else 'worse'}"


def seconds(work: Callable[[], object], budget: float = 1.0, warm_up: bool = True) -> float:
    """The median time of as many runs of `work` as start within `budget` seconds."""
    if warm_up:
        work()
    times: list[float] = []
    while not times or sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)
