"""Give back what a rush has left behind, so that a quiet service is a small one."""

import ctypes
import sys

from sqlalchemy import Engine, QueuePool

IDLE_SECONDS = 30
CONNECTIONS_KEPT = 2


def give_back(engine: Engine) -> None:
    pool = engine.pool
    assert isinstance(pool, QueuePool)
    # Each is a process of PostgreSQL's.
    if pool.checkedin() > CONNECTIONS_KEPT and not pool.checkedout():
        engine.dispose()
    # glibc keeps freed memory for each thread that ever wanted it.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
