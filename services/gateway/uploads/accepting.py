"""Check attached files against the limits, and work out what each is."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from services.gateway.uploads import photos, sounds
from shared.decoding import decode_text
from shared.jobs.attachments import Attachment
from shared.messages import say

MAX_FILES = 5
MAX_FILE = 10 * 2**20
# Whatever a page uses stays in the site's history for good.
MAX_ASSET = 5 * 2**20
MAX_TEXT = 200 * 2**10
# The request, for files that came with no words.
UNSAID = "what do you make of this?"

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_SOUNDS = {
    "mp3": rb"ID3[\x02-\x04]\x00|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "ogg": rb"OggS.{24,40}(?:OpusHead|\x01vorbis|\x7fFLAC)",
    "wav": rb"RIFF....WAVE",
    "flac": rb"fLaC[\x00\x80]",
}


class Refused(Exception):
    """The message says which file, and what would do instead."""


def check_limits(sizes: Sequence[tuple[str, int]]) -> None:
    """Takes each file's name and size, so that nothing need be read first."""
    if len(sizes) > MAX_FILES:
        raise Refused(say("upload.too_many", count=len(sizes), most=MAX_FILES))
    for filename, size in sizes:
        _check_size(filename, size, MAX_FILE, "file")


def accept_all(files: Iterable[tuple[str, bytes]]) -> list[Attachment]:
    """All or nothing, because a missing file would change the request's meaning."""
    accepted: dict[str, Attachment] = {}
    for number, (filename, content) in enumerate(files, 1):
        taken = accept(filename, content)
        while taken.name in accepted:
            taken = replace(taken, name=f"{number}-{taken.name}")
        accepted[taken.name] = taken
    return list(accepted.values())


def accept(filename: str, content: bytes) -> Attachment:
    """The content decides what a file is. Its name and declared type are untrusted."""
    stem, dot, ending = filename.rpartition(".")
    stem, ending = (_slug(stem), _slug(ending)[:8]) if dot else (_slug(filename), "")
    if not content:
        raise Refused(say("upload.empty", file=quoted(filename)))
    if _PICTURE.match(content):
        content, ending = _picture(filename, content)
        _check_size(filename, len(content), MAX_ASSET, "picture")
        return Attachment(f"{stem or 'picture'}.{ending}", "image", content)
    for sound, start in _SOUNDS.items():
        if re.match(start, content, re.DOTALL):
            content = _sound(filename, content, sound)
            _check_size(filename, len(content), MAX_ASSET, "sound")
            return Attachment(f"{stem or 'sound'}.{sound}", "sound", content)
    if (text := _text(content)) is None:
        raise Refused(say("upload.unsupported", file=quoted(filename)))
    _check_size(filename, len(content), MAX_TEXT, "text")
    return Attachment(f"{stem or 'text'}.{ending or 'txt'}", "text", text.encode())


def _picture(filename: str, content: bytes) -> tuple[bytes, str]:
    try:
        return photos.clean(content)
    except photos.TooLarge:
        limits = {"megapixels": photos.MAX_PIXELS // 10**6, "frames": photos.MAX_FRAMES}
        raise Refused(say("upload.too_many_pixels", file=quoted(filename), **limits)) from None
    except ValueError:
        raise Refused(say("upload.damaged", file=quoted(filename))) from None


def _sound(filename: str, content: bytes, ending: str) -> bytes:
    try:
        return sounds.clean(content, ending)
    except ValueError:
        raise Refused(say("upload.damaged", file=quoted(filename))) from None


def _text(content: bytes) -> str | None:
    text = decode_text(content)
    return None if text is None or re.search(r"\A%PDF-|[\x00-\x08\x0e-\x1a]", text) else text


def _check_size(filename: str, size: int, limit: int, kind: str) -> None:
    if size > limit:
        most = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
        raise Refused(say(f"upload.big_{kind}", file=quoted(filename), most=most))


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-")


def quoted(filename: str) -> str:
    return f"`{filename.replace('`', '')[:80]}`"
