"""Follow a scenario on a fresh page. The steps themselves are in `probe/acceptance.js`."""

from services.debug_worker.checking.player import Player, Unmet
from shared.site.acceptance import steps_in


async def follow(player: Player, scenario: str) -> Unmet | None:
    """Returns the step that failed, if any."""
    await player.begin_scenario()
    for step in steps_in(scenario):
        if instead := await player.take_step(**step.model_dump()):
            message = f"Expected “{scenario}”, but at “{step.words}” {instead}"
            return Unmet(f"{scenario}: {step.words}", message)
    return None
