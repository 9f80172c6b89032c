"""Browsers that have signed in to the dashboard. A cookie holds a login, and never the token."""

import contextlib
import hmac
import secrets
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import Engine, delete, func, insert, select
from sqlalchemy.exc import OperationalError

from shared.db.tables import logins

LASTS = timedelta(days=30)


class Logins:
    def __init__(self, engine: Engine, token: str) -> None:
        self._engine, self._token = engine, token
        # What the table last said, so that Health can still be read while PostgreSQL is away.
        self._valid: set[str] = set()

    def is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self._token.encode())

    def sign_in(self) -> str:
        """The cookie's value."""
        cookie = secrets.token_urlsafe(32)
        # With PostgreSQL away, the login lasts until it is back.
        with contextlib.suppress(OperationalError), self._engine.begin() as connection:
            connection.execute(delete(logins).where(logins.c.expires_at < func.now()))
            row = {"digest": self._digest(cookie), "expires_at": func.now() + LASTS}
            connection.execute(insert(logins).values(row))
        self._valid.add(self._digest(cookie))
        return cookie

    def is_signed_in(self, cookies: Iterable[str]) -> bool:
        digests = set(map(self._digest, cookies))
        current = logins.c.digest.in_(digests), logins.c.expires_at > func.now()
        with contextlib.suppress(OperationalError), self._engine.connect() as connection:
            found = set(connection.scalars(select(logins.c.digest).where(*current)))
            self._valid -= digests - found
            self._valid |= found
        return bool(digests & self._valid)

    def sign_out(self, cookies: Iterable[str]) -> None:
        digests = set(map(self._digest, cookies))
        self._valid -= digests
        with contextlib.suppress(OperationalError), self._engine.begin() as connection:
            connection.execute(delete(logins).where(logins.c.digest.in_(digests)))

    def _digest(self, cookie: str) -> str:
        """Keyed by the token, so that changing it ends every login."""
        return hmac.new(self._token.encode(), cookie.encode(), "sha256").hexdigest()
