"""The page that a browser gets in place of a 401's JSON.

Nothing else is served without the token, so it carries its stylesheet, fonts and icon in itself.
"""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from fastapi.responses import HTMLResponse
from markupsafe import Markup

from services.gateway.dashboard.shell import templates

STATIC = Path(__file__).with_name("static")


def sign_in_page(address: str, *, wrong: bool) -> HTMLResponse:
    """Its form leads on to `address`."""
    style = _style()
    html = (
        templates()
        .get_template("sign_in.html")
        .render(
            style=Markup(style),
            icon=_data_url("icon.svg", "image/svg+xml"),
            address=address,
            wrong=wrong,
        )
    )
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{digest}'; font-src data:; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    headers = {
        "WWW-Authenticate": "Bearer",
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
    }
    return HTMLResponse(html, 401, headers)


@cache
def _style() -> str:
    style = (STATIC / "dashboard.css").read_text(encoding="utf-8")
    return re.sub(r"fonts/[\w-]+\.woff2", lambda font: _data_url(font[0], "font/woff2"), style)


@cache
def _data_url(name: str, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode((STATIC / name).read_bytes()).decode()}"
