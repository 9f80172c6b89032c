"""A short `make chaos`: faults that do not get in each other's way strike together."""

import signal

import pytest

from shared.services import Service
from tests.support.chaos import faults, run_chaos

ROUNDS = [
    [
        *(faults.kill(service) for service in faults.CAUGHT_IN),
        faults.freeze(Service.PUBLISHER, "after"),
        faults.push_meanwhile,
        faults.strike_a_play_server(0, signal.SIGKILL),
    ],
    [faults.kill_gateway, faults.restart_redis, faults.reject_pushes],
    [faults.restart_postgres(signal.SIGINT, Service.PUBLISHER, "after")],
]


@pytest.mark.timeout(1200)
def test_nothing_is_lost_repeated_or_falsely_claimed(tmp_path, new_home, chromium):
    new_home(tmp_path / "servers")
    report = run_chaos(tmp_path, chromium, ROUNDS, jobs=20, seed=1, scale={Service.PUBLISHER: 2})
    assert not report.faults, "\n".join(report.faults)
    assert report.stages_taken_over >= 5 and report.own_commits == 3
    assert report.outcomes["published"] >= 8
    assert report.played["moves"] >= 48 and report.played["rows"] >= 12
