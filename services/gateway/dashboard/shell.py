"""What every view is handed: the stores, and the frame that its page is drawn in."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from services.gateway.capacity import WebLimits
from services.gateway.dashboard.formats import FILTERS
from services.gateway.news import News
from services.gateway.reports.figures import stopped_services
from shared.jobs.store import Jobs
from shared.play.address import public_address
from shared.settings import Settings, is_loopback
from shared.site.mirror import Mirror


class Shell:
    def __init__(
        self,
        jobs: Jobs,
        news: News,
        settings: Settings,
        limits: WebLimits,
        navigation: Mapping[str, str],
    ) -> None:
        self.jobs = jobs
        self.news = news
        self.settings = settings
        self.limits = limits
        self.mirror = Mirror(jobs.engine)
        self._navigation = navigation

    def render(self, template: str, /, **values: Any) -> str:
        """A part of a page."""
        return templates().get_template(template).render(values)

    def page(
        self, request: Request, template: str, status: int = 200, /, **values: Any
    ) -> HTMLResponse:
        """A template that extends `base.html`. It is given `site`, the mirror's address."""
        site = self.site_address(request)
        html = self.render(
            template,
            navigation=self._navigation,
            here="/" + request.url.path.split("/")[1],
            site=site,
            signed_in=getattr(request.state, "signed_in", False),
            stopped_services=stopped_services(self.jobs),
            **values,
        )
        return HTMLResponse(
            html, status, {"Content-Security-Policy": _policy(site), "Cache-Control": "no-store"}
        )

    def site_address(self, request: Request) -> str:
        """Where this browser finds `SITE_PORT`, whose mirror has a page before Pages does."""
        host = request.url.hostname or ""
        if not is_loopback(host) and (public := public_address(self.jobs.bus, self.settings)):
            return public
        if not re.fullmatch(r"[\w.:-]+", host, re.ASCII):
            return self.settings.local_site_address
        return f"http://{f'[{host}]' if ':' in host else host}:{self.settings.site_port}"


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(FILTERS)
    return environment


def _policy(site: str) -> str:
    """No inline script or style, and nothing from elsewhere but the site's pages and pictures."""
    # A policy cannot name an IPv6 address, only its port.
    origin = re.sub(r"\[.*\]", "*", "/".join(site.split("/")[:3]))
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
        f"connect-src 'self'; img-src 'self' {origin}; frame-src {origin}; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
