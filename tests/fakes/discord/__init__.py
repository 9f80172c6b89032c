"""A Discord on loopback, for the real discord.py to run against."""

import asyncio
import copy
import functools
import re
import threading
import time

from aiohttp import web

from .interactions import AUTOCOMPLETE, COMMAND, Interactions
from .limits import MAX_REQUEST_BYTES
from .model import Flag, Mentions, Message, Permission, ThreadSnapshot, User
from .rest import Rest
from .world import World

__all__ = ["FakeDiscord"]


def on_loop(method):
    """Run a method on the fake's thread, the only one that touches its state while it serves."""

    @functools.wraps(method)
    def wrapper(self, *args, **kwargs):
        async def call():
            return method(self, *args, **kwargs)

        return self._run(call()) if self._loop else method(self, *args, **kwargs)

    return wrapper


class InteractionRecord:
    """What the bot has made of one interaction. Every read gives the present state."""

    def __init__(self, fake, interaction):
        self._fake = fake
        self._interaction = interaction
        self.id = interaction.id

    @property
    def modal(self):
        return self._interaction.modal

    @property
    def answered(self):
        return self._interaction.answered

    @property
    def messages(self):
        """Responses and follow-ups, and a button's message if the press changed it.

        A deferred response appears once it has something to show.
        """
        found = map(self._fake.message, list(self._interaction.message_ids))
        return [message for message in found if message]

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def choices(self):
        """The suggestions of an autocomplete, as dicts of name and value."""
        return self._interaction.choices

    def __repr__(self):
        return f"<{self._interaction.name}: {self.messages}>"


class FakeDiscord:
    """One guild with one channel, and a bot named Sportello.

    Every method is synchronous and safe to call from any thread. Ids are integers.
    `privileged_intents` is the switch in the developer portal. Limits are (requests, seconds).
    """

    def __init__(
        self,
        *,
        privileged_intents=True,
        create_limit=(5, 5.0),
        edit_limit=(5, 5.0),
        global_limit=(50, 1.0),
    ):
        self._loop = None
        self._world = World(privileged_intents)
        self._interactions = Interactions(self._world)
        self._rest = Rest(self._world, self._interactions, create_limit, edit_limit, global_limit)
        self.token = self._world.token
        self.owner = self._world.owner
        self.bot_id = self._world.bot.id
        self.guild_id, self.channel_id = self._world.add_guild()
        self.bot_role_id = self._world.guilds[self.guild_id].bot_role_id

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="fake-discord", daemon=True
        )
        self._thread.start()
        port = self._run(self._start())
        self.api_url = f"http://127.0.0.1:{port}/api/v10"
        self.gateway_url = self._world.gateway.url = f"ws://127.0.0.1:{port}/ws"
        self._world.cdn_url = f"http://127.0.0.1:{port}/cdn"
        self.env = {
            "DISCORD_TOKEN": self.token,
            "DISCORD_API_URL": self.api_url,
            "DISCORD_GATEWAY_URL": self.gateway_url,
        }
        return self

    def __exit__(self, *exc_info):
        self._run(self._stop())
        loop, self._loop = self._loop, None
        loop.call_soon_threadsafe(loop.stop)
        self._thread.join()
        loop.close()
        self.violations.extend(self._interactions.unanswered())

    # Places

    @on_loop
    def add_guild(self):
        """Return the ids of a new guild and its first channel."""
        return self._world.add_guild()

    @on_loop
    def leave_guild(self, guild_id):
        """Remove the bot from a guild."""
        self._world.leave_guild(guild_id)

    @on_loop
    def add_channel(self, name, guild_id=None, forum=False):
        return self._world.add_channel(name, guild_id or self.guild_id, forum)

    @on_loop
    def add_thread(self, parent_id, name, owner=None, message=None):
        """Start a thread as `owner` (the server's, by default), on `message` if one is given."""
        return self._world.add_thread(parent_id, name, owner or self.owner, message and message.id)

    @on_loop
    def archive(self, thread_id, locked=False):
        self._world.update_thread(self._world.channels[thread_id], archived=True, locked=locked)

    @on_loop
    def threads(self):
        return [
            ThreadSnapshot(
                id=thread.id,
                parent_id=thread.parent.id,
                name=thread.name,
                owner_id=thread.owner_id,
                members=frozenset(thread.members),
                joined=self.bot_id in thread.members,
                archived=thread.archived,
                locked=thread.locked,
            )
            for thread in self._world.channels.values()
            if thread.parent
        ]

    @on_loop
    def delete_channel(self, channel_id):
        self._world.delete_channel(channel_id)

    @on_loop
    def deny(self, channel_id, action):
        """Take a permission from the bot. For a thread, the overwrite goes on its parent."""
        channel = self._world.channels[channel_id]
        permissions = {
            "send": channel.send_permission,
            "embed": Permission.EMBED,
            "attach": Permission.ATTACH,
            "history": Permission.HISTORY,
            "threads": Permission.CREATE_THREADS,
            "react": Permission.ADD_REACTIONS,
            "polls": Permission.SEND_POLLS,
        }
        self._world.deny(channel, permissions[action])

    # People

    @on_loop
    def add_role(self, name, guild_id=None):
        return self._world.add_role(name, guild_id or self.guild_id)

    @on_loop
    def user(self, name, roles=(), manage_server=False, bot=False, locale="en-US"):
        """A member of every guild. `roles` are ids from add_role()."""
        return self._world.add_user(name, bot, roles, manage_server, locale)

    @on_loop
    def say(
        self, user, text, channel_id=None, webhook=False, reply_to=None, attachments=(), ping=True
    ):
        """Post as `user`, turning "@Sportello" into a mention of the bot.

        `attachments` are (filename, bytes, content type). `ping` is a reply's "@ ON" switch.
        """
        if webhook:
            user = User(self._world.ids.next(), user.name, bot=True)
        channel = self._world.channels[channel_id or self.channel_id]
        return self._post(user, text, channel, webhook, reply_to, attachments, ping)

    @on_loop
    def dm(self, user, text, attachments=()):
        return self._post(user, text, self._world.dm_channel(user), attachments=attachments)

    @on_loop
    def post(self, user, forum_id, title, text):
        """Start a forum post: a thread named by the title, whose first message has its id."""
        thread = self._world.channels[self._world.add_thread(forum_id, title, user)]
        return self._post(user, text, thread, message_id=thread.id)

    @on_loop
    def forward(self, user, message, channel_id=None):
        """A forward has no words of its own. A comment typed with it is the next message."""
        channel = self._world.channels[channel_id or self.channel_id]
        forward = Message(self._world.ids.next(), channel, user, "", Mentions())
        forward.flags = Flag.HAS_SNAPSHOT
        forward.forwarded = copy.copy(self._world.messages[message.id])
        self._world.create_message(forward)
        return self._world.snapshot(forward)

    @on_loop
    def edit(self, message, text):
        """As its author. Mentions are parsed again."""
        stored = self._world.messages[message.id]
        stored.content = self._content(text)
        stored.mentions = self._world.parse_mentions(stored.channel, stored.content)
        self._world.message_edited(stored)

    @on_loop
    def unfurl(self, message):
        """Discord adds a link's preview: an update that leaves the time of editing as it was."""
        stored = self._world.messages[message.id]
        stored.embeds.append({"type": "link", "title": "A preview"})
        self._world.message_updated(stored)

    @on_loop
    def dm_channel_id(self, user):
        return self._world.dm_channel(user).id

    @on_loop
    def redeliver(self, message):
        self._world.deliver(message.id)

    @on_loop
    def delete_message(self, message_id):
        self._world.delete_message(message_id)

    @on_loop
    def enable_activities(self, **fields):
        """As the developer portal's switch does, which adds an entry-point command."""
        self._interactions.enable_activities(fields)

    # Interactions. Each call waits for the bot's first answer, except on a running event loop,
    # which may be the bot's own. What follows a deferral comes later, so poll the record for it.

    def command(self, user, name, /, channel_id=None, **options):
        """Run a synced command. A subcommand is named in full: "logs errors"."""
        return self._answer_to(self._invoke(COMMAND, user, name, channel_id, options))

    def autocomplete(self, user, name, option, typed, channel_id=None, **filled_in):
        options = {**filled_in, option: typed}
        return self._answer_to(self._invoke(AUTOCOMPLETE, user, name, channel_id, options))

    def press(self, user, message, label):
        """Press a button as `message` showed it, even if an edit has since taken it away."""
        return self._answer_to(self._press(user, message, label))

    def submit(self, opened, values=None):
        """Fill in, by label, the modal that an interaction was answered with, and send it."""
        return self._answer_to(self._submit(opened._interaction, values or {}))

    # What the bot did

    @property
    def commands(self):
        """The synced commands by name, global ones and the first guild's."""
        return self._interactions.commands_in(self.guild_id)

    @property
    def entry_point(self):
        return self._interactions.entry_point()

    @property
    def typing(self):
        """The id of the channel, for each time that the bot began to type."""
        return list(self._world.typing)

    @on_loop
    def message(self, message_id):
        """A message as it stands, or None if it is deleted or still only "thinking"."""
        message = self._world.messages.get(message_id)
        if message and not message.flags & Flag.LOADING:
            return self._world.snapshot(message)
        return None

    @on_loop
    def bot_messages(self, channel_id=None):
        """The bot's public messages, oldest first, in one channel or in all of them."""
        return [
            self._world.snapshot(message)
            for message in self._world.messages.values()
            if message.author.id == self.bot_id
            and channel_id in (None, message.channel.id)
            and not message.flags & (Flag.EPHEMERAL | Flag.LOADING)
        ]

    def replies_to(self, message):
        return [reply for reply in self.bot_messages() if reply.reference_id == message.id]

    @property
    def violations(self):
        """The malformed requests and unknown routes so far. Clear it to forgive them."""
        return self._world.violations

    @property
    def rate_limited(self):
        return self._rest.rate_limited

    @property
    def logins(self):
        return self._rest.logins

    @property
    def identifies(self):
        return self._world.gateway.identifies

    def wait_until_connected(self, timeout=10):
        """Block until a session has its guilds and a live socket."""
        deadline = time.monotonic() + timeout
        while not self._connected():
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"No bot connected within {timeout} s "
                    f"({self.logins} logins, {self.identifies} identifies)."
                )
            time.sleep(0.01)

    # Faults

    @on_loop
    def disconnect(self):
        """Drop the socket without a close frame. The session stays resumable."""
        self._world.gateway.disconnect()

    @on_loop
    def fail_next(self, method, status, times=1):
        """Answer the next requests to message routes with `status`, without acting on them."""
        self._rest.failures[method.upper()].extend([status] * times)

    @on_loop
    def lose_next_response(self):
        """Create the bot's next message, but hold back the response until release()."""
        self._rest.hold_next_response = True

    @on_loop
    def release(self):
        self._rest.release()

    @on_loop
    def forget_nonces(self):
        self._rest.nonces.clear()

    @on_loop
    def _connected(self):
        return self._world.gateway.connected

    @on_loop
    def _invoke(self, kind, user, name, channel_id, options):
        channel = self._world.channels[channel_id or self.channel_id]
        return self._interactions.invoke(kind, user, name, channel, options)

    @on_loop
    def _press(self, user, message, label):
        return self._interactions.press(user, message, label)

    @on_loop
    def _submit(self, opener, values):
        return self._interactions.submit(opener, values)

    def _answer_to(self, interaction, timeout=15):
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            deadline = time.monotonic() + timeout
            while not interaction.answered and time.monotonic() < deadline:
                time.sleep(0.005)
        return InteractionRecord(self, interaction)

    def _content(self, text):
        return re.sub(r"@Sportello\b", f"<@{self.bot_id}>", text).strip()

    def _post(
        self,
        author,
        text,
        channel,
        webhook=False,
        reply_to=None,
        attachments=(),
        ping=True,
        message_id=None,
    ):
        content = self._content(text)
        pinged = self._world.messages.get(reply_to.id) if reply_to and ping else None
        mentions = self._world.parse_mentions(channel, content, replied_to=pinged)
        message = Message(
            message_id or self._world.ids.next(),
            channel,
            author,
            content,
            mentions,
            webhook=webhook,
        )
        message.reference_id = reply_to and reply_to.id
        message.attachments = [self._world.add_file(*file) for file in attachments]
        self._world.create_message(message)
        return self._world.snapshot(message)

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        # Roomy, so that an oversized upload meets Discord's refusal rather than aiohttp's.
        app = web.Application(client_max_size=4 * MAX_REQUEST_BYTES)
        app.router.add_get("/ws", self._world.gateway.serve)
        app.router.add_get(r"/cdn/attachments/{channel}/{file:\d+}/{name}", self._rest.serve_file)
        app.router.add_route("*", "/{path:.*}", self._rest.serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        self._site = web.TCPSite(self._runner, "127.0.0.1", 0)
        await self._site.start()
        return self._runner.addresses[0][1]

    async def _stop(self):
        # Stop listening first, or a bot that is still running reconnects at once.
        await self._site.stop()
        self._rest.release()
        self._world.gateway.disconnect()
        await self._runner.cleanup()
        leftovers = asyncio.all_tasks() - {asyncio.current_task()}
        for task in leftovers:
            task.cancel()
        await asyncio.gather(*leftovers, return_exceptions=True)
