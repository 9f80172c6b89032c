"""What a press of a job's button does, and who may press it."""

import asyncio
import io

import discord
import structlog
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.discord_bot.controls import CUSTOM_ID, Control
from services.gateway.discord_bot.intake import Intake
from services.gateway.discord_bot.remix_button import Remixes
from services.gateway.discord_bot.report_button import ask_why, report_card
from services.gateway.discord_bot.splitting import FENCE, MAX_CONTENT, shorten
from services.gateway.discord_bot.text import inert
from services.gateway.progress import Action
from services.gateway.proposal_buttons import settle
from shared.access import Asker, Level, refusal, refusal_to_steer
from shared.errors import first_line
from shared.jobs.change import NoSuchJob
from shared.jobs.diffs import diff_of, heading_of
from shared.jobs.model import ACTIVE, Job, State
from shared.jobs.outbox import Outbox
from shared.jobs.permissions import refusal_if_unsafe
from shared.jobs.store import Conflict, Jobs, Recipient
from shared.jobs.suggestions import accept, decline, discard_draft, publish_draft
from shared.messages import say, speaking
from shared.moderation.closed_pages import taken_down_page_in_diff
from shared.pages.managing import confirm_gift
from shared.pages.titles import quoted_title

log = structlog.get_logger()


def register(client: discord.Client, intake: Intake, jobs: Jobs) -> None:
    presses = Presses(intake, jobs)

    # Not a DynamicItem, which leaves a press unanswered if an edit has just taken its button away.
    @client.event
    async def on_interaction(interaction: discord.Interaction) -> None:
        custom_id = interaction.data.get("custom_id") if interaction.data else None
        if match := CUSTOM_ID.fullmatch(str(custom_id)):
            with speaking(interaction.locale.value):
                await presses.answer(interaction, Control.read(match))


class Presses:
    def __init__(self, intake: Intake, jobs: Jobs) -> None:
        self._intake = intake
        self._jobs = jobs
        self._remixes = Remixes(intake, jobs)

    async def answer(self, interaction: discord.Interaction, control: Control) -> None:
        """The reply sender shows what comes of a press. Only the presser is told of a refusal."""
        if control.action is Action.REMIX and interaction.type is discord.InteractionType.component:
            await self._remixes.ask(interaction, control)
            return
        if (
            control.action is Action.REPORT
            and interaction.type is discord.InteractionType.component
        ):
            await ask_why(interaction, control)
            return
        # Discord allows three seconds, and the database may take longer.
        await interaction.response.defer()
        try:
            refused = await self._press(interaction, control)
        except Conflict as conflict:
            refused = str(conflict)
        except NoSuchJob:
            refused = say("press.no_such_job")
        except SQLAlchemyError as error:
            log.error(f"A button's press was not accepted: {first_line(error)}")
            refused = say("notice.database_down")
        if refused:
            await interaction.followup.send(shorten(refused), ephemeral=True)

    async def _press(self, interaction: discord.Interaction, control: Control) -> str | None:
        if not await self._intake.serves_interaction(interaction):
            return say("command.not_here")
        asker = await self._intake.asker(interaction.user, interaction.guild)
        job = await asyncio.to_thread(self._jobs.get, control.job_id)
        if refused := await self._refusal(asker, control.action, job):
            return refused
        match control.action:
            case Action.STOP | Action.WITHDRAW:
                await asyncio.to_thread(self._jobs.cancel, job.id)
            case Action.DISCARD:
                await asyncio.to_thread(discard_draft, self._jobs, job.id, asker)
            case Action.DECLINE:
                await asyncio.to_thread(decline, self._jobs, job.id, asker)
            case Action.APPROVE:
                await asyncio.to_thread(accept, self._jobs, job.id, asker, seen_at=control.seen_at)
            case Action.GIVE:
                await asyncio.to_thread(confirm_gift, self._jobs, job.id, asker)
            case Action.RETRY:
                await asyncio.to_thread(self._jobs.retry, job.id)
            case Action.PUBLISH:
                await asyncio.to_thread(
                    publish_draft, self._jobs, job.id, asker, seen_at=control.seen_at
                )
            case Action.DIFF:
                await self._show_diff(interaction, job, asker)
            case Action.UNDO:
                await self._undo(interaction, job, asker)
            case Action.ACCEPT | Action.REJECT:
                await self._settle(interaction, job, asker, control.action)
            case Action.REMIX | Action.REMIX_INSTEAD:
                await self._remixes.start(interaction, asker, job, control.action)
            case Action.REPORT:
                await report_card(self._intake, self._jobs, interaction, asker, job)
        return None

    async def _refusal(self, asker: Asker, action: Action, job: Job) -> str | None:
        if action in (Action.DIFF, Action.REPORT):
            return refusal(asker, Level.CHAT) or refusal_if_unsafe(asker, job)
        if action in (Action.REMIX, Action.REMIX_INSTEAD):
            return refusal(asker, Level.BUILD)
        if action in (Action.ACCEPT, Action.REJECT):
            return await self._intake.refusal(asker, Level.BUILD, free=action is Action.REJECT)
        if action in (Action.PUBLISH, Action.DISCARD, Action.APPROVE, Action.DECLINE):
            # Whoever settles a draft is checked as it is settled.
            return refusal(asker, Level.CHAT)
        not_theirs = refusal_to_steer(asker, job.work.request.asker)
        if action is Action.UNDO:
            # Anyone may ask for one, and the publisher decides whether it is a suggestion.
            limited = not_theirs and await self._intake.refusal(asker, Level.BUILD, free=True)
            return limited or refusal(asker, Level.BUILD)
        if action is Action.RETRY:
            return not_theirs or await self._intake.retry_refusal(asker, job)
        return not_theirs

    async def _show_diff(self, interaction: discord.Interaction, job: Job, asker: Asker) -> None:
        if not job.commit and job.state is not State.WAITING:
            raise Conflict(say("press.no_diff", state=job.state.in_words))
        diff = await asyncio.to_thread(self._diff_for, asker, job)
        block = f"{FENCE}diff\n{diff}{FENCE}"
        if not diff:
            await interaction.followup.send(say("press.empty_diff"), ephemeral=True)
        elif len(block) <= MAX_CONTENT and FENCE not in diff:
            await interaction.followup.send(block, ephemeral=True)
        else:
            file = discord.File(io.BytesIO(diff.encode()), "changes.diff")
            await interaction.followup.send(say("press.diff_attached"), file=file, ephemeral=True)

    def _diff_for(self, asker: Asker, job: Job) -> str:
        with self._jobs.engine.connect() as connection:
            if page := taken_down_page_in_diff(connection, job, asker):
                title = inert(quoted_title(self._jobs.engine, page))
                raise Conflict(say("suggestion.taken_down", page=title))
        diff = diff_of(self._jobs.engine, job)
        return diff and heading_of(job) + diff

    async def _settle(
        self, interaction: discord.Interaction, job: Job, asker: Asker, action: Action
    ) -> None:
        assert interaction.channel
        if not job.work.story.proposes:
            raise Conflict(say("press.settled"))
        text = say("press.pressed", who=interaction.user.mention, button=say(f"button.{action}"))
        request = await _announce(interaction, text)
        recipient = Recipient(interaction.channel.id, request.id, asker.user_id)
        try:
            await asyncio.to_thread(settle, self._jobs, job, action, asker, recipient)
        except SQLAlchemyError:
            await request.delete()
            raise

    async def _undo(self, interaction: discord.Interaction, job: Job, asker: Asker) -> None:
        assert interaction.channel
        text = say("press.asked_to_undo", who=interaction.user.mention)
        request = await _announce(interaction, text)
        try:
            undoing = await asyncio.to_thread(
                self._jobs.undo,
                job.id,
                asker=asker,
                recipient=Recipient(interaction.channel.id, request.id, asker.user_id),
                conversation=self._intake.conversation(interaction.channel, interaction.user),
            )
            if not await asyncio.to_thread(Outbox(self._jobs.engine).job_of, request.id):
                raise Conflict(_undone_before(undoing))
        except (Conflict, SQLAlchemyError):
            await request.delete()
            raise


async def _announce(interaction: discord.Interaction, text: str) -> discord.WebhookMessage:
    """Post a public message for the job that a press starts to reply to."""
    return await interaction.followup.send(
        text, allowed_mentions=discord.AllowedMentions.none(), wait=True
    )


def _undone_before(undoing: Job) -> str:
    if undoing.is_suggestion:
        return say("undo.suggested_already")
    if undoing.state is State.WAITING:
        return say("undo.drafted_already")
    return say("undo.under_way" if undoing.state in ACTIVE else "undo.done_already")
