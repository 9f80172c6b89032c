"""`sportello serve NAME`. Six of these start at once on a small machine, so it starts lean."""

import gc
import importlib
import sys

from shared.services import Service

# Libraries import these when they are installed, for features that no service uses.
UNUSED_EXTRAS = ("rich", "pygments", "yaml")


def serve(name: Service) -> None:
    for extra in UNUSED_EXTRAS:
        sys.modules.setdefault(extra, None)  # type: ignore[arg-type]
    # Importing makes no garbage worth the time that looking for it takes.
    gc.disable()
    from shared.logs import configure_logs
    from shared.settings import load_settings
    from sportello.running import with_running_servers

    settings = with_running_servers(load_settings())
    configure_logs(name, settings.log_level)
    service = importlib.import_module(f"services.{name}.main")
    gc.freeze()
    gc.enable()
    service.serve(settings)
