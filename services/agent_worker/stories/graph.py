"""Check branching fiction, first on paper and then by playing it."""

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
from shared.site.acceptance import Route

# The Tester follows a route to each ending, in one visit.
MAX_ENDINGS, MAX_ROUTE = 20, 60


@dataclass
class Verdict:
    faults: list[str]
    routes: list[Route] = field(default_factory=list)


def check(parts: Parts) -> Verdict:
    if faults := list(dict.fromkeys(_faults_on_paper(parts))):
        return Verdict(faults)
    play = Play(parts)
    return Verdict(list(_faults_in_play(play)), play.routes)


def _faults_in_play(play: Play) -> Iterator[str]:
    if play.unreached and play.gave_up:
        yield "the game is too intricate to check: use fewer variables, conditions and branches"
    else:
        yield from (f"no way was found to reach {id_}" for id_ in play.unreached)
    if stuck := play.dead_end():
        values = ", ".join(f"{name} = {value}" for name, value in play.values_at(stuck).items())
        when = f" when {values}" if values else ""
        yield f"{stuck.scene} is a dead end{when}: no ending can be reached from there"
    for route in play.routes:
        if len(route.choices) > MAX_ROUTE:
            yield f"{route.ending} takes more than {MAX_ROUTE} choices to reach"


def _faults_on_paper(parts: Parts) -> Iterator[str]:
    game, scenes, branches = game_of(parts), of_kind(parts, Passage), of_kind(parts, Branch)
    if unfilled := game.unfilled():
        yield f"the game has no {', '.join(unfilled)}"
    if game.start and game.start not in scenes:
        yield f"the start, {game.start}, is not a scene"
    known = {variable.name for variable in of_kind(parts, Variable).values()}
    for id_, targets, conditions, modifiers in mentions(parts):
        names = {*read_by(conditions), *(fiction.modifier_in(m).variable for m in modifiers)}
        yield from (f"{id_} uses the unknown variable {name}" for name in sorted(names - known))
        for target in targets:
            if target not in scenes and target not in branches:
                yield f"{id_} leads to {target or 'nowhere'}, which does not exist"
    for id_, scene in scenes.items():
        if not scene.text:
            yield f"{id_} has no text"
        if scene.ending and scene.choices:
            yield f"{id_} is an ending, and yet has choices"
        if not (scene.ending or scene.choices):
            yield f"{id_} is a dead end: it has no choices and is not an ending"
    can_end = hops_to(parts, [id_ for id_, scene in scenes.items() if scene.ending])
    for id_ in (id_ for id_, scene in scenes.items() if scene.choices and id_ not in can_end):
        yield f"{id_} is a dead end: none of its choices leads on to an ending"
    for id_ in branches:
        if _leads_to_itself(branches, id_):
            yield f"the branch {id_} can lead back to itself"
    endings = sum(scene.ending for scene in scenes.values())
    if not 0 < endings <= MAX_ENDINGS:
        yield f"the game has {endings} endings, and needs 1 to {MAX_ENDINGS}"


def _leads_to_itself(branches: dict[str, Branch], first: str) -> bool:
    waiting, reached = [first], set[str]()
    while waiting and first not in reached:
        branch = branches[waiting.pop()]
        new = {id_ for id_ in (branch.then, branch.otherwise) if id_ in branches} - reached
        reached |= new
        waiting += new
    return first in reached
