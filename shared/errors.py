"""Errors meant for the operator."""


class SetupError(Exception):
    """Sportello cannot start. The message is one line that names the cause and what to do."""
