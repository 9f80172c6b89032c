"""The site in PostgreSQL, where the publisher mirrors it for the rest. Workers share no disk."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from urllib.parse import quote

from pydantic import BaseModel
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Engine,
    Text,
    any_,
    delete,
    exists,
    func,
    literal,
    or_,
    select,
    true,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from shared.db.engine import autocommit
from shared.db.statements import upsert
from shared.db.tables import site_blobs, site_state, site_trees
from shared.site.page_lib.files import is_in_page_lib, library_file
from shared.site.paths import is_page

# A job's writes, by path. None deletes a file.
Draft = Mapping[str, bytes | None]


_STATE = select(*(column for column in site_state.c if column is not site_state.c.log))
_files = func.jsonb_each_text(site_trees.c.files).table_valued("key", "value")
BLOBS_IN_USE = select(_files.c.value).select_from(site_trees.join(_files, true()))


def blob_hash(content: bytes) -> str:
    """The one that git gives a file."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


class SiteState(BaseModel):
    """The repository's state at the publisher's last fetch."""

    head: str
    # The repository, without credentials.
    remote: str
    url: str
    branch: str = ""
    # Submodules too. Nothing is written to one, or below it.
    symlinks: list[str] = []


class Commit(BaseModel):
    hash: str
    date: str
    author: str
    subject: str
    files: list[str]


@dataclass(frozen=True)
class Snapshot:
    """One commit of the site, with a draft laid over it.

    A draft may also load any file of `page-lib/`, listed or not: the publisher will add it.
    """

    engine: Engine
    tree: Mapping[str, str]
    draft: Draft = field(default_factory=dict)

    def __contains__(self, path: object) -> bool:
        if not isinstance(path, str):
            return False
        return self.draft.get(path, self.tree.get(path)) is not None or bool(self._to_come(path))

    def paths(self) -> list[str]:
        return sorted(path for path in {*self.tree, *self.draft} if path in self)

    def without_draft(self) -> "Snapshot":
        return Snapshot(self.engine, self.tree)

    def read(self, path: str) -> bytes | None:
        """None if the file is missing, or too large to be mirrored."""
        return self.read_all([path]).get(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = [path for path in paths if path in self]
        to_come = {path: content for path in wanted if (content := self._to_come(path))}
        wanted = [path for path in wanted if path not in to_come]
        hashes = [self.tree[path] for path in wanted if path not in self.draft]
        blobs: dict[str, bytes | None] = {}
        if hashes:
            query = select(site_blobs).where(_is_among(hashes))
            with self.engine.connect() as connection:
                blobs = {row.hash: row.content for row in connection.execute(query)}
        found = {p: self.draft[p] if p in self.draft else blobs.get(self.tree[p]) for p in wanted}
        return to_come | {path: content for path, content in found.items() if content is not None}

    def _to_come(self, path: str) -> bytes | None:
        is_unknown = path not in self.tree and path not in self.draft
        return library_file(path) if self.draft and is_unknown else None

    def containing(self, paths: Iterable[str], words: Iterable[str]) -> dict[str, bytes]:
        """The commit's files with any of the words, found without reading the others."""
        hashes = {path: self.tree[path] for path in paths if path in self.tree}
        has = (func.pg_catalog.position(site_blobs.c.content, word.encode()) > 0 for word in words)
        query = select(site_blobs).where(_is_among(hashes.values()), or_(*has))
        with self.engine.connect() as connection:
            blobs = {row.hash: row.content for row in connection.execute(query)}
        return {path: blobs[blob] for path, blob in hashes.items() if blob in blobs}

    def mentioning(self, path: str) -> dict[str, bytes]:
        """The pages, scripts and styles that name a file, and so may load or link to it."""
        name = path.rpartition("/")[2]
        spellings = f"{re.escape(name)}|{re.escape(quote(name))}"
        named = re.compile(rf"(?<![\w.-])(?:{spellings})(?![\w-])".encode())
        own = (p for p in self.paths() if not is_in_page_lib(p))
        sources = (p for p in own if is_page(p) or p.endswith((".js", ".mjs", ".css")))
        return {
            source: content
            for source, content in self.read_all(sources).items()
            if source != path and named.search(content)
        }


class Mirror:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._tree = lru_cache(maxsize=4)(self._load_tree)

    def state(self) -> SiteState | None:
        """None until the publisher has reached the repository once."""
        with autocommit(self._engine) as connection:
            return state_of(connection)

    def log(self) -> list[Commit]:
        """The latest commits, newest first."""
        with self._engine.connect() as connection:
            return list(
                map(Commit.model_validate, connection.scalar(select(site_state.c.log)) or [])
            )

    def at(self, commit: str, draft: Draft | None = None) -> Snapshot:
        return Snapshot(self._engine, self._tree(commit), {} if draft is None else draft)

    def _load_tree(self, commit: str) -> dict[str, str]:
        with self._engine.connect() as connection:
            query = select(site_trees.c.files).where(site_trees.c.commit == commit)
            return dict(connection.execute(query).scalar_one())


def state_of(connection: Connection) -> SiteState | None:
    row = connection.execute(_STATE).mappings().first()
    return SiteState.model_validate(row) if row else None


def missing_blobs(connection: Connection, hashes: Iterable[str]) -> list[str]:
    # As one string, which is many times quicker to send than an array.
    wanted = func.unnest(func.string_to_array(" ".join(hashes), " ")).column_valued()
    return list(
        connection.scalars(select(wanted).where(~exists().where(site_blobs.c.hash == wanted)))
    )


def add_blobs(connection: Connection, blobs: Mapping[str, bytes | None]) -> None:
    rows = [{"hash": blob, "content": content} for blob, content in blobs.items()]
    connection.execute(insert(site_blobs).on_conflict_do_nothing(), rows)


def move_head(
    connection: Connection, state: SiteState, files: Mapping[str, str], log: list[Commit]
) -> None:
    """Add the tree's blobs first."""
    last_head = site_trees.c.commit.in_(select(site_state.c.head))
    connection.execute(update(site_trees).where(last_head).values(seen_at=func.now()))
    add_tree(connection, state.head, files)
    upsert(connection, site_state, **state.model_dump(), log=[each.model_dump() for each in log])


def add_tree(connection: Connection, commit: str, files: Mapping[str, str]) -> None:
    """Of a commit that is not the head. Add the blobs that will be read first."""
    upsert(connection, site_trees, commit=commit, files=files, seen_at=func.now())


def forget_trees(connection: Connection, age: timedelta) -> tuple[list[datetime], set[str]]:
    """Delete old trees. Returns when each was last the head, and the unreferenced blobs."""
    old = delete(site_trees).where(site_trees.c.seen_at < func.now() - age)
    seen = list(connection.scalars(old.returning(site_trees.c.seen_at)))
    unused = select(site_blobs.c.hash).except_(BLOBS_IN_USE)
    return seen, set(connection.scalars(unused) if seen else ())


def forget_blobs(connection: Connection, hashes: Iterable[str]) -> None:
    connection.execute(delete(site_blobs).where(_is_among(hashes)))


def _is_among(hashes: Iterable[str]) -> ColumnElement[bool]:
    return site_blobs.c.hash == any_(literal(list(hashes), ARRAY(Text)))
