"""Start Python quickly. Seven interpreters share a small machine at every start, and nearly all
of their time goes into importing."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Libraries import these when they are installed, for features that no service uses.
UNUSED_EXTRAS = ("rich", "pygments", "yaml")


@contextmanager
def lean_imports(*, defer_models: bool = True) -> Iterator[None]:
    for extra in UNUSED_EXTRAS:
        sys.modules.setdefault(extra, None)  # type: ignore[arg-type]
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Importing makes no garbage worth the time that looking for it takes.
    gc.disable()
    import pydantic

    # A service uses few of the models that it imports.
    pydantic.BaseModel.model_config["defer_build"] = defer_models
    yield
    gc.freeze()
    gc.enable()
