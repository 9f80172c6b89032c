import hashlib
import re

import pytest

from shared.prompts import module
from shared.site.kit import FOLDER as KIT
from shared.site.looks import look_path
from shared.site.page_lib import files as page_lib
from shared.site.page_lib.files import library_file, paths_named_in, sprite_path, with_dependencies
from shared.site.plan import Library, Look

LOOKS = [look for look in Look if look is not Look.NOIR]


def luminance(colour):
    channels = (value / 255 for value in bytes.fromhex(colour[1:]))
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("look", LOOKS)
def test_a_looks_text_and_players_have_aa_contrast(look):
    sheet = library_file(look_path(look)).decode()
    kit = dict(re.findall(r"--kit-(\w+): (#\w{6});", sheet))
    players = re.findall(r"#\w{6}", (KIT / "people.js").read_text())
    on_dark, on_light = players[: len(players) // 2], players[len(players) // 2 :]
    inks = [kit[name] for name in ("blue", "cyan", "red", "text", "dim")]
    inks += on_dark if "color-scheme: dark" in sheet else on_light
    faint = [(ink, on) for ink in inks for on in ("bg", "panel") if contrast(ink, kit[on]) < 4.5]
    assert not faint


@pytest.mark.parametrize("look", LOOKS)
def test_a_look_is_offered_and_comes_with_its_fonts_and_their_licences(look):
    files = with_dependencies([look_path(look)])
    fonts = re.findall(r'url\("\.\./(.+?)/(.+?)"\)', files[look_path(look)].decode())
    assert fonts and f"- {look}:" in module("looks")
    for folder, name in fonts:
        assert files[f"page-lib/{folder}/{name}"].startswith(b"wOF2")
        assert b"Open Font License" in files[f"page-lib/{folder}/LICENSE.txt"]


@pytest.mark.parametrize("library", Library)
def test_a_note_names_files_that_exist_and_are_licensed(library):
    named = paths_named_in({"page.html": module(f"library_{library}").encode()})
    files = with_dependencies(named)
    assert named <= files.keys() and f"- {library}:" in module("architect_libraries")
    assert any(b"Permission is hereby granted" in files[p] for p in files if "LICENSE" in p)


@pytest.mark.parametrize("emoji", ["❤️", "❤", "👍🏽", "🧑‍🚀", "1️⃣", "🏴‍☠️"])
def test_a_sprite_is_named_by_its_emoji(emoji):
    assert library_file(sprite_path(emoji)).startswith(b"<svg")


@pytest.mark.parametrize(
    "path", ["looks-1/base.css", "looks-1/noir.css", "chart-4.5.1/..", "chart-4.5.1/license.txt"]
)
def test_nothing_else_is_a_library_file(path):
    assert library_file(f"page-lib/{path}") is None


def test_our_own_files_change_only_with_their_folders_number():
    """A site keeps the copy that it has. So once a folder is released, a change to it needs a new
    number, in `files.py` and the notes. Until then, only the digest here is to be changed."""
    folders = {
        page_lib.LOOKS: map(look_path, LOOKS),
        page_lib.SPRITE_SCRIPT: [f"page-lib/{page_lib.SPRITE_SCRIPT}"],
    }
    digests = {
        folder: hashlib.sha256(b"".join(map(library_file, paths))).hexdigest()[:12]
        for folder, paths in folders.items()
    }
    assert digests == {"looks-1": "1c629588bc33", "sprites-1/sprites.js": "898c47ba9e31"}
