"""The entry point."""

import sys

from shared.errors import EXIT_SETUP, SetupError
from shared.services import Service


def main() -> None:
    try:
        match sys.argv[1:]:
            # As the launcher starts them, without loading the argument parser six times.
            case ["serve", name] if name in list(Service):
                from sportello.serving import serve

                serve(Service(name))
            case _:
                from sportello.cli import app

                app(prog_name="sportello")
    except SetupError as error:
        print(f"sportello: {error}", file=sys.stderr)
        sys.exit(EXIT_SETUP)


if __name__ == "__main__":
    main()
