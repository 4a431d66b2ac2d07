"""Muon (Jordan et al. 2024) for convolutions, which torch's own refuses, with Adam beside it."""

from typing import Any

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_SMALLEST_MATRIX = 12  # heads and colour filters are too thin to gain from Muon


def make_optimisers(model: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in model.parameters():
        is_matrix = parameter.ndim > 1 and min(parameter.flatten(1).shape) >= _SMALLEST_MATRIX
        (matrices if is_matrix else others).append(parameter)
    return [Muon(matrices, rate), torch.optim.Adam(others, rate, (0.9, 0.99), fused=True)]


class Muon(torch.optim.Optimizer):
    """Momentum whose step is orthogonalised, then scaled to the size of a step of Adam's."""

    def __init__(self, parameters: list[nn.Parameter], rate: float) -> None:
        super().__init__(parameters, {"lr": rate, "momentum": 0.95, "weight_decay": 0.02})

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
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
