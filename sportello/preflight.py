"""Check the set-up once before launch, so that each service does not report the same error."""

import socket
from urllib.parse import urlsplit

from services.git_publisher.remote import choose_remote
from shared.ports import listen
from shared.presets import check_provider, load_presets
from shared.settings import Settings
from shared.site.public_apis import public_apis
from sportello.tunnel import find_cloudflared


def check_settings(settings: Settings) -> None:
    choose_remote(settings)
    public_apis(settings)
    if settings.tunnel:
        find_cloudflared()
    if settings.has_model:
        check_provider(settings)
        load_presets(settings)


def check_ports_and_servers(settings: Settings) -> None:
    listen(settings.gui_host, settings.gui_port, "GUI_PORT").close()
    listen(settings.gui_host, settings.site_port, "SITE_PORT").close()
    if settings.database_url:
        from shared.db.engine import open_database

        open_database(settings.database_url).dispose()
    if settings.redis_url:
        from shared.jobs.bus import Bus

        Bus(settings.redis_url)


def model_server_fault(settings: Settings) -> str | None:
    """Not fatal: a local model's server is often started after Sportello."""
    if not settings.llm_base_url:
        return None
    url = urlsplit(settings.llm_base_url)
    port = url.port or (443 if url.scheme == "https" else 80)
    try:
        socket.create_connection((url.hostname, port), timeout=1).close()
    except OSError as error:
        return f"cannot reach LLM_BASE_URL at {url.hostname}:{port} ({error.strerror or error})"
    return None
