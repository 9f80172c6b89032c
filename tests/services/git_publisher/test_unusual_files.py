"""Submodules, symbolic links and names that are not UTF-8 are the host's, and stay as they are."""

import os

import pytest

from tests.support.editing import call, edit, replace, results
from tests.support.git import git
from tests.support.messages import said
from tests.support.owning import restore_first_version
from tests.support.pages import script_a_build

LATIN_1 = os.fsdecode(b"src/caf\xe9.html")
MODES = {"submodule": "160000", "link": "120000", "file": "100644"}


def put(remote, entries):
    clone = remote.clone()
    for path, kind in entries.items():
        (clone / "content").write_text("snake.html")
        blob = git(clone, "hash-object", "-w", "content").decode().strip()
        target = "1" * 40 if kind == "submodule" else blob
        git(clone, "update-index", "--add", "--replace", "--cacheinfo", MODES[kind], target, path)
    git(clone, "commit", "-m", "Something unusual")
    git(clone, "push", "origin", "HEAD")


def entries(remote, *paths):
    return git(remote.path, "ls-tree", "-r", "-z", "main", "--", *paths)


def test_they_survive_the_starter_files_a_new_page_an_edit_and_an_undo(workshop, model, arcade):
    unusual = {
        "fonts": "submodule",
        "thumbs": "submodule",
        "stars.js": "submodule",
        "SITE_INVENTORY.md": "link",
        "src/worm.html": "link",
        LATIN_1: "file",
    }
    put(arcade, unusual)
    before = entries(arcade, *unusual)
    script_a_build(model)
    assert workshop.build().commit
    job = edit(workshop, model, replace("Eat.", "Munch."))
    assert workshop.run(workshop.jobs.undo(job.id)).commit
    assert entries(arcade, *unusual) == before
    assert not any("\ufffd" in path for path in workshop.mirror.at(arcade.head()).paths())


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("src/lib", "submodule"),
        ("src/lib", "link"),
        ("src/lib", "file"),
        ("src/lib/a.txt", "submodule"),
        ("src/lib/a.txt/b.txt", "file"),
    ],
)
def test_a_write_that_would_replace_one_is_refused(workshop, model, arcade, path, kind):
    write = call("write_file", path="src/lib/a.txt", content="mine")
    job = edit(workshop, model, write, until="publisher")
    put(arcade, {path: kind})
    head = arcade.head()
    job = workshop.run(job)
    assert job.state == "failed" and said(job.reply, "publish.in_the_way")
    assert arcade.head() == head


def test_the_agent_is_told_before_it_writes_into_a_submodule(workshop, model, arcade):
    put(arcade, {"src/lib": "submodule"})
    job = edit(workshop, model, call("write_file", path="src/lib/a.txt", content="mine"), "No.")
    assert not job.commit and "submodule" in results(model)[0]


def test_an_undo_does_not_bring_a_file_back_into_a_submodule(workshop, model, arcade):
    arcade.push({"src/lib/a.txt": "mine"})
    job = edit(workshop, model, call("delete_file", path="src/lib/a.txt"))
    job = workshop.run(workshop.jobs.confirm(job.id))
    put(arcade, {"src/lib": "submodule"})
    head = arcade.head()
    undo = workshop.run(workshop.jobs.undo(job.id))
    assert said(undo.reply, "publish.in_the_way") and arcade.head() == head


def test_a_restore_does_not_write_over_a_link(workshop, model, arcade):
    edit(workshop, model, replace("Eat.", "Munch."))
    put(arcade, {"src/snake.html": "link"})
    head = arcade.head()
    job = restore_first_version(workshop, "src/snake.html")
    assert said(job.reply, "publish.in_the_way") and arcade.head() == head


def test_an_edit_keeps_a_files_mode(workshop, model, arcade):
    clone = arcade.clone()
    git(clone, "update-index", "--chmod=+x", "src/snake.html")
    git(clone, "commit", "-m", "Make it executable")
    git(clone, "push")
    assert edit(workshop, model, replace("Eat.", "Munch.")).commit
    assert entries(arcade, "src/snake.html").startswith(b"100755")
