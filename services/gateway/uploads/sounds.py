"""Sounds lose their tags, which can hold a name, a place or a photo. The audio is not decoded."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_WAV_AUDIO = (b"fmt ", b"fact", b"data")
_FLAC_PADDING, _FLAC_LAST = 1, 0x80
_OGG_HEADER = 27
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def clean(content: bytes, ending: str) -> bytes:
    """Raises ValueError if it is so damaged that a tag could be missed."""
    cleaners: dict[str, Callable[[bytes], bytes]] = {
        "mp3": _mp3,
        "wav": _wav,
        "flac": _flac,
        "ogg": _ogg,
    }
    try:
        return cleaners[ending](content)
    except (IndexError, struct.error) as error:
        raise ValueError(str(error)) from error


def _mp3(content: bytes) -> bytes:
    audio = _without_outer_tags(content)
    # Some taggers put ID3 before a FLAC stream.
    return _flac(audio) if audio.startswith(b"fLaC") else audio


def _without_outer_tags(content: bytes) -> bytes:
    """ID3v2 at either end; ID3v1, APE and Lyrics3 at the back, in any order."""
    start, end = 0, len(content)
    while content.startswith(b"ID3", start):
        has_footer = content[start + 5] & 0x10
        start += _synchsafe(content[start + 6 : start + 10]) + (20 if has_footer else 10)
    while start < end and (size := _last_tag(content, start, end)):
        end -= size
    if start >= end:
        raise ValueError("nothing but tags")
    return content[start:end]


def _last_tag(content: bytes, start: int, end: int) -> int:
    """The size of the tag that ends at `end`, or 0."""

    def has(mark: bytes, back: int) -> bool:
        return end - back >= start and content.startswith(mark, end - back)

    if has(b"APETAGEX", 32):
        size, _, flags = struct.unpack_from("<III", content, end - 20)
        return max(int(size), 32) + (32 if flags >> 31 else 0)
    if has(b"3DI", 10):
        return _synchsafe(content[end - 4 : end]) + 20
    if has(b"LYRICS200", 9):
        return abs(int(content[end - 15 : end - 9])) + 15
    if has(b"TAG", 128):
        return 355 if has(b"TAG+", 355) else 128
    return 0


def _synchsafe(size: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(size)))


def _wav(content: bytes) -> bytes:
    kept, at = {}, 12
    while at + 8 <= len(content):
        name, size = struct.unpack_from("<4sI", content, at)
        # A recorder that streams cannot go back to write the length.
        if name == b"data" and not size:
            size = len(content)
        if name in _WAV_AUDIO and name not in kept:
            body = content[at + 8 : at + 8 + size]
            kept[name] = struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2)
        at += 8 + size + size % 2
    if not kept.keys() >= {b"fmt ", b"data"}:
        raise ValueError("no audio")
    chunks = b"".join(kept.values())
    return b"RIFF" + struct.pack("<I", len(chunks) + 4) + b"WAVE" + chunks


def _flac(content: bytes) -> bytes:
    """Of the metadata blocks only the first, STREAMINFO, is needed to play it."""
    at, is_last = 4, False
    while not is_last:
        is_last = bool(content[at] & _FLAC_LAST)
        at += 4 + int.from_bytes(content[at + 1 : at + 4])
    return b"fLaC" + bytes([_FLAC_LAST]) + content[5:42] + _without_outer_tags(content[at:])


@dataclass
class _Stream:
    """One logical stream of an Ogg file. Its tags are blanked in place, so no page changes size."""

    # The start of its first packet, which names the codec.
    opening: bytes
    packet: int = 0
    # How much of the present packet has gone by, and its first byte.
    offset: int = 0
    first: int = 0

    def blanked(self, segment: bytes) -> bytes:
        if not self.offset and segment:
            self.first = segment[0]
        if (empty := self._empty_packet()) is not None:
            keep = segment[1:4] if self._is_flac and not self.offset else b""
            segment = (empty[self.offset :] + keep).ljust(len(segment), b"\0")[: len(segment)]
        self.offset += len(segment)
        if len(segment) < 255:
            self.packet, self.offset = self.packet + 1, 0
        return segment

    @property
    def _is_flac(self) -> bool:
        return self.opening.startswith(b"\x7fFLAC")

    def _empty_packet(self) -> bytes | None:
        """What the present packet begins with once it is blank, or None if it holds no tags."""
        if self._is_flac and self.packet and self.first != 0xFF:
            # The comment block has to stay one. Any other block becomes padding.
            return bytes([self.first if self.packet == 1 else self.first & 0x80 | _FLAC_PADDING])
        if self._is_flac or self.packet != 1:
            return None
        return b"OpusTags" if self.opening == b"OpusHead" else b"\x03vorbis" + bytes(8) + b"\x01"


def _ogg(content: bytes) -> bytes:
    streams: dict[bytes, _Stream] = {}
    pages = []
    for header, segments in _ogg_pages(content):
        serial, begins_a_stream = header[14:18], header[5] & 2
        if begins_a_stream and re.match(rb"OpusHead|\x01vorbis|\x7fFLAC", segments[0]):
            streams[serial] = _Stream(segments[0][:8])
        # Any other stream, such as a cover picture or subtitles, is left out.
        if stream := streams.get(serial):
            page = header[:22] + bytes(4) + header[26:] + b"".join(map(stream.blanked, segments))
            pages.append(page[:22] + _ogg_checksum(page) + page[26:])
    if not any(stream.packet > 1 for stream in streams.values()):
        raise ValueError("no audio")
    return b"".join(pages)


def _ogg_pages(content: bytes) -> Iterator[tuple[bytes, list[bytes]]]:
    """Each whole page's header and segments."""
    at = 0
    while content.startswith(b"OggS", at) and at + _OGG_HEADER <= len(content):
        header = content[at : at + _OGG_HEADER + content[at + _OGG_HEADER - 1]]
        at, segments = at + _OGG_HEADER + header[_OGG_HEADER - 1], []
        for size in header[_OGG_HEADER:]:
            segments.append(content[at : at + size])
            at += size
        if at <= len(content):
            yield header, segments


def _ogg_checksum(page: bytes) -> bytes:
    """Ogg's CRC-32 is zlib's with the bits in the other order, and without its inversions."""
    crc = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return crc.to_bytes(4).translate(_REVERSED_BITS)
