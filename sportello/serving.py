"""`sportello up` and `sportello serve NAME`."""

import importlib
import os

from shared.services import Service
from sportello.lean import lean_imports


def up(*, exit_with_parent: bool) -> int:
    parent = os.getppid() if exit_with_parent else None
    with lean_imports():
        from sportello.launcher import launch
    return launch(parent)


def serve(name: Service) -> None:
    # FastAPI expects its models to be built as routes are declared, and warns if they are not.
    with lean_imports(defer_models=name is not Service.GATEWAY):
        from shared.settings import load_settings
        from sportello.logs import configure_logs
        from sportello.running import with_running_servers

        settings = with_running_servers(load_settings())
        configure_logs(name, settings.log_level)
        service = importlib.import_module(f"services.{name}.main")
    service.serve(settings)
