"""Keep base64 out of prompts: a model sees a short marker, and code puts the data back."""

import hashlib
import re

# The data of a `data:` URL, perhaps wrapped over lines, or a long run that stands alone.
_BASE64 = re.compile(
    r"(?<=;base64,)[A-Za-z0-9+/=%]{32,}+(?:[ \t\r]*+\n\s*+[A-Za-z0-9+/=]{32,}+)*+"
    r"|(?<![A-Za-z0-9+/])(?P<bare>[A-Za-z0-9+/]{240,}+={0,2})"
)
_MARKER = re.compile(r"KEEP_THIS_DATA_[0-9a-f]{8}")
# A level map or a long number is written with far fewer of base64's 64 characters.
MIN_ALPHABET = 40


class EmbeddedData:
    """What has been folded so far. Equal data gets an equal marker, so a saved reply still fits."""

    def __init__(self) -> None:
        self._data: dict[str, str] = {}

    def fold(self, text: str) -> str:
        return _BASE64.sub(self._marker, text)

    def fold_in(self, value: object) -> object:
        """In a JSON value's strings. Once it is dumped, wrapped data can no longer be found."""
        match value:
            case str():
                return self.fold(value)
            case list():
                return [self.fold_in(item) for item in value]
            case dict():
                return {key: self.fold_in(item) for key, item in value.items()}
        return value

    def unfold(self, text: str) -> str:
        return _MARKER.sub(lambda found: self._data.get(found[0], found[0]), text)

    def _marker(self, found: re.Match[str]) -> str:
        data = found[0]
        if found["bare"] and len(set(data)) < MIN_ALPHABET:
            return data
        marker = f"KEEP_THIS_DATA_{hashlib.sha256(data.encode()).hexdigest()[:8]}"
        self._data[marker] = data
        return marker


def folded_length(text: str) -> int:
    """The characters that a model would be sent."""
    return len(EmbeddedData().fold(text))


def stray_marker(new: str, old: str) -> str | None:
    """Why `new` cannot be written, if a model miscopied a marker and so lost its data."""
    if new.count("KEEP_THIS_DATA") > old.count("KEEP_THIS_DATA"):
        return "A KEEP_THIS_DATA marker stands for embedded data. Copy it exactly as it was shown."
    return None
