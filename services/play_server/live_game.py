"""A game that has visitors on this server. They all get its log in order, with no gap."""

import asyncio
from uuid import UUID

from sqlalchemy.exc import IntegrityError

from services.play_server.database import Database
from services.play_server.messages import outgoing
from services.play_server.visitor import Visitor
from shared.play import game_log
from shared.play.games import Game, Phase, games_with_ids

# A batch costs much the same whatever it holds, so past a small table a crowd gets fewer of them.
SMALL_TABLE, BATCHES_A_SECOND = 8, 1_500


class LiveGame:
    def __init__(self, database: Database, game: Game) -> None:
        self._database = database
        self.id: UUID = game.id
        self.game = game
        self.visitors: set[Visitor] = set()
        # The number of the last entry that they were sent.
        self.sent = game.entries
        self._lock = asyncio.Lock()

    async def admit(self, visitor: Visitor, have: int) -> None:
        async with self._lock:
            await self._refresh()
            have = min(have, self.sent)
            entries = await self._database.run(game_log.entries_after, self.id, have)
            visitor.send(self._room_message())
            visitor.send(self._log_message(have + 1, entries[: self.sent - have]))
            self.visitors.add(visitor)

    async def append(self, ref: str, entry: str) -> int | None:
        """Its number, once it is committed and sent on. None if the log had it already."""
        async with self._lock:
            try:
                number = await self._database.run_for_a_move(game_log.append, self.id, ref, entry)
            except IntegrityError:
                number = None
            await self._deliver(number, entry)
        return number

    async def hear(self, number: int, entry: str) -> None:
        async with self._lock:
            await self._deliver(number, entry)

    async def refresh(self) -> None:
        async with self._lock:
            await self._refresh()

    def is_behind(self, game: Game) -> bool:
        same_room = game.model_copy(update={"entries": self.game.entries}) == self.game
        return game.entries > self.sent or not same_room

    def broadcast(self, message: str, but: Visitor | None = None) -> None:
        pause = max(len(self.visitors) - SMALL_TABLE, 0) / BATCHES_A_SECOND
        for visitor in self.visitors:
            visitor.pause = pause
            if visitor is not but:
                visitor.send(message)

    async def _refresh(self) -> None:
        found = await self._database.run(games_with_ids, [self.id])
        if not found:
            # Its data has been reset. Reconnecting finds another table.
            for visitor in self.visitors:
                visitor.drop()
            return
        before, self.game = self._room_message(), found[0]
        if (room := self._room_message()) != before:
            self.broadcast(room)
        if self.game.entries > self.sent:
            await self._catch_up()
        for visitor in self.visitors if self.game.phase is Phase.LOBBY else ():
            # Their presence lapsed while the database was away. Reconnecting seats them again.
            if self.game.seat_of(visitor.holder.person.id) is None:
                visitor.drop()

    async def _deliver(self, number: int | None, entry: str) -> None:
        if self.game.phase is Phase.LOBBY:
            # The news of the start is late or lost, and a device in the lobby ignores entries.
            await self._refresh()
        elif number == self.sent + 1:
            self._send([entry])
        elif number is None or number > self.sent:
            await self._catch_up()

    async def _catch_up(self) -> None:
        if entries := await self._database.run(game_log.entries_after, self.id, self.sent):
            self._send(entries)

    def _send(self, entries: list[str]) -> None:
        self.broadcast(self._log_message(self.sent + 1, entries))
        self.sent += len(entries)

    def _log_message(self, first: int, entries: list[str]) -> str:
        raw = {"entries": f"[{','.join(entries)}]"}
        return outgoing("log", raw=raw, game=self.id.hex, first=first)

    def _room_message(self) -> str:
        shown = self.game.model_dump(include={"seed", "phase", "seats", "online", "result"})
        return outgoing("room", game=self.id.hex, **shown)
