"""The slash commands' names, descriptions, options and choices in each of Discord's locales."""

from functools import cache

import discord
from discord import app_commands

from shared.messages import catalogue, closest_language, current_language, say, speaking

Location = app_commands.TranslationContextLocation


class CatalogueTranslator(app_commands.Translator):
    async def translate(
        self,
        string: app_commands.locale_str,
        locale: discord.Locale,
        context: app_commands.TranslationContextTypes,
    ) -> str | None:
        is_name = context.location in (Location.command_name, Location.parameter_name)
        with speaking(closest_language(locale.value)):
            text = local_name(string.message) if is_name else local_text(string.message)
        return None if text == string.message else text


def local_name(name: str) -> str:
    """Of a command or an option."""
    key = name.replace("-", "_")
    return say(f"slash_name.{key}") if f"slash_name.{key}" in catalogue() else name


def local_text(english: str) -> str:
    """A description or a choice, which commands are declared with in English."""
    key = _keys_by_text().get(english)
    return catalogue(current_language())[key] if key else english


@cache
def _keys_by_text() -> dict[str, str]:
    """Where two messages read alike in English, the one that was written for a command counts."""
    keys = sorted(catalogue(), key=lambda key: key.startswith(("slash", "page_verb.")))
    return {catalogue()[key]: key for key in keys}
