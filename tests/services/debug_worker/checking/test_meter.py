from services.debug_worker.checking import player
from services.debug_worker.checking.meter import Meter
from tests.support.checking import check
from tests.support.pages import page

HEAVY = page(
    "<h1>Waves</h1>",
    "let sum = 0; setInterval(() => { for (let i = 0; i < 3e5; i++) sum += Math.sin(i) }, 20);",
)


def test_processor_time_adds_up_across_documents():
    meter = Meter()
    for reading in (1, 3, 0.5, 2):
        meter.record(reading)
    assert meter.used == 5


def test_a_page_that_uses_up_its_processor_time_is_cut_short(checker, monkeypatch):
    monkeypatch.setattr(player, "PLAY_SECONDS", 0.3)
    report = check(checker, HEAVY)
    assert [finding.code for finding in report.findings] == ["NOT_CHECKED"]
