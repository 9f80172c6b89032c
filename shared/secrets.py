"""Keep keys and passwords out of whatever is stored, sent to a model or shown.

A service is told only its own secrets, so the others' are known by their looks.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from pydantic import SecretStr

from shared.settings import Settings

HIDDEN = "[hidden]"
# A local model's dummy key ("ollama") or Compose's own password is also an ordinary word.
SHORTEST = 12

_KEY_SHAPES = re.compile(
    r"""
    (?<![\w-]) (?:
        sk-(?=[\w-]{0,200}\d) (?:[a-z0-9]{1,9}-){0,3} \w{20}[\w-]*      # OpenRouter, OpenAI
      | sk-(?:proj|ant)-[\w-]{40,}
      | gh[pousr]_\w{20,} | github_pat_\w{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                                     # AWS
      | [MNO][\w-]{22,27} \. [\w-]{6} \. [\w-]{27,}                     # Discord
    )
    """,
    re.VERBOSE | re.ASCII,
)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^\s]+)@")
# An error may quote a login that is no key of a known shape.
_LOGINS = re.compile(
    r"(?<=://)[^\s/@]+(?=@)"
    r"|(?:(?<=Bearer )|(?<=Basic ))[\w.+/=-]{16,}"
    r"|(?:(?<=token=)|(?<=key=)|(?<=password=)|(?<=secret=))[^\s&]+",
    re.IGNORECASE,
)


def hide_keys(text: str) -> str:
    """Keys that are meant to stand in a page, such as Google's for maps, are left."""
    return _KEY_SHAPES.sub(HIDDEN, text)


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        # Longest first, in case one holds another.
        self._values = sorted(set(values), key=len, reverse=True)

    @classmethod
    def of(cls, settings: Settings, shortest: int = SHORTEST) -> "Secrets":
        """Its tokens, and the passwords in its URLs."""
        found = []
        for _, value in settings:
            if isinstance(value, SecretStr):
                found.append(value.get_secret_value())
            elif isinstance(value, str) and (login := _PASSWORD_IN_URL.search(value)):
                found += [login[1], unquote(login[1])]
        return cls(each for each in found if len(each) >= shortest)

    def hide_own(self, text: str) -> str:
        """For a page's text, in which something that only looks like a key has to stay."""
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return text

    def hide(self, text: str) -> str:
        """Comes before shortening or escaping, either of which would disguise a secret."""
        return hide_keys(self.hide_own(text))

    def hide_with_logins(self, text: str) -> str:
        """For a log, in which hiding too much does no harm."""
        return _LOGINS.sub(HIDDEN, self.hide(text))
