"""How a message tells the operator to run Sportello."""

from pathlib import Path


def start_command() -> str:
    """An installed copy has no Makefile."""
    return "make run" if (Path(__file__).parents[1] / "Makefile").exists() else "sportello up"
