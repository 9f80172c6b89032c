"""`check`, `debug` and `protocol`, run as a person runs them."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checking import PAGE, Site
from tests.support.pages import BROKEN_COUNTER, COUNTER
from tests.support.stack import SPORTELLO


@pytest.fixture
def sportello(tmp_path):
    def run(*arguments):
        env = os.environ | {"SPORTELLO_HOME": str(tmp_path / "home"), "SPORTELLO_OFFLINE": "1"}
        command = [SPORTELLO, *map(str, arguments)]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_check_prints_findings_and_says_by_its_status_if_one_is_broken(sportello, tmp_path):
    Site({PAGE: COUNTER, "src/bad.html": BROKEN_COUNTER}).written_to(tmp_path / "site")
    done = sportello("check", PAGE, "src/bad.html", "--root", "site", "--json")
    good, bad = json.loads(done.stdout)
    assert (done.returncode, good) == (1, {"page": PAGE, "score": 100, "findings": []})
    assert bad["findings"][0].items() >= {"code": "JS_ERROR", "severity": "broken"}.items()

    done = sportello("check", f"site/{PAGE}", "--screenshots", "shots")
    assert (done.returncode, done.stdout) == (0, f"site/{PAGE}: 100/100\n")
    assert (tmp_path / f"shots/{PAGE}.jpg").stat().st_size > 1000

    done = sportello("check", "src/none.html", "--root", "site")
    assert done.returncode > 1 and "There is no page src/none.html" in done.stderr


def test_commands_share_one_embedded_database_and_what_they_learn(sportello, tmp_path):
    wrong = COUNTER.replace("../page-theme", "../../page-theme")
    sites = [Site({PAGE: wrong}).written_to(tmp_path / name) for name in "abc"]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda site: sportello("debug", site, "--no-evolve"), sites))
    assert [run.returncode for run in runs] == [0, 0, 0], [run.stderr for run in runs]
    assert {(site / PAGE).read_text() for site in sites} == {COUNTER}
    reverted = sportello("revert", runs[0].stdout.partition("sportello revert ")[2].splitlines()[0])
    assert (reverted.returncode, (sites[0] / PAGE).read_text()) == (0, wrong)

    evolved = sportello("protocol", "evolve").stdout
    assert (
        "Traces read: 3. Fixes that were not yet recorded: 0." in evolved and "Rules: 1" in evolved
    )
    sportello("protocol", "export", "out")
    exported = json.loads((tmp_path / "out/protocol.json").read_text())
    assert {e["id"]: e["occurrences"] for e in exported["entries"]}["builtin-file-path"] == 3
    assert "Entries added or changed: 0" in sportello("protocol", "import", "out").stdout
    assert not (tmp_path / "home/servers.json").exists()
