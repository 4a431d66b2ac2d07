"""The one training loop. It checkpoints, resumes, validates and runs under torchrun."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

from lfviewer.devices import fast_dtype
from lfviewer.errors import FileError
from lfviewer.gpu_lock import exclusive_job
from lfviewer.jobs import Job, Progress
from lfviewer.weights import read_tensors, write_tensors

_CHECKPOINT_SECONDS = 60
_VALIDATIONS = 8
_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.6  # of the run, over which the learning rate falls to 0

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_SMALLEST_MATRIX = 12  # heads and colour filters are too thin to gain from Muon


@dataclass(frozen=True)
class Recipe:
    """`loss` draws a batch with the generator that it is given. `validate` names its scores."""

    model: nn.Module
    loss: Callable[[np.random.Generator], Tensor]
    steps: int
    learning_rate: float
    validate: Callable[[], Mapping[str, float]] = dict
    seed: int = 0


@dataclass(frozen=True)
class TrainingProgress(Progress):
    """`loss` is a running mean. `scores` is empty except just after a validation."""

    step: int
    loss: float
    scores: Mapping[str, float] = field(default_factory=dict)


def training_job(recipe: Recipe, checkpoint: Path) -> Job[None]:
    """Train `recipe.model` in place, going on from `checkpoint` if a stopped run left one."""
    return exclusive_job(_steps(recipe, checkpoint), next(recipe.model.parameters()).device)


def _steps(recipe: Recipe, checkpoint: Path) -> Job[None]:
    model = recipe.model
    optimisers = _make_optimisers(model, recipe.learning_rate)
    first = _restore(checkpoint, model, optimisers) if checkpoint.exists() else 0
    rank = dist.get_rank() if dist.is_initialized() else 0
    saved, mean_loss = time.monotonic(), 0.0
    for step in range(first + 1, recipe.steps + 1):
        loss = recipe.loss(np.random.default_rng([recipe.seed, step, rank]))
        model.zero_grad()
        loss.backward()
        _average_gradients(model)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * _schedule(step, recipe.steps)
            optimiser.step()
        mean_loss += (loss.item() - mean_loss) / min(step - first, 200)

        due = step * _VALIDATIONS // recipe.steps > (step - 1) * _VALIDATIONS // recipe.steps
        if rank == 0 and (due or time.monotonic() - saved > _CHECKPOINT_SECONDS):
            _store(checkpoint, model, optimisers, step)
            saved = time.monotonic()
        with torch.no_grad():
            scores = recipe.validate() if due and rank == 0 else {}
        yield TrainingProgress("Training", step / recipe.steps, step, mean_loss, scores)


def _schedule(step: int, steps: int) -> float:
    warm_up = step / min(_WARM_UP_STEPS, steps / 10)
    return min(1, warm_up, (steps + 1 - step) / (steps * _DECAY_SHARE))


def _average_gradients(model: nn.Module) -> None:
    if not dist.is_initialized():
        return
    # In one message, since each would make the processes wait for one another.
    gradients = [p.grad for p in model.parameters() if p.grad is not None]
    joined = torch.cat([gradient.flatten() for gradient in gradients]) / dist.get_world_size()
    dist.all_reduce(joined)
    for gradient, mean in zip(gradients, joined.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(mean.view(gradient.shape))


def _store(
    path: Path, model: nn.Module, optimisers: list[torch.optim.Optimizer], step: int
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
    write_tensors(path, tensors | {"step": torch.tensor(step)}, overwrite=True)


def _restore(path: Path, model: nn.Module, optimisers: list[torch.optim.Optimizer]) -> int:
    tensors = read_tensors(path)

    def under(prefix: str) -> dict[str, Tensor]:
        return {key[len(prefix) :]: t for key, t in tensors.items() if key.startswith(prefix)}

    try:
        model.load_state_dict(under("model/"))
    except RuntimeError as error:
        raise FileError(path, "is the checkpoint of another network") from error
    for number, optimiser in enumerate(optimisers):
        for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
            # The fused step needs its state laid out like the parameter.
            optimiser.state[parameter] = {
                name: torch.empty_like(parameter).copy_(t) if t.ndim else t.to(parameter.device)
                for name, t in under(f"{number}/{index}/").items()
            }
    return int(tensors["step"])


def _make_optimisers(model: nn.Module, learning_rate: float) -> list[torch.optim.Optimizer]:
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in model.parameters():
        is_matrix = parameter.ndim > 1 and min(parameter.flatten(1).shape) >= _SMALLEST_MATRIX
        (matrices if is_matrix else others).append(parameter)
    return [
        Muon(matrices, learning_rate),
        torch.optim.Adam(others, learning_rate, (0.9, 0.99), fused=True),
    ]


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024) for convolutions, which torch's own refuses.

    It is momentum whose step is orthogonalised, then scaled to the size of a step of Adam's.
    """

    def __init__(self, parameters: list[nn.Parameter], learning_rate: float) -> None:
        super().__init__(parameters, {"lr": learning_rate, "momentum": 0.95, "weight_decay": 0.02})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
            momentum.lerp_(parameter.grad, 1 - group["momentum"])
            update = _orthogonalised(parameter.grad.lerp(momentum, group["momentum"]).flatten(1))
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
            size = 0.2 * max(update.shape) ** 0.5
            parameter.sub_(update.reshape(parameter.shape), alpha=group["lr"] * size)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = (matrix / (torch.linalg.vector_norm(matrix) + 1e-12)).to(fast_dtype(matrix.device))
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
