import pkgutil

import pytest

from services.agent_worker import tools
from services.agent_worker.tools import tools_for, tools_in
from shared.jobs.model import Intent
from tests.support.editing import call, results


def test_a_mode_neither_sees_nor_runs_anothers_tools(workshop, model, arcade):
    model.will("read", call("delete_file", path="src/snake.html"), "It has a heading.")
    job = workshop.say("what is in snake.html?", intent="read")
    offered = {tool["function"]["name"] for tool in model.requests[0].body["tools"]}
    assert offered == set(tools_for(Intent.READ)) and "delete_file" not in offered
    assert "no such tool" in results(model, "read")[0] and workshop.jobs.draft(job.id) == {}


def test_every_file_of_tools_belongs_to_a_mode_and_no_two_tools_share_a_name():
    files = {module.name for module in pkgutil.iter_modules(tools.__path__)} - {"base"}
    assert files == {file for intent in Intent for file in intent.mode.tools}
    names = [tool.name for file in files for tool in tools_in(file)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("intent", Intent)
def test_each_tool_tells_the_model_what_it_does(intent):
    for name, tool in tools_for(intent).items():
        assert tool.declaration()["function"]["description"], f"{name} needs a docstring"
