"""The kinds of request that the bot knows. Each is a name in `Intent` and a row in `MODES`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Intent(StrEnum):
    """Stored with every job."""

    CHAT = "chat"
    READ = "read"
    CREATE = "create"
    EDIT = "edit"
    FIX = "fix"
    SEARCH = "search"
    RESEARCH = "research"
    GIT = "git"
    CONFIG = "config"
    COWRITE = "cowrite"
    TUTOR = "tutor"
    # Branching fiction. Any other game is a new page.
    GAME = "game"

    @property
    def mode(self) -> "Mode":
        return MODES[self]


class Effort(StrEnum):
    """How much a model should reason. One that lacks a level gets the nearest that it has."""

    NONE = "none"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Allowance(NamedTuple):
    """What one call to the model may take."""

    seconds: float
    # Reasoning counts against this too, so it is well above the length of the answer.
    max_tokens: int
    effort: Effort
    temperature: float | None = None


@dataclass(frozen=True, kw_only=True)
class Mode:
    # Tells the router's model when to choose it.
    chosen_when: str
    # Its system prompt: files in `shared/prompts/`, in this order.
    prompt: tuple[str, ...]
    # None if the agent does not serve it.
    allowance: Allowance | None
    # Files in `services/agent_worker/tools/`. It gets every tool in each, and no other.
    tools: tuple[str, ...] = ()
    # Not git or config: anyone may ask how things stand, and each action has its own check.
    takes_building_role: bool = False
    # Its jobs show their steps, and run in order within a conversation.
    changes_site: bool = False
    # A conversation stays in it until someone leaves it.
    lasts: bool = False
    # Whether the model may pass a request to it from another mode.
    handed_to: bool = True

    @property
    def reads_files(self) -> bool:
        return "reading" in self.tools

    @property
    def writes_files(self) -> bool:
        return "writing" in self.tools


CRAFT = ("design_system", "mobile_patterns", "page_structure")
_ON_THE_SITE = ("identity", "repository", "context")

# In the order in which the router's model reads them.
MODES = {
    Intent.CREATE: Mode(
        chosen_when="asks for a new page, game, tool, chart, story or letter to be made. "
        'A bare idea for one ("golf but on the moon") counts.',
        # The Architect, the Builder and the Scribe each have their own.
        prompt=(),
        allowance=None,
        takes_building_role=True,
        changes_site=True,
    ),
    Intent.CHAT: Mode(
        chosen_when="small talk, thanks, jokes, opinions, advice, general knowledge, "
        "or talk about the bot.",
        prompt=("identity", "capabilities", "chat"),
        allowance=Allowance(60, 1_500, Effort.NONE),
        tools=("web", "hand_over"),
    ),
    Intent.READ: Mode(
        chosen_when="asks about pages that exist, their links, or sign-ups, votes or scores.",
        prompt=(*_ON_THE_SITE, "exploration", "read"),
        allowance=Allowance(90, 8_000, Effort.LOW),
        tools=("reading", "status", "history", "page_data", "web", "hand_over"),
    ),
    Intent.EDIT: Mode(
        chosen_when="change, restyle, rename or delete a page that exists, "
        "or its title, icon or collection.",
        prompt=(*_ON_THE_SITE, "files", *CRAFT),
        allowance=Allowance(600, 48_000, Effort.LOW),
        tools=("reading", "writing", "proving", "guides", "hand_over"),
        takes_building_role=True,
        changes_site=True,
    ),
    Intent.FIX: Mode(
        chosen_when="says that a page is broken or that a change did not work.",
        prompt=(*_ON_THE_SITE, "files", *CRAFT, "fix", "scenarios"),
        allowance=Allowance(600, 48_000, Effort.MEDIUM),
        tools=("reading", "writing", "proving", "guides", "hand_over"),
        takes_building_role=True,
        changes_site=True,
    ),
    Intent.SEARCH: Mode(
        chosen_when="needs current facts from the web.",
        prompt=("search",),
        allowance=Allowance(60, 4_000, Effort.LOW),
        handed_to=False,
    ),
    Intent.RESEARCH: Mode(
        chosen_when="wants a long report with sources.",
        prompt=("research",),
        allowance=Allowance(900, 24_000, Effort.MEDIUM),
        takes_building_role=True,
        changes_site=True,
        handed_to=False,
    ),
    Intent.GIT: Mode(
        chosen_when="publish or discard a waiting draft, undo, repository status; or a page's "
        "history, old versions, owner, who may edit it, locking or unlisting.",
        prompt=(*_ON_THE_SITE, "git"),
        allowance=Allowance(60, 2_000, Effort.NONE),
        tools=("status", "history", "git_tools", "managing", "hand_over"),
        changes_site=True,
    ),
    Intent.CONFIG: Mode(
        chosen_when="switch the model.",
        prompt=("identity", "config"),
        allowance=Allowance(60, 2_000, Effort.NONE),
        tools=("config", "hand_over"),
    ),
    Intent.COWRITE: Mode(
        chosen_when="write a story together, or be helped to write one.",
        prompt=("identity", "cowrite"),
        allowance=Allowance(240, 16_000, Effort.LOW),
        tools=("story",),
        takes_building_role=True,
        lasts=True,
    ),
    Intent.GAME: Mode(
        chosen_when="write branching fiction together, such as a choose-your-own-adventure. "
        "Any other game is create.",
        prompt=("identity", "game"),
        allowance=Allowance(300, 24_000, Effort.LOW),
        tools=("game",),
        takes_building_role=True,
        lasts=True,
        handed_to=False,
    ),
    Intent.TUTOR: Mode(
        chosen_when="wants to be taught code step by step.",
        prompt=("identity", "tutor"),
        # Six lines. A model that reasons all the same is asked again, with room for that.
        allowance=Allowance(20, 240, Effort.NONE, temperature=0.35),
        lasts=True,
    ),
}
assert not (_missing := set(Intent) - set(MODES)), f"MODES needs a row for {_missing}"
