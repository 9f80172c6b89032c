"""What is remembered about channels: which are active for a while, and how far each was read."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Engine, func, select
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import channels

ACTIVE_FOR = timedelta(minutes=30)


class Channels:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def activate(self, channel_id: int) -> None:
        until = {"active_until": func.now() + ACTIVE_FOR}
        row = insert(channels).values(id=channel_id, **until)
        with self._engine.begin() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=until))

    def any_active(self, ids: Collection[int]) -> bool:
        query = select(channels.c.id).where(
            channels.c.id.in_(ids), channels.c.active_until > func.now()
        )
        with self._engine.connect() as connection:
            return connection.scalar(query) is not None

    def seen(self) -> dict[int, int]:
        """Each channel's last message that was dealt with."""
        query = select(channels).where(channels.c.seen_id.is_not(None))
        with self._engine.connect() as connection:
            return {row.id: row.seen_id for row in connection.execute(query)}

    def mark_seen(self, channel_id: int, message_id: int) -> None:
        row = insert(channels).values(id=channel_id, seen_id=message_id)
        latest = {"seen_id": func.greatest(channels.c.seen_id, message_id)}
        with self._engine.begin() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=latest))
