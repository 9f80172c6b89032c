import re
from datetime import UTC, datetime

import pytest

from shared.errors import SetupError
from shared.settings import Settings
from shared.site.public_apis import HOSTS_FILE, api_for, public_apis, shipped_apis

TIDES = """[tides]
gives = "high tides"
address = "https://tides.example/v1/today"
answer = '{"high": {"at": ["04:12"]}}'
"""


def answer_to(url):
    return api_for(url, shipped_apis()).recorded_answer(url)


def test_the_forecast_has_what_was_asked_for_and_begins_today():
    answer = answer_to("https://api.open-meteo.com/v1/forecast?daily=sunrise%2Cweather_code")
    assert set(answer["daily"]) == {"time", "sunrise", "weather_code"} and "current" not in answer
    assert answer["daily"]["time"][0] == str(datetime.now(UTC).date())


def test_every_name_that_a_model_is_offered_has_a_full_recording():
    weather = shipped_apis()["weather"]
    for part, length in (("current", None), ("hourly", 168), ("daily", 7)):
        names = re.search(rf"{part}: ([\w ]+)\.", weather.usage)[1].split()
        values = answer_to(f"{weather.address}?{part}={','.join(names)}")[part].values()
        assert {len(v) if isinstance(v, list) else None for v in values} == {length}


def test_rates_are_against_the_base():
    answer = answer_to("https://api.frankfurter.dev/v1/latest?base=USD&symbols=EUR,USD")
    assert (answer["base"], answer["rates"]) == ("USD", {"EUR": 0.90909})


def test_a_query_stays_text():
    answer = answer_to("https://geocoding-api.open-meteo.com/v1/search?name=%22{{7*7}}")
    assert answer["results"][0]["name"] == '"{{7*7}}'


@pytest.mark.parametrize(
    "url", ["https://api.frankfurter.dev/v1/latestx", "https://en.wikipedia.org/w/"]
)
def test_other_addresses_of_the_same_host_are_not_allowed(url):
    assert api_for(url, shipped_apis()) is None


@pytest.mark.parametrize(
    "text", [TIDES, "\ufeff" + TIDES.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_the_host_can_add_one(tmp_path, text):
    (tmp_path / HOSTS_FILE).write_bytes(text.encode())
    apis = public_apis(Settings(sportello_home=tmp_path))
    assert apis["tides"].recorded_answer(apis["tides"].address) == {"high": {"at": ["04:12"]}}
    assert "weather" in apis


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("https://", "http://", "tides.address"),
        ("today", "today; script-src *", "tides.address"),
        ('["04:12"]', "[04:12]", "not JSON"),
        ("gives", 'selects = ["low"]\ngives', "low"),
        ("[tides]", "[tides", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_hosts_file_is_named(tmp_path, old, new, cause):
    (tmp_path / HOSTS_FILE).write_text(TIDES.replace(old, new))
    with pytest.raises(SetupError, match=cause):
        public_apis(Settings(sportello_home=tmp_path))
