"""The things Discord stores, and the views of them that tests receive."""

import time
from dataclasses import dataclass, field
from enum import IntFlag

DISCORD_EPOCH_MS = 1_420_070_400_000


class Permission(IntFlag):
    MANAGE_SERVER = 1 << 5
    ADD_REACTIONS = 1 << 6
    VIEW = 1 << 10
    SEND = 1 << 11
    EMBED = 1 << 14
    ATTACH = 1 << 15
    HISTORY = 1 << 16
    MENTION_EVERYONE = 1 << 17
    CREATE_THREADS = 1 << 35
    SEND_IN_THREADS = 1 << 38
    SEND_POLLS = 1 << 49


EVERYDAY_PERMISSIONS = sum(Permission) - Permission.MANAGE_SERVER


class Flag(IntFlag):
    SUPPRESS_EMBEDS = 1 << 2
    HAS_THREAD = 1 << 5
    EPHEMERAL = 1 << 6
    LOADING = 1 << 7
    SUPPRESS_NOTIFICATIONS = 1 << 12
    HAS_SNAPSHOT = 1 << 14


class Snowflakes:
    """Issues increasing ids that carry the time they were made."""

    def __init__(self):
        self._last = 0

    def next(self):
        now = (int(time.time() * 1000) - DISCORD_EPOCH_MS) << 22
        self._last = max(now, self._last + 1)
        return self._last


@dataclass(frozen=True)
class User:
    id: int
    name: str
    bot: bool = False
    roles: tuple[int, ...] = ()
    manage_server: bool = False
    locale: str = "en-US"


@dataclass(frozen=True)
class Guild:
    id: int
    owner_id: int
    bot_role_id: int
    manager_role_id: int
    roles: dict[int, str] = field(default_factory=dict, compare=False)


@dataclass
class Channel:
    """A text channel; a thread if it has a parent; a DM if it has a recipient."""

    id: int
    name: str
    guild: Guild | None = None
    parent: "Channel | None" = None
    recipient: User | None = None
    denied: int = 0
    owner_id: int | None = None
    members: set[int] = field(default_factory=set)
    archived: bool = False
    locked: bool = False
    forum: bool = False

    def allows(self, permission):
        # Threads have no overwrites of their own.
        return not (self.parent or self).denied & permission

    @property
    def send_permission(self):
        return Permission.SEND_IN_THREADS if self.parent else Permission.SEND


@dataclass(frozen=True)
class Attachment:
    id: int
    filename: str
    data: bytes = field(repr=False)
    content_type: str | None = None


@dataclass(frozen=True)
class Mentions:
    users: tuple[User, ...] = ()
    roles: tuple[int, ...] = ()
    everyone: bool = False


@dataclass(frozen=True)
class Version:
    """What a message showed from the moment `at`, read from time.monotonic()."""

    content: str
    embeds: list[dict]
    at: float

    @property
    def text(self):
        parts = [self.content, *(text for embed in self.embeds for text in embed_texts(embed))]
        return "\n".join(part for part in parts if part)


@dataclass
class Message:
    id: int
    channel: Channel
    author: User
    content: str
    mentions: Mentions
    embeds: list[dict] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    reference_id: int | None = None
    nonce: int | str | None = None
    flags: int = 0
    webhook: bool = False
    edited_at: str | None = None
    pinged: set[int | str] = field(default_factory=set)
    history: list[Version] = field(default_factory=list)
    components: list[dict] = field(default_factory=list)
    poll: dict | None = None
    reactions: list[str] = field(default_factory=list)
    interaction: "Interaction | None" = None
    # A copy of the message that it forwards, as that stood then.
    forwarded: "Message | None" = None


@dataclass(eq=False)
class Interaction:
    """A command, a keystroke in an autocompleted option, or a press of a button on `source`."""

    id: int
    type: int
    token: str
    user: User
    channel: Channel
    name: str
    source: Message | None = None
    answered: bool = False
    original_id: int | None = None
    message_ids: list[int] = field(default_factory=list)
    choices: list[dict] | None = None
    # The modal that it was answered with; or, if it is a modal's submission, what opened that.
    modal: dict | None = None
    opener: "Interaction | None" = None


@dataclass(frozen=True)
class ThreadSnapshot:
    id: int
    parent_id: int
    name: str
    owner_id: int
    members: frozenset[int]
    joined: bool
    archived: bool
    locked: bool


@dataclass(frozen=True)
class Snapshot:
    """A message as it stood when a test asked. Embeds keep their attachment:// URLs."""

    id: int
    channel_id: int
    content: str
    embeds: list[dict]
    files: dict[str, bytes] = field(repr=False)
    reference_id: int | None
    pinged: set[int | str]
    history: list[Version] = field(repr=False)
    components: list[dict] = field(repr=False)
    poll: dict | None
    reactions: list[str]
    ephemeral: bool

    @property
    def buttons(self):
        """The message's buttons in order, by label."""
        return {
            button.get("label"): button for row in self.components for button in row["components"]
        }

    @property
    def text(self):
        return self.history[-1].text


def embed_texts(embed):
    """Every string of an embed that people read, which is also what the total limit counts."""
    texts = [(embed.get("author") or {}).get("name"), embed.get("title"), embed.get("description")]
    for item in embed.get("fields") or []:
        texts += [item.get("name"), item.get("value")]
    texts.append((embed.get("footer") or {}).get("text"))
    return [text for text in texts if text]
