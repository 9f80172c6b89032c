"""Open a build's thread from its request."""

import discord
import structlog

from services.gateway.discord_bot.messages import Channel, is_passing, permissions_in
from shared.jobs.model import Intent, Job, Stage

log = structlog.get_logger()

MAX_NAME = 100
ALREADY_HAS_THREAD = 160004


def wants_thread(job: Job) -> bool:
    """Not while the router may still answer with a question instead."""
    return job.intent is Intent.CREATE and job.stage not in (Stage.ROUTER, Stage.TARGET)


async def open_thread(channel: Channel, request_id: int, job: Job) -> int | None:
    """The thread's id, which is the request's. None where there can be no thread."""
    may = permissions_in(channel)
    if not isinstance(channel, discord.TextChannel):
        return None
    if not (may.create_public_threads and may.send_messages_in_threads):
        return None
    name = " ".join((job.work.plan.title if job.work.plan else job.text).split()) or "A new page"
    if len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 1]}…"
    try:
        await channel.create_thread(name=name, message=discord.Object(request_id))
    except discord.HTTPException as error:
        if is_passing(error):
            raise
        # It has one if the gateway died before it could note so.
        if error.code != ALREADY_HAS_THREAD:
            log.warning(f"Cannot open a thread in channel {channel.id}: {error.text}")
            return None
    return request_id
