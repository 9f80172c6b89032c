"""Check branching fiction, first statically and then by playing it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from services.agent_worker.stories import fiction
from services.agent_worker.stories.fiction import (
    Branch,
    Passage,
    Variable,
    game_of,
    hops_to,
    mentions,
    read_by,
)
from services.agent_worker.stories.parts import Parts, of_kind
from services.agent_worker.stories.play import Play
from shared.messages import ENGLISH, say, speaking
from shared.site.acceptance import Route

# The Tester follows a route to each ending, in one visit.
MAX_ENDINGS, MAX_ROUTE = 20, 60


@dataclass
class Verdict:
    faults: list[str]
    routes: list[Route] = field(default_factory=list)


def check(parts: Parts) -> Verdict:
    if faults := list(dict.fromkeys(_static_faults(parts))):
        return Verdict(faults)
    play = Play(parts)
    return Verdict(list(_faults_in_play(play)), play.routes)


def faults_for_a_model(parts: Parts) -> list[str]:
    with speaking(ENGLISH):
        return check(parts).faults


def _faults_in_play(play: Play) -> Iterator[str]:
    if play.unreached and play.gave_up:
        yield say("game_fault.too_intricate")
    else:
        yield from (say("game_fault.unreached", part=id_) for id_ in play.unreached)
    if stuck := play.dead_end():
        values = ", ".join(f"{name} = {value}" for name, value in play.values_at(stuck).items())
        yield say(
            "game_fault.stuck_when" if values else "game_fault.stuck",
            scene=stuck.scene,
            values=values,
        )
    for route in play.routes:
        if len(route.choices) > MAX_ROUTE:
            yield say("game_fault.too_long", ending=route.ending, limit=MAX_ROUTE)


def _static_faults(parts: Parts) -> Iterator[str]:
    game, scenes, branches = game_of(parts), of_kind(parts, Passage), of_kind(parts, Branch)
    if unfilled := game.unfilled():
        yield say("game_fault.unfilled", fields=", ".join(unfilled))
    if game.start and game.start not in scenes:
        yield say("game_fault.bad_start", start=game.start)
    known = {variable.name for variable in of_kind(parts, Variable).values()}
    for id_, targets, conditions, modifiers in mentions(parts):
        names = {*read_by(conditions), *(fiction.modifier_in(m).variable for m in modifiers)}
        yield from (
            say("game_fault.unknown_variable", part=id_, name=name)
            for name in sorted(names - known)
        )
        for target in targets:
            if target not in scenes and target not in branches:
                yield say(
                    "game_fault.unknown_target" if target else "game_fault.no_target",
                    part=id_,
                    target=target,
                )
    for id_, scene in scenes.items():
        if not scene.text:
            yield say("game_fault.no_text", scene=id_)
        if scene.ending and scene.choices:
            yield say("game_fault.ending_with_choices", scene=id_)
        if not (scene.ending or scene.choices):
            yield say("game_fault.no_choices", scene=id_)
    can_end = hops_to(parts, [id_ for id_, scene in scenes.items() if scene.ending])
    for id_ in (id_ for id_, scene in scenes.items() if scene.choices and id_ not in can_end):
        yield say("game_fault.no_way_to_end", scene=id_)
    for id_ in branches:
        if _leads_to_itself(branches, id_):
            yield say("game_fault.loop", branch=id_)
    endings = sum(scene.ending for scene in scenes.values())
    if not 0 < endings <= MAX_ENDINGS:
        yield say("game_fault.endings", count=endings, limit=MAX_ENDINGS)


def _leads_to_itself(branches: dict[str, Branch], first: str) -> bool:
    waiting, reached = [first], set[str]()
    while waiting and first not in reached:
        branch = branches[waiting.pop()]
        new = {id_ for id_ in (branch.then, branch.otherwise) if id_ in branches} - reached
        reached |= new
        waiting += new
    return first in reached
