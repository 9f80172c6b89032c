"""The agent's part of the dashboard's Prompts view."""

import json

from services.agent_worker.briefing import KIT, system_modules
from services.agent_worker.revising import revision_tools
from services.agent_worker.tools import tools_for
from services.agent_worker.tools.base import Tool
from services.agent_worker.tools.proving import NameFault, SetScenario
from shared.jobs.model import Intent, Stage
from shared.prompt_flow import Call, Flow
from shared.prompts import module
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.paths import THEME

# A page such as the Builder makes.
TYPICAL_PAGE = f'<link rel="stylesheet" href="../{THEME}"><script src="../{KIT}"></script>'.encode()


def describe_flow(mirror: Mirror, settings: Settings) -> Flow:
    state = mirror.state()
    theme = mirror.at(state.head).read(THEME) if state else None

    def call(intent: Intent, sure: bool) -> Call:
        tools = tools_for(intent, exact_words=sure)
        # An edit gets these only if its page has scenarios.
        if intent is not Intent.FIX:
            tools = {n: tool for n, tool in tools.items() if tool not in (SetScenario, NameFault)}
        return Call(
            intent=intent,
            role=intent,
            sure=sure,
            modules=system_modules(intent, TYPICAL_PAGE, theme, settings),
            tools=_declared(tools),
        )

    served = (intent for intent in Intent if intent.mode.prompt)
    calls = [call(intent, sure) for intent in served for sure in (True, False)]
    revision = Call(
        intent=Intent.CREATE,
        role=Stage.REVISE,
        is_rare=True,
        modules=[*call(Intent.EDIT, False).modules, ("revise", module("revise"))],
        tools=_declared(revision_tools()),
    )
    return Flow(calls=[*calls, revision])


def _declared(tools: dict[str, type[Tool]]) -> list[tuple[str, str]]:
    return [(name, json.dumps(tool.declaration())) for name, tool in tools.items()]
