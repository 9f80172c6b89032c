"""The `sportello` command. Each command imports what it needs, so that all of them start fast."""

import importlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from shared.jobs.model import State
from shared.services import Service
from shared.settings import load_settings
from shared.site.plan import Pattern
from sportello.logs import configure_logs
from sportello.running import with_running_servers

app = typer.Typer(
    help="Builds web pages and games on request, tests them in a browser, and publishes them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

protocol = typer.Typer(
    help="Inspect and move what the debug loop has learnt.", no_args_is_help=True
)
app.add_typer(protocol, name="protocol")

JobId = Annotated[str, typer.Argument(help="The job's number, or the start of its id.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def up(
    exit_with_parent: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run all seven services, and restart any that dies. Ctrl-C stops them."""
    parent = os.getppid() if exit_with_parent else None
    from sportello.launcher import launch

    raise typer.Exit(launch(parent))


@app.command()
def serve(name: Annotated[Service, typer.Argument(help="The service's folder.")]) -> None:
    """Run one service."""
    settings = with_running_servers(load_settings())
    configure_logs(name, settings.log_level)
    importlib.import_module(f"services.{name}.main").serve(settings)


@app.command()
def tunnel() -> None:
    """Run the tunnel that TUNNEL asks for, until it ends. `up` does this for you."""
    from sportello.tunnel import run_tunnel

    settings = with_running_servers(load_settings())
    configure_logs("tunnel", settings.log_level)
    raise typer.Exit(run_tunnel(settings))


@app.command()
def health(name: Annotated[Service, typer.Argument(help="The service's folder.")]) -> None:
    """Exit with 0 if that service is working on this machine."""
    from sportello.health import check_health

    check_health(name)


@app.command()
def install() -> None:
    """Install PostgreSQL, Valkey and Chromium if they are missing."""
    from sportello.installing import install_missing

    install_missing(load_settings(), servers=True)


@app.command()
def doctor() -> None:
    """Check the set-up, and say what to do next. Exits with 1 if anything fails."""
    from sportello.doctor.command import doctor

    raise typer.Exit(doctor())


@app.command()
def backup(
    file: Annotated[
        str, typer.Argument(help="A new file, a folder to make one in, or - for standard output.")
    ] = ".",
) -> None:
    """Save the database and the embedded site repository in one file. Sportello may be running."""
    from sportello.backup.saving import back_up

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    back_up(load_settings(), Path(file), is_folder=file.endswith("/"))


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace existing data, and keep a copy of it.")
    ] = False,
) -> None:
    """Bring a backup back. Stop Sportello first."""
    from sportello.backup.restoring import restore

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    restore(load_settings(), file, replace=replace)


@app.command()
def forget(
    user_id: Annotated[int, typer.Argument(min=1, max=2**63 - 1, help="Their id in Discord.")],
    yes: Annotated[bool, typer.Option("--yes", help="Erase, and do not only say what.")] = False,
    delete_pages: Annotated[
        bool, typer.Option("--delete-pages", help="By default they pass to the admins.")
    ] = False,
) -> None:
    """Erase a member's requests, files, memory and name. Sportello may be running."""
    from sportello.forgetting import forget_member

    forget_member(load_settings(), user_id, confirmed=yes, delete_pages=delete_pages)


@app.command()
def ask(
    text: Annotated[list[str], typer.Argument(help="What you want, in your own words.")],
    conversation: Annotated[
        str, typer.Option(help="Requests that share this name share a memory, and run in order.")
    ] = "terminal",
    as_json: AsJson = False,
) -> None:
    """Send a request to the running Sportello and follow it. Ctrl-C cancels the job."""
    from sportello.asking import Client

    raise typer.Exit(Client(as_json=as_json).ask(" ".join(text), conversation))


@app.command()
def jobs(
    state: Annotated[State | None, typer.Option(help="Only jobs in this state.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest jobs, newest first."""
    from sportello import watching

    watching.jobs(state, limit, as_json=as_json)


@app.command()
def logs(
    job: Annotated[
        str | None,
        typer.Argument(help="A job's number, or the start of its id. By default, all jobs."),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for more.")] = False,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=1, max=500, help="By default 50, or all of one job's."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON each.")] = False,
) -> None:
    """Show the latest events, oldest first. Ctrl-C leaves the jobs alone."""
    from sportello import watching

    watching.logs(job, limit, follow=follow, as_json=as_json)


@app.command("status")
def show_status(as_json: AsJson = False) -> None:
    """Show the workers, their queues and today's spend. Exits with 1 if a service is down."""
    from sportello import watching

    raise typer.Exit(watching.status(as_json=as_json))


@app.command()
def cancel(job: JobId, as_json: AsJson = False) -> None:
    """Stop a job that has not begun to publish."""
    _steer(job, "cancel", as_json)


@app.command()
def retry(job: JobId, as_json: AsJson = False) -> None:
    """Pick up a failed or cancelled job, and follow it."""
    _steer(job, "retry", as_json)


@app.command()
def confirm(job: JobId, as_json: AsJson = False) -> None:
    """Publish a draft that is waiting, and follow it."""
    _steer(job, "confirm", as_json)


@app.command()
def undo(job: JobId, as_json: AsJson = False) -> None:
    """Take a job's commit back, keeping later work."""
    _steer(job, "undo", as_json)


@app.command()
def route() -> None:
    """Read JSON lines {"text", "previous"?} and print {"intent", "sure"} for each."""
    from services.router.no_model import guess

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
        print(json.dumps(guess(text, previous)), flush=True)


@app.command()
def check(
    pages: Annotated[list[str], typer.Argument(help="Pages, or folders of them.")],
    root: Annotated[
        Path | None, typer.Option(help="The site's folder. By default, the one with the theme.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    pattern: Annotated[
        Pattern | None, typer.Option(help="Hold the controls to this interaction pattern.")
    ] = None,
    expect: Annotated[
        list[str] | None, typer.Option(help='Steps such as "tap Start; the score shows 0".')
    ] = None,
    screenshots: Annotated[Path | None, typer.Option(help="Save screenshots here.")] = None,
) -> None:
    """Play pages in a browser. Exits with 1 if any is broken."""
    from sportello import checking

    raise typer.Exit(
        checking.check(
            pages,
            root,
            as_json=as_json,
            pattern=pattern,
            steps=expect or [],
            screenshots=screenshots,
        )
    )


@app.command()
def debug(
    folder: Annotated[Path, typer.Argument(help="A site, or a project with a package.json.")],
    max_iterations: Annotated[
        int, typer.Option(min=0, help="Repairs to try, for a project or for each page.")
    ] = 10,
    dev: Annotated[bool, typer.Option("--dev", help="Also start a project's dev server.")] = False,
    no_evolve: Annotated[bool, typer.Option("--no-evolve", help="Make no new rules.")] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run a project's npm scripts as you, unconfined.")
    ] = False,
) -> None:
    """Find what is broken, and repair it in place. Exits with 0 if it ends healthy."""
    from sportello import debugging

    raise typer.Exit(
        debugging.debug(
            folder,
            max_iterations=max_iterations,
            dev=dev,
            evolve=not no_evolve,
            sandboxed=not no_sandbox,
        )
    )


@app.command()
def revert(
    copy: Annotated[Path, typer.Argument(help="The folder of originals that `debug` named.")],
) -> None:
    """Put back the files that a run of `debug` changed."""
    from sportello import debugging

    debugging.revert(copy)


@protocol.command()
def init() -> None:
    """Give the protocol its starting entries. Nothing that it has learnt is lost."""
    from sportello import debugging

    debugging.init()


@protocol.command()
def status() -> None:
    """List the entries and the rules."""
    from sportello import debugging

    debugging.status()


@protocol.command()
def evolve(
    traces: Annotated[
        list[Path] | None, typer.Argument(help="By default, all in the data folder.")
    ] = None,
) -> None:
    """Record the fixes in traces, and make rules of faults that keep coming back."""
    from sportello import debugging

    debugging.evolve(traces or [])


@protocol.command()
def export(folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path()) -> None:
    """Write protocol.json and protocol.md."""
    from sportello import debugging

    debugging.export(folder)


@protocol.command("import")
def merge(file: Annotated[Path, typer.Argument(help="Sportello's or OpenGame's.")]) -> None:
    """Add the entries and rules of a protocol.json."""
    from sportello import debugging

    debugging.merge(file)


def _steer(job: str, action: str, as_json: bool) -> None:
    from sportello.asking import Client

    raise typer.Exit(Client(as_json=as_json).steer(job, action))
