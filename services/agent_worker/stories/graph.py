"""Check branching fiction by playing every way through it, and find a way to each ending."""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from services.agent_worker.stories import fiction
from services.agent_worker.stories.fiction import GAME_ID, Branch, Game, Passage, Variable
from services.agent_worker.stories.parts import Parts, of_kind
from shared.site.acceptance import Route

# Many variables, or a counter in a loop, make situations without end. The nearest are played
# first, and then a smaller search heads for each scene that they have not reached.
MAX_SITUATIONS, MAX_WHEN_HEADING, MAX_HEADINGS_IN_VAIN = 20_000, 2_000, 3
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
    can_end = _hops_to(parts, [id_ for id_, scene in scenes.items() if scene.ending])
    for id_ in (id_ for id_, scene in scenes.items() if scene.choices and id_ not in can_end):
        yield f"{id_} is a dead end: none of its choices leads on to an ending"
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


def _hops_to(parts: Parts, goals: list[str]) -> dict[str, int]:
    """How far each scene and branch is from the nearest goal, if every condition held."""
    sources = defaultdict(list)
    for id_, targets, _, _ in _mentions(parts):
        for target in targets:
            sources[target].append(id_)
    hops, reached = dict.fromkeys(goals, 0), list(goals)
    for id_ in reached:
        for source in sources[id_]:
            if source not in hops:
                hops[source] = hops[id_] + 1
                reached.append(source)
    return hops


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
        self._parts, self._played = parts, set[Situation]()
        self._scenes, self._branches = of_kind(parts, Passage), of_kind(parts, Branch)
        self._tests_in, self._modifier_in = cache(fiction.tests_in), cache(fiction.modifier_in)
        read = _read_by([text for _, _, conditions, _ in _mentions(parts) for text in conditions])
        initial = {v.name: v.initial for v in of_kind(parts, Variable).values() if v.name in read}
        self._names = list(initial)
        self._start = self._enter(game_of(parts).start, initial)
        # Into each scene and branch: a condition, the outcome that leads there, and any branch.
        self._doors: dict[str, list[tuple[str, bool, str | None]]] = defaultdict(list)
        for choice in (choice for scene in self._scenes.values() for choice in scene.choices):
            self._doors[choice.to].append((choice.condition, True, None))
        for id_, branch in self._branches.items():
            self._doors[branch.then].append((branch.condition, True, id_))
            self._doors[branch.otherwise].append((branch.condition, False, id_))
        # How each situation was first reached: from which, and by which choice.
        self._way: dict[Situation, tuple[Situation, int] | None] = {self._start: None}
        self._before: dict[Situation, list[Situation]] = defaultdict(list)

    def verdict(self) -> Verdict:
        self._explore()
        unplayed = [situation for situation in self._way if situation not in self._played]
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

    def _explore(self) -> None:
        waiting = deque([self._start])
        while waiting and len(self._way) < MAX_SITUATIONS:
            waiting += self._play_on(waiting.popleft())
        in_vain = 0
        for goal in self._scenes if waiting else ():
            if in_vain < MAX_HEADINGS_IN_VAIN and all(at.scene != goal for at in self._way):
                in_vain += not self._head_for(goal)

    def _play_on(self, here: Situation) -> list[Situation]:
        """Returns the situations that are new."""
        self._played.add(here)
        values, new = dict(zip(self._names, here.values, strict=True)), []
        for number, choice in enumerate(self._scenes[here.scene].choices, 1):
            if fiction.holds(self._tests_in(choice.condition), values):
                there = self._enter(choice.to, self._modify(values, choice.modifiers))
                self._before[there].append(here)
                if there not in self._way:
                    self._way[there] = here, number
                    new.append(there)
        return new

    def _head_for(self, goal: str) -> bool:
        """Play on from wherever is nearest, both in scenes and in the values that it needs."""
        hops = _hops_to(self._parts, [goal])

        def ranked(situations: list[Situation]) -> Iterator[tuple[float, Situation]]:
            for at in (at for at in situations if at.scene in hops):
                values = dict(zip(self._names, at.values, strict=True))
                yield hops[at.scene] + len(hops) * self._shortfall(goal, values, {}), at

        waiting = sorted(ranked([at for at in self._way if at not in self._played]))
        for _ in range(MAX_WHEN_HEADING):
            new = self._play_on(heapq.heappop(waiting)[1]) if waiting else []
            if any(at.scene == goal for at in new):
                return True
            for each in ranked(new):
                heapq.heappush(waiting, each)
        return False

    def _shortfall(self, target: str, values: dict[str, int], known: dict[str, float]) -> float:
        """How far the values are from opening the last door to `target`."""
        if target not in known:
            ways = []
            for condition, wanted, branch in self._doors[target]:
                gap = fiction.shortfall(self._tests_in(condition), values, wanted=wanted)
                ways.append(gap + (self._shortfall(branch, values, known) if branch else 0))
            known[target] = min(ways, default=math.inf)
        return known[target]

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
