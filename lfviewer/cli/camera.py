"""The camera's controls as options, declared once for every command that renders."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

from lfviewer.focus.camera import Camera, Engine

_Pair = tuple[float, float]
_OPTIONS: dict[str, Any] = {
    "engine": Annotated[Engine, Option(help="All views serve what RefocusNet cannot.")],
    "aperture": Annotated[float, Option(help="From 0, a pinhole, to 1.")],
    "blades": Annotated[int, Option(help="Sides of a polygonal aperture; 0 is round.")],
    "viewpoint": Annotated[
        _Pair, Option(metavar="DOWN RIGHT", help="View steps from the centre view.")
    ],
    "tilt": Annotated[
        _Pair, Option(metavar="BOTTOM RIGHT", help="How much nearer the focus is at these edges.")
    ],
    "depth_of_field": Annotated[float, Option(help="The range of disparity that stays sharp.")],
    "all_in_focus": Annotated[bool, Option("--all-in-focus", help="Make everything sharp.")],
    "linear_light": Annotated[
        bool, Option("--linear-light", help="Average in linear light, for bright bokeh.")
    ],
}
Command = Callable[..., None]


def with_camera(*left_out: str, **defaults: Any) -> Callable[[Command], Command]:
    """Replace a command's `camera` parameter by an option for each control but the focus."""
    default = Camera(**defaults)
    options = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(default, name), annotation=kind)
        for name, kind in _OPTIONS.items()
        if name not in left_out
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**arguments: Any) -> None:
            controls = {option.name: arguments.pop(option.name) for option in options}
            command(camera=Camera(**defaults | controls), **arguments)

        own = [p for p in signature(command).parameters.values() if p.name != "camera"]
        parameters = [*own, *options]
        vars(with_options)["__signature__"] = signature(command).replace(parameters=parameters)
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate
