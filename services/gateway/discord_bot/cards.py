"""What a job looks like in Discord: its progress, its result, and the ping that it is over."""

import io
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import discord

from services.gateway.discord_bot.controls import (
    MAX_LINK,
    Control,
    PlayButton,
    controls_for,
    view_of,
)
from services.gateway.discord_bot.results import Result
from services.gateway.discord_bot.splitting import MAX_CONTENT, closed, shorten, split
from services.gateway.discord_bot.text import escaped, inert, plain
from services.gateway.progress import rating_of, shows_steps, steps_of
from shared.jobs.events import Event
from shared.jobs.model import CHANGES_SITE, STORIES, Job, Stage, State
from shared.jobs.order import is_in_line
from shared.messages import say

MAX_STEPS_SHOWN = 10
# An answer that needs more messages than this is attached instead.
MAX_PIECES = 3
# People are asked to accept a story's proposal, and a file is hard to read on a phone.
MAX_PIECES_OF_A_STORY = 10
MAX_GIST = 600
SKY_BLUE = 0x7EC8E3


@dataclass(frozen=True)
class Card:
    content: str
    embed: discord.Embed | None = None
    # The name and content of each.
    attached: tuple[tuple[str, bytes], ...] = ()
    controls: tuple[Control, ...] = ()
    # Where its Open button leads.
    link: str | None = None
    # The further messages of a split answer.
    more: tuple[str, ...] = ()
    says_public: bool = False
    play: PlayButton | None = None

    def view(self) -> discord.ui.View | None:
        return view_of(self.controls, self.link, play=self.play)

    def files(self) -> list[discord.File]:
        return [discord.File(io.BytesIO(content), name) for name, content in self.attached]


def progress_card(job: Job, events: list[Event], so_far: str, *, listens: bool) -> Card:
    """`so_far` is the beginning of a chat answer."""
    steps = steps_of(job, events)
    if so_far:
        content = shorten(closed(f"{so_far} …"))
    elif steps and shows_steps(job):
        title = escaped(job.work.plan.title) if job.work.plan else None
        heading = say("card.working" if title is None else "card.working_on", title=title)
        done = [f"✓ {stage.doing}" for stage in steps[-MAX_STEPS_SHOWN:-1]]
        hint = ["-# " + say("card.no_mention_needed")] if listens else []
        early = [_escaped_outside_code(c.text) for c in job.work.draft.caveats if c.early]
        now = say("card.in_line") if is_in_line(job, events) else f"▸ {steps[-1].doing}…"
        content = "\n".join([heading, *early, *done, now, *hint])
    else:
        content = say("card.on_it")
    return Card(content, controls=controls_for(job))


def result_card(job: Job, result: Result, may: discord.Permissions, *, listens: bool) -> Card:
    reply = (job.reply or "").strip() or say("card.no_reply", state=job.state.in_words)
    # Small talk may use Markdown. Everywhere else, titles and error messages stay text.
    text = reply if job.stage is Stage.AGENT else _escaped_outside_code(reply)
    # A story is fully escaped, so that Markdown cannot hide text from those who accept it.
    text = escaped(reply) if job.intent in STORIES else text
    url, picture, handout = result.url, result.picture, result.handout
    attached = [handout] if handout and may.attach_files else []
    # Only a finished answer is split, because nothing replaces it later.
    if url is None and job.state is State.DONE:
        if handout and not may.attach_files:
            text += "\n" + say("card.no_files")
        if listens and job.intent in STORIES and job.work.request.thread:
            text += "\n-# " + say("card.no_mention_needed")
        first, *more = split(text)
        most = MAX_PIECES_OF_A_STORY if job.intent in STORIES else MAX_PIECES
        if len(more) < most or not may.attach_files:
            return Card(first, None, tuple(attached), controls_for(job), more=tuple(more))

    link = url if url and is_public(url) else None
    says_public = bool(link) and result.first_publish
    figures = _credit(job, result) | _figures(job, result)
    embed = _embed(job, link, figures, listens) if url and may.embed_links else None
    below = [say("playing.on_card")] if result.play and result.explains_play else []
    below += [say("card.site_is_public")] if says_public else []
    if not embed and (url or (job.state is State.FAILED and result.cost)):
        below.append("-# " + " · ".join(f"{name}: {value}" for name, value in figures.items()))
    if link:
        # In angle brackets, so that Discord adds no second preview beside the card.
        below.append(f"<{link}>" if embed else link)
    elif url:
        below += _without_a_link(job, url, explain=result.explains_address)

    if picture and may.attach_files:
        name = "play.gif" if picture.startswith(b"GIF") else "screenshot.jpg"
        attached.append((name, picture))
        if embed:
            embed.set_image(url=f"attachment://{name}")
    room = MAX_CONTENT - sum(len(line) + 1 for line in below)
    if len(text) > room and may.attach_files:
        attached.append(("reply.txt", reply.encode()))
    ending = say("card.rest_attached" if may.attach_files else "card.cut_short")
    content = "\n".join([shorten(text, ending, room), *below])
    shown = (content, embed, tuple(attached), controls_for(job), link)
    return Card(*shown, says_public=says_public, play=result.play)


def ping_card(job: Job, user_id: int, url: str | None, play: PlayButton | None = None) -> Card:
    """It carries a summary, because a phone's notification shows this and not the card."""
    link = f"\n<{url}>" if url and is_public(url) and not play else ""
    # A new page's reply begins with its title.
    title = None if job.work.plan or job.work.new_page.entry else job.work.draft.subject
    about = f"**{inert(title)}**: " if title else ""
    return Card(f"<@{user_id}> {about}{shorten(_gist(job), '…', MAX_GIST)}{link}", play=play)


def is_public(url: str) -> bool:
    """Whether a member's phone could open it."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "." in host and not host.endswith(".localhost")
    return not (address.is_loopback or address.is_unspecified)


def _without_a_link(job: Job, url: str, *, explain: bool) -> list[str]:
    if job.url and job.work.request.admin:
        # An admin is often the host, trying it out on that very machine.
        return ["-# " + (say("card.local_link", url=url) if explain else f"<{url}>")]
    why = say("card.no_preview" if job.state is State.WAITING else "card.no_link")
    return [f"-# {why}"] if explain else []


def _gist(job: Job) -> str:
    """Only a first line written by code is quoted alone: a model's excerpt could mislead."""
    if job.work.story.proposes:
        return say("card.new_proposal")
    reply = (job.reply or "").strip()
    if job.commit or job.state is not State.DONE:
        has_draft = job.commit or job.state is State.WAITING
        reply = " ".join([reply.partition("\n")[0], *(job.work.remarks if has_draft else [])])
    elif "\n" in reply or len(reply) > MAX_GIST:
        return say("card.answered_no_change" if job.intent in CHANGES_SITE else "card.answered")
    return _escaped_outside_code(reply)


def _embed(job: Job, link: str | None, figures: dict[str, str], listens: bool) -> discord.Embed:
    entry = job.work.new_page.entry
    title = f"{entry.icon if entry else ''} {escaped(job.work.draft.title or say('card.untitled'))}"
    embed = discord.Embed(
        title=title.strip()[:256],
        description=escaped(entry.description) if entry else None,
        url=link,
        colour=SKY_BLUE,
    )
    for name, value in figures.items():
        embed.add_field(name=name, value=value)
    if listens:
        embed.set_footer(text=say("card.no_mention_needed"))
    return embed


def _credit(job: Job, result: Result) -> dict[str, str]:
    if not (result.url and (original := job.work.new_page.original)):
        return {}
    # A bracket would end the link's text.
    title = plain(original.title.replace("[", "(").replace("]", ")"))
    url = result.original_url
    is_linked = url and is_public(url) and len(url) <= MAX_LINK
    return {say("remix.credit"): f"[{title}](<{url}>)" if is_linked else title}


def _figures(job: Job, result: Result) -> dict[str, str]:
    """Omits the score of an untested page, and the cost if no model reported a price."""
    figures = {}
    if result.url and (rating := rating_of(job)):
        figures[rating[0]] = rating[1]
    minutes, seconds = divmod(max(1, round(result.seconds)), 60)
    time = say("card.minutes" if minutes else "card.seconds", minutes=minutes, seconds=seconds)
    figures[say("card.time")] = time
    if (cost := result.cost) is not None:
        figures[say("card.cost")] = f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}"
    return figures


def _escaped_outside_code(text: str) -> str:
    parts = re.split(r"(`[\w .-]+`)", text)
    return "".join(part if number % 2 else escaped(part) for number, part in enumerate(parts))
