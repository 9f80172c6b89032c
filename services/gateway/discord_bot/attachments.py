"""Taking in a message's files. They are fetched at once, because Discord's links expire."""

import asyncio
from collections.abc import Sequence

import discord

from services.gateway.discord_bot.context import UNREACHABLE
from services.gateway.uploads.accepting import Refused, accept_all, check_limits, quoted
from shared.jobs.attachments import Attachment
from shared.messages import say

DOWNLOAD_SECONDS = 30


async def receive(files: Sequence[discord.Attachment]) -> list[Attachment]:
    check_limits([(file.filename, file.size) for file in files])
    fetched = [(file.filename, await _download(file)) for file in files]
    return await asyncio.to_thread(accept_all, fetched) if fetched else []


async def _download(file: discord.Attachment) -> bytes:
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS):
            return await file.read()
    except UNREACHABLE:
        raise Refused(say("upload.not_downloaded", file=quoted(file.filename))) from None
