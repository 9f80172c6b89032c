"""The agent's part of the dashboard's Prompts view."""

import json

from services.agent_worker.briefing import KIT, system_modules
from services.agent_worker.tools import tools_for
from shared.jobs.model import STORIES, Intent
from shared.prompt_flow import Call, Flow
from shared.prompts import modules_of
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.paths import THEME

LOOPING = (
    Intent.CHAT,
    Intent.READ,
    Intent.EDIT,
    Intent.FIX,
    Intent.GIT,
    Intent.CONFIG,
    *sorted(STORIES),
)
# A page such as the Builder makes.
TYPICAL_PAGE = f'<link rel="stylesheet" href="../{THEME}"><script src="../{KIT}"></script>'.encode()


def describe_flow(mirror: Mirror, settings: Settings) -> Flow:
    state = mirror.state()
    theme = mirror.at(state.head).read(THEME) if state else None
    calls = [
        Call(
            intent=mode,
            role=mode,
            sure=sure,
            modules=system_modules(mode, TYPICAL_PAGE, theme, settings),
            tools=[
                (name, json.dumps(tool.declaration()))
                for name, tool in tools_for(mode, routed_surely=sure).items()
            ],
        )
        for mode in LOOPING
        for sure in (True, False)
    ]
    for mode in (Intent.SEARCH, Intent.RESEARCH, Intent.TUTOR):
        calls.append(Call(intent=mode, role=mode, modules=modules_of(mode)))
    return Flow(calls=calls)
