"""The other languages, held to the English and to the limits of where they are shown."""

from datetime import timedelta

import pytest

from scripts import translations
from services.agent_worker.stories.wording import wording_for
from shared import messages
from shared.messages import (
    ENGLISH,
    LANGUAGES,
    and_list,
    catalogue,
    closest_language,
    fields_of,
    is_singular,
    say,
    speaking,
    written_in,
)
from shared.spending import in_words

OTHERS = [language for language in LANGUAGES if language != ENGLISH]
# In bytes, as a WebSocket's closing reason.
MAX_CLOSE_REASON = 123


@pytest.mark.parametrize("language", OTHERS)
def test_a_language_has_exactly_the_english_keys_and_fields(language):
    """`scripts/translations.py` lists what is missing."""
    own, english = written_in(language), written_in(ENGLISH)
    assert own.keys() == english.keys()
    assert [key for key in own if fields_of(own[key]) != fields_of(english[key])] == []
    assert wording_for(language) != wording_for(ENGLISH)


@pytest.mark.parametrize("language", LANGUAGES)
def test_labels_fit_where_they_are_shown(language):
    words = catalogue(language)
    limits = {key: 38 for key in words if key.partition(".")[0].endswith("button")}
    for form in ("remix_form", "report_form"):
        limits |= {f"{form}.title": 45, f"{form}.label": 45, f"{form}.hint": 100}
    assert [key for key, most in limits.items() if len(words[key]) > most] == []
    for key in ("play.bad_ticket", "play.too_many_tabs"):
        assert len(words[key].encode()) <= MAX_CLOSE_REASON


@pytest.mark.parametrize(
    ("tags", "language"),
    [
        (["pt-BR"], "pt"),
        (["es-419"], "es"),
        (["DE_at"], "de"),
        (["ja", " fr"], "fr"),
        (["../x"], "en"),
    ],
)
def test_a_locale_gets_the_closest_language(tags, language):
    assert closest_language(*tags) == language


def test_numbers_lists_plurals_and_durations_follow_the_language():
    with speaking("de"):
        assert "20.001" in say("notice.too_long", length=20_001, most=20_000)
        assert and_list("abc") == "a, b und c"
        assert in_words(timedelta(minutes=61)) == "1 Stunde 1 Minute"
    with speaking("fr"):
        assert is_singular(0)
    assert not is_singular(0) and "20,001" in say("notice.too_long", length=20_001, most=20_000)


def test_what_is_missing_or_outdated_is_said_in_english_and_listed(monkeypatch, tmp_path):
    def write(language, text):
        (tmp_path / language).mkdir(exist_ok=True)
        (tmp_path / language / "all.toml").write_text(f"[a]\n{text}")

    for module in (messages, translations):
        monkeypatch.setattr(module, "FOLDER", tmp_path)
    write("en", 'same = "Yes"\nfield = "Hi"')
    write("es", 'same = "Si"\nfield = "Hola"')
    translations.main("es", done=True)
    write("en", 'same = "Yes"\nfield = "Hi, {who}"\nnew = "No"')
    listed = [line.split()[:2] for line in translations.left_to_do("es")]
    assert listed == [["changed", "a.field"], ["missing", "a.new"]]
    catalogue.cache_clear()
    try:
        assert catalogue("es") == {"a.same": "Si", "a.field": "Hi, {who}", "a.new": "No"}
    finally:
        catalogue.cache_clear()
