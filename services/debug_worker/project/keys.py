"""The keys by which a Phaser game names its textures, sounds, animations and scenes."""

import glob
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase

from services.debug_worker.project.names import value_of
from services.debug_worker.project.program import Program
from services.debug_worker.syntax import Code


class Kind(StrEnum):
    TEXTURE = "Texture"
    AUDIO = "Audio"
    ANIMATION = "Animation"
    SCENE = "Scene"


@dataclass
class Defined:
    """The keys of one kind that a game makes."""

    keys: set[str] = field(default_factory=set)
    # For each computed key, a glob for what it could come to. A regular expression would backtrack.
    patterns: set[str] = field(default_factory=set)

    def add(self, program: Program, key: Code | None, prefix: str = "") -> None:
        """None stands for keys that cannot be seen at all."""
        if key and (text := value_of(program, key).string) is not None:
            self.keys.add(prefix + text)
        else:
            self.patterns.add(glob.escape(prefix) + (_pattern(program, key) if key else "*"))

    def might_compute(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self.patterns)


@dataclass(frozen=True)
class Use:
    kind: Kind
    key: str
    at: Code
    # Where the key is spelled, which for a constant is its declaration.
    literal: Code
    # False for a call that only looks like Phaser's, such as `thing.play('x')`.
    certain: bool = True


def uses_at(program: Program, kind: Kind, at: Code | None, *, certain: bool = True) -> list[Use]:
    """None for a computed key, and two for a choice between two."""
    uses, waiting = [], [at]
    while waiting:
        if (each := waiting.pop()) is None:
            continue
        if each.bare.type == "ternary_expression":
            waiting += [each.bare.field("alternative"), each.bare.field("consequence")]
        elif key := (literal := value_of(program, each)).string:
            uses.append(Use(kind, key, each, literal, certain))
    return uses


def key_in(program: Program, given: Code) -> Code | None:
    """Phaser takes a key either alone or as the `key` of a settings object."""
    settings = value_of(program, given)
    return settings.entry("key") if settings.type == "object" else given


def _pattern(program: Program, key: Code, depth: int = 0) -> str:
    key = value_of(program, key)
    if key.string is not None:
        return glob.escape(key.string)
    pieces = ["*"]
    if key.type == "template_string":
        pieces = [glob.escape(p.text) if p.type == "string_fragment" else "*" for p in key.children]
    elif key.type == "binary_expression" and key.has_keyword("+") and depth < 4:
        pieces = [_pattern(program, side, depth + 1) for side in key.children]
    return "".join(pieces)
