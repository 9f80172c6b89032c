"""What the router made of a request."""

from enum import StrEnum
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, PositiveInt

from shared.commands import Command
from shared.modes import Intent
from shared.site.plan import Share

HouseRule = Literal["theme", "home_link", "controls", "sideways_scroll"]
LessonMove = Literal[
    "hint", "cause", "patch", "more", "failing", "success", "next", "guided", "unguided"
]


class RouterAnswer(BaseModel, extra="forbid"):
    """What the router's model may say beside the intent. `shared/prompts/router*.md` explain each
    field to it. A field that is missing or malformed keeps its default, so that has to be safe."""

    # The message's ISO code.
    language: str = ""
    # The page that is meant; or several that fit equally; and any to copy from.
    page: str | None = None
    choices: list[str] = []
    compare: list[str] = []
    # The new page is to be a copy of that page: with no change asked for, or with the change that
    # the person had asked for on the page itself.
    remix: bool = False
    unchanged: bool = False
    instead: bool = False
    # The result is not to be published until the person says so.
    hold: bool = False
    # The message completes or repeats the person's last request, which came to nothing.
    continues: bool = False
    action: Command | None = None
    # The intent changes nothing, but the person may be expecting a change.
    may_want_change: bool = False
    # What the request asks that a page's visitors have in common.
    shares: list[Share] = []
    # The page is to be made from what was said in the channel.
    from_talk: bool = False
    # The change needs data from an outside service.
    live_data: bool = False
    # The edit adds or changes a rule, which a scenario can prove.
    new_rule: bool = False
    # The edit needs no look at the page, as a change of words does not.
    no_look: bool = False
    # House rules that the request itself sets aside.
    overrides: list[HouseRule] = []
    # A research report's format, depth and citation style.
    report: dict[str, str] = {}

    # The message ends the conversation's story, game or lesson.
    leaves: bool = False
    proposal: Literal["accept", "reject"] | None = None
    # True grants saving a story's changes without asking, and False withdraws that.
    trust: bool | None = None
    picture: bool = False
    lesson: list[LessonMove] = []
    # A line of code that the learner names.
    line: PositiveInt | None = None


class Basis(StrEnum):
    """How the request was understood."""

    # The router has not read it.
    NONE = "none"
    # Exact words or a button, with no model.
    COMMAND = "command"
    MODEL = "model"
    # The model failed, or there is none. Whatever is made waits for a person.
    UNREAD = "unread"


class Question(BaseModel):
    """Which page the router asked about, so that the next message can answer it."""

    intent: Intent
    choices: list[str] = []


class Understanding(RouterAnswer):
    basis: Basis = Basis.NONE
    # What the same person asked before and this job has to carry out too, oldest first.
    earlier: list[str] = []
    # The later jobs whose words have been added to this one's.
    corrections: list[UUID] = []
    question: Question | None = None
    # The message also asked to stop an earlier job, which had reached publishing by then.
    stop_too_late: bool = False
    # With no model, the stock page that was asked for.
    stock: str | None = None
