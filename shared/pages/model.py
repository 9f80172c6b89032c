"""A page of the site, under an id that outlives its path."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from shared.access import Asker, Level


class Editing(StrEnum):
    """What becomes of a change by a member who is neither the owner nor a named editor."""

    SUGGEST = "suggest"
    OPEN = "open"
    LOCKED = "locked"


class Scenario(BaseModel, frozen=True):
    """What the page must do after every change. See `shared/site/acceptance.py`."""

    steps: str
    # The member from whose request it was written, with whom it is erased.
    by: int | None = None


class Page(BaseModel, frozen=True):
    id: UUID
    # Where it is, or last was.
    path: str
    # None for the admins: it was adopted, pushed by hand or made through the API.
    owner_id: int | None = None
    owner_name: str = ""
    guild_id: int | None = None
    # None follows PAGE_EDITING.
    editing: Editing | None = None
    editors: tuple[int, ...] = ()
    # The job that first published it.
    job_id: UUID | None = None
    remixed_from: UUID | None = None
    deleted_at: datetime | None = None
    # Only an admin may change it, or bring it back.
    taken_down: bool = False
    scenarios: tuple[Scenario, ...] = ()

    def is_managed_by(self, asker: Asker | None) -> bool:
        """The owner, an admin or the host may do anything with it."""
        if asker is None or asker.level is Level.ADMIN:
            return True
        return asker.user_id == self.owner_id and not self.taken_down

    def is_edited_by(self, asker: Asker | None, default: Editing) -> bool:
        """Whether the person's ordinary changes are published without asking the owner."""
        if asker is None or self.is_managed_by(asker):
            return True
        is_open = (self.editing or default) is Editing.OPEN
        return (is_open or asker.user_id in self.editors) and not self.taken_down

    def is_closed_to(self, asker: Asker | None) -> bool:
        """Whether the person may not even suggest a change."""
        is_closed = self.taken_down or self.editing is Editing.LOCKED
        return is_closed and not self.is_edited_by(asker, Editing.SUGGEST)


class Version(BaseModel, frozen=True):
    """A commit that changed a page, or a file that it loads."""

    number: int
    page_id: UUID
    commit: str
    # The page's path after the commit, or its last one if the commit deleted it.
    path: str
    exists: bool
    # None for a push by hand.
    job_id: UUID | None
    at: datetime
    # The page's, after the commit.
    scenarios: tuple[Scenario, ...] = ()
