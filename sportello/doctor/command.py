"""`sportello doctor`: try everything that Sportello depends on, and say what to do next."""

import re
from collections.abc import Callable, Iterator

from shared.errors import SetupError, first_line
from shared.secrets import HIDDEN, Secrets
from shared.settings import Settings, load_settings, misspelt_settings, with_env_lines
from sportello.checking import show
from sportello.doctor.discord import check_discord
from sportello.doctor.machine import (
    check_browser,
    check_bubblewrap,
    check_disks,
    check_ports,
    check_postgres,
    check_redis,
)
from sportello.doctor.model import check_model
from sportello.doctor.play import check_play
from sportello.doctor.results import Result, Verdict
from sportello.doctor.site import check_site
from sportello.logs import configure_logs

Check = Callable[[Settings], Iterator[Result]]

# Each with its subject and next step for when it raises.
CHECKS: list[tuple[Check, str, str]] = [
    (check_discord, "Discord", "Check the network, and DISCORD_API_URL if you set it."),
    (check_model, "Model", "Correct the model's settings; the manual's Settings page has them."),
    (check_site, "Push", "Correct the site's settings; the manual's Settings page has them."),
    (check_disks, "Disk", "Correct SPORTELLO_HOME, or the site's settings."),
    (check_browser, "Browser", "Point CHROMIUM_PATH at a Chromium that works, or unset it."),
    (check_bubblewrap, "Bubblewrap", "Install the package `bubblewrap` again."),
    (check_postgres, "PostgreSQL", "Start it, or correct DATABASE_URL. Unset, Sportello runs one."),
    (check_redis, "Redis", "Start it, or correct REDIS_URL. Unset, Sportello runs one."),
    (check_ports, "Ports", "Correct GUI_HOST, GUI_PORT or SITE_PORT."),
    (check_play, "Play", "Correct TUNNEL or PREVIEW_URL."),
]
# Anything shorter, such as a local model's dummy key, would be found inside ordinary words.
SHORTEST_SECRET = 6


def doctor() -> int:
    try:
        settings = load_settings()
    except SetupError as error:
        advice = "Correct it in .env or the environment. Nothing else can be checked until then."
        _show(Result(Verdict.FAIL, "Settings", str(error), advice), Secrets())
        return 1
    configure_logs("doctor", "error")

    secrets, failed = Secrets.of(settings, SHORTEST_SECRET), []
    shown = set()
    for result in _results(settings):
        # A running Sportello reports again what was found on this machine.
        if result.subject == "Services" and result.found in shown:
            continue
        shown.add(result.found)
        _show(result, secrets)
        if result.verdict is Verdict.FAIL:
            failed.append(result.subject)
    if failed:
        show(f"\nBummer, man. Fix {', '.join(dict.fromkeys(failed))}, then run this again.")
    else:
        show("\nNothing's broken, man.")
    return int(bool(failed))


def _results(settings: Settings) -> Iterator[Result]:
    for warning in misspelt_settings():
        yield Result(Verdict.WARN, "Settings", warning)
    for check, subject, next_step in CHECKS:
        try:
            yield from check(settings)
        except Exception as error:
            # The other checks still run, and a traceback could hold a secret.
            found = (
                with_env_lines(str(error)) if isinstance(error, SetupError) else first_line(error)
            )
            yield Result(Verdict.FAIL, subject, found, next_step)


def _show(result: Result, secrets: Secrets) -> None:
    # Only what was found quotes other programs.
    found = re.sub(r"://[^/\s]*:[^/\s]*@", f"://{HIDDEN}@", secrets.hide(result.found))
    show(f"{result.verdict:<6}{result.subject:<12}{found}")
    if result.next_step:
        show(f"{'':<18}Next: {result.next_step}")
