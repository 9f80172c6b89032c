import codecs
import re
from pathlib import Path

import pytest

from shared.db.engine import connect
from shared.errors import SetupError
from shared.settings import ENV_FILE_VARIABLE, Settings, load_settings, misspelt_settings

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load_file(content):
        file = tmp_path / ".env"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        monkeypatch.setenv(ENV_FILE_VARIABLE, str(file))
        return load_settings()

    return load_file


@pytest.mark.parametrize(
    "content",
    [
        "CHANNEL_ID=1,2\nGUI_PORT=4000\n",
        codecs.BOM_UTF8 + b"CHANNEL_ID=1,2\r\nGUI_PORT=4000\r\n",
        "CHANNEL_ID=1,2\rGUI_PORT=4000",
        "CHANNEL_ID=1,2\r\nGUI_PORT=4000\r\n".encode("utf-16"),
        "export CHANNEL_ID = \" 1 , 2, \"\n# hm\n\ngui_port='4000' # mine\nLLM_TIMEOUT=\nX=x",
        b"# caf\xe9\nCHANNEL_ID=1 2\nGUI_PORT=4000\nDISCORD_TOKEN=' '",
    ],
)
def test_env_files_are_read_however_they_were_saved(load, content):
    settings = load(content)
    assert (settings.channel_id, settings.gui_port) == ({1, 2}, 4000)
    assert (settings.llm_timeout, settings.discord_token) == (None, None)


def test_the_environment_wins_over_the_file(load, monkeypatch):
    monkeypatch.setenv("GUI_PORT", "5000")
    assert load("GUI_PORT=4000").gui_port == 5000


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_a_database_url_connects_under_each_name_of_its_scheme(load, servers, scheme):
    url = servers.urls["database_url"].replace("postgresql", scheme, 1)
    engine = connect(load(f"DATABASE_URL={url}").database_url)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT current_user").scalar() == "sportello"
    engine.dispose()


def test_a_name_that_is_nearly_a_settings_is_pointed_out(load):
    load("CHANNEL_IDS=1\nDISCORD_TOKNE=hunter2\nGUILD_ID=\nCOMPOSE_PROFILES=x\ngui_port=4000")
    assert misspelt_settings() == [
        "CHANNEL_IDS in .env is no setting, so it is ignored. Did you mean CHANNEL_ID?",
        "DISCORD_TOKNE in .env is no setting, so it is ignored. Did you mean DISCORD_TOKEN?",
    ]


def test_a_dollar_sign_in_a_secret_is_kept(load):
    assert load("GUI_TOKEN=a${HOME}b").gui_token.get_secret_value() == "a${HOME}b"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("GUI_PORT=many", "GUI_PORT must be a valid integer"),
        ("GUI_PORT=70000", "GUI_PORT must be less than"),
        ("GUI_PORT=3002", "GUI_PORT and SITE_PORT must differ"),
        ("CHANNEL_ID=general", "CHANNEL_ID must be Discord ids"),
        ("LLM_BASE_URL=localhost:8080/v1\nLLM_MODEL=m", "LLM_BASE_URL must start with"),
        ("LLM_BASE_URL=http://localhost:80a/v1\nLLM_MODEL=m", "LLM_BASE_URL is not a valid URL"),
        ("LLM_BASE_URL=http://localhost/v1", "LLM_MODEL must name"),
        ("LLM_TIMEOUT=0", "LLM_TIMEOUT must be greater"),
        ("DATABASE_URL=mysql://doc:hunter2@db/x", "DATABASE_URL must start with"),
        ("GITHUB_REPO_OWNER=doc", "must be set together"),
        ("DISCORD_TOKEN=Bot hunter2", "DISCORD_TOKEN has a space"),
        ("GUI_PORT=4000\n\nDISCORD_TOKEN hunter2\n", "line 3 of"),
        ('DISCORD_TOKEN="hunter2\n', "line 1 of"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line_without_its_value(load, content, named):
    with pytest.raises(SetupError) as error:
        load(content)
    assert named in str(error.value)
    assert "\n" not in str(error.value) and "hunter2" not in str(error.value)


def test_the_manual_lists_exactly_the_settings_there_are():
    rows = re.findall(r"^\| (`[A-Z_]+`[^|]*)\|", (ROOT / "docs/settings.md").read_text(), re.M)
    listed = {name for row in rows for name in re.findall(r"`([A-Z_]+)`", row)}
    assert listed == {name.upper() for name in Settings.model_fields} | {ENV_FILE_VARIABLE}


def test_the_example_file_works_as_copied(load):
    assert load((ROOT / ".env.example").read_text()) == Settings()
