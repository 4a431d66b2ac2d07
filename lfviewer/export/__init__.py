"""Pictures, videos, depth files and quilts.

Each export is a job that returns the path it wrote. Closed early, it leaves nothing behind.
"""

from typing import Literal

Route = Literal["double-snake", "spiral", "circle"]
DepthKind = Literal["pfm", "png16", "colour", "rgbd", "ply"]
DisplayName = Literal["portrait", "go", "landscape"]
