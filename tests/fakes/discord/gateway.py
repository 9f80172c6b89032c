"""The WebSocket gateway: identify, heartbeat, dispatch and resume."""

import asyncio
import contextlib
import json
import secrets
from enum import IntEnum, IntFlag

from aiohttp import WSMsgType, web

from . import payloads


class Op(IntEnum):
    DISPATCH = 0
    HEARTBEAT = 1
    IDENTIFY = 2
    PRESENCE_UPDATE = 3
    RESUME = 6
    INVALID_SESSION = 9
    HELLO = 10
    HEARTBEAT_ACK = 11


class Intent(IntFlag):
    GUILDS = 1 << 0
    MEMBERS = 1 << 1
    PRESENCES = 1 << 8
    GUILD_MESSAGES = 1 << 9
    DIRECT_MESSAGES = 1 << 12
    MESSAGE_CONTENT = 1 << 15


PRIVILEGED = Intent.MEMBERS | Intent.PRESENCES | Intent.MESSAGE_CONTENT
UNKNOWN_OPCODE, AUTHENTICATION_FAILED, DISALLOWED_INTENTS = 4001, 4004, 4014


class Connection:
    """One socket. Frames go through a queue so that synchronous code can send them in order."""

    def __init__(self, socket, transport):
        self.socket = socket
        self.transport = transport
        self._outbox = asyncio.Queue()

    def send(self, op, data=None, sequence=None, event=None):
        self._outbox.put_nowait(json.dumps({"op": op, "d": data, "s": sequence, "t": event}))

    async def write_frames(self):
        with contextlib.suppress(ConnectionError):
            while True:
                await self.socket.send_str(await self._outbox.get())


class Session:
    """Outlives its connection, and keeps every event for a resume to replay."""

    def __init__(self, intents, connection):
        self.id = secrets.token_hex(16)
        self.intents = intents
        self.connection = connection
        self._events = []

    def dispatch(self, event, data):
        self._events.append((event, data))
        if self.connection:
            self.connection.send(Op.DISPATCH, data, len(self._events), event)

    def resume(self, connection, last_seen):
        self.connection = connection
        for sequence, (event, data) in enumerate(self._events[last_seen:], last_seen + 1):
            connection.send(Op.DISPATCH, data, sequence, event)
        self.dispatch("RESUMED", {})


class Gateway:
    def __init__(self, world):
        self.world = world
        self.url = None
        self.identifies = 0
        self._sessions = {}
        self._connections = set()

    @property
    def connected(self):
        return any(session.connection for session in self._sessions.values())

    def dispatch(self, event, intent, data, without_content=None):
        for session in self._sessions.values():
            if intent is None or session.intents & intent:
                reads_content = session.intents & Intent.MESSAGE_CONTENT
                session.dispatch(event, data if reads_content else without_content or data)

    def disconnect(self):
        for connection in list(self._connections):
            self._detach(connection)
            connection.transport.abort()

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connection = Connection(socket, request.transport)
        self._connections.add(connection)
        writer = asyncio.create_task(connection.write_frames())
        connection.send(Op.HELLO, {"heartbeat_interval": 41_250})
        try:
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                if close_code := self._receive(connection, frame.json()):
                    await socket.close(code=close_code)
            # Only a clean goodbye ends a session; any other close leaves it resumable.
            goodbye = frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001)
            self._detach(connection, end_session=goodbye)
        finally:
            self._detach(connection)
            writer.cancel()
        return socket

    def _receive(self, connection, frame):
        """Act on one frame, and return a close code if Discord would hang up."""
        data = frame.get("d")
        match frame.get("op"):
            case Op.HEARTBEAT:
                connection.send(Op.HEARTBEAT_ACK)
            case Op.IDENTIFY | Op.RESUME if data.get("token") != self.world.token:
                return AUTHENTICATION_FAILED
            case Op.IDENTIFY:
                self.identifies += 1
                if data["intents"] & PRIVILEGED and not self.world.privileged_intents:
                    return DISALLOWED_INTENTS
                self._start_session(connection, data["intents"])
            case Op.RESUME if session := self._sessions.get(data["session_id"]):
                session.resume(connection, data["seq"] or 0)
            case Op.RESUME:
                connection.send(Op.INVALID_SESSION, False)
            case Op.PRESENCE_UPDATE:
                pass
            case op:
                self.world.violations.append(f"gateway: unknown opcode {op}")
                return UNKNOWN_OPCODE
        return None

    def _start_session(self, connection, intents):
        world = self.world
        session = Session(intents, connection)
        self._sessions[session.id] = session
        application = payloads.application(world)
        ready = {
            "v": 10,
            "user": payloads.user(world.bot),
            "guilds": [{"id": str(guild_id), "unavailable": True} for guild_id in world.guilds],
            "session_id": session.id,
            "resume_gateway_url": self.url,
            "application": {"id": application["id"], "flags": application["flags"]},
        }
        session.dispatch("READY", ready)
        if intents & Intent.GUILDS:
            for guild in world.guilds.values():
                # This key tells a guild that the bot was already in from one it just joined.
                available = payloads.guild(world, guild) | {"unavailable": False}
                session.dispatch("GUILD_CREATE", available)

    def _detach(self, connection, end_session=False):
        self._connections.discard(connection)
        for session in list(self._sessions.values()):
            if session.connection is connection:
                session.connection = None
                if end_session:
                    del self._sessions[session.id]
