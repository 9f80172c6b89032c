"""What the probe says of a page."""

from typing import Literal

from pydantic import BaseModel


class Control(BaseModel):
    label: str
    role: Literal["start", "restart", "stop", "play", "field", "keypad"]
    is_button: bool
    # On the phone.
    presses: int
    wired: bool
    # What was in the way at each try since it was last reached; see `obstacle` in the probe.
    obstacles: list[str]
    cover: str = ""
    on_desktop: bool = False
    # A field's id, name and classes.
    names: list[str] = []


class Look(BaseModel):
    """The page at one moment."""

    steps: tuple[str, ...] = ()
    desktop: bool
    hurried: bool
    has_content: bool
    canvases: list[Literal["drawn", "stuck", "plain", "empty"]]
    canvas_cut_off: bool
    # A file, a camera or the right words, which the checker has not got.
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
    steps: tuple[str, ...]
