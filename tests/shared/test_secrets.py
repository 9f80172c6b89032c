import pytest

from shared.secrets import Secrets, hide_keys
from shared.settings import Settings

KEYS = [
    "sk-or-v1-" + "0123456789abcdef" * 4,
    "sk-" + "Ab3" * 16,
    "sk-proj-" + "Ab_-cd" * 12,
    "ghp_" + "a1B" * 12,
    "github_pat_11" + "A_b" * 20,
    "AKIA" + "ABCD2345" * 2,
    "MTIzNDU2Nzg5MDEyMzQ1Njc4" + ".GaBcDe." + "x_Y-1" * 7,
]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_known_by_its_looks_wherever_it_stands(key):
    text = f'{key} KEY={key}\n"{key}", ({key}).'
    assert hide_keys(text) == '[hidden] KEY=[hidden]\n"[hidden]", ([hidden]).'


@pytest.mark.parametrize(
    "text",
    [
        '<div class="sk-folding-cube-container-large sk-cube1">',
        "a task-0123456789abcdef0123456789 for sk-learn",
        "ASIAN ASIAPACIFIC",
        "NotificationCenterManager.shared.postNotification()",
        "AIza" + "Sy0" * 12,
    ],
)
def test_what_belongs_in_a_page_stays(text):
    assert hide_keys(text) == text


def test_the_operators_own_secrets_are_known_whatever_they_look_like():
    settings = Settings(
        gui_token="correct-horse-battery",
        database_url="postgres://doc:golden%20fang%2F1970@db/x",
        redis_url="redis://:only-for-a-test@cache",
    )
    text = "correct-horse-battery, golden fang/1970, golden%20fang%2F1970, only-for-a-test"
    assert Secrets.of(settings).hide(text) == ", ".join(["[hidden]"] * 4)


def test_a_dummy_key_is_an_ordinary_word():
    settings = Settings(llm_base_url="http://localhost/v1", llm_model="m", llm_api_key="ollama")
    assert Secrets.of(settings).hide("a page about ollama") == "a page about ollama"
