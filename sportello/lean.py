"""Start Python quickly. Seven interpreters share a small machine at every start, and nearly all
of their time goes into importing."""

import ctypes
import gc
import os
import sys
import typing
from collections.abc import Iterator
from contextlib import contextmanager

# Libraries import these when they are installed, for features that no service uses.
UNUSED_EXTRAS = ("rich", "pygments", "yaml")
M_ARENA_MAX = -8


@contextmanager
def lean_imports(*, defer_models: bool = True) -> Iterator[None]:
    for extra in UNUSED_EXTRAS:
        sys.modules.setdefault(extra, None)  # type: ignore[arg-type]
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # glibc would give threads up to eight heaps a core, each of which keeps what it once needed.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)
    # Importing makes no garbage worth the time that looking for it takes.
    gc.disable()
    import pydantic

    # A service uses few of the models that it imports.
    pydantic.BaseModel.model_config["defer_build"] = defer_models
    yield
    # Only type checkers read these, and the libraries declare a megabyte of them.
    typing.clear_overloads()
    gc.freeze()
    gc.enable()
