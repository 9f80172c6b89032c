"""The things Discord stores, and the views of them that tests receive."""

import time
from dataclasses import dataclass, field
from enum import IntFlag

DISCORD_EPOCH_MS = 1_420_070_400_000


class Permission(IntFlag):
    ADD_REACTIONS = 1 << 6
    VIEW = 1 << 10
    SEND = 1 << 11
    EMBED = 1 << 14
    ATTACH = 1 << 15
    HISTORY = 1 << 16
    MENTION_EVERYONE = 1 << 17
    CREATE_THREADS = 1 << 35
    SEND_IN_THREADS = 1 << 38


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


@dataclass(frozen=True)
class Guild:
    id: int
    owner_id: int
    bot_role_id: int


@dataclass
class Channel:
    """A text channel; a thread if it has a parent; a DM if it has a recipient."""

    id: int
    name: str
    guild: Guild | None = None
    parent: "Channel | None" = None
    recipient: User | None = None
    denied: int = 0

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
