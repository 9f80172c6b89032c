"""Fetch the pinned packages from the npm registry, check their hashes, and keep the listed files.

Run as a module, it does only this, which is what a Docker build needs.
"""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import httpx

from shared.errors import first_line
from shared.site.page_lib.packages import LICENCE, Package, install_folder, is_installed, packages

REGISTRY = "https://registry.npmjs.org"
NPM_SECONDS = 300
SPRITE_PIXELS = 128
# The icon set's package names its licence, and leaves out the text.
SPRITES_LICENCE = Path(__file__).with_name("fluent-emoji-license.txt")


class NotInstalled(Exception):
    """The message says why, in one line."""


def ensure_page_libraries(say: Callable[[str], None]) -> None:
    """A failure is only reported, since pages can be built without them."""
    if is_installed():
        return
    say(f"Installing libraries, fonts and sprites for pages in {install_folder()}…")
    try:
        install(packages(), install_folder())
    except NotInstalled as error:
        say(f"They could not be installed, so pages will be built without them: {error}")


def install(wanted: Sequence[Package], folder: Path) -> None:
    """All or nothing."""
    umask = os.umask(0o022)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".page-lib-") as scratch:
            unfinished = Path(scratch, "files")
            for package, tarball in zip(wanted, _tarballs(wanted, Path(scratch)), strict=True):
                (unfinished / package.folder).mkdir(parents=True)
                for name, content in _files_of(package, tarball).items():
                    (unfinished / package.folder / name).write_bytes(content)
            unfinished.rename(folder)
    except httpx.HTTPStatusError as error:
        # Not its own message, whose URL may hold the registry's password.
        raise NotInstalled(f"the registry answered {error.response.status_code}") from None
    except (OSError, httpx.HTTPError, httpx.InvalidURL, subprocess.TimeoutExpired) as error:
        # Another process may have finished first.
        if not folder.is_dir():
            raise NotInstalled(first_line(error)) from None
    finally:
        os.umask(umask)


def registry_for(name: str) -> str:
    """As npm chooses it: from the environment or `~/.npmrc`, a scope's own before the general."""
    variables = {key.lower(): value for key, value in os.environ.items() if value}
    npmrc = Path(variables.get("npm_config_userconfig") or Path.home() / ".npmrc")
    text = npmrc.read_text("utf-8", errors="replace") if npmrc.is_file() else ""
    written = dict(re.findall(r"""^\s*(\S*?registry)\s*=\s*["']?([^\s"']+)""", text, re.MULTILINE))
    for key in (f"{name.partition('/')[0]}:registry", "registry"):
        if url := variables.get(f"npm_config_{key}") or written.get(key):
            return url.rstrip("/")
    return REGISTRY


def _tarballs(wanted: Sequence[Package], scratch: Path) -> list[bytes]:
    """Through npm if it is here, because it knows all of its settings, credentials included."""
    if not (npm := shutil.which("npm")):
        with httpx.Client(follow_redirects=True, timeout=20) as client, ThreadPoolExecutor(4) as ex:
            return list(ex.map(lambda package: _download(client, package), wanted))
    names = [f"{package.name}@{package.version}" for package in wanted]
    options = ["--ignore-scripts", "--loglevel=error", "--fetch-retries=0"]
    done = subprocess.run(
        [npm, "pack", *options, *names],
        cwd=scratch,
        capture_output=True,
        text=True,
        timeout=NPM_SECONDS,
    )
    if done.returncode:
        raise NotInstalled(done.stderr.strip().partition("\n")[0] or "npm failed")
    stems = (f"{p.name.removeprefix('@').replace('/', '-')}-{p.version}" for p in wanted)
    return [(scratch / f"{stem}.tgz").read_bytes() for stem in stems]


def _download(client: httpx.Client, package: Package) -> bytes:
    file = f"{package.name.rpartition('/')[2]}-{package.version}.tgz"
    url = f"{registry_for(package.name)}/{package.name}/-/{file}"
    return client.get(url).raise_for_status().content


def _files_of(package: Package, tarball: bytes) -> dict[str, bytes]:
    digest = base64.b64encode(hashlib.sha512(tarball).digest()).decode()
    if package.integrity != f"sha512-{digest}":
        raise NotInstalled(f"{package.name} {package.version} does not match its pinned hash")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|gz") as archive:
        for member in archive:
            path = PurePosixPath(member.name.partition("/")[2])
            if str(path) in package.files and (file := archive.extractfile(member)):
                files[LICENCE if path.stem == "LICENSE" else path.name] = file.read()
    if package.is_icon_set:
        return {LICENCE: SPRITES_LICENCE.read_bytes(), **dict(_sprites(files))}
    return files


def _sprites(files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    icons = json.loads(files["icons.json"])
    for code_points, name in json.loads(files["chars.json"]).items():
        icon = icons["icons"][name]
        box = " ".join(str(icon.get(side, icons[side])) for side in ("width", "height"))
        size = f'width="{SPRITE_PIXELS}" height="{SPRITE_PIXELS}" viewBox="0 0 {box}"'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{icon["body"]}</svg>\n'
        yield f"{code_points}.svg", svg.encode()


if __name__ == "__main__":
    ensure_page_libraries(print)
