"""Play a page as several visitors, in frames of one tab, against the kit's in-browser server."""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path

from playwright.async_api import Route

from services.debug_worker.checking.network import HOST
from services.debug_worker.checking.tab import Tab
from shared.site.kit import joined
from shared.site.plan import Share

TABLE = f"https://{HOST}/.table"
SOURCES = ("visitors", "history", "stalls", "table")
# Play is budgeted in work, so only a very heavy page uses this much processor time.
MAX_SECONDS = 40


@cache
def _table() -> str:
    own = (Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in SOURCES)
    script = "\n".join([joined("helpers", "local_server"), *own])
    return (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        # Frames that are transparent are laid out, and not painted.
        "<style>iframe { position: fixed; top: 0; left: 0; border: 0; opacity: 0 }</style>"
        f"<body><script>(() => {{\n{script}\n}})();</script>"
    )


async def play_together(tab: Tab, url: str, shares: Collection[Share]) -> bool:
    """False if the page was too slow. Findings come as the probe's messages."""

    async def serve(route: Route) -> None:
        await route.fulfill(body=_table(), content_type="text/html")

    await tab.page.route(TABLE, serve)
    await tab.admit_guests()
    await tab.load(TABLE)
    options = {"url": url, "shares": sorted(shares), "seconds": tab.allow(MAX_SECONDS)}
    return bool(await tab.ask(f"playTogether({json.dumps(options)})"))
