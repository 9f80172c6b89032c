"""The `sportello` command. Each command imports what it needs, so that all of them start fast."""

import json
import sys
from typing import Annotated
from uuid import UUID

import typer

from shared.services import Service
from sportello import serving

app = typer.Typer(
    help="Builds web pages and games on request, tests them in a browser, and publishes them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

JobId = Annotated[UUID, typer.Argument(help="The job's id.")]


@app.command()
def up(
    exit_with_parent: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run all six services, and restart any that dies. Ctrl-C stops them."""
    raise typer.Exit(serving.up(exit_with_parent=exit_with_parent))


@app.command()
def serve(name: Annotated[Service, typer.Argument(help="The service's folder.")]) -> None:
    """Run one service."""
    serving.serve(name)


@app.command()
def install() -> None:
    """Install PostgreSQL, Valkey and Chromium if they are missing."""
    from shared.settings import load_settings
    from sportello.installing import install_missing

    install_missing(load_settings(), servers=True)


@app.command()
def ask(
    text: Annotated[list[str], typer.Argument(help="What you want, in your own words.")],
    conversation: Annotated[
        str, typer.Option(help="Requests that share this name share a memory, and run in order.")
    ] = "terminal",
) -> None:
    """Send a request to the running Sportello and follow it."""
    from sportello.asking import Client

    raise typer.Exit(Client().ask(" ".join(text), conversation))


@app.command()
def cancel(job: JobId) -> None:
    """Stop a job that has not begun to publish."""
    _steer(job, "cancel")


@app.command()
def retry(job: JobId) -> None:
    """Pick up a failed or cancelled job, and follow it."""
    _steer(job, "retry")


@app.command()
def confirm(job: JobId) -> None:
    """Publish a draft that is waiting, and follow it."""
    _steer(job, "confirm")


@app.command()
def undo(job: JobId) -> None:
    """Take a job's commit back, keeping later work."""
    _steer(job, "undo")


@app.command()
def route() -> None:
    """Read JSON lines {"text", "previous"?} and print {"intent", "sure"} for each."""
    from services.router.guessing import guess

    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            message = json.loads(line)
            text, previous = message["text"], message.get("previous")
            if not isinstance(text, str) or not isinstance(previous, str | None):
                raise TypeError
        except (ValueError, KeyError, TypeError, RecursionError):
            print(
                f'sportello: line {number} is not {{"text": "…", "previous"?: "…"}}',
                file=sys.stderr,
            )
            raise typer.Exit(2) from None
        print(json.dumps(guess(text, previous)._asdict()), flush=True)


def _steer(job: UUID, action: str) -> None:
    from sportello.asking import Client

    raise typer.Exit(Client().steer(job, action))
