"""The page for an address with nothing behind it. It loads no file: the site may lack any."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse

from shared.messages import say

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading}</title>
<style>
  body {{ margin: 0; background: #0a0a0a; color: #ddd; font: 1rem/1.5 "Courier New", monospace; }}
  main {{ max-width: 28em; margin: 25vh auto 0; padding: 0 20px; text-align: center; }}
  h1 {{ color: #7ec8e3; font-size: 1.6rem; }}
  a {{ display: inline-block; padding: 12px 20px; border: 1px solid; color: cyan; }}
</style>
<main><h1>{heading}</h1><p>{why}</p><a href="{home}">{way_home}</a></main>
</html>
"""


def not_found(request: Request) -> HTMLResponse:
    # Relative, because a proxy may serve the site below a path.
    depth = request.scope["raw_path"].partition(b"?")[0].count(b"/") - 1
    page = _PAGE.format(
        heading=escape(say("web.not_found")),
        why=escape(say("web.why_not_found")),
        home="../" * depth or "./",
        way_home=escape(say("web.way_home")),
    )
    return HTMLResponse(page, 404, {"Cache-Control": "no-cache", "Referrer-Policy": "same-origin"})
