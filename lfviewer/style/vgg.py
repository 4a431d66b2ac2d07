"""VGG-16 and VGG-19, as far as style transfer uses them."""

import pickle
from collections.abc import Collection, Mapping
from pathlib import Path

import torch
import torch.nn.functional as fn
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from lfviewer.devices import fast_dtype, weight_format
from lfviewer.errors import FileError
from lfviewer.formats.files import reading
from lfviewer.gpu_lock import exclusive
from lfviewer.jobs import Job
from lfviewer.style.download import download_job, vgg_path
from lfviewer.style.options import Vgg

VggLayer = tuple[int, int]
"""(block, convolution), from 1: (4, 2) is conv4_2 after its ReLU."""

_DEPTHS = {"vgg16": (2, 2, 3, 3, 1), "vgg19": (2, 2, 4, 4, 1)}
_WIDTHS = (64, 128, 256, 512, 512)
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class VggFeatures(nn.Module):
    """Frozen, in the device's fastest precision. Without weights it is good for timing only."""

    def __init__(self, name: Vgg, device: torch.device, dtype: torch.dtype | None = None) -> None:
        super().__init__()
        self.device, self.dtype = device, dtype or fast_dtype(device)
        self.layers: list[VggLayer] = []
        # Numbered as torchvision and timm do, whose ReLUs and poolings have numbers too.
        self.features = nn.ModuleDict()
        channels = 3
        for block, (depth, width) in enumerate(zip(_DEPTHS[name], _WIDTHS, strict=True)):
            for place in range(depth):
                number = 2 * len(self.layers) + block
                self.features[str(number)] = nn.Conv2d(channels, width, 3, padding=int(number > 0))
                self.layers.append((block + 1, place + 1))
                channels = width
        self.requires_grad_(False)
        self.to(device=device, dtype=self.dtype, memory_format=weight_format(device))  # type: ignore[call-overload]
        self._mean = torch.tensor(_IMAGENET_MEAN, device=device).view(3, 1, 1)
        self._deviation = torch.tensor(_IMAGENET_DEVIATION, device=device).view(3, 1, 1)

    def forward(self, images: Tensor, wanted: Collection[VggLayer]) -> dict[VggLayer, Tensor]:
        """The `wanted` layers' responses to (batch, 3, height, width) images in 0..1."""
        # Padded with zeros, the border would look like an edge, and be painted as a frame.
        x = fn.pad((images - self._mean) / self._deviation, (1, 1, 1, 1), mode="replicate")
        x = x.to(self.dtype, memory_format=torch.channels_last)
        responses = {}
        for layer, convolution in zip(self.layers, self.features.values(), strict=True):
            if layer > max(wanted):
                break
            if layer[0] > 1 and layer[1] == 1:
                x = fn.max_pool2d(x, 2, ceil_mode=True)
            x = convolution(x).relu_()
            if layer in wanted:
                responses[layer] = x
        return responses


def vgg_job(name: Vgg, file: str | Path | None, device: torch.device) -> Job[VggFeatures]:
    """VGG from the user's `file`, or else from the model hub."""
    if file is None:
        try:
            return load_vgg(name, vgg_path(name), device)
        except FileError:  # not fetched yet, or damaged since
            if vgg_path(name).exists():
                vgg_path(name).unlink()
            file = yield from download_job(name)
    return load_vgg(name, Path(file), device)


def load_vgg(name: Vgg, path: Path, device: torch.device) -> VggFeatures:
    """Read a safetensors or PyTorch file with torchvision's names for the weights."""
    stored = _read_convolutions(path)
    with exclusive(device):
        vgg = VggFeatures(name, device)
        for key, expected in vgg.state_dict().items():
            if key not in stored or stored[key].shape != expected.shape:
                cause = f"does not hold torchvision's or timm's {name.upper()} ({key})"
                raise FileError(path, cause)
        vgg.load_state_dict(stored, strict=False)
    return vgg


def _read_convolutions(path: Path) -> Mapping[str, Tensor]:
    with reading(path), path.open("rb") as file:
        is_safetensors = file.read(9).endswith(b"{")
    try:
        if is_safetensors:
            with safe_open(path, "pt") as stored:
                keys = stored.keys()
                return {key: stored.get_tensor(key) for key in keys if key.startswith("features.")}
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise FileError(
            path, "is damaged, or is not a safetensors or PyTorch file of weights"
        ) from error
