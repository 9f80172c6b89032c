from pathlib import Path

import yaml

from shared.services import Service
from shared.settings import Settings
from sportello.launcher import NEED_TO_KNOW

COMPOSE = Path(__file__).parents[2] / "deploy/docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE.read_text())["services"]


def test_it_runs_the_six_services_with_postgresql_and_redis():
    assert set(SERVICES) == {*Service, "postgres", "redis"}
    assert [SERVICES[service]["command"] for service in Service] == [["serve", s] for s in Service]


def test_each_service_gets_real_settings_and_only_its_own_secrets():
    for service in Service:
        withheld = tuple(start for start, users in NEED_TO_KNOW.items() if service not in users)
        for name in SERVICES[service]["environment"]:
            assert name.lower() in Settings.model_fields
            assert not name.startswith(withheld), (service, name)


def test_no_setting_is_silently_left_out():
    passed = {name.lower() for service in Service for name in SERVICES[service]["environment"]}
    paths = {"sportello_home", "chromium_path", "llm_presets"}
    for_fakes = {
        name for name in Settings.model_fields if name.endswith(("api_url", "gateway_url"))
    }
    assert set(Settings.model_fields) - passed == paths | for_fakes | {"keep_events_days"}
