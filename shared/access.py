"""Who is asking, and what they may do."""

from enum import IntEnum

from pydantic import BaseModel


class Level(IntEnum):
    """Each includes those before it."""

    NONE = 0
    CHAT = 1
    BUILD = 2
    ADMIN = 3


class Asker(BaseModel, frozen=True):
    """A person in Discord. A job without one came through the API, from whoever hosts the bot."""

    user_id: int
    # None in a direct message.
    guild_id: int | None
    level: Level
