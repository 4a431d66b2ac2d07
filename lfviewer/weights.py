"""Network weights on disk: safetensors files, which hold numbers and never code."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

from lfviewer.errors import FileError
from lfviewer.locations import resource
from lfviewer.outputs import atomic_output


def shipped_weights(name: str) -> Path:
    return resource("weights", f"{name}.safetensors")


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    try:
        return safetensors.torch.load(path.read_bytes())
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror})") from error
    except SafetensorError as error:
        raise FileError(path, "is not a safetensors file of weights") from error


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], overwrite: bool) -> None:
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_bytes(safetensors.torch.save(packed, {"lfviewer": "1"}))


def load_weights(model: torch.nn.Module, path: Path) -> None:
    try:
        model.load_state_dict(read_tensors(path))
    except RuntimeError as error:
        raise FileError(path, f"holds no weights for this {type(model).__name__}") from error
