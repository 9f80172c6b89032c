"""Take the views of a page that a model is shown. It judges nothing."""

import contextlib
import io
import math
from collections.abc import Sequence

from PIL import Image

from services.debug_worker.checking.network import SITE
from services.debug_worker.checking.player import Player
from services.debug_worker.checking.scenarios import Follower
from services.debug_worker.checking.tab import ProbeFailed, Tab
from shared.site.paths import link
from shared.site.views import View

# Each is a tenth of a second: long enough for a game to move, and too short to lose it.
MOMENTS_OF_PLAY = 6
MAX_LOWER_SCREENS = 3
# A page that overflows by less than this part of a screen has nothing new below.
WORTH_SCROLLING = 0.15
MAX_TEXT = 3_000
# In pixels. Text of a phone's usual size can still be read.
PHONE_HEIGHT, LOWER_HEIGHT, DESKTOP_HEIGHT = 760, 640, 480
GAP = 12


class Photographer(Player):
    def __init__(self, tab: Tab, path: str) -> None:
        super().__init__(tab, link(SITE, path))
        self.views: list[View] = []
        self._lines: set[str] = set()

    async def take_views(self, scenario: str) -> None:
        # A page can break what these scripts rely on. The views until then still serve.
        with contextlib.suppress(ProbeFailed):
            await self._visit_afresh()
            await self._take("a phone, as the page opens", PHONE_HEIGHT)
            await self._move("start")
            for _ in range(MOMENTS_OF_PLAY):
                await self._move("act")
            await self._move("resume")
            await self._move("pose")
            await self._take("a phone, after a moment of random use", PHONE_HEIGHT)
            await self._take_lower_screens()
            if scenario:
                # Random use seldom fills a list, or reaches the end of a game.
                await Follower(self).follow(scenario)
                await self._move("settle")
                await self._take("a phone, at the end of the last scenario", PHONE_HEIGHT)
            # Playwright crops a screenshot to the size that it knows of.
            await self._tab.page.set_viewport_size({"width": 1280, "height": 800})
            await self._tab.become_desktop()
            self._state["mouse"] = True
            await self._visit_afresh()
            await self._move("start")
            await self._move("pose")
            await self._take("a desktop, after any Start button", DESKTOP_HEIGHT)

    async def _take(self, label: str, height: int) -> None:
        jpeg = _side_by_side([await self._shoot()], height)
        text = await self._new_text()
        if text or all(jpeg != view.jpeg for view in self.views):
            self.views.append(View(label, jpeg, text))

    async def _take_lower_screens(self) -> None:
        """Evenly spaced down to the end, as one picture."""
        below = await self._tab.ask("document.documentElement.scrollHeight / innerHeight - 1")
        if not isinstance(below, int | float) or below < WORTH_SCROLLING:
            return
        # This also brings out whatever appears only as it is scrolled to.
        await self._move("scroll")
        count, shots = min(math.ceil(below), MAX_LOWER_SCREENS), []
        for number in range(1, count + 1):
            top = f"innerHeight * {below * number / count}"
            await self._tab.ask(f"window.scrollTo({{ top: {top}, behavior: 'instant' }})")
            await self._move("settle")
            shots.append(await self._shoot())
        label = f"a phone, lower down, left to right: {count} of {math.ceil(below)} more screens"
        self.views.append(View(label, _side_by_side(shots, LOWER_HEIGHT), await self._new_text()))

    async def _shoot(self) -> bytes:
        # Animations are run to their end, or text that is fading in would be taken for faint.
        page = self._tab.page
        return await page.screenshot(
            type="jpeg", quality=90, caret="initial", animations="disabled"
        )

    async def _new_text(self) -> str:
        shown = await self._tab.ask(f"document.body?.innerText.slice(0, {10 * MAX_TEXT})")
        # A page can produce lone surrogates and NUL, which PostgreSQL refuses.
        storable = str(shown or "").encode(errors="replace").decode().replace("\0", "")
        lines = (" ".join(line.split()) for line in storable.splitlines())
        new = [line for line in lines if line and line not in self._lines]
        self._lines.update(new)
        text = "\n".join(new)
        return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}\n[The page goes on.]"


def _side_by_side(shots: Sequence[bytes], height: int) -> bytes:
    screens = [Image.open(io.BytesIO(shot)) for shot in shots]
    width = round(screens[0].width * height / screens[0].height)
    sheet = Image.new("RGB", (len(screens) * (width + GAP) - GAP, height), "grey")
    for number, screen in enumerate(screens):
        small = screen.resize((width, height), Image.Resampling.LANCZOS)
        sheet.paste(small, (number * (width + GAP), 0))
    jpeg = io.BytesIO()
    sheet.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()
