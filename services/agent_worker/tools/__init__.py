"""The agent's tools. A mode neither sees nor can run another mode's."""

from services.agent_worker.tools import fiction, reading, steering, story, web, writing
from services.agent_worker.tools.base import Tool
from shared.jobs.model import Intent

TOOLS: tuple[type[Tool], ...] = (
    reading.ListFiles,
    reading.FileExists,
    reading.SearchFiles,
    reading.ReadFile,
    writing.EditFile,
    writing.WriteFile,
    writing.DeleteFile,
    writing.MoveFile,
    writing.UpdatePage,
    reading.GetRepoStatus,
    reading.GitLog,
    steering.CommitChanges,
    steering.DiscardDraft,
    steering.UndoChange,
    steering.SetModel,
    web.WebSearch,
    web.DeepResearch,
    steering.HandOver,
    story.SaveParts,
    story.ReadPart,
    story.ListParts,
    story.DeleteParts,
    story.Illustrate,
    story.FinishStory,
    fiction.SaveGame,
    fiction.RemoveFromGame,
    fiction.ReadScene,
    fiction.PreviewGame,
)


def tools_for(mode: Intent, *, routed_surely: bool = False) -> dict[str, type[Tool]]:
    """What is plainly small talk needs none."""
    if mode is Intent.CHAT and routed_surely:
        return {}
    return {tool.name: tool for tool in TOOLS if mode in tool.modes}
