"""Pages that belong to someone."""

from sqlalchemy import text

from shared.jobs.parts import PageAction
from shared.pages.actions import submit_action
from shared.pages.store import page_at, versions_of
from tests.support.editing import call, does, replace
from tests.support.pages import page

TIDES = "src/tides.html"
TIDES_PAGE = page("<h1>Tides</h1>\n<p>In.</p>\n<hr>\n<p>Twice a day, every day.</p>\n<p>Out.</p>")
HIGHER = replace("In.", "Way in.", TIDES)


def make_tides(workshop, model, owner):
    """A page and a file of its own."""
    files = {TIDES: TIDES_PAGE, "src/tides/table.txt": "high at noon\n"}
    writes = (call("write_file", path=path, content=content) for path, content in files.items())
    job = does(workshop, model, owner, *writes, text="add a file", conversation=None)
    assert job.commit, job.reply
    return job


def row(workshop, path=TIDES):
    with workshop.jobs.engine.connect() as connection:
        return page_at(connection, path)


def restore_first_version(workshop, path):
    page_id = row(workshop, path).id
    with workshop.jobs.engine.connect() as connection:
        first = versions_of(connection, page_id)[-1].number
    action = PageAction(kind="restore", page_id=page_id, version=first)
    return workshop.run(submit_action(workshop.jobs, action, None))


def bury(jobs, guild_id=None):
    """A thousand later commits, from other conversations."""
    later = text(
        "INSERT INTO jobs (id, key, conversation, text, intent, state, stage, work, commit, "
        "guild_id, stopped_at) SELECT gen_random_uuid(), 'later' || n, 'later' || n, 'Change', "
        "'edit', 'done', 'publisher', '{}', md5(n::text), :guild, now() "
        "FROM generate_series(1, 1000) n"
    )
    with jobs.engine.begin() as connection:
        connection.execute(later, {"guild": guild_id})
