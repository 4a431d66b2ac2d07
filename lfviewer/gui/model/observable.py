"""Values that tell their watchers when they change. Use them on the GUI thread only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Part = TypeVar("Part")
Watcher = Callable[[], object]

_batches: list[dict[Watcher, None]] = []


@dataclass(frozen=True, eq=False)
class Binding(Generic[T]):
    """One value that a control shows and sets, wherever it is kept. Call it to read it."""

    get: Callable[[], T]
    set: Callable[[T], None]
    watch: Callable[[Watcher], None]

    def __call__(self) -> T:
        return self.get()

    def follow(self, show: Callable[[T], object]) -> None:
        """Call `show` with the value now, and whenever it changes."""
        follow(lambda: show(self()), self)

    def through(
        self, read: Callable[[T], Part], write: Callable[[T, Part], T] = lambda whole, _: whole
    ) -> "Binding[Part]":
        """A part or another form of the value. `write(whole, part)` gives the new whole."""

        def set_part(part: Part) -> None:
            if part != read(self()):
                self.set(write(self(), part))

        def watch_part(watcher: Watcher) -> None:
            seen = [read(self())]

            def if_changed() -> None:
                if seen != (now := [read(self())]):
                    seen[:] = now
                    watcher()

            self.watch(if_changed)

        return Binding(lambda: read(self()), set_part, watch_part)

    def field(self, name: str) -> "Binding[Any]":
        """One field of a frozen dataclass."""
        return self.through(
            lambda whole: getattr(whole, name),
            lambda whole, part: replace(whole, **{name: part}),  # type: ignore[type-var]
        )

    def item(self: "Binding[Any]", index: int) -> "Binding[Any]":
        """One item of a tuple."""
        return self.through(
            lambda whole: whole[index],
            lambda whole, part: (*whole[:index], part, *whole[index + 1 :]),
        )


class Value(Binding[T]):
    """A binding that keeps an immutable value itself."""

    def __init__(self, first: T) -> None:
        held, watchers = [first], list[Watcher]()

        def set_value(new: T) -> None:
            if new is not held[0]:
                held[0] = new
                with together():
                    _batches[-1].update(dict.fromkeys(watchers))

        super().__init__(lambda: held[0], set_value, watchers.append)


@contextmanager
def together() -> Iterator[None]:
    """Watchers hear of the changes in this block at its end, so none sees half of them."""
    _batches.append({})
    try:
        yield
    finally:
        watchers = _batches.pop()
        if _batches:
            _batches[-1].update(watchers)
        else:
            for watcher in watchers:
                watcher()


def watch(watcher: Watcher, *values: Binding[Any]) -> None:
    for one in values:
        one.watch(watcher)


def follow(watcher: Watcher, *values: Binding[Any]) -> None:
    """Call `watcher` now, and whenever one of the values changes."""
    watch(watcher, *values)
    watcher()
