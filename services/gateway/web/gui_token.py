"""The token that guards the API. The gateway checks it, and the command line presents it."""

import contextlib
import os
import secrets

from shared.settings import Settings, is_loopback


def gui_token(settings: Settings) -> str | None:
    """Beyond loopback there always is one: if none is set, one is made and kept."""
    if settings.gui_token:
        return settings.gui_token.get_secret_value()
    if is_loopback(settings.gui_host):
        return None
    path = settings.sportello_home / "gui-token"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Linked into place whole, so two processes that start together agree on one token.
        mine = path.with_suffix(f".{os.getpid()}")
        mine.touch(mode=0o600)
        mine.write_text(secrets.token_urlsafe(24))
        with contextlib.suppress(FileExistsError):
            path.hardlink_to(mine)
        mine.unlink()
    return path.read_text().strip()
