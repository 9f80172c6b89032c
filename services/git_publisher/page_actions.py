"""Drafts that delete, take down, unlist, list or restore a page. No model has a part in them."""

import itertools
import posixpath
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from services.git_publisher.repository import Repository
from shared.jobs.flow import Result
from shared.jobs.parts import Caveat, OldVersion
from shared.jobs.run import Outcome, Run, StageFailed
from shared.messages import say
from shared.pages.files import files_leaving_with, used_by_no_other
from shared.pages.model import Page, Version
from shared.pages.saved_data import saved_as, saving_as
from shared.pages.store import home_pages, pages_with_ids, update_page, versions_of
from shared.pages.titles import names_in
from shared.site.links import mend_links
from shared.site.metadata import BadMetadata, entries_by_path
from shared.site.mirror import Snapshot
from shared.site.names import used_slugs
from shared.site.paths import METADATA, is_page, page_path, thumbnail_path
from shared.site.plan import EntryChange
from shared.site.references import pages_loading

LINKS_NAMED = 5
Files = dict[str, bytes | None]


def draft_page_action(run: Run, repository: Repository, head: str) -> Outcome:
    work, action = run.work, run.work.target.page_action
    assert action
    site = Snapshot(run.jobs.engine, repository.files(head))
    with site.engine.connect() as connection:
        [page] = pages_with_ids(connection, [action.page_id])
        versions = versions_of(connection, page.id)
    if page.deleted_at and action.kind == "take_down":
        # Otherwise its owner could delete it ahead of the admin, and bring it back afterwards.
        mark = partial(update_page, page_id=page.id, taken_down=True)
        return Outcome(Result.ANSWERED, say("page_action.stays_down"), also=mark)
    if page.deleted_at and action.kind != "restore":
        return Outcome(Result.ANSWERED, say("page_action.is_deleted"))

    # The same request may have changed who can edit the page, and said so.
    caveats = work.draft.caveats if action.kind in ("list", "unlist") else []
    work.start_over()
    work.draft.add_caveats(*caveats)
    work.target.pages = [page.path]
    try:
        if action.removes:
            draft = _remove(run, site, page, versions)
        elif action.kind == "restore":
            commit, path = _source(repository, head, action.version, versions)
            draft = _restore(run, repository, site, page, _plain_files(repository, commit), path)
            _keep_saved_data(repository, head, site, versions, draft, work.target.pages[0])
            work.target.old_version = OldVersion(
                commit=repository.resolve(commit), pages={work.target.pages[0]: path}
            )
        else:
            draft = _set_listed(run, site, page, listed=action.kind == "list")
    except BadMetadata as error:
        raise StageFailed(say("undo.bad_metadata", error=error)) from None
    work.draft.base = {path: site.tree.get(path) for path in draft}
    return Outcome(Result.OK, draft=draft)


def _set_listed(run: Run, site: Snapshot, page: Page, *, listed: bool) -> Files:
    entry = entries_by_path(site.read(METADATA) or b"").get(page.path)
    if entry is None or bool(entry.get("hidden")) == listed:
        title = {"title": PurePosixPath(page.path).stem} if entry is None else {}
        fields = title | {"hidden": None if listed else True}
        run.work.draft.entries = [EntryChange(path=page.path, fields=fields)]
    return {}


def _remove(run: Run, site: Snapshot, page: Page, versions: list[Version]) -> Files:
    # A move leaves the thumbnail under the page's earlier name.
    names = {page.path, *(version.path for version in versions if version.path not in site)}
    pictures = [picture for name in names if (picture := _thumbnail_of(name)) in site]
    gone = [page.path, *files_leaving_with(site, page.id, page.path), *filter(None, pictures)]
    run.work.draft.entries = [EntryChange(path=page.path, removed=True)]
    if linking := [path for path in site.mentioning(page.path) if path not in gone]:
        paths = names_in(site, linking[:LINKS_NAMED]) + ("…" if linking[LINKS_NAMED:] else "")
        run.work.draft.add_caveats(Caveat(text=say("page_action.still_linked", paths=paths)))
    return dict.fromkeys(gone)


def _thumbnail_of(path: str) -> str | None:
    slug = PurePosixPath(path).stem
    return thumbnail_path(slug) if path == page_path(slug) else None


def _source(
    repository: Repository, head: str, number: int | None, versions: list[Version]
) -> tuple[str, str]:
    """A commit that has the page, and its path there. With no number, as it last was."""
    wanted = [version for version in versions if number in (None, version.number)]
    for version in wanted:
        # A deletion stands for the page just before it.
        commit = version.commit if version.exists else f"{version.commit}^"
        is_known = repository.contains(head, commit)
        if is_known and version.path in _plain_files(repository, commit):
            return commit, version.path
    raise StageFailed(say("page_action.no_such_version"))


def _plain_files(repository: Repository, commit: str) -> dict[str, str]:
    """A symlink would come back as a file that holds its target's name."""
    links = set(repository.symlinks(commit))
    return {path: blob for path, blob in repository.files(commit).items() if path not in links}


def _restore(
    run: Run, repository: Repository, site: Snapshot, page: Page, old: Mapping[str, str], was: str
) -> Files:
    path = _free_path(site, page.path) if page.deleted_at else page.path
    run.work.target.pages = [path]
    html = repository.read(old[was])
    if path != was:
        html = mend_links(html, (was, path), (was, path), set(old))
    draft: Files = {path: html, **_files_as_they_were(repository, site, page, old, {path: html})}
    picture, old_picture = _thumbnail_of(path), _thumbnail_of(was)
    if page.deleted_at and picture and picture not in site and old_picture in old:
        draft[picture] = repository.read(old[old_picture or ""])

    then = entries_by_path(repository.read(old[METADATA]) if METADATA in old else b"").get(was)
    now = entries_by_path(site.read(METADATA) or b"").get(path)
    if fields := _entry_as_it_was(then, now):
        run.work.draft.entries = [EntryChange(path=path, fields=fields)]
    if path != page.path:
        run.work.draft.add_caveats(Caveat(text=say("page_action.renamed", old=page.path, new=path)))
    return draft


def _keep_saved_data(
    repository: Repository,
    head: str,
    site: Snapshot,
    versions: list[Version],
    draft: Files,
    path: str,
) -> None:
    """Visitors keep what they last saved, unless a page that took its address saves there now."""
    commit, was = _source(repository, head, None, versions)
    name = saved_as(repository.read(repository.files(commit)[was]), was)
    other = f"{name}.html"
    if other != path and other in site and saved_as(site.read(other) or b"", other) == name:
        name = saved_as(b"", path)
    draft[path] = saving_as(draft[path] or b"", path, name)


def _files_as_they_were(
    repository: Repository, site: Snapshot, page: Page, old: Mapping[str, str], html: Files
) -> Files:
    """The page's own files, and those of no page that it alone loads, as an adopted page's are."""
    [path] = html
    differing = [
        file
        for file in sorted({*old, *site.tree})
        if file.startswith("src/") and not is_page(file) and old.get(file) != site.tree.get(file)
    ]
    with site.engine.connect() as connection:
        homes = home_pages(connection, differing)
    own = [file for file in differing if file in homes and homes[file].id == page.id]
    loose = [file for file in differing if file not in homes and file in old]
    files: Files = {file: repository.read(old[file]) for file in (*own, *loose) if file in old}
    users = pages_loading(Snapshot(site.engine, site.tree, html | files), loose)
    alone = used_by_no_other(site, path, [file for file in loose if users[file] == {path}])
    added = used_by_no_other(site, path, [file for file in own if file not in old])
    return {file: files.get(file) for file in (*own, *alone) if file in old or file in added}


def _entry_as_it_was(then: dict[str, Any] | None, now: dict[str, Any] | None) -> dict[str, Any]:
    """Whether a page is listed is its owner's choice of today, and no part of a version."""
    if then is None:
        return {}
    names = {*then, *(now or {})} - ({"path"} if now is None else {"path", "hidden"})
    return {
        name: then.get(name) for name in sorted(names) if then.get(name) != (now or {}).get(name)
    }


def _free_path(site: Snapshot, path: str) -> str:
    """Another page may have taken the name of one that was deleted."""
    taken = {each.lower() for each in site.tree}
    if path.lower() not in taken:
        return path
    stem, suffix = posixpath.splitext(path)
    slugs = used_slugs(site.tree, site.read(METADATA))
    names = (f"{stem}-{number}{suffix}" for number in itertools.count(2))
    return next(n for n in names if n.lower() not in taken and PurePosixPath(n).stem not in slugs)
