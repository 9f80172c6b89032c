"""The shape of all that a browser may send."""

import json
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, TypeAdapter

from shared.play.model import MAX_SAVED, MAX_SEATS

# The largest message, with room for JSON's escapes. A larger one closes the socket.
MAX_MESSAGE = 2 * MAX_SAVED
# Codes that a socket is closed with. The first tells the shell not to reconnect.
CLOSED_FOR_GOOD, TRY_AGAIN = 4401, 1013

Ref = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,60}$")]
Seats = Annotated[int, Field(ge=1, le=MAX_SEATS)]
SeatNumber = Annotated[int, Field(ge=0, lt=MAX_SEATS)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Hello(BaseModel, extra="forbid"):
    ticket: str = Field(max_length=100)
    # On reconnecting, the version of the page that the browser has loaded.
    version: Ref | None = None


class Message(BaseModel, extra="forbid"):
    # Chosen by the device. The answer names it, and a write that is sent again is made once.
    ref: Ref | None = None


class Save(Message):
    t: Literal["save"]
    # Those that have changed. None removes one.
    values: dict[str, str | None]


class ReportScore(Message):
    t: Literal["score"]
    value: float = Field(allow_inf_nan=False)
    lowest: bool = False
    unit: str = Field("", max_length=20)


class WatchList(Message):
    t: Literal["watch"]
    list: Name
    open: bool = False


class WriteRow(Message):
    t: Literal["add", "set", "update", "remove"]
    list: Name
    id: Ref
    fields: dict[str, Any] = {}


class Join(Message):
    t: Literal["join"]
    min: Seats
    max: Seats
    ticks: bool = False
    # The game that the device is in, and how much of its log it has.
    game: UUID | None = None
    have: Count = 0
    # The person leaves that game for a new one.
    another: bool = False


class Start(Message):
    t: Literal["start"]


class Act(Message):
    t: Literal["act"]
    ref: Ref
    game: UUID
    name: Name
    argument: Any = None
    # Of a bot that this device moves.
    seat: SeatNumber | None = None


class HandToBot(Message):
    t: Literal["hand"]
    seat: SeatNumber


class Over(Message):
    t: Literal["over"]
    game: UUID
    result: str


class Share(Message):
    t: Literal["share"]
    value: Any = None


class Compare(Message):
    t: Literal["hash"]
    entries: Count
    hash: Count


class Ping(Message):
    t: Literal["ping"]


ForRoom = Join | Start | Act | HandToBot | Over | Share | Compare
Incoming = Save | ReportScore | WatchList | WriteRow | Ping | ForRoom
INCOMING: TypeAdapter[Incoming] = TypeAdapter(Annotated[Incoming, Field(discriminator="t")])
_encode = json.JSONEncoder(separators=(",", ":")).encode


def outgoing(kind: str, *, raw: dict[str, str] | None = None, **values: object) -> str:
    return json_object({"t": kind, **values}, raw or {})


def json_object(values: dict[str, object], raw: dict[str, str]) -> str:
    """`raw` values are JSON already."""
    return _encode(values)[:-1] + "".join(f',"{name}":{text}' for name, text in raw.items()) + "}"
