"""A visitor's WebSocket, from its ticket to its close."""

import asyncio
import contextlib
import json
from typing import Any

from sqlalchemy.exc import SQLAlchemyError
from starlette.websockets import WebSocket, WebSocketDisconnect

from services.play_server import messages
from services.play_server.background import every_second
from services.play_server.database import Database
from services.play_server.frame import frame_url
from services.play_server.live_games import LiveGames
from services.play_server.live_lists import LiveLists
from services.play_server.messages import CLOSED_FOR_GOOD, TRY_AGAIN, outgoing
from services.play_server.page_versions import version_of
from services.play_server.peers import Peers
from services.play_server.visitor import RateLimit, Visitor
from services.play_server.waiting_room import WaitingRoom
from shared.messages import say
from shared.play import scores, tickets
from shared.play.model import WRITES_A_SECOND, WRITES_AT_ONCE, Refused
from shared.site.mirror import Mirror

CLOSE_SECONDS = 3
MAX_SOCKETS_OF_A_PERSON = 8
SCORES_SHOWN = 10
# Of any kind, refused or not. The shell keeps under it, and a socket that passes it is closed.
MESSAGES_A_SECOND, MESSAGES_AT_ONCE = 100, 500


class Sockets:
    def __init__(self, database: Database, peers: Peers) -> None:
        self._database = database
        self._peers = peers
        peers.handlers["saved"] = self._tell_tabs
        self._mirror = Mirror(database.engine)
        self._lists = LiveLists(database, peers)
        self._games = LiveGames(database, peers)
        self._waiting = WaitingRoom()
        self.visitors: set[Visitor] = set()
        self._head: str | None = None

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        code, reason = TRY_AGAIN, ""
        # If the database is away, closing makes the browser send everything again later.
        with contextlib.suppress(WebSocketDisconnect, SQLAlchemyError, TimeoutError):
            try:
                await self._converse(socket, await self._admit(socket))
            except Refused as refused:
                code, reason = CLOSED_FOR_GOOD, str(refused)
        with contextlib.suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            await asyncio.wait_for(socket.close(code, reason), CLOSE_SECONDS)

    async def keep_polling(self) -> None:
        """Each by itself, so that a long list holds up no game's tick or presence."""
        await asyncio.gather(
            every_second("Checking tickets", self._check_tickets),
            every_second("Keeping games going", self._games.poll),
            every_second("Keeping lists current", self._lists.poll),
        )

    async def _admit(self, socket: WebSocket) -> Visitor:
        async with self._waiting.turn(_next(socket)) as given:
            try:
                hello = messages.Hello.model_validate(given)
            except ValueError:
                raise Refused(say("play.bad_ticket")) from None
            if not (holder := await self._database.run(tickets.holder_of, hello.ticket)):
                raise Refused(say("play.bad_ticket"))
        current = await self._database.run(version_of, self._mirror, holder.page)
        saved = await self._database.run(tickets.saved_by, holder.person.id)
        own = [each for each in self.visitors if each.holder.person.id == holder.person.id]
        if len(own) >= MAX_SOCKETS_OF_A_PERSON:
            raise Refused(say("play.too_many_tabs"))
        writes = own[0].writes if own else RateLimit(WRITES_A_SECOND, WRITES_AT_ONCE)
        visitor = Visitor(holder, hello.version or current, writes)
        me, frame = holder.person.shown(), frame_url(holder.page)
        visitor.send(outgoing("welcome", raw={"saved": saved}, me=me, frame=frame, version=current))
        _compare_versions(visitor, current)
        return visitor

    async def _converse(self, socket: WebSocket, visitor: Visitor) -> None:
        async def write() -> None:
            while True:
                for frame in await visitor.next_batch():
                    await socket.send_text(frame)
                if visitor.pause:
                    await asyncio.sleep(visitor.pause)

        async def read() -> None:
            flood = RateLimit(MESSAGES_A_SECOND, MESSAGES_AT_ONCE)
            while flood.allows():
                await self._answer(visitor, await _next(socket))

        self.visitors.add(visitor)
        # Writing can block for good on a browser that does not read, so a drop is awaited apart.
        tasks = [asyncio.create_task(each) for each in (write(), read(), visitor.dropped.wait())]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
        finally:
            for task in tasks:
                task.cancel()
            self.visitors.discard(visitor)
            self._lists.leave(visitor)
            self._games.leave(visitor)

    async def _answer(self, visitor: Visitor, given: Any) -> None:
        try:
            message = messages.INCOMING.validate_python(given)
        except ValueError:
            ref = given.get("ref") if isinstance(given, dict) else None
            ref = ref[:40] if isinstance(ref, str) else None
            visitor.send(outgoing("refused", ref=ref, why=say("play.malformed")))
            return
        is_passing = isinstance(message, messages.Share | messages.Compare | messages.Ping)
        if not (is_passing or visitor.writes.allows()):
            visitor.send(outgoing("refused", ref=message.ref, why=say("play.too_fast"), later=True))
            return
        try:
            await self._handle(visitor, message)
        except Refused as refused:
            visitor.send(outgoing("refused", ref=message.ref, why=str(refused)))
        else:
            if message.ref:
                visitor.send(outgoing("done", ref=message.ref))

    async def _handle(self, visitor: Visitor, message: messages.Incoming) -> None:
        if isinstance(message, messages.WatchList | messages.Join):
            await visitor.catch_up()
        match message:
            case messages.Ping():
                visitor.send(outgoing("pong"))
            case messages.Save():
                await self._save(visitor, message)
            case messages.ReportScore():
                await self._score(visitor, message)
            case messages.WatchList():
                await self._lists.watch(visitor, message)
            case messages.WriteRow():
                await self._lists.write(visitor, message)
            case _:
                await self._games.handle(visitor, message)

    async def _save(self, visitor: Visitor, message: messages.Save) -> None:
        person_id = visitor.holder.person.id
        await self._database.transact(tickets.save_for, person_id, message.values)
        self._tell_tabs(person_id.hex, message.values, but=visitor)
        self._peers.tell("saved", person_id.hex, message.values)

    def _tell_tabs(
        self, person: str, values: dict[str, str | None], but: Visitor | None = None
    ) -> None:
        for each in self.visitors:
            if each.holder.person.id.hex == person and each is not but:
                each.send(outgoing("saved", values=values))

    async def _score(self, visitor: Visitor, message: messages.ReportScore) -> None:
        holder = visitor.holder
        await self._database.run(
            scores.report_score,
            holder.person,
            message.value,
            lowest=message.lowest,
            unit=message.unit,
        )
        board = await self._database.run(scores.leaderboard, holder.space)
        shown = [
            {"by": person.shown(), "value": value, "unit": unit, "place": place}
            for index, (person, value, unit, place) in enumerate(board)
            if index < SCORES_SHOWN or person.id == holder.person.id
        ]
        visitor.send(outgoing("scores", scores=shown, count=len(board)))

    async def _check_tickets(self) -> None:
        """Drop whoever's ticket has ended, and tell the others if their page has changed."""
        if not (visitors := list(self.visitors)):
            return
        hashes = {visitor.holder.ticket_hash for visitor in visitors}
        good = {
            each.ticket_hash: each for each in await self._database.run(tickets.holders, hashes)
        }
        state = await asyncio.to_thread(self._mirror.state)
        head, before = state.head if state else None, self._head
        pages = {holder.page for holder in good.values()} if head != before else set()
        versions = {p.id: await self._database.run(version_of, self._mirror, p) for p in pages}
        self._head = head
        for visitor in visitors:
            if visitor.holder.ticket_hash not in good:
                visitor.drop()
            elif current := versions.get(visitor.holder.page.id):
                _compare_versions(visitor, current)


def _compare_versions(visitor: Visitor, current: str) -> None:
    if visitor.is_current and visitor.version != current:
        visitor.send(outgoing("updated"))
    visitor.is_current = visitor.version == current


async def _next(socket: WebSocket) -> Any:
    """None for anything that is not JSON."""
    event = await socket.receive()
    if event["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    try:
        return json.loads(event.get("text") or "")
    except (ValueError, RecursionError):
        return None
