"""Cut a long text into messages, each of which reads right by itself."""

import re

MAX_CONTENT = 2000
FENCE = "```"
_CLOSER = f"\n{FENCE}"
# As in Discord, a fence may stand anywhere in a line, and names a language only on one of its own.
_FENCES = re.compile(r"`{3,}(?:[\w+#.-]{1,20}(?=\n))?")


def split(text: str, limit: int = MAX_CONTENT) -> list[str]:
    """A code block that is cut is closed in one piece and reopened in the next."""
    pieces = []
    rest = text.strip()
    while len(rest) > limit:
        end, resume = _cut(rest, limit - len(_CLOSER))
        piece, rest = rest[:end], rest[resume:]
        fences = list(_FENCES.finditer(f"{piece}\n"))
        if len(fences) % 2:
            opener = fences[-1]
            if not piece[opener.end() :].strip():
                piece = piece[: opener.start()]
            else:
                piece += _CLOSER
            if rest.startswith(FENCE):
                rest = rest.lstrip("`")
            else:
                rest = f"{FENCE}{opener[0].lstrip('`')}\n{rest}"
        pieces.append(piece)
    return [piece.strip() for piece in (*pieces, rest) if piece.strip()]


def shorten(text: str, ending: str = "…", limit: int = MAX_CONTENT) -> str:
    if len(text) <= limit:
        return text
    # Only the first piece is wanted, and the text may run to megabytes.
    start = "".join(split(text.lstrip()[: 2 * limit], limit - len(ending) - 1)[:1])
    return start + ("\n" if start.endswith(FENCE) else "") + ending


def closed(text: str) -> str:
    """Text that stops inside a code block, with the block closed."""
    return text + _CLOSER if len(_FENCES.findall(text)) % 2 else text


def _cut(text: str, room: int) -> tuple[int, int]:
    """Where a piece ends, and where the next begins."""
    for gap in ("\n\n", "\n", " "):
        if (at := text.rfind(gap, room // 2, room)) > 0:
            return at + len(gap) - 1, at + len(gap)
    # Never through a fence.
    at = room
    while at > room // 2 and text[at - 1] == text[at] == "`":
        at -= 1
    return at, at
