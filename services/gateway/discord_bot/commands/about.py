"""The commands about the bot itself: /set-model, /usage and /help."""

import asyncio
from collections.abc import Sequence
from typing import Any

import discord
from discord import app_commands

from services.gateway.discord_bot.cards import is_public
from services.gateway.discord_bot.commands.desk import Call, Desk, Refused
from services.gateway.discord_bot.splitting import MAX_CONTENT
from services.gateway.discord_bot.text import plain
from shared.access import Asker, Level
from shared.models import Menu, choose_model, chosen_model, offered_menu
from shared.spending import Spend, in_dollars, usage_today

INTRODUCTION = (
    "Hey, man. Doc Sportello. Mention me to chat, or to ask for a page, a game or a change to one. "
    "I test it in a browser and publish it. A build gets a thread, where you can just keep talking."
)
WITH_NO_MODEL = (
    "Hey, man. Doc Sportello. I've got no model here, so I can't talk or change pages. Mention me "
    "to ask for one of my stock pages, and I'll test it in a browser and publish it."
)
PUBLIC = "The site is public: anyone can see what you publish."
LOCAL = "The site has no public address, so it opens only on my host's machine."
LEVELS = {
    Level.CHAT: "Here you may ask things, but not change the site.",
    Level.BUILD: "Here you may build, and publish or undo your own work.",
    Level.ADMIN: "Here you're an admin.",
}

Command = app_commands.Command[Any, ..., Any] | app_commands.Group


def add_commands(tree: app_commands.CommandTree, desk: Desk) -> None:
    @tree.command(
        name="set-model", description="Choose this server's model (admins)", extras={"model": "any"}
    )
    @app_commands.describe(model="One of the presets")
    async def set_model(interaction: discord.Interaction, model: str) -> None:
        async def act(call: Call) -> None:
            said = await asyncio.to_thread(_choose, desk, call.asker, model)
            await call.reply.publicly(plain(said, MAX_CONTENT // 2))

        await desk.serve(interaction, Level.ADMIN, act)

    @set_model.autocomplete("model")
    async def models(
        interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        def options(_: Asker) -> list[tuple[str, str]]:
            with desk.jobs.engine.connect() as connection:
                menu = offered_menu(connection)
            return [(_label(menu, name), name) for name in menu.models] if menu else []

        return await desk.suggest(interaction, Level.ADMIN, typed, options)

    @tree.command(description="What you and this server have spent today, and the limits")
    async def usage(interaction: discord.Interaction) -> None:
        await desk.tell(interaction, Level.CHAT, lambda asker: _usage(desk, asker))

    @tree.command(name="help", description="What I can do")
    async def help_(interaction: discord.Interaction) -> None:
        commands = tree.get_commands(type=discord.AppCommandType.chat_input)
        await desk.tell(interaction, Level.CHAT, lambda asker: _help(desk, asker, commands))


def _help(desk: Desk, asker: Asker, commands: Sequence[Command]) -> str:
    with desk.jobs.engine.connect() as connection:
        menu = offered_menu(connection)
    lines = [INTRODUCTION if menu else WITH_NO_MODEL]
    off = [command.name for command in commands if not _is_on(command, menu)]
    if site := desk.mirror.state():
        lines.append(PUBLIC if is_public(site.url) else LOCAL)
    lines += [f"`/{each.name}` {each.description}" for each in commands if each.name not in off]
    if off:
        names = ", ".join(f"`/{name}`" for name in off)
        lines.append(f"Off until my host adds a model for it: {names}.")
    return "\n".join([*lines, LEVELS[asker.level]])


def _is_on(command: Command, menu: Menu | None) -> bool:
    """A command's `extras` may name the model that it needs: any, or one to search or research."""
    has = {"any": menu, "search": menu and menu.searches, "research": menu and menu.researches}
    return "model" not in command.extras or bool(has[command.extras["model"]])


def _label(menu: Menu, name: str) -> str:
    id_ = menu.models[name]
    label = name if name == id_ else f"{name} ({id_})"
    return f"{label}, if my model server has it" if id_ in menu.foreign else label


def _choose(desk: Desk, asker: Asker, wish: str) -> str:
    if asker.guild_id is None:
        raise Refused("The model is chosen for a server, man, so ask me in one.")
    try:
        with desk.jobs.engine.begin() as connection:
            if (menu := offered_menu(connection)) is None:
                raise Refused("I've got no model to switch, man. Whoever hosts me can add one.")
            return menu.switched_to(choose_model(connection, menu, asker.guild_id, wish))
    except ValueError as error:
        raise Refused(f"I don't know “{plain(wish)}”, man. {error}") from None


def _usage(desk: Desk, asker: Asker) -> str:
    settings = desk.settings
    usage = usage_today(desk.jobs.engine, settings, asker)
    with desk.jobs.engine.connect() as connection:
        menu = offered_menu(connection)
        model = chosen_model(connection, menu, asker.guild_id) if menu else "none"
    lines = ["Today's tab, man. It starts over at midnight UTC."]
    if usage.person:
        lines.append(f"• You: {_spent(usage.person)}")
    if asker.guild_id is not None:
        lines.append(f"• This server: {_spent(usage.server)}")
    lines.append(
        f"One job may cost {in_dollars(settings.job_max_cost)}, or "
        f"{in_dollars(settings.research_max_cost)} for research, and you may ask "
        f"{settings.requests_per_minute} times a minute."
    )
    if usage.server.unpriced_tokens:
        lines.append(f"With no price reported, {settings.tokens_per_dollar:,} tokens count as $1.")
    which = f"The model is {model}. {menu.caveat(model) if menu else ''}"
    return "\n".join([*lines, plain(which, MAX_CONTENT // 2)])


def _spent(spend: Spend) -> str:
    dollars = in_dollars(spend.dollars) if spend.dollars else "$0"
    calls = "one model call" if spend.calls == 1 else f"{spend.calls} model calls"
    return f"{dollars} of {in_dollars(spend.cap)}, in {calls}"
