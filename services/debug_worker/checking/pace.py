"""Compare a page's play at 60 and at 120 Hz, as `probe/motion.js` recorded it."""

import re
from collections import defaultdict
from enum import Enum, auto
from statistics import median

from pydantic import BaseModel

# Anything smaller is a star or a spark, and anything more numerous is a shower of them.
SOLID_PX = 6
MAX_SOLIDS = 150
# Of the time at 60 Hz, for something that is counted in frames. Input comes at the same times.
HALF = (0.42, 0.6)
# A number that runs for less is only counting up for show.
COUNTER_MS = 2500
# Values that a number must show before its pace can be told.
MIN_COUNT = 4


class Track(BaseModel):
    """One thing that moved."""

    size: float
    moves: int
    turns: int
    distance: float
    time: float
    # The length of each of its first moves, and the frames that it took.
    early: list[tuple[float, int]]
    # It began to move when an arrow key went down.
    steered: bool

    @property
    def speed(self) -> float:
        return self.distance / (self.time or 1)


class Motion(BaseModel):
    started: bool
    takes_input: bool
    # For how many milliseconds things were followed.
    followed: float
    tracks: dict[str, Track]
    # When each text first showed, by its place and its words, on a line each.
    words: dict[str, float]


class Faster(Enum):
    NOTHING = auto()
    SCENERY = auto()
    GAME = auto()


def what_runs_faster(slow: Motion, fast: Motion) -> Faster:
    """Moving faster matters only if it changes a number, the player's reach or when play ends."""
    pairs = [
        (track, fast.tracks[name]) for name, track in slow.tracks.items() if name in fast.tracks
    ]
    # What turns at every other move is only shaking.
    pairs = [(a, b) for a, b in pairs if a.turns < a.moves / 4]
    by_frame = [(a, b) for a, b in pairs if _same_by_frame(a, b) and b.speed > 1.5 * a.speed]
    solids = [(a, b) for a, b in by_frame if a.size >= SOLID_PX]
    keeps_time = any(
        a.size >= SOLID_PX and not _same_by_frame(a, b) and 0.75 < b.speed / (a.speed or 1) < 1.33
        for a, b in pairs
    )
    times = {text: (at, fast.words[text]) for text, at in slow.words.items() if text in fast.words}

    if (slow.started or slow.takes_input) and _a_number_runs_faster(times):
        return Faster.GAME
    if any(a.steered and b.steered and b.distance > 1.4 * a.distance for a, b in solids):
        return Faster.GAME
    if slow.takes_input and 0 < len(solids) <= MAX_SOLIDS:
        shares = [b / a for a, b in times.values() if a > 700 and abs(a - b) > 200]
        # What a timer sends in and frames move along arrives sooner, but not in half the time.
        low, high = HALF if keeps_time else (0.25, 0.9)
        if shares and low < median(shares) < high and max(shares) < 1:
            return Faster.GAME
    return Faster.SCENERY if by_frame else Faster.NOTHING


def _same_by_frame(a: Track, b: Track) -> bool:
    count = min(len(a.early), len(b.early))

    def per_frame(track: Track) -> float:
        moves = track.early[:count]
        return sum(way for way, _ in moves) / (sum(frames for _, frames in moves) or 1)

    return abs(per_frame(a) - per_frame(b)) < 0.07 * per_frame(a)


def _a_number_runs_faster(times: dict[str, tuple[float, float]]) -> bool:
    by_counter = defaultdict(list)
    for text, both in times.items():
        place, _, words = text.partition("\n")
        by_counter[place, re.sub(r"[\d.,]+", "#", words)].append(both)
    for values in by_counter.values():
        # The first value was there before the count began.
        (a0, b0), *later = sorted(values)[1:] or [(0.0, 0.0)]
        shares = [(b - b0) / (a - a0) for a, b in later if a - a0 > 300]
        halved = sum(HALF[0] < share < HALF[1] for share in shares)
        if halved >= max(2, 0.8 * len(shares)) and later[-1][0] - a0 > COUNTER_MS:
            return True
    return False
