"""The tool that lets an edit bring in a library or another look."""

from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.llm.calls import Model
from shared.prompts import module
from shared.prompts.page_lib import offers_looks
from shared.site.page_lib.packages import is_installed
from shared.site.plan import Library

LOOKS = "looks"


class ReadGuide(Tool):
    """Read before restyling (looks) or adding chart, three, matter, phaser, sprites or zzfx."""

    name = "read_guide"

    topic: str

    def run(self, workspace: Workspace, model: Model) -> str:
        topic = self.topic.strip().lower()
        if topic == LOOKS and offers_looks(workspace.settings):
            return "\n".join(map(module, ("look_change", "looks", "look_in_use")))
        if topic == LOOKS:
            return "This site offers no other looks. Make the change in the page's own styles."
        if topic not in list(Library):
            raise ToolError(f"The topics are: {', '.join([LOOKS, *Library])}.")
        if not is_installed():
            return "That is not installed here. Do without it."
        return module(f"library_{topic}")
