"""Network weights on disk: safetensors files, which hold numbers and never code."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from lfviewer.devices import Model, to_device
from lfviewer.errors import FileError
from lfviewer.gpu_lock import exclusive
from lfviewer.locations import resource
from lfviewer.outputs import atomic_output

_VERSION = "1"

Tensors = Mapping[str, torch.Tensor]


def shipped_weights(name: str) -> Path:
    return resource("weights", f"{name}.safetensors")


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    if not path.is_file():
        raise FileError(path, "is not a file")
    try:
        with safe_open(path, "pt") as stored:
            version = (stored.metadata() or {}).get("lfviewer", _VERSION)
            if version != _VERSION:
                raise FileError(path, f"holds version {version} weights: update lfviewer")
            # Copies, because the file is mapped and may be replaced.
            return {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise FileError(path, "is not a safetensors file of weights") from error


def write_tensors(path: Path, tensors: Tensors, overwrite: bool) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_bytes(safetensors.torch.save(packed, {"lfviewer": _VERSION}))


def load_weights(model: torch.nn.Module, path: Path, tensors: Tensors | None = None) -> None:
    try:
        model.load_state_dict(tensors or read_tensors(path))
    except RuntimeError as error:
        raise FileError(path, f"holds no weights for this {type(model).__name__}") from error


def frozen_model(build: Callable[[Path], Model], path: Path, device: torch.device) -> Model:
    """What `build` makes of a file, ready to run on `device`. It is kept until the file changes."""
    return _frozen(build, path, path.is_file() and path.stat().st_mtime_ns, device)


@lru_cache(maxsize=4)
def _frozen(build: Callable[[Path], Any], path: Path, modified: int, device: torch.device) -> Any:
    model = build(path)
    with exclusive(device):
        return to_device(model, device).eval().requires_grad_(False)
