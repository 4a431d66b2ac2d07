import subprocess

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe


def decoded(path, pixel_format="rgb24"):
    """The video's bytes as ffmpeg plays it, and ffmpeg's description of it."""
    command = [get_ffmpeg_exe(), "-i", path, "-sws_flags", "accurate_rnd+full_chroma_int"]
    command += ["-pix_fmt", pixel_format, "-f", "rawvideo", "-"]
    played = subprocess.run(command, capture_output=True, check=True)
    return np.frombuffer(played.stdout, np.uint8), played.stderr.decode(errors="replace")
