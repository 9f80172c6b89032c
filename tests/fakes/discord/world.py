"""Discord's state and the events that changes to it cause. Used only on the fake's own loop."""

import copy
import re
import secrets
import time

from . import payloads
from .errors import Refusal
from .gateway import Gateway, Intent
from .model import Attachment, Channel, Flag, Guild, Mentions, Snapshot, Snowflakes, User, Version

ALLOW_ALL_MENTIONS = {"parse": ["users", "roles", "everyone"], "replied_user": True}


class World:
    def __init__(self, privileged_intents):
        self.privileged_intents = privileged_intents
        self.token = f"fake.{secrets.token_hex(16)}"
        self.ids = Snowflakes()
        self.users = {}
        self.guilds = {}
        self.channels = {}
        self.messages = {}
        self.files = {}
        self.cdn_url = None
        self.typing = []
        self.violations = []
        self.gateway = Gateway(self)
        self.bot = self.add_user("Sportello", bot=True)
        self.owner = self.add_user("owner", bot=False)
        self._create_events = {}

    def add_user(self, name, bot, roles=(), manage_server=False, locale="en-US"):
        user = User(self.ids.next(), name, bot, tuple(roles), manage_server, locale)
        self.users[user.id] = user
        return user

    def add_role(self, name, guild_id):
        role_id = self.ids.next()
        self.guilds[guild_id].roles[role_id] = name
        event = {"guild_id": str(guild_id), "role": payloads.role(role_id, name, 1)}
        self.gateway.dispatch("GUILD_ROLE_CREATE", Intent.GUILDS, event)
        return role_id

    def add_file(self, filename, data, content_type=None):
        file = Attachment(self.ids.next(), filename, data, content_type)
        self.files[file.id] = file
        return file

    def add_guild(self):
        guild = Guild(self.ids.next(), self.owner.id, self.ids.next(), self.ids.next())
        channel = Channel(self.ids.next(), "general", guild)
        self.guilds[guild.id] = guild
        self.channels[channel.id] = channel
        self.gateway.dispatch("GUILD_CREATE", Intent.GUILDS, payloads.guild(self, guild))
        return guild.id, channel.id

    def leave_guild(self, guild_id):
        guild = self.guilds.pop(guild_id)
        self.channels = {key: each for key, each in self.channels.items() if each.guild != guild}
        self.gateway.dispatch("GUILD_DELETE", Intent.GUILDS, {"id": str(guild_id)})

    def add_channel(self, name, guild_id, forum=False):
        channel = Channel(self.ids.next(), name, self.guilds[guild_id], forum=forum)
        self.channels[channel.id] = channel
        self._announce_channel("CHANNEL_CREATE", channel)
        return channel.id

    def add_thread(self, parent_id, name, owner, message_id=None):
        parent = self.channels[parent_id]
        thread = Channel(message_id or self.ids.next(), name, parent.guild, parent)
        thread.owner_id, thread.members = owner.id, {owner.id}
        self.channels[thread.id] = thread
        self._announce_channel("THREAD_CREATE", thread, newly_created=True)
        return thread.id

    def join_thread(self, thread, user):
        if user.id in thread.members:
            return
        thread.members.add(user.id)
        # News of anybody else's membership needs the Server Members intent.
        if user == self.bot:
            event = {
                "id": str(thread.id),
                "guild_id": str(thread.guild.id),
                "member_count": len(thread.members),
                "added_members": [payloads.thread_member(thread, user.id)],
            }
            self.gateway.dispatch("THREAD_MEMBERS_UPDATE", Intent.GUILDS, event)

    def update_thread(self, thread, **changes):
        vars(thread).update(changes)
        self._announce_channel("THREAD_UPDATE", thread)

    def dm_channel(self, user):
        for channel in self.channels.values():
            if channel.recipient == user:
                return channel
        channel = Channel(self.ids.next(), user.name, recipient=user)
        self.channels[channel.id] = channel
        return channel

    def delete_channel(self, channel_id):
        channel = self.channels[channel_id]
        for thread in [each for each in self.channels.values() if each.parent is channel]:
            self.delete_channel(thread.id)
        self._announce_channel("THREAD_DELETE" if channel.parent else "CHANNEL_DELETE", channel)
        for message in self.messages_in(channel):
            del self.messages[message.id]
        del self.channels[channel_id]

    def deny(self, channel, permission):
        channel = channel.parent or channel
        channel.denied |= permission
        self._announce_channel("CHANNEL_UPDATE", channel)

    def channel(self, channel_id):
        if channel_id not in self.channels:
            raise Refusal(404, 10003, "Unknown Channel")
        return self.channels[channel_id]

    def message(self, channel_id, message_id):
        channel = self.channel(channel_id)
        message = self.messages.get(message_id)
        if not message or message.channel is not channel or message.flags & Flag.EPHEMERAL:
            raise Refusal(404, 10008, "Unknown Message")
        return message

    def messages_in(self, channel):
        return [
            message
            for message in self.messages.values()
            if message.channel is channel and not message.flags & Flag.EPHEMERAL
        ]

    def parse_mentions(self, channel, content, allowed=None, replied_to=None):
        if allowed is None:
            allowed = ALLOW_ALL_MENTIONS
        parse = allowed.get("parse") or []

        def find(kind, pattern):
            listed = {int(each) for each in allowed.get(kind) or []}
            written = dict.fromkeys(int(each) for each in re.findall(pattern, content))
            return [each for each in written if kind in parse or each in listed]

        users = [self.users[each] for each in find("users", r"<@!?(\d+)>") if each in self.users]
        replies_to_user = replied_to and not replied_to.webhook and allowed.get("replied_user")
        if replies_to_user and replied_to.author not in users:
            users.append(replied_to.author)
        if not channel.guild:
            return Mentions(tuple(users))
        # Any role id counts, so that a test can write one without first creating the role.
        roles = find("roles", r"<@&(\d+)>")
        everyone = "everyone" in parse and bool(re.search("@everyone|@here", content))
        return Mentions(tuple(users), tuple(roles), everyone)

    def create_message(self, message):
        if not message.flags & Flag.SUPPRESS_NOTIFICATIONS:
            mentions = message.mentions
            message.pinged = {user.id for user in mentions.users} | set(mentions.roles)
            message.pinged |= {"everyone"} if mentions.everyone else set()
        self.messages[message.id] = message
        self._record_version(message)
        if message.flags & Flag.EPHEMERAL:
            return
        if message.channel.archived:
            self.update_thread(message.channel, archived=False)
        if message.channel.parent and not message.webhook:
            self.join_thread(message.channel, message.author)
        self._create_events[message.id] = (
            message.channel,
            [payload | payloads.nonce(message) for payload in self._message_events(message)],
        )
        self.deliver(message.id)

    def deliver(self, message_id):
        channel, events = self._create_events[message_id]
        self.gateway.dispatch("MESSAGE_CREATE", message_intent(channel), *events)

    def message_edited(self, message):
        message.edited_at = payloads.created_at(self.ids.next())
        self.message_updated(message)

    def message_updated(self, message):
        self._record_version(message)
        if message.flags & Flag.EPHEMERAL:
            return
        events = self._message_events(message)
        self.gateway.dispatch("MESSAGE_UPDATE", message_intent(message.channel), *events)

    def delete_message(self, message_id):
        channel = self.messages.pop(message_id).channel
        payload = {"id": str(message_id), **payloads.location(channel)}
        self.gateway.dispatch("MESSAGE_DELETE", message_intent(channel), payload)

    def snapshot(self, message):
        history = copy.deepcopy(message.history)
        return Snapshot(
            id=message.id,
            channel_id=message.channel.id,
            content=message.content,
            embeds=history[-1].embeds,
            files={file.filename: file.data for file in message.attachments},
            reference_id=message.reference_id,
            pinged=set(message.pinged),
            history=history,
            components=copy.deepcopy(message.components),
            poll=copy.deepcopy(message.poll),
            reactions=list(message.reactions),
            ephemeral=bool(message.flags & Flag.EPHEMERAL),
        )

    def _record_version(self, message):
        embeds = [] if message.flags & Flag.SUPPRESS_EMBEDS else copy.deepcopy(message.embeds)
        message.history.append(Version(message.content, embeds, time.monotonic()))

    def _message_events(self, message):
        return [payloads.message_event(self, message, intent) for intent in (True, False)]

    def _announce_channel(self, event, channel, **extra):
        self.gateway.dispatch(event, Intent.GUILDS, payloads.channel(self, channel) | extra)


def message_intent(channel):
    return Intent.GUILD_MESSAGES if channel.guild else Intent.DIRECT_MESSAGES
