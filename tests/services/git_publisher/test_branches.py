"""The site's branch is renamed, or deleted, on the remote."""

import pytest

from services.git_publisher.publisher import Publisher
from services.git_publisher.remote import Remote
from services.git_publisher.repository import Repository
from shared.settings import Settings
from sportello.doctor.results import Verdict
from sportello.doctor.site import check_site
from tests.support.editing import MUNCH, edit, replace
from tests.support.git import git
from tests.support.messages import said


def branches(remote):
    return git(remote.path, "branch", "--format=%(refname:short)").decode().split()


def rename(remote, name):
    git(remote.path, "branch", "-m", remote.branch, name)
    remote.branch = name


def restart(workshop, remote, home, branch=None):
    workshop.publisher.close()
    repository = Repository(home, Remote(str(remote.path)), branch)
    workshop.publisher = Publisher(workshop.jobs.engine, repository, "https://a.example", False)
    workshop.configure()


@pytest.mark.parametrize("head_follows", [True, False])
def test_a_renamed_default_branch_is_followed(workshop, model, arcade, head_follows):
    job = edit(workshop, model, replace("Eat.", "Munch."), until="publisher")
    rename(arcade, "trunk")
    if not head_follows:
        git(arcade.path, "symbolic-ref", "HEAD", "refs/heads/main")
    assert workshop.run(job).commit == arcade.head()
    assert branches(arcade) == ["trunk"] and arcade.read("src/snake.html").decode() == MUNCH
    assert workshop.mirror.state().branch == "trunk"


def test_a_new_default_is_followed_though_the_old_branch_is_kept(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), until="publisher")
    before = arcade.head()
    git(arcade.path, "branch", "trunk")
    git(arcade.path, "symbolic-ref", "HEAD", "refs/heads/trunk")
    job = workshop.run(job)
    assert arcade.commits()[0] == before
    assert git(arcade.path, "rev-parse", "trunk").decode().strip() == job.commit


def test_a_rename_just_before_the_push_does_not_bring_the_old_branch_back(
    workshop, model, arcade, monkeypatch
):
    job = edit(workshop, model, replace("Eat.", "Munch."), until="publisher")
    push = Repository.push

    def overtaken(repository, commit):
        if arcade.branch == "main":
            rename(arcade, "trunk")
        push(repository, commit)

    monkeypatch.setattr(Repository, "push", overtaken)
    assert workshop.run(job).commit == arcade.head() and branches(arcade) == ["trunk"]


@pytest.mark.parametrize("home", ["home", "a new disk"])
def test_publishing_stops_while_a_branch_that_was_set_is_gone(
    workshop, model, arcade, tmp_path, home
):
    restart(workshop, arcade, tmp_path / "home", "main")
    job = edit(workshop, model, replace("Eat.", "Munch."), until="publisher")
    rename(arcade, "trunk")
    restart(workshop, arcade, tmp_path / home, "main")

    job = workshop.run(job)
    assert job.state == "failed" and said(job.reply, "publish.branch_gone", branch="main")
    assert branches(arcade) == ["trunk"]
    assert [problem.code for problem in workshop.publisher.problems()] == ["branch_gone"]
    settings = Settings(
        site_remote=str(arcade.path), site_branch="main", sportello_home=tmp_path / home
    )
    assert next(check_site(settings)).verdict is Verdict.FAIL

    rename(arcade, "main")
    assert workshop.run(workshop.jobs.retry(job.id)).commit == arcade.head()
    assert not workshop.publisher.problems()


def test_an_unrelated_branch_does_not_stand_in_for_a_deleted_one(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), until="publisher")
    git(arcade.path, "branch", "experiment", "main^")
    git(arcade.path, "update-ref", "-d", "refs/heads/main")
    assert said(workshop.run(job).reply, "publish.branch_gone", branch="main")
    assert branches(arcade) == ["experiment"]


def test_a_branch_that_was_set_and_never_existed_is_created(workshop, arcade, tmp_path):
    restart(workshop, arcade, tmp_path / "home", "pages")
    workshop.publisher.sync()
    assert branches(arcade) == ["main", "pages"]
