"""A small real Phaser, TypeScript and Vite game to break and repair."""

import fcntl
import hashlib
import shutil
import subprocess
from pathlib import Path

import platformdirs

from services.debug_worker.files import Files, Folder, Overlay, text_of

GAME = Path(__file__).with_name("phaser_game")


def copy_game(dest: Path) -> Path:
    """Copies share one `node_modules`, so a test must not change what is in it."""
    leftovers = shutil.ignore_patterns("node_modules", "dist", ".vite")
    shutil.copytree(GAME, dest, ignore=leftovers, dirs_exist_ok=True)
    (dest / "node_modules").symlink_to(_node_modules(), target_is_directory=True)
    return dest


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def changed_game(*edits: tuple[str, str, str], new: dict[str, str | None] | None = None) -> Files:
    """The game in memory, with `new` files (None deletes one) and (path, old, new) edits."""
    draft = {path: text and text.encode() for path, text in (new or {}).items()}
    files = Overlay(Folder(GAME), draft)
    for path, old, replacement in edits:
        text = text_of(files, path)
        assert old in text, f"{old!r} is not in {path}"
        draft[path] = text.replace(old, replacement, 1).encode()
    return files


def phaser_script() -> bytes:
    return (_node_modules() / "phaser/dist/phaser.min.js").read_bytes()


def _node_modules() -> Path:
    digest = hashlib.sha256((GAME / "package-lock.json").read_bytes()).hexdigest()[:16]
    folder = platformdirs.user_cache_path("sportello") / f"phaser-game-{digest}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Written last, so that an interrupted install is done again.
        installed = folder / "installed"
        if not installed.exists():
            for name in ("package.json", "package-lock.json"):
                shutil.copy(GAME / name, folder)
            command = ["npm", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"]
            subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True)
            installed.touch()
    return folder / "node_modules"
