"""The five steps in which a story is built, and what each still lacks."""

from collections.abc import Iterator

from services.agent_worker.stories.parts import (
    PLOT_TYPES,
    Act,
    Entity,
    Part,
    Parts,
    Plot,
    Relationship,
    Root,
    Scene,
    of_kind,
    root_of,
    scenes_in,
)

STEPS: dict[str, tuple[type[Part], ...]] = {
    "story root": (Root,),
    "entities": (Entity, Relationship),
    "plots": (Plot,),
    "acts": (Act,),
    "scenes": (Scene,),
}


def open_step(parts: Parts) -> tuple[int, list[str]] | None:
    """The number of the first step that is unfinished, and what it lacks. None once all is done."""
    for number, kinds in enumerate(STEPS.values(), 1):
        if missing := [gap for kind in kinds for gap in _gaps(parts, kind)]:
            return number, missing
    return None


def in_words(number: int, missing: list[str]) -> str:
    return f"Step {number} ({list(STEPS)[number - 1]}) lacks: {'; '.join(missing)}."


def refusal_to_add(parts: Parts, kind: type[Part]) -> str | None:
    wanted = next((n for n, kinds in enumerate(STEPS.values(), 1) if kind in kinds), 0)
    step = open_step(parts)
    return in_words(*step) if step and step[0] < wanted else None


def _gaps(parts: Parts, kind: type[Part]) -> Iterator[str]:
    found = {Root.kind: root_of(parts)} if kind is Root else of_kind(parts, kind)
    if kind is Entity and all(e.type != "character" for e in of_kind(parts, Entity).values()):
        yield "a character"
    elif kind is Plot:
        yield from (f"the {type_} plot" for type_ in PLOT_TYPES if plot_id(type_) not in found)
    elif kind is Scene:
        yield from (f"a scene in {act}" for act in of_kind(parts, Act) if not scenes_in(parts, act))
    elif not found:
        yield f"at least one {kind.kind}"
    for id_, part in found.items():
        if unfilled := part.unfilled():
            yield f"{', '.join(unfilled)} of {id_}"


def plot_id(type_: str) -> str:
    return f"{type_}-plot"
