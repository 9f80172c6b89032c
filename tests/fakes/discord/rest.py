"""The HTTP API: authentication, rate limits, injected faults and routes."""

import asyncio
import json
import math
import re
from collections import defaultdict, deque
from http import HTTPStatus

from aiohttp import web

from . import limits, messages, payloads, spec
from .errors import Refusal, invalid, missing_permissions
from .model import Permission

READ_LIMIT = (50, 1.0)
MESSAGES = r"/channels/(\d+)/messages"


class Rest:
    def __init__(self, world, create_limit, edit_limit, global_limit):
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
        ]

    def release(self):
        self.hold_next_response = False
        while self._held:
            self._held.pop().set()

    async def serve(self, request):
        for method, pattern, handler, limit in self._routes:
            match = re.fullmatch(f"/api/v10{pattern}", request.path)
            if match and method == request.method:
                return await self._answer(request, handler, limit, [*map(int, match.groups())])
        self._violation(request, "unknown route")
        return bare_error(404)

    async def _answer(self, request, handler, limit, ids):
        if request.headers.get("Authorization") != f"Bot {self.world.token}":
            return bare_error(401)
        if not self._global.take():
            return self._too_many(self._global.reset_after, {"X-RateLimit-Global": "true"})
        name = handler.__name__
        bucket = self._buckets.setdefault((name, *ids[:1]), limits.Bucket(name, *limit))
        if not bucket.take():
            return self._too_many(bucket.reset_after, bucket.headers())
        if "/messages" in request.path and self.failures[request.method]:
            return self._injected(self.failures[request.method].popleft(), bucket)

        try:
            return respond(200, await handler(request, *ids), bucket.headers())
        except Refusal as refusal:
            if refusal.status in (400, 413):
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
        return payloads.channel(self.world, self._channel(channel_id))

    async def get_message(self, request, channel_id, message_id):
        if not self._channel(channel_id).allows(Permission.HISTORY):
            raise missing_permissions()
        return self._render(self._message(channel_id, message_id))

    async def list_messages(self, request, channel_id):
        channel = self._channel(channel_id)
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
        body, uploads = await self._read_message(request, "MessageCreateRequest")
        channel = self._channel(channel_id)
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
        body, uploads = await self._read_message(request, "MessageEditRequestPartial")
        message = self._message(channel_id, message_id)
        messages.edit(self.world, message, body, uploads)
        return self._render(message)

    async def _read_message(self, request, schema):
        body, uploads = await read_body(request)
        limits.check_uploads(uploads)
        limits.check_message(body)
        # Recorded but not refused, so the fake answers alike with and without the description.
        for error in spec.request_errors(schema, body):
            self._violation(request, f"does not match {schema} at {error}")
        return body, uploads

    def _channel(self, channel_id):
        if channel_id not in self.world.channels:
            raise Refusal(404, 10003, "Unknown Channel")
        return self.world.channels[channel_id]

    def _message(self, channel_id, message_id):
        channel = self._channel(channel_id)
        message = self.world.messages.get(message_id)
        if not message or message.channel is not channel:
            raise Refusal(404, 10008, "Unknown Message")
        return message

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


async def read_body(request):
    if request.content_type != "multipart/form-data":
        return json.loads(await request.read()), []
    body, uploads = {}, []
    async for part in await request.multipart():
        data = bytes(await part.read())
        if part.name == "payload_json":
            body = json.loads(data)
        else:
            placeholder = part.name.removeprefix("files[").removesuffix("]")
            uploads.append(messages.Upload(placeholder, part.filename, data))
    return body, uploads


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
