"""Real PostgreSQL, Valkey and Chromium for every test, and a scripted model."""

import functools
import gc
import os
import signal
import ssl

import pytest
import redis

from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.chromium import ensure_chromium
from services.debug_worker.checking.libraries import Libraries
from shared.db import engine as database
from shared.db.engine import open_database
from shared.db.tables import metadata
from shared.errors import SetupError
from shared.jobs.bus import Bus
from shared.jobs.store import Jobs
from shared.llm.calls import Model
from shared.settings import ENV_FILE_VARIABLE, Settings, load_settings
from shared.site.page_lib.installing import ensure_page_libraries
from sportello.embedded import Servers
from tests.fakes.model import FakeModel
from tests.fakes.openrouter import FakeOpenRouter
from tests.support.bubblewrap import put_bubblewrap_on_path
from tests.support.databases import DatabaseTemplate
from tests.support.editing import SITE
from tests.support.git import TEMPLATE, SiteRemote
from tests.support.nodejs import put_node_on_path
from tests.support.remembering import Remembering
from tests.support.scripted_checker import ScriptedChecker
from tests.support.workshop import Workshop

# The longest files. Begun last, one of them would leave the other processes idle.
FIRST = (
    "tests/e2e/test_chaos.py",
    "tests/services/debug_worker/checking/",
    "tests/services/debug_worker/repair/test_loop.py",
    "tests/e2e/",
    "tests/services/git_publisher/test_cache_busting.py",
    "tests/services/pipeline_worker/test_stock_pages.py",
    "tests/sportello/",
)


@pytest.fixture(scope="session", autouse=True)
def chromium():
    """Also hides the developer's own settings, so that no test can use their keys or site."""
    found = ensure_chromium(load_settings().chromium_path, print)
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.lower() in Settings.model_fields:
                patch.delenv(name)
        patch.setenv(ENV_FILE_VARIABLE, os.devnull)
        patch.setenv("CHROMIUM_PATH", str(found))
        yield found


@pytest.fixture(scope="session", autouse=True)
def default_sigint():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="session", autouse=True)
def git_template():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_TEMPLATE_DIR", str(TEMPLATE))
        yield


@pytest.fixture(scope="session", autouse=True)
def certificates_read_once():
    """Every HTTP client would read them again, which takes longer than most tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", functools.cache(ssl.create_default_context))
        yield


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Gives a data folder an embedded database that is up to date and never waits for the disk."""
    return DatabaseTemplate(tmp_path_factory.mktemp("template")).copy_to


@pytest.fixture(scope="session")
def servers(tmp_path_factory, new_home):
    with Servers(new_home(tmp_path_factory.mktemp("servers"))) as running:
        yield running


@pytest.fixture(scope="session")
def store(servers):
    engine = open_database(servers.urls["database_url"])
    yield Jobs(engine, Bus(servers.urls["redis_url"]))
    engine.dispose()


@pytest.fixture
def jobs(store):
    """The job store, empty."""
    deletes = (f"DELETE FROM {table.name}" for table in reversed(metadata.sorted_tables))
    with store.engine.begin() as connection:
        connection.exec_driver_sql(";".join(deletes))
    with redis.Redis.from_url(store.bus.url) as client:
        client.flushall()
    return store


@pytest.fixture
def service(servers, jobs, monkeypatch):
    """A service's own connections, with little patience for its silence."""
    monkeypatch.setattr(database, "SILENCE_SECONDS", 1)
    engine = open_database(servers.urls["database_url"], for_a_service=True)
    yield Jobs(engine, jobs.bus)
    engine.dispose()


@pytest.fixture(scope="session")
def model_server():
    with FakeModel() as fake:
        yield fake


@pytest.fixture
def model(model_server):
    model_server.reset()
    yield model_server
    model_server.reset()


@pytest.fixture
def openrouter():
    with FakeOpenRouter() as fake:
        yield fake


@pytest.fixture
def open_model(openrouter, tmp_path):
    """Makes a `Model` on that fake, with the settings that it is given."""
    opened = []

    def open_model(**values):
        settings = Settings(sportello_home=tmp_path, **openrouter.settings | values)
        opened.append(Model(settings))
        opened[-1].settings = settings
        return opened[-1]

    yield open_model
    for each in opened:
        each.close()


@pytest.fixture(scope="session")
def checker(chromium):
    warm = Checker(chromium, Libraries(offline=True))
    yield warm
    warm.close()


@pytest.fixture(scope="session")
def remembering(checker):
    """For tests that are not about the browser, which is asked as seldom as can be."""
    return ScriptedChecker(Remembering(checker))


@pytest.fixture
def remote(tmp_path):
    return SiteRemote(tmp_path)


@pytest.fixture
def workshop(jobs, model, remembering, remote, tmp_path):
    with Workshop(jobs, model, remembering, remote, tmp_path / "home") as opened:
        yield opened


@pytest.fixture
def arcade(remote):
    """The remote, with three pages in it."""
    remote.set_up("arcade", lambda: remote.push(SITE))
    return remote


def pytest_sessionstart():
    """Before xdist starts its workers, which inherit the PATH."""
    try:
        put_node_on_path()
        put_bubblewrap_on_path()
    except SetupError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    ensure_page_libraries(print)


def pytest_collection_finish():
    """The garbage collector need not look through every module and test again and again."""
    gc.freeze()


def pytest_collection_modifyitems(items):
    def rank(item):
        return next(
            (n for n, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST)
        )

    items.sort(key=rank)
