"""Which pages share something. Their code decides, however it got onto the site."""

from functools import lru_cache

from sqlalchemy import Engine

from shared.pages.model import Page
from shared.site.mirror import Mirror
from shared.site.paths import is_member_page
from shared.site.references import pages_loading
from shared.site.sharing import can_share, shares_in


def sharing_paths(engine: Engine) -> frozenset[str]:
    state = Mirror(engine).state()
    return _sharing_paths(engine, state.head) if state else frozenset()


def is_playable(engine: Engine, page: Page) -> bool:
    return not (page.deleted_at or page.taken_down) and page.path in sharing_paths(engine)


@lru_cache(maxsize=1)
def _sharing_paths(engine: Engine, commit: str) -> frozenset[str]:
    site = Mirror(engine).at(commit)
    code = (path for path in site.paths() if is_member_page(path) or path.endswith((".js", ".mjs")))
    sources = site.read_all(path for path in code if path.startswith("src/"))
    calling = {path for path, source in sources.items() if shares_in(source)}
    pages = set(filter(is_member_page, calling))
    # A copy of the kit defines these calls, and makes none.
    scripts = [path for path in calling - pages if not can_share(sources[path])]
    return frozenset(pages.union(*pages_loading(site, scripts).values()))
