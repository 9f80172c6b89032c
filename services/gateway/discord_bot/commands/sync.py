"""Send the slash commands to Discord."""

import discord
from discord import app_commands
from discord.http import Route

from services.gateway.discord_bot.commands.translator import CatalogueTranslator

PRIMARY_ENTRY_POINT = 4
# Discord sets these, and they are not part of a request.
READ_ONLY = {"application_id", "version", "name_localized", "description_localized"}


async def sync_commands(tree: app_commands.CommandTree[discord.Client]) -> None:
    """Replace the application's global commands with the tree's, and keep its entry point.

    Switching on Activities adds an entry-point command, and Discord rejects a bulk overwrite that
    omits it. discord.py has no such type, so `CommandTree.sync` always would.
    """
    http, path = tree.client.http, "/applications/{application_id}/commands"
    listing, overwrite = (
        Route(method, path, application_id=tree.client.application_id) for method in ("GET", "PUT")
    )
    existing = await http.request(listing, params={"with_localizations": "true"})
    entry_points = [
        {field: value for field, value in command.items() if field not in READ_ONLY}
        for command in existing
        if command["type"] == PRIMARY_ENTRY_POINT
    ]
    translator = CatalogueTranslator()
    ours = [await each.get_translated_payload(tree, translator) for each in tree.get_commands()]
    await http.request(overwrite, json=ours + entry_points)
