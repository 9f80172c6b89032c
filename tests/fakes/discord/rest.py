"""The HTTP API: authentication, rate limits, injected faults and routes."""

import asyncio
import json
import math
import re
from collections import defaultdict, deque
from http import HTTPStatus

from aiohttp import web

from . import limits, messages, payloads
from .bodies import read_message
from .errors import Refusal, invalid, missing_permissions
from .model import Permission
from .places import Places

READ_LIMIT = (50, 1.0)
MESSAGES = r"/channels/(\d+)/messages"
# Well-formed requests that met a state the bot could not have known about.
BLAMELESS_CODES = {50083, 160004}


class Rest:
    def __init__(self, world, interactions, create_limit, edit_limit, global_limit):
        self.world = world
        self.logins = 0
        self.rate_limited = 0
        self.nonces = {}
        self.failures = defaultdict(deque)
        self.hold_next_response = False
        self._held = []
        self._global = limits.Bucket("global", *global_limit)
        self._buckets = {}
        self._routes = [
            ("GET", "/users/@me", self.get_bot, READ_LIMIT),
            ("GET", "/oauth2/applications/@me", self.get_application, READ_LIMIT),
            ("GET", r"/channels/(\d+)", self.get_channel, READ_LIMIT),
            ("GET", MESSAGES, self.list_messages, READ_LIMIT),
            ("POST", MESSAGES, self.create_message, create_limit),
            ("GET", MESSAGES + r"/(\d+)", self.get_message, READ_LIMIT),
            ("PATCH", MESSAGES + r"/(\d+)", self.edit_message, edit_limit),
            ("DELETE", MESSAGES + r"/(\d+)", self.delete_message, READ_LIMIT),
            ("PUT", MESSAGES + r"/(\d+)/reactions/([^/]+)/@me", self.react, READ_LIMIT),
            ("DELETE", MESSAGES + r"/(\d+)/reactions/([^/]+)/@me", self.unreact, READ_LIMIT),
            *((*route, READ_LIMIT) for route in Places(world).routes + interactions.routes),
        ]

    def release(self):
        self.hold_next_response = False
        while self._held:
            self._held.pop().set()

    async def serve(self, request):
        for method, pattern, handler, limit in self._routes:
            match = re.fullmatch(f"/api/v10{pattern}", request.path)
            if match and method == request.method:
                ids = [int(part) if part.isdecimal() else part for part in match.groups()]
                return await self._answer(request, handler, limit, ids)
        self._violation(request, "unknown route")
        return bare_error(404)

    async def serve_file(self, request):
        file = self.world.files.get(int(request.match_info["file"]))
        return web.Response(body=file.data) if file else web.Response(status=404)

    async def _answer(self, request, handler, limit, ids):
        # An interaction's token is its own authority, and is outside the global limit.
        as_bot = not request.path.startswith(("/api/v10/interactions/", "/api/v10/webhooks/"))
        if as_bot and request.headers.get("Authorization") != f"Bot {self.world.token}":
            return bare_error(401)
        if as_bot and not self._global.take():
            return self._too_many(self._global.reset_after, {"X-RateLimit-Global": "true"})
        name = handler.__name__
        bucket = self._buckets.setdefault((name, *ids[:1]), limits.Bucket(name, *limit))
        if not bucket.take():
            return self._too_many(bucket.reset_after, bucket.headers())
        if re.search(MESSAGES + r"(/\d+)?$", request.path) and self.failures[request.method]:
            return self._injected(self.failures[request.method].popleft(), bucket)

        try:
            if (body := await handler(request, *ids)) is None:
                return web.Response(status=204, headers=bucket.headers())
            return respond(200, body, bucket.headers())
        except Refusal as refusal:
            if refusal.status in (400, 413) and refusal.body["code"] not in BLAMELESS_CODES:
                self._violation(request, refusal)
            return respond(refusal.status, refusal.body, bucket.headers())
        except ConnectionError:
            # The bot died during its upload, so nobody will read this.
            return bare_error(400)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            self._violation(request, f"unreadable request: {error!r}")
            return respond(400, {"message": "Invalid Form Body", "code": 50035}, bucket.headers())

    async def get_bot(self, request):
        self.logins += 1
        return payloads.user(self.world.bot)

    async def get_application(self, request):
        return payloads.application(self.world)

    async def get_channel(self, request, channel_id):
        return payloads.channel(self.world, self.world.channel(channel_id))

    async def get_message(self, request, channel_id, message_id):
        if not self.world.channel(channel_id).allows(Permission.HISTORY):
            raise missing_permissions()
        return self._render(self.world.message(channel_id, message_id))

    async def list_messages(self, request, channel_id):
        channel = self.world.channel(channel_id)
        query = {key: int(value) for key, value in request.query.items()}
        limit = query.pop("limit", 50)
        if not 1 <= limit <= 100:
            raise invalid("limit", "NUMBER_TYPE_MAX", "Must be between 1 and 100.")
        if list(query) not in ([], ["after"], ["before"]):
            raise invalid("query", "UNSUPPORTED", "The fake takes either after or before.")
        if not channel.allows(Permission.HISTORY):
            return []
        after, before = query.get("after", 0), query.get("before", math.inf)
        found = [each for each in self.world.messages_in(channel) if after < each.id < before]
        # The page is the one next to the cursor, yet always comes newest first.
        page = found[:limit] if "after" in query else found[-limit:]
        return [self._render(message) for message in reversed(page)]

    async def create_message(self, request, channel_id):
        body, uploads = await read_message(self.world, request, "MessageCreateRequest")
        channel = self.world.channel(channel_id)
        # Nonces are unique per author, not per channel.
        nonce = None if body.get("nonce") is None else str(body["nonce"])
        message = self.world.messages.get(self.nonces.get(nonce))
        if not (message and body.get("enforce_nonce")):
            message = messages.create(self.world, channel, body, uploads)
            if nonce is not None:
                self.nonces[nonce] = message.id
        payload = self._render(message) | payloads.nonce(message)
        if self.hold_next_response:
            self.hold_next_response = False
            self._held.append(released := asyncio.Event())
            await released.wait()
        return payload

    async def edit_message(self, request, channel_id, message_id):
        body, uploads = await read_message(self.world, request, "MessageEditRequestPartial")
        message = self.world.message(channel_id, message_id)
        messages.edit(self.world, message, body, uploads)
        return self._render(message)

    async def delete_message(self, request, channel_id, message_id):
        if self.world.message(channel_id, message_id).author != self.world.bot:
            raise missing_permissions()
        self.world.delete_message(message_id)

    async def react(self, request, channel_id, message_id, emoji):
        message = self.world.message(channel_id, message_id)
        if not message.channel.allows(Permission.ADD_REACTIONS):
            raise missing_permissions()
        if emoji not in message.reactions:
            message.reactions.append(emoji)

    async def unreact(self, request, channel_id, message_id, emoji):
        message = self.world.message(channel_id, message_id)
        message.reactions = [each for each in message.reactions if each != emoji]

    def _render(self, message):
        # HTTP requests carry no intents, so the application's own switch decides.
        return payloads.message(self.world, message, self.world.privileged_intents)

    def _injected(self, status, bucket):
        if status == 429:
            return self._too_many(0.05, bucket.headers())
        if status == 403:
            return respond(403, missing_permissions().body)
        return bare_error(status)

    def _too_many(self, retry_after, headers):
        self.rate_limited += 1
        is_global = "X-RateLimit-Global" in headers
        body = {
            "message": "You are being rate limited.",
            "retry_after": retry_after,
            "global": is_global,
        }
        scope = "global" if is_global else "user"
        waiting = {"Retry-After": str(math.ceil(retry_after)), "X-RateLimit-Scope": scope}
        return respond(429, body, headers | waiting)

    def _violation(self, request, problem):
        self.world.violations.append(f"{request.method} {request.path}: {problem}")


def respond(status, body, headers=None):
    # discord.py reads JSON only when no charset follows the type, and takes a 429 without Via
    # for a Cloudflare ban.
    fixed = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(
        status=status, body=json.dumps(body).encode(), headers=fixed | (headers or {})
    )


def bare_error(status):
    phrase = {each.value: each.phrase for each in HTTPStatus}.get(status, "Error")
    return respond(status, {"message": f"{status}: {phrase}", "code": 0})
