"""/poll, as one of Discord's own polls."""

from datetime import timedelta

import discord
from discord import app_commands
from discord.app_commands import Range

from services.gateway.discord_bot.commands.desk import Call, Desk, Refused
from shared.access import Level

MAX_ANSWERS = 10
MAX_ANSWER_LENGTH = 55


def add_commands(tree: app_commands.CommandTree, desk: Desk) -> None:
    @tree.command(description="Put a question to the vote")
    @app_commands.describe(
        question="What to ask",
        answers="Two to ten, separated by | or by commas; Yes and No if left out",
        hours="How long it stays open; 24 if left out",
        multiple="Whether a person may pick several answers",
    )
    async def poll(
        interaction: discord.Interaction,
        question: Range[str, 1, 300],
        answers: str = "Yes|No",
        hours: Range[int, 1, 768] = 24,
        multiple: bool = False,
    ) -> None:
        async def act(call: Call) -> None:
            # The bot is no way round a channel's own rule.
            if interaction.guild_id and not interaction.permissions.send_polls:
                raise Refused("That takes the Create Polls permission in this channel, man.")
            if not question.strip():
                raise Refused("A poll needs a question, man.")
            made = discord.Poll(question.strip(), timedelta(hours=hours), multiple=multiple)
            for answer in _answers_in(answers):
                made.add_answer(text=answer)
            await call.reply.publicly(None, poll=made)

        await desk.serve(interaction, Level.CHAT, act)


def _answers_in(text: str) -> list[str]:
    given = (answer.strip() for answer in text.split("|" if "|" in text else ","))
    answers = list(dict.fromkeys(filter(None, given)))
    if not 2 <= len(answers) <= MAX_ANSWERS:
        raise Refused(
            f"A poll takes 2 to {MAX_ANSWERS} different answers, man, and that's {len(answers)}. "
            "Write them like `tacos | pizza | soup`."
        )
    if any(len(answer) > MAX_ANSWER_LENGTH for answer in answers):
        raise Refused(f"Discord allows {MAX_ANSWER_LENGTH} characters in an answer, man.")
    return answers
