"""The two passes of the depth network as one model, and its weights on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as fn
from torch import Tensor, nn

from lfviewer.depth.epinet import SIZE_MULTIPLE, Epinet, PublishedEpinet, ShearLogits
from lfviewer.depth.matching import Matcher
from lfviewer.depth.refiner import HYPOTHESES, Refiner, refiner_inputs
from lfviewer.depth.stacks import ShearedStacks
from lfviewer.devices import fast_dtype
from lfviewer.geometry.tiles import Window
from lfviewer.weights import frozen_model, load_weights, read_tensors, shipped_weights


class DepthNetwork(Epinet):
    """A sweep, and a refiner unless its weights have none.

    Each pass returns its logits, and the shears that they speak of.
    """

    def __init__(self, refines: bool = True) -> None:
        super().__init__()
        self.refiner = Refiner() if refines else None

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Training that starts from a sweep's weights alone takes the shipped refiner."""
        if self.refiner and not _holds(state_dict, "refiner"):
            state_dict = read_tensors(shipped_weights("epinet")) | dict(state_dict)
        return super().load_state_dict(state_dict, *args, **kwargs)

    def sweep(
        self, stacks: ShearedStacks, shears: Sequence[int], window: Window, colour: Tensor
    ) -> tuple[ShearLogits, Tensor]:
        """`colour` is the (3, height, width) picture of the `window`."""
        volume = stacks.volume(shears, window, fast_dtype(colour.device))
        logits = _run(self, [volume[None], colour[None]], stacks.view_directions[None])
        return logits, colour.new_tensor(shears)[None, :, None, None]

    def refine(self, evidence: "Evidence") -> tuple[ShearLogits, Tensor]:
        assert self.refiner
        cues, guide, tried, view_directions = evidence
        return _run(self.refiner, [cues, guide], view_directions), tried


class Evidence(NamedTuple):
    """A batch of the refiner's inputs, and the shears of the hypotheses that they speak of."""

    cues: Tensor
    guide: Tensor
    tried: Tensor
    view_directions: Tensor


def gather_evidence(
    matcher: Matcher, surfaces: np.ndarray, window: Window, colour: Tensor
) -> Evidence:
    """`surfaces` are the `hypotheses` of the `window`, and `colour` its picture."""
    device, selection = colour.device, matcher.selection
    disparities = surfaces[:HYPOTHESES] * np.float32(selection.shear_step)
    costs = torch.from_numpy(matcher.costs(disparities, disparities[1], window))
    earlier = torch.from_numpy(surfaces).to(device)
    directions = colour.new_tensor(selection.view_directions())
    inputs = refiner_inputs(costs.to(device, fast_dtype(device)), earlier, colour, directions)
    return Evidence(*inputs, earlier[None, :HYPOTHESES], directions[None])


def _run(network: nn.Module, maps: list[Tensor], view_directions: Tensor) -> ShearLogits:
    """In the precision of the first of `maps`, which are padded to a size that can be pooled."""
    dtype, (height, width) = maps[0].dtype, maps[0].shape[-2:]
    padding = 0, -width % SIZE_MULTIPLE, 0, -height % SIZE_MULTIPLE
    if any(padding):
        padded = (fn.pad(part.flatten(0, -3), padding, mode="replicate") for part in maps)
        maps = [new.unflatten(0, old.shape[:-2]) for new, old in zip(padded, maps, strict=True)]
    with torch.autocast(view_directions.device.type, dtype, enabled=dtype != torch.float32):
        logits = network(*maps, view_directions)
    return ShearLogits(*(part[..., :height, :width] for part in logits))


def load_network(path: Path, device: torch.device) -> DepthNetwork | PublishedEpinet:
    """The network whose weights the file holds."""
    return frozen_model(_read, path, device)


def _read(path: Path) -> DepthNetwork | PublishedEpinet:
    tensors = read_tensors(path)
    is_published = _holds(tensors, "merged")
    model = PublishedEpinet() if is_published else DepthNetwork(_holds(tensors, "refiner"))
    load_weights(model, path, tensors)
    if isinstance(model, PublishedEpinet):
        model.fold_batch_norm()
    return model


def _holds(tensors: Mapping[str, Any], part: str) -> bool:
    return any(name.startswith(f"{part}.") for name in tensors)
