import pytest
from sqlalchemy import text

from services.git_publisher.deployments import Deployments
from services.git_publisher.github import GitHub
from shared.settings import Settings
from tests.fakes.github import FakeGitHub
from tests.support.pages import script_a_build


@pytest.fixture
def github(remote):
    with FakeGitHub(remote) as fake:
        yield fake


@pytest.fixture
def pages(workshop, model, github):
    """A pushed job that awaits Pages, and a function that asks Pages and returns its reply."""
    script_a_build(model)
    job = workshop.build(until="tester")
    with workshop.jobs.changing(job.id) as change:
        change.set(stage="scribe")
    job = workshop.run(job)
    with workshop.jobs.changing(job.id) as change:
        change.set(url=f"{github.pages_url}src/wave-counter.html", reply="pushed")
        change.connection.execute(text(f"INSERT INTO deployments VALUES ('{job.id}', 'pending')"))
    settings = Settings(**{name.lower(): value for name, value in github.env.items()})
    watcher = Deployments(
        workshop.jobs, GitHub(settings, "doc", "site"), workshop.publisher.contains
    )

    def reply(after="1 second"):
        with workshop.jobs.engine.begin() as connection:
            times = f"check_at = now(), pushed_at = now() - interval '{after}'"
            connection.execute(text(f"UPDATE deployments SET {times}"))
        watcher.check()
        return workshop.jobs.get(job.id).reply

    return job, reply


def test_it_is_live_only_once_pages_has_built_that_commit(pages, github, remote):
    job, reply = pages
    assert reply() == "pushed"
    github.build(remote.commits()[1])
    assert reply(after="2 minutes") == "pushed"
    github.build(job.commit, "building")
    assert reply() == "pushed"
    github.build(job.commit)
    assert "is live" in reply()


def test_an_overtaken_build_is_no_failure_and_a_later_one_counts(pages, github, remote, workshop):
    job, reply = pages
    later = remote.push({"notes.txt": "mine"})
    workshop.publisher.sync()
    github.build(job.commit, "errored")
    assert reply() == "pushed"
    github.build(later)
    assert "is live" in reply()


def test_a_build_of_another_folder_is_not_called_live(pages, github):
    job, reply = pages
    github.source_path = "/docs"
    github.build(job.commit)
    assert "live" not in reply() and "main:/docs" in reply()


def test_a_page_that_a_later_commit_removed_is_not_called_live(pages, github, remote, workshop):
    github.build(remote.push({"src/wave-counter.html": None}))
    workshop.publisher.sync()
    assert "has removed the page" in pages[1]()


def test_a_failed_build_is_reported_with_githubs_reason(pages, github):
    job, reply = pages
    github.build(job.commit, "errored", "Page build failed.")
    assert "failed to build" in reply() and "Page build failed." in reply()


def test_with_no_list_of_builds_the_page_itself_is_the_evidence(pages, github):
    job, reply = pages
    github.served_commit = job.commit
    assert "is live" in reply()


def test_after_ten_minutes_it_says_that_it_could_not_confirm(pages):
    assert "couldn't confirm" in pages[1](after="11 minutes")
