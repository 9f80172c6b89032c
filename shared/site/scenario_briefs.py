"""What a model that writes, changes or repairs a page is told of its scenarios."""

from collections.abc import Sequence

from shared.site.acceptance import steps_in
from shared.site.plan import Plan, Share

_LABELS = (
    "A browser will follow each of these on a fresh page. Give controls these very labels, and "
    "put each value that it `shows` beside a caption with its name, or in an element with that id."
)
_STATE = (
    "`set` and `is` reach the page's state, which has to have these very fields and shapes. "
    "Start is pressed first. Keep no second copy of them, and make the rules read them afresh. "
)
_EXPOSE = (
    "Expose them on one line, as in `Kit.expose?.(() => ({level, lives}), (s) => "
    "{ ({level, lives} = s); draw(); });`. The second function assigns each field that is not a "
    "const, and redraws. It starts and resets nothing."
)
_ROOM = (
    "A room's state is exposed already. `player 1 does NAME VALUE` runs that action for the "
    'first seat, and "@1" is that player\'s id.'
)
_CELLS = "`cell N of ID` is the Nth child of the element with that id."


def read_state(written: object) -> str:
    """The Architect's description of the state: a list of lines, or a field for each, or text."""
    if isinstance(written, dict):
        written = [f"{name}: {about}" for name, about in written.items()]
    lines = written if isinstance(written, list) else [written]
    described = (" ".join(line.split())[:400] for line in lines[:20] if isinstance(line, str))
    return "\n".join(f"- {line}" for line in described if line)


def for_the_builder(plan: Plan) -> str:
    return for_the_model(plan.acceptance, plan.state, is_room=Share.ROOM in plan.shares)


def numbered(scenarios: Sequence[str]) -> str:
    return "\n".join(f"{number}. {scenario}" for number, scenario in enumerate(scenarios, 1))


def for_the_model(scenarios: Sequence[str], state: str = "", *, is_room: bool = False) -> str:
    """A section for the prompt of whoever writes or repairs the page."""
    steps = [step for scenario in scenarios for step in steps_in(scenario)]
    lines = [_LABELS, numbered(scenarios)]
    if any(step.verb == "cell" for step in steps):
        lines.append(_CELLS)
    if any(step.uses_state for step in steps):
        lines += [_STATE + (_ROOM if is_room else _EXPOSE), state]
    return "<acceptance>\n" + "\n".join(lines).strip() + "\n</acceptance>\n" if scenarios else ""
