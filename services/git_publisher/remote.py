"""Which repository holds the site, and how git signs in to it."""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from shared.errors import SetupError
from shared.settings import Settings

_OWNER_AND_NAME = re.compile(r"[/:]([\w.-]+)/([\w.-]+?)(?:\.git)?/*$")


@dataclass(frozen=True)
class Remote:
    # A URL without credentials, or an absolute path.
    url: str
    # `user:password` for HTTP.
    credentials: str | None = field(default=None, repr=False)
    # Owner and name, if GitHub Pages serves the site.
    github: tuple[str, str] | None = None
    embedded: bool = False

    def git_environment(self) -> dict[str, str]:
        """Credentials travel in the environment, so they reach no file and no command line."""
        config = {
            # A daemon would outlive Sportello.
            "gc.autoDetach": "false",
            "maintenance.autoDetach": "false",
            "http.lowSpeedLimit": "100",
            "http.lowSpeedTime": "30",
        }
        if self.credentials:
            parts = urlsplit(self.url)
            config[f"http.{parts.scheme}://{parts.netloc}/.extraHeader"] = (
                f"Authorization: Basic {self._encoded()}"
            )
            config["credential.helper"] = ""
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = {"GIT_CONFIG_COUNT": str(first + len(config)), "GIT_TERMINAL_PROMPT": "0"}
        for number, (key, value) in enumerate(config.items(), first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment

    def redact(self, text: str) -> str:
        if self.credentials:
            user, _, password = self.credentials.partition(":")
            for secret in (self._encoded(), password or user):
                text = text.replace(secret, "…")
        return text

    def _encoded(self) -> str:
        return base64.b64encode((self.credentials or "").encode()).decode()


def choose_remote(settings: Settings) -> Remote:
    github = _github_repository(settings)
    token = settings.github_token
    # A token with no repository is ignored: many shells export one for other tools.
    if github and not token:
        raise SetupError("Wrong setting: a GitHub repository is set, but GITHUB_TOKEN is not.")
    if github and token:
        url = _without_credentials(
            settings.github_repo_url
            or settings.site_remote
            or "https://github.com/{}/{}.git".format(*github)
        ).url
        # SITE_REMOTE may be another way in, such as SSH, and must not be shown the token.
        trusted = settings.github_repo_url or urlsplit(url).hostname == "github.com"
        signs_in = trusted and url.startswith(("https://", "http://"))
        credentials = f"x-access-token:{token.get_secret_value()}" if signs_in else None
        return Remote(url, credentials, github)
    if settings.site_remote:
        return _without_credentials(settings.site_remote)
    return Remote(str(settings.sportello_home / "site.git"), embedded=True)


def _github_repository(settings: Settings) -> tuple[str, str] | None:
    if settings.github_repo_owner and settings.github_repo_name:
        return settings.github_repo_owner, settings.github_repo_name.removesuffix(".git")
    if not settings.github_repo_url:
        return None
    found = _OWNER_AND_NAME.search(settings.github_repo_url)
    if not found or not re.match(r"\w+://[^/]*/.+/|/|\S+@\S+:", settings.github_repo_url):
        raise SetupError(
            "Wrong setting: GITHUB_REPO_URL must look like https://github.com/OWNER/NAME."
        )
    return found[1], found[2]


def _without_credentials(address: str) -> Remote:
    if address.startswith(("https://", "http://")):
        parts = urlsplit(address)
        login, _, host = parts.netloc.rpartition("@")
        user, _, password = login.partition(":")
        credentials = f"{unquote(user)}:{unquote(password)}" if login else None
        return Remote(parts._replace(netloc=host).geturl().rstrip("/"), credentials)
    # As git reads it: a colon before any slash makes a URL or `host:path`.
    if re.match(r"[^/]+:", address):
        return Remote(address)
    return Remote(str(Path(address).expanduser().absolute()))
