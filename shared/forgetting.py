"""Erase a member: their words and their name, wherever they are stored. See docs/privacy.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from time import monotonic, sleep
from uuid import UUID

from psycopg.errors import DeadlockDetected
from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import OperationalError

from shared import debug_protocol, protocol_cases, stories
from shared.db.engine import Lock
from shared.erasures import due_erasures, note_erasure
from shared.jobs import copies, erasing
from shared.jobs.copies import Member
from shared.jobs.erasing import BeingPublished
from shared.jobs.model import OPEN, STORIES, Cancellation, Job
from shared.jobs.parts import PageAction
from shared.jobs.store import Jobs
from shared.messages import LANGUAGES, catalogue
from shared.model_calls import forget_words_of_no_job
from shared.moderation.erasing import erase_from_moderation
from shared.notices import erase_notices
from shared.pages.actions import submit_action
from shared.pages.disowning import disown, pages_owned_by
from shared.pages.model import Page
from shared.pages.scenarios import erase_scenarios
from shared.play.data import erase_player, traces_of
from shared.quotes import Quotes, words_in
from shared.site.mirror import Mirror
from shared.site.page_checks import forget_draft_reports
from shared.site.paths import METADATA

# For a push that is under way, which cannot be stopped.
PATIENCE_SECONDS = 30
PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Holdings:
    """What is kept of a member."""

    requests: int
    # Those that are under way, or wait as drafts.
    unfinished: int
    pages: int


def holdings_of(engine: Engine, user_id: int) -> Holdings:
    with engine.connect() as connection:
        theirs = erasing.jobs_of(connection, user_id, lock=False)
        pages = pages_owned_by(connection, user_id)
    requests = [job for job in theirs if not job.overheard]
    return Holdings(len(requests), sum(job.state in OPEN for job in requests), len(pages))


def forget(
    engine: Engine, user_id: int, name: str = "", *, deleting_pages: Jobs | None = None
) -> Holdings:
    """All or nothing, and harmless to repeat. `name` is the one that Discord shows now, if known.

    Their pages pass to the admins, and `deleting_pages` is then given a job to delete each.
    Returns what was erased. Raises `BeingPublished` if a push does not end in time.
    """
    deadline = monotonic() + PATIENCE_SECONDS
    held, public = holdings_of(engine, user_id), _public_words(engine)
    while True:
        try:
            with engine.begin() as connection:
                newest = copies.newest_number(connection)
                member, quotes, pages = _erase(connection, user_id, name, public)
                note_erasure(connection, user_id, deletes_pages=deleting_pages is not None)
                # Before the commit, after which nothing says whose they were.
                if deleting_pages:
                    _delete(deleting_pages, pages)
            break
        except (BeingPublished, OperationalError) as error:
            if not _may_pass(error) or monotonic() > deadline:
                raise
        sleep(PAUSE_SECONDS)
    # A job that was accepted meanwhile could still read the rows as they were.
    with engine.begin() as connection:
        late = copies.lock_exposed(connection, member, after=newest)
        copies.erase_copies(connection, member, [job for job in late if not job.publishing], quotes)
    return held


def forget_again(store: Jobs) -> None:
    """Those whom a restored backup has brought back."""
    with store.engine.connect() as connection:
        due = due_erasures(connection)
    for user_id, _, deletes_pages in due:
        forget(store.engine, user_id, deleting_pages=store if deletes_pages else None)


def _may_pass(error: Exception) -> bool:
    return not isinstance(error, OperationalError) or isinstance(error.orig, DeadlockDetected)


def _erase(
    connection: Connection, user_id: int, name: str, public: list[str]
) -> tuple[Member, Quotes, list[Page]]:
    """Also returns the pages that were theirs alone."""
    # Keeps a repair from teaching the protocol meanwhile, and makes erasures take turns.
    connection.execute(select(func.pg_advisory_xact_lock(Lock.PROTOCOL.value)))
    theirs = erasing.jobs_of(connection, user_id)
    askers = filter(None, (job.work.request.asker for job in theirs))
    owned = pages_owned_by(connection, user_id)
    stored_names = {asker.name for asker in askers} | {page.owner_name for page in owned}
    played = traces_of(connection, user_id)
    member = Member(user_id, theirs, {name, *stored_names, *played.names} - {""}, played.guild_ids)
    exposed = copies.lock_exposed(connection, member)
    for job in (*theirs, *exposed):
        erasing.check_not_publishing(job)

    said = [*erasing.words_of(connection, theirs), *copies.lines_by(member, exposed), *played.words]
    quotes = Quotes.of(said, exact=[*member.names, f"<@{user_id}>"])
    if exposed:
        common = chain(public, copies.said_by_others(connection, member, exposed))
        quotes = quotes.with_words(_only_in(said, common))
    paths = {path for job in theirs for path in erasing.paths_of(job)}

    # A stopped job gets a reply and events, so it is stopped before those are erased.
    stopped = [
        erasing.stop(connection, job.model_copy(deep=True), Cancellation.CALLED_OFF)
        for job in theirs
    ]
    drafted, shared = _leave_stories(connection, member)
    erasing.erase_jobs(connection, user_id, stopped)
    copies.erase_copies(connection, member, exposed, quotes)
    # Not the name of the moment, or anyone could blank a word by taking it as their name.
    names = Quotes.of([], exact=stored_names)
    copies.redact_replies_about(connection, member, paths | {page.path for page in owned}, names)
    # Whoever edited the page afterwards had them in a prompt.
    scenarios = Quotes.of([], exact=erase_scenarios(connection, user_id))
    copies.redact_prompts(connection, names | scenarios | _unlearn(connection, theirs, paths))
    if not member.names:
        copies.drop_ended_context(connection)
    forget_draft_reports(connection, paths | drafted)
    disown(connection, user_id)
    erase_notices(connection, user_id)
    erase_player(connection, user_id)
    erase_from_moderation(connection, user_id)
    return member, quotes, [page for page in owned if page.job_id not in shared]


def _delete(store: Jobs, pages: Iterable[Page]) -> None:
    """As the host, since the member has no more say over them."""
    for page in pages:
        submit_action(store, PageAction(kind="delete", page_id=page.id), None)


def _public_words(engine: Engine) -> list[str]:
    """The bot's own, and the site's names for its pages."""
    mirror = Mirror(engine)
    words = [text for language in LANGUAGES for text in catalogue(language).values()]
    if state := mirror.state():
        site = mirror.at(state.head)
        words += [*site.paths(), (site.read(METADATA) or b"").decode(errors="replace")]
    return words


def _only_in(said: Iterable[str], common: Iterable[str]) -> set[str]:
    words = {word for text in said for word in words_in(text)}
    for text in common:
        words.difference_update(words_in(text))
    return words


def _leave_stories(connection: Connection, member: Member) -> tuple[set[str], set[UUID]]:
    """Returns the paths of the drafts that were withdrawn, and their turns in shared stories."""
    turns = [job for job in member.jobs if job.intent in STORIES]
    ids, paths, shared = {job.id for job in turns}, set(), set()
    for place in {job.place for job in turns}:
        quotes = copies.story_words(connection, member, place)
        shared |= {job.id for job in turns if job.place == place and quotes is not None}
        for name in (f"{mode}:{place}" for mode in sorted(STORIES)):
            if quotes is None:
                stories.delete_story(connection, name)
            elif stories.leave_story(connection, name, ids, quotes):
                paths |= copies.withdraw_story_drafts(connection, place)
    return paths, shared


def _unlearn(connection: Connection, theirs: Sequence[Job], paths: set[str]) -> Quotes:
    """Returns the causes that were dropped, which other builds may have been warned of."""
    words = protocol_cases.delete_cases(connection, paths)
    causes = debug_protocol.unlearn(connection, [str(job.id) for job in theirs], paths, words)
    if words:
        # The calls that turned those cases into rules.
        forget_words_of_no_job(connection)
    return Quotes.of([], exact=causes)
