"""The commands about the bot itself: /set-model, /usage and /help."""

import asyncio
from collections.abc import Sequence
from typing import Any

import discord
from discord import app_commands

from services.gateway.discord_bot.cards import is_public
from services.gateway.discord_bot.commands.command_handler import Call, CommandHandler, Refused
from services.gateway.discord_bot.commands.translator import local_name, local_text
from services.gateway.discord_bot.splitting import MAX_CONTENT
from services.gateway.discord_bot.text import plain
from shared.access import Asker, Level
from shared.messages import is_singular, say
from shared.models import Menu, choose_model, chosen_model, offered_menu
from shared.spending import Spend, in_dollars, usage_today

Command = app_commands.Command[Any, ..., Any] | app_commands.Group


def add_commands(tree: app_commands.CommandTree, handler: CommandHandler) -> None:
    @tree.command(name="set-model", description=say("slash.set_model"), extras={"model": "any"})
    @app_commands.describe(model=say("slash.set_model_model"))
    async def set_model(interaction: discord.Interaction, model: str) -> None:
        async def act(call: Call) -> None:
            said = await asyncio.to_thread(_choose, handler, call.asker, model)
            await call.reply.publicly(plain(said, MAX_CONTENT // 2))

        await handler.serve(interaction, Level.ADMIN, act)

    @set_model.autocomplete("model")
    async def models(
        interaction: discord.Interaction, typed: str
    ) -> list[app_commands.Choice[str]]:
        def options(_: Asker) -> list[tuple[str, str]]:
            with handler.jobs.engine.connect() as connection:
                menu = offered_menu(connection)
            return [(_label(menu, name), name) for name in menu.models] if menu else []

        return await handler.suggest(interaction, Level.ADMIN, typed, options)

    @tree.command(description=say("slash.usage"))
    async def usage(interaction: discord.Interaction) -> None:
        await handler.tell(interaction, Level.CHAT, lambda asker: _usage(handler, asker))

    @tree.command(name="help", description=say("slash.help"))
    async def help_(interaction: discord.Interaction) -> None:
        commands = tree.get_commands(type=discord.AppCommandType.chat_input)
        await handler.tell(interaction, Level.CHAT, lambda asker: _help(handler, asker, commands))


def _help(handler: CommandHandler, asker: Asker, commands: Sequence[Command]) -> str:
    with handler.jobs.engine.connect() as connection:
        menu = offered_menu(connection)
    lines = [say("help.introduction" if menu else "help.no_model")]
    off = [command.name for command in commands if not _is_on(command, menu)]
    if site := handler.mirror.state():
        lines.append(say("help.public" if is_public(site.url) else "help.local"))
    lines += [
        f"`/{local_name(each.name)}` {local_text(each.description)}"
        for each in commands
        if each.name not in off
    ]
    if off:
        names = ", ".join(f"`/{local_name(name)}`" for name in off)
        lines.append(say("help.commands_off", names=names))
    return "\n".join([*lines, say(f"help.level_{asker.level.name.lower()}")])


def _is_on(command: Command, menu: Menu | None) -> bool:
    """A command's `extras` may name the model that it needs: any, or one to search or research."""
    has = {"any": menu, "search": menu and menu.searches, "research": menu and menu.researches}
    return "model" not in command.extras or bool(has[command.extras["model"]])


def _label(menu: Menu, name: str) -> str:
    id_ = menu.models[name]
    label = name if name == id_ else f"{name} ({id_})"
    return say("set_model.if_served", label=label) if id_ in menu.foreign else label


def _choose(handler: CommandHandler, asker: Asker, wish: str) -> str:
    if asker.guild_id is None:
        raise Refused(say("set_model.needs_server"))
    try:
        with handler.jobs.engine.begin() as connection:
            if (menu := offered_menu(connection)) is None:
                raise Refused(say("set_model.no_model"))
            return menu.switched_to(choose_model(connection, menu, asker.guild_id, wish))
    except ValueError as error:
        raise Refused(say("set_model.unknown", wish=plain(wish), hint=error)) from None


def _usage(handler: CommandHandler, asker: Asker) -> str:
    settings = handler.settings
    usage = usage_today(handler.jobs.engine, settings, asker)
    with handler.jobs.engine.connect() as connection:
        menu = offered_menu(connection)
        model = chosen_model(connection, menu, asker.guild_id) if menu else say("usage.no_model")
    lines = [say("usage.heading")]
    if usage.person:
        lines.append(say("usage.person", spent=_spent(usage.person)))
    if asker.guild_id is not None:
        lines.append(say("usage.server", spent=_spent(usage.server)))
    job, research = in_dollars(settings.job_max_cost), in_dollars(settings.research_max_cost)
    lines.append(say("usage.limits", job=job, research=research, rate=settings.requests_per_minute))
    if usage.server.unpriced_tokens:
        lines.append(say("usage.unpriced", tokens=settings.tokens_per_dollar))
    which = say("usage.model", model=model, caveat=menu.caveat(model) if menu else "")
    return "\n".join([*lines, plain(which, MAX_CONTENT // 2)])


def _spent(spend: Spend) -> str:
    dollars = in_dollars(spend.dollars) if spend.dollars else "$0"
    cap, calls = in_dollars(spend.cap), spend.calls
    return say(
        "usage.one_call" if is_singular(calls) else "usage.calls", spent=dollars, cap=cap, n=calls
    )
