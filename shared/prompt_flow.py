"""What each worker sends to a model, stored for the dashboard, which may import none of them."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection, Engine, select

from shared.db.statements import upsert
from shared.db.tables import prompt_flows
from shared.jobs.model import Intent
from shared.services import Service

EXAMPLES = {
    "greeting": ("hey Doc, how's it going?", Intent.CHAT),
    "edit": ("make the snake game's background purple", Intent.EDIT),
    "build": ("build a game about catching fireflies", Intent.CREATE),
    "search": ("search the web for today's surf report", Intent.SEARCH),
}
TELLERS = (Service.ROUTER, Service.AGENT, Service.PIPELINE)


class Decision(BaseModel):
    intent: Intent
    # It is a bare greeting or a command word, so no model routes it.
    sure: bool


class Call(BaseModel):
    """The part of a request to the model that is the same for every job of its kind."""

    # None for the router's, which comes before there is an intent.
    intent: Intent | None
    role: str
    # Set if it is made only when the router was sure, or only when it was not.
    sure: bool | None = None
    # Few jobs make it, so it is listed, and no example includes it.
    is_rare: bool = False
    # Names and texts, in the order in which they are sent.
    modules: Sequence[tuple[str, str]]
    tools: Sequence[tuple[str, str]] = ()


class Flow(BaseModel):
    calls: list[Call]
    # By example.
    decisions: Mapping[str, Decision] = {}

    def calls_for(self, decision: Decision) -> list[Call]:
        return [
            call
            for call in self.calls
            if call.intent in (None, decision.intent) and call.sure in (None, decision.sure)
            if not call.is_rare
        ]


def offer_flow(engine: Engine, service: Service, flow: Flow) -> None:
    with engine.begin() as connection:
        upsert(connection, prompt_flows, service=service, flow=flow.model_dump(mode="json"))


def offered_flow(connection: Connection) -> Flow | None:
    """All the workers' together. None until each has told its part."""
    stored = {row.service: row.flow for row in connection.execute(select(prompt_flows))}
    if not stored.keys() >= set(TELLERS):
        return None
    parts = [Flow.model_validate(stored[service]) for service in TELLERS]
    return Flow(calls=[call for part in parts for call in part.calls], decisions=parts[0].decisions)
