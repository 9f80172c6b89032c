"""Wait for a git command that uses the network, for as long as it reports progress."""

import contextlib
import os
import re
import selectors
from subprocess import Popen

import psutil

# The meters that `--progress` writes to stderr, among the errors.
_PROGRESS = re.compile(
    r"(remote: )?([A-Z][a-z]+ [a-z ]+: +\d+(%|, done| *$)|Total \d+|Delta compression|Cloning into)"
)


class Stalled(Exception):
    pass


def finish(git: "Popen[bytes]", patience: float) -> tuple[int, bytes, str]:
    """Its status, output and errors. It is killed after `patience` seconds of silence."""
    assert git.stdout and git.stderr
    heard = {git.stdout.fileno(): bytearray(), git.stderr.fileno(): bytearray()}
    with git, selectors.DefaultSelector() as pipes:
        for pipe in heard:
            pipes.register(pipe, selectors.EVENT_READ)
        while pipes.get_map():
            if not (ready := pipes.select(patience)):
                _kill(git.pid)
                raise Stalled
            for key, _ in ready:
                heard[key.fd] += (chunk := os.read(key.fd, 65536))
                if not chunk:
                    pipes.unregister(key.fd)
    output, errors = heard.values()
    lines = (line for line in errors.decode(errors="replace").splitlines() if line.strip())
    return git.returncode, bytes(output), "\n".join(s for s in lines if not _PROGRESS.match(s))


def _kill(pid: int) -> None:
    """With its helpers, such as ssh, which would keep the connection open."""
    git = psutil.Process(pid)
    for process in (git, *git.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
