"""Keep the hub's picture of a page as new as the page."""

from collections.abc import Container
from pathlib import PurePosixPath

from services.git_publisher.repository import Repository
from shared.jobs.run import Run
from shared.site.mirror import Draft
from shared.site.paths import page_path, thumbnail_path
from shared.site.thumbnails import thumbnail


def without_thumbnails(draft: Draft) -> Draft:
    return {path: content for path, content in draft.items() if not path.startswith("thumbs/")}


def fresh_thumbnail(
    run: Run, draft: Draft, repository: Repository, head: str, files: Container[str]
) -> Draft:
    """From the test of a changed page. A picture that the site's owner chose is never replaced."""
    work = run.work
    slug = PurePosixPath(work.draft.page or "").stem
    # A new page has just got its picture from the Scribe.
    if (
        work.plan
        or work.test.untested
        or work.draft.page != page_path(slug)
        or not draft.get(work.draft.page)
    ):
        return {}
    path = thumbnail_path(slug)
    if path in draft:
        # An undo brings back the very picture that there was.
        replaceable = draft[path] is not None and not work.target.undoes
    else:
        replaceable = path in files and repository.last_written_by_us(head, path)
    screenshot = run.jobs.screenshot(run.job.id) if replaceable else None
    return {path: thumbnail(screenshot)} if screenshot else {}
