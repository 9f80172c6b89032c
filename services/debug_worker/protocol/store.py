"""The protocol in PostgreSQL. Every change is one transaction, under one lock, and one version."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, Engine, func, select
from sqlalchemy.dialects.postgresql import insert

from services.debug_worker.protocol.model import Entry, LogLine, Protocol, Rule, digest, now
from services.debug_worker.protocol.starting import starting_entries
from shared.db.engine import Lock
from shared.db.facts import recall, remember
from shared.db.tables import protocol_items, protocol_log
from shared.lessons import LESSONS_FACT

Item = TypeVar("Item", Entry, Rule)

HEAD_FACT = "protocol"
RECURRING, LESSONS_TOLD = 2, 6
_KINDS = {Entry: "entry", Rule: "rule"}


class Change:
    """The protocol while it is locked."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._head = recall(connection, HEAD_FACT) or {"version": 0, "createdAt": now()}
        self.version: int = self._head["version"] + 1
        self._changed = False

    def all(self, kind: type[Item]) -> list[Item]:
        return _items(self.connection, kind)

    def get(self, kind: type[Item], item_id: str) -> Item | None:
        items = protocol_items.c
        query = select(items.body).where(items.kind == _KINDS[kind], items.id == item_id)
        body = self.connection.scalar(query)
        return kind.model_validate(body) if body else None

    def put(self, item: Entry | Rule) -> None:
        body = item.as_json()
        # What the operator has switched off must not come back under another name.
        off = isinstance(item, Rule) and self._repeats_one_that_is_off(item)
        row = insert(protocol_items).values(
            kind=_KINDS[type(item)], id=item.id, body=body, switched_off=off
        )
        self.connection.execute(
            row.on_conflict_do_update(index_elements=["kind", "id"], set_={"body": body})
        )
        self._changed = True

    def log(self, key: str, line: LogLine) -> bool:
        """False if `key` has been logged before, and so must not be acted on again."""
        body = line.as_json() | {"timestamp": line.timestamp or now()}
        row = insert(protocol_log).values(key=key, version=self.version, body=body)
        added = self.connection.scalar(row.on_conflict_do_nothing().returning(protocol_log.c.key))
        self._changed |= added is not None
        return added is not None

    def _repeats_one_that_is_off(self, rule: Rule) -> bool:
        off = _items(self.connection, Rule, protocol_items.c.switched_off)
        unwanted = {(check.query, bool(check.absent)) for each in off for check in each.checks}
        return any((check.query, bool(check.absent)) in unwanted for check in rule.checks)

    def finish(self) -> None:
        if self._changed:
            head = self._head | {"version": self.version, "updatedAt": now()}
            remember(self.connection, HEAD_FACT, head)
            remember(self.connection, LESSONS_FACT, _recurring(self.all(Entry)))


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @contextmanager
    def changing(self) -> Iterator[Change]:
        with self.engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(Lock.PROTOCOL.value)))
            change = Change(connection)
            # On first use, and after an upgrade that brings more of them.
            ids = set(connection.scalars(select(protocol_items.c.id)))
            for entry in (entry for entry in starting_entries() if entry.id not in ids):
                change.put(entry.model_copy(update={"created_at": now()}))
            yield change
            change.finish()

    def load(self, *, with_log: bool = False) -> Protocol:
        with self.changing() as change:
            connection = change.connection
            change.finish()
            lines = select(protocol_log.c.body).order_by(protocol_log.c.number)
            return Protocol.model_validate(
                recall(connection, HEAD_FACT)
                | {"entries": change.all(Entry), "rules": change.all(Rule)}
                | {"evolutionLog": list(connection.scalars(lines)) if with_log else []}
            )

    def rules(self) -> list[Rule]:
        with self.engine.connect() as connection:
            return _items(connection, Rule)

    def rules_in_force(self) -> list[Rule]:
        with self.engine.connect() as connection:
            return _items(connection, Rule, ~protocol_items.c.switched_off)

    def count_hits(self, rule_ids: Collection[str], task_id: str, project: str) -> None:
        if not rule_ids:
            return
        with self.changing() as change:
            for rule_id in rule_ids:
                line = LogLine(
                    task_id=task_id, project_path=project, action="rule_fired", rule_id=rule_id
                )
                rule = change.get(Rule, rule_id)
                if rule and change.log(digest(task_id, project, rule_id), line):
                    rule.prevention_count += 1
                    change.put(rule)


def _items(connection: Connection, kind: type[Item], *which: ColumnElement[bool]) -> list[Item]:
    items = protocol_items.c
    query = select(items.body).where(items.kind == _KINDS[kind], *which).order_by(items.number)
    return [kind.model_validate(body) for body in connection.scalars(query)]


def _recurring(entries: list[Entry]) -> list[str]:
    """What goes wrong most often in pages, for the Architect and the Builder."""
    often = (
        entry
        for entry in sorted(entries, key=lambda entry: -entry.occurrences)
        if entry.occurrences >= RECURRING and entry.signature.stage == "runtime"
    )
    causes = dict.fromkeys(" ".join(entry.root_cause.split())[:200] for entry in often)
    return [cause for cause in causes if cause][:LESSONS_TOLD]
