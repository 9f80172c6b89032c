"""The routes for guilds, members, threads and direct-message channels."""

from . import limits, payloads
from .bodies import compare
from .errors import (
    Refusal,
    archived_thread,
    locked_thread,
    missing_permissions,
    wrong_channel_type,
)
from .model import EVERYDAY_PERMISSIONS, Permission

CHANNEL = r"/channels/(\d+)"


class Places:
    def __init__(self, world):
        self.world = world
        self.routes = [
            ("GET", "/users/@me/guilds", self.list_guilds),
            ("POST", "/users/@me/channels", self.open_dm),
            ("GET", r"/users/(\d+)", self.get_user),
            ("GET", r"/guilds/(\d+)/members/(\d+)", self.get_member),
            ("GET", r"/guilds/(\d+)/threads/active", self.active_threads),
            ("GET", CHANNEL + "/threads/archived/public", self.archived_threads),
            ("POST", CHANNEL + r"/messages/(\d+)/threads", self.start_thread),
            ("PATCH", CHANNEL, self.edit_thread),
            ("PUT", CHANNEL + "/thread-members/@me", self.join_thread),
            # discord.py joins with POST, which Discord takes without describing it.
            ("POST", CHANNEL + "/thread-members/@me", self.join_thread),
            ("PUT", CHANNEL + r"/thread-members/(\d+)", self.join_thread),
            ("POST", CHANNEL + "/typing", self.start_typing),
        ]

    async def list_guilds(self, request):
        return [
            {
                "id": str(guild.id),
                "name": payloads.guild(self.world, guild)["name"],
                "icon": None,
                "banner": None,
                "owner": False,
                "permissions": str(EVERYDAY_PERMISSIONS),
                "features": [],
            }
            for guild in self.world.guilds.values()
        ]

    async def open_dm(self, request):
        body = await request.json()
        compare(self.world, request, "CreatePrivateChannelRequest", body)
        user = self._user(int(body["recipient_id"]))
        return payloads.channel(self.world, self.world.dm_channel(user))

    async def get_user(self, request, user_id):
        return payloads.user(self._user(user_id))

    async def get_member(self, request, guild_id, user_id):
        guild = self._guild(guild_id)
        if user_id not in self.world.users:
            raise Refusal(404, 10007, "Unknown Member")
        user = self.world.users[user_id]
        return payloads.member(self.world, guild, user) | {"user": payloads.user(user)}

    async def active_threads(self, request, guild_id):
        guild = self._guild(guild_id)
        return self._threads(lambda thread: thread.guild == guild and not thread.archived)

    async def archived_threads(self, request, channel_id):
        parent = self.world.channel(channel_id)
        return self._threads(lambda thread: thread.parent is parent and thread.archived)

    async def start_thread(self, request, channel_id, message_id):
        body = await request.json()
        limits.check_text("name", body["name"].strip(), 100)
        compare(self.world, request, "CreateTextThreadWithMessageRequest", body)
        channel = self.world.message(channel_id, message_id).channel
        if channel.parent or not channel.guild:
            raise wrong_channel_type()
        if not channel.allows(Permission.CREATE_THREADS):
            raise missing_permissions()
        if message_id in self.world.channels:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        self.world.add_thread(channel_id, body["name"].strip(), self.world.bot, message_id)
        return payloads.channel(self.world, self.world.channels[message_id])

    async def edit_thread(self, request, channel_id):
        body = await request.json()
        compare(self.world, request, "UpdateThreadRequestPartial", body)
        thread = self._thread(channel_id)
        changes = {key: body[key] for key in ("name", "archived") if key in body}
        if thread.locked:
            raise locked_thread()
        if thread.archived and changes.get("archived") is not False:
            raise archived_thread()
        # Without Manage Threads the bot may reopen any thread, but change only its own.
        ours = thread.owner_id == self.world.bot.id
        if body.get("locked") or not (ours or changes == {"archived": False}):
            raise missing_permissions()
        limits.check_text("name", changes.get("name", thread.name), 100)
        self.world.update_thread(thread, **changes)
        return payloads.channel(self.world, thread)

    async def join_thread(self, request, channel_id, user_id=None):
        thread = self._thread(channel_id)
        if thread.archived:
            raise archived_thread()
        self.world.join_thread(thread, self._user(user_id or self.world.bot.id))

    async def start_typing(self, request, channel_id):
        channel = self.world.channel(channel_id)
        if not channel.allows(channel.send_permission):
            raise missing_permissions()
        self.world.typing.append(channel_id)

    def _threads(self, wanted):
        found = [each for each in self.world.channels.values() if each.parent and wanted(each)]
        threads = [payloads.channel(self.world, thread) for thread in found]
        members = [thread["member"] for thread in threads if "member" in thread]
        return {"threads": threads, "members": members, "has_more": False}

    def _thread(self, channel_id):
        channel = self.world.channel(channel_id)
        if not channel.parent:
            raise wrong_channel_type()
        return channel

    def _guild(self, guild_id):
        if guild_id not in self.world.guilds:
            raise Refusal(404, 10004, "Unknown Guild")
        return self.world.guilds[guild_id]

    def _user(self, user_id):
        if user_id not in self.world.users:
            raise Refusal(404, 10013, "Unknown User")
        return self.world.users[user_id]
