"""Game mode's tools."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, Field

from services.agent_worker.stories import graph
from services.agent_worker.stories.fiction import (
    GAME_ID,
    Branch,
    Choice,
    Game,
    Passage,
    Variable,
    game_of,
    variable_id,
)
from services.agent_worker.stories.parts import MAX_PARTS, Part, Parts, as_id, of_kind
from services.agent_worker.stories.story_workspace import StoryWorkspace
from services.agent_worker.tools.story import StoryTool
from services.agent_worker.workspace import ToolError
from shared.llm.calls import Model


class GivenVariable(BaseModel, extra="forbid"):
    name: str = Field(max_length=60)
    initial: int | None = None
    label: str | None = None


class GivenScene(BaseModel, extra="forbid"):
    id: str
    title: str | None = None
    text: str | None = None
    modifiers: list[str] | None = None
    choices: list[Choice] | None = None
    ending: bool | None = None


class GivenBranch(BaseModel, extra="forbid"):
    id: str
    condition: str | None = None
    then: str | None = None
    otherwise: str | None = None


class SaveGame(StoryTool):
    """Create or change any of the game. Give only the fields to set; a list of choices or
    modifiers replaces the old one."""

    name = "save_game"
    writes = True

    title: str | None = None
    description: str | None = None
    language: str | None = None
    start: str | None = None
    variables: list[GivenVariable] = Field([], max_length=MAX_PARTS)
    scenes: list[GivenScene] = Field([], max_length=MAX_PARTS)
    branches: list[GivenBranch] = Field([], max_length=MAX_PARTS)

    def use(self, table: StoryWorkspace, model: Model) -> str:
        parts = dict(table.parts)
        _merge(parts, GAME_ID, Game, self)
        for variable in self.variables:
            _merge(parts, variable_id(variable.name), Variable, variable)
        for scene in self.scenes:
            _merge(parts, as_id(scene.id), Passage, scene)
        for branch in self.branches:
            _merge(parts, as_id(branch.id), Branch, branch)
        return _put(table, parts)


def _merge(parts: Parts, id_: str, kind: type[Part], given: BaseModel) -> None:
    old = parts.get(id_)
    if not id_ or (old and not isinstance(old, kind)):
        raise ToolError(f"“{id_}” cannot be the id of a {kind.kind}. Choose another.")
    fields = {k: v for k, v in given if v is not None and k in kind.model_fields}
    # Some models fill in every field of the schema, which must not wipe what is written.
    kept = {*Game.model_fields, "text", *([] if fields.get("ending") else ["choices"])}
    fields = {k: v for k, v in fields.items() if v or k not in kept}
    try:
        parts[id_] = kind.made_of(dict(old or {}) | fields)
    except ToolError as error:
        raise ToolError(f"Nothing was saved. In {id_}, {error}") from None


def _put(table: StoryWorkspace, parts: Parts) -> str:
    table.put(parts)
    faults = graph.faults_for_a_model(parts)
    return f"Saved. Still to mend: {'; '.join(faults)}" if faults else "Saved. The game is sound."


class RemoveFromGame(StoryTool):
    """Remove scenes and branches by id, or variables by name."""

    name = "remove_from_game"
    writes = True

    ids: Annotated[list[str], Field(min_length=1)]

    def use(self, table: StoryWorkspace, model: Model) -> str:
        parts = dict(table.parts)
        for name in self.ids:
            if not (parts.pop(as_id(name), None) or parts.pop(variable_id(name), None)):
                raise ToolError(f"The game has no {name}, so nothing was removed.")
        return _put(table, parts)


class ReadScene(StoryTool):
    """One of the game's scenes in full, if its text is cut in the context."""

    name = "read_scene"

    id: str

    def use(self, table: StoryWorkspace, model: Model) -> str:
        if (scene := of_kind(table.parts, Passage).get(as_id(self.id))) is None:
            raise ToolError(f"The game has no scene {self.id}.")
        return scene.model_dump_json(exclude_defaults=True)


class PreviewGame(StoryTool):
    """Offer the game as it is for publishing. After a change, that happens by itself."""

    name = "preview_game"

    def use(self, table: StoryWorkspace, model: Model) -> str:
        table.next = "publish"
        return "That happens after your reply, if the game is sound."


def game_as_text(parts: Parts, prose: int) -> str:
    """In the shape that `save_game` takes."""
    lines = [f"{name}: {value or '(empty)'}" for name, value in game_of(parts)]
    for label, kind in (("variables", Variable), ("scenes", Passage), ("branches", Branch)):
        found = of_kind(parts, kind)
        lines.append(f"{label}:{'' if found else ' (none)'}")
        for id_, part in found.items():
            fields: dict[str, Any] = {} if kind is Variable else {"id": id_}
            fields |= part.model_dump(exclude_defaults=True)
            if len(fields.get("text", "")) > prose:
                fields["text"] = f"{fields['text'][:prose]} […cut; read_scene has it all]"
            lines.append(json.dumps(fields, ensure_ascii=False))
    return "\n".join(lines)
