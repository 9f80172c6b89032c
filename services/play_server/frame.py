"""The shell that holds a ticket, and the sandboxed frame in which it shows the page.

A page is written by a model at any member's word. So both have an opaque origin, the frame can
load only the site's files and the allowed libraries, and the shell lets it go nowhere else.
"""

import base64
import hashlib
import re
from pathlib import Path
from urllib.parse import quote, urlsplit
from uuid import UUID

from jinja2 import Environment
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from shared.jobs.store import Jobs
from shared.messages import current_language, say
from shared.pages.model import Page
from shared.pages.store import pages_with_ids
from shared.play.address import public_address
from shared.settings import Settings
from shared.site.kit import on_one_line
from shared.site.libraries import ALLOWED_HOSTS
from shared.site.markup import before_any_script
from shared.site.mirror import Mirror
from shared.site.paths import content_type, is_private
from shared.site.public_apis import public_apis

SHELL = Path(__file__).with_name("shell")
FRAME_SANDBOX = "allow-scripts allow-forms allow-modals allow-pointer-lock allow-downloads"
HEADERS = {
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    # It also hides the shell's address, with its ticket, from the Navigation API of a later page.
    "Referrer-Policy": "no-referrer",
}


def frame_url(page: Page) -> str:
    return f"frame/{page.id}/{quote(page.path)}"


def play_routes(jobs: Jobs, settings: Settings) -> list[Route]:
    engine = jobs.engine
    mirror, script = Mirror(engine), (SHELL / "shell.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    own = " ".join((SHELL / "bridge.js").read_text("utf-8").split())
    bridge = f"<script>(() => {{ {on_one_line('storage_like')} {own} }})();</script>".encode()
    template = Environment(autoescape=True).from_string((SHELL / "shell.html").read_text("utf-8"))

    outside = [f"https://{host}" for host in ALLOWED_HOSTS]
    outside += [api.address for api in public_apis(settings).values()]

    def hosts(request: Request, address: str) -> list[str]:
        """By name, because in a sandbox some browsers match nothing to 'self'."""
        names = {request.headers.get("host", ""), urlsplit(address).netloc}
        return sorted(name for name in names if re.fullmatch(r"[\w.-]+(:\d+)?", name, re.ASCII))

    def shell(request: Request) -> Response:
        address = public_address(jobs.bus, settings) or ""
        names, base = hosts(request, address), urlsplit(address).path
        sockets = " ".join(f"ws://{host} wss://{host}" for host in names)
        frames = " ".join(f"{host}{path}/.play/frame/" for host in names for path in {"", base})
        policy = (
            f"sandbox {FRAME_SANDBOX} allow-popups allow-popups-to-escape-sandbox; "
            f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
            f"connect-src {sockets}; frame-src {frames}"
        )
        html = template.render(
            script=Markup(script), sandbox=FRAME_SANDBOX, lang=current_language(), **_words()
        )
        return HTMLResponse(html, headers={**HEADERS, "Content-Security-Policy": policy})

    def framed(request: Request) -> Response:
        page_id: UUID = request.path_params["page_id"]
        path, state = request.path_params["path"], mirror.state()
        content = mirror.at(state.head).read(path) if state and not is_private(path) else None
        if content is None:
            return PlainTextResponse(say("web.not_found"), 404)
        with engine.connect() as connection:
            is_the_page = path in (page.path for page in pages_with_ids(connection, [page_id]))
        # No other document may run in the frame, where it would speak for the page.
        policy = "sandbox"
        if is_the_page:
            names = hosts(request, public_address(jobs.bus, settings) or "")
            sources = " ".join([*names, *outside])
            policy = (
                f"sandbox {FRAME_SANDBOX}; form-action 'none'; "
                f"default-src {sources} data: blob: 'unsafe-inline' 'unsafe-eval'"
            )
            content = before_any_script(content, bridge)
        headers = {
            "Content-Type": content_type(path),
            "Content-Security-Policy": policy,
            # To an opaque origin, even the site's own fonts, modules and data are foreign.
            "Access-Control-Allow-Origin": "*",
        }
        return Response(content, headers=HEADERS | headers)

    return [Route("/.play/", shell), Route("/.play/frame/{page_id:uuid}/{path:path}", framed)]


def _words() -> dict[str, str]:
    names = "title connecting playing_as private report how_to_report reconnecting updated reload"
    words = {name: say(f"play_shell.{name}") for name in (*names.split(), "leads_to", "close")}
    return words | {"too_fast": say("play.too_fast")}
