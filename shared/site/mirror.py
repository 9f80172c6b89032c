"""Read the site from PostgreSQL, where the publisher mirrors it. Workers share no disk."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from pydantic import BaseModel
from sqlalchemy import Engine, select

from shared.db.facts import recall
from shared.db.tables import site_blobs, site_trees

SITE_FACT = "site"


class SiteState(BaseModel):
    """What the publisher last saw."""

    head: str
    # The repository, without credentials.
    remote: str
    url: str
    branch: str = ""


@dataclass(frozen=True)
class Snapshot:
    """One commit of the site, with a draft laid over it."""

    engine: Engine
    tree: Mapping[str, str]
    draft: Mapping[str, bytes] = field(default_factory=dict)

    def __contains__(self, path: object) -> bool:
        return path in self.draft or path in self.tree

    def read(self, path: str) -> bytes | None:
        """None if the file is missing, or too large to be mirrored."""
        if path in self.draft:
            return self.draft[path]
        if path not in self.tree:
            return None
        with self.engine.connect() as connection:
            content: bytes | None = connection.scalar(
                select(site_blobs.c.content).where(site_blobs.c.hash == self.tree[path])
            )
        return content


class Mirror:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._tree = lru_cache(maxsize=4)(self._load_tree)

    def state(self) -> SiteState | None:
        """None until the publisher has reached the repository once."""
        with self._engine.connect() as connection:
            value = recall(connection, SITE_FACT)
        return SiteState.model_validate(value) if value else None

    def at(self, commit: str, draft: Mapping[str, bytes] | None = None) -> Snapshot:
        return Snapshot(self._engine, self._tree(commit), draft or {})

    def _load_tree(self, commit: str) -> dict[str, str]:
        with self._engine.connect() as connection:
            query = select(site_trees.c.files).where(site_trees.c.commit == commit)
            return dict(connection.execute(query).scalar_one())
