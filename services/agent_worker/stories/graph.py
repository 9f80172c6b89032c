"""Check branching fiction by playing every way through it, and find a way to each ending."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from services.agent_worker.stories import fiction
from services.agent_worker.stories.fiction import GAME_ID, Branch, Game, Passage, Variable
from services.agent_worker.stories.parts import Parts, of_kind
from shared.site.acceptance import Route

# A counter in a loop makes situations without end. The shortest ways come first.
MAX_SITUATIONS = 20_000
# The Tester follows a route to each ending, in one visit.
MAX_ENDINGS, MAX_ROUTE = 20, 60


class Situation(NamedTuple):
    scene: str
    # Of the variables that some condition reads.
    values: tuple[int, ...]


@dataclass
class Verdict:
    faults: list[str]
    routes: list[Route] = field(default_factory=list)


def game_of(parts: Parts) -> Game:
    return of_kind(parts, Game).get(GAME_ID, Game())


def check(parts: Parts) -> Verdict:
    if faults := list(dict.fromkeys(_faults_on_paper(parts))):
        return Verdict(faults)
    return _Play(parts).verdict()


def _faults_on_paper(parts: Parts) -> Iterator[str]:
    game, scenes, branches = game_of(parts), of_kind(parts, Passage), of_kind(parts, Branch)
    if unfilled := game.unfilled():
        yield f"the game has no {', '.join(unfilled)}"
    if game.start and game.start not in scenes:
        yield f"the start, {game.start}, is not a scene"
    known = {variable.name for variable in of_kind(parts, Variable).values()}
    for id_, targets, conditions, modifiers in _mentions(parts):
        names = {*_read_by(conditions), *(fiction.modifier_in(m).variable for m in modifiers)}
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
    for id_ in branches:
        if _leads_to_itself(branches, id_):
            yield f"the branch {id_} can lead back to itself"
    endings = sum(scene.ending for scene in scenes.values())
    if not 0 < endings <= MAX_ENDINGS:
        yield f"the game has {endings} endings, and needs 1 to {MAX_ENDINGS}"


def _mentions(parts: Parts) -> Iterator[tuple[str, list[str], list[str], list[str]]]:
    """Each scene's and branch's id, where it leads, its conditions and its modifiers."""
    for id_, scene in of_kind(parts, Passage).items():
        choices = scene.choices
        modifiers = [*scene.modifiers, *(each for choice in choices for each in choice.modifiers)]
        yield id_, [c.to for c in choices], [c.condition for c in choices], modifiers
    for id_, branch in of_kind(parts, Branch).items():
        yield id_, [branch.then, branch.otherwise], [branch.condition], []


def _read_by(conditions: list[str]) -> set[str]:
    return {
        term.variable for text in conditions for terms in fiction.tests_in(text) for term in terms
    }


def _leads_to_itself(branches: dict[str, Branch], first: str) -> bool:
    reached = [first]
    for id_ in reached:
        targets = (branches[id_].then, branches[id_].otherwise)
        if first in targets:
            return True
        reached += [target for target in targets if target in branches and target not in reached]
    return False


class _Play:
    def __init__(self, parts: Parts) -> None:
        self._scenes, self._branches = of_kind(parts, Passage), of_kind(parts, Branch)
        self._tests_in, self._modifier_in = cache(fiction.tests_in), cache(fiction.modifier_in)
        read = _read_by([text for _, _, conditions, _ in _mentions(parts) for text in conditions])
        initial = {v.name: v.initial for v in of_kind(parts, Variable).values() if v.name in read}
        self._names = list(initial)
        self._start = self._enter(game_of(parts).start, initial)
        # How each situation was first reached: from which, and by which choice.
        self._way: dict[Situation, tuple[Situation, int] | None] = {self._start: None}
        self._before: dict[Situation, list[Situation]] = defaultdict(list)

    def verdict(self) -> Verdict:
        unplayed = self._explore()
        endings: dict[str, Situation] = {}
        for situation in self._way:
            if self._scenes[situation.scene].ending:
                endings.setdefault(situation.scene, situation)
        reached = {situation.scene for situation in self._way}
        faults = [f"no way was found to reach {id_}" for id_ in self._scenes if id_ not in reached]
        if stuck := self._first_without_an_ending(unplayed):
            values = ", ".join(f"{n} = {v}" for n, v in zip(self._names, stuck.values, strict=True))
            when = f" when {values}" if values else ""
            faults.append(f"{stuck.scene} is a dead end{when}: no ending can be reached from there")
        routes = [Route(ending=id_, choices=self._route_to(at)) for id_, at in endings.items()]
        faults += [
            f"{route.ending} takes more than {MAX_ROUTE} choices to reach"
            for route in routes
            if len(route.choices) > MAX_ROUTE
        ]
        return Verdict(faults, routes)

    def _explore(self) -> list[Situation]:
        """Returns the situations that there was no room to play on from."""
        waiting = deque([self._start])
        while waiting and len(self._way) < MAX_SITUATIONS:
            here = waiting.popleft()
            values = dict(zip(self._names, here.values, strict=True))
            for number, choice in enumerate(self._scenes[here.scene].choices, 1):
                if fiction.holds(self._tests_in(choice.condition), values):
                    there = self._enter(choice.to, self._modify(values, choice.modifiers))
                    self._before[there].append(here)
                    if there not in self._way:
                        self._way[there] = here, number
                        waiting.append(there)
        return list(waiting)

    def _enter(self, target: str, values: dict[str, int]) -> Situation:
        while branch := self._branches.get(target):
            taken = fiction.holds(self._tests_in(branch.condition), values)
            target = branch.then if taken else branch.otherwise
        values = self._modify(values, self._scenes[target].modifiers)
        return Situation(target, tuple(values.values()))

    def _modify(self, values: dict[str, int], modifiers: list[str]) -> dict[str, int]:
        values = dict(values)
        for term in map(self._modifier_in, modifiers):
            if term.variable in values:
                values[term.variable] = fiction.modified(values[term.variable], term)
        return values

    def _first_without_an_ending(self, unplayed: list[Situation]) -> Situation | None:
        hopeful = [*unplayed, *(at for at in self._way if self._scenes[at.scene].ending)]
        seen = set(hopeful)
        for situation in hopeful:
            earlier = set(self._before[situation]) - seen
            seen |= earlier
            hopeful += earlier
        stuck = [situation for situation in self._way if situation not in seen]
        # Where the player is left with no choice at all is the place to mend.
        left = {here for before in self._before.values() for here in before}
        return min(stuck, key=lambda situation: situation in left, default=None)

    def _route_to(self, situation: Situation) -> list[int]:
        choices: list[int] = []
        while step := self._way[situation]:
            situation, number = step
            choices.insert(0, number)
        return choices
