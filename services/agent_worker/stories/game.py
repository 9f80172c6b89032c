"""A turn of making branching fiction. A valid game becomes a draft that can be played."""

from services.agent_worker import claims
from services.agent_worker.outcomes import answered
from services.agent_worker.stories import graph, outline, pages, store, turn
from services.agent_worker.stories.fiction import Passage, game_of
from services.agent_worker.stories.parts import of_kind
from services.agent_worker.stories.story_workspace import StoryWorkspace
from services.agent_worker.stories.wording import wording_for
from services.agent_worker.tools import tools_for
from services.agent_worker.tools.game import game_as_text
from shared.commands import Command
from shared.jobs.model import Intent
from shared.jobs.run import Outcome, StageFailed
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.messages import is_singular, say
from shared.prompts import section

FAULTS_SHOWN = 5


def make_game(workspace: StoryWorkspace, model: Model) -> Outcome:
    work = workspace.run.work
    publishes = work.understanding.action is Command.PUBLISH
    if not work.story.rendered and (settled := turn.settle_draft(workspace)):
        return settled
    # `rendered` is set if the Tester or the publisher sent the job back.
    if not (work.story.rendered or publishes):
        work.draft.said = _converse(workspace, model)
        work.understanding.hold = True

    verdict = graph.check(workspace.parts)
    wants_a_page = (
        workspace.changed or work.story.rendered or publishes or workspace.next == "publish"
    )
    if wants_a_page:
        turn.withdraw_drafts(workspace, replaced=not verdict.faults)
    if wants_a_page and not verdict.faults:
        wording = wording_for(game_of(workspace.parts).language)
        outcome = pages.draft_game(workspace, verdict.routes, wording)
    else:
        outcome = answered(_reply(workspace, verdict))
    workspace.story.parts = workspace.parts
    return turn.with_saving(workspace, outcome)


def _converse(workspace: StoryWorkspace, model: Model) -> str:
    run, room = workspace.run, workspace.context_tokens // 2
    story = store.load(run.jobs.engine, Intent.COWRITE, run.job.place).parts
    context = (
        section("story", outline.outline(story, prose=outline.prose_share(room, story)))
        if story
        else ""
    )
    context += section(
        "game", game_as_text(workspace.parts, outline.prose_share(room, workspace.parts))
    )
    context += section(
        "check", "\n".join(graph.faults_for_a_model(workspace.parts)) or "No faults."
    )
    loop = turn.loop_for(workspace, model, tools_for(Intent.GAME), context)
    try:
        ending = loop.run()
        if (
            workspace.changed
            and not ending.limit
            and (faults := graph.faults_for_a_model(workspace.parts))
        ):
            loop.tell(f"The game cannot be played yet. Mend this: {'; '.join(faults)}")
            ending = loop.run()
    except ModelError as error:
        if not workspace.changed:
            raise StageFailed(say("game.failed", error=error)) from error
        return say("game.failed_partway", error=error)
    return claims.with_true_links(workspace, turn.last_words(loop, ending))


def _reply(workspace: StoryWorkspace, verdict: graph.Verdict) -> str:
    scenes = len(of_kind(workspace.parts, Passage))
    if workspace.changed:
        status = say(
            "game.saved_scene" if is_singular(scenes) else "game.saved_scenes", count=scenes
        )
    else:
        status = say("game.unchanged")
    lines = [f"{workspace.run.work.draft.said or ''}\n", status]
    if verdict.faults and (
        workspace.parts or workspace.run.work.understanding.action is Command.PUBLISH
    ):
        lines[-1] += f" {say('game.unplayable')}"
        lines += [f"• {fault}" for fault in verdict.faults[:FAULTS_SHOWN]]
        if (more := len(verdict.faults) - FAULTS_SHOWN) > 0:
            lines.append(say("list.more", count=more))
    return "\n".join(lines).strip()
