"""The doctor's checks of the site: push access, and GitHub Pages."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from services.git_publisher.branches import BRANCH_GONE
from services.git_publisher.github import GitHub, pages_advice
from services.git_publisher.remote import Remote, choose_remote
from shared.settings import Settings
from sportello.doctor.results import Result, Verdict

GITHUB_ADVICE = (
    "Check the repository's name, and that GITHUB_TOKEN has not expired and has "
    "Contents: read and write on it."
)
REMOTE_ADVICE = "Check SITE_REMOTE, and that this user can push to it without being asked anything."


def check_site(settings: Settings) -> Iterator[Result]:
    if not shutil.which("git"):
        advice = "Install it with your system's package manager."
        yield Result(Verdict.FAIL, "Push", "git is missing", advice)
        return
    # GitPython cannot be imported without git.
    from services.git_publisher.repository import BranchGone, GitFailed, last_branch
    from sportello.doctor.push import Rehearsal

    remote = choose_remote(settings)
    if remote.embedded:
        yield Result(Verdict.OK, "Push", f"pages go to the embedded repository, {remote.url}")
        yield _other_host(settings)
        return
    try:
        # A clone of its own, because a running publisher may be using the usual one.
        with tempfile.TemporaryDirectory() as home:
            rehearsal = Rehearsal(Path(home), remote, settings.site_branch)
            branch, is_new = rehearsal.rehearse_push(last_branch(settings.sportello_home, remote))
    except BranchGone as error:
        found = f"cannot push to {remote.url}: {error}"
        yield Result(Verdict.FAIL, "Push", found, BRANCH_GONE.next_step)
        return
    except GitFailed as error:
        advice = GITHUB_ADVICE if remote.github else REMOTE_ADVICE
        yield Result(Verdict.FAIL, "Push", f"cannot push to {remote.url}: {error}", advice)
        if remote.github:
            yield Result(Verdict.WARN, "Pages", "not checked until pushing works")
        return
    yield Result(Verdict.OK, "Push", f"may push to {remote.url}; the site's branch is {branch}")
    if is_new:
        advice = "If the site is on another branch, set SITE_BRANCH to that."
        yield Result(Verdict.WARN, "Push", f"the repository has no branch {branch} yet", advice)
    yield _pages(settings, remote, branch) if remote.github else _other_host(settings)


def _pages(settings: Settings, remote: Remote, branch: str) -> Result:
    assert remote.github
    github = GitHub(settings, *remote.github)
    site = github.site()
    if site is None:
        advice = (
            f"Under the repository's Settings → Pages, deploy from the root of {branch}, and give "
            "GITHUB_TOKEN Pages: read. If the repository is empty, start Sportello once first."
        )
        return Result(Verdict.FAIL, "Pages", "GitHub shows no Pages site", advice)
    if problem := pages_advice(site, branch):
        return Result(Verdict.FAIL, "Pages", "pushed pages would not appear", problem)
    build = github.latest_build()
    if build and build.status == "errored":
        reason = (build.error or {}).get("message") or "GitHub gives no reason"
        advice = "Read that build's log under the repository's Actions tab."
        return Result(Verdict.FAIL, "Pages", f"the latest build failed: {reason}", advice)
    return Result(Verdict.OK, "Pages", f"on, and public at {settings.site_url or site.html_url}")


def _other_host(settings: Settings) -> Result:
    if settings.site_url:
        return Result(Verdict.OFF, "Pages", f"links go to {settings.site_url}, which was not tried")
    return Result(
        Verdict.OFF,
        "Pages",
        f"the site is at {settings.local_site_address}, which members cannot open",
        "Set GITHUB_TOKEN and GITHUB_REPO_URL to publish on GitHub Pages.",
    )
