from services.debug_worker.checking import player
from services.debug_worker.checking.meter import Meter
from shared.site.findings import Gap, blocking, score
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
    assert (report.gaps, blocking(report.findings)) == ([Gap.TOO_SLOW], [])
    assert score(report.findings) == 70


def test_data_from_another_site_leaves_a_gap_and_a_font_does_not(checker):
    asks = "fetch('https://elsewhere.invalid/tide').catch(() => {})"
    assert check(checker, page("<h1>Tide</h1>", asks)).gaps == [Gap.OUTSIDE_DATA]
    font = "new FontFace('a', 'url(https://elsewhere.invalid/a.woff)').load().catch(() => {})"
    assert check(checker, page("<h1>Tide</h1>", font)).is_complete
