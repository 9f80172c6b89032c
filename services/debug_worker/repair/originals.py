"""Copies of the files that `sportello debug` changes, and putting them back."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from services.debug_worker.files import Folder
from shared.errors import SetupError, first_line
from shared.site.mirror import Draft

INDEX, FILES = "index.json", "files"
NOT_COPIED = ("node_modules", ".git")


class _Index(BaseModel):
    folder: Path
    # Files that were not there before.
    created: list[str]


class Originals:
    """`place` gets a copy of each file before its first change, so a crash loses none."""

    def __init__(self, root: Path, place: Path, hidden: Sequence[Path] = ()) -> None:
        self.root, self.place = root.resolve(), place.resolve()
        self._left_out = {self.place, *(path.resolve() for path in hidden)}
        self._saved: set[str] = set()
        self._created: set[str] = set()
        self._saved_all = False

    def save(self, paths: Iterable[str]) -> None:
        try:
            self.place.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in set(paths) - self._saved - self._created:
                if _is_file(self.root, path):
                    _copy(self.root / path, self.place / FILES / path)
                    self._saved.add(path)
                else:
                    self._created.add(path)
            self._write_index()
        except OSError as error:
            raise SetupError(f"Cannot keep a copy in {self.place}: {first_line(error)}") from None

    def save_all(self) -> None:
        """Before scripts run, since they may change any file."""
        self.save(_files_in(self.root, self._left_out))
        self._saved_all = True

    def finish(self) -> list[str]:
        """Drop the copies of files that are as they were. Returns the paths of the others."""
        if self._saved_all:
            self._created |= set(_files_in(self.root, self._left_out)) - self._saved
        self._created = {path for path in self._created if _is_file(self.root, path)}
        for path in sorted(self._saved):
            copy = self.place / FILES / path
            if _is_file(self.root, path) and _same(self.root / path, copy):
                copy.unlink()
                _remove_empty_parents(copy, self.place)
                self._saved.remove(path)
        if changed := sorted(self._saved | self._created):
            self._write_index()
        else:
            shutil.rmtree(self.place, ignore_errors=True)
        return changed

    def _write_index(self) -> None:
        index = _Index(folder=self.root, created=sorted(self._created))
        (self.place / INDEX).write_text(json.dumps(index.model_dump(), indent=2, default=str))


class CopiedFolder(Folder):
    """A folder that saves each file's original before writing to it."""

    def __init__(self, originals: Originals) -> None:
        super().__init__(originals.root)
        self._originals = originals

    def write(self, draft: Draft) -> None:
        # A write to a link changes its target.
        paths = [path for path in draft if self.admits(path)]
        real = [(self.root / path).resolve().relative_to(self.root).as_posix() for path in paths]
        links = [path for path in paths if (self.root / path).is_symlink()]
        self._originals.save([*real, *links])
        super().write(draft)


def put_back(place: Path, new_place: Path) -> tuple[Path, list[str]]:
    """The folder, and the paths that changed. `new_place` gets copies of what is replaced."""
    try:
        index = _Index.model_validate(json.loads((place / INDEX).read_bytes()))
    except (OSError, ValueError):
        raise SetupError(f"{place} is not a copy that `sportello debug` made.") from None
    root, saved = index.folder, _files_in(place / FILES, set())
    created = [path for path in index.created if _is_file(root, path)]
    replaced = Originals(root, new_place)
    replaced.save([*created, *saved])
    try:
        for path in created:
            (root / path).unlink()
            _remove_empty_parents(root / path, root)
        for path in saved:
            if not _is_reached_directly(root, path):
                raise SetupError(f"Cannot put back {path}: one of its folders is now a link.")
            _copy(place / FILES / path, root / path)
    except OSError as error:
        raise SetupError(f"Cannot put the files back in {root}: {first_line(error)}") from None
    return root, replaced.finish()


def _files_in(root: Path, left_out: set[Path]) -> list[str]:
    """Links count as files, and are not followed."""
    found: list[str] = []
    for place, folders, files in os.walk(root):
        paths = [Path(place, name) for name in (*folders, *files) if name not in NOT_COPIED]
        paths = [path for path in paths if path not in left_out]
        folders[:] = [name for name in folders if Path(place, name) in paths]
        found += [p.relative_to(root).as_posix() for p in paths if p.is_symlink() or p.is_file()]
    return found


def _is_reached_directly(root: Path, path: str) -> bool:
    folder = (root / path).parent
    return folder.resolve() == folder and folder.is_relative_to(root)


def _is_file(root: Path, path: str) -> bool:
    file = root / path
    return _is_reached_directly(root, path) and (file.is_symlink() or file.is_file())


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    if one.stat().st_mode != other.stat().st_mode:
        return False
    return filecmp.cmp(one, other, shallow=False)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy(source, target, follow_symlinks=False)


def _remove_empty_parents(file: Path, root: Path) -> None:
    for folder in file.parents:
        if folder == root or any(folder.iterdir()):
            return
        folder.rmdir()
