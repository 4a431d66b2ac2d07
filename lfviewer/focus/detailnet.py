"""DetailNet: one sharp, clean picture from fused views, at 1, 2 or 4 times their size."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lfviewer.depth.refiner import Residual
from lfviewer.devices import fast_dtype, pick_device
from lfviewer.focus.camera import SCALES
from lfviewer.focus.fusion import FEATURES, Fusion
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.tiles import OVERLAP, cover
from lfviewer.geometry.warping import Step
from lfviewer.gpu_lock import exclusive
from lfviewer.jobs import Job, Progress
from lfviewer.weights import frozen_model, load_weights, shipped_weights

_WIDTH, _BLOCKS = 48, 6
_TILE_PIXELS = 360**2
_STAGE = "Fusing the views"


class DetailNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        blocks = (Residual(_WIDTH) for _ in range(_BLOCKS))
        self.trunk = nn.Sequential(nn.Conv2d(FEATURES, _WIDTH, 3, padding=1), *blocks)
        self.head = nn.Conv2d(_WIDTH, 3 * sum(scale**2 for scale in SCALES), 3, padding=1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)  # type: ignore[arg-type]
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor, amplitude: Tensor, scales: tuple[int, ...]) -> list[Tensor]:
        """For each scale, the (batch, height, width, 3) to add to a `Fused`'s enlarged mean."""
        dtype = fast_dtype(features.device)
        features = features.to(dtype, memory_format=torch.channels_last)
        with torch.autocast(features.device.type, dtype, enabled=dtype != torch.float32):
            cells = self.head(self.trunk(features)).permute(0, 2, 3, 1)
        parts = dict(zip(SCALES, cells.split([3 * s * s for s in SCALES], 3), strict=True))
        batch, height, width = amplitude.shape

        def shuffled(scale: int) -> Tensor:
            rows = (parts[scale] * amplitude[..., None]).unflatten(3, (scale, -1)).transpose(2, 3)
            return rows.reshape(batch, scale * height, scale * width, 3)

        return [shuffled(scale) for scale in scales]


def restore_job(
    reference: np.ndarray,
    disparity: np.ndarray,
    others: Mapping[Step, np.ndarray],
    scale: int,
    weights: str | Path | None = None,
    device: torch.device | str | None = None,
) -> Job[np.ndarray]:
    """The float32 `reference` picture at `scale` times its size, fused with `others`.

    They are the views at each offset from it, nearest first.
    """
    yield Progress(_STAGE, 0)
    device, path = pick_device(device), Path(weights or shipped_weights("detailnet"))
    model = frozen_model(_read, path, device)
    fusion = Fusion(reference, disparity)
    views = [fusion.placed(view, offset) for offset, view in others.items()]
    picture = np.empty((*np.multiply(disparity.shape, scale), 3), np.float32)
    tiles = cover(disparity.shape, _TILE_PIXELS)
    for done, tile in enumerate(tiles, 1):
        fused = fusion.fused(views, tile.window)
        with exclusive(device):
            inputs = (
                torch.from_numpy(a[None]).to(device) for a in (fused.features, fused.amplitude)
            )
            part = model(*inputs, (scale,))[0][0].cpu().numpy()
        if scale == 1:  # without other views to go by, its sharpening is a guess
            part *= np.clip(0.5 + fused.agreement, 0, 1)[..., None]
        part += resize(fused.mean, part.shape)
        # Tiles overlap by twice the network's reach, so a later one starts in the overlap's middle.
        (top, bottom), (left, right) = ((s.start * scale, s.stop * scale) for s in tile.window)
        y, x = (OVERLAP // 2 * scale * (start > 0) for start in (top, left))
        picture[top + y : bottom, left + x : right] = part[y:, x:]
        yield Progress(_STAGE, done / len(tiles))
    return picture.clip(0, 1, out=picture)


def _read(path: Path) -> DetailNet:
    load_weights(model := DetailNet(), path)
    return model
