import pytest

from shared.jobs.model import Work
from tests.support.editing import call, results


@pytest.mark.parametrize(
    ("admin", "then"), [(True, "moonshotai/kimi-k2-thinking"), (False, "fake")]
)
def test_only_an_admin_switches_the_model(workshop, model, admin, then, tmp_path):
    presets = tmp_path / "models.toml"
    presets.write_text('[presets]\nkimi = "moonshotai/kimi-k2-thinking"')
    workshop.configure(llm_presets=presets)
    model.will("config", call("set_model", model="gpt-9"), call("set_model", model="Kimi"))
    reply = workshop.say("switch to kimi", intent="config", work=Work(admin=admin)).reply
    assert "The models are" in results(model, "config")[0] and (then in reply) == admin
    model.will("chat", "Hey.")
    workshop.say("hey")
    assert model.requests[-1].body["model"] == then
