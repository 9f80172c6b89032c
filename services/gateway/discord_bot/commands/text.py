"""Make other people's words safe and short enough to show."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import discord
from pydantic import SecretStr

from shared.settings import Settings

MAX_CONTENT = 2000
HIDDEN = "[hidden]"
# The gateway is not told the other services' secrets, so it goes by their looks as well.
SECRET_LOOKING = re.compile(
    r"\b(?:sk-|gh[pousr]_|github_pat_)[\w-]{12,}"
    r"|\b[\w-]{23,28}\.[\w-]{6,7}\.[\w-]{27,}"
    r"|(?<=://)[^\s/@]+(?=@)"
    r"|(?:(?<=Bearer )|(?<=Basic ))[\w.+/=-]{16,}"
    r"|(?:(?<=token=)|(?<=key=)|(?<=password=)|(?<=secret=))[^\s&]+",
    re.IGNORECASE,
)


def fit(text: str, limit: int = MAX_CONTENT) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def plain(text: str, limit: int = 100) -> str:
    """One line that is neither Markdown nor a mention."""
    line = discord.utils.escape_markdown(fit(" ".join(text.split()), limit), ignore_links=False)
    return discord.utils.escape_mentions(line).replace("<", "\\<")


def listing(lines: Sequence[str], room: int) -> list[str]:
    """As many whole lines as fit, and how many did not."""
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < len("… and 99999 more"):
            return [*lines[:count], f"… and {len(lines) - count} more"]
    return list(lines)


def without_secrets(text: str, settings: Settings) -> str:
    """Comes before shortening or escaping, either of which would disguise a secret."""
    secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    for url in filter(None, (settings.database_url, settings.redis_url)):
        secrets += [url, urlsplit(url).password or ""]
    for secret in filter(None, secrets):
        text = text.replace(secret, HIDDEN)
    return SECRET_LOOKING.sub(HIDDEN, text)
