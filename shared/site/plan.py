"""What the Architect decides about a new page, and what the hub says of it."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel


class ContentType(StrEnum):
    ARCADE_GAME = "arcade-game"
    STORY = "story"
    LETTER = "letter"
    RECIPE = "recipe"
    INFOGRAPHIC = "infographic"
    LOG = "log"
    PARODY = "parody"
    UTILITY = "utility"
    VISUALIZATION = "visualization"


class Pattern(StrEnum):
    DIRECTIONAL_MOVEMENT = "directional-movement"
    DIRECT_TOUCH = "direct-touch"
    HYBRID_CONTROLS = "hybrid-controls"
    FORM_BASED = "form-based"
    PASSIVE_SCROLL = "passive-scroll"

    @property
    def has_dpad(self) -> bool:
        return self in (Pattern.DIRECTIONAL_MOVEMENT, Pattern.HYBRID_CONTROLS)


class Share(StrEnum):
    """What a page's visitors have in common, by the part of the kit that provides it."""

    SCORES = "scores"
    LISTS = "lists"
    ROOM = "room"


class Look(StrEnum):
    """Noir is the site's theme. Each of the others is a style sheet in `page_lib/looks/`."""

    NOIR = "noir"
    PARTY = "party"
    PAPER = "paper"
    CLEAN = "clean"
    NEON = "neon"
    KITCHEN = "kitchen"
    ELEGANT = "elegant"
    NATURE = "nature"


class Library(StrEnum):
    """Each has a note in `prompts/library_NAME.md`, and a folder `page-lib/NAME-VERSION/`."""

    SPRITES = "sprites"
    MATTER = "matter"
    THREE = "three"
    PHASER = "phaser"
    CHART = "chart"
    ZZFX = "zzfx"


class Collection(StrEnum):
    FEATURED = "featured"
    META = "meta"
    ARCADE_GAMES = "arcade-games"
    UTILITIES_APPS = "utilities-apps"
    STORIES_CONTENT = "stories-content"
    UNSORTED = "unsorted"


class Plan(BaseModel):
    title: str
    # The name wished for. The one reserved may have a number after it.
    slug: str
    content_type: ContentType
    # None for a remix, which keeps the controls that it was copied with.
    pattern: Pattern | None
    collection: Collection
    features: list[str]
    description: str
    # Scenarios in the vocabulary of `acceptance.py`.
    acceptance: list[str] = []
    # The fields of the page's state that they name, described for the Builder.
    state: str = ""
    shares: list[Share] = []
    # How to call each public API that the page uses.
    apis: list[str] = []
    # What was asked for and cannot be done, as the person has been told.
    left_out: list[str] = []
    look: Look = Look.NOIR
    libraries: list[Library] = []


class Original(BaseModel):
    """The page that a remix credits."""

    title: str
    path: str


class Entry(BaseModel):
    """A page's entry in `projectmetadata.json`."""

    title: str
    description: str
    icon: str
    collection: Collection
    thumbnail: str | None = None
    remix_of: Original | None = None


class EntryChange(BaseModel):
    """What a draft does to a page's entry. The publisher applies it to the newest metadata."""

    path: str
    # Set on the entry, which is made if need be. None takes a field away.
    fields: dict[str, Any] = {}
    moved_to: str | None = None
    removed: bool = False
