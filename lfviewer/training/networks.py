"""Training a network from start to finish: examples, the loop, the weights file."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from PIL import Image

from lfviewer.devices import pick_device
from lfviewer.errors import FileError, InputError
from lfviewer.formats.images import read_image
from lfviewer.gpu_lock import exclusive
from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import LightField
from lfviewer.outputs import check_output
from lfviewer.training.examples import Example, Maker, generated_examples_job
from lfviewer.training.loop import Recipe, training_job
from lfviewer.weights import load_weights, write_tensors


@dataclass(frozen=True)
class Network:
    """How a network's examples are made, and its recipe for (training, validation) examples."""

    from_scene: Maker
    from_capture: Callable[[LightField], list[Example]]
    recipe: Callable[[Sequence[Example], Sequence[Example], int, torch.device], Recipe]


@dataclass(frozen=True)
class TrainingRun:
    """`scenes` generated ones join the user's `captures`. `start` holds weights to fine-tune."""

    output: Path
    steps: int
    scenes: int
    validation_scenes: int
    textures: Path | None = None
    captures: Sequence[Path] = ()
    start: Path | None = None
    device: str | None = None
    overwrite: bool = False

    @property
    def checkpoint(self) -> Path:
        return self.output.with_name(f"{self.output.name}.checkpoint")


def train_job(network: Network, run: TrainingRun, load: Callable[[Path], LightField]) -> Job[None]:
    """Train and write `run.output`. `load` opens a capture. A stopped run resumes."""
    check_output(run.output, overwrite=run.overwrite)
    if min(run.steps, run.validation_scenes) < 1 or not (run.scenes > 0 or run.captures):
        raise InputError("training needs a step, a validation scene, and a scene or capture")
    photos = _photographs(run.textures) if run.textures else []
    with _process_group(run.device) as (device, rank, processes):
        training: list[Example] = []
        for path in run.captures:
            yield Progress("Opening captures", 0)
            lf = load(path)
            try:
                training += network.from_capture(lf)
            except InputError as error:
                raise FileError(path, str(error)) from error
        held = run.validation_scenes
        seeds = range(held, held + run.scenes)
        share = seeds[rank::processes] or seeds
        training += yield from generated_examples_job(network.from_scene, share, photos)
        validation = yield from generated_examples_job(network.from_scene, range(held), photos)

        with exclusive(device):
            recipe = network.recipe(training, validation, run.steps, device)
            if run.start:
                load_weights(recipe.model, run.start)
        yield from training_job(recipe, run.checkpoint)
        if rank == 0:
            with exclusive(device):
                state = recipe.model.state_dict().items()
                halved = {name: t.half() if t.is_floating_point() else t for name, t in state}
                write_tensors(run.output, halved, run.overwrite)
            run.checkpoint.unlink()


@contextmanager
def _process_group(wanted: str | None) -> Iterator[tuple[torch.device, int, int]]:
    """This process's device, its rank and the number of processes: several under torchrun."""
    if not dist.is_available() or not dist.is_torchelastic_launched():
        yield pick_device(wanted), 0, 1
        return
    on_cuda = wanted.startswith("cuda") if wanted else torch.cuda.is_available()
    device = pick_device(f"cuda:{os.environ['LOCAL_RANK']}" if on_cuda else wanted)
    if on_cuda:
        torch.cuda.set_device(device)
    dist.init_process_group(dist.get_default_backend_for_device(device))
    try:
        yield device, dist.get_rank(), dist.get_world_size()
    finally:
        dist.destroy_process_group()


def _photographs(folder: Path) -> list[np.ndarray]:
    suffixes = Image.registered_extensions()
    files = [p for p in sorted(folder.glob("[!.]*")) if p.suffix.lower() in suffixes]
    if not files:
        raise FileError(folder, "holds no photographs")
    return [read_image(file) for file in files]
