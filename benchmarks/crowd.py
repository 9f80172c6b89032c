"""Players on bare sockets, four to a room, at the pace of a lively game."""

import asyncio
import contextlib
import itertools
import json
import random
import re
import time

import aiohttp

from tests.support.waiting import eventually

SEATS, ACTIONS_A_SECOND, SHARES_A_SECOND = 4, 2, 10
# How long the last actions get to arrive.
DRAIN_SECONDS = 10
ACTION = re.compile(r'"argument":(\d+)')
NUMBERS = itertools.count()


class Crowd:
    def __init__(self, session):
        self._session, self._chance = session, random.Random(1)
        # Each socket, with the id of its game.
        self._games = {}
        # Of each action that someone still lacks: when it was sent, and how many have it.
        self._under_way = {}
        self._delays, self._shares_heard = [], 0

    async def join_relay(self, url, players):
        for number in range(players):
            self._games[await self._session.ws_connect(f"{url}/{number // SEATS}")] = "0" * 32

    async def join_play_server(self, url, tickets):
        """One at a time, so that each four fill a table."""
        assert len(tickets) % SEATS == 0
        for ticket in tickets:
            socket = await self._session.ws_connect(f"{url}/.play/socket")
            await socket.send_json({"ticket": ticket})
            await socket.send_json({"t": "join", "min": SEATS, "max": SEATS, "another": True})
            while socket not in self._games:
                for message in await socket.receive_json():
                    assert message["t"] != "refused", message
                    if message["t"] == "room":
                        self._games[socket] = message["game"]

    async def play(self, seconds):
        """The 95th percentile, in milliseconds, from sending an action until all four have it, and
        the share of shared values that arrived. An action that never arrives counts as endless."""
        until = time.monotonic() + seconds
        listeners = [asyncio.create_task(self._listen(socket)) for socket in self._games]
        sharing = [self._repeat(s, self._share, SHARES_A_SECOND, until) for s in self._games]
        acting = [self._repeat(s, self._act, ACTIONS_A_SECOND, until) for s in self._games]
        sent = await asyncio.gather(*sharing, *acting)
        await asyncio.sleep(0.2)
        with contextlib.suppress(AssertionError):
            await asyncio.to_thread(eventually, lambda: not self._under_way, DRAIN_SECONDS)
        for listener in listeners:
            listener.cancel()
        await asyncio.gather(*listeners, return_exceptions=True)
        delays = sorted(self._delays) + [float("inf")] * len(self._under_way)
        shares_due = sum(sent[: len(sharing)]) * (SEATS - 1)
        return delays[len(delays) * 95 // 100] * 1000, self._shares_heard / shares_due

    async def leave(self):
        """Each ends their game first, so that the next crowd gets new ones."""

        async def finish(socket, game):
            with contextlib.suppress(aiohttp.ClientError):
                await socket.send_json({"t": "over", "ref": "over", "game": game, "result": ""})
                async for message in socket:
                    if '"ref":"over"' in message.data.replace(" ", ""):
                        break
            await socket.close()

        await asyncio.gather(*itertools.starmap(finish, self._games.items()))

    async def _repeat(self, socket, send, a_second, until):
        """On a fixed schedule, so that a slow server is not sent less."""
        due, count = time.monotonic() + self._chance.random() / a_second, 0
        with contextlib.suppress(aiohttp.ClientError):
            while due < until:
                await asyncio.sleep(due - time.monotonic())
                await socket.send_str(json.dumps(send(socket), separators=(",", ":")))
                due, count = due + 1 / a_second, count + 1
        return count

    def _act(self, socket):
        self._under_way[number := next(NUMBERS)] = [time.monotonic(), 0]
        game = self._games[socket]
        return {"t": "act", "ref": f"r{number}", "game": game, "name": "go", "argument": number}

    def _share(self, _socket):
        return {"t": "share", "value": {"x": self._chance.random(), "y": self._chance.random()}}

    async def _listen(self, socket):
        async for message in socket:
            self._shares_heard += message.data.count('"value":')
            for number in map(int, ACTION.findall(message.data)):
                action = self._under_way[number]
                action[1] += 1
                if action[1] == SEATS:
                    self._delays.append(time.monotonic() - self._under_way.pop(number)[0])
