"""The lists that this server's visitors watch, and the changes that they are sent."""

import asyncio
from dataclasses import dataclass, field

from services.play_server.background import in_background
from services.play_server.database import Database
from services.play_server.messages import WatchList, WriteRow, json_object, outgoing
from services.play_server.peers import Peers
from services.play_server.visitor import Visitor
from shared.play import lists
from shared.play.lists import Row


@dataclass(eq=False)
class LiveList:
    id: int
    name: str
    # What its watchers have been sent.
    revision: int = -1
    rows: dict[str, Row] = field(default_factory=dict)
    watchers: set[Visitor] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class LiveLists:
    def __init__(self, database: Database, peers: Peers) -> None:
        self._database = database
        self._peers = peers
        self._lists: dict[int, LiveList] = {}
        self._watched: dict[Visitor, dict[str, LiveList]] = {}
        peers.handlers["list"] = self._hear

    async def watch(self, visitor: Visitor, message: WatchList) -> None:
        version = visitor.version if visitor.is_current else ""
        live = await self._open(visitor, message.list, version, message.open)
        await self._refresh(live)
        live.watchers.add(visitor)
        visitor.send(_rows_message(live, list(live.rows.values()), whole=True))

    async def write(self, visitor: Visitor, message: WriteRow) -> None:
        if not (live := self._watched.get(visitor, {}).get(message.list)):
            # Watching it was refused, for the pace or for the number of lists.
            live = await self._open(visitor, message.list, "", False)
        transact, row = self._database.transact, (live.id, visitor.holder.person, message.id)
        if message.t == "remove":
            await transact(lists.remove_row, *row)
        elif message.t == "update":
            await transact(lists.update_row, *row, message.fields)
        else:
            await transact(lists.add_row, *row, message.fields, single=message.t == "set")
        self._peers.tell("list", live.id)
        await self._refresh(live)

    def leave(self, visitor: Visitor) -> None:
        for live in self._watched.pop(visitor, {}).values():
            live.watchers.discard(visitor)

    async def poll(self) -> None:
        self._lists = {live.id: live for each in self._watched.values() for live in each.values()}
        if watched := list(self._lists.values()):
            revisions = await self._database.run(lists.revisions, list(self._lists))
            for live in watched:
                if revisions.get(live.id) != live.revision:
                    await self._refresh(live)

    async def _open(self, visitor: Visitor, name: str, version: str, is_open: bool) -> LiveList:
        space = visitor.holder.space
        list_id = await self._database.transact(lists.open_list, space, name, version, is_open)
        live = self._lists.setdefault(list_id, LiveList(list_id, name))
        self._watched.setdefault(visitor, {})[name] = live
        return live

    def _hear(self, list_id: int) -> None:
        if live := self._lists.get(list_id):
            in_background(self._refresh(live))

    async def _refresh(self, live: LiveList) -> None:
        async with live.lock:
            revision = (await self._database.run(lists.revisions, [live.id])).get(live.id)
            if revision is None:
                # The list has been deleted, and reconnecting opens a new one.
                for visitor in live.watchers:
                    visitor.drop()
            elif revision != live.revision:
                rows = {row.id: row for row in await self._database.run(lists.rows_of, live.id)}
                changed = [row for row in rows.values() if row != live.rows.get(row.id)]
                removed = sorted(live.rows.keys() - rows.keys())
                live.revision, live.rows = revision, rows
                message = _rows_message(live, changed, removed=removed)
                for visitor in live.watchers if changed or removed else ():
                    visitor.send(message)


def _rows_message(live: LiveList, rows: list[Row], **values: object) -> str:
    """The fields go as they were stored: a full list is megabytes to parse on the event loop."""
    shown = (
        json_object(
            {"id": row.id, "by": row.by.shown(), "at": round(row.at.timestamp() * 1000)},
            raw={"fields": row.fields},
        )
        for row in rows
    )
    return outgoing("rows", raw={"rows": f"[{','.join(shown)}]"}, list=live.name, **values)
