"""A transfer may take any time, as long as it moves."""

import os
import sys

import pytest

from services.git_publisher import repository as module
from services.git_publisher.remote import Remote
from services.git_publisher.repository import GitFailed, Repository

# Stands in for ssh: runs the remote's command, and passes its output on at a trickle.
SLOW_LINE = """
import subprocess, sys, time
far_end = subprocess.Popen(sys.argv[-1], shell=True, stdout=subprocess.PIPE)
sent = 0
while chunk := far_end.stdout.read1(20_000):
    sent += len(chunk)
    time.sleep({stall} if sent > 200_000 and {stall} else len(chunk) / 400_000)
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()
"""


@pytest.fixture
def over_a_slow_line(remote, tmp_path, monkeypatch):
    remote.push({"film.bin": os.urandom(2_400_000)})
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 4)
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{sys.executable} {tmp_path / 'line.py'}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")

    def fetch(stall=0):
        (tmp_path / "line.py").write_text(SLOW_LINE.format(stall=stall))
        repository = Repository(tmp_path / "home", Remote(f"ssh://site.invalid{remote.path}"))
        try:
            return repository.fetch()
        finally:
            repository.close()

    return fetch


def test_a_fetch_that_outlasts_the_patience_is_seen_through(over_a_slow_line, remote):
    assert over_a_slow_line() == remote.head()


def test_a_fetch_that_stalls_is_given_up(over_a_slow_line):
    with pytest.raises(GitFailed, match="no progress"):
        over_a_slow_line(stall=600)
