"""Installing without npm, from a registry on loopback."""

import base64
import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shared.site.page_lib.installing import NotInstalled, install, registry_for
from shared.site.page_lib.packages import Package


def tarball_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


TARBALL = tarball_of({"dist/dice.js": b"roll()", "LICENSE.md": b"MIT", "big.map": b"unwanted"})
DICE = Package(
    name="@games/dice",
    version="1.0.0",
    integrity=f"sha512-{base64.b64encode(hashlib.sha512(TARBALL).digest()).decode()}",
    folder="dice-1.0.0",
    files=["dist/dice.js", "LICENSE.md"],
)


@pytest.fixture
def npmrc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    return tmp_path / "npmrc"


@pytest.fixture
def served(tmp_path, npmrc):
    """The file that the registry serves for DICE."""
    file = tmp_path / "registry/@games/dice/-/dice-1.0.0.tgz"
    file.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        npmrc.write_text(f"registry=http://me:secret@127.0.0.1:{server.server_port}/registry/\n")
        yield file
        server.shutdown()


def test_only_the_listed_files_are_kept(served, tmp_path):
    served.write_bytes(TARBALL)
    install([DICE], tmp_path / "cache/lib")
    kept = {file.name: file.read_bytes() for file in (tmp_path / "cache/lib/dice-1.0.0").iterdir()}
    assert kept == {"dice.js": b"roll()", "LICENSE.txt": b"MIT"}


@pytest.mark.parametrize("content", [tarball_of({"dist/dice.js": b"other()"}), None])
def test_a_changed_or_missing_package_installs_nothing(served, tmp_path, content):
    if content:
        served.write_bytes(content)
    with pytest.raises(NotInstalled) as raised:
        install([DICE], tmp_path / "cache/lib")
    assert not list((tmp_path / "cache").iterdir()) and "secret" not in str(raised.value)


def test_the_registry_is_chosen_as_npm_chooses_it(npmrc, monkeypatch):
    assert registry_for("dice") == "https://registry.npmjs.org"
    npmrc.write_text("; registry=https://old.example\n@games:registry = https://games.example/\n")
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "https://all.example/")
    assert registry_for("dice") == "https://all.example"
    assert registry_for("@games/dice") == "https://games.example"
