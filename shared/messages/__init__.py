"""All that the bot says to people: a folder for each language, with a file for each subject.

Code names a message as `section.name`, and fills in its {braces}, so a translation keeps them.
The language is a context variable, set where work for a job or a person begins.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from babel import Locale, negotiate_locale
from babel.lists import format_list
from babel.numbers import format_decimal

FOLDER = Path(__file__).parent
ENGLISH = "en"
LANGUAGES = tuple(sorted({file.parent.name for file in FOLDER.glob("*/*.toml")}))

_language = ContextVar("language", default=ENGLISH)


def say(key: str, /, **values: object) -> str:
    """The message `section.name`, with `values` in its `{fields}`. Values stay plain text."""
    return _LocalNumbers().vformat(catalogue(_language.get())[key], (), values)


def current_language() -> str:
    return _language.get()


@contextmanager
def speaking(*wanted: str | None) -> Iterator[None]:
    """Have `say` use the first of these languages that is given."""
    token = _language.set(closest_language(next(filter(None, wanted), ENGLISH)))
    try:
        yield
    finally:
        _language.reset(token)


def switch_language(language: str) -> None:
    """Until the enclosing `speaking`, or the asyncio task, ends."""
    _language.set(closest_language(language))


def closest_language(*tags: str) -> str:
    """The first of tags such as "pt-BR" that has a catalogue, or else English."""
    wanted = [tag.strip().lower().replace("_", "-") for tag in tags]
    return negotiate_locale(wanted, LANGUAGES, sep="-", aliases={}) or ENGLISH


def is_singular(count: int) -> bool:
    """By the language's plural rule: in French, zero is."""
    return _locale(_language.get()).plural_form(count) == "one"


def and_list(items: Iterable[str]) -> str:
    return format_list(list(items), locale=_locale(_language.get()))


@cache
def catalogue(language: str = ENGLISH) -> dict[str, str]:
    """Every message. One that is missing, or whose fields are out of date, is in English."""
    own = written_in(language)
    if language == ENGLISH:
        return own
    return {
        key: own[key] if key in own and fields_of(own[key]) == fields_of(english) else english
        for key, english in catalogue().items()
    }


def written_in(language: str) -> dict[str, str]:
    return {
        f"{section}.{name}": text
        for file in sorted((FOLDER / language).glob("*.toml"))
        for section, messages in tomllib.loads(file.read_text("utf-8")).items()
        for name, text in messages.items()
    }


def fields_of(message: str) -> set[str]:
    return {field for _, field, _, _ in Formatter().parse(message) if field}


@cache
def _locale(language: str) -> Locale:
    return Locale.parse(language)


class _LocalNumbers(Formatter):
    """Writes `{n:,}` and `{n:.1f}` with the language's separators."""

    def format_field(self, value: Any, format_spec: str) -> str:
        spec = re.fullmatch(r"(,)?(?:\.(\d)f)?", format_spec)
        if not (format_spec and spec) or _language.get() == ENGLISH:
            return format(value, format_spec)
        pattern = ("#,##0" if spec[1] else "0") + f".{'0' * int(spec[2] or 0)}".rstrip(".")
        return format_decimal(value, pattern, locale=_locale(_language.get()))
