"""Paintings: the built-in ones, and any picture of the user's."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lfviewer.errors import FileError, InputError
from lfviewer.formats.files import reading
from lfviewer.formats.profiles import picture_in_srgb
from lfviewer.locations import resource
from lfviewer.pixels import to_integer

Style = str | Path | np.ndarray
"""A file, the name of a built-in style, or RGB, RGBA or grey pixels."""

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif", ".ppm")
NETWORK_SUFFIX = ".safetensors"

# Named, since Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
_LONGEST_SIDE = 3072


def builtin_styles() -> dict[str, Path]:
    """The pictures of the built-in styles, by name."""
    return {path.stem: path for path in sorted(resource("styles").glob("*.jpg"))}


def builtin_networks() -> dict[str, Path]:
    """The trained networks, by the name of the built-in style that they paint."""
    shipped = sorted(resource("weights").glob(f"style-*{NETWORK_SUFFIX}"))
    return {path.stem.removeprefix("style-"): path for path in shipped}


def load_painting(style: Style, longest_side: int = _LONGEST_SIDE) -> np.ndarray:
    """A painting as a viewer would show it: upright uint8 sRGB, reduced to `longest_side`."""
    if isinstance(style, np.ndarray):
        return _flattened(_from_pixels(style), longest_side)
    path = Path(style)
    if not path.is_file() and str(style) in builtin_styles():
        path = builtin_styles()[str(style)]
    if not path.exists():
        names = ", ".join(builtin_styles())
        raise FileError(path, f"does not exist, and is not a built-in style ({names})")
    if path.suffix.lower() == NETWORK_SUFFIX:
        raise FileError(path, "is a style network, not a painting: use the method 'network'")
    return _flattened(_read(path, longest_side), longest_side)


def _read(path: Path, longest_side: int) -> Image.Image:
    with reading(path), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of large scans and of odd EXIF data
        try:
            picture = Image.open(file, formats=_FORMATS)
            picture.draft(None, (longest_side, longest_side))
            return _in_srgb(ImageOps.exif_transpose(picture))
        except UnidentifiedImageError as error:
            raise FileError(path, f"is not a picture ({', '.join(_FORMATS)})") from error
        except Image.DecompressionBombError as error:
            raise FileError(path, "has too many pixels: save a smaller copy") from error
        except (OSError, SyntaxError, ValueError) as error:
            raise FileError(path, f"is damaged or cut short ({error})") from error


def _in_srgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these to white
        deep = np.asarray(picture)
        return _from_pixels(deep if picture.mode == "F" else deep.astype(np.uint16))
    return picture_in_srgb(picture).convert("RGBA")


def _from_pixels(pixels: np.ndarray) -> Image.Image:
    shaped = pixels.ndim in (2, 3) and pixels.shape[2:] in ((), (3,), (4,)) and pixels.size > 0
    if not shaped or not (pixels.dtype in (np.uint8, np.uint16) or pixels.dtype.kind == "f"):
        raise InputError(
            "a painting must be grey, RGB or RGBA pixels of uint8, uint16 or floats in 0..1, "
            f"not {pixels.shape} {pixels.dtype}"
        )
    return Image.fromarray(to_integer(np.nan_to_num(pixels))).convert("RGBA")


def _flattened(picture: Image.Image, longest_side: int) -> np.ndarray:
    """Without its transparent surround, and on white paper."""
    picture = picture.crop(picture.getbbox())
    picture.thumbnail((longest_side, longest_side))
    paper = Image.new("RGBA", picture.size, "white")
    return np.array(Image.alpha_composite(paper, picture).convert("RGB"))
