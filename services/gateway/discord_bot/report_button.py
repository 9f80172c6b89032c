"""The Report button on a published page's card: a modal that asks why, and the report itself."""

import asyncio

import discord

from services.gateway.discord_bot.context import typed_in_modal
from services.gateway.discord_bot.controls import Control
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.text import inert
from shared.access import Asker
from shared.jobs.model import Job
from shared.jobs.remixes import page_shown_by
from shared.jobs.store import Conflict, Jobs
from shared.messages import say
from shared.moderation.cases import report
from shared.moderation.log import MAX_REASON
from shared.pages.model import Page
from shared.pages.titles import quoted_title


async def ask_why(interaction: discord.Interaction, control: Control) -> None:
    """A modal cannot follow a deferral, so the person is checked only when they send it."""
    modal = discord.ui.Modal(title=say("report_form.title"), custom_id=control.custom_id)
    reason: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
        custom_id="reason", style=discord.TextStyle.paragraph, max_length=MAX_REASON
    )
    label, hint = say("report_form.label"), say("report_form.hint")
    modal.add_item(discord.ui.Label(text=label, description=hint, component=reason))
    # As with buttons, the submission is dispatched by its custom id.
    modal.stop()
    await interaction.response.send_modal(modal)


async def report_card(
    intake: Intake, jobs: Jobs, interaction: discord.Interaction, asker: Asker, job: Job
) -> None:
    """Raises `Conflict`."""

    def find() -> Page | None:
        with jobs.engine.connect() as connection:
            return page_shown_by(connection, job)

    if (page := await asyncio.to_thread(find)) is None:
        raise Conflict(say("take_down.not_on_the_site"))
    thanks = await send_report(intake, jobs, asker, page, typed_in_modal(interaction))
    await interaction.followup.send(thanks, ephemeral=True)


async def send_report(intake: Intake, jobs: Jobs, asker: Asker, page: Page, reason: str) -> str:
    """Returns what to tell the person. Raises `Conflict`."""
    anonymous = page.owner_id is not None and await intake.is_admin(page.owner_id)
    await asyncio.to_thread(report, jobs, page.id, asker, reason, anonymous=anonymous)
    title = await asyncio.to_thread(quoted_title, jobs.engine, page)
    return say("report.sent", page=inert(title))
