"""`sportello backup` and `restore`. tests/e2e/test_installed.py has the embedded database."""

import contextlib
import json
import subprocess
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import select, text

from shared.db.engine import connect, known_revisions, open_database, revision_of
from shared.db.tables import metadata
from shared.errors import SetupError
from shared.forgetting import forget, forget_again
from shared.jobs.attachments import Attachment
from shared.jobs.leases import claim
from shared.jobs.model import Stage
from shared.jobs.store import Jobs
from shared.jobs.sweeper import sweep
from shared.settings import Settings
from sportello.backup.archive import rows_of
from sportello.backup.restoring import restore
from sportello.backup.saving import back_up
from sportello.running import only_launcher
from tests.fakes.discord import FakeDiscord
from tests.shared.db.test_migrations import FIRST_RELEASE
from tests.support.databases import new_database
from tests.support.discord import column, job_of, online
from tests.support.git import SiteRemote, git
from tests.support.owning import make_tides
from tests.support.pages import script_a_build
from tests.support.people import SHASTA, but, by
from tests.support.play_data import play_on
from tests.support.searching import places_with
from tests.support.stack import SPORTELLO
from tests.support.workshop import Workshop


class Host:
    """A database and a data folder."""

    def __init__(self, url, home, bus):
        self.url, self.home, self._bus = url, home, bus
        self.site = home / "site.git"
        self.settings = Settings(database_url=url, sportello_home=home)

    @contextlib.contextmanager
    def running(self):
        jobs = Jobs(open_database(self.url), self._bus)
        try:
            yield jobs
        finally:
            jobs.engine.dispose()

    def sql(self, statement):
        engine = connect(self.url)
        with engine.begin() as connection:
            result = connection.execute(text(statement))
            rows = result.all() if result.returns_rows else None
        engine.dispose()
        return rows

    def everything(self):
        with self.running() as jobs, jobs.engine.connect() as connection:
            rows = {
                name: connection.execute(select(table).order_by(*table.primary_key)).all()
                for name, table in metadata.tables.items()
            }
        return rows, git(self.site, "log", "--all", "--decorate", "--raw")

    def command(self, *arguments, **streams):
        settings = {"DATABASE_URL": self.url, "SPORTELLO_HOME": str(self.home)}
        command = ["env", *(f"{k}={v}" for k, v in settings.items()), SPORTELLO, *arguments]
        return subprocess.run(command, capture_output=True, check=True, **streams)


@pytest.fixture
def here(jobs, servers, tmp_path):
    """Where the `workshop` works. Its remote is this host's embedded repository."""
    return Host(servers.urls["database_url"], tmp_path, jobs.bus)


@pytest.fixture
def there(store, servers, tmp_path):
    with new_database(store, servers) as url:
        yield Host(url, tmp_path / "there", store.bus)


@pytest.fixture
def used(there):
    restore(there.settings, FIRST_RELEASE, replace=False)
    return there


def rewritten(folder, changes):
    """The old backup with other members, and checksums to match. None leaves one out."""
    with zipfile.ZipFile(FIRST_RELEASE) as old, zipfile.ZipFile(folder / "other.zip", "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return folder / "other.zip"


def manifest(**changes):
    with zipfile.ZipFile(FIRST_RELEASE) as old:
        return {"manifest.json": json.dumps(json.loads(old.read("manifest.json")) | changes)}


def test_a_round_trip_keeps_play_and_its_links_but_not_who_was_there(
    here, there, workshop, arcade, tmp_path
):
    workshop.publisher.sync()
    play_on(workshop.jobs, "src/snake.html")
    back_up(here.settings, tmp_path / "played.zip")
    restore(there.settings, tmp_path / "played.zip", replace=False)

    before, after = here.everything()[0], there.everything()[0]
    assert all(before[f"play_{name}"] for name in ("presence", "tickets", "rows", "scores", "log"))
    assert after == before | {"play_presence": []}
    with there.running() as jobs:
        play_on(jobs, "src/owl-dash.html")


@pytest.mark.parametrize("deletes_pages", [False, True])
def test_an_older_backup_does_not_bring_a_forgotten_member_back(
    here, there, workshop, model, arcade, tmp_path, deletes_pages
):
    member = but(SHASTA, name="Zqxname")
    make_tides(workshop, model, member)
    back_up(here.settings, older := tmp_path / "older.zip")
    restore(there.settings, older, replace=False)
    with there.running() as jobs:
        forget(jobs.engine, member.user_id, deleting_pages=jobs if deletes_pages else None)
        later = jobs.submit("back again", work=by(SHASTA))
    back_up(there.settings, newer := tmp_path / "newer.zip")

    restore(there.settings, older, replace=True)
    with there.running() as jobs:
        forget_again(jobs)
        assert places_with(jobs.engine, "zqx") == set()
        assert sum(job.work.target.removes_page for job in jobs.find()) == deletes_pages

    restore(there.settings, newer, replace=True)
    with there.running() as jobs:
        forget_again(jobs)
        assert jobs.get(later.id).text == "back again"


def test_a_round_trip_keeps_every_row_and_commit_and_the_jobs_go_on(
    here, there, workshop, model, checker, remote
):
    script_a_build(model)
    published = workshop.build()
    workshop.configure(review_changes=True)
    waiting = workshop.build()
    workshop.configure(review_changes=False)
    awkward = 'tab\t, line\r\n\\.\n, \\N, "quotes" and 🌊'
    workshop.jobs.submit(awkward, files=[Attachment("a.bin", "sound", bytes(range(256)))])
    git(remote.path, "tag", "opening-day", "main")
    git(remote.path, "branch", "sketches", "main^")
    # Its commit is pushed, and its worker dies before it can say so.
    caught = workshop.build(until=Stage.PUBLISHER)
    workshop.publisher.publish(claim(workshop.jobs, caught.id, [Stage.PUBLISHER]))
    here.sql("UPDATE jobs SET lease_until = now() WHERE state = 'running'")

    there.command("restore", "-", input=here.command("backup", "-").stdout)

    assert there.everything() == here.everything()
    site = SiteRemote(there.home)
    with there.running() as jobs, Workshop(jobs, model, checker, site, there.home) as restored:
        sweep(jobs)
        assert [restored.run(caught).commit] == site.commits_of(caught.id) == [remote.head()]
        assert restored.run(jobs.confirm(waiting.id)).commit == site.head()
        undo = restored.run(jobs.undo(published.id))
        assert undo.number == caught.number + 1
        assert set(site.projects()) == {"wave-counter-2", "wave-counter-3"}


def test_a_backup_is_one_moment_although_work_goes_on(here, there, jobs, tmp_path, monkeypatch):
    jobs.submit("before")

    def between_tables(table):
        jobs.submit("meanwhile")
        return rows_of(table)

    with monkeypatch.context() as patch:
        patch.setattr("sportello.backup.tables.rows_of", between_tables)
        back_up(here.settings, tmp_path / "saved.zip")
    restore(there.settings, tmp_path / "saved.zip", replace=False)

    assert there.sql("SELECT text FROM jobs") == [("before",)]
    assert there.sql("SELECT count(*) FROM events") == [(1,)]


def test_an_older_backup_repeats_no_commit_on_a_remote_that_went_on(
    here, there, workshop, model, checker, remote, tmp_path
):
    script_a_build(model)
    job = workshop.build(until=Stage.ARCHITECT)
    external = {"site_remote": str(remote.path)}
    back_up(here.settings.model_copy(update=external), tmp_path / "saved.zip")
    first = workshop.run(job)

    restore(there.settings.model_copy(update=external), tmp_path / "saved.zip", replace=False)

    assert not there.site.exists()
    with there.running() as jobs, Workshop(jobs, model, checker, remote, there.home) as restored:
        again = restored.run(job)
    assert (again.commit, again.url) == (remote.head(), first.url) == (first.commit, first.url)


def test_a_restored_bot_does_not_answer_again_what_came_after_the_backup(
    here, there, jobs, tmp_path
):
    with FakeDiscord() as discord:
        member = discord.user("member")
        with online(discord, jobs):
            job_of(jobs, discord.say(member, "@Sportello before"))
            back_up(here.settings, tmp_path / "saved.zip")
            job_of(jobs, discord.say(member, "@Sportello since"))

        restore(there.settings, tmp_path / "saved.zip", replace=False)

        with there.running() as restored, online(discord, restored):
            job_of(restored, discord.say(member, "@Sportello after"))
            assert column(restored, "SELECT text FROM jobs ORDER BY number") == ["before", "after"]


def test_a_backup_is_private_whole_and_overwrites_nothing(used, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    back_up(used.settings, folder)
    [file] = folder.iterdir()
    saved = file.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600

    with pytest.raises(SetupError, match="already exists"):
        back_up(used.settings, file)
    with pytest.raises(SetupError, match="No such file or directory"):
        back_up(used.settings, folder / "missing" / "saved.zip")
    with pytest.raises(SetupError, match="publisher's settings"):
        back_up(used.settings.model_copy(update={"sportello_home": folder}), folder / "no-site.zip")
    with pytest.raises(SetupError, match="no database in"):
        back_up(Settings(sportello_home=folder), folder / "no-database.zip")
    assert list(folder.iterdir()) == [file] and file.read_bytes() == saved


def test_replacing_has_to_be_asked_for_and_can_be_taken_back(used):
    engine = connect(used.url)
    with engine.connect() as connection:
        assert revision_of(connection) == known_revisions()[-1]
    engine.dispose()
    with used.running() as jobs:
        jobs.submit("newer than the backup")
    SiteRemote(used.home).push({"src/mine.html": "<h1>Mine</h1>"})
    used.sql("CREATE TABLE guest_book AS SELECT 'not ours' AS line")
    before = used.everything()

    with pytest.raises(SetupError, match=r"database already has data.*--replace"):
        restore(used.settings, FIRST_RELEASE, replace=False)
    restore(used.settings, FIRST_RELEASE, replace=True)

    assert "src/mine.html" not in SiteRemote(used.home).files()
    assert used.sql("SELECT count(*) FROM jobs") == [(22,)]
    [kept] = used.home.glob("replaced-*/backup.zip")
    restore(used.settings, kept, replace=True)
    assert used.everything() == before
    assert used.sql("SELECT * FROM guest_book") == [("not ours",)]


def test_a_repository_with_commits_is_data_too(there):
    there.home.mkdir()
    head = SiteRemote(there.home).push({"index.html": "Mine"})
    with pytest.raises(SetupError, match=r"site\.git already has data"):
        restore(there.settings, FIRST_RELEASE, replace=False)
    restore(there.settings, FIRST_RELEASE, replace=True)
    [kept] = there.home.glob("replaced-*/site.git")
    assert git(kept, "rev-parse", "main").decode().strip() == head


def test_a_later_releases_database_can_be_rolled_back(used):
    used.sql("UPDATE alembic_version SET version_num = '9999'; CREATE TABLE later (id int)")
    restore(used.settings, FIRST_RELEASE, replace=True)
    assert used.sql("SELECT to_regclass('later')") == [(None,)]
    [kept] = used.home.glob("replaced-*/backup.zip")
    assert "tables/later.tsv" in zipfile.ZipFile(kept).namelist()


def test_nothing_is_restored_under_a_running_sportello(used, monkeypatch):
    monkeypatch.setattr("sportello.backup.restoring.LEAVING_SECONDS", 0)
    with only_launcher(used.home), pytest.raises(SetupError, match="already running"):
        restore(used.settings, FIRST_RELEASE, replace=True)
    with used.running(), pytest.raises(SetupError, match="Stop every service"):
        restore(used.settings, FIRST_RELEASE, replace=True)


def test_a_restore_that_fails_halfway_loses_nothing(used, tmp_path):
    with used.running() as jobs:
        jobs.submit("newer than the backup")
    SiteRemote(used.home).push({"src/mine.html": "<h1>Mine</h1>"})
    before = used.everything()
    for changes, cause in [
        ({"tables/slugs.tsv": "dice\tno job's id\n"}, "Nothing was restored: invalid input"),
        ({"site.bundle": f"gitdir: {used.site}"}, "cannot copy the site's repository"),
        (manifest(tables={}), "lacks all or part of the table"),
    ]:
        with pytest.raises(SetupError, match=cause):
            restore(used.settings, rewritten(tmp_path, changes), replace=True)
        assert used.everything() == before


WHOLE = FIRST_RELEASE.read_bytes()
MIDDLE = len(WHOLE) // 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Dear diary, " * 20, "is not a Sportello backup"),
        ({"sportello-backup": None}, "is not a Sportello backup"),
        (WHOLE[:MIDDLE], "is cut short"),
        ({"manifest.json": None}, "is cut short"),
        (WHOLE[:MIDDLE] + b"bitrot" + WHOLE[MIDDLE + 6 :], "fails its checksum"),
        ({"tables/jobs.tsv": None}, "jobs.tsv' is missing"),
        (manifest(site_head="--help"), "manifest.json is malformed"),
        (manifest(revision="9999"), "newer Sportello"),
        (manifest(revision="0006"), "before the first release"),
        ({"sportello-backup": "2"}, "newer Sportello"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause_before_anything_is_touched(tmp_path, content, cause):
    file = tmp_path / "other.zip"
    rewritten(tmp_path, content) if isinstance(content, dict) else file.write_bytes(content)
    with pytest.raises(SetupError, match=cause):
        restore(Settings(sportello_home=tmp_path / "home"), file, replace=True)
    assert list(tmp_path.iterdir()) == [file]


def test_a_members_name_is_never_a_path(there, tmp_path):
    names = ("../stray", str(tmp_path / "stray"), "site.git/hooks/stray")
    restore(there.settings, rewritten(tmp_path, dict.fromkeys(names, "x")), replace=False)
    assert not list(tmp_path.rglob("stray")) and not Path("../stray").exists()


def test_a_folder_that_is_named_with_a_slash_is_made(here, tmp_path):
    here.command("backup", f"{tmp_path}/nightly/")
    assert [file.suffix for file in (tmp_path / "nightly").iterdir()] == [".zip"]
