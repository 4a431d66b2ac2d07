"""How long the rest of a stylisation will take, judged by the work timed so far."""

from time import perf_counter

from lfviewer.style.schedule import Work

SECONDS_PER_DRAWN_PIXEL = 2.5e-7
"""A guess, used until a view has been drawn."""

_LEAST_RECORDS = 3


class Clock:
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
        """Strike out work that convergence or an earlier run has made needless."""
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
