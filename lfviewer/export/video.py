"""Encoding frames as H.264 MP4 or as GIF."""

import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from lfviewer.errors import FileError, InputError
from lfviewer.jobs import Job, Progress
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer

Shot = TypeVar("Shot")

# ffmpeg would convert as BT.601 and leave that unsaid, which players show with shifted colours.
_BT709 = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_inp,"
    "format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709"
)
# One palette and an ordered dither, since error diffusion would add flicker of its own.
_PALETTE = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=4"
_ENCODERS = {
    ".mp4": f"-vf {_BT709} -c:v libx264 -preset veryfast -crf 8 -movflags +faststart -f mp4",
    ".gif": f"-filter_complex {_PALETTE} -loop 0 -f gif",
}
VIDEO_SUFFIXES = tuple(_ENCODERS)
MAX_FRAMES = 10_000
_FPS_RANGE = (1, 50)  # browsers slow down a faster GIF


def check_timing(frames: int, fps: float) -> None:
    if not 2 <= frames <= MAX_FRAMES:
        raise InputError(f"there must be 2 to {MAX_FRAMES:,} frames, not {frames}")
    if not _FPS_RANGE[0] <= fps <= _FPS_RANGE[1]:
        raise InputError(f"fps must lie between {_FPS_RANGE[0]} and {_FPS_RANGE[1]}, not {fps}")


def video_job(
    path: Path,
    shots: Sequence[Shot],
    draw: Callable[[Shot], np.ndarray],
    fps: float,
    overwrite: bool,
) -> Job[Path]:
    """Write one frame for each of `shots`. Odd sizes are padded for H.264, never rescaled."""
    suffix = path.suffix.lower()
    frames: Iterable[np.ndarray] = (to_integer(draw(shot)) for shot in shots)
    if suffix == ".mp4":
        frames = map(_padded_to_even, frames)
    with atomic_output(path, overwrite=overwrite) as draft, ExitStack() as running:
        for number, frame in enumerate(frames):
            if number == 0:
                write = running.enter_context(_encoder(draft, path, frame.shape, fps))
            write(frame.tobytes())
            yield Progress("Encoding the video", (number + 1) / len(shots))
    return path


def _padded_to_even(frame: np.ndarray) -> np.ndarray:
    return np.pad(frame, [(0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)], mode="edge")


@contextmanager
def _encoder(
    draft: Path, path: Path, shape: tuple[int, ...], fps: float
) -> Iterator[Callable[[bytes], object]]:
    # imageio's writer ignores ffmpeg's exit status, so a full disk would pass for a whole video.
    source = f"-v error -xerror -f rawvideo -pix_fmt rgb24 -s {shape[1]}x{shape[0]} -r {fps} -i -"
    command = [get_ffmpeg_exe(), *source.split(), *_ENCODERS[path.suffix.lower()].split(), draft]
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with TemporaryFile("w+", errors="replace") as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, creationflags=hidden)

        def write(frame: bytes) -> None:
            assert ffmpeg.stdin
            try:
                ffmpeg.stdin.write(frame)
            except OSError as error:  # Windows reports a dead reader as EINVAL
                raise BrokenPipeError from error

        try:
            with suppress(BrokenPipeError):
                yield write
        except BaseException:
            ffmpeg.kill()
            raise
        finally:
            ffmpeg.communicate()
        if ffmpeg.returncode:
            log.seek(0)
            cause = log.readline().rpartition("] ")[2].strip() or "the encoder was stopped"
            raise FileError(path, f"cannot be written ({cause})")
