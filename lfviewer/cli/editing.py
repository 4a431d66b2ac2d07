"""`edit`, `stylize`, `render` and `apply`: projects without the window."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lfviewer.cli.common import (
    Force,
    Inputs,
    Output,
    Source,
    describe_failure,
    option,
    run,
    with_inputs,
)
from lfviewer.cli.exports import write_export
from lfviewer.editing import PROJECT_SUFFIX, is_project
from lfviewer.errors import InputError, LfviewerError
from lfviewer.export import LIGHT_FIELD, PICTURE
from lfviewer.outputs import check_output
from lfviewer.style.options import Method, Quality, StyleOptions, Vgg

if TYPE_CHECKING:
    from lfviewer.pipeline import Pipeline

Views = Annotated[
    bool, option("Write all views into a picture file, not the camera's picture.", flag="--views")
]
StyleName = Annotated[
    str,
    option(
        "A painting, or a built-in style: meadow, nocturne, stained-glass or woodcut.",
        "IMAGE",
        "--style",
    ),
]
VggFile = Annotated[Path | None, option("VGG weights to use in place of the download.", "FILE")]
MaskFile = Annotated[
    Path | None,
    option("Only what is white in this picture of the centre view.", "MASK.png", "--mask"),
]
Feather = Annotated[float, option("The pixels over which the mask's outline fades.")]
_Ends = tuple[float, float] | None


@with_inputs
def edit(
    path: Source,
    output: Output,
    inputs: Inputs,
    exposure: Annotated[float, option("In stops.")] = 0.0,
    temperature: Annotated[float, option("From -1, cool, to 1, warm.")] = 0.0,
    tint: Annotated[float, option("From -1, green, to 1, magenta.")] = 0.0,
    neutral: Annotated[
        tuple[int, int] | None, option("Set those two so that this pixel of PATH is grey.", "X Y")
    ] = None,
    contrast: Annotated[float, option("From -1 to 1.")] = 0.0,
    highlights: Annotated[float, option("From -1, darker, to 1, brighter.")] = 0.0,
    shadows: Annotated[float, option("From -1, darker, to 1, brighter.")] = 0.0,
    hue: Annotated[float, option("Degrees from red towards yellow, from -180 to 180.")] = 0.0,
    saturation: Annotated[float, option("From -1, grey, to 1.")] = 0.0,
    fill: Annotated[
        str | None, option("Tint with a colour, such as blue or #3373f2.", "COLOUR")
    ] = None,
    fill_amount: Annotated[float, option("From 0 to 1.")] = 1.0,
    remove: Annotated[
        bool, option("Remove what the mask or the depth range selects.", flag="--remove")
    ] = False,
    set_depth: Annotated[
        tuple[int, int] | None, option("Give the selection the depth of this pixel.", "X Y")
    ] = None,
    flatten_depth: Annotated[
        bool, option("Fit a plane to the selection's depth.", flag="--flatten-depth")
    ] = False,
    smooth_depth: Annotated[float, option("Smooth the selection's depth.", "PIXELS")] = 0.0,
    shift_depth: Annotated[float, option("Move it nearer, or below 0 farther.", "DISPARITY")] = 0.0,
    mask: MaskFile = None,
    feather: Feather = 0.0,
    depth_range: Annotated[_Ends, option("Limit all the above to these.", "FAR NEAR")] = None,
    softness: Annotated[float, option("The disparity over which that range fades out.")] = 0.1,
    even_out: Annotated[
        bool, option("Match each view's brightness and colour to the centre's.", flag="--even-out")
    ] = False,
    rotate: Annotated[float, option("Degrees clockwise.")] = 0.0,
    grid: Annotated[tuple[int, int] | None, option("Keep only so many views.", "ROWS COLS")] = None,
    grid_shift: Annotated[
        tuple[int, int], option("Keep those around a view beside the centre.", "DOWN RIGHT")
    ] = (0, 0),
    zero_plane: Annotated[float, option("The disparity that becomes 0.")] = 0.0,
    crop: Annotated[
        tuple[float, float, float, float],
        option("In fractions of the picture.", "LEFT TOP RIGHT BOTTOM"),
    ] = (0, 0, 1, 1),
    ratio: Annotated[
        str | None, option("Trim the crop to a shape, such as 3:2, 4:5 or original.", "W:H")
    ] = None,
    scale: Annotated[float, option("Resize by this factor.")] = 1.0,
    sharpen: Annotated[
        float | None, option("Sharpen a project's pictures, from 0, off, to 1.5.", "AMOUNT")
    ] = None,
    sharpen_radius: Annotated[float | None, option("In pixels of a view, from 0.5 to 3.")] = None,
    sharpen_masking: Annotated[float | None, option("From 0 to 1, for edges only.")] = None,
    force: Force = False,
) -> None:
    """Edit a light field into a new one, or into a project (-o NAME.lfproj).

    A project's edits stay, and these act on top of them. Sharpening replaces its own.
    """
    from lfviewer.editing.cropping import CropBox
    from lfviewer.editing.edits import NEUTRAL, Edits, Tone
    from lfviewer.editing.layers import DepthCorrection, Effect, Layer, Removal, Selection
    from lfviewer.geometry.depth_map import DepthRange
    from lfviewer.pipeline import white_balance_job
    from lfviewer.pipeline.selecting import depth_at_job, selection_job

    given = {"amount": sharpen, "radius": sharpen_radius, "masking": sharpen_masking}
    sharpening = {name: value for name, value in given.items() if value is not None}
    if sharpening and not is_project(output):
        raise InputError(
            "sharpening is for the camera's picture, not for the views: "
            f"write a project (-o NAME{PROJECT_SUFFIX}), and `render` that"
        )
    if neutral and (temperature or tint):
        raise InputError("--neutral sets the temperature and the tint: give it or them")
    tone = Tone(exposure, temperature, tint, contrast, saturation, highlights, shadows, hue)
    tone = replace(tone, fill=fill_amount, fill_colour=_colour(fill)) if fill else tone
    if remove and not (mask or depth_range):
        raise InputError("--remove needs --mask or --depth-range, to say what")
    if remove and (tone != NEUTRAL or neutral):
        raise InputError("what --remove takes away can have no tone: give it or the tone")
    if (set_depth or flatten_depth or smooth_depth or shift_depth) and not (
        remove or is_project(output)
    ):
        raise InputError(
            f"a light field's file holds no depth: write a project (-o NAME{PROJECT_SUFFIX})"
        )
    turned = Edits().rotated(rotate)
    turns = turned.quarter_turns, turned.straighten
    edits = Edits(even_out, *turns, grid, grid_shift, zero_plane, crop, scale)
    inputs.check(output, force, path, *filter(None, [mask]))
    pipeline = inputs.open(path, needs_source=is_project(output))
    if neutral:
        balance = run(white_balance_job(pipeline, neutral, layer=len(pipeline.project.layers)))
        tone = replace(tone, temperature=balance.temperature, tint=balance.tint)
    if ratio is not None:
        box = CropBox.of(pipeline.outline, edits)
        edits = replace(edits, crop=box.trimmed(box.ratio(ratio)))
    shown, selection = pipeline.edits, None
    if depth_range:
        far, near = map(shown.source_disparity, depth_range)
        selection = DepthRange(far, near, softness / shown.scale)
    where = run(selection_job(pipeline, mask, feather, selection)) if mask else selection
    effects: list[Effect | None] = [
        set_depth and DepthCorrection("set", run(depth_at_job(pipeline, set_depth))),
        DepthCorrection("plane") if flatten_depth else None,
        DepthCorrection("smooth", smooth_depth / shown.scale) if smooth_depth else None,
        DepthCorrection("shift", shift_depth / shown.scale) if shift_depth else None,
        Removal() if remove else None,
    ]
    # With nothing else to do, a selection is kept for the window.
    effects.append(tone if where and (tone != NEUTRAL or not any(effects)) else None)
    edited = pipeline.then(edits if where else replace(edits, tone=tone))
    if isinstance(where, DepthRange) and any(isinstance(one, DepthCorrection) for one in effects):
        # A correction would move the surface out of its own range.
        where = Selection.of(
            where.weights(run(pipeline.source_disparity_job()).disparity).clip(0, 1)
        )
    layers = [Layer(effect, where) for effect in effects if effect]
    edited = edited.with_project(edited.project.with_layers([*edited.project.layers, *layers]))
    if remove:  # a project whose removal is refused could not be rendered
        run(edited.source_disparity_job())
    edited = edited.changed(sharpening=replace(pipeline.project.sharpening, **sharpening))
    _write(
        edited if is_project(path) else edited.changed(camera=pipeline.camera), path, output, force
    )


@with_inputs
def stylize(
    path: Source,
    style: StyleName,
    output: Output,
    inputs: Inputs,
    method: Annotated[
        Method, option("With network, --style names a trained network.")
    ] = StyleOptions.method,
    quality: Quality = StyleOptions.quality,
    strength: Annotated[
        float, option("Below 1 the photograph shows through; up to 2 is looser.")
    ] = StyleOptions.strength,
    stroke_size: Annotated[float, option("From 0.25 to 3.")] = StyleOptions.stroke_size,
    keep_colours: Annotated[
        bool, option("Paint the brightness only.", flag="--keep-colours")
    ] = False,
    depth_range: Annotated[_Ends, option("Paint only these disparities.", "FAR NEAR")] = None,
    mask: MaskFile = None,
    feather: Feather = 0.0,
    seed: int = StyleOptions.seed,
    passes: Annotated[
        int, option("Times that snake and spiral go over the views.")
    ] = StyleOptions.passes,
    evaluations: Annotated[
        int | None, option("Most loss evaluations for a view in the slow methods.")
    ] = None,
    vgg: Vgg = StyleOptions.vgg,
    vgg_file: VggFile = None,
    instead: Annotated[
        bool, option("Hide a project's paintings, rather than paint over them.", flag="--instead")
    ] = False,
    force: Force = False,
) -> None:
    """Paint every view in the style of a picture, into a light field or a project.

    Run the same command again to resume one that was stopped.
    """
    from lfviewer.pipeline.selecting import painting_layer, selection_job

    options = StyleOptions(
        *(method, quality, strength, stroke_size, keep_colours, depth_range, seed, passes),
        *(evaluations, vgg, str(vgg_file.absolute()) if vgg_file else None),
    )
    inputs.check(output, force, path, Path(style), *filter(None, [mask]))
    pipeline = inputs.open(path, needs_source=is_project(output) or instead)
    project = pipeline.project.with_paintings_hidden() if instead else pipeline.project
    selection = run(selection_job(pipeline, mask, feather)) if mask else None
    layer = painting_layer(pipeline.with_project(project), style, options, selection)
    pipeline = pipeline.with_project(project.with_layers([*project.layers, layer]))
    _write(pipeline, path, output, force, paints=True)


@with_inputs
def render(
    path: Source,
    output: Output,
    inputs: Inputs,
    views: Views = False,
    painting: Annotated[
        int | None, option("Only this painting, counted from 1. It needs no source.", "N")
    ] = None,
    force: Force = False,
) -> None:
    """Write a project's refocused picture (-o NAME.png) or its whole light field (-o FOLDER)."""
    from lfviewer.pipeline import painting_alone

    if is_project(output):
        raise InputError(f"{output}: render writes a picture or a light field, not a project")
    inputs.check(output, force, path)
    if painting is None:
        _render(inputs.open(path), output, views, force)
    else:
        _render(painting_alone(inputs.read(path), painting), output, views, force)


@with_inputs
def apply(
    project_file: Annotated[Path, typer.Argument(metavar="PROJECT", help="A .lfproj file.")],
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="The light fields.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    inputs: Inputs,
    suffix: Annotated[
        str, option("npz, mat or lfproj, or png or jpg for the camera's picture.", flag="--format")
    ] = "",
    views: Views = False,
    force: Force = False,
) -> None:
    """Apply a project's edits to many light fields, going on past any that fail."""
    from lfviewer.formats.images import SUFFIXES

    project = inputs.read(project_file)
    suffix = suffix and f".{suffix.lstrip('.').lower()}"
    if suffix not in ("", ".npz", ".mat", PROJECT_SUFFIX, *SUFFIXES):
        raise InputError(f"--format must be npz, mat, lfproj or a picture format, not {suffix[1:]}")
    # No result may replace a source, not even one whose turn is still to come.
    held = {place: path for path in map(Path.resolve, paths) for place in (path, *path.parents)}
    failures = []
    for path, name in zip(paths, _distinct_names(paths), strict=True):
        result = output / f"{name}{suffix}"
        try:
            check_output(result, overwrite=force, source=held.get(result.resolve(), project.source))
            target = replace(inputs, source=None).open(path, needs_source=True)
            target = target.with_project(project.applied_to(target.project))
            if is_project(result):
                _write(target, path, result, force)
            else:
                _render(target, result, views, force)
        except Exception as error:  # whatever is wrong with this one, the others are wanted
            cause = describe_failure(error) or f"{type(error).__name__}: {error}"
            named = cause.startswith((str(path), str(path.absolute()), str(result)))
            failures.append(cause if named else f"{path}: {cause}")
    if failures:
        heading = f"{len(failures)} of {len(paths)} light fields failed:"
        raise LfviewerError("\n  ".join([heading, *failures]))


def _colour(name: str) -> tuple[float, float, float]:
    from PIL import ImageColor

    try:
        red, green, blue, *_ = ImageColor.getrgb(name)
    except ValueError as error:
        raise InputError(f"{name!r} is no colour: give a name, such as blue, or #RRGGBB") from error
    return red / 255, green / 255, blue / 255


def _write(
    pipeline: "Pipeline", path: Path, output: Path, force: bool, paints: bool = False
) -> None:
    """The project, or its light field."""
    from lfviewer.editing.project_file import save_project_job

    if not is_project(output):
        write_export(LIGHT_FIELD, [pipeline], output, force)
        return
    project = (run(pipeline.finished_job()) if paints else pipeline).project
    in_place = output.resolve() == path.resolve()
    run(save_project_job(project, output, force, project.revision if in_place else None))
    pipeline.discard_checkpoints()
    typer.echo(output)


def _render(pipeline: "Pipeline", output: Path, views: bool, force: bool) -> None:
    from lfviewer.formats.images import SUFFIXES

    is_picture = output.suffix.lower() in SUFFIXES and not views
    write_export(PICTURE if is_picture else LIGHT_FIELD, [pipeline], output, force)


def _distinct_names(paths: list[Path]) -> list[str]:
    """Each source's own name, numbered where two share it, as a/views and b/views do."""
    names, taken = [], Counter[str]()
    for path in paths:
        whole = path.resolve()
        # A dot in a folder's name would pass for a format.
        name = stem = (whole.name if whole.is_dir() else whole.stem).replace(".", "_")
        while taken[name.casefold()]:
            taken[stem.casefold()] += 1
            name = f"{stem}-{taken[stem.casefold()]}"
        taken[name.casefold()] += 1
        names.append(name)
    return names
