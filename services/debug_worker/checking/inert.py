"""Controls that have a listener and change nothing, and games that never move.

Ordinary play leaves a few suspects. One routine is then rehearsed with and without each of them
(`probe/rehearsal.js`), which tells a control's effect from what the page does by itself.
"""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from services.debug_worker.checking.player import Player
from services.debug_worker.checking.seen import Control, Played, Watched
from shared.site.findings import Finding, Severity

MAX_SUSPECTS = 6
# On a page with more kinds of control, one may well need a state that play did not reach.
MAX_KINDS_ON_A_SIMPLE_PAGE = 10
ARROWS, STEERING = "arrows", "steering"
FIELDS = ("range", "select", "number", "checkbox", "text", "search", "textarea")
TYPED = ("text", "textarea", "password", "number", "tel")
_STEERING_KEY = re.compile(r"Arrow(Left|Up)|[\"']Space[\"']|keyCode|onDirection|Kit\.held")

NO_EFFECT = (
    "These have a listener, but nothing that a visitor could see or hear changes, in any state "
    "that was tried: {}. Check that the handler gets past its conditions, and then renders the "
    "new state to an element that is on show, with classes that a CSS rule styles."
)
MAYBE_NO_EFFECT = (
    "Nothing was seen to come of using these: {}. That is right if they need a state that play "
    "did not reach. Otherwise the handler returns early, or never renders what it changed."
)
NOT_STEERED = (
    "The game goes exactly the same way with and without {}. Check that the handlers set what "
    "the update step reads, with the same names and types."
)
FROZEN = (
    "After Start the game never moves, by itself or for any input. Check that Start sets the "
    "running flag and starts the loop, that the loop schedules its next frame and draws, and "
    "that its time step is not 0 or NaN."
)


class Rehearsal(BaseModel):
    # What could be noticed after each step, to be handed back for comparing.
    trace: list[Any] = []
    # How often each control was used, by its key.
    uses: dict[str, int] = {}
    differs: bool = False
    # Controls that changed the document, whether or not that showed.
    wrote: list[str] = []
    started: bool = False
    # The page changed while it was left alone.
    moved: bool = False
    # Anything changed once Start had been pressed and given a moment.
    changed_in_play: bool = False
    # As `changed_in_play`, of its canvases alone.
    picture_changed: bool = False
    # A loop kept drawing in play.
    redraws: bool = False
    # By its controls or its loop, it is the kind of page that moves after Start.
    expects_motion: bool = False
    arrows: int = 0
    has_board: bool = False
    # False if the page could not be compared, and nothing follows from the rest.
    finished: bool = False


class Inquiry:
    def __init__(self, player: Player, played: Played) -> None:
        self._player, self._played = player, played
        self._watched = {key: (c, c.watched) for key, c in player.by_key.items() if c.watched}
        self._working = {seen.group for _, seen in self._watched.values() if seen.noticed}
        self._arrows_steer = False
        has_canvas = any(look.canvases for look in played.phone)
        starts = any(control.role == "start" for control, _ in self._watched.values())
        self._may_be_a_game = (has_canvas and starts) or len(played.directions) > 2
        self._may_be_a_game |= has_canvas and len(played.directions) > 1
        suspects = [key for key, each in self._watched.items() if self._is_suspect(*each)]
        one_of_each = {self._watched[key][1].group: key for key in reversed(suspects)}
        self._suspects = [key for key in suspects if key in one_of_each.values()][:MAX_SUSPECTS]

    async def findings(self) -> list[Finding]:
        doubts = [*([ARROWS, STEERING] if self._may_be_a_game else []), *self._suspects]
        if not doubts:
            return []
        # Most doubts end in a short routine.
        for thorough in (False, True):
            base = await self._rehearse(thorough)
            if not base.finished:
                return []
            doubts = [each for each in doubts if await self._is_idle(each, base, thorough)]
            if not doubts:
                break
        # A clock may run beside a loop that draws the same picture for ever.
        is_still = not base.changed_in_play or (base.redraws and not base.picture_changed)
        if STEERING in doubts and base.started and base.has_board and is_still:
            # With more that works, the game may be played beside its canvas.
            working = [c for c, seen in self._watched.values() if seen.noticed and c.role == "play"]
            if base.expects_motion and len(working) <= 2:
                return [Finding(code="FROZEN_GAME", severity=Severity.BROKEN, message=FROZEN)]
        if unsteered := self._unsteered(doubts, base):
            return [unsteered]
        idle = [key for key in self._suspects if key in doubts]
        is_lively = base.changed_in_play or base.moved or len(idle) < len(self._suspects)
        all_dead = not self._working and not is_lively
        sure = [key for key in idle if self._is_sure(key, base, all_dead=all_dead)]
        sure = [key for key in sure if key in base.wrote or not self._has_an_excuse(key, idle)]
        if not sure:
            sure = await self._unrendered([key for key in self._suspects if key not in idle])
        if sure:
            return [self._listing(Severity.BROKEN, NO_EFFECT, sure)]
        idle = [key for key in idle if base.uses.get(key) and not self._watched[key][1].locked]
        return [self._listing(Severity.HINT, MAYBE_NO_EFFECT, idle)] if idle else []

    def _is_suspect(self, control: Control, seen: Watched) -> bool:
        if seen.noticed or seen.group in self._working or not control.wired:
            return False
        if seen.only_chosen or seen.wants_more or (seen.is_arrow and self._may_be_a_game):
            return False
        if control.role == "field" or seen.kind in ("checkbox", "radio"):
            # Any other field is read when a button is pressed.
            return seen.listens and seen.kind in FIELDS
        return control.is_button or seen.listens

    async def _rehearse(self, thorough: bool, **variation: Any) -> Rehearsal:
        said = await self._player.rehearse(suspects=self._suspects, thorough=thorough, **variation)
        try:
            return Rehearsal.model_validate_json(said or "{}")
        except ValidationError:
            return Rehearsal()

    async def _is_idle(self, what: str, base: Rehearsal, thorough: bool) -> bool:
        if self._player.cut_short or (what == ARROWS and not base.arrows):
            return False
        if what == STEERING and (self._arrows_steer or not (base.has_board or base.arrows)):
            return False
        if what not in (ARROWS, STEERING) and not base.uses.get(what):
            return True
        without = await self._rehearse(thorough, vary=what, against=base.trace)
        self._arrows_steer |= what == ARROWS and without.differs
        return without.finished and not without.differs

    def _unsteered(self, doubts: list[str], base: Rehearsal) -> Finding | None:
        if ARROWS in doubts and base.arrows > 1:
            # Arrows that turn pages, or a sketch's pen, may have had nothing to act on.
            what, sure = "its direction buttons", base.arrows > 2 or base.started
        elif STEERING in doubts and base.started and self._played.phone[-1].hears_keys:
            # Taps at random may all miss their mark.
            what, sure = "taps and keys", bool(_STEERING_KEY.search(self._played.source.code))
        else:
            return None
        severity = Severity.BROKEN if sure else Severity.HINT
        return Finding(code="NOT_STEERED", severity=severity, message=NOT_STEERED.format(what))

    def _is_sure(self, key: str, base: Rehearsal, *, all_dead: bool) -> bool:
        control, seen = self._watched[key]
        if seen.locked or any(each.role == "keypad" for each in self._played.controls):
            return False
        if base.uses.get(key, 0) < 2:
            # Such as Play again, which the routine does not get as far as.
            return seen.uses > 2 and not seen.stirred and control.role in ("start", "restart")
        if all_dead and (control.is_button or (control.role == "field" and not seen.stores)):
            return True
        if base.has_board and not base.picture_changed and control.role != "start":
            # Such as Clear or Undo, beside a canvas that the routine did not manage to draw on.
            return False
        if key in base.wrote:
            return not seen.stores or control.is_button
        kinds = {other.group for _, other in self._watched.values()}
        if len(kinds) > MAX_KINDS_ON_A_SIMPLE_PAGE or seen.stores:
            return False
        if not control.is_button:
            # A game's setting may matter only later, and a filter may have had nothing to filter.
            return seen.kind in ("range", "number") and not base.started
        if control.role in ("stop", "restart"):
            # "Clear finished" may have had nothing to clear. A bare "Clear" has had something.
            return len(re.findall(r"\w+", control.label)) <= 1 and bool(self._working)
        plays = [c for c, each in self._watched.values() if c.role == "play" and not each.is_arrow]
        # A game's second action may have to be earned.
        return control.role == "start" or not self._may_be_a_game or len(plays) <= 2

    def _has_an_excuse(self, key: str, idle: list[str]) -> bool:
        """A sound control of this kind would have done nothing either."""
        control, seen = self._watched[key]
        fields = [each for other, each in self._watched.values() if other.role == "field"]
        # It waits for the right answer, which the Tester does not know.
        if seen.kind == "text" or (seen.compares and any(f.kind in TYPED for f in fields)):
            return True
        if control.role != "play":
            return False
        # "Calculate", where the fields have done so already.
        is_redundant = any(field.noticed for field in fields)
        # One of several modes, whose effect comes later, and only if it was chosen last.
        is_a_mode = not seen.stirred and len(idle) < len(self._suspects)
        return is_redundant or is_a_mode or (seen.has_threshold and bool(self._working))

    async def _unrendered(self, keys: list[str]) -> list[str]:
        """Buttons that show nothing themselves, though what they count shows at a later step.

        One that sets or toggles a mode is sound, and two presses of it are the same as one or none.
        """
        silent = [
            key
            for key in keys
            for control, seen in [self._watched[key]]
            if control.is_button and control.role == "play" and seen.uses > 3
            if not (seen.stirred or seen.locked or self._may_be_a_game)
        ]
        if not silent or any(each.role == "keypad" for each in self._played.controls):
            return []
        once, found = await self._rehearse(True), []
        # A difference shows nothing on a page that never goes the same way twice.
        if once.moved or (await self._rehearse(True)).trace != once.trace:
            return []
        for key in silent:
            twice = await self._rehearse(True, vary=key, times=2)
            never = await self._rehearse(True, vary=key)
            finished = once.finished and twice.finished and never.finished
            if finished and twice.trace not in (once.trace, never.trace):
                found.append(key)
        return found

    def _listing(self, severity: Severity, message: str, keys: list[str]) -> Finding:
        labels = tuple(dict.fromkeys(self._watched[key][0].label for key in keys))
        message = message.format(", ".join(f"“{label}”" for label in labels))
        return Finding(code="INERT_CONTROL", severity=severity, message=message, controls=labels)
