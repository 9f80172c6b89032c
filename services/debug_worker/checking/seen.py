"""The probe's reports on a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from services.debug_worker.checking.source import PageSource
from shared.site.findings import Finding
from shared.site.plan import Pattern


class Watched(BaseModel):
    """What was seen to come of using a control in ordinary play."""

    uses: int
    # A visitor would have noticed something, which was certainly the control's doing.
    noticed: bool
    # Something was drawn, scheduled or changed, which may have been.
    stirred: bool
    stores: bool
    # Its tag, or an input's type.
    kind: str
    # The same for controls that are alike, such as the cells of a board.
    group: str
    is_arrow: bool
    # It has a price, or is greyed out.
    locked: bool
    # It was the selected tab or option whenever it was used.
    only_chosen: bool = False
    # It may be meant for dragging, hovering or a double click.
    wants_more: bool = False
    # Its handler asks whether something is large or small enough,
    has_threshold: bool = False
    # or whether it is one particular value.
    compares: bool = False
    # It has a listener of its own.
    listens: bool


class Control(BaseModel):
    label: str
    role: Literal["start", "restart", "stop", "play", "field", "keypad"]
    is_button: bool
    # Presses during the phone visit.
    presses: int
    wired: bool
    # In a room, it was only ever pressed when it may have been meant to do nothing.
    excused: bool = False
    # What was in the way at each try since it was last reached; see `obstacle` in the probe.
    obstacles: list[str]
    cover: str = ""
    on_desktop: bool = False
    # A field's id, name and classes.
    names: list[str] = []
    watched: Watched | None = None


class Step(BaseModel, frozen=True):
    """One thing that the player did."""

    # For people and models to read. Code reads the other fields.
    text: str
    # The label of the control that it used.
    control: str | None = None
    types: bool = False
    waits: bool = False


def after_steps(finding: Finding, steps: Sequence[Step]) -> Finding:
    """The finding, with the steps that led to it."""
    last_used = steps[-1].control if steps else None
    return finding.model_copy(
        update={"steps": tuple(step.text for step in steps), "last_used": last_used}
    )


class Look(BaseModel):
    """The page at one moment."""

    steps: tuple[Step, ...] = ()
    desktop: bool
    hurried: bool
    has_content: bool
    canvases: list[Literal["drawn", "stuck", "plain", "empty"]]
    canvas_cut_off: bool
    # A room's canvas that takes a finger's strokes, and is blank until it is someone's turn.
    is_sketchpad: bool
    # The page waits for a file, a camera or specific text, which the checker cannot supply.
    needs_input: bool
    has_fence: bool
    has_viewport: bool
    width: int
    links: list[str]
    media: list[str]
    lost_anchors: list[str]
    directions: list[str]
    has_dpad: bool
    has_paging: bool
    has_game_controls: bool
    hears_keys: bool
    hears_touch: bool
    hears_swipes: bool


class Value(BaseModel):
    """A text with NaN, undefined or the like in it."""

    text: str
    # False if the page had been given nothing sensible to work with.
    fair: bool
    steps: tuple[Step, ...]


class Suspect(BaseModel):
    """Something that stayed wrong on the screen. `probe/inspect.js` says how that is decided."""

    code: str
    text: str
    sure: bool
    # Unless the scripts make it sure, it is not worth a hint.
    quiet: bool = False
    # It was there to the end of the visit.
    lasted: bool = False
    steps: tuple[Step, ...]
    # It is sure if a script switches this class.
    toggled_class: str | None = None
    # It is sure if no script has any of these words.
    ways_to_reveal: list[str] = []
    # It counts only if a script has one of these ids or classes.
    names: list[str] | None = None
    # The address of a picture.
    url: str | None = None


class ShownText(BaseModel):
    """A text, the first time that it showed."""

    text: str
    where: str
    # It is set as code, or is what the visitor typed.
    quoted: bool
    # It lies directly in the body, or next to a script or a style.
    loose: bool
    in_control: bool
    fair: bool
    steps: tuple[Step, ...]


class Caught(BaseModel):
    """An exception that the page caught."""

    text: str
    frames: list[tuple[str, int]]
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Inspected:
    suspects: dict[str, Suspect] = field(default_factory=dict)
    texts: list[ShownText] = field(default_factory=list)
    caught: list[Caught] = field(default_factory=list)


@dataclass(frozen=True)
class Played:
    """All that is known of a page once it has been played."""

    source: PageSource
    # None for a page that has no plan.
    pattern: Pattern | None
    looks: list[Look]
    controls: list[Control]
    values: list[Value]
    # The site's files that it asked for, whether or not they exist.
    asked_for: set[str]
    inspected: Inspected = field(default_factory=Inspected)

    @property
    def phone(self) -> list[Look]:
        """Never empty."""
        return [look for look in self.looks if not look.desktop]

    @property
    def directions(self) -> set[str]:
        """Those for which a phone shows a control."""
        return {direction for look in self.phone for direction in look.directions}

    @property
    def links(self) -> list[str]:
        return list(dict.fromkeys(url for look in self.looks for url in look.links))

    @property
    def media(self) -> list[str]:
        return list(dict.fromkeys(url for look in self.looks for url in look.media))


def storable(text: object) -> str:
    """A page can produce lone surrogates and NUL, which PostgreSQL refuses."""
    return str(text)[:1000].encode(errors="replace").decode().replace("\0", "")
