"""What a commit must not write over. Git itself would replace any of it without a word."""

from collections.abc import Iterator, Mapping

from shared.messages import say
from shared.site.mirror import Draft

# By git's mode.
LINKS = {"120000": "symlink", "160000": "submodule"}


def obstacles(modes: Mapping[str, str], draft: Draft) -> Iterator[tuple[str, str]]:
    """Each path of the draft that cannot be written, and why. `modes` lists the commit's tree."""
    staying = {
        path: mode
        for path, mode in modes.items()
        if mode in LINKS or draft.get(path, b"") is not None
    }
    folders = {folder for path in staying for folder in _folders_above(path)}
    for path, content in draft.items():
        if kind := LINKS.get(modes.get(path, "")):
            yield path, say(f"obstacle.{kind}", path=path)
        elif content is None:
            continue
        elif above := next((each for each in _folders_above(path) if each in staying), None):
            yield path, say(f"obstacle.{LINKS.get(modes[above], 'file')}", path=above)
        elif path in folders:
            yield path, say("obstacle.folder", path=path)


def _folders_above(path: str) -> Iterator[str]:
    return (path[:at] for at in range(len(path)) if path[at] == "/")
