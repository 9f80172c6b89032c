import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from services.git_publisher.lock import advisory_lock
from services.git_publisher.repository import GitFailed, Repository
from shared.db.engine import Lock
from shared.jobs.model import Stage
from tests.support.editing import does, replace
from tests.support.messages import said
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import BIGFOOT
from tests.support.waiting import eventually

PAGE = "src/wave-counter.html"
REFUSE = "echo 'GH006: Protected branch update failed' >&2; exit 1"


@pytest.fixture
def ready(workshop, model):
    """Make a job that is queued for the publisher, skipping the browser."""

    def prepare(**plan):
        script_a_build(model, **plan)
        job = workshop.build(until="tester")
        with workshop.jobs.changing(job.id) as change:
            change.set(stage="scribe")
        return workshop.run(job, until="publisher")

    return prepare


def publish_together(workshop, jobs):
    """Hold the lock until all of them are waiting, so that they share a push."""
    with (
        ThreadPoolExecutor(len(jobs) + 1) as pool,
        advisory_lock(workshop.jobs.engine, Lock.PUBLISH),
    ):
        pool.submit(workshop.publisher.sync)
        waiting = text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
        with workshop.jobs.engine.connect() as connection:
            eventually(lambda: connection.scalar(waiting))
        results = [pool.submit(workshop.run, job) for job in jobs]
        eventually(lambda: workshop.publisher._waiting.qsize() == len(jobs))
    return [result.result() for result in results]


def test_one_commit_holds_the_tested_page_its_thumbnail_and_the_listings(workshop, model, remote):
    script_a_build(model)
    job = workshop.build(until="tester")
    tested = workshop.jobs.draft(job.id)[PAGE]
    job = workshop.run(job)

    assert remote.commits_of(job.id) == [job.commit] == [remote.head()]
    expected = {PAGE, "thumbs/wave-counter.jpg", "projectmetadata.json", "SITE_INVENTORY.md"}
    assert remote.changed_by(job.commit) == set(job.work.publication.files) == expected
    assert remote.read(PAGE) == tested
    assert remote.projects()["wave-counter"] == {
        "title": "Wave Counter",
        "description": "Counts every wave, man.",
        "icon": "🌊",
        "collection": "utilities-apps",
        "thumbnail": "thumbs/wave-counter.jpg",
    }
    assert job.url == f"https://arcade.example/site/{PAGE}?v={job.commit[:7]}"


def test_an_existing_site_is_adopted_as_it_is(workshop, remote, ready):
    entries = [f'  "page {n}": {{"title": "Page {n}", "stars": {n}}}' for n in range(5, 170)]
    metadata = "\ufeff{\r\n" + ",\r\n".join([*entries, entries[0]]) + "\r\n}\r\n"
    own = {f"src/page {n}.html": f"<h1>{n}</h1>".encode() for n in range(160)}
    own |= {"index.html": b"hub", "page-theme.css": b"/* caf\xe9 */", "CNAME": b"arcade.example"}
    before = remote.push({**own, "projectmetadata.json": metadata})

    job = workshop.run(ready())

    adoption = remote.commits()[1]
    assert remote.commits() == [job.commit, adoption, before]
    assert not (remote.changed_by(adoption) | remote.changed_by(job.commit)) & set(own)
    after = remote.read("projectmetadata.json").decode()
    assert after.startswith(metadata.removesuffix("\r\n}\r\n"))
    assert json.loads(after[1:])["wave-counter"]["title"] == "Wave Counter"
    assert "(src/page%200.html)" in remote.read("SITE_INVENTORY.md").decode()


def test_a_persons_push_is_built_upon_and_reaches_the_mirror(workshop, remote, ready):
    job = ready()
    theirs = remote.push(
        {"src/theirs.html": "theirs", "projectmetadata.json": '{"projects": {"theirs": {}}}'}
    )
    job = workshop.run(job)
    assert remote.commits()[:2] == [job.commit, theirs]
    assert set(remote.projects()) == {"theirs", "wave-counter"}
    assert workshop.mirror.at(workshop.mirror.state().head).read("src/theirs.html") == b"theirs"


def test_a_push_that_gets_in_between_fetch_and_push_is_kept(workshop, remote, ready, monkeypatch):
    job, theirs, push = ready(), [], Repository.push

    def overtaken(repository, commit):
        if not theirs:
            theirs.append(remote.push({"notes.txt": "just in time"}))
        push(repository, commit)

    monkeypatch.setattr(Repository, "push", overtaken)
    job = workshop.run(job)
    assert remote.commits()[:2] == [job.commit, *theirs]


def test_a_page_pushed_meanwhile_under_our_name_is_not_overwritten(workshop, model, remote, ready):
    job = ready()
    remote.push({PAGE: "theirs"})
    job = workshop.run(job)
    assert remote.read(PAGE) == b"theirs"
    assert job.url.partition("?v=")[0].endswith("/src/wave-counter-2.html")
    assert job.url.partition("?")[0].encode() in remote.read("src/wave-counter-2.html")
    assert len(model.asked("builder")) == 1


def test_a_draft_is_tested_again_if_a_file_it_loads_has_changed(workshop, model, remote):
    script_a_build(model)
    job = workshop.build(until="publisher")
    remote.push({"page-theme.css": "h1 { width: 2000px }"})
    job = workshop.run(job, until="repair")
    assert job.work.test.findings[0].code == "SIDEWAYS_SCROLL"
    assert remote.commits_of(job.id) == []


def test_a_rejected_push_is_reported_and_its_draft_waits_for_a_retry(
    workshop, model, remote, ready
):
    job = ready()
    remote.hook("pre-receive", REFUSE)
    job = workshop.run(job)
    assert (job.state, job.url, job.commit, job.work.publication.files) == (
        "failed",
        None,
        None,
        [],
    )
    assert (
        said(job.reply, "publish.push_rejected")
        and "GH006" in job.reply
        and said(job.reply, "publish.kept")
    )

    remote.hook("pre-receive", None)
    assert workshop.run(ready(slug="another")).state == "done"
    assert PAGE not in remote.files()

    calls = len(model.requests)
    job = workshop.run(workshop.jobs.retry(job.id))
    assert remote.commits_of(job.id) == [job.commit] and len(model.requests) == calls


def test_a_site_that_refuses_even_its_starter_files_gets_them_later(workshop, remote, ready):
    remote.hook("pre-receive", REFUSE)
    job = workshop.run(ready())
    assert said(job.reply, "publish.push_rejected")
    remote.hook("pre-receive", None)
    assert workshop.run(workshop.jobs.retry(job.id)).state == "done"
    assert {PAGE, "index.html"} <= remote.files()


def test_an_unreachable_repository_is_not_called_a_rejection(workshop, remote, ready):
    job = ready()
    remote.path.rename(remote.path.with_name("moved"))
    reply = workshop.run(job).reply
    assert (
        said(reply, "publish.push_failed")
        and said(reply, "publish.kept")
        and not said(reply, "publish.push_rejected")
    )


def test_one_failed_fetch_does_not_fail_the_job(workshop, ready, monkeypatch):
    job, fetch, blips = ready(), Repository.fetch, [GitFailed("503")]

    def flaky(repository):
        if blips:
            raise blips.pop()
        return fetch(repository)

    monkeypatch.setattr(Repository, "fetch", flaky)
    assert (workshop.run(job).state, blips) == ("done", [])


def test_flaws_in_the_sites_own_files_do_not_block_a_new_page(workshop, model, remote):
    theme = '@import url("https://fonts.invalid/a.css"); body { background: url(gone.png) }'
    remote.push({"page-theme.css": theme, "stars.js": "document.querySelector('#sky').remove()"})
    script_a_build(
        model, COUNTER.replace("<script>", '<script src="../stars.js"></script><script>')
    )
    job = workshop.build()
    assert job.state == "done"
    hinted = {f.code for f in job.work.test.findings if f.severity == "hint"}
    assert hinted >= {"HOST_NOT_ALLOWED", "MISSING_FILE", "JS_ERROR"}


def test_a_publisher_that_died_after_pushing_does_not_commit_twice(workshop, remote, ready):
    job = workshop.run(ready())
    with workshop.jobs.changing(job.id) as change:
        change.set(state="queued", commit=None, url=None, reply=None)
    again = workshop.run(job)
    assert (again.state, remote.commits_of(job.id)) == ("done", [again.commit])


def test_a_push_that_landed_although_git_failed_is_reported_as_published(workshop, remote, ready):
    job = ready()
    remote.hook("reference-transaction", '[ "$1" = committed ] && kill -9 $PPID; exit 0')
    job = workshop.run(job)
    assert (job.state, remote.commits_of(job.id)) == ("done", [job.commit])


def test_locks_left_by_a_killed_git_do_not_block_publishing(workshop, ready, tmp_path):
    job = ready()
    [clone] = (tmp_path / "home/clones").iterdir()
    (clone / "refs/sportello").mkdir(exist_ok=True)
    (clone / "refs/sportello/site.lock").touch()
    assert workshop.run(job).state == "done"


def test_waiting_drafts_share_one_push_and_get_a_commit_each(workshop, remote, ready):
    jobs = [ready() for _ in range(3)]
    remote.hook("post-receive", "echo >> pushes")
    commits = {job.commit for job in publish_together(workshop, jobs)}
    assert commits == set(remote.commits()[:3]) and len(remote.projects()) == 3
    assert (remote.path / "pushes").read_text() == "\n"


def test_one_refused_draft_does_not_sink_the_others(workshop, remote, ready):
    jobs = [ready(slug=slug) for slug in ("one", "leak", "two")]
    remote.hook("pre-receive", "read old new ref; ! git ls-tree -r $new | grep -q leak.html")
    assert [job.state for job in publish_together(workshop, jobs)] == ["done", "failed", "done"]
    assert set(remote.projects()) == {"one", "two"}


def test_unreadable_metadata_is_reported_and_never_replaced(workshop, remote, ready):
    broken = '{\n  "projects": {\n    "a": {"title": "A",}\n  }\n}'
    remote.push({"projectmetadata.json": broken})
    job = workshop.run(ready())
    assert job.state == "failed" and "projectmetadata.json cannot be read at line 3" in job.reply
    assert remote.read("projectmetadata.json").decode() == broken

    remote.push({"projectmetadata.json": broken.replace(",}", "}")})
    assert workshop.run(workshop.jobs.retry(job.id)).state == "done"


def test_a_stopping_publisher_hands_back_a_draft_that_waits_for_the_lock(
    workshop, model, jobs, remote
):
    script_a_build(model)
    job = workshop.build(until=Stage.PUBLISHER)
    with ThreadPoolExecutor(1) as pool, advisory_lock(jobs.engine, Lock.PUBLISH):
        running = pool.submit(workshop.runner.run, job.id)
        eventually(lambda: not workshop.publisher._waiting.empty())
        workshop.runner.hand_back()
        running.result(30)
    workshop.publisher.sync()
    job = jobs.get(job.id)
    assert (job.state, job.tries, remote.commits_of(job.id)) == ("queued", 0, [])


def test_a_member_whose_push_is_rejected_is_given_no_command_to_run(workshop, model, arcade):
    arcade.hook("pre-receive", REFUSE)
    job = does(workshop, model, BIGFOOT, replace("Eat.", "Munch."))
    assert said(job.reply, "publish.kept_for_member") and str(job.id) not in job.reply
