import pytest

from shared.site.findings import blocking
from tests.support.checking import check
from tests.support.pages import page

FORECAST = "https://api.open-meteo.com/v1/forecast?latitude=1&longitude=2&current="
CATCH = ".catch(() => (now.textContent = 'The forecast is away just now.'))"


def weather(asks="temperature_2m", reads="temperature_2m", catch=CATCH, url=FORECAST):
    return page(
        '<h1>Weather</h1><p id="now"></p>',
        f"fetch('{url}{asks}').then((r) => r.json())"
        f".then((w) => (now.textContent = w.current.{reads} + ' degrees')){catch};",
    )


def test_a_page_is_played_with_the_recorded_answer(checker):
    report = check(checker, weather(), scenarios=["the page shows 18.4 degrees"])
    assert not blocking(report.findings) and not report.untested


@pytest.mark.parametrize(
    ("html", "code"),
    [
        (weather(reads="wind_speed_10m"), "BAD_VALUE"),
        (weather(asks="soil_moisture"), "API_NOT_ALLOWED"),
        (weather(url="https://elsewhere.invalid/?"), "API_NOT_ALLOWED"),
    ],
    ids=["reads what it did not ask for", "asks for what is not recorded", "another service"],
)
def test_a_call_that_cannot_be_shown_to_work_blocks(checker, html, code):
    assert [finding.code for finding in blocking(check(checker, html).findings)] == [code]


def test_a_page_has_to_cope_with_the_service_being_down(checker):
    assert "UNHANDLED_REJECTION" in {
        f.code for f in blocking(check(checker, weather(catch="")).findings)
    }
