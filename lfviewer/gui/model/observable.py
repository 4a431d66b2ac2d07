"""Values that tell their watchers when they change, with no Qt involved."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

Watcher = Callable[[], object]


@dataclass(frozen=True)
class Binding:
    """One value that a control shows and sets, wherever it is kept."""

    get: Callable[[], Any]
    set: Callable[[Any], None]
    watch: Callable[[Watcher], None]

    def follow(self, show: Callable[[Any], object]) -> None:
        """Call `show` with the value now, and whenever it may have changed."""
        self.watch(lambda: show(self.get()))
        show(self.get())

    def through(self, read: Callable[[Any], Any], write: Callable[[Any, Any], Any]) -> "Binding":
        """A part or another form of the value. `write(whole, part)` gives the new whole."""

        def set_part(part: Any) -> None:
            if part != read(self.get()):
                self.set(write(self.get(), part))

        return Binding(lambda: read(self.get()), set_part, self.watch)

    def field(self, name: str) -> "Binding":
        """One field of a frozen dataclass."""
        return self.through(
            lambda whole: getattr(whole, name), lambda whole, part: replace(whole, **{name: part})
        )

    def item(self, index: int) -> "Binding":
        """One item of a tuple."""
        return self.through(
            lambda whole: whole[index],
            lambda whole, part: (*whole[:index], part, *whole[index + 1 :]),
        )


@dataclass(eq=False)
class Observable:
    """A dataclass of immutable values, which only `change` replaces."""

    _watchers: list[tuple[set[str], Watcher]] = field(default_factory=list, init=False, repr=False)

    def change(self, **values: Any) -> None:
        """Set all the values, then call each of their watchers once."""
        changed = {name for name, value in values.items() if getattr(self, name) is not value}
        vars(self).update(values)
        for names, watcher in self._watchers:
            if names & changed:
                watcher()

    def watch(self, watcher: Watcher, *names: str) -> None:
        if unknown := set(names) - set(vars(self)):
            raise AttributeError(f"there is nothing to watch by the names {unknown}")
        self._watchers.append((set(names), watcher))

    def follow(self, watcher: Watcher, *names: str) -> None:
        """Call `watcher` now, and whenever one of the values changes."""
        self.watch(watcher, *names)
        watcher()

    def bind(self, name: str) -> Binding:
        return Binding(
            lambda: getattr(self, name),
            lambda value: self.change(**{name: value}),
            lambda watcher: self.watch(watcher, name),
        )
