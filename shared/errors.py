"""Errors meant for the operator."""


class SetupError(Exception):
    """Sportello cannot start. The message is one line that names the cause and what to do."""


# A service that exits with this has printed its SetupError, and restarting it would not help.
EXIT_SETUP = 78


def first_line(error: object) -> str:
    """A library's error, cut down to fit in a one-line message."""
    lines = str(error).strip().splitlines()
    return " ".join(lines[0].split()).rstrip(".")[:300] if lines else type(error).__name__
