"""What a job looks like in Discord: its progress, its result, and the ping that it is over."""

import io
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import discord

from shared.jobs.events import Event, Kind
from shared.jobs.model import CHANGES_SITE, Job, Stage, State

MAX_CONTENT = 2000
MAX_STEPS_SHOWN = 10
SKY_BLUE = 0x7EC8E3
NO_LINK = (
    "No link for you, though: the site has no public address, so it opens only on my host's "
    "machine. GitHub Pages or `SITE_URL` would give it one."
)


@dataclass(frozen=True)
class Card:
    content: str
    embed: discord.Embed | None = None
    # Name and content.
    file: tuple[str, bytes] | None = None

    def files(self) -> list[discord.File]:
        return [discord.File(io.BytesIO(self.file[1]), self.file[0])] if self.file else []


def progress_card(job: Job, events: list[Event]) -> Card:
    stages = [Stage(event.data["stage"]) for event in events if event.kind is Kind.STAGE]
    if job.state is State.QUEUED:
        stages.append(job.stage)
    steps = [
        s for i, s in enumerate(stages) if s is not Stage.ROUTER and stages[i + 1 : i + 2] != [s]
    ]
    if job.intent not in CHANGES_SITE or not steps:
        return Card("On it, man…")
    title = f": **{_plain(job.work.plan.title)}**" if job.work.plan else "."
    done = [f"✓ {stage.doing}" for stage in steps[-MAX_STEPS_SHOWN:-1]]
    return Card("\n".join([f"On the case, man{title}", *done, f"▸ {steps[-1].doing}…"]))


def result_card(job: Job, url: str | None, picture: bytes | None, may: discord.Permissions) -> Card:
    reply = job.reply or f"The job is {job.state}."
    # Small talk may use Markdown. Everywhere else, titles and error messages stay text.
    text = reply if job.stage is Stage.AGENT else _plain_outside_code(reply)
    entry = job.work.entry
    if url is None:
        if len(text) <= MAX_CONTENT:
            return Card(text)
        if may.attach_files:
            return Card(
                _shorten(text, "… (the rest is attached)"), file=("reply.txt", reply.encode())
            )
        return Card(_shorten(text, "… (cut short: I may not attach files here)"))

    public = is_public(url)
    # In angle brackets, so that Discord adds no second preview beside the card.
    link = (f"<{url}>" if may.embed_links else url) if public else NO_LINK
    name = "play.gif" if picture and picture.startswith(b"GIF") else "screenshot.jpg"
    file = (name, picture) if picture and may.attach_files else None
    embed = discord.Embed(
        title=f"{entry.icon if entry else ''} {_plain(job.work.title or 'The site')}".strip()[:256],
        description=_plain(entry.description) if entry else None,
        url=url if public else None,
        colour=SKY_BLUE,
    )
    if file:
        embed.set_image(url=f"attachment://{file[0]}")
    content = f"{_shorten(text, '…', MAX_CONTENT - len(link) - 1)}\n{link}"
    return Card(content, embed if may.embed_links else None, file)


def ping_card(job: Job, user_id: int, url: str | None) -> Card:
    """It has the gist, because a phone's notification shows this and not the card."""
    gist = _plain_outside_code((job.reply or "").partition("\n")[0]).removesuffix(" What failed:")
    link = f"\n<{url}>" if url and is_public(url) else ""
    return Card(f"<@{user_id}> {_shorten(gist, '…', 600)}{link}")


def is_public(url: str) -> bool:
    """Whether a member's phone could open it."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "." in host and not host.endswith(".localhost")
    return not (address.is_loopback or address.is_unspecified)


def _plain(text: str) -> str:
    return discord.utils.escape_markdown(text, ignore_links=False)


def _plain_outside_code(text: str) -> str:
    parts = re.split(r"(`[\w .-]+`)", text)
    return "".join(part if number % 2 else _plain(part) for number, part in enumerate(parts))


def _shorten(text: str, ending: str, limit: int = MAX_CONTENT) -> str:
    if len(text) <= limit:
        return text
    fence = "\n```\n"
    start = text[: limit - len(ending) - len(fence)]
    return start + (fence if start.count("```") % 2 else "") + ending
