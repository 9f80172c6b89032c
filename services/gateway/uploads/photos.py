"""Pictures are decoded and written afresh, so that only their pixels are left."""

import contextlib
import io
import struct

from PIL import Image, ImageCms, ImageOps, ImageSequence
from pillow_heif import register_heif_opener

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "HEIF")
# Of all frames together. A small file can unpack into gigabytes.
MAX_PIXELS = 52_000_000
MAX_FRAMES = 500
LONGEST_SIDE = 2048


class TooLarge(Exception):
    pass


def clean(content: bytes) -> tuple[bytes, str]:
    """The picture upright and without metadata, and its file ending. ValueError if damaged."""
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as picture:
            return _rewritten(picture)
    except Image.DecompressionBombError:
        raise TooLarge from None
    except (
        OSError,
        SyntaxError,
        EOFError,
        IndexError,
        TypeError,
        RuntimeError,
        struct.error,
    ) as error:
        raise ValueError(str(error)) from error


def _rewritten(picture: Image.Image) -> tuple[bytes, str]:
    # A phone's photo may hold further pictures, such as a depth map. They are no animation.
    count = 1 if picture.format in ("MPO", "HEIF") else getattr(picture, "n_frames", 1)
    kind = str(picture.format)
    # Not every browser shows these.
    if kind in ("MPO", "HEIF", "AVIF"):
        kind = "WEBP" if count > 1 or picture.has_transparency_data else "JPEG"
    if picture.width * picture.height * count > MAX_PIXELS or count > MAX_FRAMES:
        raise TooLarge
    written = io.BytesIO()
    if count == 1:
        picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        _pixels(picture).save(written, kind, quality=90)
    else:
        loop = {"loop": picture.info["loop"]} if "loop" in picture.info else {}
        frames, durations = [], []
        for frame in ImageSequence.Iterator(picture):
            frames.append(_pixels(frame).convert("RGBA"))
            durations.append(frame.info.get("duration", 100))
        # Each frame is whole, so a GIF must clear the one before.
        clearing = {"disposal": 2} if kind == "GIF" else {}
        frames[0].save(
            written, kind, append_images=frames[1:], duration=durations, **loop, **clearing
        )
    return written.getvalue(), "jpg" if kind == "JPEG" else kind.lower()


def _pixels(picture: Image.Image) -> Image.Image:
    upright = ImageOps.exif_transpose(picture)
    if upright.mode == "I;16":
        upright = upright.point(lambda value: value / 256)
    plain = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    plain.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if profile := picture.info.get("icc_profile"):
        # The profile goes too, and without it a browser assumes sRGB.
        with contextlib.suppress(ImageCms.PyCMSError, OSError):
            own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            ImageCms.profileToProfile(plain, own, ImageCms.createProfile("sRGB"), inPlace=True)
    plain.info = {}
    return plain
