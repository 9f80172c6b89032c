"""Give back what a rush has left behind, so that a quiet service is a small one."""

import ctypes
import gc
import sys

from sqlalchemy import Engine, QueuePool

IDLE_SECONDS = 30
CONNECTIONS_KEPT = 1


def give_back(engine: Engine, for_leases: Engine) -> None:
    for each, kept in ((engine, CONNECTIONS_KEPT), (for_leases, 0)):
        pool = each.pool
        assert isinstance(pool, QueuePool)
        # Each connection is a process of PostgreSQL's.
        if pool.checkedin() > kept and not pool.checkedout():
            each.dispose()
    # Python collects cycles only as it allocates, which a quiet service does not.
    gc.collect()
    # glibc keeps freed memory for each thread that ever wanted it.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
