import shutil

import pytest

from services.debug_worker.repair.originals import CopiedFolder, Originals, put_back
from shared.errors import SetupError
from tests.support.npm import package


def contents(root):
    return {str(p.relative_to(root)): p.read_text() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def root(tmp_path):
    return package(tmp_path / "project", "old", {"src/a.js": "a", "src/b.js": "b"})


@pytest.mark.parametrize("finished", [True, False])
def test_repairs_are_put_back_even_after_a_crash_and_that_can_be_undone(root, tmp_path, finished):
    before, originals = contents(root), Originals(root, tmp_path / "first")
    folder = CopiedFolder(originals)
    folder.write({"main.js": b"new", "src/a.js": None, "extra/c.js": b"c"})
    folder.write({"main.js": b"newer"})
    if finished:
        assert originals.finish() == ["extra/c.js", "main.js", "src/a.js"]
    (root / "main.js").write_text("edited by hand")
    after = contents(root)

    put_back(tmp_path / "first", tmp_path / "second")
    assert contents(root) == before and not (root / "extra").exists()
    put_back(tmp_path / "second", tmp_path / "third")
    assert contents(root) == after


def test_what_a_script_did_is_put_back_and_never_through_a_link(root, tmp_path):
    outside = package(tmp_path / "outside", files={"a.js": "theirs"})
    before, theirs = contents(root), contents(outside)
    originals = Originals(root, tmp_path / "copy")
    originals.save_all()
    shutil.rmtree(root / "src")
    (root / "src").symlink_to(outside)
    (root / "main.js").unlink()
    (root / "main.js").symlink_to(outside / "a.js")

    assert originals.finish() == ["main.js", "src", "src/a.js", "src/b.js"]
    put_back(tmp_path / "copy", tmp_path / "again")

    assert (contents(root), contents(outside)) == (before, theirs)


def test_no_copy_is_left_if_nothing_changed(root, tmp_path):
    originals = Originals(root, root / "data/copy", [root / "data"])
    originals.save_all()
    assert originals.finish() == [] and not (root / "data/copy").exists()
    with pytest.raises(SetupError, match="is not a copy"):
        put_back(root, tmp_path / "other")
